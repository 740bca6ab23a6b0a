"""Pictures with several panels, names and seconds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import tsrust
from logs import CHANNELS, frame, logs
from tsrust.inspection import Importance

plt = pytest.importorskip("matplotlib.pyplot")
plot = tsrust.plot
X, Y = logs()


@pytest.fixture(autouse=True)
def no_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_every_channel_gets_a_panel_with_its_name_and_seconds():
    top, bottom = plot.series([frame(x) for x in X], list("abab")).figure.axes
    assert [top.get_ylabel(), bottom.get_ylabel(), bottom.get_xlabel()] == [*CHANNELS, "seconds"]
    assert_allclose(bottom.lines[0].get_xydata().T, [np.arange(300) / 50, X[0][1]])
    (alone,) = plot.series([frame(x) for x in X], channel="ay", step="1s").figure.axes
    assert_equal(alone.lines[0].get_xydata().T, [np.arange(300), X[0][1]])


@pytest.mark.parametrize(("channel", "titles"), [(None, ["a", "b", "", ""]), (1, ["a", "b"])])
def test_each_class_may_have_its_own_panels(channel, titles):
    axes = plot.series(X, list("abab"), channel=channel, by_class=True).figure.axes
    assert [ax.get_title() for ax in axes] == titles
    assert_equal([line.get_ydata() for line in axes[-1].lines], [X[1][1], X[3][1]])


def test_given_axes_are_used_and_omissions_are_told():
    ax = plt.subplots()[1]
    assert_equal(plot.series(X, ax=ax).lines[0].get_ydata(), X[0][0])
    with pytest.raises(ValueError, match="2 x 1 panels, but ax has 1"):
        plot.series(X, channel=[0, 1], ax=ax)
    with pytest.raises(ValueError, match=r"plot\.segments"):
        plot.series(X, Y)
    assert plot.series(np.zeros((1, 13, 20))).figure.get_suptitle() == "The first 12 of 13 channels"


def spans(strip):
    return [(path.vertices[:, 0].min(), path.vertices[:, 0].max()) for path in strip.get_paths()]


def test_segments_lie_under_the_signal():
    table = frame(X[0], clock="seconds")
    model = tsrust.SlidingWindow(tsrust.KNNClassifier(), size=12).fit(frame(X[1]), Y[1])
    figure = plot.segments(model, table[["ay", "ax"]], Y[0]).figure
    *above, below = figure.axes
    assert [ax.get_ylabel() for ax in above] == CHANNELS
    assert_allclose(above[1].lines[0].get_xydata().T, [table.index, X[0][1]])
    true, predicted = below.collections
    assert_allclose(spans(true)[:2], [(100.6, 101.2), (101.2, 102.4)])
    assert_allclose(spans(predicted), [part[:2] for part in model.segments(table)])
    assert_equal(true.get_facecolors(), predicted.get_facecolors())
    assert [text.get_text() for text in below.get_legend().get_texts()] == ["lie", "run", "sit"]
    figure.canvas.draw()


def test_a_long_recording_keeps_its_spikes_and_needs_no_model():
    signal = np.zeros(300_000)
    signal[123_457] = 9
    ax = plot.segments(None, signal, np.repeat(["$a^$", "_b"], 150_000))
    assert len(ax.lines[0].get_ydata()) == 100_000
    assert ax.lines[0].get_ydata().max() == 9
    ax.figure.canvas.draw()


def test_importance_is_a_map_in_which_luck_stays_pale():
    values = np.array([[0.0, 0.01], [0.02, -0.01]])
    result = Importance(values, np.full((2, 2), 0.01), CHANNELS, np.array([0, 0.5, 1]), "seconds")
    ax = plot.importance(result)
    assert_equal(ax.collections[0].get_array(), values)
    assert ax.collections[0].get_clim() == (0, 0.08)
    assert [label.get_text() for label in ax.get_yticklabels()] == CHANNELS
    assert_allclose([bar.get_width() for bar in ax.child_axes[0].patches], [0.01, 0.01])
    with pytest.raises(TypeError, match=r"inspection\.importance"):
        plot.importance(tsrust.KNNClassifier())


def test_a_forest_of_frames_is_drawn_by_name_in_seconds_and_hertz():
    frames = [frame(x[:, start : start + 32]) for x in X for start in (0, 60, 120)]
    labels = [y[start + 40] for y in Y for start in (0, 60, 120)]
    forest = tsrust.DrCIFClassifier(n_estimators=20, random_state=0).fit(frames, labels)
    for view, unit, end in [("base", "seconds", 0.62), ("periodogram", "Hz", 25 * 15 / 16)]:
        ax = plot.temporal_importance(forest, frames, labels, view=view, channel="ax")
        assert (ax.get_title(), ax.get_xlabel()) == (f"{view}, ax", unit)
        assert ax.collections[0].get_paths()[0].vertices[:, 0].max() == pytest.approx(end)
