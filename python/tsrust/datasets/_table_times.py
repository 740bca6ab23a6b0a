"""The time column of a table: reading it, sorting by it, and checking or evening out its steps."""

import re
import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from tsrust._collection import Collection, offsets_of
from tsrust._memory import allocate
from tsrust._native import runtime
from tsrust._parameters import check_real
from tsrust._typing import Floats, Indices, Labels
from tsrust.datasets._table_columns import PLAIN_NUMBER, Columns, as_text, is_numeric, shown

# Steps this close count as equal, so that times may be rounded: 0.333, 0.667, 1.0.
_STEP_TOLERANCE = 0.01
_TIME_OF_DAY = r"\d+:\d\d:\d\d([.,]\d+)?"


@dataclass
class Timeline:
    """The rows of a table in order of case and time."""

    columns: Columns
    name: Hashable
    ids: Labels
    order: Indices
    offsets: Indices
    # For each row in that order: the time since its case began, in seconds if `is_clock`.
    elapsed: Floats
    is_clock: bool

    @classmethod
    def read(
        cls, columns: Columns, time: Hashable, time_format: str | None, cases: Indices, ids: Labels
    ) -> Self:
        """Parse and sort the time column, and refuse a time that a case has twice."""
        name = columns.source.find(time)
        times = _read_times(columns, name, time_format, cases)
        if (missing := np.isnan(times)).any():
            raise columns.source.error(int(missing.argmax()), name, "the time is missing")
        order = _by_case_and_time(cases, times)
        times, lengths = times[order], np.bincount(cases)
        offsets = offsets_of(lengths)
        # Subtracting first keeps every digit of times that count nanoseconds since 1970.
        since = times - np.repeat(times[offsets[:-1]], lengths)
        if since.dtype.kind == "i":
            # A difference that wrapped around is right when it is read as unsigned.
            since = since.view(f"u{since.itemsize}")
        is_clock = since.dtype.kind == "m"
        elapsed = since / np.timedelta64(1, "s") if is_clock else since.astype(np.float64)
        timeline = cls(columns, name, ids, order, offsets, elapsed, is_clock)
        if (repeated := timeline._steps() == 0).any():
            second = int(repeated.argmax())
            place = max(second - 1, second, key=lambda place: order[place])
            cell = columns.source.frame[name].iloc[order[place]]
            raise timeline._error(place, f"has a duplicate time, {cell}")
        return timeline

    def check_even(self) -> None:
        """Refuse steps that differ, within a case or between cases."""
        steps, usual = self._steps(), self._median_step()
        if (odd := np.abs(steps - usual) > _STEP_TOLERANCE * usual).any():
            place, unit = int(odd.argmax()), " s" * self.is_clock
            raise self._error(
                place,
                f"has uneven sampling: a step of {steps[place]:g}{unit}, where the usual one is "
                f'{usual:g}{unit}. Pass sampling="grid" to interpolate at regular times, or '
                'sampling="order" to keep the rows as they are',
            )

    def on_grid(self, values: Floats, step: Any) -> Collection:
        """Interpolate sorted rows at regular times, from the start of each case to its end."""
        spacing = self._median_step() if step is None else self._checked_step(step)
        with np.errstate(over="ignore"):
            counts = np.floor(self.elapsed[self.offsets[1:] - 1] / spacing + _STEP_TOLERANCE) + 1
        runtime.ensure_fits(8.0 * len(values) * counts.sum(), f"a grid with a step of {spacing:g}")
        offsets = offsets_of(counts.astype(np.intp))
        room = allocate((len(values) * int(offsets[-1]),), "value grid")
        series = Collection(room, offsets, len(values), "3d")
        for out, (start, stop) in zip(series, pairwise(self.offsets.tolist()), strict=True):
            grid, times = np.arange(out.shape[1]) * spacing, self.elapsed[start:stop]
            for index, channel in enumerate(values[:, start:stop]):
                known = ~np.isnan(channel)
                out[index] = (
                    np.interp(grid, times[known], channel[known]) if known.any() else np.nan
                )
        return series

    def _steps(self) -> Floats:
        """Return the time since the row before, or NaN for the first row of a case."""
        steps = np.diff(self.elapsed, prepend=np.nan)
        steps[self.offsets[:-1]] = np.nan
        return steps

    def _median_step(self) -> float:
        """Return a step that occurs, or 1 if every case has a single row."""
        steps = self._steps()
        steps = steps[~np.isnan(steps)]
        return float(np.quantile(steps, 0.5, method="lower")) if len(steps) else 1.0

    def _checked_step(self, step: Any) -> float:
        if not self.is_clock:
            return check_real("step", step, 0.0, above_low=True)
        has_unit = isinstance(step, timedelta | np.timedelta64) or (
            isinstance(step, str) and any(map(str.isalpha, step))
        )
        seconds = pd.to_timedelta(step, errors="coerce") / pd.Timedelta("1s") if has_unit else 0
        if not seconds > 0:
            raise ValueError(f'step must be a positive duration, such as "20ms", not {step!r}.')
        return float(seconds)

    def _error(self, place: int, fault: str) -> ValueError:
        case = int(np.searchsorted(self.offsets, place, side="right")) - 1
        fault = f"id {shown(self.ids, case)} {fault}"
        return self.columns.source.error(self.order[place], self.name, fault)


