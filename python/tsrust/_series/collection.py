"""The one layout that series have inside tsrust."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from tsrust._native import runtime
from tsrust._runtime.memory import HoldsArrays
from tsrust._runtime.types import Floats, Indices
from tsrust._series.axes import ChannelsFirst, looks_transposed
from tsrust._series.names import Names, positions_of

Layout = Literal["2d", "3d", "list"]


@dataclass(eq=False)
class Collection(HoldsArrays):
    """Series in one buffer, as the Rust crates read them.

    Case ``i`` covers time points ``offsets[i]:offsets[i + 1]``, and its channels lie one after
    another. `layout` is the form that the user gave. `values` may be the user's own memory: call
    `owned` before keeping it, and never write to it.
    """

    values: Floats
    offsets: Indices
    n_channels: int
    layout: Layout = "list"
    channel_names: Names = None

    @classmethod
    def from_array(cls, array: Floats) -> Collection:
        """Wrap an aligned, C-order float64 array of two or three dimensions."""
        n_channels = 1 if array.ndim == 2 else array.shape[1]
        offsets = np.arange(0, array.size // n_channels + 1, array.shape[-1], dtype=np.intp)
        return cls(array.reshape(-1), offsets, n_channels, "2d" if array.ndim == 2 else "3d")

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Floats]:
        """Yield each series as a view of shape (n_channels, n_timepoints)."""
        if self.n_channels == 1:
            row = self.values[None]
            return (row[:, start:stop] for start, stop in pairwise(self.offsets.tolist()))
        return (case.reshape(self.n_channels, -1) for case in self.flat_cases())

    def flat_cases(self) -> list[Floats]:
        """Return each series as a 1-D view, its channels one after another."""
        values, bounds = self.values, (self.offsets * self.n_channels).tolist()
        return [values[start:stop] for start, stop in pairwise(bounds)]

    @property
    def lengths(self) -> Indices:
        """The number of time points in each case."""
        return self.offsets[1:] - self.offsets[:-1]

    def common_length(self) -> int | None:
        """Return the length that all cases have, if they have one."""
        length = int(self.offsets[1])
        return length if len(self) == 1 or (self.lengths == length).all() else None

    def slice(self, start: int, stop: int) -> Collection:
        """Return a run of cases that shares this buffer."""
        if stop - start == len(self):
            return self
        offsets = self.offsets[start : stop + 1]
        values = self.values[offsets[0] * self.n_channels : offsets[-1] * self.n_channels]
        return replace(self, values=values, offsets=offsets - offsets[0])

    def take(self, cases: Indices) -> Collection:
        """Return a copy of the given cases, in that order."""
        bounds = self.offsets * self.n_channels
        pieces = [self.values[bounds[case] : bounds[case + 1]] for case in cases]
        values = np.concatenate(pieces) if pieces else np.empty(0)
        return replace(self, values=values, offsets=offsets_of(self.lengths[cases]))

    def looks_transposed(self) -> bool:
        """Tell whether channels and time may be swapped. Unequal lengths show that they are not."""
        return looks_transposed(self.n_channels, int(self.offsets[1])) and bool(
            self.common_length()
        )

    def with_channels(self, wanted: Names, name: str = "X") -> Collection:
        """Return the wanted channels in their order. Without names on both sides, all stay."""
        if not (wanted and self.channel_names) or wanted == self.channel_names:
            return self
        rows = positions_of(wanted, self.channel_names, name)
        values = np.concatenate([case[rows] for case in self], axis=None)
        return replace(self, values=values, n_channels=len(rows), channel_names=wanted)

    def owned(self) -> Collection:
        """Return series that later changes to the user's array cannot reach."""
        if self.values.flags.owndata:
            return self
        runtime.ensure_fits(self.values.nbytes, f"a copy of {len(self):,} series")
        return replace(self, values=self.values.copy())

    def unpack(self) -> Floats | list[Floats]:
        """Return views in the user's layout: an array where one was given and still fits."""
        length = None if self.layout == "list" else self.common_length()
        if length and self.layout == "2d" and self.n_channels == 1:
            return self.values.reshape(-1, length)
        # The mark lets such series through the door again, as in a pipeline.
        series = self
        if self.looks_transposed():
            series = replace(self, values=self.values.view(ChannelsFirst))
        return series.values.reshape(-1, self.n_channels, length) if length else list(series)


def offsets_of(lengths: Sequence[int] | Indices) -> Indices:
    """Return where each case starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, dtype=np.intp)
    np.cumsum(lengths, out=offsets[1:])
    return offsets
