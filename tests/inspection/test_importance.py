import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import tsrust
from catalog import PREDICTORS, name_of
from logs import frame, logs
from tsrust.inspection import importance
from tsrust.preprocessing import Interpolate, Standardize

KNN = tsrust.KNNClassifier(3, window=0)
MODELS = [*PREDICTORS, make_pipeline(tsrust.Catch22(["mean", "std"]), LogisticRegression())]
QUICK = {"n_stretches": 4, "n_draws": 60, "random_state": 0}


def planted(height, lengths=(24, 25)):
    """Noise, with the class in the third quarter of the second channel."""
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    X = [rng.normal(size=(2, length)) for length in rng.integers(*lengths, len(y))]
    for x, label in zip(X, y, strict=True):
        x[1, np.arange(x.shape[1]) * 4 // x.shape[1] == 2] += height * label
    return X, y


def explained(model, X, y, **options):
    return importance(clone(model).fit(X[:60], y[:60]), X[60:], y[60:], **QUICK | options)


def assert_found(result):
    others = np.delete(result.values, 6)
    assert result.values[1, 2] > max(4 * result.errors[1, 2], 3 * others.max())


@pytest.mark.parametrize("model", MODELS, ids=name_of)
def test_it_finds_what_was_planted_and_nothing_in_noise(model):
    assert_found(explained(model, *planted(4)))
    noise = explained(model, *planted(0))
    assert (np.abs(noise.values) <= 4 * noise.errors).all()


def test_unequal_lengths_are_cut_into_shares():
    result = explained(tsrust.KNNClassifier(3), *planted(4, (20, 40)))
    assert_found(result)
    assert (result.edges.tolist(), result.unit) == ([0, 0.25, 0.5, 0.75, 1], "share of the length")


class MeanOfTwo(RegressorMixin, BaseEstimator):
    def predict(self, X):
        return (X[:, 0, 0] + X[:, 2, 3]) / 2


def test_copies_share_the_credit_and_a_perfect_regressor_has_one_in_all():
    X = np.random.default_rng(0).normal(size=(2000, 3, 4))
    X[:, 2, 3] = X[:, 0, 0]
    result = importance(MeanOfTwo(), X, 1.0 * X[:, 0, 0], n_draws=2000, random_state=0)
    expected = np.zeros((3, 4))
    expected[0, 0] = expected[2, 3] = 0.5
    assert_allclose(result.values, expected, rtol=0.1)
    assert_allclose(result.by_channel, [0.5, 0, 0.5], rtol=0.1)
    assert_allclose(result.by_stretch, [0.5, 0, 0, 0.5], rtol=0.1)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(Standardize(per_series=False), KNN),
        GridSearchCV(KNN, {"k": [1, 3]}, cv=2),
        CalibratedClassifierCV(KNN, cv=2),
    ],
    ids=name_of,
)
def test_frames_give_names_and_seconds_in_any_order(model):
    X, y = planted(4)
    frames = [frame(x) for x in X]
    model = clone(model).fit(frames[:60], y[:60])
    result = importance(model, [one[["ay", "ax"]] for one in frames[60:]], y[60:], **QUICK)
    assert "most in channel 'ay', from 0.24 to 0.36 seconds" in repr(result)


def test_a_table_keeps_its_column_names():
    pd = pytest.importorskip("pandas")
    X, y = planted(4)
    table = pd.DataFrame([x[1] for x in X]).add_prefix("t")
    for model in (LogisticRegression(), KNN):
        assert explained(model, table, y).by_stretch.argmax() == 2


def test_a_sliding_window_is_explained_by_its_windows():
    X, y = logs()
    frames = [frame(x) for x in X]
    search = GridSearchCV(tsrust.SlidingWindow(KNN, size=8), {"size": [12]}, cv=2)
    search.fit(frames[:2], y[:2])
    for labels in (y[2:], None):
        result = importance(search, frames[2:], labels, **QUICK)
        assert (result.channels, result.unit) == (["ax", "ay"], "seconds")
        assert_allclose(result.edges, [0, 0.06, 0.12, 0.18, 0.24])
        assert_allclose(result.by_channel, [2 / 3, 0], atol=0.12)


def test_the_seed_decides_and_the_input_is_left_alone(capsys):
    X, y = planted(1)
    X, model = np.array(X), clone(KNN).fit(X, y)
    X.flags.writeable = False
    first = importance(model, X, y, **QUICK)
    assert_array_equal(
        importance(model, X, y, n_jobs=3, verbose=True, **QUICK).values, first.values
    )
    assert "8/8 pieces replaced" in capsys.readouterr().err
    assert model.n_jobs is None


def test_gaps_reach_only_a_model_that_fills_them():
    X, y = planted(4)
    X[70][0, 3] = np.nan
    assert_found(explained(make_pipeline(Interpolate(), KNN), X, y))
    with pytest.raises(ValueError, match="NaN in case 10"):
        explained(KNN, X, y)


def test_bad_arguments_are_named():
    X, y = planted(4)
    model = clone(KNN).fit(X, y)
    with pytest.raises(ValueError, match="n_stretches must be an integer"):
        importance(model, X, y, n_stretches=0)
    with pytest.raises(ValueError, match="at least two cases"):
        importance(model, X[:1], y[:1])
    with pytest.raises(ValueError, match="none of the model's classes"):
        importance(model, X, y.astype(str))
    with pytest.raises(TypeError, match="estimator that predicts"):
        importance(Standardize(), X, y)
    with pytest.raises(tsrust.TooLargeError):
        importance(model, X, y, n_draws=10**12)
