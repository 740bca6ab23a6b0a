import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks

from strategies import make_series
from tsrust import Catch22, catch22
from tsrust.preprocessing import Standardize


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
    X, _ = ragged
    transformer = Catch22(["DN_mean", "trev"]).set_output(transform="pandas")
    table = transformer.fit_transform(X)
    assert list(table) == ["channel0_DN_mean", "channel0_trev", "channel1_DN_mean", "channel1_trev"]
    assert table["channel1_DN_mean"].tolist() == pytest.approx([x[1].mean() for x in X])
    assert list(transformer.fit_transform([x[0] for x in X])) == ["DN_mean", "trev"]


def test_all_means_the_22_features(ragged):
    X, _ = ragged
    assert_array_equal(Catch22("all").fit_transform(X), catch22(X, features=None))
    assert len(Catch22("all", catch24=True).fit(X).get_feature_names_out()) == 2 * 24


def test_columns_carry_the_names_of_the_channels(ragged):
    X, _ = ragged
    frames = [pd.DataFrame(x.T, columns=["ax", "ay"]) for x in X]
    pipeline = make_pipeline(Standardize(), Catch22(["trev", "dfa"])).set_output(transform="pandas")
    table = pipeline.fit_transform(frames)
    assert list(table) == ["ax_trev", "ax_dfa", "ay_trev", "ay_dfa"]
    assert list(pipeline.get_feature_names_out()) == list(table)
    assert pipeline.transform([frame[["ay", "ax"]] for frame in frames]).equals(table)
    with pytest.raises(ValueError, match=r"fitted with the channels \['ax', 'ay'\]"):
        pipeline[-1].get_feature_names_out(["ay", "ax"])
    assert list(pipeline.fit(X).get_feature_names_out()[:2]) == ["channel0_trev", "channel0_dfa"]


def test_input_features_name_unnamed_channels(ragged):
    fitted = Catch22("trev").fit(ragged[0])
    assert list(fitted.get_feature_names_out(["left", "right"])) == ["left_trev", "right_trev"]
    with pytest.raises(ValueError, match="fitted with 2 channels"):
        fitted.get_feature_names_out(["a", "b", "c"])


def test_a_table_of_features_has_the_index_of_the_cases(ragged):
    X, transformer = ragged[0][:3], Catch22("trev").set_output(transform="pandas")
    rows = pd.DataFrame([x[0, :50] for x in X], index=[7, 8, 9])
    assert list(transformer.fit_transform(rows).index) == [7, 8, 9]
    frames = [pd.DataFrame(x.T, columns=["ax", "ay"]) for x in X]
    table = transformer.fit_transform(pd.concat(frames, keys=list("cab"), names=["case", "time"]))
    assert (list(table.index), list(table)) == (list("cab"), ["ax_trev", "ay_trev"])
    assert_array_equal(table, catch22(X, features="trev"))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_column_transformer_passes_cells_of_series_and_blocks_of_columns(ragged, library):
    X, _ = ragged
    ecg, breath, block = [x[0] for x in X], [x[1] for x in X], np.array([x[0, :9] for x in X])
    points = {f"t{t}": values for t, values in enumerate(block.T)}
    table = pytest.importorskip(library).DataFrame({"ecg": ecg, "breath": breath} | points)
    parts = {"one": "ecg", "both": ["ecg", "breath"], "block": list(points)}
    model = ColumnTransformer([(name, Catch22("trev"), part) for name, part in parts.items()])
    expected = np.hstack([catch22(series, features="trev") for series in (ecg, X, block)])
    names = ["one__ecg_trev", "both__ecg_trev", "both__breath_trev", "block__trev"]
    assert_array_equal(model.fit_transform(table), expected)
    assert list(model.get_feature_names_out()) == names
    found = model.set_output(transform=library).fit(table).transform(table)
    assert (type(found), list(found.columns)) == (type(table), names)
    assert_array_equal(found, expected)
    assert_array_equal(catch22(table["ecg"], features="trev"), expected[:, :1])
    assert_array_equal(catch22(table[list(points)], features="trev"), expected[:, 3:])


def test_a_column_may_hold_recordings_with_several_channels(ragged):
    X, _ = ragged
    table = pd.DataFrame({"imu": pd.Series(X, dtype=object)})
    model = ColumnTransformer([("motion", Catch22("trev"), "imu")])
    assert_array_equal(model.fit_transform(table), catch22(X, features="trev"))
    assert list(model.get_feature_names_out()) == ["motion__channel0_trev", "motion__channel1_trev"]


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
