"""k-means under an elastic distance."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import tsrust
from catalog import labelled_series
from strategies import make_series
from tsrust import KMeans

X, Y = labelled_series(30, lengths=(15, 25))
WALKS = np.array([make_series(np.random.default_rng(seed), "walk", 2, 24) for seed in range(30)])


@pytest.mark.parametrize("metric", ["dtw", "adtw", "wdtw", "msm", "twe"])
def test_the_methods_agree_with_the_distances_to_the_centres(metric):
    model, weights = KMeans(3, metric=metric, window=0.3, random_state=0), np.arange(30) % 4
    distances = model.fit_transform(X, sample_weight=weights)
    expected = tsrust.distance_matrix(X, model.cluster_centers_, metric=metric, window=0.3)
    assert_array_equal(distances, expected)
    assert_array_equal([model.labels_, model.predict(X)], [expected.argmin(axis=1)] * 2)
    assert model.predict_one(X[4]) == model.labels_[4]
    inertia = weights @ expected.min(axis=1) ** (1 if metric in ("msm", "twe") else 2)
    assert_allclose([model.inertia_, -model.score(X, sample_weight=weights)], inertia)
    assert adjusted_rand_score(model.labels_, Y) == 1


def test_it_is_tslearns_from_the_same_start():
    clustering = pytest.importorskip("tslearn.clustering")
    flipped = WALKS.transpose(0, 2, 1)
    theirs = clustering.TimeSeriesKMeans(3, metric="dtw", init=flipped[:3].copy()).fit(flipped)
    ours = KMeans(3, init=WALKS[:3]).fit(WALKS)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_.transpose(0, 2, 1), rtol=1e-9)
    assert_allclose(ours.inertia_, 30 * theirs.inertia_)


def test_without_warping_it_is_scikit_learns():
    rows, weights = WALKS[:, 0], np.linspace(1, 5, 30)
    theirs = cluster.KMeans(4, init=rows[:4], tol=0).fit(rows, sample_weight=weights)
    ours = KMeans(4, init=rows[:4], radius=0).fit(rows, sample_weight=weights)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_)
    assert_allclose(ours.inertia_, theirs.inertia_)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_order_and_units_change_nothing(init):
    model = KMeans(4, init=init, n_init=2, random_state=0)
    labels, centres = model.fit_predict(WALKS), model.cluster_centers_
    assert_array_equal(model.fit_predict(WALKS[::-1]), labels[::-1])
    assert_array_equal(model.cluster_centers_, centres)
    for scale in [1e-200, 1e-9, 1e14, 1e200]:
        assert_array_equal(model.fit_predict(WALKS * scale), labels)
        assert_allclose(model.cluster_centers_, centres * scale)


def test_more_runs_and_rounds_lower_the_inertia():
    def inertia(**options):
        return KMeans(5, init="random", random_state=1, **options).fit(WALKS).inertia_

    assert inertia() < inertia(n_init=1) < inertia(n_init=1, max_iter=1)
    assert inertia(n_init=1, tol=1) == inertia(n_init=1, max_iter=1)


def test_the_first_centres_are_drawn_far_apart():
    crowd = np.random.default_rng(0).normal(size=(60, 9))
    series = np.vstack([crowd, crowd[0] + 1e3, crowd[1] - 1e3])
    for seed in range(5):
        labels = KMeans(3, max_iter=1, random_state=seed).fit_predict(series)
        assert sorted(np.bincount(labels)) == [1, 1, 60]


def test_an_empty_cluster_takes_the_furthest_series():
    series = [[0, 0], [0, 1], [9, 9, 9], [20]]
    model = KMeans(3, init=[[0, 0], [0, 0], [-99, -99]]).fit(series)
    assert_array_equal(model.labels_, [0, 0, 2, 1])
    assert [centre.shape for centre in model.cluster_centers_] == [(1, 2), (1, 1), (1, 3)]


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_too_few_distinct_series_are_reported(init):
    with pytest.warns(ConvergenceWarning, match="Only 2 of the 3"):
        model = KMeans(3, init=init, random_state=0).fit([[0, 1], [0, 0, 1], [5], [5]])
    assert (model.inertia_, len(model.cluster_centers_)) == (0, 3)


def test_channels_are_matched_by_name():
    pd = pytest.importorskip("pandas")
    frames = [pd.DataFrame(x.T, columns=["a", "b"]) for x in X]
    swapped = [frame[["b", "a"]] for frame in frames]
    model = KMeans(3, init=swapped[:3]).fit(frames)
    assert_array_equal(model.transform(swapped), KMeans(3, init=X[:3]).fit_transform(X))
    assert list(model.get_feature_names_out()) == ["kmeans0", "kmeans1", "kmeans2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 31}, "n_clusters=31 and n_samples=30"),
        ({"metric": "lcss"}, "has no average"),
        ({"init": "best"}, "init must be"),
        ({"init": X[:2]}, "init must have n_clusters=8 series of 2 channels, but has 2"),
        ({"n_init": 0}, "n_init must be"),
        ({"tol": -1}, "tol must be"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        KMeans(**options).fit(X)


def test_progress_is_counted_in_rounds(capsys):
    KMeans(3, n_init=2, verbose=True).fit(X)
    assert "200/200" in capsys.readouterr().err
