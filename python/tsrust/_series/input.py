"""Turning whatever users pass into checked series."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tsrust._native import runtime
from tsrust._runtime.memory import allocate
from tsrust._runtime.types import CollectionLike, Floats
from tsrust._series.collection import Collection

_FLOAT64 = np.dtype(np.float64)
_SHAPES = "(n_cases, n_timepoints), (n_cases, n_channels, n_timepoints) or a list of series"


def as_collection(
    X: CollectionLike, name: str = "X", *, allow_nan: bool = False, first_case: int = 0
) -> Collection:
    """Convert any accepted layout. Aligned C-order float64 arrays are not copied.

    `allow_nan` lets NaN through, but not infinity. `first_case` is the number that messages give
    to the first case, for input that is converted a block at a time.
    """
    if isinstance(X, Collection):
        return X
    if not isinstance(X, list | tuple):
        X = _as_array(X, name)
        if X.dtype == object and X.size and X.ndim and np.ndim(X.flat[0]):
            # An object array of series, or a nested table with one channel in each cell.
            X = list(X) if X.ndim == 1 else X.tolist()
    series = _from_list(X, name) if isinstance(X, list | tuple) else _from_array(X, name)
    _check_finite(series, name, allow_nan, first_case)
    return series


def as_series(x: ArrayLike, name: str = "x") -> Floats:
    """Convert one series to C-order float64, 1-D or 2-D. The binding checks that it is finite."""
    if type(x) is np.ndarray and x.dtype is _FLOAT64 and x.flags.carray:
        series = x
    else:
        series = _as_floats(_as_array(x, name), name)
    if not 0 < series.ndim < 3:
        raise ValueError(
            f"{name} must be one series, of shape (n_timepoints,) or (n_channels, n_timepoints), "
            f"but has shape {series.shape}."
        )
    if not series.size:
        raise ValueError(
            f"{name} is empty (shape {series.shape}): a series needs at least one channel and "
            "one time point."
        )
    return series


def as_single_case(x: ArrayLike, name: str = "x") -> Collection:
    """Convert one series to a checked collection of one."""
    array = as_series(x, name)
    series = Collection.from_array(array.reshape(1, -1, array.shape[-1]))
    _check_finite(series, name, allow_nan=False, first_case=0)
    return series


def unmasked(values: Any, name: str) -> Any:
    """Refuse labels, targets or weights with a mask, which `np.asarray` would drop."""
    if hasattr(values, "filled") and np.ma.is_masked(values):
        raise ValueError(f"{name} is masked in case {np.argmax(values.mask)}.")
    return values


def _as_array(data: Any, name: str) -> NDArray[Any]:
    if type(data) is np.ndarray:
        return data
    if hasattr(data, "tocsr"):
        raise TypeError(f"{name} is a sparse matrix; series must be dense. Use {name}.toarray().")
    if hasattr(data, "filled") and np.ma.is_masked(data):
        # np.asarray would expose whatever lies under the mask.
        return np.where(data.mask, np.nan, _as_floats(data.data, name))
    if isinstance(data, list | tuple) and data and hasattr(data[0], "ndim") and data[0].ndim:
        # Any of these channels may have a mask.
        data = [_as_array(channel, name) for channel in data]
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"The channels of {name} must all have one length: {error}") from None
    if array.dtype == object and not array.ndim:
        raise TypeError(f"{name} must be an array or a list, not {type(data).__name__}.")
    return array


def _as_floats(array: NDArray[Any], name: str) -> Floats:
    if array.dtype == _FLOAT64 and array.flags.c_contiguous and array.flags.aligned:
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


def _from_array(array: NDArray[Any], name: str) -> Collection:
    if array.ndim == 1 and array.size:
        raise _one_series_error(name)
    if array.ndim and not len(array):
        raise ValueError(f"{name} has no cases (shape {array.shape}).")
    if array.ndim not in (2, 3):
        raise ValueError(f"{name} must be {_SHAPES}, but has shape {array.shape}.")
    if not array.size:
        # The first half is scikit-learn's wording, which its estimator checks look for.
        raise ValueError(
            f"{name} has 0 feature(s) (shape={array.shape}) while a minimum of 1 is required: "
            "its series are empty, and each needs at least one channel and one time point."
        )
    if array.ndim == 3 and array.shape[2] == 1 and array.shape[1] >= runtime.LIKELY_A_LENGTH:
        warnings.warn(
            f"{name} has shape {array.shape}, which is read as {array.shape[1]} channels of one "
            f"time point. If channels come last, use to_collection({name}, channels_last=True).",
            stacklevel=4,
        )
    return Collection.from_array(_as_floats(array, name))


def _from_list(cases: Sequence[Any], name: str) -> Collection:
    if not cases:
        raise ValueError(f"{name} has no cases.")
    if parts := runtime.pack(list(cases)):
        return Collection(*parts)
    if np.isscalar(cases[0]):
        raise _one_series_error(name)
    arrays = [as_series(case, f"{name}[{index}]") for index, case in enumerate(cases)]
    if parts := runtime.pack(arrays):
        return Collection(*parts)
    channels = [array.size // array.shape[-1] for array in arrays]
    odd = next(index for index, count in enumerate(channels) if count != channels[0])
    message = f"{name}[{odd}] has {channels[odd]} channels, but {name}[0] has {channels[0]}."
    if len({array.shape[-1] for array in arrays}) == 1:
        message += (
            " Series are (n_channels, n_timepoints); if yours are (n_timepoints, n_channels),"
            f" use tsrust.to_collection({name}, channels_last=True)."
        )
    raise ValueError(message)


def _one_series_error(name: str) -> ValueError:
    return ValueError(
        f"{name} is 1-D, which is one series, not a collection. Reshape your data to {_SHAPES}, "
        f"such as [{name}]. A model predicts one series with predict_one."
    )


def _check_finite(series: Collection, name: str, allow_nan: bool, first_case: int) -> None:
    if allow_nan:
        infinite = np.isinf(series.values)
        if not infinite.any():
            return
        series = Collection(np.where(infinite, np.inf, 0.0), series.offsets, series.n_channels)
    if found := runtime.find_non_finite(series):
        case, channel, position, value = found
        what, remedy = (
            ("NaN", "Fill") if np.isnan(value) else ("infinity", "Set it to NaN and fill")
        )
        raise ValueError(
            f"{name} has {what} in case {first_case + case}, channel {channel}, position "
            f"{position}. {remedy} the gaps with tsrust.preprocessing.Interpolate."
        )
