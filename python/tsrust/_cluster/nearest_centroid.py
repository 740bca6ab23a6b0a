"""The nearest centroid classifier."""

import sys
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from tsrust._cluster.centres import CentreModel, all_distances, nearest_centres
from tsrust._distance.groups import AveragedMetric, Groups
from tsrust._estimator.base import SeriesClassifier
from tsrust._estimator.calibration import inverse_temperature
from tsrust._estimator.isolation import all_or_nothing
from tsrust._estimator.targets import as_sample_weight, class_weights, encode_labels
from tsrust._runtime.parameters import check_real
from tsrust._runtime.types import CollectionLike, Floats, Labels
from tsrust._series.collection import Collection

# The temperature is sought from this many mean margins downwards.
_HIGHEST_TEMPERATURE = 4.0


class NearestCentroid(SeriesClassifier, CentreModel):
    """Classify series by the nearest of the classes' averages under an elastic distance.

    The model is one `tsrust.average` for each class, so it is small, quick and easy to look at.
    It suits classes that each have one shape. Series may have any number of channels and differ in
    length.

    Parameters
    ----------
    metric : {"dtw", "adtw", "wdtw", "msm", "twe"}, default="dtw"
        The distance. See `tsrust.distance`.
    metric_params : dict, optional
        The metric's own parameters, such as ``{"c": 0.5}`` for MSM.
    window : float, default=1.0
        The band's radius, as a fraction of the longer series; 1 is no band.
    radius : int, optional
        The band's radius in time points, in place of `window`.
    independent : bool, default=False
        Whether to align each channel alone and add the distances.
    class_weight : "balanced" or dict, optional
        A factor for the probability of each class. A class has one centroid whatever its size, so
        the model is "balanced" already.
    n_jobs : int, optional
        The number of threads. The default is every core.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted. A class whose series all have weight zero is left out.
    temperature_ : float
        How much further away a centroid must be for its class to be *e* times less probable. It
        is fitted to the training series.
    n_channels_ : int
        The number of channels in every series.

    Examples
    --------
    >>> from tsrust import NearestCentroid
    >>> X = [[0, 1, 2, 3], [0, 0, 2], [3, 2, 0], [3, 3, 1, 1, 0]]
    >>> model = NearestCentroid().fit(X, ["up", "up", "down", "down"])
    >>> print(model.predict([[0, 1, 1, 3], [4, 1]]))
    ['up' 'down']
    """

    temperature_: float
    _factors_: Floats

    def __init__(
        self,
        *,
        metric: AveragedMetric = "dtw",
        metric_params: dict[str, Any] | None = None,
        window: float = 1.0,
        radius: int | None = None,
        independent: bool = False,
        class_weight: Literal["balanced"] | dict[Any, float] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.metric = metric
        self.metric_params = metric_params
        self.window = window
        self.radius = radius
        self.independent = independent
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def centroids_(self) -> Floats | list[Floats]:
        """The averages: 2-D if `X` was, and otherwise 3-D, or a list if their lengths differ."""
        return self._unpacked_centres()

    @all_or_nothing
    def fit(self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Average the series of each class.

        Parameters
        ----------
        X : collection of series
            An array of shape (n_cases, n_timepoints) or (n_cases, n_channels, n_timepoints), or a
            list of series.
        y : array-like of shape (n_cases,)
            Their labels: strings or whole numbers.
        sample_weight : array-like of shape (n_cases,), optional
            How many times each series counts in its class.

        Returns
        -------
        self
            The fitted classifier.
        """
        series, warping = self._fit_input(X), self._warping()
        classes, codes = encode_labels(y, len(series))
        groups = Groups.of(series, as_sample_weight(sample_weight, len(series)), codes)
        self.classes_, groups.bounds = classes[np.diff(groups.bounds) > 0], np.unique(groups.bounds)
        self._factors_ = self._class_factors()
        self._centres_ = groups.averages(groups.means(), warping, **self._options())
        self.temperature_ = self._fit_temperature(groups)
        return self

    def predict(self, X: CollectionLike) -> Labels:
        """Predict the class of each series.

        Parameters
        ----------
        X : collection of series
            The cases.

        Returns
        -------
        ndarray of shape (n_cases,)
            The class of the nearest centroid or, under `class_weight`, the most probable one.
        """
        series, warping = self._new_input(X), self._warping()
        if (self._factors_ != self._factors_[0]).any():
            return self.classes_[self._log_odds(series).argmax(axis=1)]
        found = nearest_centres(series, self._centres_, warping, exact=False, **self._options())
        return self.classes_[found[1]]

    def predict_proba(self, X: CollectionLike) -> Floats:
        """Give each class a probability that falls with the distance from its centroid.

        Parameters
        ----------
        X : collection of series
            The cases.

        Returns
        -------
        ndarray of shape (n_cases, n_classes)
            Rows that sum to 1, with columns ordered as `classes_`.
        """
        probabilities: Floats = softmax(self._log_odds(self._new_input(X)), axis=1)
        return probabilities

    def _log_odds(self, series: Collection) -> Floats:
        distances = all_distances(series, self._centres_, self._warping(), **self._options())
        distances[:, self._factors_ == 0] = np.inf
        with np.errstate(divide="ignore", over="ignore"):
            return np.log(self._factors_) - _margins(distances) / self.temperature_

    def _class_factors(self) -> Floats:
        n_classes = len(self.classes_)
        given = {} if self.class_weight is None else self.class_weight
        factors = class_weights(given, self.classes_, np.arange(n_classes), np.ones(n_classes))
        if not factors.any():
            raise ValueError("class_weight is zero for every class; some weight must be positive.")
        return factors

    def _fit_temperature(self, groups: Groups) -> float:
        """Fit the probabilities to the training series, with equal weight for each class."""
        options: dict[str, Any] = {"n_jobs": self.n_jobs, "verbose": False}
        margins = _margins(all_distances(groups.series, self._centres_, self._warping(), **options))
        if not (largest := margins.max()):
            return 1.0
        codes = np.arange(len(self.classes_)).repeat(np.diff(groups.bounds))
        weights = groups.weights / np.bincount(codes, groups.weights)[codes]
        margins /= largest
        highest = _HIGHEST_TEMPERATURE * np.average(margins.mean(axis=1), weights=weights)
        share = highest / inverse_temperature(-margins / highest, codes, weights)
        return min(max(float(share) * float(largest), sys.float_info.min), sys.float_info.max)

    def _state(self) -> dict[str, Any]:
        own = {"classes": self.classes_, "factors": self._factors_}
        return super()._state() | own | {"temperature": self.temperature_}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        n_classes = len(self._centres_)
        self.classes_ = encode_labels(state["classes"], n_classes)[0]
        if not np.array_equal(self.classes_, state["classes"]):
            raise ValueError("its classes are not sorted and distinct")
        factors = as_sample_weight(state["factors"], n_classes)
        if factors is None:
            raise ValueError("its classes have no weights")
        self._factors_ = factors
        self.temperature_ = check_real("temperature", state["temperature"], 0, above_low=True)


def _margins(distances: Floats) -> Floats:
    """Return how much further each centroid is than the nearest."""
    margins: Floats = distances - distances.min(axis=1, keepdims=True)
    return margins
