"""From a forest's parameters to the plain numbers that the engine draws its intervals by."""

import math
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsrust._native import forest as native
from tsrust._runtime.parameters import check_int
from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats
from tsrust._series.collection import Collection
from tsrust._series.names import Names

type Tables = dict[str, NDArray[Any]]

# Shorter intervals have no shape to describe. Only a series that is shorter itself gets them.
_SHORTEST_INTERVAL = 3
_MOST_INTERVALS = 2**32 - 2


class Layout(NamedTuple):
    """How a forest sees its series: at one length, through its views.

    Only a forest from a format 1 file leaves the mean in its spectra.
    """

    n_channels: int
    n_timepoints: int
    views: tuple[str, ...]
    length_is_feature: bool = False
    channel_names: Names = None
    centers_spectra: bool = True

    @classmethod
    def of(cls, series: Collection, weights: Floats | None, views: tuple[str, ...]) -> Layout:
        """Return the layout of a forest that is fitted on `series`: at their weighted median."""
        if length := series.common_length():
            return cls(series.n_channels, length, views, channel_names=series.channel_names)
        lengths, places = np.unique(series.lengths, return_inverse=True)
        totals = np.bincount(places, None if weights is None else weights / weights.max())
        lengths, below = lengths[totals > 0], totals[totals > 0].cumsum()
        # Two lengths share the median if half of the weight, to rounding, lies on either side.
        middles = lengths[below.searchsorted(below[-1] * np.array([0.5 - 1e-12, 0.5 + 1e-12]))]
        median = int(middles.sum()) // 2
        return cls(series.n_channels, median, views, len(lengths) > 1, series.channel_names)

    @property
    def view_lengths(self) -> list[int]:
        """The number of points in each view."""
        return [native.view_length(view, self.n_timepoints) for view in self.views]

    def channel(self, position: int) -> int | str:
        """Return a channel's name, or its position if the channels have no names."""
        return self.channel_names[position] if self.channel_names else position

    def represent(self, series: Collection, run: Run) -> list[Floats]:
        """Return each view of `series`, of shape (n_cases, n_channels, length)."""
        views = zip(native.representations(self, series, run), self.view_lengths, strict=True)
        return [view.reshape(len(series), self.n_channels, length) for view, length in views]


class Draws(NamedTuple):
    """How many intervals a tree draws from one view, and how long they may be."""

    n_intervals: int
    min_length: int
    max_length: int


class Scheme(NamedTuple):
    """All that decides the intervals and attributes of every tree."""

    layout: Layout
    draws: list[Draws]
    pool: tuple[str, ...]
    n_attributes: int
    seed: int


class Targets(NamedTuple):
    """Class codes, or regression targets if `n_classes` is None.

    `leaf_weights` are what the cases weigh in `least_leaf_share`, if not `weights`.
    """

    values: Floats
    n_classes: int | None
    weights: Floats | None
    least_leaf_share: float = 0.0
    leaf_weights: Floats | None = None


def resolve_draws(
    layout: Layout, n_intervals: Any, min_length: Any, max_length: Any
) -> list[Draws]:
    """Apply `n_intervals`, `min_interval_length` and `max_interval_length` to each view."""
    is_nested = _is_list(n_intervals) and any(map(_is_list, n_intervals))
    counts = _per_view(
        "n_intervals", n_intervals if is_nested else [n_intervals] * len(layout.views), layout
    )
    lows = _per_view("min_interval_length", min_length, layout)
    highs = _per_view("max_interval_length", max_length, layout)
    draws = []
    for length, terms, low, high in zip(layout.view_lengths, counts, lows, highs, strict=True):
        count = _count_intervals(terms, length, layout)
        low = min(max(_points("min_interval_length", low, length), _SHORTEST_INTERVAL), length)
        high = max(_points("max_interval_length", high, length), low)
        draws.append(Draws(count if length else 0, low, high))
    return draws


def count_attributes(size: Any, pool_size: int) -> int:
    """Apply `att_subsample_size` to a pool of attributes."""
    if size is None:
        return pool_size
    if _is_count(size) or _is_share(size):
        return max(1, _part_of(pool_size, size))
    raise ValueError(
        "att_subsample_size must be a positive integer, a fraction above 0 and at most 1, or "
        f"None, not {size!r}."
    )


def _count_intervals(terms: Any, length: int, layout: Layout) -> int:
    root = math.sqrt(length) * math.sqrt(layout.n_channels)
    named = {"sqrt": int(root), "sqrt-div": int(root / len(layout.views))}
    total = 0
    for term in terms if _is_list(terms) and len(terms) else [terms]:
        if isinstance(term, str) and term.lower() in named:
            total += named[term.lower()]
        elif _is_integer(term) and term >= 0:
            total += int(term)
        else:
            raise ValueError(
                'n_intervals must be an integer of at least 0, "sqrt", "sqrt-div", a list of '
                f"these to add up, or one such list for each view; it holds {term!r}."
            )
    return check_int("n_intervals", max(1, total), 1, _MOST_INTERVALS)


def _points(name: str, value: Any, length: int) -> int:
    if isinstance(value, Real) and value == math.inf:
        return length
    if _is_count(value) or _is_share(value):
        return _part_of(length, value)
    raise ValueError(
        f"{name} must be a positive integer, a fraction above 0 and at most 1, infinity, or a "
        f"list of these with one for each view; it holds {value!r}."
    )


def _part_of(whole: int, size: Any) -> int:
    # 0.29 * 100 is just below 29.
    return min(whole, int(size) if _is_integer(size) else int(float(size) * whole + 1e-9))


def _per_view(name: str, value: Any, layout: Layout) -> list[Any]:
    if not _is_list(value):
        return [value] * len(layout.views)
    if len(value) != len(layout.views):
        raise ValueError(
            f"{name} must have one entry for each view ({', '.join(layout.views)}), but has "
            f"{len(value)}."
        )
    return list(value)


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _is_integer(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def _is_count(value: Any) -> bool:
    return _is_integer(value) and bool(value > 0)


def _is_share(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, Integral) and 0 < float(value) <= 1
