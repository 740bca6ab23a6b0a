import copy
import io
import pickle

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

import tsrust
from catalog import ESTIMATORS, PREDICTORS, labelled_series, name_of, output_of
from tsrust.preprocessing import MapSeries

LAYOUTS = pytest.mark.parametrize("lengths", [(20, 21), (15, 25)], ids=["array", "ragged list"])


@parametrize_with_checks([*ESTIMATORS, tsrust.ContinuousIntervalTree()])
def test_the_estimator_checks(estimator, check):
    check(estimator)


@LAYOUTS
@pytest.mark.parametrize("estimator", PREDICTORS, ids=name_of)
def test_cross_validation_of_a_pipeline(estimator, lengths):
    pipeline = make_pipeline(MapSeries(lambda x: x + 1), clone(estimator))
    scores = cross_val_score(pipeline, *labelled_series(lengths=lengths), cv=KFold(3))
    assert scores.mean() > 0.8


@LAYOUTS
@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (tsrust.KNNRegressor(12, weighting="distance"), {"window": [0.0, 1.0]}),
        (tsrust.GAKRegressor(), {"sigma": [0.1, 10.0]}),
        (tsrust.GAKClassifier(), {"sigma": [0.01, 10.0]}),
        (tsrust.TSFRegressor(random_state=0), {"n_estimators": [1, 9]}),
        (make_pipeline(tsrust.Catch22(), SVC()), {"catch22__features": [["dfa"], ["mean"]]}),
    ],
)
def test_a_searched_parameter_takes_effect(estimator, grid, lengths):
    X, y = labelled_series(lengths=lengths)
    if "Regressor" in name_of(estimator):
        y = y + [x[0, 0] for x in X]
    search = GridSearchCV(estimator, grid, cv=KFold(3), error_score="raise").fit(X, y)
    first, second = search.cv_results_["mean_test_score"]
    assert first != second


def through_joblib(model):
    file = io.BytesIO()
    joblib.dump(model, file)
    return joblib.load(io.BytesIO(file.getvalue()))


def through_misaligned_buffers(model):
    """Pickle as Dask does: arrays come back as read-only views of one message."""
    buffers = []
    content = pickle.dumps(model, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(content, buffers=[memoryview(b"." + b.raw())[1:] for b in buffers])


def through_pickle(model):
    return pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=name_of)
def test_copies_predict_the_same(estimator):
    X, y = labelled_series(lengths=(15, 25))
    model = clone(estimator).fit(X, y)
    expected = output_of(model, X)
    for duplicate in [copy.deepcopy, through_pickle, through_joblib, through_misaligned_buffers]:
        assert_array_equal(output_of(duplicate(model), X), expected)


@pytest.mark.parametrize("estimator", [*filter(is_classifier, PREDICTORS)], ids=name_of)
def test_log_probabilities_come_with_probabilities(estimator):
    X, y = labelled_series()
    model = clone(estimator).fit(X, y)
    assert hasattr(model, "predict_log_proba") == hasattr(model, "predict_proba")
    if hasattr(model, "predict_proba"):
        assert_allclose(np.exp(model.predict_log_proba(X)), model.predict_proba(X))
