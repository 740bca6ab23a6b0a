import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tsrust
from tsrust import KNNClassifier

# From a query of zeros, the neighbours are in this order.
X, y = np.arange(1.0, 7)[:, None], ["a", "a", "b", "a", "b", "a"]


def scores(k, class_weight, **options):
    model = KNNClassifier(k, class_weight=class_weight, **options).fit(X, y)
    return model.predict([[0.0]], return_scores=True)[1][0]


def test_each_vote_is_multiplied_by_the_weight_of_its_class():
    assert_allclose(scores(3, {"a": 1, "b": 4}), [0.5, 1])
    assert_allclose(scores(4, "balanced"), [1.5, 1])
    assert_allclose(scores(3, {"b": 4}, weighting="distance"), [(1 + 1 / 2) / 4, 1 / 3])


def test_light_neighbours_share_a_single_vote():
    assert_allclose(scores(1, {"a": 1, "b": 5}), [0.4, 0.6])
    assert_allclose(scores(1, {"a": 2, "b": 3}), [1, 0])
    assert_allclose(scores(1, {"a": 0}), [0, 1])


def test_neighbours_that_all_weigh_nothing_still_vote():
    assert_allclose(scores(2, {"a": 0}), [2, 0])


@pytest.mark.parametrize("k", [1, 4])
def test_equal_weights_change_nothing(k):
    assert_array_equal(scores(k, {"a": 7, "b": 7}), scores(k, None))


def rare_class(n_cases, seed):
    y = (np.arange(n_cases) % 20 == 0).astype(int)
    return np.random.default_rng(seed).normal(size=(n_cases, 40)) + 0.4 * y[:, None], y


@pytest.mark.parametrize("k", [1, 41])
def test_balanced_weights_find_the_rare_class(k, tmp_path):
    queries, truth = rare_class(2000, 1)
    model = KNNClassifier(k, window=0).fit(*rare_class(1000, 0))
    assert model.predict(queries)[truth == 1].mean() < 0.35
    predicted = model.set_params(class_weight="balanced").fit(*rare_class(1000, 0)).predict(queries)
    assert predicted[truth == 1].mean() > 0.55
    assert predicted[truth == 0].mean() < 0.35
    model.save(tmp_path / "model")
    assert_array_equal(tsrust.load(tmp_path / "model").predict(queries), predicted)


@pytest.mark.parametrize("k", [1, 3])
def test_a_window_is_learned_under_the_weights(k):
    series, labels = np.random.default_rng(0).normal(size=(20, 10)), np.arange(20) % 5 == 0
    options = {"k": k, "class_weight": {False: 1, True: 4}}
    model = KNNClassifier(window="auto", **options).fit(series, labels)
    for percent in (0, 20, 100):
        one = KNNClassifier(window=percent / 100, **options)
        right = [
            one.fit(np.delete(series, case, 0), np.delete(labels, case)).predict_one(x) == label
            for case, (x, label) in enumerate(zip(series, labels, strict=True))
        ]
        assert_allclose(model.window_scores_[percent], np.average(right, weights=1 + 3 * labels))


@pytest.mark.parametrize(
    ("class_weight", "message"),
    [("even", "class_weight must be"), ({"a": 0, "b": 0}, "zero for every class")],
)
def test_bad_weights_are_refused(class_weight, message):
    with pytest.raises(ValueError, match=message):
        scores(1, class_weight)
