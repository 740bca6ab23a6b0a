"""The picture of a recording, with its true and predicted labels."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from tsrust._runtime.types import Floats
from tsrust._windows.clock import seconds_since_start
from tsrust._windows.estimator import SlidingWindow
from tsrust._windows.labels import UNLABELLED, Codes, read_labels, runs_of
from tsrust._windows.recordings import Recording, read_recordings
from tsrust.plot._drawing import class_colours, draw_line, thinned
from tsrust.plot._panels import Channels, channel_label, chosen_channels, note_omissions, panels


def segments(
    model: Any, recording: Any, labels: Any = None, *, channel: Channels = None, ax: Any = None
) -> Axes:
    """Draw a recording, and under it the predicted labels and the true ones.

    Parameters
    ----------
    model : SlidingWindow or None
        A fitted model, or a search over one. With None, only the true labels are drawn.
    recording : frame or array
        One recording.
    labels : array-like of shape (n_timepoints,), optional
        The true labels. Points without one are left blank.
    channel : int, str or list of them, optional
        The channels to draw, by position or name. By default they all are, up to 12.
    ax : array of matplotlib.axes.Axes, optional
        Where to draw: one for each channel, and one more for the labels.

    Returns
    -------
    matplotlib.axes.Axes
        The first panel. Its ``figure.axes`` has them all.

    Examples
    --------
    >>> import numpy as np, tsrust
    >>> signal = np.sin(np.repeat([0.2, 1.0, 0.2], 200).cumsum())
    >>> labels = np.repeat(["slow", "fast", "slow"], 200)
    >>> model = tsrust.SlidingWindow(tsrust.KNNClassifier(), size=40).fit([signal], [labels])
    >>> tsrust.plot.segments(model, signal, labels).figure.savefig("segments.png")
    """
    model = getattr(model, "best_estimator_", model)
    if not (model is None or isinstance(model, SlidingWindow)):
        raise TypeError(
            f"model must be a fitted SlidingWindow or None, not {type(model).__name__}."
        )
    given = {"true": labels, "predicted": model.predict_one(recording) if model else None}
    (found,), _ = read_recordings([recording], model._format() if model else None, allow_nan=True)
    strips = {name: read_labels([one], [found]) for name, one in given.items() if one is not None}
    times, unit = _edges(found, model.sampling_step_ if model else None)

    n_channels, names = len(found.values), found.channel_names
    channels = chosen_channels(channel, n_channels, names)
    heights = [1] * len(channels) + [0.35 * max(len(strips), 1)]
    size = 12, 1.8 + 1.1 * len(channels)
    *above, below = panels(ax, len(heights), 1, height_ratios=heights, figsize=size)[:, 0]
    for panel, position in zip(above, channels, strict=True):
        when, values = thinned(times[:-1], found.values[position])
        draw_line(panel, values, times=when, color="0.2", linewidth=0.6)
        panel.set_ylabel(channel_label(position, n_channels, names), parse_math=False)

    # The model's classes come first, so that each has one colour in the pictures of all recordings.
    known = model.classes_.tolist() if model else []
    classes = list(dict.fromkeys(known + [c for some, _ in strips.values() for c in some.tolist()]))
    colours = dict(zip(classes, class_colours(len(classes)), strict=True))
    for row, (some, (codes,)) in enumerate(strips.values()):
        _draw_strip(below, row, times, codes, [colours[label] for label in some.tolist()])
    below.set_yticks(range(len(strips)), list(strips))
    below.set(xlabel=unit, xlim=times[[0, -1]], ylim=(max(len(strips), 1) - 0.5, -0.5))
    _draw_key(below, colours)
    first: Axes = above[0]
    note_omissions(first, channels=(len(channels), n_channels if channel is None else 0))
    return first


def _edges(recording: Recording, step: float | None) -> tuple[Floats, str]:
    """Return when each point starts and the last one ends, and the unit."""
    clock = recording.clock
    if clock is None or recording.length < 2 or (times := clock.times).dtype.kind == "i":
        points = np.arange(recording.length + 1, dtype=np.float64)
        return points * (step or 1.0), "seconds" if step else "time point"
    if times.dtype.kind == "M":
        seconds, unit = seconds_since_start(times), f"seconds since {clock.at([0])[0]}"
    else:
        seconds, unit = (
            times / (np.timedelta64(1, "s") if times.dtype.kind == "m" else 1),
            "seconds",
        )
    return np.append(seconds, 2 * seconds[-1] - seconds[-2]), unit


def _draw_strip(ax: Axes, row: int, times: Floats, codes: Codes, colours: list[Any]) -> None:
    bounds = runs_of(codes)
    spans, runs = np.column_stack([times[bounds[:-1]], np.diff(times[bounds])]), codes[bounds[:-1]]
    faces = [colours[code] for code in runs[runs != UNLABELLED]]
    ax.broken_barh(spans[runs != UNLABELLED].tolist(), (row - 0.42, 0.84), facecolors=faces)


def _draw_key(ax: Axes, colours: dict[Any, Any]) -> None:
    """List the classes under the labels' panel, where there is room for many."""
    legend = ax.legend(
        [Patch(facecolor=colour) for colour in colours.values()],
        [""] * len(colours),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4,
        ncols=6,
        fontsize="small",
        frameon=False,
    )
    for text, label in zip(legend.get_texts(), colours, strict=True):
        text.set(text=str(label), parse_math=False)
