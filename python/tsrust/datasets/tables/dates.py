"""Reading a column of times: numbers, dates, times of day or durations. The parsing is pandas's."""

import re
import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from tsrust._runtime.types import Indices
from tsrust.datasets.tables.columns import PLAIN_NUMBER, Columns, as_text, by_case, is_numeric

_DURATION = r"(\d+ days?,? |-\d+ days \+)?\d+:\d\d:\d\d(\.\d+)?"
_TIME_OF_DAY = r"(?i)\d+:\d\d(:\d\d)?([.,]\d+)?( ?[AP]M)?"
_SHORT_DATE = re.compile(r"\d\d?([-/.])\d\d?\1\d\d(?= |$)")
# Whole numbers that may be dates: the format, and the place value of its year.
_DIGIT_FORMATS = {"%Y%m%d": 10**4, "%Y%m%d%H%M%S": 10**10}
_HALF_A_DAY = np.timedelta64(12, "h")


def read_times(
    columns: Columns, name: Hashable, cases: Indices, time_format: str | None, needs_unit: bool
) -> NDArray[Any]:
    """Return integers, floats, dates in UTC or durations, with NaN or NaT where there are none.

    Unless it `needs_unit`, "09:00" need not be told from "9 minutes".
    """
    column = columns.source.frame[name].infer_objects()
    if column.dtype.kind == "M":
        return _in_utc(pd.to_datetime(column, utc=True))
    if column.dtype.kind == "m":
        return np.asarray(column.to_numpy("timedelta64[ns]"))
    if time_format is None and is_numeric(column):
        is_whole = column.dtype.kind in "iu" and not column.hasnans
        return _dates_if_digits(column.to_numpy()) if is_whole else columns.numbers(name)
    cells = as_text(column).str.strip()
    if time_format is None and cells.str.fullmatch(PLAIN_NUMBER).any():
        # A float would round nanoseconds since 1970.
        is_whole = cells.str.fullmatch(r"-?([0-9]{1,18}|[1-8][0-9]{18})").all()
        return _dates_if_digits(cells.to_numpy(np.int64)) if is_whole else columns.numbers(name)
    readings = _readings(cells, time_format, needs_unit)
    times = _agreed_reading(readings, cells, cases, columns, name)
    if _has_no_date(cells, time_format):
        _refuse_midnight(times, cells, cases, columns, name)
    return times


def _dates_if_digits(numbers: NDArray[Any]) -> NDArray[Any]:
    """Read 20240131 as a date, if all the numbers can be: its next day is not 70 later."""
    for spelling, year in _DIGIT_FORMATS.items():
        if 1900 * year <= int(numbers.min()) and int(numbers.max()) < 2100 * year:
            dates = pd.to_datetime(pd.Series(numbers).astype(str), format=spelling, errors="coerce")
            return numbers if dates.hasnans else np.asarray(dates.to_numpy())
    return numbers


def _agreed_reading(
    readings: list[NDArray[Any]], cells: pd.Series, cases: Indices, columns: Columns, name: Hashable
) -> NDArray[Any]:
    """Return a reading of every cell, if all such put the same time between the rows of a case."""
    best = min(readings, key=lambda times: np.isnan(times).sum())
    if (unread := np.isnan(best) & (cells != "").to_numpy(bool)).any():
        row = int(unread.argmax())
        fault = (
            f"{cells.iloc[row]!r} is not a time, or is not written like the others; pass "
            'time_format, such as "%d/%m/%y %H:%M:%S", "%H:%M" or "%M:%S"'
        )
        raise columns.source.error(row, name, fault)
    anchors = np.unique(cases, return_index=True)[1][cases]
    for other in readings:
        differs = (other - other[anchors]) != (best - best[anchors])
        if not np.isnan(other).any() and differs.any():
            row = int(differs.argmax())
            year = "%y" if _SHORT_DATE.match(cells.iloc[row]) else "%Y"
            fault = (
                f"the date {cells.iloc[row]!r} is ambiguous in the order of day, month and year; "
                f'pass time_format, such as "%d/%m/{year} %H:%M" or "%m/%d/{year} %H:%M"'
            )
            raise columns.source.error(row, name, fault)
    return best


