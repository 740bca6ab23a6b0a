"""Votes, weights, labels and parameters of the k-NN estimators."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import neighbors
from sklearn.model_selection import GridSearchCV

import tsrust
from tsrust import KNNClassifier, KNNRegressor

# One-point series, whose distances are plain differences.
POINTS, LABELS = [[0], [1], [3], [7]], ["b", "a", "a", "c"]


@pytest.mark.parametrize("weighting", [None, "distance", lambda d: np.exp(-d)])
def test_with_no_warping_they_are_scikit_learns_estimators(weighting):
    rng = np.random.default_rng(0)
    X, queries, y = rng.normal(size=(60, 9)), rng.normal(size=(25, 9)), rng.integers(0, 4, 60)
    ours, theirs = {"weighting": weighting, "window": 0}, {"weights": weighting or "uniform"}
    classifier = KNNClassifier(5, **ours).fit(X, y)
    expected = neighbors.KNeighborsClassifier(5, **theirs).fit(X, y)
    assert_allclose(classifier.predict_proba(queries), expected.predict_proba(queries))
    assert_array_equal(classifier.predict(queries), expected.predict(queries))
    assert_allclose(
        KNNRegressor(5, **ours).fit(X, y).predict(queries),
        neighbors.KNeighborsRegressor(5, **theirs).fit(X, y).predict(queries),
    )


def test_scores_are_sums_of_weights_over_all_declared_classes():
    model = KNNClassifier(3, classes=["z", "c", "b", "a"], weighting="distance").fit(POINTS, LABELS)
    codes, scores = model.predict([[-1]], return_scores=True, original_labels=False)
    assert codes.tolist() == [1]
    assert scores.tolist() == [[1 / 2 + 1 / 4, 1, 0, 0]]
    assert model.encoder_.inverse_transform(model.y_).tolist() == LABELS
    accuracy, confusion = model.evaluate([[0], [7]], ["b", "z"])
    assert (accuracy, confusion[1, 1], confusion[3, 2]) == (0.5, 1, 1)


@pytest.mark.parametrize("weighting", ["distance", lambda d: 1 / d])
@pytest.mark.filterwarnings("error")
def test_an_exact_match_outvotes_everything(weighting):
    model = KNNClassifier(4, weighting=weighting).fit(POINTS, LABELS)
    assert model.predict_proba([[0]]).tolist() == [[0, 1, 0]]
    assert KNNRegressor(4, weighting=weighting).fit(POINTS, [5, 6, 7, 8]).predict_one([0]) == 5


@pytest.mark.parametrize("weighting", [lambda d: np.exp(-d), lambda d: np.full(len(d), 1e308)])
def test_weights_that_underflow_or_overflow_count_equally(weighting):
    model = KNNClassifier(4, weighting=weighting).fit(POINTS, LABELS)
    assert model.predict_proba([[1e4]]).tolist() == [[0.5, 0.25, 0.25]]


def test_a_weighting_function_sees_one_query_at_a_time():
    model = KNNClassifier(3, weighting=lambda d: d.max() - d).fit(POINTS, LABELS)
    assert_array_equal(model.predict_proba([[0.2], [50]])[:1], model.predict_proba([[0.2]]))


@pytest.mark.parametrize("weighting", [np.negative, lambda d: d * np.nan, np.diff, str])
def test_impossible_weights_are_refused(weighting):
    with pytest.raises(ValueError, match="weighting"):
        KNNClassifier(3, weighting=weighting).fit(POINTS, LABELS).predict([[2]])


def test_a_tied_vote_goes_to_the_lowest_class_or_to_a_repeatable_draw():
    queries = np.linspace(0, 1, 200)[:, None]
    assert set(KNNClassifier(2).fit(POINTS, LABELS).predict(queries)) == {"a"}
    model = KNNClassifier(2, random_state=np.random.default_rng(0)).fit(POINTS, LABELS)
    drawn = model.predict(queries)
    assert 70 < np.sum(drawn == "a") == 200 - np.sum(drawn == "b") < 130
    assert_array_equal(model.predict(queries[::-1])[::-1], drawn)
    assert_array_equal(model.predict(queries, return_scores=True)[0], drawn)
    assert [model.predict_one(query) for query in queries[:20]] == drawn[:20].tolist()
    assert (model.set_params(random_state=1).fit(POINTS, LABELS).predict(queries) != drawn).any()


def test_votes_among_thousands_of_classes_are_those_of_the_scores():
    X, queries = np.split(np.random.default_rng(0).normal(size=(2200, 2)), [1200])
    model = KNNClassifier(3, random_state=0).fit(X, np.arange(1200))
    assert_array_equal(model.predict(queries), model.predict(queries, return_scores=True)[0])


@pytest.mark.parametrize("labels", [[300, -1, 44, 2**40], ["Up", "UP", "banana", "up"]])
def test_labels_come_back_as_given(labels):
    assert KNNClassifier().fit(POINTS, labels).predict(POINTS).tolist() == labels


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"k": 0}, "k must be an integer of at least 1"),
        ({"k": 5}, "k=5 and n_samples=4"),
        ({"k": 4, "window": "auto"}, "less one"),
        ({"window": 5}, "window must be .* from 0 to 1"),
        ({"window": "best"}, 'or "auto"'),
        ({"radius": 0.1}, "radius must be an integer"),
        ({"radius": 1, "window": 0.5}, "not both"),
        ({"radius": 1, "window": "auto"}, "not both"),
        ({"weighting": "uniform"}, "weighting must be"),
        ({"independent": "no"}, "independent must be"),
        ({"classes": ["a", "b"]}, "label 'c'"),
        ({"classes": "abc"}, "classes must be"),
        ({"random_state": -1}, "random_state must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        KNNClassifier(**parameters).fit(POINTS, LABELS)


def test_the_model_owns_its_training_series():
    X = np.array(POINTS, dtype=float)
    model = KNNClassifier().fit(X, LABELS)
    X[:] = 0
    assert model.X_.tolist() == POINTS
    assert not model.X_.flags.writeable


@pytest.mark.parametrize("ragged", [False, True])
def test_a_grid_search_over_the_window_takes_effect(ragged):
    times, y = np.arange(40), np.arange(24) % 2
    centres = np.random.default_rng(0).uniform(5, 33, 24)
    X = np.exp(-((times - centres[:, None, None]) ** 2)) * (1 + 0.5 * y[:, None, None])
    X = [x[:, : 40 - case % 3] for case, x in enumerate(X)] if ragged else X
    search = GridSearchCV(KNNClassifier(), {"window": [0.0, 1.0]}, cv=3).fit(X, y)
    assert search.best_params_ == {"window": 1.0}


def test_a_learned_window_survives_pickling_and_saving(tmp_path):
    X, y = tsrust.datasets.make_cbf(24, random_state=0)
    model = KNNClassifier(2, window="auto", random_state=3).fit(X[:15], y[:15])
    model.save(tmp_path / "model")
    for copy in [pickle.loads(pickle.dumps(model)), tsrust.load(tmp_path / "model")]:
        assert_array_equal(copy.window_scores_, model.window_scores_)
        assert_array_equal(copy.kneighbors(X), model.kneighbors(X))
        assert_array_equal(copy.predict(X), model.predict(X))


@pytest.mark.parametrize(
    "damage",
    [{"y": [0, 1, 2, 3]}, {"y": [0, 1]}, {"classes": ["c", "b", "a"]}, {"seed": -1}, {"series": 0}],
)
def test_a_damaged_state_is_refused(damage):
    model = KNNClassifier().fit(POINTS, LABELS)
    with pytest.raises(ValueError, match=r"its |it does|seed"):
        model._restore(model._state() | damage)


@pytest.mark.parametrize("n_queries", [3, 30])
def test_the_progress_bar_counts_queries(capsys, n_queries):
    model = KNNClassifier(verbose=True, n_jobs=2).fit(POINTS, LABELS)
    model.predict(np.ones((n_queries, 1)))
    assert f"{n_queries}/{n_queries}" in capsys.readouterr().err
