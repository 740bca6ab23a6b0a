"""A linear model on standardised convolution features, fitted a batch of cases at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tsrust._native import rocket
from tsrust._rocket.blas import combine_rows, ensure_room, gram_matrix, serial_blas
from tsrust._rocket.convolutions import (
    BATCH_SIZE,
    Convolutions,
    Singles,
    feature_table,
    table_of_rows,
)
from tsrust._rocket.ridge import Ridge
from tsrust._rocket.transformers import ConvolutionTransformer
from tsrust._runtime.memory import HoldsArrays, allocate
from tsrust._runtime.threads import Run, local_run
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection

type Mask = NDArray[np.bool_]


@dataclass(eq=False)
class LinearModel(HoldsArrays):
    """Scores of ``scale * (standardised features @ coefficients.T + intercepts)``."""

    transforms: list[Convolutions]
    centers: Singles
    gains: Singles
    coefficients: Singles
    intercepts: Floats
    scale: float = 1.0

    def scores(self, series: Collection, n_jobs: int | None, verbose: object) -> Floats:
        """Return a row of scores for each case."""
        options = {"unit": "series predicted", "n_jobs": n_jobs, "verbose": verbose}
        products: Floats = table_of_rows(_products, series, self, **options)
        return self.scale * (products + self.intercepts)

    def state(self) -> dict[str, Any]:
        """Return the values for a model file."""
        return vars(self) | {"transforms": [transform.parts for transform in self.transforms]}

    @classmethod
    def restore(cls, state: dict[str, Any], n_channels: int, n_outputs: int) -> Self:
        """Rebuild a model from `state`, which may be damaged."""
        transforms = [Convolutions.restore(parts, n_channels) for parts in state["transforms"]]
        width = sum(transform.native.n_features for transform in transforms)

        def checked(name: str, dtype: type, *shape: int) -> Any:
            array = np.array(state[name], order="C")
            if array.dtype != dtype or array.shape != shape or not np.isfinite(array).all():
                raise ValueError(f"its {name} are not finite numbers of shape {shape}")
            return array

        return cls(
            transforms,
            checked("centers", np.float32, width),
            checked("gains", np.float32, width),
            checked("coefficients", np.float32, n_outputs, width),
            checked("intercepts", np.float64, n_outputs),
            float(checked("scale", np.float64)),
        )


def _products(start: int, stop: int, run: Run, series: Collection, model: LinearModel) -> Floats:
    products = allocate((stop - start, len(model.coefficients)), "table of scores")
    natives = [transform.native for transform in model.transforms]
    arrays = model.centers, model.gains, model.coefficients
    rocket.write_scores(natives, *arrays, series.slice(start, stop), products, run)
    return products


class Training(NamedTuple):
    """Distinct cases in random order, with a row of targets and a positive weight for each.

    The penalty is chosen by the errors on the cases that are `judged`.
    """

    series: Collection
    cases: Indices
    targets: Floats
    weights: Floats
    judged: Mask


def fit_model(
    transformers: Sequence[ConvolutionTransformer],
    training: Training,
    seed: int,
    n_jobs: int | None,
    verbose: object,
) -> tuple[LinearModel, Floats]:
    """Return the model, and each case's scores from a model that has not seen it.

    The first batch gets an exact ridge. Each later one gets a ridge on what the steps before it
    left unexplained, and the model is the mean of the steps, which averages out their noise.
    """
    n_cases = len(training.cases)
    is_batched = n_cases > BATCH_SIZE
    left_out = allocate(training.targets.shape, "table of scores")
    progress = local_run(
        n_cases, unit="series learned", n_jobs=n_jobs, verbose=verbose and is_batched
    )
    with serial_blas(), progress as run:
        first = training.series.take(training.cases[:BATCH_SIZE])
        transforms = [
            transformer._draw(first, (seed + place) % 2**64, run.n_threads)
            for place, transformer in enumerate(transformers)
        ]
        says = [transformer._say for transformer in transformers]
        steps = None
        for start in range(0, n_cases, BATCH_SIZE):
            batch = slice(start, start + BATCH_SIZE)
            series = training.series.take(training.cases[batch]) if start else first
            table = feature_table(transforms, series, n_jobs, verbose and not is_batched)
            steps = steps or _Steps(transforms, says, table, left_out.shape[1], run.n_threads)
            left_out[batch] = steps.learn(
                table, training.targets[batch], training.weights[batch], training.judged[batch]
            )
            del table
            if run.progress:
                run.progress(start + len(series))
    assert steps is not None
    return steps.mean, left_out


class _Steps:
    """The latest model and the mean of all so far. The first batch sets scales and penalty.

    Each table is standardised in place: the first by the constructor, and the others by `learn`.
    """

    def __init__(
        self,
        transforms: list[Convolutions],
        says: list[float],
        table: Singles,
        n_outputs: int,
        n_threads: int,
    ) -> None:
        self._natives, self._run = [transform.native for transform in transforms], Run(n_threads)
        centers, gains = rocket.fit_and_standardize(self._natives, table, self._run)
        ends = accumulate((native.n_features for native in self._natives), initial=0)
        # A transform's say is shared among its features, however many of them vary.
        self._blocks = [
            (range(start, stop), say / max(int(np.count_nonzero(gains[start:stop])), 1))
            for say, (start, stop) in zip(says, pairwise(ends), strict=True)
        ]
        zeros = allocate((n_outputs, len(gains)), "table of coefficients", np.float32)
        zeros.fill(0)
        self.mean = LinearModel(transforms, centers, gains, zeros, np.zeros(n_outputs))
        self._latest, self._n_seen, self._penalty = replace(self.mean), 0, 0.0

    def learn(self, table: Singles, targets: Floats, weights: Floats, judged: Mask) -> Floats:
        """Take a step on one batch, and return its leave-one-out scores."""
        mean, latest, n_threads = self.mean, self._latest, self._run.n_threads
        ensure_room(table, n_threads)
        if self._n_seen:
            rocket.standardize(self._natives, mean.centers, mean.gains, table, self._run)
        old_mean, old_latest = (
            table @ model.coefficients.T + model.intercepts if self._n_seen else 0.0
            for model in (mean, latest)
        )
        ridge = Ridge(gram_matrix(table, self._blocks, n_threads), targets - old_latest, weights)
        step = ridge.solve(self._penalty) if self._n_seen else ridge.search(weights * judged)
        self._penalty = step.penalty
        change = combine_rows(step.duals, table, self._blocks, n_threads)
        latest.coefficients = latest.coefficients + change
        latest.intercepts = latest.intercepts + step.intercepts

        self._n_seen += len(table)
        share = len(table) / self._n_seen
        mean.coefficients += share * (latest.coefficients - mean.coefficients)
        mean.intercepts += share * (latest.intercepts - mean.intercepts)
        return old_mean + share * (old_latest + step.left_out - old_mean)
