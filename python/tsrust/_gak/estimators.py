"""Support vector machines with the global alignment kernel."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from tsrust._estimator.base import (
    SeriesClassifier,
    SeriesPredictor,
    SeriesRegressor,
    all_or_nothing,
)
from tsrust._estimator.targets import as_sample_weight, as_targets, class_weights, encode_labels
from tsrust._gak.kernel import Kernel, check_kernel, gak_matrix, gak_sigma
from tsrust._gak.svm import Machine, distinct_cases, score_cases, solve, warn_if_out_of_band
from tsrust._runtime.parallel import map_ranges
from tsrust._runtime.parameters import check_real
from tsrust._runtime.threads import count_threads
from tsrust._runtime.types import CollectionLike, Floats, Indices, Labels
from tsrust._series.collection import Collection


class _GAKEstimator(SeriesPredictor):
    """What the classifier and the regressor share: the kernel, and the fitted machine."""

    C: float
    sigma: float | Literal["auto"]
    triangular: int
    n_jobs: int | None
    verbose: bool
    support_: Indices
    _machine_: Machine

    def _fitted(self) -> Machine:
        check_is_fitted(self, "_machine_")
        return self._machine_

    @property
    def sigma_(self) -> float:
        """The bandwidth in use."""
        return self._fitted().kernel[0]

    @property
    def support_vectors_(self) -> Floats | list[Floats]:
        """The support series, in the layout of the training data."""
        support = self._fitted().support
        return support.unpack() if len(support) else []

    @property
    def dual_coef_(self) -> Floats:
        """The weights of the support series, laid out as in scikit-learn."""
        return self._fitted().coefficients.T

    @property
    def intercept_(self) -> Floats:
        """The constant term of each decision function."""
        return self._fitted().intercepts

    def _kernel(self, series: Collection) -> Kernel:
        if isinstance(self.sigma, str) and self.sigma != "auto":
            raise ValueError(f'sigma must be "auto" or a number above 0, not {self.sigma!r}.')
        sigma = gak_sigma(series) if isinstance(self.sigma, str) else self.sigma
        return _tapered(sigma, self.triangular)

    def _solve(
        self, solver: Any, series: Collection, cases: Indices, y: ArrayLike, weights: Floats
    ) -> None:
        """Fit scikit-learn's `solver` to some of the cases, and keep what prediction needs."""
        solver.set_params(C=check_real("C", self.C, 0, above_low=True))
        training = series.take(cases)
        kernel = sigma, triangular, taper, _, _ = self._kernel(training)
        gram = gak_matrix(
            training,
            sigma=sigma,
            triangular=triangular,
            taper=taper,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        solve(solver, gram, y, weights)
        self.support_ = cases[solver.support_]
        # A regressor has the layout of two classes.
        sizes = solver.n_support_ if hasattr(solver, "classes_") else [len(self.support_), 0]
        self._machine_ = Machine.checked(
            kernel,
            series.take(self.support_),
            np.asarray(sizes),
            solver.dual_coef_.T,
            solver.intercept_,
            n_threads=count_threads(self.n_jobs),
        )

    def _scores(self, X: CollectionLike) -> Floats:
        series = self._new_input(X)
        warn_if_out_of_band(series, self._machine_)
        parts = map_ranges(
            score_cases,
            len(series),
            series,
            self._machine_,
            unit="series",
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        return np.concatenate([scores for _, _, scores in parts])

    def _state(self) -> dict[str, Any]:
        machine = self._machine_
        return {
            "sigma": machine.kernel[0],
            "triangular": machine.kernel[1],
            "support": self.support_,
            "support_series": machine.support,
            "class_sizes": machine.class_sizes,
            "coefficients": machine.coefficients,
            "intercepts": machine.intercepts,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        series = state["support_series"]
        self.support_ = state["support"].astype(np.intp, casting="same_kind")
        if series.n_channels != self.n_channels_ or self.support_.shape != (len(series),):
            raise ValueError("the support series do not match the rest of the model")
        self._machine_ = Machine.checked(
            _tapered(state["sigma"], state["triangular"]),
            series,
            state["class_sizes"],
            state["coefficients"],
            state["intercepts"],
            n_threads=count_threads(self.n_jobs),
        )
        if len(self._machine_.class_sizes) != len(getattr(self, "classes_", range(2))):
            raise ValueError("the machine has another number of classes than the model")


def _tolerance(targets: Floats) -> float:
    """Return the solver's usual tolerance, moved with targets whose range is tiny or huge."""
    half_range = max(float(np.ptp(targets / 2)), 1e-300)
    return 1e-3 * half_range / min(max(half_range, 0.5), 1e6)


def _tapered(sigma: object, triangular: object) -> Kernel:
    return check_kernel(sigma, triangular, taper=True, normalize=True, log=False)


class GAKClassifier(SeriesClassifier, _GAKEstimator):
    """A support vector classifier with the normalised global alignment kernel.

    scikit-learn's `SVC` solves the problem, one class against one. The model keeps only the support
    series. Fitting holds the kernel matrix of the training cases in memory. For probabilities, wrap
    it in `CalibratedClassifierCV`.

    Parameters
    ----------
    C : float, default=1.0
        The cost of a case on the wrong side of the margin. Larger values regularise less.
    sigma : float or "auto", default="auto"
        The bandwidth, in the units of the data; by default `gak_sigma` of the training series.
    triangular : int, default=0
        Only points fewer than this many steps apart are matched; 0 means no limit. The band always
        tapers. Series whose lengths differ by this much or more have a kernel of 0.
    class_weight : dict or "balanced", optional
        A factor on `C` for each label. "balanced" gives every class the same total weight.
    n_jobs : int, optional
        The number of threads; by default all that the process may use.
    verbose : bool, default=False
        Whether to show progress bars.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels, without any whose cases all have a weight of 0.
    sigma_ : float
        The bandwidth in use.
    support_ : ndarray of shape (n_support,)
        The positions of the support series in the training data, grouped by class.
    support_vectors_ : ndarray or list
        The support series.
    n_support_ : ndarray of shape (n_classes,)
        How many of them each class has.
    dual_coef_ : ndarray of shape (n_classes - 1, n_support)
        Their weights, laid out as in `SVC`.
    intercept_ : ndarray of shape (n_classes * (n_classes - 1) / 2,)
        The constant term for each pair of classes.

    Examples
    --------
    >>> import tsrust
    >>> X = [[0, 1, 2], [0, 0, 1, 2], [2, 1, 0], [2, 1, 1, 0]]
    >>> model = tsrust.GAKClassifier(C=10).fit(X, ["up", "up", "down", "down"])
    >>> print(model.predict_one([0, 1, 3]))
    up
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        sigma: float | Literal["auto"] = "auto",
        triangular: int = 0,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.sigma = sigma
        self.triangular = triangular
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def n_support_(self) -> Indices:
        """The number of support series in each class."""
        return self._fitted().class_sizes

    @all_or_nothing
    def fit(self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the machine.

        Parameters
        ----------
        X : collection of series
            The training cases. Their lengths may differ.
        y : array-like of shape (n_cases,)
            Their labels, of at least two classes.
        sample_weight : array-like of shape (n_cases,), optional
            A factor on `C` for each case. A weight of 2 is the same as two copies.

        Returns
        -------
        self
            The fitted classifier.
        """
        from sklearn.svm import SVC

        series = self._fit_input(X)
        classes, codes = encode_labels(y, len(series))
        cases, weights = distinct_cases(series, codes, as_sample_weight(sample_weight, len(series)))
        if self.class_weight is not None:
            weights *= class_weights(self.class_weight, classes, codes[cases], weights)
            cases, weights = cases[weights > 0], weights[weights > 0]
        self.classes_ = classes[np.unique(codes[cases])]
        if len(self.classes_) < 2:
            raise ValueError(
                f"A classifier needs cases of at least 2 classes with some weight, but y has "
                f"{len(self.classes_)} class: {self.classes_.tolist()}."
            )
        self._solve(SVC(random_state=0), series, cases, codes[cases], weights)
        return self

    def decision_function(self, X: CollectionLike) -> Floats:
        """Return how strongly each case belongs to each class.

        Parameters
        ----------
        X : collection of series
            The cases to score.

        Returns
        -------
        ndarray of shape (n_cases,) or (n_cases, n_classes)
            With two classes, a margin that is positive for the second. With more, each class's
            one-against-one votes, plus less than a third either way for its margins, as in `SVC`.
        """
        scores = self._scores(X)
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: CollectionLike) -> Labels:
        """Return the class with the most votes, or the lowest of several, as `SVC` does.

        Parameters
        ----------
        X : collection of series
            The cases to predict.

        Returns
        -------
        ndarray of shape (n_cases,)
            Their labels.
        """
        scores = self.decision_function(X)
        codes = scores > 0 if scores.ndim == 1 else np.rint(scores).argmax(axis=1)
        return self.classes_.take(codes)

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "classes": self.classes_}

    def _restore(self, state: dict[str, Any]) -> None:
        self.classes_ = state["classes"]
        if self.classes_.ndim != 1:
            raise ValueError("the classes are not a list")
        super()._restore(state)


class GAKRegressor(SeriesRegressor, _GAKEstimator):
    """A support vector regressor with the normalised global alignment kernel.

    scikit-learn's `SVR` solves the problem. The model keeps only the support series. Fitting holds
    the kernel matrix of the training cases in memory.

    Parameters
    ----------
    C : float, default=1.0
        The cost of each unit of error beyond `epsilon`. It should grow with the spread of `y`.
    sigma : float or "auto", default="auto"
        The bandwidth, in the units of the data; by default `gak_sigma` of the training series.
    triangular : int, default=0
        Only points fewer than this many steps apart are matched; 0 means no limit. The band always
        tapers. Series whose lengths differ by this much or more have a kernel of 0.
    epsilon : float, default=0.1
        The error that costs nothing, in the units of `y`.
    n_jobs : int, optional
        The number of threads; by default all that the process may use.
    verbose : bool, default=False
        Whether to show progress bars.

    Attributes
    ----------
    sigma_ : float
        The bandwidth in use.
    support_ : ndarray of shape (n_support,)
        The positions of the support series in the training data.
    support_vectors_ : ndarray or list
        The support series.
    dual_coef_ : ndarray of shape (1, n_support)
        Their weights.
    intercept_ : ndarray of shape (1,)
        The constant term.

    Examples
    --------
    >>> import tsrust
    >>> X = [[0, 0, 0], [0, 1, 0], [0, 2, 0], [0, 3, 0]]
    >>> model = tsrust.GAKRegressor(C=100, epsilon=0.01).fit(X, [0, 1, 2, 3])
    >>> print(round(model.predict_one([0, 1.5, 0]), 1))
    1.5
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        sigma: float | Literal["auto"] = "auto",
        triangular: int = 0,
        epsilon: float = 0.1,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.sigma = sigma
        self.triangular = triangular
        self.epsilon = epsilon
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the machine.

        Parameters
        ----------
        X : collection of series
            The training cases. Their lengths may differ.
        y : array-like of shape (n_cases,)
            Their targets.
        sample_weight : array-like of shape (n_cases,), optional
            A factor on `C` for each case. A weight of 2 is the same as two copies.

        Returns
        -------
        self
            The fitted regressor.
        """
        from sklearn.svm import SVR

        epsilon = check_real("epsilon", self.epsilon, 0)
        series = self._fit_input(X)
        y = as_targets(y, len(series))
        cases, weights = distinct_cases(series, y, as_sample_weight(sample_weight, len(series)))
        self._solve(
            SVR(epsilon=epsilon, tol=_tolerance(y[cases])), series, cases, y[cases], weights
        )
        return self

    def predict(self, X: CollectionLike) -> Floats:
        """Predict the target of each case.

        Parameters
        ----------
        X : collection of series
            The cases to predict.

        Returns
        -------
        ndarray of shape (n_cases,)
            The predictions.
        """
        return self._scores(X)[:, 0]
