"""The trees: every split against a brute-force search, scikit-learn and aeon."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from reference import forests as twin
from tsrust import ContinuousIntervalTree
from tsrust._forest.scheme import Targets
from tsrust._forest.tree import Tree
from tsrust._native import forest as native


def grow(X, y, weights=None, *, n_classes=None, seed=0, share=0.0):
    targets = Targets(np.asarray(y, dtype=float), n_classes, weights, share)
    tables = native.fit_tree(X.T.ravel(), targets, None, seed)
    return Tree(X.shape[1], n_classes or 1, tables)


@st.composite
def problems(draw):
    """Features, with or without ties; labels from 0 to 5; and weights."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(1, 24)), draw(st.integers(1, 4))
    X = rng.integers(0, 4, shape).astype(float) if draw(st.booleans()) else rng.normal(size=shape)
    weights = rng.uniform(0.1, 3, len(X)) if draw(st.booleans()) else np.ones(len(X))
    return X, rng.integers(0, draw(st.integers(1, 6)), len(X)), weights


@pytest.mark.parametrize(("impurity", "n_classes"), [(twin.entropy, 6), (twin.variance, None)])
@given(problems(), st.sampled_from([0, 0, 0.125, 0.25]))
def test_every_split_is_the_best_and_every_leaf_is_final(impurity, n_classes, problem, share):
    X, y, weights = problem
    tree = grow(X, y, weights, n_classes=n_classes, share=share)
    for cases, _, split in twin.walk(tree, X):
        own = y[cases], weights[cases]
        gains = [
            twin.gain(impurity, values, threshold, *own)
            for values in X[cases].T
            for threshold in twin.midpoints(values)
            if np.bincount(values > threshold, weights[cases]).min() >= share * weights.sum()
        ]
        if split:
            column, threshold, gain = split
            assert np.abs(twin.midpoints(X[cases, column]) - threshold).min() < 1e-8
            actual = twin.gain(impurity, X[cases, column], threshold, *own)
            assert [gain, actual] == pytest.approx([max(gains)] * 2, abs=1e-8)
        else:
            assert not gains or len(set(y[cases])) == 1
            held = np.eye(n_classes)[y[cases]] if n_classes else y[cases, None]
            expected = np.average(held, axis=0, weights=weights[cases])
            np.testing.assert_allclose(tree.outputs(X[cases[:1]])[0], expected)


@pytest.mark.parametrize(("n_classes", "decimals"), [(2, 9), (5, 1), (16, 1)])
def test_large_nodes_skip_no_better_split(instruction_set, n_classes, decimals):
    rng = np.random.default_rng(n_classes)
    y, weights = rng.integers(0, n_classes, 300), np.ones(300)
    X = (rng.normal(size=(300, 11)) + 0.1 * y[:, None]).round(decimals)
    for cases, _, split in twin.walk(grow(X, y, n_classes=n_classes), X):
        if split and len(cases) > 40:
            best = max(twin.best_entropy_gain(values, y[cases]) for values in X[cases].T)
            actual = twin.gain(twin.entropy, X[cases, split[0]], split[1], y[cases], weights[cases])
            assert [split[2], actual] == pytest.approx([best] * 2, abs=1e-8)


@pytest.mark.parametrize("scale", [1e-300, 1, 1.7e308])
def test_values_of_any_sign_and_size_keep_their_order(instruction_set, scale):
    column = np.array([1, -1, 0, 0.5, -0.0, -0.5])[:, None] * scale
    y = [4, 0, 2, 3, 2, 1]
    assert grow(column, y, n_classes=5).outputs(column).argmax(axis=1).tolist() == y


@given(problems(), st.sampled_from([1, 2, 5, 20]), st.sampled_from([None, 0, 2]), st.booleans())
def test_every_grid_split_is_the_best(problem, n_thresholds, max_depth, with_gaps):
    X, y, weights = problem
    if with_gaps:
        X[np.random.default_rng(len(X)).random(X.shape) < 0.25] = np.nan
    model = ContinuousIntervalTree(max_depth, thresholds=n_thresholds, random_state=0)
    grids = [[*twin.grid(column, n_thresholds), np.inf] for column in X.T]
    for cases, depth, split in twin.walk(model.fit(X, y, weights).tree_, X):
        own = y[cases], weights[cases]
        best = max(
            twin.gain(twin.entropy, values, threshold, *own)
            for values, grid in zip(X[cases].T, grids, strict=True)
            for threshold in grid
        )
        assert bool(split) == (best > 1e-6 and depth != max_depth)
        if split:
            column, threshold, gain = split
            assert np.isclose(grids[column], threshold, atol=1e-7).any()
            actual = twin.gain(twin.entropy, X[cases, column], threshold, *own)
            assert [gain, actual] == pytest.approx([best] * 2, abs=1e-8)


def test_trees_match_scikit_learn_where_no_columns_tie():
    rng = np.random.default_rng(0)
    X, queries = rng.normal(size=(2, 3000, 1)).astype(np.float32).astype(float)
    y, labels = rng.normal(size=3000), rng.integers(0, 40, 3000)
    expected = DecisionTreeRegressor().fit(X, y).predict(queries)
    np.testing.assert_allclose(grow(X, y).outputs(queries)[:, 0], expected)
    expected = DecisionTreeClassifier(criterion="entropy").fit(X, labels).predict_proba(queries)
    np.testing.assert_allclose(grow(X, labels, n_classes=40).outputs(queries), expected)


