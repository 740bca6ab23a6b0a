"""Training cases as the solver takes them, and how well a machine predicts held-out ones."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from tsrust._native import pairwise, svm
from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection

_N_FOLDS = 5
# A sample leaves a class this many cases, if it has them: two for each fold.
_MIN_SAMPLED_PER_CLASS = 2 * _N_FOLDS
# A held-out case with this margin counts as mostly right. Plain accuracy has so many ties and so
# much noise on small sets that it chooses worse.
_SAFE_MARGIN = 0.3


def distinct_cases(
    series: Collection, y: NDArray[Any], sample_weight: Floats | None
) -> tuple[Indices, Floats]:
    """Return the cases to solve for and their weights: copies merged, the weightless left out.

    They are sorted by `y` and then by content. So the model does not depend on the order of the
    cases, a weight is the same as a repetition, and no case is validated against its own copy.
    """
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    weighted = np.flatnonzero(weights)
    keys = np.unique(y, return_inverse=True)[1] * len(y) + pairwise.content_ranks(series)
    _, firsts, groups = np.unique(keys[weighted], return_index=True, return_inverse=True)
    return weighted[firsts], np.bincount(groups, weights[weighted]).astype(np.float64)


@dataclass(frozen=True, eq=False)
class TrainingSet(ABC):
    """Distinct cases with some weight, sorted by `y`."""

    # The candidates for C, for a mean weight of 1.
    COSTS: ClassVar[tuple[float, ...]] = (1, 10, 100, 1e3, 1e4)

    # Their positions in the user's data.
    cases: Indices
    weights: Floats
    y: NDArray[Any]

    @property
    @abstractmethod
    def class_sizes(self) -> Indices:
        """The number of cases in each class."""

    @property
    @abstractmethod
    def targets(self) -> Indices | tuple[Floats, float]:
        """What is to be learned, as the binding takes it."""

    @property
    def scale(self) -> tuple[float, float]:
        """The origin and the unit of what the solver predicts, in the units of the user's `y`."""
        return 0.0, 1.0

    @abstractmethod
    def _quality(self, held_out: Floats) -> Floats:
        """Score each row of held-out results. A gain of 0.02 is about 1% of the cases or errors."""

    def sample(self, step: int) -> Self:
        """Return about one case in `step`. Each class keeps its share of the weight."""
        sizes = self.class_sizes
        counts = np.maximum(sizes // step, np.minimum(sizes, _MIN_SAMPLED_PER_CLASS))
        starts = sizes.cumsum() - sizes
        places = np.concatenate(
            [
                start + (2 * np.arange(count) + 1) * size // (2 * count)
                for start, size, count in zip(starts, sizes, counts, strict=True)
                if count
            ]
        )
        weights = self.weights[places] * (sizes.repeat(counts) / counts.repeat(counts))
        weights *= len(places) / len(self.cases)
        return replace(self, cases=self.cases[places], weights=weights, y=self.y[places])

    def cross_validate(self, gram: Floats, costs: list[float], run: Run) -> Floats:
        """Return a score for each of the ascending `costs`, from 5 stratified folds."""
        sizes = self.class_sizes
        # A class of one case cannot be held out, so it is scored where it was trained on.
        folds = np.where(sizes.repeat(sizes) > 1, np.arange(len(gram)) % _N_FOLDS, _N_FOLDS)
        held_out = svm.cross_validate(gram, self.weights, self.targets, costs, folds, _N_FOLDS, run)
        return self._quality(held_out.reshape(len(costs), -1))

    def _mean(self, values: Floats) -> Floats:
        means: Floats = (values * (self.weights / self.weights.sum())).sum(axis=-1)
        return means


@dataclass(frozen=True, eq=False)
class ClassificationSet(TrainingSet):
    """Cases whose `y` numbers their classes from 0."""

    @property
    def class_sizes(self) -> Indices:
        return np.bincount(self.y)

    @property
    def targets(self) -> Indices:
        return self.class_sizes

    def _quality(self, held_out: Floats) -> Floats:
        return self._mean(np.tanh(held_out / _SAFE_MARGIN))


@dataclass(frozen=True, eq=False)
class RegressionSet(TrainingSet):
    """Cases whose `y` is standardised."""

    COSTS = (0.1, *TrainingSet.COSTS)

    origin: float
    unit: float
    # In the units of the user's `y`.
    epsilon: float

    @classmethod
    def standardized(
        cls, cases: Indices, weights: Floats, y: Floats, epsilon: float | None
    ) -> RegressionSet:
        """Standardise `y`, which is sorted. By default `epsilon` follows its spread."""
        # Within [-1, 1], squares neither overflow nor underflow.
        middle, half_range = y[0] / 2 + y[-1] / 2, (y[-1] / 2 - y[0] / 2) or 1.0
        y = (y - middle) / half_range
        mean = np.average(y, weights=weights)
        deviation = np.sqrt(np.average((y - mean) ** 2, weights=weights)) or 1.0
        origin, unit = float(middle + mean * half_range), float(deviation * half_range)
        epsilon = unit / 100 if epsilon is None else epsilon
        return cls(cases, weights, (y - mean) / deviation, origin, unit, epsilon)

    @property
    def class_sizes(self) -> Indices:
        # A regressor has the layout of two classes.
        return np.array([len(self.y), 0], dtype=np.intp)

    @property
    def targets(self) -> tuple[Floats, float]:
        return self.y, self.epsilon / self.unit

    @property
    def scale(self) -> tuple[float, float]:
        return self.origin, self.unit

    def _quality(self, held_out: Floats) -> Floats:
        # The floor keeps errors that are far below the targets' spread from being chased.
        return -np.log(self._mean((held_out - self.y) ** 2) + 1e-6)
