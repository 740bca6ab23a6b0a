import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks

from strategies import make_series
from tsrust import Catch22, catch22


@pytest.fixture
def ragged():
    rng = np.random.default_rng(0)
    kinds = ["noise", "walk"] * 10
    return [make_series(rng, kind, 2, rng.integers(60, 90)) for kind in kinds], kinds


def test_it_gives_what_the_function_gives_fitted_or_not(ragged):
    X, _ = ragged
    options = {"features": ["dfa", "trev"], "catch24": True, "mask_nans": False}
    transformer, expected = Catch22(**options), catch22(X, **options)
    assert_array_equal(transformer.transform(X), expected)
    assert_array_equal(transformer.fit_transform(X), expected)
    assert_array_equal(transformer.fit(X[:2]).transform(X), expected)


def test_copies_and_saved_models_keep_their_features(ragged, tmp_path):
    X, _ = ragged
    fitted = Catch22(np.array(["dfa", "CO_trev_1_num"])).fit(X)
    fitted.save(tmp_path / "model")
    for copy in (
        Catch22.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(fitted)),
        clone(fitted).fit(X),
    ):
        assert_array_equal(copy.transform(X), fitted.transform(X))
        assert_array_equal(copy.get_feature_names_out(), fitted.get_feature_names_out())


def test_columns_are_named_as_the_features_were_given(ragged):
    pytest.importorskip("pandas")
    X, _ = ragged
    transformer = Catch22(["DN_mean", "trev"]).set_output(transform="pandas")
    table = transformer.fit_transform(X)
    assert list(table) == ["channel0_DN_mean", "channel0_trev", "channel1_DN_mean", "channel1_trev"]
    assert table["channel1_DN_mean"].tolist() == pytest.approx([x[1].mean() for x in X])
    assert list(transformer.fit_transform([x[0] for x in X])) == ["DN_mean", "trev"]


def test_a_search_over_features_takes_effect(ragged):
    pipeline = make_pipeline(Catch22(), DecisionTreeClassifier(random_state=0))
    grid = {"catch22__features": ["outlier_timing_pos", "acf_timescale"]}
    search = GridSearchCV(pipeline, grid, cv=2).fit(*ragged)
    assert search.best_params_ == {"catch22__features": "acf_timescale"}


def test_other_channel_counts_are_refused(ragged):
    with pytest.raises(ValueError, match="3 channels, but Catch22 was fitted with 2"):
        Catch22().fit(ragged[0]).transform(np.ones((4, 3, 9)))


def test_fit_checks_every_block_of_a_large_array():
    X = np.zeros((5_000, 300), dtype=np.float32)
    X[-1, 2] = np.inf
    transformer = Catch22()
    with pytest.raises(ValueError, match="case 4999, channel 0, position 2"):
        transformer.fit(X)
    assert not hasattr(transformer, "n_channels_")


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
    ],
)
def test_it_passes_the_checks_on_feature_names(check):
    check("Catch22", Catch22())
