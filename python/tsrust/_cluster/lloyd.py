"""One run of k-means: choosing the first centres, and Lloyd's rounds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tsrust._cluster.centres import all_distances, nearest_centres
from tsrust._distance.groups import POWERS, Groups
from tsrust._distance.warping import Warping
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection, offsets_of


class Clustering(NamedTuple):
    """Centres, the nearest one to each series, and `Lloyd.spread` of those distances."""

    centres: Collection
    codes: Indices
    spread: float


@dataclass
class Lloyd:
    """The series to cluster, as one group, and how they are compared."""

    members: Groups
    warping: Warping
    n_jobs: int | None

    def random_centres(self, n_clusters: int, rng: np.random.Generator) -> Collection:
        """Draw series by weight, each once while there are enough."""
        # Sorting by these keys draws without replacement (the Gumbel trick).
        order = np.argsort(np.log(self.members.weights) + rng.gumbel(size=len(self.members.series)))
        return self.members.series.take(np.resize(order[::-1], n_clusters))

    def spread_centres(self, n_clusters: int, rng: np.random.Generator) -> Collection:
        """Draw series far from each other: greedy k-means++ (Arthur and Vassilvitskii, 2007)."""
        series, weights = self.members.series, self.members.weights
        cases: list[int] = []
        nearest, odds = np.full(len(series), np.inf), weights
        while len(cases) < n_clusters:
            n_draws = 2 + int(math.log(n_clusters)) if cases else 1
            draws = rng.choice(len(series), n_draws, p=odds / odds.sum())
            distances = all_distances(
                series.take(draws), series, self.warping, n_jobs=self.n_jobs, verbose=False
            )
            outcomes = np.minimum(distances, nearest)
            best = np.argmin([self.spread(outcome) for outcome in outcomes])
            cases.append(draws[best])
            nearest = outcomes[best]
            odds = self._costs(nearest) if nearest.any() else weights
        return series.take(np.array(cases))

    def rounds(self, centres: Collection, tol: float) -> Iterator[Clustering]:
        """Yield the result of each round, until one lowers the inertia by no more than `tol`."""
        last = self._assign(centres)
        while True:
            groups = self.members.regrouped(last.codes, len(centres))
            centres = groups.averages(last.centres, self.warping, n_jobs=self.n_jobs, verbose=False)
            yield (new := self._assign(centres))
            if new.spread >= last.spread * (1 - tol) ** (1 / self._power()):
                return
            last = new

    def spread(self, distances: Floats) -> float:
        """Return the distance that gives the same inertia if all have it, and cannot overflow."""
        mean = self._costs(distances).sum() / self.members.weights.sum()
        return float(distances.max() * mean ** (1 / self._power()))

    def _costs(self, distances: Floats) -> Floats:
        """Return numbers in proportion to each series' part of the inertia."""
        return self.members.weights * (distances / (distances.max() or 1)) ** self._power()

    def _power(self) -> int:
        return POWERS[self.warping[0][0]]

    def _assign(self, centres: Collection) -> Clustering:
        """Find each series' nearest centre. One that gets none moves to the furthest series."""
        series = self.members.series
        while True:
            distances, codes = nearest_centres(
                series, centres, self.warping, exact=True, n_jobs=self.n_jobs, verbose=False
            )
            sizes = np.bincount(codes, minlength=len(centres))
            if sizes.all() or not distances.any():
                return Clustering(centres, codes, self.spread(distances))
            flat, furthest = centres.flat_cases(), int(distances.argmax())
            flat[sizes.argmin()] = series.slice(furthest, furthest + 1).values
            lengths = [len(values) // series.n_channels for values in flat]
            centres = replace(centres, values=np.concatenate(flat), offsets=offsets_of(lengths))
