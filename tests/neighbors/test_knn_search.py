"""The pruned search gives the neighbours of brute force, ties included."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from reference.knn import distances_to_all, nearest
from strategies import collections
from tsrust import KNNClassifier, KNNRegressor
from tsrust._native import neighbors

bands = st.one_of(
    st.just({}),
    st.fixed_dictionaries({"window": st.floats(0, 1)}),
    st.fixed_dictionaries({"radius": st.integers(0, 6)}),
)


def fitted(X, k=1, **parameters):
    return KNNClassifier(k, **parameters).fit(X, np.arange(len(X)))


def all_distances(model, queries):
    """With k at the training size nothing is pruned, and every distance is computed exactly."""
    distances, cases = model.kneighbors(queries, k=len(model.y_))
    return np.take_along_axis(distances, cases.argsort(axis=1), axis=1)


def assert_finds(model, queries, expected):
    distances, cases = model.kneighbors(queries)
    assert_array_equal(cases, expected[1])
    assert_array_equal(distances, expected[0])
    # With a class for each case, the scores show who voted when distances were not needed.
    voters = model.predict_proba(queries).nonzero()[1].reshape(cases.shape)
    assert_array_equal(voters, np.sort(cases))


@given(collections(cases=(3, 90), lengths=(1, 30)), bands, st.booleans(), st.integers(1, 20))
def test_pruned_search_finds_the_neighbours_of_brute_force(
    instruction_set, series, band, independent, k
):
    queries, X = series[:2], series[2:]
    model = fitted(X, min(k, len(X)), independent=independent, **band)
    distances = all_distances(model, queries)
    plain = [distances_to_all(x, X, independent=independent, **band) for x in queries]
    assert_allclose(distances, plain, rtol=1e-12)
    assert_finds(model, queries, nearest(distances, model.k))


@given(collections(cases=(16, 30), lengths=(1, 20)), bands, st.booleans(), st.data())
def test_many_queries_among_few_templates_get_what_each_gets_alone(
    instruction_set, series, band, independent, data
):
    n_cases = data.draw(st.integers(1, 8))
    X, queries = series[:n_cases], series[n_cases:]
    model = fitted(X, data.draw(st.integers(1, n_cases)), independent=independent, **band)
    alone = np.concatenate([all_distances(model, [query]) for query in queries])
    plain = [distances_to_all(x, X, independent=independent, **band) for x in queries]
    assert_allclose(alone, plain, rtol=1e-12)
    assert_finds(model, queries, nearest(alone, model.k))


def test_a_template_that_is_out_of_range_spoils_no_batch():
    assert fitted([[1e308] * 9, [0] * 9]).predict(np.ones((20, 9))).tolist() == [1] * 20


@pytest.mark.parametrize("independent", [False, True])
@pytest.mark.parametrize("window", [0, 0.2, 1])
def test_bounds_hold_in_batches_of_mixed_lengths(instruction_set, window, independent):
    rng = np.random.default_rng(5)
    series = [rng.standard_normal((3, length)).cumsum(axis=1) for length in rng.integers(1, 9, 500)]
    model = fitted(series[:100], window=window, independent=independent)
    assert_finds(model, series[100:], nearest(all_distances(model, series[100:]), 1))


@given(collections(cases=(40, 70), channels=(1, 2), lengths=(190, 260)), bands, st.booleans())
@settings(max_examples=12)
def test_long_series_are_pruned_safely(series, band, independent):
    model = fitted(series[3:], 2, independent=independent, **band)
    assert_finds(model, series[:3], nearest(all_distances(model, series[:3]), 2))


@pytest.mark.parametrize("independent", [False, True])
@pytest.mark.parametrize("noise", [1e-4, 1e-7, 1e-12])
@pytest.mark.parametrize("spread", [0, 1])
def test_differences_too_fine_for_float32_still_decide(instruction_set, spread, noise, independent):
    rng = np.random.default_rng(0)
    shape = rng.standard_normal((2, 25)).cumsum(axis=1)
    X = shape + noise * rng.standard_normal((80, 2, 25))
    queries = shape + (spread + noise) * rng.standard_normal((6, 2, 25))
    model = fitted(X, 3, independent=independent)
    assert_finds(model, queries, nearest(all_distances(model, queries), 3))


@pytest.mark.parametrize("n_jobs", [1, 2, 5])
@pytest.mark.parametrize("n_queries", [1, 2, 40])
def test_many_blocks_and_ties_give_one_answer_on_any_threads(n_jobs, n_queries):
    rng = np.random.default_rng(1)
    X = rng.integers(0, 2, (9000, 1, 3)).repeat(40, axis=2).astype(float)
    queries = rng.integers(0, 3, (n_queries, 1, 3)).repeat(40, axis=2).astype(float)
    distances = np.array([np.sqrt(((X - query) ** 2).sum(axis=(1, 2))) for query in queries])
    assert_finds(fitted(X, 7, window=0, n_jobs=n_jobs), queries, nearest(distances, 7))


@pytest.mark.parametrize("independent", [False, True])
@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**-664, 2.0**-60, 2.0**664, 2.0**1000])
def test_the_unit_of_the_data_does_not_matter(scale, independent):
    X, queries = np.split(np.random.default_rng(2).standard_normal((45, 2, 12)), [40])
    distances, cases = fitted(X, 3, independent=independent).kneighbors(queries)
    scaled = fitted(X * scale, 3, independent=independent)
    assert_finds(scaled, queries * scale, (distances * scale, cases))


@pytest.mark.parametrize("outlier", [1e12, 1e200, 1e-200])
def test_outliers_in_either_set_leave_the_search_exact(outlier):
    X, queries = np.split(np.random.default_rng(3).standard_normal((45, 1, 12)), [40])
    queries[0] *= outlier
    for training in [X, np.concatenate([X, X[:5] * outlier])]:
        model = fitted(training, 2)
        assert_finds(model, queries, nearest(all_distances(model, queries), 2))


def test_a_distance_beyond_float64_is_refused_with_its_scale():
    with pytest.raises(ValueError, match="scale of 1e308"):
        fitted([[1e308] * 4]).kneighbors([[-1e308] * 4])


def test_a_path_that_costs_exactly_the_cutoff_is_kept():
    assert fitted([[2, 2, 2]]).kneighbors([[0, 0, 0]])[0] == np.sqrt(12)


def test_without_queries_each_case_is_left_out_even_among_its_copies():
    distances, cases = fitted([[1], [1], [1], [4]]).kneighbors()
    assert cases.ravel().tolist() == [1, 0, 0, 0]
    assert distances.ravel().tolist() == [0, 0, 0, 3]


@given(
    collections(cases=(5, 45), channels=(1, 2), lengths=(1, 36)),
    st.sampled_from([KNNClassifier, KNNRegressor]),
    st.integers(1, 4),
    st.sampled_from([None, "distance"]),
    st.booleans(),
)
@settings(max_examples=20)
def test_auto_picks_the_window_that_a_search_at_every_window_picks(
    instruction_set, X, estimator, k, weighting, independent
):
    y = np.random.default_rng(len(X)).permutation(len(X)) % 3
    model = estimator(k, window="auto", weighting=weighting, independent=independent).fit(X, y)
    plain, scores = estimator(k, independent=independent).fit(X, y), []
    for step in range(101):
        distances, cases = plain.set_params(window=step / 100).kneighbors()
        weights = np.ones(cases.shape)
        if weighting:
            touches = (distances == 0).any(axis=1, keepdims=True)
            weights = np.where(touches, distances == 0, 1 / np.maximum(distances, 1e-300))
        if estimator is KNNClassifier:
            votes = [(weights * (y[cases] == label)).sum(axis=1) for label in range(3)]
            scores.append(np.mean(np.argmax(votes, axis=0) == y))
        else:
            errors = np.average(y[cases], weights=weights, axis=1) - y
            scores.append(1 - np.mean(errors**2) / y.var())
    assert_allclose(model.window_scores_, scores, atol=1e-12)
    assert model.window_ == np.argmax(np.isclose(scores, max(scores), rtol=0, atol=1e-12)) / 100
    assert_array_equal(model.kneighbors(X), plain.set_params(window=model.window_).kneighbors(X))


def test_auto_scores_are_those_of_refitting_without_each_case():
    rng = np.random.default_rng(4)
    X, y = rng.standard_normal((14, 20)).cumsum(axis=1), np.arange(14) % 3
    scores = KNNClassifier(2, window="auto", random_state=0).fit(X, y).window_scores_
    for step in [0, 5, 17, 100]:
        model = KNNClassifier(2, window=step / 100, random_state=0)
        others = ~np.eye(14, dtype=bool)
        guesses = [model.fit(X[rest], y[rest]).predict(X[~rest])[0] for rest in others]
        assert scores[step] == np.mean(guesses == y)


def test_threads_that_share_an_unpickled_model_build_one_index(monkeypatch):
    X = np.random.default_rng(0).normal(size=(5000, 40))
    model = pickle.loads(pickle.dumps(KNNClassifier().fit(X, np.arange(5000) % 2)))
    built, build = [], neighbors.Index
    monkeypatch.setattr(neighbors, "Index", lambda *args: built.append(1) or build(*args))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.predict_one, X[:8])) == [0, 1] * 4
    assert built == [1]
