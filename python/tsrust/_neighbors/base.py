"""What the k-NN classifier and regressor share: the search, and learning the window."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from tsrust._distance.warping import MetricName, Warping, check_warping
from tsrust._estimator.base import SeriesPredictor
from tsrust._neighbors.search import N_STEPS, Found, Request, TrainingSet
from tsrust._neighbors.weights import Weighting, check_weighting
from tsrust._runtime.parameters import check_bool, check_int, check_real
from tsrust._runtime.threads import Run, count_threads
from tsrust._runtime.types import CollectionLike, Floats, Indices
from tsrust._series.collection import Collection


class BaseKNN(SeriesPredictor):
    """Exact nearest neighbours under an elastic distance.

    The index serves any `k`, metric and band, so parameters are read at each search.
    """

    k: int
    weighting: Weighting
    metric: MetricName
    metric_params: dict[str, Any] | None
    window: float | Literal["auto"]
    radius: int | None
    independent: bool
    n_jobs: int | None
    verbose: bool

    y_: NDArray[Any]
    window_: float
    window_scores_: Floats
    _training_: TrainingSet

    @property
    def X_(self) -> Floats | list[Floats]:
        """The training series, read-only, in the layout that `fit` was given."""
        check_is_fitted(self)
        series = self._training_.series
        values = series.values.view()
        values.flags.writeable = False
        return replace(series, values=values).unpack()

    def kneighbors(
        self, X: CollectionLike = None, *, k: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, Indices] | Indices:
        """Find the nearest training series, ordered by distance and then by training index.

        Parameters
        ----------
        X : collection of series, optional
            The queries. By default each training series is one, and is not its own neighbour.
        k : int, optional
            How many neighbours to find. The default is the estimator's `k`.
        return_distance : bool, default=True
            Whether to return the distances too.

        Returns
        -------
        distances : ndarray of shape (n_queries, k)
            What `tsrust.distance` gives for each pair. Left out unless `return_distance`.
        indices : ndarray of shape (n_queries, k)
            The neighbours' positions in the training set.

        Examples
        --------
        >>> from tsrust import KNNClassifier
        >>> model = KNNClassifier().fit([[0, 0, 0], [0, 3, 0], [0, 7, 0]], ["a", "b", "c"])
        >>> model.kneighbors([[0, 4, 0, 0]], k=2)
        (array([[1., 3.]]), array([[1, 2]]))
        """
        return_distance = check_bool("return_distance", return_distance)
        if X is None:
            check_is_fitted(self)
            found = self._search_among_others(self._checked_k(k, n_left_out=1))
        else:
            queries, k = self._new_input(X), self._checked_k(k)
            found = self._search(queries, k, with_distances=return_distance or k > 1)
        return (found.distances, found.cases) if return_distance else found.cases

    def _search_among_others(self, k: int) -> Found:
        distances, cases = self._search(self._training_.series, k + 1, with_distances=True)
        is_other = cases != np.arange(len(cases))[:, None]
        # Earlier copies of a series can crowd it out of its own neighbours.
        is_other[is_other.all(axis=1), -1] = False
        return Found(distances[is_other].reshape(-1, k), cases[is_other].reshape(-1, k))

    def _voters(self, queries: Collection) -> Found:
        """Find the neighbours that a prediction rests on."""
        check_weighting(self.weighting)
        k = self._checked_k()
        n_voters = self._count_voters(k)
        is_ordered = self.weighting is not None or n_voters > k
        return self._search(queries, n_voters, with_distances=is_ordered)

    def _count_voters(self, k: int) -> int:
        """Return how many neighbours a prediction needs. More than `k` come nearest first."""
        return k

    def _search(self, queries: Collection, k: int, *, with_distances: bool) -> Found:
        request = Request(k, self._warping(self._window()), with_distances)
        return self._training_.search(queries, request, n_jobs=self.n_jobs, verbose=self.verbose)

    def _checked_k(self, k: int | None = None, n_left_out: int = 0) -> int:
        k, n_cases = check_int("k", self.k if k is None else k, 1), len(self._training_.series)
        if k > n_cases - n_left_out:
            raise ValueError(
                f"k must be from 1 to the number of training series{' less one' * n_left_out}, "
                f"but k={k} and n_samples={n_cases}."
            )
        return k

    def _learns_window(self) -> bool:
        if not isinstance(self.window, str):
            return False
        if self.window != "auto":
            raise ValueError(f'window must be a number from 0 to 1 or "auto", not {self.window!r}.')
        if self.radius is not None:
            raise ValueError(
                f'Set window or radius, not both: window="auto", radius={self.radius}.'
            )
        return True

    def _window(self) -> object:
        if not self._learns_window():
            return self.window
        if not hasattr(self, "window_"):
            raise ValueError('window="auto" was set after fitting; call fit again.')
        return self.window_

    def _warping(self, window: object) -> Warping:
        return check_warping(self.metric, self.metric_params, window, self.radius, self.independent)

    def _fit_neighbors(self, series: Collection) -> None:
        """Index the training series and learn the window, once `y_` is set."""
        self._training_ = TrainingSet(series.owned())
        self._check_parameters()
        self._training_.index(Run(count_threads(self.n_jobs)))
        if self._learns_window():
            self.window_scores_ = self._score_every_window()
            self.window_ = int(self.window_scores_.argmax()) / N_STEPS

    def _check_parameters(self) -> None:
        check_weighting(self.weighting)
        self._checked_k(n_left_out=self._learns_window())
        warping = self._warping(1.0 if self._learns_window() else self.window)
        self._training_.check_suits(warping)

    def _score_every_window(self) -> Floats:
        k = self._checked_k(n_left_out=1)
        n_voters = min(self._count_voters(k), len(self.y_) - 1)
        # A lone neighbour decides whatever its weight.
        weighting = None if n_voters == 1 else self.weighting
        is_ordered = weighting is not None or n_voters > k
        labels = None if is_ordered else np.unique(self.y_, return_inverse=True)[1]
        found, n_windows = self._training_.leave_one_out(
            n_voters, self._warping(1.0), labels, n_jobs=self.n_jobs, verbose=self.verbose
        )
        owners = (n_windows.cumsum() - 1) // (N_STEPS + 1)
        predictions = self._combine(found, weighting, self._training_.series, owners)
        return self._score_columns(predictions.repeat(n_windows).reshape(-1, N_STEPS + 1))

    def _combine(
        self, found: Found, weighting: Weighting, queries: Collection, owners: Indices | None = None
    ) -> NDArray[Any]:
        """Predict, in the terms of `y_`, from rows of neighbours. `owners` gives their queries."""
        raise NotImplementedError

    def _score_columns(self, predictions: NDArray[Any]) -> Floats:
        """Score each column as a prediction of `y_`."""
        raise NotImplementedError

    def _state(self) -> dict[str, Any]:
        state = {"series": self._training_.series, "y": self.y_}
        if hasattr(self, "window_"):
            state |= {"window": self.window_, "window_scores": self.window_scores_}
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        series = state["series"]
        if not isinstance(series, Collection) or series.n_channels != self.n_channels_:
            raise ValueError("its training series do not have the model's channels")
        if self.y_.shape != (len(series),):
            raise ValueError("it does not have one target for each training series")
        self._training_ = TrainingSet(series)
        if "window" in state:
            self.window_ = check_real("window", state["window"], 0, 1)
            self.window_scores_ = np.asarray(state["window_scores"], float).reshape(N_STEPS + 1)
        self._check_parameters()
