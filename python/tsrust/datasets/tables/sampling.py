"""The rows of a table in order of time: sorting them, and checking or evening out their steps."""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsrust._native import runtime
from tsrust._runtime.memory import allocate
from tsrust._runtime.parameters import check_real
from tsrust._runtime.types import Floats, Indices, Labels
from tsrust._series.collection import Collection, offsets_of
from tsrust.datasets.tables.columns import Columns, by_case, shown

# Steps this close count as equal.
_STEP_TOLERANCE = 0.01
# Fewer steps of either size than this are a glitch, not the pattern that rounding leaves.
_LEAST_ROUNDED_STEPS = 5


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
    def of(
        cls, columns: Columns, name: Hashable, times: NDArray[Any], cases: Indices, ids: Labels
    ) -> Self:
        """Sort by the `times` of the column `name`, and refuse a time that a case has twice."""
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
        steps = self._steps()
        usual, rounding = _usual_step(steps)
        odd = np.abs(steps - usual) > _STEP_TOLERANCE * usual
        if odd.any() and not (rounding and self._is_even_but_for(usual, rounding)):
            if (gaps := np.abs(steps - usual) > max(rounding, _STEP_TOLERANCE * usual)).any():
                odd = gaps
            place, unit = int(odd.argmax()), " s" * self.is_clock
            raise self._error(
                place,
                f"has uneven sampling: a step of {steps[place]:g}{unit}, where the usual one is "
                f'{usual:g}{unit}. Pass sampling="grid" to interpolate at regular times, or '
                'sampling="order" to keep the rows as they are',
            )

    def on_grid(self, values: Floats, step: Any) -> Collection:
        """Interpolate sorted rows at regular times, from the start of each case to its end."""
        spacing = _usual_step(self._steps())[0] if step is None else self._checked_step(step)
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

    def _is_even_but_for(self, step: float, rounding: float) -> bool:
        """Tell whether all times are those of about that step, rounded to that unit."""
        lengths = np.diff(self.offsets)
        spans, n_steps = self.elapsed[self.offsets[1:] - 1], lengths - 1
        counts = np.arange(len(self.elapsed)) - np.repeat(self.offsets[:-1], lengths)
        lines = counts * np.repeat(spans / np.maximum(n_steps, 1), lengths)
        has_the_rate = np.abs(spans - n_steps * step) <= rounding + _STEP_TOLERANCE * spans
        return bool(has_the_rate.all() and np.abs(self.elapsed - lines).max() <= rounding)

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


def _usual_step(steps: Floats) -> tuple[float, float]:
    """Return the median step and 0; or, where times were rounded, the true step and their unit.

    At 30 Hz, times in milliseconds are 33 or 34 apart. With no step at all, it is taken to be 1.
    """
    steps = steps[~np.isnan(steps)]
    if not len(steps):
        return 1.0, 0.0
    median = float(np.quantile(steps, 0.5, method="lower"))
    near = steps[np.abs(steps - median) < 0.35 * median]
    low, spread = near.min(initial=median), np.ptp(near) if len(near) else 0
    if spread > 1e-4 * median:
        unit = 10.0 ** np.round(np.log10(spread))
        sizes = [np.sum(np.abs(near - size) < 0.01 * unit) for size in (low, low + unit)]
        if sum(sizes) == len(near) and min(sizes) >= _LEAST_ROUNDED_STEPS:
            return float(near.mean()), float(unit)
    return median, 0.0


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
