"""Sample weights and class weights, in forests and in the time series tree."""

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import recall_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from reference.forests import outputs
from tsrust import (
    CIFClassifier,
    ContinuousIntervalTree,
    TSFClassifier,
    TSFRegressor,
)
from tsrust.datasets import make_cbf

X, Y = make_cbf(60, 64, random_state=0)
X = X.reshape(60, 1, 64)
CODES = np.unique(Y, return_inverse=True)[1]
LEVELS = X[:, 0, 15:30].mean(axis=1)
QUERIES, QUERY_LABELS = make_cbf(45, 64, random_state=1)


@pytest.mark.parametrize(
    ("forest", "y"),
    [(CIFClassifier(), Y), (TSFClassifier(ContinuousIntervalTree()), Y), (TSFRegressor(), LEVELS)],
)
def test_whole_weights_act_as_copies(forest, y):
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    forest.set_params(n_estimators=10, random_state=0)
    expected = outputs(forest.fit(X.repeat(counts, axis=0), y.repeat(counts)), QUERIES)
    np.testing.assert_allclose(outputs(forest.fit(X, y, counts), QUERIES), expected, atol=1e-12)


@pytest.mark.parametrize("base", [None, DecisionTreeClassifier()])
@pytest.mark.parametrize(
    ("class_weight", "expected"), [(None, 0.2), ("balanced", 0.5), ({"b": 12}, 0.75), ({"a": 0}, 1)]
)
def test_class_weights_multiply_sample_weights(base, class_weight, expected):
    forest = TSFClassifier(base, n_estimators=2, class_weight=class_weight)
    forest.fit(np.zeros((4, 5)), list("aaab"), sample_weight=[1, 1, 2, 1])
    assert forest.predict_proba(np.zeros((1, 5)))[0, 1] == pytest.approx(expected)


@pytest.mark.parametrize("base", [None, ContinuousIntervalTree()])
def test_class_weights_count_in_the_least_weight_of_a_leaf(base):
    forest = TSFClassifier(base, n_estimators=9, min_weight_fraction_leaf=0.05, random_state=0)
    forest.set_params(class_weight={0: 1000}).fit(X, CODES)
    assert (forest.predict(QUERIES) == 0).all()


@pytest.mark.parametrize("weights", [[1, 1, 1, 1], [0, 0, 1, 1], [5, 1, 1, 1], [0, 2, 0, 0]])
def test_weights_count_towards_the_median_length(weights):
    lengths = [5, 8, 20, 31]
    forest = TSFRegressor(n_estimators=1).fit([np.arange(n) for n in lengths], lengths, weights)
    assert forest.n_timepoints_ == int(np.median(np.repeat(lengths, weights)))


def test_a_base_estimator_that_takes_no_weights_is_refused_them():
    with pytest.raises(ValueError, match="takes no sample_weight"):
        TSFClassifier(KNeighborsClassifier()).fit(X, Y, 1 + CODES)


def with_a_rare_class(n_timepoints, shift):
    y = (np.arange(2000) % 20 == 0).astype(int)
    cases = np.random.default_rng(0).normal(size=(2000, n_timepoints)) + shift * y[:, None]
    return cases[:1000], y[:1000], cases[1000:]


@pytest.mark.parametrize(
    "base", [None, ContinuousIntervalTree(), DecisionTreeClassifier(), RidgeClassifier()], ids=repr
)
def test_balanced_weights_find_a_rare_class(base):
    cases, y, queries = with_a_rare_class(16, 0.6)
    forest = TSFClassifier(base, n_estimators=20, random_state=0)
    assert recall_score(y, forest.fit(cases, y).predict(queries)) < 0.45
    estimates = forest.set_params(class_weight="balanced").fit_predict(cases, y)
    for found in [forest.predict(queries), estimates]:
        assert recall_score(y, found, average=None).min() > 0.6


@pytest.mark.parametrize("base", [None, KNeighborsClassifier()], ids=repr)
def test_class_weights_multiply_the_probabilities(base):
    forest = TSFClassifier(base, n_estimators=30, random_state=0)
    plain = forest.fit_predict_proba(X, CODES), forest.predict_proba(QUERIES)
    forest.set_params(class_weight={0: 7, 2: 0.5})
    weighted = forest.fit_predict_proba(X, CODES), forest.predict_proba(QUERIES)
    for found, unweighted in zip(weighted, plain, strict=True):
        expected = unweighted * [7, 1, 0.5]
        np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True))


@pytest.mark.parametrize(
    "model", [TSFClassifier(n_estimators=5), ContinuousIntervalTree()], ids=repr
)
def test_equal_class_weights_change_nothing_and_zero_drops_a_class(model):
    expected = model.set_params(random_state=0).fit(X, CODES).predict_proba(QUERIES)
    model.set_params(class_weight=dict.fromkeys(range(3), 5)).fit(X, CODES)
    np.testing.assert_array_equal(model.predict_proba(QUERIES), expected)
    found = model.set_params(class_weight={1: 0}).fit(X, CODES).predict_proba(QUERIES)
    assert not found[:, 1].any()
    np.testing.assert_allclose(found.sum(axis=1), 1)


def test_a_lone_tree_finds_more_of_a_class_the_more_it_weighs():
    cases, y, queries = with_a_rare_class(2, 1.4)
    trees = [
        ContinuousIntervalTree(class_weight=w, random_state=0) for w in [None, "balanced", {1: 1e4}]
    ]
    plain, balanced, heavy = (
        recall_score(y, tree.fit(cases, y).predict(queries)) for tree in trees
    )
    assert plain < 0.45 < 0.6 < balanced < heavy


def test_a_weighted_leaf_borrows_eight_cases_from_its_parent():
    tree = ContinuousIntervalTree(class_weight={"b": 3}).fit([[0], [1], [2], [9]], list("aaab"))
    expected = np.array([[3 + 6, 3 * 2], [6, 3 * (1 + 2)], [6, 3 * 2]])
    found = tree.predict_proba([[0], [9], [np.nan]])
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True))


def test_the_class_weight_of_a_forests_tree_is_not_ignored():
    with pytest.raises(ValueError, match="Give class_weight to the forest"):
        TSFClassifier(ContinuousIntervalTree(class_weight="balanced")).fit(X, Y)
