"""Pictures of the series themselves."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from tsrust._runtime.parameters import check_int
from tsrust._runtime.types import CollectionLike
from tsrust._series.input import as_collection
from tsrust.plot._drawing import (
    cases_by_class,
    class_colours,
    draw_legend,
    draw_line,
    labelled_axes,
    median_split,
    value_name,
)


def series(
    X: CollectionLike,
    y: ArrayLike | None = None,
    *,
    channel: int = 0,
    max_per_class: int = 10,
    ax: Axes | None = None,
) -> Axes:
    """Draw series, in one colour for each class.

    Parameters
    ----------
    X : collection of series
        Lengths may differ, and NaN leaves a gap.
    y : array-like of shape (n_cases,), optional
        The labels. Regression targets are split at their median.
    channel : int, default=0
        The channel to draw.
    max_per_class : int, default=10
        Only this many series of each class are drawn: the first ones.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import tsrust
    >>> X, y = tsrust.datasets.make_cbf(30, random_state=0)
    >>> tsrust.plot.series(X, y, max_per_class=3).figure.savefig("series.png")
    """
    cases = as_collection(X, allow_nan=True)
    channel = check_int("channel", channel, 0, cases.n_channels - 1)
    max_per_class = check_int("max_per_class", max_per_class, 1)
    is_continuous = y is not None and np.asarray(y).dtype.kind == "f" and np.mod(y, 1).any()
    groups = cases_by_class(median_split(y) if y is not None and is_continuous else y, len(cases))
    ax = labelled_axes(ax, "time point", value_name(channel, cases.n_channels))
    entries = {}
    for (name, members), colour in zip(groups.items(), class_colours(len(groups)), strict=True):
        for case in cases.take(members[:max_per_class]):
            style = {"color": colour, "alpha": 0.7} if y is not None else {}
            entries[name] = draw_line(ax, case[channel], linewidth=1, **style)
    if y is not None:
        draw_legend(ax, entries)
    return ax
