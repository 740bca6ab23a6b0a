"""The training series with their index, and the searches that run on them."""

from dataclasses import dataclass, field
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from tsrust._distance.warping import Warping
from tsrust._native import neighbors, pairwise, runtime
from tsrust._runtime.parallel import map_ranges
from tsrust._runtime.threads import Run, count_threads
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection

# window="auto" tries 0, 1 / N_STEPS, ..., 1.
N_STEPS = 100
# A smaller search runs on one thread, and merely counting the cores would add a third to its time.
_CELLS_WORTH_THREADS = 40_000_000


class Request(NamedTuple):
    """What a search looks for. Without distances, neighbours come in the training set's order."""

    k: int
    warping: Warping
    with_distances: bool


class Found(NamedTuple):
    """The distances and training cases of neighbours, each of shape (n_rows, k)."""

    distances: Floats
    cases: Indices


@dataclass(eq=False)
class TrainingSet:
    """Series that can be searched. The index is not pickled: it is quicker to build again."""

    series: Collection
    _index: neighbors.Index | None = None
    _building: Lock = field(default_factory=Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.series,)

    def index(self, run: Run) -> neighbors.Index:
        """Return the index, which is built on first use: once, though a worker has many threads."""
        if self._index is None:
            with self._building:
                self._index = self._index or neighbors.Index(self.series, Run(run.n_threads))
        return self._index

    def check_suits(self, warping: Warping) -> None:
        """Refuse a metric whose parameters do not suit the channels or the longest series."""
        case = int(np.diff(self.series.offsets).argmax())
        pairwise.distance_matrix(
            self.series.slice(case, case + 1), None, np.empty((1, 1)), Run(), warping
        )

    def search(self, queries: Collection, request: Request, **options: Any) -> Found:
        """Find the neighbours of each query. `options` are ``n_jobs`` and ``verbose``."""
        n_cells = self.series.values.size * queries.values.size
        if len(queries) == 1 and n_cells < _CELLS_WORTH_THREADS and not options["verbose"]:
            if options["n_jobs"] is not None:
                count_threads(options["n_jobs"])
            return _joined([_search(0, 1, Run(), self, queries, request)], request.k)
        parts = map_ranges(
            _search, len(queries), self, queries, request, unit="series searched", **options
        )
        return _joined([found for _, _, found in parts], request.k)

    def leave_one_out(
        self, k: int, warping: Warping, labels: Indices | None, **options: Any
    ) -> tuple[Found, Indices]:
        """Find each case's neighbours among the others, at every window.

        Returns rows of neighbours, and how many windows each stands for: repeated that often, they
        run through the first case's windows, then the second's. Given `labels`, the rows have no
        distances, and may name other cases with the same labels.
        """
        n_cases = len(self.series)
        runtime.ensure_fits(
            32.0 * n_cases * k * (N_STEPS + 1), f"{k:,} neighbours of {n_cases:,} cases per window"
        )
        settings = (k, warping, N_STEPS)
        ranges = map_ranges(
            _leave_one_out, n_cases, self, settings, labels, unit="series left out", **options
        )
        found, n_windows = zip(*(part for _, _, part in ranges), strict=True)
        return _joined(list(found), k), np.concatenate(n_windows)


def _search(
    start: int, stop: int, run: Run, training: TrainingSet, queries: Collection, request: Request
) -> tuple[Floats, Indices]:
    return training.index(run).search(training.series, queries.slice(start, stop), request, run)


def _leave_one_out(
    start: int,
    stop: int,
    run: Run,
    training: TrainingSet,
    settings: tuple[int, Warping, int],
    labels: Indices | None,
) -> tuple[tuple[Floats, Indices], Indices]:
    return training.index(run).leave_one_out(training.series, (start, stop), settings, labels, run)


def _joined(parts: list[tuple[Floats, Indices]], k: int) -> Found:
    distances, cases = (
        parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
    )
    return Found(distances.reshape(-1, k), cases.reshape(-1, k))
