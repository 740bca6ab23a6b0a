"""Fitted kernels, and the features that they give."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tsrust._native import pairwise, rocket
from tsrust._runtime.memory import allocate
from tsrust._runtime.parallel import map_ranges
from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection

type Singles = NDArray[np.float32]
# For each view: dilations, group sizes, channel counts and channels; then biases or weights.
type Kernels = list[tuple[list[Indices], Singles]]

# The cases that kernels are fitted on, and that one ridge is solved for. A case costs time in
# proportion to it, and larger batches hardly gain accuracy.
BATCH_SIZE = 2048


class Convolutions:
    """A fitted transform: its arrays, which are saved, and the form in which Rust runs them."""

    def __init__(self, method: str, units: Floats, kernels: Kernels) -> None:
        # Unpickled arrays may be misaligned, which a copy is not.
        kernels = [([a.copy() for a in integers], values.copy()) for integers, values in kernels]
        self.parts = method, units, kernels
        self.native = rocket.Transform(method, units.tolist(), kernels)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.parts

    @classmethod
    def fit(
        cls, method: str, sizes: tuple[int, int], series: Collection, seed: int, n_threads: int
    ) -> Self:
        """Draw kernels for the series. `sizes` are ``n_kernels`` and ``n_groups``."""
        units, kernels = rocket.fit(method, sizes, series, seed, Run(n_threads))
        return cls(method, np.array(units), kernels)

    @classmethod
    def restore(cls, parts: Any, n_channels: int) -> Self:
        """Rebuild a transform from a model file."""
        match parts:
            case str(), np.ndarray(shape=shape), list(kernels) if shape == (n_channels, 2):
                arrays = [array for integers, values in kernels for array in [*integers, values]]
                if all(isinstance(array, np.ndarray) for array in arrays):
                    return cls(*parts)
        raise ValueError("its kernels are not arrays for its channels")


def shuffled_cases(series: Collection, codes: Indices | int, seed: int) -> tuple[Indices, Indices]:
    """Return the distinct pairs of series and code in random order, and each case's place there.

    The order comes from the contents and the seed, not from the order in which the cases came.
    """
    keys = pairwise.content_ranks(series) * (np.max(codes) + 1) + codes
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    order = np.random.default_rng(seed).permutation(len(firsts))
    return firsts[order], np.argsort(order)[groups]


def feature_table(
    transforms: Sequence[Convolutions], series: Collection, n_jobs: int | None, verbose: object
) -> Singles:
    """Return a row for each case, with the features of the transforms side by side."""
    return table_of_rows(
        _features, series, transforms, unit="series transformed", n_jobs=n_jobs, verbose=verbose
    )


def table_of_rows(
    rows_of: Callable[..., NDArray[Any]], series: Collection, model: object, **options: Any
) -> NDArray[Any]:
    """Join ``rows_of(start, stop, run, series, model)`` over the cases, here or on a cluster."""
    table = np.empty(0)
    ranges = map_ranges(rows_of, len(series), series, model, longest_range=512, **options)
    for start, stop, rows in ranges:
        if len(rows) == len(series):
            table = rows
            continue
        if start == 0:
            table = allocate((len(series), rows.shape[1]), "table", rows.dtype)
        table[start:stop] = rows
    return table


def _features(
    start: int, stop: int, run: Run, series: Collection, transforms: Sequence[Convolutions]
) -> Singles:
    natives = [transform.native for transform in transforms]
    shape = stop - start, sum(native.n_features for native in natives)
    table = allocate(shape, "table of features", np.float32)
    rocket.write_features(natives, series.slice(start, stop), table, run)
    return table
