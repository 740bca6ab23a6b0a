"""What a fitted forest shows of itself: its intervals, its trees and its importance curves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tsrust._forest.scheme import Layout, Scheme
from tsrust._native import forest as native
from tsrust._runtime.threads import Run
from tsrust._runtime.types import CollectionLike, Floats
from tsrust._series.input import as_collection
from tsrust._series.names import Names

type CurveKey = tuple[str, int | str | None, str]
type NativeCurves = tuple[list[tuple[tuple[str, int, str], Floats]], float | None]
type SetParts = tuple[Sequence[tuple[int, int, int]], list[str]]


class LazyList[Item](Sequence[Item]):
    """A read-only list whose items are built when they are asked for."""

    def __init__(self, length: int, build: Callable[[int], Item]) -> None:
        self._positions = range(length)
        self._build = build

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._positions[index]
        return list(map(self._build, chosen)) if isinstance(chosen, range) else self._build(chosen)

    def __repr__(self) -> str:
        return f"<one item for each of {len(self)} trees>"


class Interval(NamedTuple):
    """The points ``start:end`` of one channel of a view, which goes by its name if it has one."""

    channel: int | str
    start: int
    end: int


@dataclass(frozen=True)
class IntervalSet:
    """The intervals that one tree drew from one view, and what it measures on them.

    Attributes
    ----------
    view : str
        "base", "differences" or "periodogram".
    view_shape : tuple of int
        The view's channels and length.
    n_intervals : int
        How many were drawn. Duplicates are dropped, so `intervals` may have fewer.
    intervals : list of (channel, start, end)
        The intervals, each of which leaves out its end. A channel is a name or a position.
    features : list of str
        The names of the attributes that are measured on each interval.
    channel_names : tuple of str or None
        The names of the view's channels, in order.
    """

    view: str
    view_shape: tuple[int, int]
    n_intervals: int
    intervals: list[Interval]
    features: list[str]
    channel_names: Names = None

    def transform(self, view: CollectionLike) -> Floats:
        """Measure every feature on every interval.

        Parameters
        ----------
        view : array-like of shape (n_cases, n_channels, length)
            This set's view, from the forest's `representations`.

        Returns
        -------
        ndarray of shape (n_cases, len(intervals) * len(features))
            The features of the first interval, then those of the second, and so on.
        """
        if not self.intervals:
            return np.empty((len(view), 0))
        series = as_collection(view, "view", trust_axes=True)
        if (shape := (series.n_channels, series.common_length())) != self.view_shape:
            raise ValueError(
                f"The {self.view} view has (n_channels, length) = {self.view_shape}, not {shape}. "
                "Get it from the forest's representations(X)."
            )
        names: Sequence[Any] = self.channel_names or range(series.n_channels)
        spans = [(names.index(channel), start, end) for channel, start, end in self.intervals]
        layout, parts = Layout(*self.view_shape, ("base",)), (spans, self.features)
        return native.transform(layout, [parts], series, Run()).reshape(-1, len(series)).T


def interval_sets(layout: Layout, counts: Sequence[int], plan: list[SetParts]) -> list[IntervalSet]:
    """Describe one tree's plan, view by view."""
    views = zip(layout.views, layout.view_lengths, counts, plan, strict=True)
    return [
        IntervalSet(
            view,
            (layout.n_channels, length),
            count,
            [Interval(layout.channel(channel), start, end) for channel, start, end in spans],
            features,
            layout.channel_names,
        )
        for view, length, count, (spans, features) in views
    ]


def draw_interval_sets(scheme: Scheme, tree: int) -> list[IntervalSet]:
    """Describe the plan that `scheme` gives a tree."""
    counts = [draws.n_intervals for draws in scheme.draws]
    return interval_sets(scheme.layout, counts, native.draw_plan(scheme, tree))


def keyed_curves(layout: Layout, found: NativeCurves) -> dict[CurveKey, Floats]:
    """Name the channels of the importance curves, and add the length's as a flat one."""
    of_intervals, of_length = found
    curves: dict[CurveKey, Floats] = {
        (view, layout.channel(channel), attribute): curve
        for (view, channel, attribute), curve in of_intervals
    }
    if of_length is not None:
        curves["length", None, "length"] = np.full(layout.n_timepoints, of_length)
    return curves


def curve_name(layout: Layout, key: CurveKey) -> str:
    """Spell out the key of an importance curve."""
    view, channel, attribute = key
    if channel is None:
        return attribute
    if layout.channel_names:
        return f"{view} {channel} {attribute}"
    return (
        f"{view} channel {channel} {attribute}" if layout.n_channels > 1 else f"{view} {attribute}"
    )
