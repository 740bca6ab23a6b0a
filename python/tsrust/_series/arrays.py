"""From anything array-like to float64, whatever its axes mean."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsrust._runtime.memory import allocate
from tsrust._runtime.types import Floats

FLOAT64 = np.dtype(np.float64)


def unmasked(values: Any, name: str) -> Any:
    """Refuse labels, targets or weights with a mask, which `np.asarray` would drop."""
    if hasattr(values, "filled") and np.ma.is_masked(values):
        raise ValueError(f"{name} is masked in case {np.argmax(values.mask)}.")
    return values


def as_array(data: Any, name: str) -> NDArray[Any]:
    """Return an array of any dtype, with NaN where a value is masked."""
    if type(data) is np.ndarray:
        return data
    if hasattr(data, "tocsr"):
        raise TypeError(f"{name} is a sparse matrix; series must be dense. Use {name}.toarray().")
    if hasattr(data, "filled") and np.ma.is_masked(data):
        # np.asarray would expose whatever lies under the mask.
        return np.where(data.mask, np.nan, as_floats(data.data, name))
    if isinstance(data, list | tuple) and data and hasattr(data[0], "ndim") and data[0].ndim:
        # Any of these channels may have a mask.
        data = [as_array(channel, name) for channel in data]
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"The channels of {name} must all have one length: {error}") from None
    if array.dtype == object and not array.ndim:
        raise TypeError(f"{name} must be an array or a list, not {type(data).__name__}.")
    return array


def as_floats(array: NDArray[Any], name: str) -> Floats:
    """Return aligned C-order float64, which is `array` itself where it can be."""
    if array.dtype == FLOAT64 and array.flags.c_contiguous and array.flags.aligned:
        return array
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind not in "biufO":
        raise ValueError(f"{name} must hold numbers, but its dtype is {array.dtype}.")
    floats = allocate(array.shape, f"float64 copy of {name}")
    if array.dtype == object and (pandas := sys.modules.get("pandas")):
        # NumPy takes None for NaN, but not pandas.NA.
        array = np.where(pandas.isna(array), np.nan, array)
    try:
        floats[...] = array
    except (TypeError, ValueError, OverflowError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{name} must hold numbers: {error}") from None
    return floats
