"""The step between rows: finding it, checking that it is even, and making it so."""

import math
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsrust._native import runtime
from tsrust._runtime.parameters import check_real
from tsrust._runtime.types import Floats, Indices
from tsrust.datasets.tables.rows import Rows

# Steps this close count as equal.
_TOLERANCE = 0.01
# By default, a gap of more steps than this is an outage.
_MAX_GAP_IN_STEPS = 10
# Something that happens less often than this is a glitch, not a pattern.
_PATTERN = 5
_WAYS_ON = "If they come from different sensors or recordings, name the column in kind or id"


def check_span(name: str, value: Any, rows: Rows, seconds_per_unit: float | None) -> float | None:
    """Return `step` or `max_gap` in the unit of `Rows.elapsed`."""
    if value is None or (name == "max_gap" and isinstance(value, float) and value == math.inf):
        return value
    is_duration = isinstance(value, timedelta | np.timedelta64) or (
        isinstance(value, str) and any(map(str.isalpha, value))
    )
    if not rows.has_unit and not (is_duration and seconds_per_unit):
        return check_real(name, value, 0.0, above_low=True)
    seconds = pd.to_timedelta(value, errors="coerce") / pd.Timedelta("1s") if is_duration else 0
    if not seconds > 0:
        raise ValueError(f'{name} must be a positive duration, such as "20ms", not {value!r}.')
    return float(seconds / (seconds_per_unit or 1.0))


def even_step(rows: Rows) -> float | None:
    """Return the step that all recordings have, or refuse them. Single rows have none."""
    elapsed, lengths = rows.elapsed(), np.diff(rows.offsets)
    if len(elapsed) == len(lengths):
        return None
    # `steps` leads up to each row that is not the first of its recording.
    is_later = np.ones(len(elapsed), bool)
    is_later[rows.offsets[:-1]] = False
    steps = np.diff(elapsed)[is_later[1:]]
    if (shortest := steps.min()) == 0:
        place = np.flatnonzero(is_later)[steps.argmin()]
        raise rows.error(
            place,
            f"has a duplicate time, {rows.tables.cell(rows.order[place], rows.request.time)}. Pass "
            f'sampling="grid" to merge such rows, or sampling="order" to keep them. {_WAYS_ON}',
        )
    step, rounding = _estimate_step(steps, len(lengths))
    if max(step - shortest, steps.max() - step) <= _TOLERANCE * step:
        return step
    if rounding:
        spans, n_steps = elapsed[rows.offsets[1:] - 1], lengths - 1
        counts = np.arange(len(elapsed)) - np.repeat(rows.offsets[:-1], lengths)
        lines = counts * np.repeat(spans / np.maximum(n_steps, 1), lengths)
        has_the_rate = abs(spans - n_steps * step) <= rounding + _TOLERANCE * spans
        if has_the_rate.all() and abs(elapsed - lines).max() <= rounding:
            return step
    worst, unit = abs(steps - step).argmax(), " s" * rows.has_unit
    raise rows.error(
        np.flatnonzero(is_later)[worst],
        f"has uneven sampling: a step of {steps[worst]:g}{unit}, where the usual one is "
        f'{step:g}{unit}. Pass sampling="grid" to interpolate at regular times, or '
        'sampling="order" to sort the rows by time and take them as evenly spaced',
    )


def _estimate_step(steps: Floats, n_stretches: int = 1) -> tuple[float, float]:
    """Return the step that a logger aimed at, and the unit to which it rounded times, or 0.

    At 30 Hz, times in milliseconds are 33 or 34 apart.
    """
    usual = steps
    if np.ptp(steps) > _TOLERANCE * steps[0]:
        usual = steps[steps <= 2.5 * np.quantile(steps, 0.95, method="lower")]
    low, spread, step = usual.min(), np.ptp(usual), usual.mean()
    rounding = 0.0
    if spread > _TOLERANCE * low:
        unit, n_stretches = (
            10.0 ** np.round(np.log10(spread)),
            n_stretches + len(steps) - len(usual),
        )
        n_short, n_long = (np.sum(abs(usual - size) < 0.01 * unit) for size in (low, low + unit))
        # Steps of one and two units could also be rows that were lost, but those come at random.
        least_long = max(_PATTERN * n_stretches, len(usual) / 5) if low < 1.5 * unit else _PATTERN
        is_rounded = n_short + n_long == len(usual) and n_short >= _PATTERN and n_long >= least_long
        if is_rounded and np.ptp(np.cumsum(usual - step)) <= 1.5 * unit * n_stretches:
            rounding = float(unit)
        # If most steps are far below the mean, rows come in bursts and none are lost.
        elif (median := np.quantile(usual, 0.5, method="lower")) > step / 2:
            step = usual.sum() / np.rint(usual / median).sum()
    # Of the steps that the times cannot tell apart, take the roundest, as a step or as a rate.
    doubt = min(spread, step / 2) * n_stretches / len(usual)
    doubt = min(doubt, _TOLERANCE * step / 2) + 1e-9 * step
    for digits in range(1, 9):
        guesses = float(f"{step:.{digits}g}"), 1 / float(f"{1 / step:.{digits}g}")
        if abs((guess := min(guesses, key=lambda one: abs(one - step))) - step) <= doubt:
            return guess, rounding
    return float(step), rounding


