"""Pictures of alignments and of nearest neighbours."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from tsrust._distance.elastic import distance, distance_path
from tsrust._distance.warping import MetricName
from tsrust._runtime.parameters import check_int
from tsrust._series.input import as_pair, as_series
from tsrust.plot._drawing import (
    class_colours,
    draw_legend,
    draw_line,
    labelled_axes,
    last_step,
    value_name,
)

# More lines than these hide the picture that they should explain.
_MAX_MATCHES = 150


def alignment(
    x: ArrayLike,
    y: ArrayLike,
    *,
    metric: MetricName = "dtw",
    window: float = 1.0,
    radius: int | None = None,
    channel: int = 0,
    ax: Axes | None = None,
    **params: Any,
) -> Axes:
    """Draw one series above another, with lines between the points that a distance matches.

    Parameters
    ----------
    x, y : array-like of shape (n_timepoints,) or (n_channels, n_timepoints)
        The series. `x` is shifted up, clear of `y`.
    metric : str, default="dtw"
        The distance, as in `tsrust.distance`.
    window : float, default=1.0
        The band, as a fraction of the longer series.
    radius : int, optional
        The band in time points, in place of `window`.
    channel : int, default=0
        The channel to draw. All channels decide the alignment, but MSM aligns each alone.
    ax : matplotlib.axes.Axes, optional
        Where to draw.
    **params
        The metric's own parameters.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import tsrust
    >>> tsrust.plot.alignment([0, 0, 1, 3], [0, 1, 2]).get_title()
    'DTW distance 1'
    """
    params |= {"metric": metric, "window": window, "radius": radius}
    total, both = distance(x, y, **params), np.atleast_2d(*as_pair(x, y))
    channel = check_int("channel", channel, 0, len(both[0]) - 1)
    upper, lower = (one[channel] for one in both)
    path, _ = distance_path(*((upper, lower) if metric == "msm" else (x, y)), **params)
    gap = 0.4 * max(np.ptp(upper), np.ptp(lower)) or 1.0
    upper = upper - upper.min() + lower.max() + gap

    ax = labelled_axes(ax, "time point", value_name(channel, len(both[0])))
    i, j = path[np.linspace(0, len(path) - 1, min(len(path), _MAX_MATCHES)).round().astype(int)].T
    matches = np.stack([i, upper[i], j, lower[j]], axis=1).reshape(-1, 2, 2)
    ax.add_collection(LineCollection(list(matches), colors="0.7", linewidths=0.6))
    draw_legend(ax, {"x": draw_line(ax, upper), "y": draw_line(ax, lower)})
    ax.set(title=f"{metric.upper()} distance {total:.4g}", yticks=[])
    return ax


def neighbors(
    model: Any, x: ArrayLike, *, k: int | None = None, channel: int = 0, ax: Axes | None = None
) -> Axes:
    """Draw a query with its nearest training series, and give their labels and distances.

    Parameters
    ----------
    model : KNNClassifier or KNNRegressor
        A fitted model, or a pipeline that ends in one. The query is drawn after its other steps.
    x : array-like of shape (n_timepoints,) or (n_channels, n_timepoints)
        The query.
    k : int, optional
        The number of neighbours. By default it is the model's.
    channel : int, default=0
        The channel to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import tsrust
    >>> model = tsrust.KNNClassifier().fit([[0, 1, 2], [2, 1, 0]], ["up", "down"])
    >>> tsrust.plot.neighbors(model, [0, 0, 1, 3], k=2).get_title()
    'Predicted: up'
    """
    model, queries = last_step(model, [as_series(x)], "kneighbors")
    (distances,), (indices,) = model.kneighbors(queries, k=k)
    channel = check_int("channel", channel, 0, model.n_channels_ - 1)
    targets, predicted = model.y_[indices], model.predict(queries)[0]
    if hasattr(model, "classes_"):
        names = [str(label) for label in model.classes_[targets]]
        colours = [class_colours(len(model.classes_))[code] for code in targets]
    else:
        names, predicted = [f"{target:.4g}" for target in targets], f"{predicted:.4g}"
        colours = class_colours(len(indices))

    ax = labelled_axes(ax, "time point", value_name(channel, model.n_channels_))
    query = np.atleast_2d(queries[0])[channel]
    entries = {"query": draw_line(ax, query, color="black", linewidth=2, zorder=3)}
    training = model.X_
    for index, apart, name, colour in zip(indices, distances, names, colours, strict=True):
        values = np.atleast_2d(training[index])[channel]
        line = draw_line(ax, values, color=colour, linewidth=1, alpha=0.8)
        entries[f"{name}: case {index}, at {apart:.3g}"] = line
    draw_legend(ax, entries)
    ax.set_title(f"Predicted: {predicted}", parse_math=False)
    return ax
