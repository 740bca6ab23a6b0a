"""The k-NN regressor."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import r2_score

from tsrust._distance.warping import MetricName
from tsrust._estimator.base import SeriesRegressor
from tsrust._estimator.isolation import all_or_nothing
from tsrust._estimator.targets import as_targets
from tsrust._neighbors.base import BaseKNN
from tsrust._neighbors.search import Found
from tsrust._neighbors.weights import Weighting, weigh
from tsrust._runtime.types import CollectionLike, Floats, Indices
from tsrust._series.collection import Collection


class KNNRegressor(SeriesRegressor, BaseKNN):
    """Predict the mean target of a series' nearest neighbours under an elastic distance.

    The search is exact. Series may have any number of channels and differ in length.

    Parameters
    ----------
    k : int, default=1
        The number of neighbours. Among equal distances, earlier training series come first.
    weighting : "distance" or callable, optional
        The weight of a neighbour in the mean, as in `KNNClassifier`.
    metric : {"dtw", "adtw", "wdtw", "msm", "twe", "erp", "lcss"}, default="dtw"
        The distance. See `tsrust.distance`.
    metric_params : dict, optional
        The metric's own parameters, such as ``{"c": 0.5}`` for MSM.
    window : float or "auto", default=1.0
        The band's radius, as a fraction of the longer series; 1 is no band. "auto" picks the
        smallest of 0, 0.01, ..., 1 with the best leave-one-out R².
    radius : int, optional
        The band's radius in time points, in place of `window`.
    independent : bool, default=False
        Whether to align each channel alone and add the distances.
    n_jobs : int, optional
        The number of threads. The default is every core.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    y_ : ndarray of shape (n_cases,)
        The training targets.
    n_channels_ : int
        The number of channels in every series.
    window_ : float
        The window that "auto" chose.
    window_scores_ : ndarray of shape (101,)
        The leave-one-out R² at each window that "auto" tried.

    Examples
    --------
    >>> from tsrust import KNNRegressor
    >>> model = KNNRegressor(k=2).fit([[0, 1, 0], [0, 2, 2, 0], [0, 9, 0]], [10, 20, 90])
    >>> model.predict([[0, 0, 1.5, 0]])
    array([15.])
    """

    def __init__(
        self,
        k: int = 1,
        *,
        weighting: Weighting = None,
        metric: MetricName = "dtw",
        metric_params: dict[str, Any] | None = None,
        window: float | Literal["auto"] = 1.0,
        radius: int | None = None,
        independent: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.k = k
        self.weighting = weighting
        self.metric = metric
        self.metric_params = metric_params
        self.window = window
        self.radius = radius
        self.independent = independent
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: CollectionLike, y: ArrayLike) -> Self:
        """Keep a copy of the training series, index them, and learn the window if asked to.

        Parameters
        ----------
        X : collection of series
            An array of shape (n_cases, n_timepoints) or (n_cases, n_channels, n_timepoints), or a
            list of series.
        y : array-like of shape (n_cases,)
            Their targets.

        Returns
        -------
        self
            The fitted regressor.
        """
        series = self._fit_input(X)
        self.y_ = as_targets(y, len(series))
        self._fit_neighbors(series)
        return self

    def predict(self, X: CollectionLike) -> Floats:
        """Predict the target of each series.

        Parameters
        ----------
        X : collection of series
            The queries.

        Returns
        -------
        ndarray of shape (n_cases,)
            The weighted mean of the neighbours' targets.
        """
        queries = self._new_input(X)
        return self._combine(self._voters(queries), self.weighting, queries)

    def _combine(
        self, found: Found, weighting: Weighting, queries: Collection, owners: Indices | None = None
    ) -> Floats:
        targets, weights = self.y_[found.cases], weigh(found.distances, weighting)
        means: Floats = (weights / weights.sum(axis=1, keepdims=True) * targets).sum(axis=1)
        # Rounding could otherwise move the mean of equal targets off their value.
        return np.clip(means, targets.min(axis=1), targets.max(axis=1), out=means)

    def _score_columns(self, predictions: Floats) -> Floats:
        # R² does not depend on the unit, and in this one no square overflows or underflows.
        unit = np.abs(self.y_).max() or 1.0
        targets = np.broadcast_to(self.y_[:, None] / unit, predictions.shape)
        scores: Floats = r2_score(targets, predictions / unit, multioutput="raw_values")
        return scores

    def _restore(self, state: dict[str, Any]) -> None:
        self.y_ = as_targets(state["y"], len(state["y"]))
        super()._restore(state)
