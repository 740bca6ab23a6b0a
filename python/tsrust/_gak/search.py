"""Choosing C and sigma by cross-validation, with few kernel matrices.

Every sigma costs a kernel matrix, and every C next to nothing. So the search starts from the
distance between two training series, near which the best sigma nearly always lies, and moves on
only while that pays. The constants were chosen on random splits of the UCR and UEA archives.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tsrust._distance.dtw import dtw_matrix
from tsrust._gak.model_kernel import ModelKernel
from tsrust._gak.training import TrainingSet
from tsrust._native import data
from tsrust._runtime.memory import allocate
from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats
from tsrust._series.collection import Collection

# A larger C must score this much more than the last, since it takes longer to solve for.
_COST_PENALTY = 0.001
# Sigma is doubled or halved again only after a gain of this much, and only so many times.
_CLEAR_GAIN = 0.03
_MAX_STEPS = 4
# Channels, or distances between series, that differ by this factor are on different scales.
_OTHER_SCALE = 8
# A larger training set is tuned on a sample of at least half this size.
_MAX_CASES = 1000


class Choice(NamedTuple):
    """A kernel, its matrix of the training cases, and a C in the solver's units."""

    kernel: ModelKernel
    gram: Floats
    cost: float


def choose(
    series: Collection,
    training: TrainingSet,
    kernel: ModelKernel,
    cost: float | None,
    *,
    tune_sigma: bool,
    n_threads: int,
    verbose: bool,
) -> Choice:
    """Find the best C, unless `cost` fixes it, and with `tune_sigma` the best kernel too."""
    n_cases = len(training.cases)
    # This comes first, so that a set that is too large is refused at once.
    gram = allocate((n_cases, n_cases), "kernel matrix")
    if tune_sigma or cost is None:
        step = math.ceil(n_cases / _MAX_CASES)
        sample = training.sample(step) if step > 1 else training
        search = _Search(series.take(sample.cases), sample, cost, n_threads, verbose)
        if tune_sigma:
            search.tune_sigma(kernel)
        else:
            search.score(kernel)
        if len(sample.cases) == n_cases:
            return search.best
        kernel, _, cost = search.best
    kernel.fill_gram(series.take(training.cases), gram, n_threads=n_threads, verbose=verbose)
    return Choice(kernel, gram, cost)


class _Search:
    """Scores kernels on one set of cases, and remembers the best."""

    best: Choice

    def __init__(
        self,
        series: Collection,
        training: TrainingSet,
        cost: float | None,
        n_threads: int,
        verbose: bool,
    ) -> None:
        self.series, self.training = series, training
        self.run, self.verbose = Run(n_threads), verbose
        mean_weight = float(training.weights.mean())
        self.costs = [c / mean_weight for c in training.COSTS] if cost is None else [cost]
        self.best_score = -math.inf

    def score(self, kernel: ModelKernel) -> float:
        """Return the score of `kernel` with the C that suits it."""
        gram = allocate((len(self.series),) * 2, "kernel matrix")
        kernel.fill_gram(self.series, gram, n_threads=self.run.n_threads, verbose=self.verbose)
        scores = self.training.cross_validate(gram, self.costs, self.run)
        # Rounded, or ties would be broken by the last bits, which depend on the units of the data.
        scores = (scores - _COST_PENALTY * np.arange(len(scores))).round(9)
        score = float(scores.max())
        if score > self.best_score or not hasattr(self, "best"):
            self.best_score, self.best = score, Choice(kernel, gram, self.costs[scores.argmax()])
        return score

    def tune_sigma(self, kernel: ModelKernel) -> None:
        """Try the typical distance and its half, then go on in the direction that scores better."""
        distances = {}
        for scales in self._channel_scalings():
            scaled = replace(kernel, channel_scales=scales)
            distances[scales] = _, typical, _ = self._distances(scaled)
            self.score(replace(scaled, sigma=typical))
        kernel, whole = self.best.kernel, self.best_score
        near, typical, far = distances[kernel.channel_scales]

        def score(sigma: float) -> float:
            return self.score(replace(kernel, sigma=sigma))

        half = score(typical / 2)
        sigma, factor = (typical, 2.0) if whole > half else (typical / 2, 0.5)
        gain, last = abs(whole - half), max(whole, half)
        for _ in range(_MAX_STEPS):
            if gain < _CLEAR_GAIN:
                break
            sigma *= factor
            gain = score(sigma) - last
            last += gain
        # Most series may be mere noise beside a few events, or a few quiet among loud ones.
        if far > typical * _OTHER_SCALE:
            score(far / 2)
        if near < typical / _OTHER_SCALE:
            score(near)

    def _channel_scalings(self) -> list[tuple[float, ...] | None]:
        """Return the channels' scales to try: as given and, if they differ widely, equalised."""
        extremes = data.channel_extremes(self.series, self.run)
        moments = data.channel_moments(self.series, self.run)
        deviations = [
            d * (low < high) for (_, d), (low, high) in zip(moments, extremes, strict=True)
        ]
        widest = max(deviations) or 1.0
        scales = tuple(deviation / widest or 1.0 for deviation in deviations)
        return [None, scales] if min(scales) < 1 / _OTHER_SCALE else [None]

    def _distances(self, kernel: ModelKernel) -> list[float]:
        """Return a small, the median and a large Euclidean distance between training series."""
        series = kernel.prepare(self.series, self.run)
        distances = dtw_matrix(series, radius=0, n_jobs=self.run.n_threads)
        distances = np.sort(distances[distances > 0])
        if not len(distances):
            return [1.0] * 3
        return [float(distances[int(share * len(distances))]) for share in (0.05, 0.5, 0.99)]