def test_very_many_cases_are_sorted_as_few_are():
    X = np.random.default_rng(0).normal(size=(40_000, 2))
    y = (X[:, 1] > -0.7).astype(int) + (X[:, 0] > 0.4)
    columns, thresholds, _ = grow(X, y, n_classes=3).splits()
    assert len(columns) == 3
    np.testing.assert_allclose(thresholds, np.take([0.4, -0.7], columns), atol=2e-3)


def test_the_time_series_tree_matches_aeon_on_columns_of_one_range():
    aeon = pytest.importorskip("aeon.classification.sklearn")
    rng = np.random.default_rng(1)
    X, queries = rng.random((2, 80, 4))
    X[:2] = [[0], [1]]
    y = (3 * X[:, 0] * X[:, 1] + rng.random(80)).astype(int)
    expected = aeon.ContinuousIntervalTree(random_state=0).fit(X, y).predict_proba(queries)
    found = ContinuousIntervalTree(random_state=0).fit(X, y).predict_proba(queries)
    np.testing.assert_allclose(found, expected)


def test_the_widest_margin_wins_in_any_unit():
    X = np.array([[0, 0], [0.4, 0.1], [0.6, 0.9], [1, 1]])
    for seed, scale in enumerate([1e-9, 1, 1e9, 1e300]):
        model = ContinuousIntervalTree(random_state=seed).fit(X * [scale, 1], [0, 0, 1, 1])
        assert model.tree_.splits()[0].tolist() == [1]


@pytest.mark.parametrize("n_classes", [2, None])
def test_ties_between_columns_fall_evenly(n_classes):
    X = np.arange(6.0)[:, None] * [1, -0.3, 7]
    roots = [
        grow(X, [0, 0, 1, 0, 1, 1], n_classes=n_classes, seed=s).splits()[0][0] for s in range(300)
    ]
    assert np.bincount(roots, minlength=3).min() > 70


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_rounding_noise_is_never_split(scale):
    column = np.array([0.1 + 0.2, 0.3, 0.1 + 0.2 - 0.3, 0.0]) * scale
    found = grow(column[:, None], [0, 1, 0, 1], n_classes=2).outputs(column[:, None])
    np.testing.assert_array_equal(found, 0.5)


def test_an_outlier_or_an_offset_hides_no_difference():
    y = np.arange(20) % 2
    for column in [np.r_[np.arange(19.0), 1e100], 1e9 + 0.01 * np.arange(20)]:
        assert (grow(column[:, None], y, n_classes=2).outputs(column[:, None])[:, 1] == y).all()


def test_a_crowd_of_close_values_is_not_one_tie():
    column = 1e9 + np.linspace(0, 1, 20_000)[:, None]
    y = np.arange(20_000) >= 10_000
    assert (grow(column, y, n_classes=2).outputs(column).argmax(axis=1) == y).mean() > 0.97


def test_a_gap_that_training_never_saw_takes_the_parents_frequencies():
    model = ContinuousIntervalTree().fit(np.array([[0.0], [1], [2], [9]]), list("aaab"))
    assert model.predict_proba(np.array([[np.nan]])).tolist() == [[0.75, 0.25]]
    assert pickle.loads(pickle.dumps(model)).predict_one([np.nan]) == "a"


def test_the_branch_for_gaps_is_exempt_from_the_least_leaf_share():
    column = np.array([0, 1, 2, 3, 4, 5, np.nan])
    targets = Targets(np.array([0.0, 1, 1, 1, 1, 1, 2]), 3, None, 0.25)
    tree = Tree(1, 3, native.fit_tree(column, targets, (20, 9), 0))
    assert tree.outputs(column[[0, 5, 6], None]).tolist() == [[0.5, 0.5, 0], [0, 1, 0], [0, 0, 1]]


def test_bad_input_is_refused():
    X, y = np.eye(3), [0, 1, 2]
    with pytest.raises(ValueError, match="NaN in column"):
        grow(X, y, n_classes=3).outputs(X * np.nan)
    with pytest.raises(ValueError, match="NaN in column"):
        grow(X, y, n_classes=3).outputs(X[:1] * np.nan)
    with pytest.raises(ValueError, match="2 features, but the tree reads 3"):
        grow(X, y).outputs(X[:, :2])
    with pytest.raises(ValueError, match="same number of features"):
        ContinuousIntervalTree().fit([[1], [1, 2]], [0, 1])
    with pytest.raises(ValueError, match="infinity"):
        ContinuousIntervalTree().fit(X + np.inf, y)
    for name, value in [("thresholds", 0), ("max_depth", -1), ("max_depth", 1.5)]:
        with pytest.raises(ValueError, match=name):
            ContinuousIntervalTree(**{name: value}).fit(X, y)


def test_a_value_on_the_threshold_goes_low_as_in_scikit_learn():
    tree = grow(np.array([[0.0], [2.0]]), [10, 30])
    threshold = tree.splits()[1]
    queries = np.array([threshold, np.nextafter(threshold, 2)])
    assert tree.outputs(queries).tolist() == [[10], [30]]
    assert [tree.outputs(query[None]).item() for query in queries] == [10, 30]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks():
    check_estimator(ContinuousIntervalTree())
