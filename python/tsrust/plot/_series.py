"""Pictures of the series themselves."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from tsrust._runtime.parameters import check_bool, check_int
from tsrust._runtime.types import CollectionLike, Floats, Indices
from tsrust._series.input import as_collection
from tsrust._windows.clock import elapsed_seconds
from tsrust.plot._drawing import (
    cases_by_class,
    class_colours,
    draw_legend,
    draw_line,
    median_split,
)
from tsrust.plot._panels import (
    MOST_PANELS,
    Channels,
    channel_label,
    chosen_channels,
    note_omissions,
    panels,
    seconds_per_point,
)


def series(
    X: CollectionLike,
    y: ArrayLike | None = None,
    *,
    channel: Channels = None,
    by_class: bool = False,
    step: float | str | None = None,
    max_per_class: int = 10,
    ax: Any = None,
) -> Axes:
    """Draw series, with a panel for each channel and a colour for each class.

    Parameters
    ----------
    X : collection of series
        Lengths may differ, and NaN leaves a gap.
    y : array-like of shape (n_cases,), optional
        The labels. Regression targets are split at their median.
    channel : int, str or list of them, optional
        The channels to draw, by position or name. By default they all are, up to 12; on a single
        given `ax`, the first.
    by_class : bool, default=False
        Give each class, up to 12, panels of its own.
    step : float or str, optional
        The time from one point to the next, in seconds or as in ``"20ms"``. Frames whose index is
        the time need none.
    max_per_class : int, default=10
        Only this many series of each class are drawn: the first ones.
    ax : matplotlib.axes.Axes or array of them, optional
        Where to draw: one for each panel, channel after channel.

    Returns
    -------
    matplotlib.axes.Axes
        The first panel. Its ``figure.axes`` has them all.

    Examples
    --------
    >>> import tsrust
    >>> X, y = tsrust.datasets.make_gestures(30, random_state=0)
    >>> tsrust.plot.series(X, y, by_class=True, step="20ms").figure.savefig("series.png")
    """
    cases = as_collection(X, allow_nan=True)
    names, n_channels = cases.channel_names, cases.n_channels
    by_class = check_bool("by_class", by_class)
    max_per_class = check_int("max_per_class", max_per_class, 1)
    draws_all = channel is None and not isinstance(ax, Axes)
    channels = chosen_channels(
        0 if channel is None and not draws_all else channel, n_channels, names
    )
    groups = _groups(y, len(cases))
    shown = {name: members[:max_per_class] for name, members in groups.items()}
    if by_class:
        shown = dict(list(shown.items())[:MOST_PANELS])
    times, unit = _times(X, cases.lengths, np.concatenate(list(shown.values())), step)

    if by_class and len(channels) == 1:
        axes = panels(ax, len(shown), 1, sharey=True).T
        bottom, left = axes[0, -1:], axes.T
    else:
        axes = panels(ax, len(channels), len(shown) if by_class else 1)
        bottom, left = axes[-1], axes[:, :1]
    entries = {}
    for group, (name, members) in enumerate(shown.items()):
        column = axes[:, group if by_class else 0]
        style = {} if y is None else {"color": class_colours(len(groups))[group], "alpha": 0.7}
        for index, case in zip(members.tolist(), cases.take(members), strict=True):
            for panel, values in zip(column, case[channels], strict=True):
                entries[name] = draw_line(panel, values, times=times[index], linewidth=1, **style)
        if by_class:
            column[0].set_title(name, fontsize="medium", parse_math=False)

    for panel, position in zip(left[:, 0], np.resize(channels, len(left)), strict=True):
        panel.set_ylabel(channel_label(position, n_channels, names), parse_math=False)
    for panel in bottom:
        panel.set_xlabel(unit)
    first: Axes = axes[0, 0]
    if y is not None and not by_class:
        draw_legend(first, entries, n_rows=10 if len(channels) == 1 else 6)
    n_wanted = n_channels if draws_all else len(channels)
    note_omissions(first, channels=(len(channels), n_wanted), classes=(len(shown), len(groups)))
    return first


def _groups(y: Any, n_cases: int) -> dict[str, Indices]:
    if isinstance(y, list) and y and np.ndim(y[0]):
        raise ValueError("y has labels for each time point. tsrust.plot.segments draws those.")
    is_continuous = y is not None and np.asarray(y).dtype.kind == "f" and np.mod(y, 1).any()
    return cases_by_class(median_split(y) if is_continuous else y, n_cases)


def _times(X: Any, lengths: Indices, cases: Indices, step: object) -> tuple[dict[int, Floats], str]:
    """Return the times of the cases that are drawn, and their unit."""
    seconds = seconds_per_point(step)
    if seconds is None and isinstance(X, list | tuple):
        own = {case: times for case in cases if (times := elapsed_seconds(X[case])) is not None}
        if len(own) == len(cases):
            return own, "seconds"
    counted = {case: np.arange(lengths[case]) * (seconds or 1.0) for case in cases}
    return counted, "seconds" if seconds else "time point"
