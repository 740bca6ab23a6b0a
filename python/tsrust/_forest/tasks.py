"""What differs between a forest that classifies and one that regresses."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tsrust._estimator.base import SeriesClassifier, SeriesRegressor
from tsrust._estimator.isolation import all_or_nothing
from tsrust._estimator.targets import as_targets, encode_labels
from tsrust._forest.base import IntervalForest
from tsrust._forest.class_weights import LEAST_CLASS_WEIGHT, weigh_classes
from tsrust._forest.ensemble import Votes
from tsrust._forest.scheme import Targets
from tsrust._forest.tree import most_probable
from tsrust._runtime.memory import allocate
from tsrust._runtime.types import CollectionLike, Floats, Labels


@dataclass(eq=False, repr=False)
class ForestClassifier(SeriesClassifier, IntervalForest):
    """An interval forest that averages its trees' class frequencies."""

    _: KW_ONLY
    class_weight: Mapping[Any, float] | str | None = None

    @property
    def n_classes_(self) -> int:
        """The number of classes."""
        return len(self.classes_)

    def predict_proba(self, X: CollectionLike) -> Floats:
        """Return the mean of the trees' class probabilities.

        With `class_weight`, each class's is multiplied by its weight, and the row is scaled back
        to a sum of 1.

        Parameters
        ----------
        X : collection of series
            The cases to classify.

        Returns
        -------
        ndarray of shape (n_cases, n_classes)
            The columns are ordered as `classes_`.
        """
        return self._weighted(self._mean_outputs(X))

    def predict(self, X: CollectionLike) -> Labels:
        """Return the most probable class of each case, the first in `classes_` on a tie.

        Parameters
        ----------
        X : collection of series
            The cases to classify.

        Returns
        -------
        ndarray of shape (n_cases,)
            The labels.
        """
        probabilities = self._weighted(self._mean_outputs(X))
        return most_probable(self.classes_, probabilities)

    def fit_predict_proba(
        self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Floats:
        """Fit as `fit` does, and return out-of-bag probabilities for the training cases.

        Beside each tree, a second one is grown on a bootstrap sample and predicts the cases that
        the sample left out. A case that is never left out gets equal probabilities.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        ndarray of shape (n_cases, n_classes)
            The columns are ordered as `classes_`.
        """
        return self._fit_out_of_bag(X, y, sample_weight)[0]

    def fit_predict(
        self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Labels:
        """Fit as `fit` does, and return out-of-bag labels for the training cases.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        ndarray of shape (n_cases,)
            The most probable class by `fit_predict_proba`. Ties fall at random.
        """
        probabilities, seed = self._fit_out_of_bag(X, y, sample_weight)
        is_best = probabilities == probabilities.max(axis=1, keepdims=True)
        lots = 1 + np.random.default_rng(seed).random(is_best.shape)
        return most_probable(self.classes_, is_best * lots)

    @all_or_nothing
    def _fit_out_of_bag(
        self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Floats, int]:
        training, votes = self._fit(X, y, sample_weight, out_of_bag=True)
        cases, classes, values = _joined(votes)
        sums = allocate((self.n_cases_, self.n_classes_), "table of votes")
        sums.fill(0)
        np.add.at(sums, (cases, classes), values)
        if self._class_weights_ is not None:
            sums *= self._class_weights_
        sums[~sums.any(axis=1)] = 1
        sums /= sums.sum(axis=1, keepdims=True)
        return sums, training.scheme.seed

    def _fit_targets(self, y: ArrayLike, weights: Floats | None, n_cases: int) -> Targets:
        self.classes_, codes = encode_labels(y, n_cases)
        factors, weights = weigh_classes(self.class_weight, self.classes_, codes, weights)
        self._class_weights_ = factors
        targets = Targets(codes.astype(float), len(self.classes_), weights)
        if factors is None:
            return targets
        products = factors[codes] * (1.0 if weights is None else weights)
        if self.base_estimator is None or hasattr(self.base_estimator, "predict_proba"):
            return targets._replace(leaf_weights=products)
        # An estimator that gives only labels must weigh the cases itself, at their usual scale.
        self._class_weights_ = None
        return targets._replace(weights=products / factors[codes].mean())

    def _weighted(self, probabilities: Floats) -> Floats:
        if self._class_weights_ is None:
            return probabilities
        products = probabilities * self._class_weights_
        weighted: Floats = products / products.sum(axis=1, keepdims=True)
        return weighted

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"class_weights": self._class_weights_}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        factors = state["class_weights"]
        if factors is not None:
            factors = np.asarray(factors, dtype=float).reshape(self.n_classes_)
            if not ((factors >= LEAST_CLASS_WEIGHT) & (factors <= 1)).all():
                raise ValueError("its class weights are out of range")
        self._class_weights_ = factors


class ForestRegressor(SeriesRegressor, IntervalForest):
    """An interval forest that averages its trees' predictions."""

    def predict(self, X: CollectionLike) -> Floats:
        """Return the mean of the trees' predictions.

        Parameters
        ----------
        X : collection of series
            The cases to predict.

        Returns
        -------
        ndarray of shape (n_cases,)
            The targets.
        """
        return self._mean_outputs(X)[:, 0]

    @all_or_nothing
    def fit_predict(
        self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Floats:
        """Fit as `fit` does, and return out-of-bag predictions for the training cases.

        Beside each tree, a second one is grown on a bootstrap sample and predicts the cases that
        the sample left out. A case that is never left out gets the mean training target.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        ndarray of shape (n_cases,)
            The targets.
        """
        training, votes = self._fit(X, y, sample_weight, out_of_bag=True)
        cases, _, values = _joined(votes)
        counts = np.bincount(cases, minlength=self.n_cases_)
        means = np.bincount(cases, values / counts[cases], minlength=self.n_cases_)
        targets = training.targets
        shares = np.ones(self.n_cases_) if targets.weights is None else targets.weights
        shares = shares / shares.max()
        return np.where(counts > 0, means, targets.values @ (shares / shares.sum()))

    def _fit_targets(self, y: ArrayLike, weights: Floats | None, n_cases: int) -> Targets:
        return Targets(as_targets(y, n_cases), None, weights)


def _joined(votes: list[Votes]) -> list[NDArray[Any]]:
    """Join the votes in the order of the trees, so that their sums never depend on the threads."""
    return [np.concatenate(column) for column in zip(*votes, strict=True)]
