"""The pruned search under every elastic distance."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import tsrust
from catalog import labelled_series
from reference.knn import nearest
from strategies import METRICS, bands, collections, metric_params
from tsrust import KNNClassifier, KNNRegressor, distance_matrix

every_metric = pytest.mark.parametrize("metric", METRICS[1:])


def check_search(X, queries, k, metric, params, **options):
    expected = nearest(distance_matrix(queries, X, metric=metric, **params, **options), k)
    model = KNNRegressor(k, metric=metric, metric_params=params, **options)
    model.fit(X, np.arange(len(X)))
    distances, cases = model.kneighbors(queries)
    assert_array_equal(cases, expected[1])
    assert_array_equal(distances, expected[0])
    # A prediction needs no distances, and so takes other shortcuts.
    assert_allclose(model.predict(queries), expected[1].mean(axis=1))


@every_metric
@settings(max_examples=20)
@given(collections(cases=(8, 90), lengths=(1, 60)), bands, st.booleans(), st.data())
def test_the_search_equals_brute_force(instruction_set, metric, X, band, independent, data):
    k, params = data.draw(st.integers(1, 5)), data.draw(metric_params(metric))
    check_search(X[3:], X[:4], k, metric, params, independent=independent, **band)


@every_metric
@pytest.mark.parametrize(("scale", "offset"), [(1, 1e6), (1e-30, 0), (1e-200, 0), (1e100, 0)])
@pytest.mark.parametrize("lengths", [(30, 31), (20, 40)])
def test_parameters_far_from_the_scale_of_the_data(metric, scale, offset, lengths):
    X = [x * scale + offset for x in labelled_series(60, 2, lengths)[0]]
    check_search(X[5:], X[:5], 2, metric, {})


@every_metric
def test_differences_too_small_for_single_precision(metric):
    rng = np.random.default_rng(0)
    X = rng.normal(size=50) + 1e-8 * rng.normal(size=(70, 50))
    check_search(X[5:], X[:5], 3, metric, {"epsilon": 1e-8} if metric == "lcss" else {})


def test_weights_too_small_for_single_precision():
    X = labelled_series(40, 1, (90, 110))[0]
    check_search(X[3:], X[:3], 2, "wdtw", {"g": 5})


@pytest.mark.parametrize("independent", [False, True])
def test_a_gap_value_for_each_channel(independent):
    X = [x + np.array([[50], [-3]]) for x in labelled_series(60, 2, (15, 30))[0]]
    check_search(X[5:], X[:5], 2, "erp", {"g_arr": [50, -2]}, independent=independent)


@every_metric
def test_a_learned_window_has_the_scores_of_separate_searches(metric):
    X, y = tsrust.datasets.make_cbf(24, random_state=0)
    X = X[..., ::6]
    model = KNNClassifier(metric=metric, window="auto").fit(X, y)
    for percent in range(0, 101, 4):
        distances = distance_matrix(X, metric=metric, window=percent / 100)
        np.fill_diagonal(distances, np.inf)
        assert model.window_scores_[percent] == np.mean(y[distances.argmin(axis=1)] == y)


def test_a_model_file_keeps_the_metric(tmp_path):
    X, y = labelled_series()
    model = KNNClassifier(3, metric="erp", metric_params={"g_arr": np.array([1.0, 2.0])}).fit(X, y)
    model.save(tmp_path / "model")
    assert_array_equal(tsrust.load(tmp_path / "model").kneighbors(X), model.kneighbors(X))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "cosine"}, "metric must be one of"),
        ({"metric_params": {"c": 1}}, "'dtw' has no parameter 'c'"),
        ({"metric_params": {"window": 0.1}}, "Pass window as an argument of its own"),
        ({"metric": "msm", "metric_params": 0.5}, "metric_params must be a dict or None"),
        ({"metric": "erp", "metric_params": {"g_arr": [1, 2, 3]}}, "each of the 2 channels"),
        ({"metric": "wdtw", "metric_params": {"g": 60}}, "g must suit the length"),
    ],
)
def test_fit_refuses_a_bad_metric(options, message):
    with pytest.raises(ValueError, match=message):
        KNNClassifier(**options).fit(*labelled_series())


@pytest.mark.parametrize("penalty", [1e-3, 0.02, 0.3, 1e30])
def test_adtw_finds_short_neighbours_that_are_only_near_when_warped(penalty):
    rng = np.random.default_rng(0)
    bumps = np.exp(-((np.arange(24) - rng.uniform(3, 21, (42, 1))) ** 2))
    X = bumps * rng.uniform(1, 3, (42, 1))
    for k in (1, 3):
        check_search(X[12:], X[:12], k, "adtw", {"warp_penalty": penalty})


@pytest.mark.parametrize("metric", ["dtw", "adtw"])
@settings(max_examples=25)
@given(collections(cases=(35, 200), lengths=(1, 30)), bands, st.sampled_from([1, 2, 20]))
def test_short_queries_in_groups_find_what_they_find_alone(instruction_set, metric, X, band, k):
    queries, X = X[:11], X[11:]
    model = KNNRegressor(k, metric=metric, **band).fit(X, np.arange(len(X)))
    alone = np.concatenate([model.kneighbors([query]) for query in queries], axis=1)
    assert_array_equal(model.kneighbors(queries), alone)
    check_search(X, queries, k, metric, {}, **band)
