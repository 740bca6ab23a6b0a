"""The times of a recording: finding them, checking their rate, and reading durations."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsrust._runtime.extras import needs_extra
from tsrust._runtime.types import Floats
from tsrust._series.axes import TIME, is_data_array, role_of
from tsrust._series.frames import is_frame
from tsrust._series.names import Names

# The measured steps of jittery logs with one nominal rate differ by up to half of this share.
_RATE_TOLERANCE = 0.02
# A point may be this many steps early or late. A missing row is a whole step.
_JITTER = 0.5
_CLOCK_COLUMNS = {"seconds", "t", "time", "timestamp"}
_SECOND = np.timedelta64(1, "s")


class Step(NamedTuple):
    """The time from one point to the next: in seconds, or in the unknown unit of whole numbers."""

    length: float
    in_seconds: bool = True

    @classmethod
    def of(cls, span: Any, n_steps: int = 1) -> Step:
        """Return the mean of `n_steps` that together take `span`, a difference of times."""
        length = span / _SECOND if span.dtype.kind == "m" else span
        return cls(float(f"{length / n_steps:.9g}"), span.dtype.kind != "i")

    def __str__(self) -> str:
        return f"{self.length:g} {'s' if self.in_seconds else 'of an unknown unit'}"


class Clock(NamedTuple):
    """When each point was taken: as NumPy's dates, durations or numbers, and as it was given."""

    times: NDArray[Any]
    given: Any

    def at(self, positions: Sequence[int]) -> list[Any]:
        """Return the times of some points, in the user's own type and time zone."""
        if self.times.dtype.kind in "if":
            return [self.times[position].item() for position in positions]
        return [self.given[position] for position in positions]


def split_clock(x: Any, name: str, channels: Names) -> tuple[Any, Clock | None]:
    """Return a recording's channels, and its clock: the index, or else a column of times."""
    if is_data_array(x):
        indexes = [index for axis, index in x.indexes.items() if role_of(axis) == TIME]
        return x, _as_clock(indexes[0], f"The time axis of {name}") if indexes else None
    index: Any = getattr(x, "index", None)
    if hasattr(index, "dtype") and (clock := _as_clock(index, f"The index of {name}")):
        return x, clock
    if not is_frame(x):
        return x, None
    import narwhals as nw

    table = nw.from_native(x, eager_only=True)
    for column, dtype in table.schema.items():
        is_time = dtype.is_temporal() or str(column).casefold() in _CLOCK_COLUMNS
        if is_time and column not in (channels or ()):
            times = table.get_column(column)
            clock = _as_clock(times, f"The column {column!r} of {name} is taken for its time, and")
            return table.drop(column).to_native(), clock
    return x, None


def _in_numpy(given: Any) -> NDArray[Any]:
    # Dates with a time zone would become objects.
    return np.asarray((given.tz_convert(None) if getattr(given, "tz", None) else given).to_numpy())


def _as_clock(given: Any, what: str) -> Clock | None:
    times = _in_numpy(given)
    if times.dtype.kind in "mMf":
        return Clock(times, given)
    if times.dtype.kind not in "iu":
        raise ValueError(
            f"{what} must hold dates, durations, seconds as floats, or row numbers. Read the table "
            "with tsrust.datasets.read_logs."
        )
    only_counts_rows = given.step == 1 if hasattr(given, "step") else (np.diff(times) == 1).all()
    return None if only_counts_rows else Clock(times.astype(np.int64), given)


def check_times(times: NDArray[Any], name: str, expected: Step | None) -> None:
    """Refuse times that are uneven, or whose step is not the expected one."""
    if len(times) < 2:
        return
    # Whole numbers are subtracted several times faster than dates.
    gaps = np.diff(times if times.dtype.kind == "f" else times.view(np.int64))
    mean = gaps.mean()
    if not (1 - _JITTER) * mean < gaps.min() <= gaps.max() < (1 + _JITTER) * mean:
        usual, worst = np.argsort(gaps)[len(gaps) // 2], np.abs(gaps - np.median(gaps)).argmax()
        odd, normal = (Step.of(times[at + 1] - times[at]) for at in (worst, usual))
        raise ValueError(
            f"{name} is not evenly sampled: its step is {normal}, but {odd} after the time "
            f"{times[worst]}. tsrust.datasets.read_logs evens out jitter, and starts a new "
            "recording after an outage."
        )
    check_rate(times[-1] - times[0], len(gaps), name, expected)


def check_rate(span: Any, n_steps: int, name: str, expected: Step | None) -> None:
    """Refuse `n_steps` that together take the time `span`, unless each is about as expected."""
    if expected is None:
        return
    found = Step.of(span, n_steps)
    if found.in_seconds != expected.in_seconds:
        remedy = "Give both a unit, with tsrust.datasets.read_logs(..., time_unit=...)."
    elif not abs(found.length / expected.length - 1) < _RATE_TOLERANCE + _JITTER / n_steps:
        step = f'"{expected.length:g}s"' if expected.in_seconds else f"{expected.length:g}"
        remedy = f"Resample it with tsrust.datasets.read_logs(..., step={step})."
    else:
        return
    raise ValueError(
        f"{name} has a sampling step of {found}, but the model's is {expected}. {remedy}"
    )


def seconds_since_start(times: NDArray[Any]) -> Floats:
    """Return dates, durations or seconds as the seconds since the first of them."""
    seconds: Floats = (times - times[0]) / (1.0 if times.dtype.kind == "f" else _SECOND)
    return seconds


def elapsed_seconds(x: Any) -> Floats | None:
    """Return the seconds since a series began, if it has an index of times."""
    index: Any = getattr(x, "index", None)
    has_times = hasattr(index, "dtype") and index.dtype.kind in "mMf"
    return seconds_since_start(_in_numpy(index)) if has_times else None


def time_after(first: Any, last: Any, n_points: int) -> Any:
    """Return when the point after `last` is due, given the times at both ends of `n_points`."""
    time = last + (last - first) / max(n_points - 1, 1)
    if isinstance(time, float):
        return round(time, None if isinstance(last, int) else 9)
    return time


def is_duration(value: object) -> bool:
    """Tell whether this is a length of time, such as "2s"."""
    return isinstance(value, str | timedelta | np.timedelta64)


def duration_in_seconds(name: str, duration: object) -> float:
    """Return a positive duration, as pandas reads it, in seconds."""
    with needs_extra("tables"):
        import pandas as pd
    try:
        # pandas would take a bare number for nanoseconds.
        has_unit = not isinstance(duration, str) or duration.strip("0123456789. ")
        seconds: float = pd.Timedelta(duration) / pd.Timedelta(seconds=1) if has_unit else 0
    except ValueError:
        seconds = 0
    if not seconds > 0:
        raise ValueError(f'{name} must be a duration such as "2s" or "500ms", not {duration!r}.')
    return seconds
