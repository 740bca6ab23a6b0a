"""Telling which axis is time: from its name where it has one, and otherwise from the shape."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsrust._series.names import Names, channel_names

CASE, CHANNEL, TIME = range(3)
_AXIS_NAMES = {
    TIME: r"t|.*time.*|date.*|(step|frame|second|tick)s?",
    CHANNEL: r"ch|ax[ie]s|(channel|variable|feature|sensor|lead|electrode|band|component)s?",
    CASE: r"id|series|(case|instance|trial|epoch|recording|subject|example)(s|_?id)?",
}
# No recording has so few points and four times as many channels, but a transposed one has.
_A_HANDFUL, FEWEST_DOUBTED = 16, 4


class ChannelsFirst(np.ndarray[Any, Any]):
    """An array that looks transposed, and is known not to be. Its slices keep the mark."""


def looks_transposed(n_channels: int, n_timepoints: int) -> bool:
    """Tell whether a series of this shape more likely has time in its rows.

    The widest archive sets pass: 200 channels of up to 22 points, and 963 of 144.
    """
    return n_channels >= n_timepoints * (FEWEST_DOUBTED if n_timepoints <= _A_HANDFUL else 16)


def role_of(axis_name: object) -> int | None:
    """Return CASE, CHANNEL or TIME, if the name of an axis tells."""
    name = str(axis_name).casefold()
    return next((role for role, names in _AXIS_NAMES.items() if re.fullmatch(names, name)), None)


def is_data_array(data: object) -> bool:
    """Tell whether this is an xarray DataArray, without importing xarray."""
    return hasattr(type(data), "dims") and hasattr(type(data), "coords")


def read_data_array(
    data: Any, name: str, *, is_collection: bool
) -> tuple[NDArray[Any], Names, bool]:
    """Return the values with time last, the channels' names, and whether the axes told."""
    if not hasattr(data, "ndim"):
        raise ValueError(f"{name} is an xarray Dataset; pass {name}.to_dataarray().")
    layouts = {2: [CASE, TIME], 3: [CASE, CHANNEL, TIME]} if is_collection else {2: [CHANNEL, TIME]}
    if not (wanted := layouts.get(data.ndim)):
        return data.to_numpy(), None, False
    roles = {dim: role_of(dim) for dim in data.dims}
    if TIME not in roles.values():
        roles |= {dim: TIME for dim in data.dims if data[dim].dtype.kind in "mM" and not roles[dim]}
    told = {role: dim for dim, role in roles.items() if role is not None}
    untold = [dim for dim, role in roles.items() if role is None]
    if len(told) + len(untold) < data.ndim or told.keys() - wanted:
        raise ValueError(
            f"{name} has the axes {data.dims}, but should be "
            + (
                "a collection, with axes for cases and time, and perhaps channels. For one series, "
                f"pass [{name}], or use a model's predict_one."
                if is_collection
                else "one series, with an axis for time, and perhaps one for channels."
            )
        )
    is_clear = TIME in told or len(untold) == 1
    order = [told[role] if role in told else untold.pop(0) for role in wanted]
    names = None
    if CHANNEL in wanted and (is_clear or CHANNEL in told):
        names = channel_names(data[order[-2]].to_numpy().tolist(), name)
    return data.transpose(*order).to_numpy(), names, is_clear
