"""Reading a column of times: numbers, dates, times of day or durations. The parsing is pandas's."""

import re
import warnings
from collections.abc import Hashable
from datetime import tzinfo
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from tsrust._runtime.types import Indices
from tsrust.datasets.tables.columns import NUMBER, Table, Tables, joined

_DURATION = r"(\d+ days?,? |-\d+ days \+)?\d+:\d\d:\d\d(\.\d+)?"
_TIME_OF_DAY = r"(?i)\d+:\d\d(:\d\d)?( ?[AP]M)?"
_SHORT_DATE = re.compile(r"\d\d?([-/.])\d\d?\1\d\d(?= |$)")
# Whole numbers that may be dates: the format, and the place value of its year.
_DIGIT_FORMATS = {"%Y%m%d": 10**4, "%Y%m%d%H%M%S": 10**10}


class Times(NamedTuple):
    """Integers, floats, durations or dates. Dates with a `zone` are in UTC."""

    values: NDArray[Any]
    zone: tzinfo | str | None = None
    may_be_times_of_day: bool = False


def read_times(
    tables: Tables, name: Hashable, time_format: str | None, cases: Indices, *, exact: bool
) -> Times:
    """Read the times of all rows, and refuse text that can be read in two ways.

    Unless they must be `exact`, two readings count as one if they give each case the same steps.
    """
    readings = [_readings(part, name, time_format, exact) for part in tables.parts]
    # One file's "13/05/2024" settles another's "01/05/2024".
    settled = {spelling for one in readings if len(one) == 1 for spelling in one}
    choices = [[one[key] for key in one if key in settled] or [*one.values()] for one in readings]
    kinds = [re.sub("[iu]", "f", one[0].values.dtype.kind) for one in choices]
    if (odd := next((at for at, kind in enumerate(kinds) if kind != kinds[0]), None)) is not None:
        raise tables.parts[odd].error(
            0, name, f"the times are unlike those of {tables.parts[0].name}"
        )
    times = joined([one[0].values for one in choices])
    if (missing := np.isnan(times)).any():
        raise tables.error(
            int(missing.argmax()), name, "the time is missing; add it, or delete the row"
        )
    for index in range(1, max(map(len, choices))):
        shifts = joined([one[min(index, len(one) - 1)].values for one in choices]) - times
        anchors = np.unique(cases, return_index=True)[1][cases]
        if (differs := shifts.astype(bool) if exact else shifts != shifts[anchors]).any():
            cell = tables.cell(row := int(differs.argmax()), name)
            rest = ("%y" if _SHORT_DATE.match(cell) else "%Y") + _clock_format(cell)
            mark = next((mark for mark in "/.-" if mark in cell), "/")
            fault = (
                f"the date {cell!r} is ambiguous in the order of day, month and year; pass "
                f'time_format, such as "%d{mark}%m{mark}{rest}" or "%m{mark}%d{mark}{rest}"'
            )
            raise tables.error(row, name, fault)
    return choices[0][0]._replace(values=times)


def _readings(
    table: Table, name: Hashable, time_format: str | None, exact: bool
) -> dict[str, Times]:
    """Return the times by each format that reads all of them."""
    kind, column = table.kind_of(name), table[name]
    if kind == "M":
        return {"": _in_utc(pd.Series(pd.DatetimeIndex(column)))}
    if kind == "m":
        return {"": Times(column.to_numpy("timedelta64[ns]"))}
    if time_format is None and (kind != "O" or any(map(NUMBER.fullmatch, table.first_cells(name)))):
        is_whole = kind in "iu" and not column.hasnans
        whole = (
            column.to_numpy() if is_whole else table.text(name).integers() if kind == "O" else None
        )
        return {"": Times(table.numbers(name) if whole is None else _dates_if_digits(whole))}
    # pandas takes a microsecond for each date, so it is given only the distinct hours.
    text, n_rows = table.text(name), len(table.lines)
    codes, rests = np.empty(n_rows, np.intp), np.zeros(n_rows, np.int64)
    if time_format is None or re.fullmatch(r"[^:]*:%M:%S([.,]%f|(?!.*%f))[^:]*", time_format):
        words = text.hours(codes, rests)
        time_format = time_format and re.sub("[.,]%f", "", time_format)
    else:
        words = text.words(codes)
    cells = pd.Series(words, dtype=object)
    readings = _parse(cells, time_format, exact)
    unread = {key: np.isnan(one.values) & (cells != "").to_numpy() for key, one in readings.items()}
    if (fewest := min(unread.values(), key=np.sum)).any():
        row = int(fewest[codes].argmax())
        fault = (
            f"{text.cell(row)!r} is not a time, or is not written like the others; "
            'pass time_format, such as "%d/%m/%y %H:%M:%S", "%H:%M" or "%M:%S"'
        )
        raise table.error(row, name, fault)
    return {
        key: one._replace(values=_plus_nanoseconds(one.values, codes, rests))
        for key, one in readings.items()
        if not unread[key].any()
    }