def _has_no_date(cells: pd.Series, time_format: str | None) -> bool:
    if time_format is not None:
        return bool(re.search("%[HI]", time_format) and not re.search("%[dj]", time_format))
    return bool(cells.str.fullmatch(_TIME_OF_DAY).all())


def _refuse_midnight(
    times: NDArray[Any], cells: pd.Series, cases: Indices, columns: Columns, name: Hashable
) -> None:
    """Refuse times of day that go back and leap by half a day: sorting them would be a guess."""
    order = by_case(cases)
    steps, owners = np.diff(times[order]), cases[order[1:]]
    within = owners == cases[order[:-1]]
    goes_back = np.isin(owners, owners[within & (steps < np.timedelta64(0, "ns"))])
    leaps = within & goes_back & (abs(steps) > _HALF_A_DAY)
    if leaps.any() and np.ptp(times) < 2 * _HALF_A_DAY:
        before, row = order[leaps.argmax() :][:2]
        fault = (
            f"{cells.iloc[row]!r} follows {cells.iloc[before]!r}, so the recording may cross "
            "midnight. Add the dates, sort the rows, or pass time=None and the channels to keep "
            "the rows in their order"
        )
        raise columns.source.error(row, name, fault)


def _readings(cells: pd.Series, time_format: str | None, needs_unit: bool) -> list[NDArray[Any]]:
    """Return each way of reading the cells as dates or durations, with NaT where it fails."""
    formats = [time_format]
    if time_format is None:
        cells = cells.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
        cells = cells.str.replace(r"^(\d+:\d\d\.\d+)$", r"0:\1", regex=True)
        if not needs_unit:
            cells = cells.str.replace(r"^(\d+:\d\d)$", r"\1:00", regex=True)
        if (is_duration := cells.str.fullmatch(_DURATION)).any():
            return [np.asarray(pd.to_timedelta(cells.where(is_duration), errors="coerce"))]
        formats = [*_likely_formats(next((cell for cell in cells if cell), ""))]
    readings = []
    for one in formats:
        readings.append(_in_utc(pd.to_datetime(cells, format=one, errors="coerce", utc=True)))
        if one == "ISO8601" and not np.isnan(readings[0]).any():
            break
    return readings


def _likely_formats(date: str) -> list[str]:
    """Return the formats that a column starting with `date` could have."""
    # pandas cannot guess from an hour that "AM" or "PM" changes.
    plain = re.sub(r"(?i)(?<=\d) ?[AP]M$", "", date)
    half_day = date[len(plain) :]
    if short := _SHORT_DATE.match(plain):
        clock = _clock_format(plain[short.end() :])
        formats = [f"%{f'{short[1]}%'.join(order)}{clock}" for order in ["dmy", "mdy", "ymd"]]
    elif half_day and re.fullmatch(_TIME_OF_DAY, date):
        formats = [_clock_format(f" {plain}").strip()]
    else:
        # With the year first, the month always comes next.
        formats = [_guess(plain, first) for first in [False, not date[:4].isdecimal()]]
    if half_day:
        formats = [one.replace("%H", "%I") + half_day[:-2] + "%p" for one in formats if one]
    # "May" could be a short name or a long one.
    formats = ["ISO8601", *formats, *(one.replace("%B", "%b") for one in formats)]
    return list(dict.fromkeys(filter(None, formats)))


def _clock_format(after_date: str) -> str:
    """Return the format of what follows a date."""
    return _guess(f"2001-02-03{after_date}", dayfirst=False).removeprefix("%Y-%m-%d")


def _guess(date: str, dayfirst: bool) -> str:
    with warnings.catch_warnings(action="ignore"):
        return guess_datetime_format(date, dayfirst=dayfirst) or ""


def _in_utc(dates: pd.Series) -> NDArray[Any]:
    return np.asarray(dates.dt.tz_localize(None).to_numpy())
