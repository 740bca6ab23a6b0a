import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn.pipeline import make_pipeline

import tsrust
from tsrust.datasets import make_cbf, make_gestures
from tsrust.preprocessing import Standardize

plt = pytest.importorskip("matplotlib.pyplot")
plot = tsrust.plot


@pytest.fixture
def ax():
    plt.switch_backend("agg")
    yield plt.subplots()[1]
    plt.close("all")


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_series_share_a_colour_within_a_class_and_labels_keep_their_spelling(ax):
    X, y = make_gestures(9, n_classes=3, random_state=0)
    names = np.array(["$a^$", "_b", "c"])
    assert plot.series(X, names[y], channel=2, max_per_class=2, ax=ax) is ax
    assert [line.get_color() for line in ax.lines] == ["C0", "C0", "C1", "C1", "C2", "C2"]
    assert_equal(ax.lines[0].get_ydata(), X[y.argmin()][2])
    assert legend(ax) == names.tolist()
    ax.figure.canvas.draw()


def test_points_between_gaps_get_a_dot_and_targets_are_split(ax):
    plot.series([[1, np.nan, 2, 3], [1, 2, 3, 4]], [1000.75, 1000.25], ax=ax)
    assert ax.lines[0].get_markevery().tolist() == [True, False, False, False]
    assert legend(ax) == ["y > 1000.5", "y ≤ 1000.5"]


def test_alignment_draws_the_warping_path(ax):
    x, y = [0, 0, 1, 3], [0, 1, 2]
    assert plot.alignment(x, y, ax=ax) is ax
    matches = np.array(ax.collections[0].get_segments())
    assert_equal(matches[:, :, 0], tsrust.dtw_path(x, y)[0])
    assert matches[:, 0, 1].min() > matches[:, 1, 1].max()


@pytest.mark.parametrize(
    ("options", "channels"),
    [
        ({"metric": "twe", "lmbda": 0.1}, slice(None)),
        ({"metric": "msm"}, 1),
        ({"metric": "lcss", "epsilon": 0}, slice(None)),
    ],
)
def test_alignment_draws_the_path_of_another_metric(ax, options, channels):
    x, y = np.random.default_rng(0).normal(size=(2, 2, 20))
    plot.alignment(x, y, channel=1, ax=ax, **options)
    matches = np.reshape(ax.collections[0].get_segments(), (-1, 2, 2))
    assert_equal(matches[:, :, 0], tsrust.distance_path(x[channels], y[channels], **options)[0])
    distance = tsrust.distance(x, y, **options)
    assert ax.get_title() == f"{options['metric'].upper()} distance {distance:.4g}"


@pytest.mark.parametrize("kind", [tsrust.KNNClassifier, tsrust.KNNRegressor])
def test_neighbors_are_drawn_as_the_model_sees_them(ax, kind):
    X, y = make_gestures(12, random_state=0)
    pipeline = make_pipeline(Standardize(), kind(k=3)).fit(X, y + 10)
    assert plot.neighbors(pipeline, X[4], channel=1, ax=ax) is ax
    query, nearest, _, _ = (line.get_ydata() for line in ax.lines)
    assert_equal(query, Standardize().transform(X)[4][1])
    assert_equal(nearest, query)
    assert legend(ax)[1] == f"{y[4] + 10}: case 4, at 0"


@pytest.mark.parametrize(("view", "last_place"), [("base", 31), ("periodogram", 15 / 32)])
def test_importance_adds_up_under_the_class_means(ax, view, last_place):
    X, y = make_cbf(30, 32, random_state=0)
    forest = tsrust.DrCIFClassifier(n_estimators=20, random_state=0).fit(X, y)
    assert plot.temporal_importance(forest, X, y, view=view, ax=ax) is ax
    curves = forest.temporal_importance_curves(return_dict=True)
    total = sum(curve for key, curve in curves.items() if key[0] == view)
    assert_allclose(ax.collections[-1].get_paths()[0].vertices.max(0), [last_place, total.max()])
    (above,) = ax.child_axes
    assert legend(above) == ["bell", "cylinder", "funnel"]
    values = forest.representations(X)[0 if view == "base" else 2]
    assert_allclose(above.lines[0].get_ydata(), values[y == "bell", 0].mean(axis=0))


def test_a_forest_without_splits_gives_an_empty_picture(ax):
    X, y = np.zeros((4, 10)), [1.0, 2.0, 3.0, 4.0]
    drawn = plot.temporal_importance(tsrust.TSFRegressor(n_estimators=2).fit(X, y), X, y)
    assert drawn is not ax
    assert not drawn.collections
    assert legend(drawn.child_axes[0]) == ["y > 2.5", "y ≤ 2.5"]


def test_bad_arguments_are_named(ax):
    X, y = make_cbf(6, 16, random_state=0)
    forest = tsrust.TSFClassifier(n_estimators=2).fit(X, y)
    with pytest.raises(ValueError, match="channel must be an integer from 0 to 0"):
        plot.series(X, channel=1, ax=ax)
    with pytest.raises(ValueError, match="X has 6 cases"):
        plot.series(X, y[:2], ax=ax)
    with pytest.raises(ValueError, match=r"view must be one of this forest's, \['base'\]"):
        plot.temporal_importance(forest, view="periodogram", ax=ax)
    with pytest.raises(TypeError, match="kneighbors, not TSFClassifier"):
        plot.neighbors(forest, X[0], ax=ax)
