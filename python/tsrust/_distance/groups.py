"""Weighted groups of series, and their averages."""

from dataclasses import dataclass, replace
from itertools import pairwise as consecutive
from typing import Any, Literal, Self

import numpy as np

from tsrust._distance.warping import Warping, check_warping
from tsrust._native import average, data, pairwise
from tsrust._runtime.memory import HoldsArrays
from tsrust._runtime.parallel import map_ranges
from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection, offsets_of

type AveragedMetric = Literal["dtw", "adtw", "wdtw", "msm", "twe"]

# An average lowers the sum of the distances to this power: the sum that their paths add up.
POWERS = {"dtw": 2, "adtw": 2, "wdtw": 2, "msm": 1, "twe": 1}
# The default of `average`.
_MOST_ROUNDS = 30


def check_averaged_warping(metric: object, *settings: object) -> Warping:
    """Do what `check_warping` does, for a metric that has an average."""
    warping = check_warping(metric, *settings)
    if metric not in POWERS:
        raise ValueError(
            f"The metric {metric!r} leaves points unmatched, so it has no average. Use one of "
            f"{', '.join(map(repr, POWERS))}, or give distance_matrix to a method that needs no "
            "averages, such as k-medoids."
        )
    return warping


@dataclass(eq=False)
class Groups(HoldsArrays):
    """Distinct series with positive weights. Group ``g`` is ``bounds[g]:bounds[g + 1]``."""

    series: Collection
    weights: Floats
    bounds: Indices

    @classmethod
    def of(cls, series: Collection, weights: Floats | None, codes: Indices | None = None) -> Self:
        """Group series by their `codes`, in an order that depends on their values alone.

        Copies of a series become one with their total weight, and the largest weight given
        becomes 1. So shuffling the cases, or repeating one in place of a weight, changes nothing.
        """
        weights = np.ones(len(series)) if weights is None else weights / weights.max()
        codes = np.zeros(len(series), np.intp) if codes is None else codes
        keys = codes * len(series) + pairwise.content_ranks(series)
        _, cases, places = np.unique(keys, return_index=True, return_inverse=True)
        totals = np.bincount(places, weights)
        cases, totals = cases[totals > 0], totals[totals > 0]
        sizes = np.bincount(codes[cases], minlength=codes.max() + 1)
        return cls(series.take(cases), totals, offsets_of(sizes))

    def regrouped(self, codes: Indices, n_groups: int) -> Groups:
        """Return the same series in other groups, some of which may be empty."""
        cases, sizes = np.argsort(codes, kind="stable"), np.bincount(codes, minlength=n_groups)
        return Groups(self.series.take(cases), self.weights[cases], offsets_of(sizes))

    def means(self) -> Collection:
        """Return each group's plain mean, after stretching its series to their median length."""
        means = []
        for first, end in consecutive(self.bounds.tolist()):
            members, weights = self.series.slice(first, end), self.weights[first:end]
            length = np.quantile(members.lengths, 0.5, weights=weights, method="inverted_cdf")
            values = data.Transform.resample(int(length)).apply(members, Run())[0]
            rows = values.reshape(len(members), -1)
            rows *= (weights / weights.sum())[:, None]
            means.append(rows.sum(axis=0))
        lengths = [len(mean) // self.series.n_channels for mean in means]
        return replace(self.series, values=np.concatenate(means), offsets=offsets_of(lengths))

    def averages(self, starts: Collection, warping: Warping, **options: Any) -> Collection:
        """Return each group's average. `options` are ``n_jobs`` and ``verbose``."""
        arguments = self, starts, warping
        ranges = map_ranges(_averages, len(starts), *arguments, unit="averages found", **options)
        return replace(starts, values=np.concatenate([values for _, _, values in ranges]))


def _averages(
    start: int,
    stop: int,
    run: Run,
    groups: Groups,
    starts: Collection,
    warping: Warping,
) -> Floats:
    if progress := run.progress:
        run = Run(run.n_threads, lambda n_rounds: progress(n_rounds // _MOST_ROUNDS))
    own = groups.series, groups.weights, groups.bounds[start : stop + 1]
    return average.averages(own, starts.slice(start, stop), warping, _MOST_ROUNDS, run)[0]
