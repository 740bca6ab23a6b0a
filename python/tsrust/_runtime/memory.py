"""Refusing requests that cannot fit in memory."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tsrust._native import runtime


class TooLargeError(ValueError, MemoryError):
    """A request that cannot fit in memory. It is raised before the work starts.

    Examples
    --------
    >>> import numpy as np, tsrust
    >>> tsrust.dtw_matrix(np.zeros((1_000_000, 1)))  # doctest: +IGNORE_EXCEPTION_DETAIL
    Traceback (most recent call last):
    TooLargeError: a 1,000,000 x 1,000,000 matrix would take 8.0 TB, ...
    """


class HoldsArrays:
    """An object whose arrays Rust borrows, so they must be aligned however it was unpickled."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Dask rebuilds arrays as views of one message, at any offset.
        for name, value in state.items():
            is_misaligned = isinstance(value, np.ndarray) and not value.flags.aligned
            self.__dict__[name] = value.copy() if is_misaligned else value


def allocate(shape: tuple[int, ...], what: str, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Return an uninitialised array, or refuse it as "a 2 x 3 `what`" with its size."""
    n_bytes = float(np.dtype(dtype).itemsize) * math.prod(shape)
    if n_bytes > 1e6:
        runtime.ensure_fits(n_bytes, f"a {' x '.join(f'{n:,}' for n in shape)} {what}")
    return np.empty(shape, dtype)