def by_case(cases: Indices) -> Indices:
    """Return the order that groups the rows by case, and otherwise leaves them as they are."""
    # NumPy sorts narrow integers by radix.
    return np.argsort(cases.astype(np.min_scalar_type(cases.max())), kind="stable")


def _by_case_and_time(cases: Indices, times: NDArray[Any]) -> Indices:
    """Do what `np.lexsort` does in a fraction of its time. Equal times may come in any order."""
    order = by_case(cases)
    grouped = times[order]
    falls = np.flatnonzero(grouped[1:] < grouped[:-1])
    if len(falls) <= cases.max() and (cases[order[falls]] != cases[order[falls + 1]]).all():
        return order
    # Dates and durations sort slowly, unless they are read as integers.
    order = np.argsort(times.view(np.int64) if times.dtype.kind in "mM" else times)
    return order[by_case(cases[order])]


def _read_times(
    columns: Columns, name: Hashable, time_format: str | None, cases: Indices
) -> NDArray[Any]:
    """Return integers, floats, dates in UTC or durations, with NaN or NaT where there are none."""
    column = columns.source.frame[name]
    if column.dtype.kind == "M":
        return _in_utc(pd.to_datetime(column, utc=True))
    if column.dtype.kind == "m":
        return np.asarray(column.to_numpy("timedelta64[ns]"))
    if time_format is None and is_numeric(column):
        is_whole = column.dtype.kind in "iu" and not column.hasnans
        return np.asarray(column.to_numpy() if is_whole else columns.numbers(name))
    cells = as_text(column).str.strip()
    if time_format is None and cells.str.fullmatch(PLAIN_NUMBER).any():
        return columns.numbers(name)
    readings = _read_clock(cells, time_format)
    best = min(readings, key=lambda times: np.isnan(times).sum())
    if (unread := np.isnan(best) & (cells != "").to_numpy(bool)).any():
        row = int(unread.argmax())
        fault = f"{cells.iloc[row]!r} is not a time, or is not written like the others"
        raise columns.source.error(
            row, name, f'{fault}; pass time_format, such as "%d/%m/%y %H:%M"'
        )
    # Two readings may differ, as long as they put the same time between the rows of each case.
    anchors = np.unique(cases, return_index=True)[1][cases]
    for other in readings:
        differs = (other - other[anchors]) != (best - best[anchors])
        if not np.isnan(other).any() and differs.any():
            row = int(differs.argmax())
            raise columns.source.error(
                row,
                name,
                f"the date {cells.iloc[row]!r} is ambiguous, with day or month first; pass "
                'time_format, such as "%d/%m/%Y %H:%M" or "%m/%d/%Y %H:%M"',
            )
    return np.asarray(best)


def _read_clock(cells: pd.Series, time_format: str | None) -> list[NDArray[Any]]:
    """Return each way of reading the cells as dates or durations, with NaT where it fails."""
    first = next((cell for cell in cells if cell), "")
    if time_format is not None:
        formats = [time_format]
    elif cells.str.fullmatch(_TIME_OF_DAY).any() or " days " in first:
        return [np.asarray(pd.to_timedelta(cells.str.replace(",", "."), errors="coerce"))]
    else:
        formats = _likely_formats(first)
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
    # With the year first, the month always comes next.
    orders = [False] if date[:4].isdecimal() else [False, True]
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(plain, dayfirst=dayfirst) for dayfirst in orders]
    formats = [guess for guess in guesses if guess]
    if half_day:
        formats = [one.replace("%H", "%I") + half_day[:-2] + "%p" for one in formats]
    # "May" could be a short name or a long one.
    return list(dict.fromkeys(["ISO8601", *formats, *(one.replace("%B", "%b") for one in formats)]))


def _in_utc(dates: pd.Series) -> NDArray[Any]:
    return np.asarray(dates.dt.tz_localize(None).to_numpy())
