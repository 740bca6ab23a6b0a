"""The k-NN classifier."""

from hashlib import blake2b
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.preprocessing import LabelEncoder

from tsrust._distance.warping import MetricName
from tsrust._estimator.base import SeriesClassifier
from tsrust._estimator.isolation import all_or_nothing
from tsrust._estimator.targets import as_sample_weight, class_weights, encode_labels
from tsrust._native import runtime
from tsrust._neighbors.base import BaseKNN
from tsrust._neighbors.search import Found
from tsrust._neighbors.weights import ClassWeights, Weighting, weigh
from tsrust._runtime.parameters import check_bool, check_int, draw_seed
from tsrust._runtime.types import CollectionLike, Floats, Indices, Labels, RandomStateLike
from tsrust._series.collection import Collection

# Votes are counted in blocks of about this many scores, so that many classes take little memory.
_SCORES_PER_BLOCK = 1 << 20


class KNNClassifier(SeriesClassifier, BaseKNN):
    """Classify series by a vote of their nearest neighbours under an elastic distance.

    The search is exact. Series may have any number of channels and differ in length.

    Parameters
    ----------
    k : int, default=1
        The number of neighbours. Among equal distances, earlier training series come first.
    classes : array-like, optional
        All the labels, if the training set may lack some.
    weighting : "distance" or callable, optional
        The weight of a neighbour's vote: 1 by default, the inverse of its distance, or the result
        of a function that is given each query's `k` distances in turn. If some weights are
        infinite only those neighbours vote, and if all are zero all vote, with weight 1.
    class_weight : "balanced" or dict, optional
        A factor for the votes of each class. "balanced" is the inverse of the class's size. A
        single vote cannot be outweighed, so at ``k=1`` each neighbour is part of a voter: its
        class's weight over the largest. They are taken nearest first until they add up to one.
    metric : {"dtw", "adtw", "wdtw", "msm", "twe", "erp", "lcss"}, default="dtw"
        The distance. See `tsrust.distance`.
    metric_params : dict, optional
        The metric's own parameters, such as ``{"c": 0.5}`` for MSM.
    window : float or "auto", default=1.0
        The band's radius, as a fraction of the longer series; 1 is no band. "auto" picks the
        smallest of 0, 0.01, ..., 1 with the best leave-one-out accuracy, under `class_weight`.
    radius : int, optional
        The band's radius in time points, in place of `window`.
    independent : bool, default=False
        Whether to align each channel alone and add the distances.
    random_state : int or random generator, optional
        If set, a tied vote is drawn by lot, from this seed and the query's values alone. Otherwise
        it goes to the lowest class.
    n_jobs : int, optional
        The number of threads. The default is every core.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    y_ : ndarray of shape (n_cases,)
        The position in `classes_` of each training label.
    n_channels_ : int
        The number of channels in every series.
    window_ : float
        The window that "auto" chose.
    window_scores_ : ndarray of shape (101,)
        The leave-one-out accuracy at each window that "auto" tried.

    Examples
    --------
    >>> from tsrust import KNNClassifier
    >>> X = [[0, 1, 2, 3], [0, 0, 2], [3, 2, 0], [3, 3, 1, 1, 0]]
    >>> model = KNNClassifier(k=3).fit(X, ["up", "up", "down", "down"])
    >>> print(model.predict([[0, 1, 1, 3], [4, 1]]))
    ['up' 'down']
    >>> model.predict([[0, 1, 1, 3]], return_scores=True)[1]
    array([[1., 2.]])
    """

    _seed_: int | None
    _weights_: ClassWeights | None

    def __init__(
        self,
        k: int = 1,
        *,
        classes: ArrayLike | None = None,
        weighting: Weighting = None,
        class_weight: Literal["balanced"] | dict[Any, float] | None = None,
        metric: MetricName = "dtw",
        metric_params: dict[str, Any] | None = None,
        window: float | Literal["auto"] = 1.0,
        radius: int | None = None,
        independent: bool = False,
        random_state: RandomStateLike = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.k = k
        self.classes = classes
        self.weighting = weighting
        self.class_weight = class_weight
        self.metric = metric
        self.metric_params = metric_params
        self.window = window
        self.radius = radius
        self.independent = independent
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def encoder_(self) -> LabelEncoder:
        """A fitted encoder between labels and their positions in `classes_`."""
        encoder = LabelEncoder()
        encoder.classes_ = self.classes_
        return encoder

    @all_or_nothing
    def fit(self, X: CollectionLike, y: ArrayLike) -> Self:
        """Keep a copy of the training series, index them, and learn the window if asked to.

        Parameters
        ----------
        X : collection of series
            An array of shape (n_cases, n_timepoints) or (n_cases, n_channels, n_timepoints), or a
            list of series.
        y : array-like of shape (n_cases,)
            Their labels: strings or whole numbers.

        Returns
        -------
        self
            The fitted classifier.
        """
        series = self._fit_input(X)
        self.classes_, self.y_ = encode_labels(y, len(series))
        if self.classes is not None:
            seen, self.classes_ = self.classes_, _sorted_classes(self.classes)
            self.y_ = self._class_codes(seen)[self.y_]
        self._seed_ = None if self.random_state is None else draw_seed(self.random_state)
        self._weights_ = None
        if self.class_weight is not None:
            factors = class_weights(self.class_weight, self.classes_, self.y_, np.ones(len(series)))
            self._weights_ = ClassWeights(factors)
        self._fit_neighbors(series)
        return self

    def predict(
        self, X: CollectionLike, *, return_scores: bool = False, original_labels: bool = True
    ) -> Labels | tuple[Labels, Floats]:
        """Predict the class of each series.

        Parameters
        ----------
        X : collection of series
            The queries.
        return_scores : bool, default=False
            Whether to return the class scores too.
        original_labels : bool, default=True
            If false, classes are given as positions in `classes_`.

        Returns
        -------
        labels : ndarray of shape (n_cases,)
            The class with the highest score.
        scores : ndarray of shape (n_cases, n_classes)
            The sum of each class's weights among the neighbours. Left out unless `return_scores`.
        """
        return_scores = check_bool("return_scores", return_scores)
        original_labels = check_bool("original_labels", original_labels)
        queries = self._new_input(X)
        found = self._voters(queries)
        if return_scores:
            scores = self._class_scores(found, self.weighting)
            codes = self._winners(scores, queries, None)
        else:
            codes = self._combine(found, self.weighting, queries)
        labels = self.classes_[codes] if original_labels else codes
        return (labels, scores) if return_scores else labels

    def predict_proba(self, X: CollectionLike) -> Floats:
        """Give each class's share of the neighbours' weights.

        Parameters
        ----------
        X : collection of series
            The queries.

        Returns
        -------
        ndarray of shape (n_cases, n_classes)
            Rows that sum to 1, with columns ordered as `classes_`.
        """
        scores = self._class_scores(self._voters(self._new_input(X)), self.weighting)
        scores /= scores.sum(axis=1, keepdims=True)
        return scores

    def _count_voters(self, k: int) -> int:
        return k if k > 1 or self._weights_ is None else self._weights_.n_in_one_voter

    def _class_scores(self, found: Found, weighting: Weighting) -> Floats:
        n_rows, n_classes = len(found.cases), len(self.classes_)
        size = n_rows * n_classes
        if size > _SCORES_PER_BLOCK:
            runtime.ensure_fits(8.0 * size, f"a {n_rows:,} x {n_classes:,} table of class scores")
        cells = self.y_[found.cases] + np.arange(0, size, n_classes)[:, None]
        votes = weigh(found.distances, weighting)
        if self._weights_ is not None:
            votes = self._weights_.apply(votes, found.cases, one_voter=self.k == 1)
        scores = np.bincount(cells.ravel(), votes.ravel(), size)
        return scores.astype(np.float64, copy=False).reshape(n_rows, n_classes)

    def _combine(
        self, found: Found, weighting: Weighting, queries: Collection, owners: Indices | None = None
    ) -> Indices:
        n_rows, k = found.cases.shape
        if k == 1 and weighting is None:
            return self.y_[found.cases[:, 0]]
        step = max(1, _SCORES_PER_BLOCK // len(self.classes_))
        if n_rows <= step:
            return self._winners(self._class_scores(found, weighting), queries, owners)
        owners = np.arange(n_rows) if owners is None else owners
        blocks = [slice(start, start + step) for start in range(0, n_rows, step)]
        parts = [(Found(found.distances[rows], found.cases[rows]), owners[rows]) for rows in blocks]
        return np.concatenate([self._combine(part, weighting, queries, own) for part, own in parts])

    def _winners(self, scores: Floats, queries: Collection, owners: Indices | None) -> Indices:
        codes: Indices = scores.argmax(axis=1)
        if self._seed_ is None:
            return codes
        is_best = scores == scores.max(axis=1, keepdims=True)
        for row in np.flatnonzero(is_best.sum(axis=1) > 1).tolist():
            tied, owner = np.flatnonzero(is_best[row]), row if owners is None else owners[row]
            lot = _draw(self._seed_, queries.slice(owner, owner + 1).values)
            codes[row] = tied[lot % len(tied)]
        return codes

    def _score_columns(self, predictions: Indices) -> Floats:
        shares = None if self._weights_ is None else self._weights_.shares
        accuracies: Floats = np.average(predictions == self.y_[:, None], axis=0, weights=shares)
        return accuracies

    def _state(self) -> dict[str, Any]:
        state = super()._state() | {"classes": self.classes_, "seed": self._seed_}
        return state if self._weights_ is None else state | {"weights": self._weights_.shares}

    def _restore(self, state: dict[str, Any]) -> None:
        self.classes_ = _sorted_classes(state["classes"])
        self.y_ = np.asarray(state["y"]).astype(np.intp, casting="same_kind")
        if not np.array_equal(self.classes_, state["classes"]):
            raise ValueError("its classes are not sorted and distinct")
        if self.y_.min() < 0 or self.y_.max() >= len(self.classes_):
            raise ValueError("its labels are not among its classes")
        seed = state["seed"]
        self._seed_ = None if seed is None else check_int("seed", seed, 0, 2**64 - 1)
        weights = as_sample_weight(state.get("weights"), len(self.y_))
        self._weights_ = None if weights is None else ClassWeights(weights)
        super()._restore(state)


def _sorted_classes(classes: Any) -> Labels:
    if np.ndim(classes) != 1 or not len(classes):
        raise ValueError(f"classes must be None or a list of labels, not {classes!r}.")
    try:
        return encode_labels(classes, len(classes))[0]
    except ValueError as error:
        raise ValueError(f"classes must be valid labels for y. {error}") from None


def _draw(seed: int, values: Floats) -> int:
    """Return a random number that the seed and the values determine."""
    # Adding zero makes -0.0 and 0.0 the same bytes.
    lot = blake2b((values + 0.0).tobytes(), digest_size=8, key=seed.to_bytes(8, "little"))
    return int.from_bytes(lot.digest(), "little")
