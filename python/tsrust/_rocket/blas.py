"""Matrix products on tsrust's threads, with results that do not depend on their number."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  # It has a BLAS of its own, which must be loaded to be found.
from threadpoolctl import ThreadpoolController

from tsrust._native import runtime
from tsrust._rocket.convolutions import Singles
from tsrust._runtime.types import Floats

# Runs of columns, each with a factor.
type Blocks = list[tuple[range, float]]

# The columns that are summed in float32. A strip of a full batch is a tenth of a second's work.
_STRIP = 4096
# The bytes that OpenBLAS reserves for each thread that calls it, with that thread's stack.
_BLAS_BUFFER = 42e6


class _SerialBlas:
    """Keeps BLAS, whose rounding depends on its threads, to one while any fit is running."""

    def __init__(self) -> None:
        self._lock, self._n_users = threading.Lock(), 0
        self._limits: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._n_users == 0:
                self._limits = _libraries().limit(limits=1)
            self._n_users += 1
        try:
            yield
        finally:
            with self._lock:
                self._n_users -= 1
                if self._n_users == 0:
                    self._limits.restore_original_limits()


@cache
def _libraries() -> Any:
    return ThreadpoolController().select(user_api="blas")


serial_blas = _SerialBlas()


def ensure_room(table: Singles, n_threads: int) -> None:
    """Refuse a ridge that would not fit, because BLAS ends the process when it cannot allocate."""
    n_products, n_entries = min(n_threads, table.shape[1] // _STRIP + 1) + 1, len(table) ** 2
    n_bytes = n_products * (_BLAS_BUFFER + 4.0 * n_entries) + 3 * 8.0 * n_entries
    runtime.ensure_fits(n_bytes, f"a ridge model of {len(table):,} series")


def gram_matrix(table: Singles, blocks: Blocks, n_threads: int) -> Floats:
    """Return the sum of ``factor * block @ block.T`` over the blocks of columns."""
    gram = np.zeros((len(table), len(table)))
    for part in _map_strips(lambda strip: strip @ strip.T, table, blocks, n_threads):
        gram += part
    return gram


def combine_rows(duals: Floats, table: Singles, blocks: Blocks, n_threads: int) -> Singles:
    """Return ``factor * duals.T @ block`` for the blocks of columns, side by side."""
    singles = duals.T.astype(np.float32)
    return np.hstack(list(_map_strips(lambda strip: singles @ strip, table, blocks, n_threads)))


def _map_strips(
    product: Callable[[Singles], Singles], table: Singles, blocks: Blocks, n_threads: int
) -> Iterator[Singles]:
    def scaled_product(strip: tuple[slice, float]) -> Singles:
        result = product(table[:, strip[0]])
        result *= strip[1]
        return result

    strips = [
        (slice(start, min(start + _STRIP, columns.stop)), factor)
        for columns, factor in blocks
        for start in columns[::_STRIP]
    ]
    if n_threads == 1:
        yield from map(scaled_product, strips)
        return
    with ThreadPoolExecutor(n_threads) as pool:
        yield from pool.map(scaled_product, strips, buffersize=n_threads + 1)
