"""A forest of our own trees, which are grown and read in Rust."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from tsrust._forest.inspection import IntervalSet, NativeCurves, interval_sets
from tsrust._forest.scheme import Layout, Scheme, Tables, Targets
from tsrust._forest.tree import (
    ContinuousIntervalTree,
    FittedClassificationTree,
    FittedTree,
    Tree,
)
from tsrust._native import forest as native
from tsrust._runtime.memory import allocate
from tsrust._runtime.parallel import map_ranges
from tsrust._runtime.threads import Run, local_run
from tsrust._runtime.types import Floats, Labels
from tsrust._series.collection import Collection

# The cases, outputs and values of out-of-bag votes, tree after tree.
type Votes = tuple[NDArray[Any], NDArray[Any], Floats]


class Training(NamedTuple):
    """One call of `fit`, with every parameter checked. `seconds` is a contract's time limit."""

    scheme: Scheme
    series: Collection
    targets: Targets
    classes: Labels | None
    base_estimator: Any
    n_trees: int
    seconds: float | None
    out_of_bag: bool

    def map_trees[Result](
        self, grow: Callable[..., Result], n_jobs: int | None, verbose: object
    ) -> Iterator[Result]:
        """Yield ``grow(start, stop, run, self)`` for ranges that cover the trees, in order."""
        options: dict[str, Any] = {"unit": "trees grown", "n_jobs": n_jobs, "verbose": verbose}
        if self.seconds is None:
            yield from (result for *_, result in map_ranges(grow, self.n_trees, self, **options))
        else:
            # A contract keeps the first trees, by one clock, so it stays on this machine.
            with local_run(self.n_trees, **options) as run:
                result = grow(0, self.n_trees, run, self)
            yield result


class Ensemble(Protocol):
    """The fitted trees of a forest, whatever their kind."""

    layout: Layout

    def __len__(self) -> int: ...

    def predict(self, series: Collection, run: Run) -> Floats:
        """Return the mean of the trees' outputs, of shape (n_cases, n_outputs)."""

    def intervals(self, tree: int) -> list[IntervalSet]:
        """Return one tree's intervals, view by view."""

    def estimator(self, tree: int) -> Any:
        """Return one tree, which reads the columns of its intervals."""

    def importance(self, normalise: bool) -> NativeCurves:
        """Return the gains of all the splits, added up at the points of their intervals."""

    def state(self) -> dict[str, Any]:
        """Return the trees as plain arrays and names, for a model file."""


class NativeEnsemble:
    """Entropy, variance or time series trees.

    `counts` are the intervals drawn from each view. The tables refer to attributes by their
    position in `pool`.
    """

    def __init__(
        self,
        layout: Layout,
        counts: list[int],
        pool: Sequence[str],
        classes: Labels | None,
        template: ContinuousIntervalTree | None,
        tables: Tables,
    ) -> None:
        self.layout, self._counts, self._pool = layout, counts, list(pool)
        self._classes, self._template = classes, template
        self._n_outputs = 1 if classes is None else len(classes)
        self._native = native.Forest(layout, pool, self._n_outputs, tables)
        if classes is not None and not self._native.holds_probabilities():
            raise ValueError("its leaves hold no probabilities")

    @classmethod
    def fit(
        cls, training: Training, n_jobs: int | None, verbose: object
    ) -> tuple[NativeEnsemble, list[Votes]]:
        """Grow the trees, and collect their out-of-bag votes."""
        parts, votes = zip(*training.map_trees(_grow, n_jobs, verbose), strict=True)
        tables = parts[0]
        if len(parts) > 1:
            tables = {name: np.concatenate([part[name] for part in parts]) for name in tables}
        scheme, template = training.scheme, training.base_estimator
        counts = [draws.n_intervals for draws in scheme.draws]
        ensemble = cls(scheme.layout, counts, scheme.pool, training.classes, template, tables)
        return ensemble, list(votes)

    def __reduce__(self) -> tuple[Any, ...]:
        plan = self.layout, self._counts, self._pool
        return type(self), (*plan, self._classes, self._template, self._native.tables())

    def __len__(self) -> int:
        return len(self._native)

    def predict(self, series: Collection, run: Run) -> Floats:
        out = allocate((len(series), self._n_outputs), "prediction")
        self._native.predict(series, out.reshape(-1), run)
        return out

    def intervals(self, tree: int) -> list[IntervalSet]:
        return interval_sets(self.layout, self._counts, self._native.plan(tree))

    def estimator(self, tree: int) -> Any:
        if self._classes is None:
            return FittedTree(self._tree(tree))
        if self._template is None:
            return FittedClassificationTree(self._tree(tree), self._classes)
        return clone(self._template)._adopt(self._tree(tree), self._classes)

    def importance(self, normalise: bool) -> NativeCurves:
        return self._native.importance(normalise)

    def state(self) -> dict[str, Any]:
        return {
            "tables": self._native.tables(),
            "attributes": self._pool,
            "n_intervals": self._counts,
        }

    def _tree(self, tree: int) -> Tree:
        n_columns, tables = self._native.tree(tree)
        return Tree(n_columns, self._n_outputs, tables)


def _grow(start: int, stop: int, run: Run, training: Training) -> tuple[Tables, Votes]:
    grid = None if training.base_estimator is None else training.base_estimator._grid()
    return native.fit_forest(start, stop, training, grid, run)
