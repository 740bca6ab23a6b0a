"""Cutting recordings into windows, and joining the windows' answers again.

The recordings are laid end to end on one axis, so that many short ones cost no more than a long
one. No window crosses from one into the next.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tsrust._native import runtime
from tsrust._runtime.memory import allocate
from tsrust._runtime.types import Floats, Indices, Labels
from tsrust._series.collection import offsets_of
from tsrust._windows.labels import UNLABELLED, Codes, runs_of
from tsrust._windows.recordings import Recording

# The share of a window that one label must fill, for the window to be trained on. Predictions
# meet windows across a change too: training only on full ones was 0.011 less accurate on HAPT.
_FULL = 0.75
# The values that are cut at a time, and the fewest windows that keep lanes and threads busy.
_BLOCK_VALUES = 2**21
_FEWEST_IN_BLOCK = 64


class Cells(NamedTuple):
    """The pieces between the windows' edges. All points of one lie in the same windows."""

    edges: Indices
    probabilities: Floats


@dataclass(frozen=True)
class Windows:
    """Windows of `size` points, which begin at `starts`, in rising order, on the joint axis."""

    signals: list[Floats]
    offsets: Indices
    starts: Indices
    size: int

    @classmethod
    def covering(cls, recordings: Sequence[Recording], size: int, step: int) -> Windows:
        """Place a window every `step` points, and one more that ends where its recording does."""
        signals = [_mirrored(one.values, size) for one in recordings]
        if short := [one for one in recordings if one.length < size]:
            others = f", and so have {len(short) - 1} more" if len(short) > 1 else ""
            warnings.warn(
                f"{short[0].name} has fewer points than a window, {short[0].length} of {size}"
                f"{others}. Such a recording is mirrored until it fills one.",
                stacklevel=2,
            )
        offsets = offsets_of([signal.shape[1] for signal in signals])
        lasts = offsets[1:] - size
        grids = [np.arange(first, last, step) for first, last in zip(offsets, lasts, strict=False)]
        return cls(signals, offsets, np.sort(np.concatenate([*grids, lasts]), kind="stable"), size)

    def __len__(self) -> int:
        return len(self.starts)

    def blocks(self) -> Iterator[tuple[int, Floats]]:
        """Yield the windows a few thousand at a time, each block with its first one's number."""
        length = max(_FEWEST_IN_BLOCK, _BLOCK_VALUES // (self.size * len(self.signals[0])))
        for first in range(0, len(self), length):
            yield first, self._block(self.starts[first : first + length])

    def cut(self) -> Floats:
        """Return all the windows, as (n_windows, n_channels, size)."""
        windows = allocate((len(self), len(self.signals[0]), self.size), "array of windows")
        for first, block in self.blocks():
            windows[first : first + len(block)] = block
        return windows

    def labelled(self, codes: Sequence[Codes], classes: Labels) -> tuple[Windows, Codes]:
        """Return the windows that one label fills, or nearly, and those labels.

        A class that fills none gets a window centred on each of its stretches instead.
        """
        points = np.concatenate([_mirrored(one, self.size) for one in codes])
        middles = points[self.starts + self.size // 2]
        shares = (sliding_window_view(points, self.size)[self.starts] == middles[:, None]).mean(1)
        is_full = (middles != UNLABELLED) & (shares >= _FULL)
        starts, labels = self.starts[is_full], middles[is_full]
        if len(lacking := np.setdiff1d(np.arange(len(classes)), labels)):
            warnings.warn(
                f"No window of {self.size} points is filled by any of the labels "
                f"{classes[lacking].tolist()}, so windows centred on their stretches stand for "
                "them. A smaller size would show them better.",
                stacklevel=2,
            )
            more_starts, more_labels = self._centred_on(points, lacking)
            starts, labels = np.append(starts, more_starts), np.append(labels, more_labels)
        order = np.argsort(starts, kind="stable")
        return replace(self, starts=starts[order]), labels[order]

    def combine(self, probabilities: Floats) -> Cells:
        """Average the windows over each cell. A window counts most at its centre."""
        starts, ends = self.starts, self.starts + self.size
        edges = np.sort(np.concatenate([starts, ends]), kind="stable")
        edges = edges[runs_of(edges)[:-1]]
        middles = (edges[:-1] + edges[1:]) / 2
        first, stop = (np.searchsorted(edge, edges[:-1], side="right") for edge in (ends, starts))
        sums, totals = np.zeros((len(middles), probabilities.shape[1])), np.zeros(len(middles))
        for layer in range((stop - first).max()):
            windows = np.minimum(first + layer, stop - 1)
            inward = np.minimum(middles - starts[windows], ends[windows] - middles)
            weights = np.where(first + layer < stop, inward, 0)
            sums += weights[:, None] * probabilities.take(windows, axis=0)
            totals += weights
        return Cells(edges, sums / totals[:, None])

    def spread(
        self, values: NDArray[Any], cells: Cells, recordings: Sequence[Recording]
    ) -> list[NDArray[Any]]:
        """Repeat each cell's value at its time points, and return each recording's."""
        runtime.ensure_fits(self.offsets[-1] * values[:1].nbytes, "an answer for each time point")
        points = np.repeat(values, np.diff(cells.edges), axis=0)
        places = zip(self.offsets.tolist(), recordings, strict=False)
        return [points[offset : offset + one.length] for offset, one in places]

    def _block(self, starts: Indices) -> Floats:
        bounds, pieces = np.searchsorted(starts, self.offsets), []
        for source in np.flatnonzero(bounds[1:] > bounds[:-1]).tolist():
            views = sliding_window_view(self.signals[source], self.size, axis=1).transpose(1, 0, 2)
            pieces.append(views[starts[bounds[source] : bounds[source + 1]] - self.offsets[source]])
        return np.ascontiguousarray(pieces[0] if len(pieces) == 1 else np.concatenate(pieces))

    def _centred_on(self, points: Codes, wanted: Indices) -> tuple[Indices, Codes]:
        bounds = np.union1d(runs_of(points), self.offsets)
        middles = (bounds[:-1] + bounds[1:]) // 2
        middles = middles[np.isin(points[middles], wanted)]
        following = np.searchsorted(self.offsets, middles, side="right")
        lowest, highest = self.offsets[following - 1], self.offsets[following] - self.size
        return np.clip(middles - self.size // 2, lowest, highest), points[middles]


def _mirrored(values: NDArray[Any], size: int) -> NDArray[Any]:
    """Lengthen the last axis to `size`. Unlike stretching, a reflection keeps the frequencies."""
    if (lacking := size - values.shape[-1]) <= 0:
        return values
    runtime.ensure_fits(float(size) * values[..., 0].nbytes, f"a window of {size:,} points")
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, lacking)], mode="reflect")