@dataclass
class Stretch:
    """Rows of one recording, with `times` that rise and their `places` among all the rows."""

    case: int
    times: Floats
    values: Floats
    places: Indices

    def __getitem__(self, rows: slice | NDArray[Any]) -> Self:
        return replace(
            self, times=self.times[rows], values=self.values[:, rows], places=self.places[rows]
        )


def stretches_of(rows: Rows) -> list[Stretch]:
    """Return each recording, with no time twice."""
    whole = Stretch(0, rows.elapsed(), rows.values, np.arange(len(rows.order)))
    return [
        _without_repeats(replace(whole[start:stop], case=case), rows)
        for case, (start, stop) in enumerate(pairwise(rows.offsets.tolist()))
    ]


def refuse_mixed_rows(rows: Rows) -> None:
    """Refuse what `stretches_of` does: rows of several sensors that nothing keeps apart."""
    if (rows.times.values[1:] == rows.times.values[:-1]).any():
        stretches_of(rows)


def _without_repeats(stretch: Stretch, rows: Rows) -> Stretch:
    """Average the odd rows that share a time, or spread them out if the clock is too coarse."""
    times, values = stretch.times, stretch.values
    if not len(ties := np.flatnonzero(times[1:] == times[:-1])):
        return stretch
    firsts = np.delete(np.arange(len(times)), ties + 1)
    n_differing = (abs(values[:, ties] - values[:, ties + 1]) > 0).any(axis=0).sum()
    if n_differing < max(_PATTERN, len(times) / 5):
        is_known = ~np.isnan(values)
        sums = np.add.reduceat(np.where(is_known, values, 0), firsts, axis=1)
        with np.errstate(invalid="ignore"):
            return replace(stretch[firsts], values=sums / np.add.reduceat(is_known, firsts, axis=1))
    counts = np.diff(firsts, append=len(times))
    _check_one_logger(rows, stretch.places, ties, counts)
    ticks = np.diff(times[firsts], append=np.inf)
    tick = np.quantile(ticks[:-1], 0.5, method="lower")
    # A logger starts and stops in the middle of a tick, so those ticks have fewer rows.
    is_last = ticks > 1.5 * tick
    is_first = np.append(True, is_last[:-1]) & ~is_last
    is_whole = ~is_first & ~is_last
    usual = tick / (counts[is_whole].mean() if is_whole.any() else counts.max())
    steps = np.where(is_whole, ticks / counts, np.minimum(usual, ticks / counts))
    starts = times[firsts] + np.where(is_first, ticks - counts * steps, 0)
    ranks = np.arange(len(times)) - np.repeat(firsts, counts)
    return replace(stretch, times=np.repeat(starts, counts) + ranks * np.repeat(steps, counts))


def _check_one_logger(rows: Rows, places: Indices, ties: Indices, counts: Indices) -> None:
    """Refuse rows with the same time unless one logger wrote them, one after another."""
    order, fault = rows.order[places], "has many rows with the same time"
    if len(counts) == 1 or (np.diff(order) < 0).sum() > len(counts) / 2:
        raise rows.error(places[ties[0] + 1], f"{fault}, in no known order. {_WAYS_ON}")
    part, start = rows.tables.locate(order[0])
    ties = ties[:1000]
    columns = dict(zip(rows.channels, rows.values[:, places[: ties[-1] + 2]], strict=True))
    positions = np.clip(order[: ties[-1] + 2] - order[0] + start, 0, len(part.lines) - 1)
    for name in part.names:
        if (
            name not in columns
            and not part.holds_numbers(name)
            and len({*part.first_cells(name)}) < 9
        ):
            columns[name] = part.words(name)[0][positions]
    for name, column in columns.items():
        takes_turns = (abs(column[ties] - column[ties + 1]) > 0).mean() > 0.9
        if takes_turns and len(np.unique(column)) <= min(int(counts.max()), 8):
            fault += f", which column {name!r} tells apart. Pass it as kind, or as part of id"
            raise rows.error(places[ties[0] + 1], fault)


