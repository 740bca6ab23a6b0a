"""The one door for input: whatever users pass becomes checked series, channels before time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tsrust._native import runtime
from tsrust._runtime.types import CollectionLike, Floats
from tsrust._series import frames
from tsrust._series.arrays import FLOAT64, as_array, as_floats
from tsrust._series.axes import (
    FEWEST_DOUBTED,
    ChannelsFirst,
    is_data_array,
    looks_transposed,
    read_data_array,
)
from tsrust._series.collection import Collection
from tsrust._series.names import Names, positions_of

_SHAPES = "(n_cases, n_timepoints), (n_cases, n_channels, n_timepoints) or a list of series"


def as_collection(
    X: CollectionLike,
    name: str = "X",
    *,
    channels: Names = None,
    trust_axes: bool = False,
    allow_nan: bool = False,
    first_case: int = 0,
) -> Collection:
    """Convert any accepted layout. Aligned C-order float64 arrays are not copied.

    Where `X` names its channels, `channels` picks and orders them. `trust_axes` skips the check for
    arrays that look transposed, for a caller that knows the number of channels. `allow_nan` lets
    NaN through, but not infinity. `first_case` is the number that messages give to the first case,
    for input that is converted a block at a time.
    """
    if isinstance(X, Collection):
        return X.with_channels(channels, name)
    trust_axes, names = trust_axes or isinstance(X, ChannelsFirst), None
    if type(X) is not np.ndarray:
        if frames.is_panel(X):
            X, names = frames.read_panel(X, name, channels)
            trust_axes = True
        elif frames.is_nested(X):
            X, names = frames.read_nested(X, name, channels)
            trust_axes = True
        elif is_data_array(X):
            X, names, told = read_data_array(X, name, is_collection=True)
            trust_axes |= told
    if not isinstance(X, list | tuple):
        X = as_array(X, name)
        if X.dtype == object and X.size and X.ndim and np.ndim(X.flat[0]):
            # An object array of series, or of channels.
            X = list(X) if X.ndim == 1 else X.tolist()
    if isinstance(X, list | tuple):
        series = _from_list(X, name, channels)
        trust_axes = trust_axes or _tells_its_axes(X[0])
    else:
        series = _from_array(X, name)
    if names:
        series.channel_names = names
    if not trust_axes and series.looks_transposed():
        raise _axes_error(name, series.n_channels, int(series.offsets[1]))
    series = series.with_channels(channels, name)
    _check_finite(series, name, allow_nan, first_case)
    return series


def as_series(x: ArrayLike, name: str = "x") -> Floats:
    """Convert one series to C-order float64, 1-D or 2-D. The binding checks that it is finite."""
    if type(x) is np.ndarray and x.dtype is FLOAT64 and x.flags.carray and x.ndim == 1 and len(x):
        return x
    return as_named_series(x, name)[0]


def as_named_series(x: Any, name: str = "x", channels: Names = None) -> tuple[Floats, Names]:
    """Convert one series, and return the names of its channels too. `channels` picks them."""
    names = None
    if type(x) is not np.ndarray:
        if frames.is_frame(x):
            x, names = frames.read_frame(x, name, channels)
        elif is_data_array(x):
            x, names, _ = read_data_array(x, name, is_collection=False)
            if names and channels:
                x, names = x[positions_of(channels, names, name)], channels
    series = as_floats(as_array(x, name), name)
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
    return series, names


def as_pair(
    x: ArrayLike, y: ArrayLike, names: tuple[str, str] = ("x", "y")
) -> tuple[Floats, Floats]:
    """Convert two series that will be compared, with their named channels in one order."""
    # A short pair takes a microsecond, so arrays that are ready cost no further call.
    if (
        type(x) is type(y) is np.ndarray
        and x.dtype is y.dtype is FLOAT64
        and (x.flags.carray and y.flags.carray and x.size and y.size)
        and (x.ndim == y.ndim == 1 or (x.ndim == y.ndim == 2 and len(x) < FEWEST_DOUBTED))
    ):
        return x, y
    first, channels = as_named_series(x, names[0])
    second, _ = as_named_series(y, names[1], channels)
    is_doubtful = first.ndim == 2 and first.shape == second.shape and looks_transposed(*first.shape)
    if is_doubtful and not (_tells_its_axes(x) or _tells_its_axes(y)):
        raise _axes_error(names[0], *first.shape, is_one_series=True)
    return first, second


def as_single_case(x: ArrayLike, name: str = "x", channels: Names = None) -> Collection:
    """Convert one series to a checked collection of one, for a model that knows its channels."""
    array, names = as_named_series(x, name, channels)
    series = Collection.from_array(array.reshape(1, -1, array.shape[-1]))
    series.channel_names = names
    _check_finite(series, name, allow_nan=False, first_case=0)
    return series


def _tells_its_axes(x: Any) -> bool:
    if type(x) is np.ndarray:
        return False
    if is_data_array(x):
        return read_data_array(x, "x", is_collection=False)[2]
    return isinstance(x, ChannelsFirst) or frames.is_frame(x)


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
    return Collection.from_array(as_floats(array, name))


def _from_list(cases: Sequence[Any], name: str, channels: Names) -> Collection:
    if not cases:
        raise ValueError(f"{name} has no cases.")
    if parts := runtime.pack(list(cases)):
        return Collection(*parts)
    if np.isscalar(cases[0]):
        raise _one_series_error(name)
    arrays, shared_names = [], None
    for index, case in enumerate(cases):
        array, names = as_named_series(case, f"{name}[{index}]", channels)
        if names and shared_names and names != shared_names:
            # Both ways, since a channel that only some cases have must not vanish.
            positions_of(names, shared_names, f"A case before {name}[{index}]")
            array = array[positions_of(shared_names, names, f"{name}[{index}]")]
        arrays.append(array)
        shared_names = shared_names or names
    if parts := runtime.pack(arrays):
        return Collection(*parts, channel_names=shared_names)
    counts = [array.size // array.shape[-1] for array in arrays]
    odd = next(index for index, count in enumerate(counts) if count != counts[0])
    message = f"{name}[{odd}] has {counts[odd]} channels, but {name}[0] has {counts[0]}."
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


def _axes_error(name: str, rows: int, columns: int, *, is_one_series: bool = False) -> ValueError:
    call = f"tsrust.to_collection({f'[{name}]' if is_one_series else name}, channels_last=%s)"
    call += "[0]" * is_one_series
    return ValueError(
        f"A series of shape ({rows}, {columns}) in {name} could be {rows} time points or {rows} "
        f"channels. If its rows are time points, pass {f'{name}.T or ' * is_one_series}"
        f"{call % True}. If they really are channels, pass {call % False}."
    )


def _check_finite(series: Collection, name: str, allow_nan: bool, first_case: int) -> None:
    if allow_nan:
        infinite = np.isinf(series.values)
        if not infinite.any():
            return
        series = Collection(np.where(infinite, np.inf, 0.0), series.offsets, series.n_channels)
    if found := runtime.find_non_finite(series):
        case, channel, position, value = found
        where = f"in case {first_case + case}, channel {channel}, position {position}"
        fill = "the gaps with tsrust.preprocessing.Interpolate"
        if np.isinf(value):
            raise ValueError(f"{name} has infinity {where}. Set it to NaN and fill {fill}.")
        if np.isnan(next(iter(series.slice(case, case + 1)))[:, -1]).all():
            raise ValueError(
                f"{name} has NaN {where}, and that case ends in NaN. If it is padding, "
                f"tsrust.to_collection({name}) drops it. Otherwise fill {fill}."
            )
        raise ValueError(f"{name} has NaN {where}. Fill {fill}.")
