"""The rows of a table in order of recording and time, with the channels that they hold."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsrust._runtime.memory import allocate
from tsrust._runtime.types import Floats, Indices, Labels
from tsrust._series.collection import offsets_of
from tsrust.datasets.tables.columns import Tables, loosely
from tsrust.datasets.tables.dates import Times, read_times
from tsrust.datasets.tables.sources import Request

_DAY = np.timedelta64(24, "h")
_CLOCK_NAME = re.compile(
    r"time|stamp|epoch|clock|elapsed|millis|micros|nanos|tick|packet|"
    r"(^|[^a-z])(ts|[mnu]s|secs?|seconds?|date|index|idx|row|sample|frame|seq|counter)([^a-z]|$)"
)
# Fewer steady steps than this are no sign of a clock.
_STEPS_OF_A_CLOCK = 20


@dataclass
class Rows:
    """Recording ``i`` has the id ``ids[i]``, and the rows ``offsets[i]:offsets[i + 1]``."""

    tables: Tables
    request: Request
    ids: Labels
    offsets: Indices
    # Where each row is in the tables.
    order: Indices
    times: Times
    channels: list[Any]
    # One row for each channel.
    values: Floats

    def elapsed(self) -> Floats:
        """Return the time since each row's recording began, in seconds unless times are numbers."""
        times, per_second = self.times.values, 1.0
        if self.has_unit:
            per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[
                np.datetime_data(times.dtype)[0]
            ]
            times = times.view(np.int64)
        # Subtracting first keeps every digit of times that count nanoseconds since 1970.
        since = np.repeat(times[self.offsets[:-1]], np.diff(self.offsets))
        np.subtract(times, since, out=since)
        if since.dtype.kind == "i":
            # A difference that wrapped around is right when it is read as unsigned.
            since = since.view(f"u{since.itemsize}")
        return np.asarray(since / per_second, np.float64)

    @property
    def has_unit(self) -> bool:
        """Whether the times are dates or durations."""
        return self.times.values.dtype.kind in "mM"

    def error(self, place: int, fault: str) -> ValueError:
        """Return the error for the time of a row."""
        case = int(np.searchsorted(self.offsets, place, side="right")) - 1
        fault = f"id {shown(self.ids, case)} {fault}"
        return self.tables.error(self.order[place], self.request.time, fault)


def shown(ids: Labels, case: int) -> str:
    """Return an id as messages give it."""
    return repr(str(ids[case])) if isinstance(ids[case], str) else str(ids[case])


def gather_rows(
    tables: Tables, request: Request, cases: Indices, ids: Labels, *, exact: bool, restarts: bool
) -> Rows:
    """Sort the rows of each case by time, and read the channels. With no time, rows are counted.

    `exact` is as in `read_times`. With `restarts`, a clock that starts again begins a new case.
    """
    names = _measured_columns(tables, request)
    for part in tables.parts:
        part.settle_decimal(names if request.time is None else [request.time, *names])
    times = Times(np.zeros(len(cases), np.intp))
    if request.time is not None:
        times = read_times(tables, request.time, request.time_format, cases, exact=exact)
        if times.may_be_times_of_day:
            times = times._replace(values=_past_midnight(times.values, cases, tables, request.time))
        if restarts and request.kind is None and not _is_sorted(cases, times.values):
            cases, ids = _split_at_restarts(times.values, cases, ids)
    groups, kinds = cases, np.array([None])
    if request.kind is not None:
        codes, kinds = tables.groups([request.kind], "kind")
        groups = cases * len(kinds) + codes
    values, offsets = allocate((len(names), len(cases)), "table"), offsets_of(np.bincount(cases))
    for name, channel in zip(names, values, strict=True):
        for part, out in zip(tables.parts, np.split(channel, tables.offsets[1:-1]), strict=True):
            part.numbers(name, out)
    if _is_sorted(groups, times.values):
        order = np.arange(len(cases))
    else:
        order = _by_group_and_time(groups, times.values)
        groups, times = groups[order], times._replace(values=times.values[order])
        for channel in values:
            channel[:] = channel.take(order)
    rows = Rows(tables, request, ids, offsets, order, times, names, values)
    if request.channels is None:
        rows = _without_ids_and_clocks(rows, groups[1:] == groups[:-1])
    if request.kind is not None:
        rows = _side_by_side(rows, groups, kinds)
    if request.time is None:
        counts = np.arange(len(rows.order)) - np.repeat(rows.offsets[:-1], np.diff(rows.offsets))
        rows.times = Times(counts)
    return rows


