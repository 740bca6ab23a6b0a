"""Logs as evenly sampled frames, cut at their outages and indexed by time."""

import re
from datetime import timedelta
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tsrust._runtime.types import Indices, Labels
from tsrust.datasets.tables.rows import Rows
from tsrust.datasets.tables.sampling import Grid, Stretch, check_span, stretches_of

# Each unit of time in nanoseconds, and the words for it in the name of a column.
_UNITS = {
    "ns": (1, "ns|nsecs?|nano.*"),
    "us": (10**3, "[u\u00b5\u03bc]s|usecs?|micro.*"),
    "ms": (10**6, "ms|msecs?|milli.*"),
    "s": (10**9, "s|secs?|seconds?"),
    "min": (60 * 10**9, "mins?|minutes?"),
    "h": (3600 * 10**9, "h|hrs?|hours?"),
    "D": (86400 * 10**9, "days?"),
}
# The years 2001 to 2039, in nanoseconds since 1970.
_RECENT = (1e18, 2.2e18)
# The years 1982 to 2064, in the days that spreadsheets count.
_SPREADSHEET_DATES = (30_000, 60_000)


def as_frames(
    rows: Rows, step: Any, max_gap: Any, time_unit: Any
) -> tuple[list[pd.DataFrame], list[pd.Series] | None, Labels]:
    """Return what `read_logs` does."""
    if time_unit is not None and not (isinstance(time_unit, str) and time_unit in _UNITS):
        raise ValueError(f"time_unit must be None or one of {list(_UNITS)}, not {time_unit!r}.")
    if rows.request.time is None and step is not None:
        seconds = check_span("step", step, rows, 1.0)
        rows.times, step = rows.times._replace(values=rows.times.values * seconds), seconds
        time_unit = "s"
    stretches = stretches_of(rows)
    grid = Grid.fitted_to(stretches, rows)
    unit = 10**9 if rows.has_unit else _UNITS[time_unit][0] if time_unit else _unit_of(rows, grid)
    if unit is None and any(
        isinstance(one, str | timedelta | np.timedelta64) for one in (step, max_gap)
    ):
        raise ValueError(
            "step and max_gap can be durations only if the unit of time is known. Pass it, as in "
            'time_unit="ms", or with time=None the step, as in step="20ms".'
        )
    grid.step = check_span("step", step, rows, unit and unit / 1e9) or grid.usual
    grid.max_gap = check_span("max_gap", max_gap, rows, unit and unit / 1e9)
    stretches = [part for stretch in stretches for part in _between_outages(stretch, grid, rows)]
    grid.ensure_room(stretches)
    stretches = [grid.sample(stretch) for stretch in stretches]
    columns = pd.Index(rows.channels)
    frames = [
        pd.DataFrame(one.values.T, _index(one, grid.step, unit, rows), columns, copy=False)
        for one in stretches
    ]
    ids = rows.ids[[one.case for one in stretches]]
    if rows.request.label is None:
        return frames, None, ids
    codes, names = _labels(rows)
    labels = [
        pd.Series(names[codes[rows.order[one.places]]], frame.index, names.dtype, copy=False)
        for one, frame in zip(stretches, frames, strict=True)
    ]
    return frames, labels, ids


def _unit_of(rows: Rows, grid: Grid) -> int | None:
    """Return the nanoseconds that a numeric time column counts in, if anything tells them."""
    if rows.request.time is None:
        return None
    table, start = rows.tables.parts[0], float(rows.times.values[0])
    name = str(table.names[table.position(rows.request.time)])
    words = re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z]{2})(?=[A-Z])", " ", name).lower())
    for unit, pattern in _UNITS.values():
        if any(re.fullmatch(pattern, word) for word in words):
            return unit
    for unit in (1, 10**3, 10**6, 10**9):
        # With longer steps, it could as well be a finer clock that started when the device did.
        if _RECENT[0] < start * unit < _RECENT[1] and grid.usual * unit <= 1.01e9:
            return unit
    if _SPREADSHEET_DATES[0] < start < _SPREADSHEET_DATES[1] and grid.usual < 9e-4:
        # These could also be seconds since midnight, but hardly at 50 kHz.
        return _UNITS["D"][0] if grid.usual < 2e-5 else None
    return 10**9 if grid.usual < 0.99 and start < _RECENT[1] / 1e9 else None


def _between_outages(stretch: Stretch, grid: Grid, rows: Rows) -> list[Stretch]:
    """Cut a recording wherever it has no rows, or only blank ones, for too long."""
    if not (is_filled := ~np.isnan(stretch.values).all(axis=0)).any():
        table, row = rows.tables.locate(rows.order[stretch.places[0]])
        raise ValueError(f"In {table.name}, the recording at {table.lines[row]} has no values.")
    filled = np.flatnonzero(is_filled)
    ends, _ = grid.gaps(stretch.times[filled])
    bounds = pairwise([0, *ends.tolist(), len(filled)])
    return [stretch[filled[start] : filled[stop - 1] + 1] for start, stop in bounds]


def _index(stretch: Stretch, step: float, unit: int | None, rows: Rows) -> pd.Index:
    origin, n_points = rows.times.values[rows.offsets[stretch.case]], len(stretch.times)
    name = rows.request.time if isinstance(rows.request.time, str) else None
    if unit is None:
        first = int(origin) + round(stretch.times[0])
        start, stride = (first, int(step)) if step.is_integer() else (0, 1)
        return pd.RangeIndex(start, start + n_points * stride, stride, name=name)
    if unit == _UNITS["D"][0] and _SPREADSHEET_DATES[0] < origin < _SPREADSHEET_DATES[1]:
        origin = np.datetime64("1899-12-30") + np.timedelta64(round(origin * 86_400_000), "ms")
    elif not rows.has_unit:
        if not _RECENT[0] < float(origin) * unit < _RECENT[1]:
            return pd.Index(((float(origin) + stretch.times) * (unit / 1e9)).round(12), name=name)
        # A float this large holds no more than microseconds.
        origin = np.datetime64(int(origin) * unit + int(round(origin % 1 * unit, -3)), "ns")
    offset, spacing = (pd.Timedelta(round(span * unit)) for span in (stretch.times[0], step))
    if origin.dtype.kind == "M" and abs(origin.astype("M8[Y]").astype(int)) > 290:
        # Counted in nanoseconds, dates reach only from 1678 to 2262.
        offset, spacing = offset.as_unit("us"), spacing.as_unit("us")
    start, spacing = origin + offset, max(spacing, pd.Timedelta(1))
    if origin.dtype.kind == "m":
        return pd.timedelta_range(start, periods=n_points, freq=spacing, name=name)
    dates = pd.date_range(start, periods=n_points, freq=spacing, name=name)
    return dates.tz_localize("UTC").tz_convert(rows.times.zone) if rows.times.zone else dates


def _labels(rows: Rows) -> tuple[Indices, Labels]:
    """Return each row's position among the labels, of which the last stands for none."""
    codes, names = rows.tables.words(rows.request.label)
    if names.dtype.kind == "U":
        names = names.astype(object)
        # Among numbers, this is how NumPy writes a missing one.
        is_nan = np.isin(names, ["nan", "NaN"])
        if not pd.to_numeric(pd.Series(names[~is_nan]), errors="coerce").hasnans:
            names[is_nan] = None
    if codes.min() >= 0:
        return codes, names
    return codes, np.append(names, np.array([np.nan if names.dtype.kind == "f" else None]))
