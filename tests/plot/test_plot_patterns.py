import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

import tsrust
from catalog import labelled_series
from tsrust.preprocessing import Standardize

plt = pytest.importorskip("matplotlib.pyplot")
plot = tsrust.plot
X, Y = labelled_series(12, lengths=(15, 25))


@pytest.fixture(autouse=True)
def off_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_matches_are_marked_where_find_puts_them():
    x = np.random.default_rng(0).normal(size=(2, 300))
    options = {"k": 3, "standardize": True}
    found = tsrust.find(x[:, 40:60] * 3, x, **options)
    whole, beside, second, _ = plot.matches(x[:, 40:60] * 3, x, step=0.5, **options).figure.axes
    assert_array_equal([span.get_x() for span in whole.patches], found.starts * 0.5)
    assert_array_equal(second.lines[1].get_ydata(), x[1, 40:60])
    assert_allclose(beside.lines[0].get_ydata(), beside.lines[1].get_ydata())
    whole.figure.canvas.draw()


def test_one_axes_gets_the_series_even_with_no_match():
    ax = plt.subplots()[1]
    assert plot.matches([5, 6], [0, 1, 0], max_distance=1, ax=ax) is ax
    assert (len(ax.lines), len(ax.patches)) == (1, 0)


def test_each_cluster_has_its_series_and_then_its_centre():
    model = make_pipeline(Standardize(), tsrust.KMeans(3, random_state=0)).fit(X)
    axes = plot.clusters(model, X, channel=1, max_per_cluster=2).figure.axes
    for cluster, ax in enumerate(axes):
        members = np.flatnonzero(model[-1].labels_ == cluster)
        assert ax.get_title() == f"cluster {cluster}: {len(members)} series"
        assert_array_equal(ax.lines[0].get_ydata(), model[0].transform(X)[members[0]][1])
        assert_array_equal(ax.lines[2].get_ydata(), model[-1].cluster_centers_[cluster][1])
    assert len(axes) == 3


def test_centroids_are_named_by_their_classes():
    model, ax = tsrust.NearestCentroid().fit(X, np.array(["$a", "b", "c"])[Y]), plt.subplots()[1]
    plot.clusters(model, X[:2], ax=ax).figure.canvas.draw()
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    assert names == ["$a: 1 series", "b: 1 series", "c: 0 series"]
    with pytest.raises(TypeError, match="KMeans or a NearestCentroid"):
        plot.clusters(tsrust.KNNClassifier().fit(X, Y), X)
