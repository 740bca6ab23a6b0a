"""The kernel that the estimators learn with: GAK, on series that were made comparable."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tsrust._gak.kernel import Kernel, check_kernel, gak_matrix
from tsrust._native import data
from tsrust._runtime.parameters import check_int, check_real
from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection

# Length factors are computed this many at a time, so that they need no second kernel matrix.
_FACTORS_PER_BLOCK = 1 << 16


@dataclass(frozen=True)
class ModelKernel:
    """The normalised, tapered kernel of series that are stretched to one length.

    Stretching hides how long a series was, so the kernel is multiplied by a Gaussian in the
    logarithm of the length. A product of positive semidefinite kernels is one too.
    """

    sigma: float
    triangular: int
    # What each channel is divided by, if anything.
    channel_scales: tuple[float, ...] | None
    # The shortest, median and longest training length; or None, to leave series as they are.
    lengths: tuple[int, int, int] | None

    @classmethod
    def from_state(cls, state: dict[str, Any], n_channels: int) -> ModelKernel:
        """Rebuild the kernel from the entries of a model file, which may be damaged."""
        sigma, triangular, *_ = check_kernel(state["sigma"], state["triangular"], True, True, False)
        scales, lengths = state["channel_scales"], state["lengths"]
        if scales is not None:
            scales = tuple(check_real("a scale", scale, 0, above_low=True) for scale in scales)
            if len(scales) != n_channels:
                raise ValueError("the channel scales do not match the rest of the model")
        if lengths is not None:
            shortest, median, longest = (check_int("a length", length, 1) for length in lengths)
            lengths = shortest, check_int("the median length", median, shortest, longest), longest
        return cls(sigma, triangular, scales, lengths)

    @property
    def settings(self) -> Kernel:
        """The parameters of GAK, as the binding takes them."""
        return self.sigma, self.triangular, True, True, False

    def prepare(self, series: Collection, run: Run) -> Collection:
        """Return the series as GAK is to see them."""
        transforms = []
        if self.lengths and (series.lengths != self.lengths[1]).any():
            transforms.append(data.Transform.resample(self.lengths[1]))
        if self.channel_scales and len(series):
            transforms.append(data.Transform.standardize([(0, s) for s in self.channel_scales]))
        for transform in transforms:
            values, offsets, _ = transform.apply(series, Run(run.n_threads))
            series = replace(series, values=values, offsets=offsets)
        return series

    def fill_gram(
        self, series: Collection, out: Floats, *, n_threads: int, verbose: bool
    ) -> Floats:
        """Write the kernel between all of `series` to `out`, and return that."""
        gak_matrix(
            self.prepare(series, Run(n_threads)),
            sigma=self.sigma,
            triangular=self.triangular,
            taper=True,
            out=out,
            n_jobs=n_threads,
            verbose=verbose,
        )
        self.weigh_by_length(out, series.lengths, series.lengths)
        return out

    def weigh_by_length(
        self, values: Floats, row_lengths: Indices, column_lengths: Indices
    ) -> None:
        """Multiply a matrix of GAK values by the likeness of the lengths before stretching."""
        if not self.lengths or self.lengths[0] == self.lengths[2]:
            return
        # The training set says nothing about lengths beyond its own.
        shortest, _, longest = self.lengths
        rows, columns = np.log(row_lengths.clip(shortest, longest)), np.log(column_lengths)
        n_rows = _FACTORS_PER_BLOCK // (len(columns) + 1) + 1
        for first in range(0, len(rows), n_rows):
            block = slice(first, first + n_rows)
            values[block] *= np.exp(-0.5 * (rows[block, None] - columns) ** 2)
