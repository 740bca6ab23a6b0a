"""Pictures of where a model finds its information."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from tsrust._runtime.parameters import check_int
from tsrust._runtime.types import CollectionLike, Floats
from tsrust._windows.clock import elapsed_seconds
from tsrust.inspection import Importance
from tsrust.plot._drawing import (
    cases_by_class,
    class_colours,
    draw_legend,
    labelled_axes,
    last_step,
    median_split,
)
from tsrust.plot._panels import channel_label, channel_position, seconds_per_point

# The channels that a map of importance has room for.
_MOST_ROWS = 30
# Its darkest colour stands for at least this many standard errors.
_PALE_ERRORS = 8
# A legend's rows, where two share the height.
_SHARED_LEGEND_ROWS = 6
# The share of the axes that importance curves fill; the class means lie above them.
_IMPORTANCE_HEIGHT = 0.5


def importance(result: Importance, *, ax: Axes | None = None) -> Axes:
    """Draw the importance of each stretch of each channel, with each channel's sum beside it.

    The colours reach at least eight standard errors, so that what may be luck stays pale.

    Parameters
    ----------
    result : tsrust.inspection.Importance
        What `tsrust.inspection.importance` returned. Of more than 30 channels, the most important
        are drawn.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The sums go on an inset, ``ax.child_axes[0]``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import tsrust
    >>> X, y = tsrust.datasets.make_gestures(40, random_state=0)
    >>> model = tsrust.KNNClassifier().fit(X[:20], y[:20])
    >>> found = tsrust.inspection.importance(model, X[20:], y[20:], n_stretches=4, n_draws=40)
    >>> tsrust.plot.importance(found).figure.savefig("importance.png")
    """
    if not isinstance(result, Importance):
        raise TypeError(
            f"result must come from tsrust.inspection.importance(model, X, y), not {result!r:.60}."
        )
    rows = np.sort(np.argsort(-result.by_channel, kind="stable")[:_MOST_ROWS])
    if ax is None:
        ax = plt.subplots(figsize=(9, 2.5 + 0.35 * len(rows)), layout="constrained")[1]
    top = max(result.values.max(), _PALE_ERRORS * result.errors.max()) or 1.0
    bounds = np.arange(len(rows) + 1) - 0.5
    mesh = ax.pcolormesh(result.edges, bounds, result.values[rows], cmap="Blues", vmin=0, vmax=top)
    names = [result.channels[row] for row in rows]
    names = [name if isinstance(name, str) else f"channel {name}" for name in names]
    ax.set_yticks(range(len(rows)), names, parse_math=False)
    ax.set(xlabel=result.unit, ylim=bounds[[-1, 0]])
    if len(rows) < len(result.channels):
        ax.set_ylabel(f"the {len(rows)} most important of {len(result.channels)} channels")

    sums = ax.inset_axes((1.04, 0, 0.25, 1), sharey=ax)
    sums.barh(range(len(rows)), result.by_channel[rows], color=mesh.cmap(0.75))
    sums.set(xlabel="whole channel", xlim=(0, 1.05 * max(result.by_channel.max(), top)))
    sums.locator_params(axis="x", nbins=3, prune="lower")
    sums.tick_params(labelleft=False, left=False)
    ax.figure.colorbar(mesh, ax=ax, location="top", aspect=40, label="importance")
    return ax


def temporal_importance(
    forest: Any,
    X: CollectionLike | None = None,
    y: ArrayLike | None = None,
    *,
    view: str = "base",
    channel: int | str = 0,
    step: float | str | None = None,
    n_curves: int = 4,
    ax: Axes | None = None,
) -> Axes:
    """Draw where a forest finds its information, under the mean series of each class.

    The importance of all attributes is stacked, with the largest ones told apart.

    Parameters
    ----------
    forest : DrCIF, CIF or TSF classifier or regressor
        A fitted forest, or a pipeline that ends in one.
    X : collection of series, optional
        The series to average. Without them, only the importance is drawn.
    y : array-like of shape (n_cases,), optional
        Their labels. A regressor's targets are split at their median.
    view : {"base", "differences", "periodogram"}, default="base"
        The view to draw. Only DrCIF has the last two.
    channel : int or str, default=0
        The position or name of the channel to draw.
    step : float or str, optional
        The time from one point to the next, in seconds or as in ``"20ms"``, for an axis in seconds
        or hertz. Frames whose index is the time need none.
    n_curves : int, default=4
        The number of attributes that get a colour of their own.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The means go on an inset, ``ax.child_axes[0]``.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import tsrust
    >>> X, y = tsrust.datasets.make_cbf(30, random_state=0)
    >>> forest = tsrust.TSFClassifier(n_estimators=20, random_state=0).fit(X, y)
    >>> tsrust.plot.temporal_importance(forest, X, y).figure.savefig("importance.png")
    """
    seconds = seconds_per_point(step)
    times = elapsed_seconds(X[0]) if isinstance(X, list | tuple) and X else None
    forest, X = last_step(forest, X, "temporal_importance_curves")
    # Where a pipeline or the forest changes the length, the frames' own step no longer holds.
    if seconds is None and times is not None and 1 < len(times) == forest.n_timepoints_:
        seconds = times[-1] / (len(times) - 1)
    lengths = {one.view: one.view_shape[1] for one in forest.intervals_[0]}
    if view not in list(lengths):
        raise ValueError(f"view must be one of this forest's, {list(lengths)}, not {view!r}.")
    names = tuple(getattr(forest, "channel_names_in_", ())) or None
    channel = channel_position(channel, forest.n_channels_, names)
    n_curves = check_int("n_curves", n_curves, 1)
    every_curve = forest.temporal_importance_curves(return_dict=True)
    sources: list[Any] = [(view, names[channel] if names else channel)]
    sources += [("length", None)] if view == "base" else []
    curves = {key[2]: curve for key, curve in every_curve.items() if key[:2] in sources}
    means = {}
    if X is not None:
        values = forest.representations(X)[list(lengths).index(view)][:, channel]
        groups = cases_by_class(
            y if y is None or hasattr(forest, "classes_") else median_split(y), len(values)
        )
        means = {name: values[members].mean(axis=0) for name, members in groups.items()}

    places, unit = _places(view, lengths[view], seconds)
    ax = labelled_axes(ax, unit, "")
    title = f"{view}, {channel_label(channel, forest.n_channels_, names)}"
    ax.set_title(title if names or forest.n_channels_ > 1 else view, parse_math=False)
    top = _stack_curves(ax, places, curves, n_curves)
    ax.set_ylim(0, top)
    ax.set_ylabel("importance", loc="bottom" if means else "center")
    if means:
        _add_means(ax, places, means, top)
    return ax


def _places(view: str, length: int, seconds: float | None) -> tuple[Floats, str]:
    """Return where a view's points lie on the horizontal axis, and its unit."""
    points = np.arange(length, dtype=np.float64)
    if view == "periodogram":
        return points / (2 * length * (seconds or 1)), "Hz" if seconds else "cycles per time point"
    return points * (seconds or 1), "seconds" if seconds else "time point"