@dataclass
class Grid:
    """Regular times. `usual` is the step of the rows, and `rounding` the unit of their times."""

    step: float
    usual: float
    rounding: float
    max_gap: float | None = None

    @classmethod
    def fitted_to(cls, stretches: list[Stretch], rows: Rows) -> Self:
        """Take the step of the middle row, among the longest recordings."""
        estimates = []
        for stretch in sorted(stretches, key=lambda one: -len(one.times))[:25]:
            times = stretch.times
            if rows.request.kind is not None:
                # The kinds may take turns, so the fullest channel sets the pace.
                times = times[max(~np.isnan(stretch.values), key=np.sum)]
            if len(times) > 1:
                estimates.append((*_estimate_step(np.diff(times)), len(times)))
        steps, roundings, lengths = np.array(sorted(estimates) or [(1, 0, 1)], float).T
        middle = np.searchsorted(np.cumsum(lengths), lengths.sum() / 2)
        # The longest of those that agree with it has measured the step best.
        best = np.argmax(lengths * (abs(steps - steps[middle]) <= _TOLERANCE * steps[middle]))
        return cls(float(steps[best]), float(steps[best]), float(roundings[best]))

    def gaps(self, times: Floats) -> tuple[Indices, float]:
        """Return the positions of the times that follow too long a gap, and the limit."""
        steps = np.diff(times)
        limit = self.max_gap or max(_MAX_GAP_IN_STEPS * self.usual, self.step)
        if not self.max_gap and len(steps) >= _MAX_GAP_IN_STEPS and steps.max() > limit:
            # A slow sensor has its own idea of a gap.
            limit = max(limit, _MAX_GAP_IN_STEPS * float(np.quantile(steps, 0.5, method="lower")))
        return np.flatnonzero(steps > limit + _TOLERANCE * self.usual) + 1, limit

    def ensure_room(self, stretches: list[Stretch]) -> None:
        """Refuse a step so fine that the result cannot fit in memory."""
        span = sum(float(one.times[-1] - one.times[0]) for one in stretches)
        n_bytes = 8.0 * (len(stretches[0].values) + 4) * span / self.step
        runtime.ensure_fits(n_bytes, f"a grid with a step of {self.step:g}")

    def sample(self, stretch: Stretch) -> Stretch:
        """Interpolate linearly from the first time on. A point takes its nearest row's place."""
        times = stretch.times
        grid = times[0] + np.arange(len(times)) * self.step
        places, values = stretch.places, stretch.values
        rounding = 2 * self.rounding if self.step == self.usual else 0
        if abs(times - grid).max() <= max(_TOLERANCE * self.step, rounding):
            if not np.isnan(values).any():
                return replace(stretch, times=grid)
            times = grid
        else:
            count = int((times[-1] - times[0]) / self.step + _TOLERANCE) + 1
            grid = times[0] + np.arange(count) * self.step
            places = places[np.rint(np.interp(grid, times, np.arange(len(times)))).astype(np.intp)]
        values = np.array([self._channel(grid, times, channel) for channel in values])
        return Stretch(stretch.case, grid, values, places)

    def _channel(self, grid: Floats, times: Floats, values: Floats) -> Floats:
        """Interpolate one channel, which stays NaN where it is blank for too long."""
        if (is_known := ~np.isnan(values)).all():
            return np.interp(grid, times, values)
        if not is_known.any():
            return np.full(len(grid), np.nan)
        known = times[is_known]
        _, limit = self.gaps(known)
        filled = np.interp(grid, known, values[is_known])
        edges, slack = np.concatenate([times[:1], known, times[-1:]]), _TOLERANCE * self.usual
        for at in np.flatnonzero(np.diff(edges) > limit + slack):
            start = 0 if at == 0 else np.searchsorted(grid, edges[at] + slack)
            stop = None if at == len(known) else np.searchsorted(grid, edges[at + 1] - slack)
            filled[start:stop] = np.nan
        return filled
