"""Pictures of series and of fitted models. This needs matplotlib, the ``plot`` extra.

Each function draws on `ax`, or on a new figure, and returns those axes.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tsrust._dtw import dtw_path
from tsrust._extras import needs_extra
from tsrust._input import as_collection, as_series
from tsrust._parameters import check_int
from tsrust._typing import CollectionLike, Floats, Indices

with needs_extra("plot"):
    from matplotlib import colormaps
    from matplotlib import pyplot as plt
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection

__all__ = ["alignment", "neighbors", "series", "temporal_importance"]

# More lines than these hide the picture that they should explain.
_MAX_MATCHES = 150
# A legend's most columns, its width in letters, and its rows where two share the height.
_LEGEND_COLUMNS = 2
_LEGEND_WIDTH = 40
_SHARED_LEGEND_ROWS = 6
# The share of the axes that importance curves fill; the class means lie above them.
_IMPORTANCE_HEIGHT = 0.5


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
    groups = _classes(_halves(y) if y is not None and is_continuous else y, len(cases))
    ax = _axes(ax, "time point", _value_name(channel, cases.n_channels))
    entries = {}
    for (name, members), colour in zip(groups.items(), _colours(len(groups)), strict=True):
        for case in cases.take(members[:max_per_class]):
            style = {"color": colour, "alpha": 0.7} if y is not None else {}
            entries[name] = _line(ax, case[channel], linewidth=1, **style)
    if y is not None:
        _legend(ax, entries)
    return ax


def alignment(
    x: ArrayLike,
    y: ArrayLike,
    *,
    window: float = 1.0,
    radius: int | None = None,
    channel: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw one series above another, with lines between the points that DTW matches.

    Parameters
    ----------
    x, y : array-like of shape (n_timepoints,) or (n_channels, n_timepoints)
        The series. `x` is shifted up, clear of `y`.
    window : float, default=1.0
        The band, as in `tsrust.dtw_path`.
    radius : int, optional
        The band in time points, in place of `window`.
    channel : int, default=0
        The channel to draw. All channels decide the alignment.
    ax : matplotlib.axes.Axes, optional
        Where to draw.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import tsrust
    >>> tsrust.plot.alignment([0, 0, 1, 3], [0, 1, 2]).get_title()
    'DTW distance 1'
    """
    path, distance = dtw_path(x, y, window=window, radius=radius)
    both = np.atleast_2d(as_series(x, "x"), as_series(y, "y"))
    channel = check_int("channel", channel, 0, len(both[0]) - 1)
    upper, lower = (one[channel] for one in both)
    gap = 0.4 * max(np.ptp(upper), np.ptp(lower)) or 1.0
    upper = upper - upper.min() + lower.max() + gap

    ax = _axes(ax, "time point", _value_name(channel, len(both[0])))
    i, j = path[np.linspace(0, len(path) - 1, min(len(path), _MAX_MATCHES)).round().astype(int)].T
    matches = np.stack([i, upper[i], j, lower[j]], axis=1).reshape(-1, 2, 2)
    ax.add_collection(LineCollection(list(matches), colors="0.7", linewidths=0.6))
    _legend(ax, {"x": _line(ax, upper), "y": _line(ax, lower)})
    ax.set(title=f"DTW distance {distance:.4g}", yticks=[])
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
    model, queries = _last_step(model, [as_series(x)], "kneighbors")
    (distances,), (indices,) = model.kneighbors(queries, k=k)
    channel = check_int("channel", channel, 0, model.n_channels_ - 1)
    targets, predicted = model.y_[indices], model.predict(queries)[0]
    if hasattr(model, "classes_"):
        names = [str(label) for label in model.classes_[targets]]
        colours = [_colours(len(model.classes_))[code] for code in targets]
    else:
        names, predicted = [f"{target:.4g}" for target in targets], f"{predicted:.4g}"
        colours = _colours(len(indices))

    ax = _axes(ax, "time point", _value_name(channel, model.n_channels_))
    query = np.atleast_2d(queries[0])[channel]
    entries = {"query": _line(ax, query, color="black", linewidth=2, zorder=3)}
    training = model.X_
    for index, distance, name, colour in zip(indices, distances, names, colours, strict=True):
        values = np.atleast_2d(training[index])[channel]
        line = _line(ax, values, color=colour, linewidth=1, alpha=0.8)
        entries[f"{name}: case {index}, at {distance:.3g}"] = line
    _legend(ax, entries)
    ax.set_title(f"Predicted: {predicted}", parse_math=False)
    return ax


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
    forest, X = _last_step(forest, X, "temporal_importance_curves")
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
        groups = _classes(
            y if y is None or hasattr(forest, "classes_") else _halves(y), len(values)
        )
        means = {name: values[members].mean(axis=0) for name, members in groups.items()}

    places = np.arange(lengths[view], dtype=np.float64)
    if view == "periodogram":
        places /= 2 * lengths[view]
    ax = _axes(ax, "cycles per time point" if view == "periodogram" else "time point", "")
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
    _legend(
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
    colours = _colours(len(means))
    lines = [above.plot(places, mean, color=colours[i])[0] for i, mean in enumerate(means.values())]
    _legend(above, dict(zip(means, lines, strict=True)), n_rows=_SHARED_LEGEND_ROWS)


def _last_step(model: Any, X: CollectionLike, method: str) -> tuple[Any, CollectionLike]:
    """Return the estimator that has `method`, and `X` as a pipeline would hand it over."""
    if hasattr(model, "steps"):
        X = model[:-1].transform(X) if X is not None and len(model) > 1 else X
        model = model[-1]
    if not hasattr(model, method):
        raise TypeError(f"This plot needs a model with {method}, not {type(model).__name__}.")
    return model, X


def _classes(y: ArrayLike | None, n_cases: int) -> dict[str, Indices]:
    """Return the cases of each class, in the order of the classes."""
    labels = np.full(n_cases, "all cases") if y is None else np.asarray(y)
    if labels.shape != (n_cases,):
        raise ValueError(f"y has shape {labels.shape}, but X has {n_cases} cases.")
    classes, codes = np.unique(labels, return_inverse=True)
    return {str(label): np.flatnonzero(codes == code) for code, label in enumerate(classes)}


def _halves(y: ArrayLike) -> ArrayLike:
    """Return the side of their median that regression targets are on."""
    targets = np.asarray(y, dtype=np.float64)
    median = np.median(targets)
    sides = f"y > {median:.6g}", f"y \N{LESS-THAN OR EQUAL TO} {median:.6g}"
    return np.where(targets > median, *sides)


def _colours(n_classes: int) -> list[Any]:
    if n_classes <= 10:
        return [f"C{index}" for index in range(n_classes)]
    return list(colormaps["turbo"](np.linspace(0, 1, n_classes)))


def _axes(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    if ax is None:
        ax = plt.subplots(figsize=(8, 4), layout="constrained")[1]
    ax.set(xlabel=xlabel, ylabel=ylabel)
    return ax


def _value_name(channel: int, n_channels: int) -> str:
    return "value" if n_channels == 1 else f"channel {channel}"


def _line(ax: Axes, values: Floats, **style: Any) -> Any:
    """Draw a line, with dots for the points that have no neighbour to be joined to."""
    known = np.pad(~np.isnan(values), 1)
    if (alone := known[1:-1] & ~known[:-2] & ~known[2:]).any():
        style |= {"marker": ".", "markevery": alone}
    return ax.plot(values, **style)[0]


def _legend(ax: Axes, entries: dict[str, Any], side: str = "upper", n_rows: int = 10) -> None:
    """List entries to the right of the axes: all of them, or as many as fit, evenly spread."""
    count = min(len(entries), _LEGEND_COLUMNS * n_rows)
    places = np.linspace(0, len(entries) - 1, count).round().astype(int)
    names = np.array(list(entries), dtype=object)[places].tolist()
    n_columns = 1 + (count > n_rows)
    legend = ax.legend(
        [entries[name] for name in names],
        # matplotlib would read "$" as mathematics, and may hide a name that starts with "_".
        [""] * count,
        title=f"{count} of {len(entries)}" if count < len(entries) else None,
        loc="upper left" if side == "upper" else "lower left",
        bbox_to_anchor=(1, 1 if side == "upper" else 0),
        ncols=n_columns,
        fontsize="small",
        frameon=False,
    )
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=_shortened(name, _LEGEND_WIDTH // n_columns), parse_math=False)


def _shortened(name: str, width: int) -> str:
    """Leave out the middle of a long name, since names tend to differ at their ends."""
    half = width // 2
    return (
        name if len(name) <= width else f"{name[: half - 1]}\N{HORIZONTAL ELLIPSIS}{name[-half:]}"
    )
