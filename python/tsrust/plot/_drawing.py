"""What the pictures share: axes, colours, lines and legends."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from tsrust._runtime.types import CollectionLike, Floats, Indices

# A legend's most columns, and its width in letters.
_LEGEND_COLUMNS = 2
_LEGEND_WIDTH = 40
# The points of the longest line that is drawn whole.
_MOST_POINTS = 100_000


def last_step(model: Any, X: CollectionLike, method: str) -> tuple[Any, CollectionLike]:
    """Return the estimator that has `method`, and `X` as a pipeline would hand it over."""
    if hasattr(model, "steps"):
        X = model[:-1].transform(X) if X is not None and len(model) > 1 else X
        model = model[-1]
    if not hasattr(model, method):
        raise TypeError(f"This plot needs a model with {method}, not {type(model).__name__}.")
    return model, X


def cases_by_class(y: ArrayLike | None, n_cases: int) -> dict[str, Indices]:
    """Return the cases of each class, in the order of the classes."""
    labels = np.full(n_cases, "all cases") if y is None else np.asarray(y)
    if labels.shape != (n_cases,):
        raise ValueError(f"y has shape {labels.shape}, but X has {n_cases} cases.")
    classes, codes = np.unique(labels, return_inverse=True)
    return {str(label): np.flatnonzero(codes == code) for code, label in enumerate(classes)}


def median_split(y: ArrayLike) -> ArrayLike:
    """Return the side of their median that regression targets are on."""
    targets = np.asarray(y, dtype=np.float64)
    median = np.median(targets)
    sides = f"y > {median:.6g}", f"y \N{LESS-THAN OR EQUAL TO} {median:.6g}"
    return np.where(targets > median, *sides)


def class_colours(n_classes: int) -> list[Any]:
    if n_classes <= 10:
        return [f"C{index}" for index in range(n_classes)]
    if n_classes <= 20:
        # The same ten, and then their lighter twins.
        return list(colormaps["tab20"]([*range(0, 20, 2), *range(1, 20, 2)][:n_classes]))
    return list(colormaps["turbo"](np.linspace(0, 1, n_classes)))


def labelled_axes(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    if ax is None:
        ax = plt.subplots(figsize=(8, 4), layout="constrained")[1]
    ax.set(xlabel=xlabel, ylabel=ylabel)
    return ax


def value_name(channel: int, n_channels: int) -> str:
    return "value" if n_channels == 1 else f"channel {channel}"


def draw_line(ax: Axes, values: Floats, *, times: Floats | None = None, **style: Any) -> Any:
    """Draw a line, with dots for the points that have no neighbour to be joined to."""
    known = np.pad(~np.isnan(values), 1)
    if (alone := known[1:-1] & ~known[:-2] & ~known[2:]).any():
        style |= {"marker": ".", "markevery": alone}
    return ax.plot(np.arange(len(values)) if times is None else times, values, **style)[0]


def thinned(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Reduce a long signal to its extremes in many bins, which looks the same until zoomed."""
    if len(values) <= _MOST_POINTS:
        return times, values
    starts = np.linspace(0, len(values), _MOST_POINTS // 2, endpoint=False).astype(np.intp)
    extremes = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    return times[starts].repeat(2), np.column_stack(extremes).ravel()


def draw_legend(ax: Axes, entries: dict[str, Any], side: str = "upper", n_rows: int = 10) -> None:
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