def _measured_columns(tables: Tables, request: Request) -> list[Any]:
    """Return the names of the channels that were asked for, or of all other columns of numbers."""
    found: list[Hashable] = []
    for part in tables.parts:
        taken, known = set(map(part.position, request.roles)), set(map(loosely, found))
        if request.channels is not None:
            found = [part.names[part.position(name)] for name in request.channels]
            break
        for position, name in enumerate(part.names):
            # A column with no name holds the row numbers of a saved frame.
            is_free = position not in taken and not str(name).startswith("Unnamed: ")
            if is_free and loosely(name) not in known and part.holds_numbers(name):
                found.append(name)
    if not found:
        raise ValueError(
            f"In {tables.parts[0].name}, no column of numbers is left to be a channel; the columns "
            f"are {tables.parts[0].names}."
        )
    return found


def _without_ids_and_clocks(rows: Rows, continues: NDArray[np.bool_]) -> Rows:
    """Leave out columns that never change within a recording and second clocks, if others remain.

    `continues` tells whether each row but the first belongs with the one before it.
    """
    kept, doubtful = [], []
    for index, (name, values) in enumerate(zip(rows.channels, rows.values, strict=True)):
        # A measurement shows itself early, by going both ways.
        start = np.diff(values[:1000])[continues[:999]]
        if not continues.any() or min((start < 0).sum(), (start > 0).sum()) > 10:
            kept.append(index)
            continue
        known = np.flatnonzero(~np.isnan(values))
        groups = np.append(0, np.cumsum(~continues))[known]
        steps = np.diff(values[known])[groups[1:] == groups[:-1]]
        # Beside another clock, "T" may well be a temperature.
        is_named = _CLOCK_NAME.search(loosely(name)) or (name == "t" and rows.request.time is None)
        is_clock = is_named or values[known].min(initial=np.inf) > 1e9
        # A counter may wrap around.
        if not steps.any() or (is_clock and (steps < 0).sum() <= 0.01 * (steps > 0).sum()):
            continue
        kept.append(index)
        if len(steps) >= _STEPS_OF_A_CLOCK and steps.min() >= 0:
            usual = np.median(steps)
            if (abs(steps - usual) < usual / 2).mean() > 0.9:
                doubtful.append(name)
    channels = [rows.channels[index] for index in kept] or rows.channels
    if doubtful and (others := [name for name in channels if name not in doubtful]):
        raise ValueError(
            f"In {rows.tables.parts[0].name}, column {doubtful[0]!r} rises as steadily as a clock. "
            f"Pass channels={others} to leave it out, or channels={channels} to keep it."
        )
    return (
        rows
        if channels == rows.channels
        else replace(rows, channels=channels, values=rows.values[kept])
    )


def _side_by_side(rows: Rows, groups: Indices, kinds: Labels) -> Rows:
    """Give each kind its own channels, and join the rows of a recording that have the same time."""
    cases, codes = np.divmod(groups, len(kinds))
    times, places = rows.times.values, np.arange(len(groups))
    # Where a kind has a time twice, its second row joins the second rows of the others.
    repeats = places - np.maximum.accumulate(places * _changes(groups, times))
    order = np.lexsort((repeats, times, cases))
    is_first = _changes(cases[order], times[order], repeats[order])
    firsts = order[is_first]
    wide = allocate((len(kinds), len(rows.values), len(firsts)), "table")
    wide.fill(np.nan)
    wide[codes[order], :, np.cumsum(is_first) - 1] = rows.values.T[order]
    is_filled = ~np.isnan(wide).all(axis=2)
    names = [
        kinds.tolist()[kind] if is_filled[kind].sum() == 1 else f"{kinds[kind]}_{rows.channels[at]}"
        for kind, at in np.argwhere(is_filled)
    ]
    return replace(
        rows,
        offsets=offsets_of(np.bincount(cases[firsts])),
        order=rows.order[firsts],
        times=rows.times._replace(values=times[firsts]),
        channels=names,
        values=wide[is_filled],
    )


