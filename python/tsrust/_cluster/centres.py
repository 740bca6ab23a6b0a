"""What k-means and the nearest centroid classifier share: centres, and distances to them."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from tsrust._distance.groups import AveragedMetric, check_averaged_warping
from tsrust._distance.matrix import pairwise_matrix
from tsrust._distance.warping import Warping
from tsrust._estimator.base import SeriesPredictor
from tsrust._native import neighbors
from tsrust._runtime.parallel import map_ranges
from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection


class CentreModel(SeriesPredictor):
    """A model that gives each series to the nearest of some centres."""

    metric: AveragedMetric
    metric_params: dict[str, Any] | None
    window: float
    radius: int | None
    independent: bool
    n_jobs: int | None
    verbose: bool

    _centres_: Collection

    def _warping(self) -> Warping:
        settings = self.metric_params, self.window, self.radius, self.independent
        return check_averaged_warping(self.metric, *settings)

    def _options(self) -> dict[str, Any]:
        return {"n_jobs": self.n_jobs, "verbose": self.verbose}

    def _unpacked_centres(self) -> Floats | list[Floats]:
        check_is_fitted(self)
        layout = self._centres_.layout
        return replace(self._centres_, layout="3d" if layout == "list" else layout).unpack()

    def _state(self) -> dict[str, Any]:
        return {"centres": self._centres_}

    def _restore(self, state: dict[str, Any]) -> None:
        self._centres_ = state["centres"]
        if not isinstance(self._centres_, Collection):
            raise ValueError("it has no centres")
        if self._centres_.n_channels != self.n_channels_:
            raise ValueError("its centres do not have the model's channels")
        self._warping()


def all_distances(
    series: Collection, centres: Collection, warping: Warping, **options: Any
) -> Floats:
    """Return the distance from each series to each centre. `options` go to `map_ranges`."""
    return pairwise_matrix(("distance_matrix", (warping,)), series, centres, out=None, **options)


def nearest_centres(
    series: Collection, centres: Collection, warping: Warping, *, exact: bool, **options: Any
) -> tuple[Floats, Indices]:
    """Return each series' distance, if `exact`, from its nearest centre, and which one that is."""
    arguments = series, centres, (1, warping, exact)
    ranges = map_ranges(_search, len(series), *arguments, unit="series assigned", **options)
    distances, codes = zip(*(found for _, _, found in ranges), strict=True)
    return np.concatenate(distances), np.concatenate(codes)


def _search(
    start: int,
    stop: int,
    run: Run,
    series: Collection,
    centres: Collection,
    request: tuple[int, Warping, bool],
) -> tuple[Floats, Indices]:
    return neighbors.Index(centres, Run()).search(centres, series.slice(start, stop), request, run)
