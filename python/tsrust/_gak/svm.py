"""Solving a support vector machine with scikit-learn, and predicting from its plain arrays."""

import threading
import warnings
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tsrust._gak.kernel import Kernel
from tsrust._native import pairwise, runtime
from tsrust._runtime.memory import HoldsArrays, allocate
from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection

# Prediction holds this many kernel values (8 MB) at a time, or one query's if those are more.
_KERNEL_VALUES = 1 << 20
# LIBSVM's own limit, which scikit-learn lifts. Without one, a huge C can loop for ever.
_MAX_ITERATIONS = 10_000_000


@dataclass(frozen=True, eq=False)
class Machine(HoldsArrays):
    """A fitted machine. `coefficients` has a row for each support series, grouped by class."""

    kernel: Kernel
    support: Collection
    self_kernels: Floats
    class_sizes: Indices
    coefficients: Floats
    intercepts: Floats

    @classmethod
    def checked(
        cls,
        kernel: Kernel,
        support: Collection,
        class_sizes: NDArray[Any],
        coefficients: NDArray[Any],
        intercepts: NDArray[Any],
        *,
        n_threads: int,
    ) -> Machine:
        """Check that the arrays fit together, and compute the support series' self-kernels."""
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
        self_kernels = pairwise.gak_self_kernels(support, Run(n_threads), kernel)
        return cls(kernel, support, self_kernels, sizes, coefficients, intercepts)


def score_cases(start: int, stop: int, run: Run, series: Collection, machine: Machine) -> Floats:
    """Return a row of scores for each case in a range: one score for two classes or a regressor."""
    n_classes, n_support = len(machine.class_sizes), len(machine.support)
    scores = allocate((stop - start, 1 if n_classes == 2 else n_classes), "array of scores")
    # With many classes, voting takes longer than the kernel, and Ctrl-C is seen between blocks.
    block_size = max(1, _KERNEL_VALUES // max(n_support * (1 + n_classes // 256), 1))
    for first in range(0, stop - start, block_size):
        block = scores[first : first + block_size]
        queries = series.slice(start + first, start + first + len(block))
        values = np.empty((len(block), n_support))
        block_run = _counting_cases(run, first, n_support)
        pairwise.gak_matrix(
            queries, machine.support, values, block_run, machine.kernel, machine.self_kernels
        )
        pairwise.svm_scores(
            values, machine.class_sizes, machine.coefficients, machine.intercepts, block
        )
        if run.progress:
            run.progress(first + len(block))
    return scores


def warn_if_out_of_band(series: Collection, machine: Machine) -> None:
    """Warn of series that the band aligns with no support series: all get one prediction."""
    triangular, lengths = machine.kernel[1], series.lengths
    if not (triangular and len(machine.support)):
        return
    known = np.sort(machine.support.lengths)
    above = known.searchsorted(lengths).clip(max=len(known) - 1)
    gaps = np.minimum(abs(known[above] - lengths), abs(known[above - 1] - lengths))
    if (is_out := gaps >= triangular).any():
        warnings.warn(
            f"{is_out.sum()} series, such as X[{is_out.argmax()}], differ in length from every "
            f"support series by triangular={triangular} or more, so their predictions ignore their "
            "values. Widen the band, or use tsrust.preprocessing.Resample.",
            stacklevel=4,
        )


def _counting_cases(run: Run, n_done: int, n_support: int) -> Run:
    """Return a run that reports a block's kernel values as cases, after `n_done` earlier ones."""
    if (progress := run.progress) is None:
        return run
    return Run(run.n_threads, lambda n_values: progress(n_done + n_values // max(n_support, 1)))


def distinct_cases(
    series: Collection, y: NDArray[Any], sample_weight: Floats | None
) -> tuple[Indices, Floats]:
    """Return the cases to solve for and their weights: copies merged, the weightless left out.

    The solver stops near the optimum, at a point that depends on the order of the cases. Cases with
    weights are therefore sorted by content, so that a weight and a repetition give the same model.
    Without weights or copies they keep their order, and the model is that of a plain `SVC`.
    """
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    weighted = np.flatnonzero(weights)
    n_cases = len(weighted)
    runtime.ensure_fits(8.0 * n_cases**2, f"a {n_cases:,} x {n_cases:,} kernel matrix")
    keys = pairwise.content_ranks(series) * len(y) + np.unique(y, return_inverse=True)[1]
    _, firsts, groups = np.unique(keys[weighted], return_index=True, return_inverse=True)
    cases, totals = weighted[firsts], np.bincount(groups, weights[weighted])
    return (np.sort(cases) if (totals == 1).all() else cases), totals.astype(np.float64)


def solve(solver: Any, gram: Floats, y: ArrayLike, weights: Floats) -> None:
    """Fit scikit-learn's `solver` to a kernel matrix.

    LIBSVM cannot be interrupted, so it runs on a thread of its own, which Ctrl-C leaves behind.
    """
    solver.set_params(kernel="precomputed", max_iter=_MAX_ITERATIONS)
    outcome: Future[None] = Future()

    def fit() -> None:
        try:
            solver.fit(gram, y, sample_weight=weights)
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    threading.Thread(target=fit, name="tsrust-svm", daemon=True).start()
    # Not every platform interrupts a wait that has no time limit.
    while not outcome.done():
        wait([outcome], timeout=0.1)
    outcome.result()
