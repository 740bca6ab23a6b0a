"""Support vector machines with the global alignment kernel."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from tsrust._estimator.base import SeriesClassifier, SeriesRegressor
from tsrust._estimator.isolation import all_or_nothing
from tsrust._estimator.targets import as_sample_weight, as_targets, class_weights, encode_labels
from tsrust._gak.base import GAKEstimator, NumberOrAuto, unless_auto
from tsrust._gak.training import ClassificationSet, RegressionSet, distinct_cases
from tsrust._runtime.types import CollectionLike, Floats, Indices, Labels


class GAKClassifier(SeriesClassifier, GAKEstimator):
    """A support vector classifier with the normalised global alignment kernel.

    `fit` chooses `C` and `sigma` by cross-validation, and solves the problem of scikit-learn's
    `SVC`, one class against one. It holds the kernel matrix of the training cases in memory, and
    keeps only the support series. For probabilities, wrap the model in `CalibratedClassifierCV`.

    Parameters
    ----------
    C : float or "auto", default="auto"
        The cost of a case on the wrong side of the margin. Larger values regularise less.
    sigma : float or "auto", default="auto"
        The bandwidth, in the units of the data. If the channels' standard deviations differ more
        than eightfold, "auto" also tries them brought to one scale.
    triangular : int, default=0
        Only points fewer than this many steps apart are matched; 0 means no limit. The band always
        tapers.
    resample : bool, default=True
        Whether series are stretched to the median training length. The kernel of lengths ``n`` and
        ``m`` is then multiplied by ``exp(-log(n / m)**2 / 2)``, where a length beyond those of the
        training series counts as the nearest of them. With False, a query whose length differs from
        every support series' by `triangular` or more is a ValueError.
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
    C_ : float
        The cost in use.
    sigma_ : float
        The bandwidth in use.
    channel_scales_ : ndarray of shape (n_channels,)
        What each channel is divided by: all ones, unless the search brought them to one scale.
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
    >>> model = tsrust.GAKClassifier().fit(X, ["up", "up", "down", "down"])
    >>> print(model.predict_one([0, 1, 3]))
    up
    """

    def __init__(
        self,
        C: NumberOrAuto = "auto",
        *,
        sigma: NumberOrAuto = "auto",
        triangular: int = 0,
        resample: bool = True,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.sigma = sigma
        self.triangular = triangular
        self.resample = resample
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
        series = self._fit_input(X)
        classes, codes = encode_labels(y, len(series))
        cases, weights = distinct_cases(series, codes, as_sample_weight(sample_weight, len(series)))
        if self.class_weight is not None:
            weights *= class_weights(self.class_weight, classes, codes[cases], weights)
            cases, weights = cases[weights > 0], weights[weights > 0]
        present, codes = np.unique(codes[cases], return_inverse=True)
        self.classes_ = classes[present]
        if len(self.classes_) < 2:
            raise ValueError(
                f"A classifier needs cases of at least 2 classes with some weight, but y has "
                f"{len(self.classes_)} class: {self.classes_.tolist()}."
            )
        self._fit_svm(series, ClassificationSet(cases, weights, codes))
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


class GAKRegressor(SeriesRegressor, GAKEstimator):
    """A support vector regressor with the normalised global alignment kernel.

    `fit` chooses `C` and `sigma` by cross-validation, and solves the problem of scikit-learn's
    `SVR`. It holds the kernel matrix of the training cases in memory, and keeps only the support
    series. The defaults do not depend on the units of the series or of the targets.

    Parameters
    ----------
    C : float or "auto", default="auto"
        The cost of each unit of error beyond `epsilon`, in the units of `y`.
    sigma : float or "auto", default="auto"
        The bandwidth, in the units of the data. If the channels' standard deviations differ more
        than eightfold, "auto" also tries them brought to one scale.
    triangular : int, default=0
        Only points fewer than this many steps apart are matched; 0 means no limit. The band always
        tapers.
    resample : bool, default=True
        Whether series are stretched to the median training length. The kernel of lengths ``n`` and
        ``m`` is then multiplied by ``exp(-log(n / m)**2 / 2)``, where a length beyond those of the
        training series counts as the nearest of them. With False, a query whose length differs from
        every support series' by `triangular` or more is a ValueError.
    epsilon : float or "auto", default="auto"
        The error that costs nothing, in the units of `y`; by default 1% of its standard deviation.
    n_jobs : int, optional
        The number of threads; by default all that the process may use.
    verbose : bool, default=False
        Whether to show progress bars.

    Attributes
    ----------
    C_ : float
        The cost in use.
    sigma_ : float
        The bandwidth in use.
    channel_scales_ : ndarray of shape (n_channels,)
        What each channel is divided by: all ones, unless the search brought them to one scale.
    epsilon_ : float
        The free error in use.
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
    >>> model = tsrust.GAKRegressor().fit(X, [0, 1, 2, 3])
    >>> print(round(model.predict_one([0, 1.5, 0]), 1))
    1.5
    """

    def __init__(
        self,
        C: NumberOrAuto = "auto",
        *,
        sigma: NumberOrAuto = "auto",
        triangular: int = 0,
        resample: bool = True,
        epsilon: NumberOrAuto = "auto",
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.sigma = sigma
        self.triangular = triangular
        self.resample = resample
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
        epsilon = unless_auto("epsilon", self.epsilon, above_zero=False)
        series = self._fit_input(X)
        y = as_targets(y, len(series))
        cases, weights = distinct_cases(series, y, as_sample_weight(sample_weight, len(series)))
        training = RegressionSet.standardized(cases, weights, y[cases], epsilon)
        self.epsilon_ = training.epsilon
        self._fit_svm(series, training)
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

    def _state(self) -> dict[str, Any]:
        return {**super()._state(), "epsilon": self.epsilon_}

    def _restore(self, state: dict[str, Any]) -> None:
        self.epsilon_ = float(state["epsilon"])
        super()._restore(state)

    @classmethod
    def _from_format_1(cls, parameters: dict[str, Any], state: dict[str, Any] | None) -> None:
        super()._from_format_1(parameters, state)
        if state is not None:
            state["epsilon"] = parameters["epsilon"]