def _plus_nanoseconds(hours: NDArray[Any], codes: Indices, rests: NDArray[Any]) -> NDArray[Any]:
    # Counted in nanoseconds, dates reach only from 1678 to 2262.
    if hours.dtype.kind == "M" and (abs(hours.astype("M8[Y]").view(np.int64)) > 290).any():
        return np.asarray(hours[codes] + (rests // 1000).view("m8[us]"))
    times = hours.astype(f"{hours.dtype.kind}8[ns]")[codes]
    return np.asarray(np.add(times, rests.view("m8[ns]"), out=times))


def _dates_if_digits(numbers: NDArray[Any]) -> NDArray[Any]:
    """Read 20240131 as a date, if all the numbers can be: its next day is not 70 later."""
    for spelling, year in _DIGIT_FORMATS.items():
        if 1900 * year <= int(numbers.min()) and int(numbers.max()) < 2100 * year:
            codes, distinct = pd.factorize(numbers)
            dates = pd.to_datetime(distinct.astype(str), format=spelling, errors="coerce")
            return numbers if dates.hasnans else np.asarray(dates)[codes]
    return numbers


def _parse(cells: pd.Series, time_format: str | None, exact: bool) -> dict[str, Times]:
    """Return each way of reading the cells, with NaT where it fails."""
    first = next((cell for cell in cells if cell), "")
    if time_format is None and re.match(r"-?\d+(:| day)[^M]*$", first, re.IGNORECASE):
        cells = cells.str.replace(r"^(\d+:\d\d)[.,](\d+)$", r"0:\1.\2", regex=True)
        if not exact:
            # Whether "09:00" counts hours or minutes changes no ratio of steps.
            cells = cells.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
        durations = pd.to_timedelta(cells.where(cells.str.fullmatch(_DURATION)), errors="coerce")
        return {"": Times(durations.to_numpy("m8[ns]"), may_be_times_of_day=True)}
    readings = {}
    for spelling in [time_format] if time_format else _likely_formats(first):
        dates = pd.to_datetime(cells, format=spelling, errors="coerce", utc=True)
        if re.search("%[HIM]", spelling) and not re.search("%[djYy]", spelling):
            readings[spelling] = Times((dates - dates.dt.normalize()).to_numpy(), None, True)
        else:
            has_zone = re.search(r":\d\d\S* ?(Z|UTC|[-+]\d\d:?(\d\d)?)$", first)
            readings[spelling] = _in_utc(dates if has_zone else dates.dt.tz_localize(None))
        if spelling == "ISO8601" and not dates.hasnans:
            break
    return readings


def _in_utc(dates: pd.Series) -> Times:
    zone = dates.dt.tz
    return Times((dates.dt.tz_convert(None) if zone else dates).to_numpy(), zone)


def _likely_formats(date: str) -> list[str]:
    """Return the formats that a column starting with `date` could have."""
    if re.fullmatch(_TIME_OF_DAY, date):
        return [_clock_format(date)]
    day, clock = re.sub(r"[ T]*\d+:.*", "", date), _clock_format(date)
    if short := _SHORT_DATE.fullmatch(day):
        days = [f"%{f'{short[1]}%'.join(order)}" for order in ["dmy", "mdy", "ymd"]]
    else:
        with warnings.catch_warnings(action="ignore"):
            # With the year first, the month always comes next.
            days = [guess_datetime_format(day, first) for first in [False, not day[:4].isdecimal()]]
    formats = [one + clock for one in days if one]
    # "May" could be a short name or a long one.
    return list(dict.fromkeys(["ISO8601", *formats, *(one.replace("%B", "%b") for one in formats)]))


def _clock_format(date: str) -> str:
    """Return the format of a date from its hour on, with the space before it."""
    clock = found[0].replace("%", "%%") if (found := re.search(r"[ T]*\d+:.*", date)) else ""
    hour = "%I" if re.search("(?i)[AP]M", clock) else "%H"
    for pattern, code in [
        (r"\d+:\d\d", f"{hour}:%M"),
        (r"(?<=%M:)\d\d", "%S"),
        (r"(?<=%S[.,:])\d+", "%f"),
        ("(?i)(?<!%)[AP]M", "%p"),
        (r"Z$|[-+]\d\d:?\d\d$", "%z"),
    ]:
        clock = re.sub(pattern, code, clock, count=1)
    return clock