def _stack_curves(ax: Axes, places: Floats, curves: dict[str, Floats], n_named: int) -> float:
    """Draw the curves, and return a height that holds them."""
    if not curves:
        ax.text(0.5, 0.25, "no tree splits here", ha="center", transform=ax.transAxes)
        return 1.0
    names = sorted(curves, key=lambda name: -curves[name].sum())
    layers = {name: curves[name] for name in names[:n_named]}
    # Not the colours of the classes, which are in the same picture.
    colours: list[Any] = list(colormaps["viridis"](np.linspace(0.1, 0.9, len(layers))))
    if others := names[n_named:]:
        layers[f"{len(others)} more"] = np.sum([curves[name] for name in others], axis=0)
        colours.append("0.85")
    areas = ax.stackplot(places, list(layers.values()), colors=colours)
    draw_legend(
        ax,
        dict(reversed(list(zip(layers, areas, strict=True)))),
        side="lower",
        n_rows=_SHARED_LEGEND_ROWS,
    )
    ax.margins(x=0)
    return 1.05 * float(np.sum(list(layers.values()), axis=0).max()) or 1.0


def _add_means(ax: Axes, places: Floats, means: dict[str, Floats], top: float) -> None:
    ax.set_yticks([tick for tick in ax.get_yticks() if tick < 0.9 * top])
    ax.set_ylim(0, top / _IMPORTANCE_HEIGHT)
    above = ax.inset_axes((0, _IMPORTANCE_HEIGHT, 1, 1 - _IMPORTANCE_HEIGHT), sharex=ax)
    above.margins(x=0)
    above.tick_params(labelbottom=False)
    above.set_ylabel("mean")
    colours = class_colours(len(means))
    lines = [above.plot(places, mean, color=colours[i])[0] for i, mean in enumerate(means.values())]
    draw_legend(above, dict(zip(means, lines, strict=True)), n_rows=_SHARED_LEGEND_ROWS)
