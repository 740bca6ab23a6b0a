"""k-means under an elastic distance."""

import warnings
from dataclasses import replace
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning

from tsrust._cluster.centres import CentreModel, all_distances, nearest_centres
from tsrust._cluster.lloyd import Clustering, Lloyd
from tsrust._distance.groups import POWERS, AveragedMetric, Groups
from tsrust._estimator.isolation import all_or_nothing
from tsrust._estimator.targets import as_sample_weight
from tsrust._runtime.parameters import check_int, check_real, draw_seed
from tsrust._runtime.threads import local_run
from tsrust._runtime.types import CollectionLike, Floats, Indices, RandomStateLike
from tsrust._series.collection import Collection
from tsrust._series.input import as_collection

# The runs that n_init="auto" makes for each way to start, as in scikit-learn.
_AUTOMATIC_RUNS = {"k-means++": 1, "random": 10}


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, CentreModel):
    """Cluster series around their averages under an elastic distance.

    Each round gives every series to its nearest centre, and replaces each centre by the
    `tsrust.average` of its series. A centre that gets none moves to the series furthest from its
    own. Series may have any number of channels and differ in length, and a centre keeps the length
    that it starts with. The order of the series makes no difference.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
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
    init : "k-means++", "random" or collection of series, default="k-means++"
        The first centres: series drawn far from each other, series drawn at random, or these.
    n_init : int or "auto", default="auto"
        How many runs to make, of which the one with the least inertia is kept. "auto" is 10 for
        ``init="random"``, and otherwise 1. Given centres are run once.
    max_iter : int, default=100
        The most rounds in a run.
    tol : float, default=1e-6
        A run stops when a round lowers the inertia by no more than this share of it.
    random_state : int or random generator, optional
        Seeds the first centres.
    n_jobs : int, optional
        The number of threads. The default is every core.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    labels_ : ndarray of shape (n_cases,)
        The cluster of each training series.
    inertia_ : float
        The weighted sum of their squared distances from their centres. MSM and TWE are not
        squared.
    n_iter_ : int
        The number of rounds in the run that was kept.
    n_channels_ : int
        The number of channels in every series.

    Examples
    --------
    >>> from tsrust import KMeans
    >>> X = [[0, 4, 0, 0], [0, 0, 6, 0], [0, -3, 0, 0], [0, 0, -3, 0]]
    >>> model = KMeans(2, init=[X[0], X[2]]).fit(X)
    >>> print(model.labels_, model.inertia_)
    [0 0 1 1] 2.0
    >>> print(model.cluster_centers_[0])
    [[0. 5. 0. 0.]]
    """

    labels_: Indices
    inertia_: float
    n_iter_: int

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: AveragedMetric = "dtw",
        metric_params: dict[str, Any] | None = None,
        window: float = 1.0,
        radius: int | None = None,
        independent: bool = False,
        init: str | CollectionLike = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 100,
        tol: float = 1e-6,
        random_state: RandomStateLike = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.metric_params = metric_params
        self.window = window
        self.radius = radius
        self.independent = independent
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def cluster_centers_(self) -> Floats | list[Floats]:
        """The centres: 2-D if `X` was, and otherwise 3-D, or a list if their lengths differ."""
        return self._unpacked_centres()

    @property
    def _n_features_out(self) -> int:
        return len(self._centres_)

    @all_or_nothing
    def fit(
        self, X: CollectionLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : collection of series
            An array of shape (n_cases, n_timepoints) or (n_cases, n_channels, n_timepoints), or a
            list of series.
        y : ignored
            Accepted for pipelines.
        sample_weight : array-like of shape (n_cases,), optional
            How many times each series counts.

        Returns
        -------
        self
            The fitted model.
        """
        series = self._fit_input(X)
        weights = as_sample_weight(sample_weight, len(series))
        n_clusters = check_int("n_clusters", self.n_clusters, 1)
        if n_clusters > len(series):
            raise ValueError(
                f"n_clusters must be at most the number of series, but n_clusters={n_clusters} "
                f"and n_samples={len(series)}."
            )
        lloyd = Lloyd(Groups.of(series, weights), self._warping(), self.n_jobs)
        best, self.n_iter_ = self._best_run(lloyd, n_clusters)
        if (n_found := len(np.unique(best.codes))) < n_clusters:
            message = (
                f"Only {n_found} of the {n_clusters} clusters have any series, because no more "
                "series than that differ under the metric."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        form: dict[str, Any] = {"layout": series.layout, "channel_names": series.channel_names}
        self._centres_ = replace(best.centres, **form)
        self.labels_, self.inertia_ = self._assign(series, weights, verbose=False)
        return self

    def predict(self, X: CollectionLike) -> Indices:
        """Find the nearest centre to each series.

        Parameters
        ----------
        X : collection of series
            The cases.

        Returns
        -------
        ndarray of shape (n_cases,)
            The clusters. A tie goes to the first.
        """
        series, warping = self._new_input(X), self._warping()
        return nearest_centres(series, self._centres_, warping, exact=False, **self._options())[1]

    def transform(self, X: CollectionLike) -> Floats:
        """Measure the distance from each series to each centre.

        Parameters
        ----------
        X : collection of series
            The cases.

        Returns
        -------
        ndarray of shape (n_cases, n_clusters)
            What `tsrust.distance` gives for each pair.
        """
        return all_distances(self._new_input(X), self._centres_, self._warping(), **self._options())

    def score(
        self, X: CollectionLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the inertia of `X` about the centres, negated so that higher is better.

        Parameters
        ----------
        X : collection of series
            The cases.
        y : ignored
            Accepted for pipelines.
        sample_weight : array-like of shape (n_cases,), optional
            How many times each series counts.

        Returns
        -------
        float
            At most 0.
        """
        series = self._new_input(X)
        weights = as_sample_weight(sample_weight, len(series))
        return -self._assign(series, weights, verbose=self.verbose)[1]

    def _assign(
        self, series: Collection, weights: Floats | None, *, verbose: bool
    ) -> tuple[Indices, float]:
        """Return the clusters of the series, and their inertia."""
        distances, codes = nearest_centres(
            series, self._centres_, self._warping(), exact=True, n_jobs=self.n_jobs, verbose=verbose
        )
        with np.errstate(over="ignore"):
            costs = distances if weights is None else weights * distances
            return codes, float(np.sum(costs * distances ** (POWERS[self.metric] - 1)))

    def _best_run(self, lloyd: Lloyd, n_clusters: int) -> tuple[Clustering, int]:
        """Return the clustering with the least inertia, and the rounds that it took."""
        max_iter, tol = check_int("max_iter", self.max_iter, 1), check_real("tol", self.tol, 0, 1)
        rng, n_runs = np.random.default_rng(draw_seed(self.random_state)), self._count_runs()
        options, best = self._options(), None
        with local_run(n_runs * max_iter, unit="rounds done", **options) as run:
            for n_done in range(0, n_runs * max_iter, max_iter):
                rounds = lloyd.rounds(self._first_centres(lloyd, n_clusters, rng), tol)
                for n_rounds, clustering in enumerate(islice(rounds, max_iter), 1):
                    last = clustering, n_rounds
                    if run.progress:
                        run.progress(n_done + n_rounds)
                if best is None or last[0].spread < best[0].spread:
                    best = last
        return best or last

    def _count_runs(self) -> int:
        is_automatic = isinstance(self.n_init, str) and self.n_init == "auto"
        n_runs = None if is_automatic else check_int("n_init", self.n_init, 1)
        if not isinstance(self.init, str):
            return 1
        if self.init not in _AUTOMATIC_RUNS:
            raise ValueError(f'init must be "k-means++", "random" or series, not {self.init!r}.')
        return n_runs or _AUTOMATIC_RUNS[self.init]

    def _first_centres(self, lloyd: Lloyd, n_clusters: int, rng: np.random.Generator) -> Collection:
        if isinstance(self.init, str):
            draw = lloyd.random_centres if self.init == "random" else lloyd.spread_centres
            return draw(n_clusters, rng)
        centres = as_collection(self.init, "init", channels=self._channel_names(), trust_axes=True)
        if (len(centres), centres.n_channels) != (n_clusters, self.n_channels_):
            raise ValueError(
                f"init must have n_clusters={n_clusters} series of {self.n_channels_} channels, "
                f"but has {len(centres)} of {centres.n_channels}."
            )
        return centres

    def _state(self) -> dict[str, Any]:
        results = {"labels": self.labels_, "inertia": self.inertia_, "n_iter": self.n_iter_}
        return super()._state() | results

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.labels_ = np.asarray(state["labels"]).astype(np.intp, casting="same_kind")
        if self.labels_.min() < 0 or self.labels_.max() >= len(self._centres_):
            raise ValueError("its labels are not among its clusters")
        self.inertia_ = float(state["inertia"])
        self.n_iter_ = check_int("n_iter", state["n_iter"], 1)
