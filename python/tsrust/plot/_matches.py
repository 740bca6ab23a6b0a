"""A picture of the places where a pattern occurs."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from tsrust._distance.find import find, query_and_series
from tsrust._runtime.types import Floats
from tsrust._windows.clock import elapsed_seconds
from tsrust.plot._drawing import class_colours, draw_legend, draw_line, thinned
from tsrust.plot._panels import (
    Channels,
    channel_label,
    chosen_channels,
    note_omissions,
    panels,
    seconds_per_point,
)


def matches(
    query: ArrayLike,
    x: ArrayLike,
    *,
    channel: Channels = None,
    step: float | str | None = None,
    ax: Any = None,
    **options: Any,
) -> Axes:
    """Mark the matches of a pattern in a long series, and draw them over the pattern beside it.

    Parameters
    ----------
    query, x : array-like of shape (n_timepoints,) or (n_channels, n_timepoints)
        The pattern and the series, as for `tsrust.find`.
    channel : int, str or list of them, optional
        The channels to draw, by position or name; all are searched. By default they all are drawn,
        up to 12; on a single given `ax`, the first.
    step : float or str, optional
        The time from one point to the next, in seconds or as in ``"20ms"``. A frame whose index is
        the time needs none.
    ax : matplotlib.axes.Axes or array of them, optional
        Where to draw: two for each channel. A single one gets only the series.
    **options
        The other arguments of `tsrust.find`, such as `k` and `standardize`.

    Returns
    -------
    matplotlib.axes.Axes
        The first panel. Its ``figure.axes`` has them all.

    Examples
    --------
    >>> import numpy as np, tsrust
    >>> x = np.sin(np.linspace(0, 8, 900) ** 2)
    >>> tsrust.plot.matches(x[300:400], x, k=3).figure.savefig("matches.png")
    """
    found = find(query, x, **options)
    pattern, series = query_and_series(query, x)
    (wanted,), (values,) = pattern, series
    names, is_single = series.channel_names or pattern.channel_names, isinstance(ax, Axes)
    channels = chosen_channels(0 if channel is None and is_single else channel, len(values), names)
    times, unit = _times(x, values.shape[1], step)
    layout = {"figsize": (12, 2 + 1.4 * len(channels)), "width_ratios": [3, 1]}
    axes = panels(ax, len(channels), 2 - is_single, sharex="col", sharey=False, **layout)
    prepare = _z_scores if options.get("standardize") else np.asarray
    colours, entries = class_colours(len(found.starts)), {}
    for (whole, *beside), position in zip(axes, channels, strict=True):
        when, thin = thinned(times, values[position])
        draw_line(whole, thin, times=when, color="0.6", linewidth=0.6)
        whole.set_ylabel(channel_label(position, len(values), names), parse_math=False)
        for panel in beside:
            entries["query"] = draw_line(panel, prepare(wanted[position]), color="k", zorder=3)
        for rank, (start, end, distance) in enumerate(zip(*found, strict=True)):
            match, style = values[position, start:end], {"color": colours[rank], "linewidth": 1}
            # The edge keeps a match in sight however long the series is.
            whole.axvspan(times[start], times[end - 1], alpha=0.25, **style)
            line = draw_line(whole, match, times=times[start:end], **style)
            entries[f"{rank + 1}: distance {distance:.3g}"] = line
            for panel in beside:
                stretched = np.linspace(0, wanted.shape[1] - 1, end - start)
                draw_line(panel, prepare(match), times=stretched, **style)

    axes[-1, 0].set_xlabel(unit)
    if not is_single:
        axes[-1, 1].set_xlabel("time point of the query")
        axes[0, 1].set_title("z-scored" if options.get("standardize") else "", fontsize="medium")
    if entries:
        draw_legend(axes[0, -1], entries, n_rows=10 if len(channels) == 1 else 6)
    first: Axes = axes[0, 0]
    draws_all = channel is None and not is_single
    note_omissions(first, channels=(len(channels), len(values) if draws_all else 0))
    return first


def _times(x: Any, length: int, step: object) -> tuple[Floats, str]:
    seconds = seconds_per_point(step)
    if seconds is None and (own := elapsed_seconds(x)) is not None:
        return own, "seconds"
    return np.arange(length, dtype=np.float64) * (
        seconds or 1.0
    ), "seconds" if seconds else "time point"


def _z_scores(values: Floats) -> Floats:
    deviations: Floats = values - values[0]
    deviations /= np.abs(deviations).max() or 1
    return (deviations - deviations.mean()) / (deviations.std() or 1)
