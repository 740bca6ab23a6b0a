"""Pictures of where a model finds its information."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from tsrust._runtime.parameters import check_int
from tsrust._runtime.types import CollectionLike, Floats
from tsrust.plot._drawing import (
    cases_by_class,
    class_colours,
    draw_legend,
    labelled_axes,
    last_step,
    median_split,
)

# A legend's rows, where two share the height.
_SHARED_LEGEND_ROWS = 6
# The share of the axes that importance curves fill; the class means lie above them.
_IMPORTANCE_HEIGHT = 0.5


def temporal_importance(
    forest: Any,
    X: CollectionLike | None = None,
    y: ArrayLike | None = None,
    *,
    view: str = "base",
    channel: int = 0,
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
    channel : int, default=0
        The channel to draw.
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
    forest, X = last_step(forest, X, "temporal_importance_curves")
    lengths = {one.view: one.view_shape[1] for one in forest.intervals_[0]}
    if view not in list(lengths):
        raise ValueError(f"view must be one of this forest's, {list(lengths)}, not {view!r}.")
    channel = check_int("channel", channel, 0, forest.n_channels_ - 1)
    n_curves = check_int("n_curves", n_curves, 1)
    every_curve = forest.temporal_importance_curves(return_dict=True)
    curves = {key[2]: curve for key, curve in every_curve.items() if key[:2] == (view, channel)}
    means = {}
    if X is not None:
        values = forest.representations(X)[list(lengths).index(view)][:, channel]
        groups = cases_by_class(
            y if y is None or hasattr(forest, "classes_") else median_split(y), len(values)
        )
        means = {name: values[members].mean(axis=0) for name, members in groups.items()}

    places = np.arange(lengths[view], dtype=np.float64)
    if view == "periodogram":
        places /= 2 * lengths[view]
    ax = labelled_axes(ax, "cycles per time point" if view == "periodogram" else "time point", "")
    ax.set_title(view if forest.n_channels_ == 1 else f"{view}, channel {channel}")
    top = _stack_curves(ax, places, curves, n_curves)
    ax.set_ylim(0, top)
    ax.set_ylabel("importance", loc="bottom" if means else "center")
    if means:
        _add_means(ax, places, means, top)
    return ax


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
