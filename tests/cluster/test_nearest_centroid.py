"""The nearest centroid classifier."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tsrust
from catalog import labelled_series
from tsrust import NearestCentroid


def overlapping(n_cases, seed):
    """Two classes, of which the second is rare."""
    rng = np.random.default_rng(seed)
    y = (np.arange(n_cases) % 5 == 0).astype(int)
    return rng.normal(size=(n_cases, 12)) + 0.6 * y[:, None], y


@pytest.mark.parametrize("metric", ["dtw", "adtw", "wdtw", "msm", "twe"])
def test_it_is_the_nearest_of_the_averages(metric):
    (X, y), options = labelled_series(lengths=(15, 25)), {"metric": metric, "radius": 4}
    model = NearestCentroid(**options).fit(X, y)
    for label, centroid in enumerate(model.centroids_):
        assert_array_equal(centroid, tsrust.average(X[label::3], **options))
    queries = [x * (0.1 * case) for case, x in enumerate(X)]
    expected = tsrust.distance_matrix(queries, model.centroids_, **options).argmin(axis=1)
    assert_array_equal(model.predict(queries), expected)
    assert_array_equal(model.predict_proba(queries).argmax(axis=1), expected)


def test_probabilities_say_how_often_it_is_right():
    model, (X, y) = NearestCentroid().fit(*overlapping(500, 0)), overlapping(1000, 1)
    balance = np.where(y, 4, 1)
    confidence = np.average(model.predict_proba(X).max(axis=1), weights=balance)
    assert_allclose(confidence, model.score(X, y, sample_weight=balance), atol=0.05)


def test_class_weight_is_a_factor_on_the_probabilities():
    X, y = overlapping(200, 0)
    plain = NearestCentroid().fit(X, y)
    weighted = NearestCentroid(class_weight={1: 5}).fit(X, y)
    odds = plain.predict_proba(X) * [1, 5]
    assert_allclose(weighted.predict_proba(X), odds / odds.sum(axis=1, keepdims=True))
    assert weighted.predict(X).sum() > plain.predict(X).sum() + 20
    assert not NearestCentroid(class_weight={1: 0}).fit(X, y).predict(X).any()
    balanced = NearestCentroid(class_weight="balanced").fit(X, y)
    assert_array_equal(balanced.predict_proba(X), plain.predict_proba(X))


@pytest.mark.parametrize("scale", [1e-200, 1e-9, 1e14, 1e200])
def test_it_does_not_depend_on_the_unit(scale):
    X, y = overlapping(50, 0)
    expected = NearestCentroid().fit(X, y).predict_proba(X)
    assert_allclose(NearestCentroid().fit(X * scale, y).predict_proba(X * scale), expected)


def test_a_class_without_weight_is_left_out():
    model = NearestCentroid().fit([[0], [5], [9]], ["a", "b", "c"], sample_weight=[1, 0, 1])
    assert list(model.classes_) == list(model.predict([[4], [5]])) == ["a", "c"]
    assert_array_equal(model.centroids_, [[[0]], [[9]]])
