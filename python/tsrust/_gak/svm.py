"""A fitted support vector machine: its plain arrays, and the scores that they give."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsrust._gak.model_kernel import ModelKernel
from tsrust._native import pairwise, svm
from tsrust._runtime.memory import HoldsArrays, allocate
from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection

# Prediction holds this many kernel values (8 MB) at a time, or one query's if those are more.
_KERNEL_VALUES = 1 << 20


@dataclass(frozen=True, eq=False)
class FittedSVM(HoldsArrays):
    """What prediction needs. `coefficients` has a row for each support series, grouped by class."""

    kernel: ModelKernel
    support: Collection
    # The support series as the kernel sees them, and their kernels with themselves.
    prepared: Collection
    self_kernels: Floats
    class_sizes: Indices
    coefficients: Floats
    intercepts: Floats

    @classmethod
    def checked(
        cls,
        kernel: ModelKernel,
        support: Collection,
        class_sizes: NDArray[Any],
        coefficients: NDArray[Any],
        intercepts: NDArray[Any],
        run: Run,
    ) -> FittedSVM:
        """Check that the arrays fit together, and prepare the support series."""
        sizes = class_sizes.astype(np.intp, casting="same_kind")
        coefficients = coefficients.astype(np.float64, order="C", casting="same_kind")
        intercepts = intercepts.astype(np.float64, casting="same_kind")
        if not (
            sizes.ndim == 1
            and sizes.min() >= 0
            and coefficients.shape == (len(support), len(sizes) - 1)
            and sum(sizes.tolist()) == len(support)
            and intercepts.shape == (len(sizes) * (len(sizes) - 1) // 2,)
            and np.isfinite(coefficients).all()
            and np.isfinite(intercepts).all()
        ):
            raise ValueError("the arrays of the support vector machine do not fit together")
        prepared = kernel.prepare(support, run)
        self_kernels = pairwise.gak_self_kernels(prepared, run, kernel.settings)
        return cls(kernel, support, prepared, self_kernels, sizes, coefficients, intercepts)

    def check_within_band(self, series: Collection) -> None:
        """Refuse series that the band aligns with no support series, whatever their values."""
        triangular, lengths = self.kernel.triangular, series.lengths
        if self.kernel.lengths or not (triangular and len(self.support)):
            return
        known = np.sort(self.support.lengths)
        above = known.searchsorted(lengths).clip(max=len(known) - 1)
        gaps = np.minimum(abs(known[above] - lengths), abs(known[above - 1] - lengths))
        if gaps.max() >= triangular:
            raise ValueError(
                f"X[{gaps.argmax()}] differs in length from every support series by "
                f"triangular={triangular} or more, so the kernel cannot compare it with any. Fit "
                "with resample=True, or with a wider band."
            )


def score_cases(start: int, stop: int, run: Run, series: Collection, model: FittedSVM) -> Floats:
    """Return a row of scores for each case in a range: one score for two classes or a regressor."""
    kernel, n_classes, n_support = model.kernel, len(model.class_sizes), len(model.support)
    scores = allocate((stop - start, 1 if n_classes == 2 else n_classes), "array of scores")
    # With many classes, voting takes longer than the kernel, and Ctrl-C is seen between blocks.
    block_size = max(1, _KERNEL_VALUES // max(n_support * (1 + n_classes // 256), 1))
    for first in range(0, stop - start, block_size):
        block = scores[first : first + block_size]
        queries = series.slice(start + first, start + first + len(block))
        values = allocate((len(block), n_support), "kernel matrix")
        pairwise.gak_matrix(
            kernel.prepare(queries, run),
            model.prepared,
            values,
            _counting_cases(run, first, n_support),
            kernel.settings,
            model.self_kernels,
        )
        kernel.weigh_by_length(values, queries.lengths, model.support.lengths)
        svm.score(values, model.class_sizes, model.coefficients, model.intercepts, block)
        if run.progress:
            run.progress(first + len(block))
    return scores


def _counting_cases(run: Run, n_done: int, n_support: int) -> Run:
    """Return a run that reports a block's kernel values as cases, after `n_done` earlier ones."""
    if (progress := run.progress) is None:
        return run
    return Run(run.n_threads, lambda n_values: progress(n_done + n_values // max(n_support, 1)))