def _changes(*keys: NDArray[Any]) -> NDArray[np.bool_]:
    """Tell for each row whether it differs from the one before."""
    return np.append(True, np.any([key[1:] != key[:-1] for key in keys], axis=0))


def _is_sorted(groups: Indices, times: NDArray[Any]) -> bool:
    times = times.view(np.int64) if times.dtype.kind in "mM" else times
    goes_back = (times[1:] < times[:-1]) & (groups[1:] == groups[:-1])
    return not (goes_back.any() or (groups[1:] < groups[:-1]).any())


def _by_group(groups: Indices) -> Indices:
    # NumPy sorts narrow integers by radix.
    return np.argsort(groups.astype(np.min_scalar_type(groups.max())), kind="stable")


def _by_group_and_time(groups: Indices, times: NDArray[Any]) -> Indices:
    """Do what `np.lexsort` does in a fraction of its time."""
    # Dates and durations sort slowly, unless they are read as integers.
    times = times.view(np.int64) if times.dtype.kind in "mM" else times
    order = _by_group(groups)
    if _is_sorted(groups[order], times[order]):
        return order
    for is_stable in (False, True):
        order = np.argsort(times, stable=is_stable)
        order = order[_by_group(groups[order])]
        grouped = times[order]
        ties = np.flatnonzero(grouped[1:] == grouped[:-1])
        if (groups[order[ties]] != groups[order[ties + 1]]).all():
            break
    return order


def _split_at_restarts(times: NDArray[Any], cases: Indices, ids: Labels) -> tuple[Indices, Labels]:
    """Start a new case where a clock jumps back, into times that its case has had already."""
    order = _by_group(cases)
    grouped, is_new = times[order], _changes(cases[order])
    falls = np.flatnonzero((grouped[1:] < grouped[:-1]) & ~is_new[1:]) + 1
    if not len(falls):
        return cases, ids
    # Rows that are shuffled, or a little late, fall by no more than a few usual steps.
    steps = np.diff(grouped.astype(np.float64))
    falls = falls[-steps[falls - 1] > 10 * np.median(abs(steps[steps != 0]))]
    is_new[falls] = True
    runs = np.empty_like(cases)
    runs[order] = np.cumsum(is_new) - 1
    owners = cases[order[is_new]]
    # Runs that only came in the wrong order stay whole when they are sorted.
    in_time = _by_group_and_time(cases, times)
    n_pieces = np.bincount(cases[in_time][_changes(runs[in_time])])
    overlaps = n_pieces > 3 * np.bincount(owners)
    starts = _changes(owners) | overlaps[owners]
    return (np.cumsum(starts) - 1)[runs], ids[owners[starts]]


def _past_midnight(
    times: NDArray[Any], cases: Indices, tables: Tables, name: Hashable
) -> NDArray[Any]:
    """Add a day each time that times of day fall by more than half of one."""
    order = _by_group(cases)
    steps, is_new = np.diff(times[order], prepend=times[order[:1]]), _changes(cases[order])
    falls = ~is_new & (steps < np.timedelta64(0, "s"))
    leaps = ~is_new & (abs(steps) > _DAY / 2) & np.isin(cases[order], cases[order[falls]])
    if not leaps.any() or times.max() >= _DAY:
        return times
    if (leaps != falls).any() or (is_new | falls).all():
        before, row = order[leaps.argmax() - 1 :][:2]
        fault = (
            f"{tables.cell(row, name)!r} follows {tables.cell(before, name)!r}, so the recording "
            "may cross midnight. Add the dates, or put the rows in order of time"
        )
        raise tables.error(row, name, fault)
    days = np.cumsum(leaps)
    days[order] = days - np.maximum.accumulate(days * is_new)
    return np.asarray(times + days * _DAY)
