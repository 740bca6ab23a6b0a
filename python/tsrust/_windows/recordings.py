"""The door for recordings: frames or arrays become channels, with their names and their clock."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tsrust._native import runtime
from tsrust._runtime.types import Floats
from tsrust._series.collection import Collection
from tsrust._series.frames import is_frame
from tsrust._series.input import as_named_series, as_series
from tsrust._series.names import Names, positions_of
from tsrust._windows.clock import Clock, Step, check_times, split_clock


class Recording(NamedTuple):
    """One recording. `values` is (n_channels, n_timepoints), and may be the user's own memory."""

    name: str
    values: Floats
    channel_names: Names
    clock: Clock | None

    @property
    def length(self) -> int:
        """The number of time points."""
        return int(self.values.shape[1])


class Format(NamedTuple):
    """What all the recordings of one model have in common."""

    n_channels: int
    channel_names: Names
    step: Step | None


def is_one_recording(recordings: Any) -> bool:
    """Tell a lone frame or row of numbers from a list of recordings."""
    if is_frame(recordings):
        return True
    return getattr(recordings, "ndim", 0) == 1 and recordings.dtype != object


def read_recordings(
    recordings: Any, expected: Format | None, *, allow_nan: bool
) -> tuple[list[Recording], Format]:
    """Convert recordings, and check that they have one format: `expected`, or else their own."""
    if is_one_recording(recordings):
        given = {"recording": recordings}
    elif isinstance(recordings, str) or not hasattr(recordings, "__len__"):
        raise TypeError(
            f"recordings must be a list of frames or arrays, not {recordings!r:.60}. Read files "
            "with tsrust.datasets.read_logs."
        )
    else:
        given = {f"recordings[{index}]": x for index, x in enumerate(recordings)}
    if not given:
        raise ValueError("recordings is empty.")
    names = expected.channel_names if expected else None
    found = [read_recording(x, name, names, allow_nan=allow_nan) for name, x in given.items()]
    expected = expected or _common_format(found)
    if not names:
        names = next((one.channel_names for one in found if one.channel_names), None)
        found = [_in_order(one, names) for one in found]
    for one in found:
        check_channels(one, expected.n_channels)
        if one.clock:
            check_times(one.clock.times, one.name, expected.step)
    return found, expected


def read_recording(x: Any, name: str, channels: Names, *, allow_nan: bool) -> Recording:
    """Convert one recording. Where it names its channels, `channels` picks and orders them."""
    x, clock = split_clock(x, name, channels)
    names: Names
    if clock and hasattr(x, "iloc") and is_frame(x) and tuple(x.columns.tolist()) == channels:
        # What a stream usually gets. The general route would take as long as a prediction.
        values, names = as_series(x.to_numpy().T, name), channels
    else:
        values, names = as_named_series(x, name, channels)
    recording = Recording(name, np.atleast_2d(values), names, clock)
    _check_finite(recording, allow_nan)
    return recording


def check_channels(recording: Recording, n_channels: int) -> None:
    """Refuse a recording with another number of channels."""
    if (count := len(recording.values)) != n_channels:
        raise ValueError(
            f"{recording.name} has {count} channel{'s' * (count > 1)} of {recording.length} "
            f"points, but the model has {n_channels}. An array is (n_channels, n_timepoints), so "
            "pass x.T if time is in its rows, and [x] where a list is expected."
        )


def _common_format(recordings: Sequence[Recording]) -> Format:
    names = next((one.channel_names for one in recordings if one.channel_names), None)
    clocks = {one.name: one.clock.times for one in recordings if one.clock and one.length > 1}
    step = None
    if clocks:
        name, times = max(clocks.items(), key=lambda clock: len(clock[1]))
        # An outage in this one would make all the others look wrong.
        check_times(times, name, None)
        step = Step.of(times[-1] - times[0], len(times) - 1)
    return Format(len(recordings[0].values), names, step)


def _in_order(recording: Recording, names: Names) -> Recording:
    if not (names and recording.channel_names) or recording.channel_names == names:
        return recording
    positions_of(recording.channel_names, names, "The first recording")
    rows = positions_of(names, recording.channel_names, recording.name)
    return recording._replace(values=recording.values[rows], channel_names=names)


def _check_finite(recording: Recording, allow_nan: bool) -> None:
    values = recording.values
    if allow_nan:
        values = np.where(np.isnan(values), 0.0, values)
    if found := runtime.find_non_finite(Collection.from_array(values[None])):
        _, channel, position, value = found
        where = repr(recording.channel_names[channel]) if recording.channel_names else channel
        raise ValueError(
            f"{recording.name} has {'NaN' if np.isnan(value) else 'infinity'} in channel {where}, "
            f"position {position}. Fill the gap, cut the recording there, or use a pipeline that "
            "begins with tsrust.preprocessing.Interpolate."
        )
