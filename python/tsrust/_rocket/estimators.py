"""RocketClassifier and RocketRegressor."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from tsrust._estimator.base import SeriesClassifier, SeriesEstimator, SeriesRegressor
from tsrust._estimator.calibration import inverse_temperature
from tsrust._estimator.isolation import all_or_nothing
from tsrust._estimator.targets import as_sample_weight, as_targets, class_weights, encode_labels
from tsrust._rocket.convolutions import BATCH_SIZE, shuffled_cases
from tsrust._rocket.model import LinearModel, Training, fit_model
from tsrust._rocket.transformers import ConvolutionTransformer, Hydra, MiniRocket, MultiRocket
from tsrust._runtime.memory import allocate
from tsrust._runtime.parameters import draw_seed
from tsrust._runtime.types import CollectionLike, Floats, Indices, Labels, RandomStateLike
from tsrust._series.collection import Collection

_BY_NAME = {"minirocket": MiniRocket, "multirocket": MultiRocket, "hydra": Hydra}
# Among fewer distinct cases, leaving one out says nothing about the penalty.
_FEWEST_JUDGED = 5
# Beside the mean weight, a lower one would only cost digits.
_LEAST_WEIGHT = 1e-12


@dataclass(eq=False, repr=False)
class RocketEstimator(SeriesEstimator):
    """A ridge model on convolution features."""

    transforms: str | Sequence[str | ConvolutionTransformer] = ("multirocket", "hydra")
    _: KW_ONLY
    random_state: RandomStateLike = None
    n_jobs: int | None = None
    verbose: bool = False

    @all_or_nothing
    def fit(self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : collection of series
            The training cases: a 2-D or 3-D array, or a list of series whose lengths may differ.
        y : array-like of shape (n_cases,)
            Their labels or targets.
        sample_weight : array-like of shape (n_cases,), optional
            How much each case counts. A weight of 2 is the same as two copies.

        Returns
        -------
        self
        """
        self._fit(self._fit_input(X), y, sample_weight)
        return self

    def _fit(
        self, series: Collection, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Floats, Indices]:
        """Return the distinct cases' leave-one-out scores, and each case's row there, or -1."""
        raise NotImplementedError

    @all_or_nothing
    def _fit_left_out(
        self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> Floats:
        series = self._fit_input(X)
        left_out, places = self._fit(series, y, sample_weight)
        scores = left_out[places]
        if len(unseen := np.flatnonzero(places < 0)):
            scores[unseen] = self._model_.scores(series.take(unseen), self.n_jobs, False)
        return scores

    def _fit_model(self, training: Training, seed: int) -> tuple[LinearModel, Floats]:
        training = training._replace(
            weights=np.maximum(training.weights / training.weights.mean(), _LEAST_WEIGHT),
            judged=training.judged & (training.judged.sum() >= _FEWEST_JUDGED),
        )
        return fit_model(self._transformers(), training, seed, self.n_jobs, self.verbose)

    def _transformers(self) -> list[ConvolutionTransformer]:
        given: Any = (
            self.transforms if isinstance(self.transforms, list | tuple) else [self.transforms]
        )
        chosen = [_BY_NAME[t]() if isinstance(t, str) and t in _BY_NAME else t for t in given]
        if not chosen or not all(isinstance(t, ConvolutionTransformer) for t in chosen):
            raise ValueError(
                f"transforms must be one or more of {list(_BY_NAME)}, or such transformers as "
                f"MiniRocket(5000), not {self.transforms!r}."
            )
        return chosen

    def _scores(self, X: CollectionLike) -> Floats:
        series = self._new_input(X)
        return self._model_.scores(series, self.n_jobs, self.verbose)

    def _state(self) -> dict[str, Any]:
        return self._model_.state()

    def _restore(self, state: dict[str, Any]) -> None:
        self._model_ = LinearModel.restore(state, self.n_channels_, 1)


def _merged(
    series: Collection, codes: Indices, weights: Floats, seed: int
) -> tuple[Indices, Floats, Indices]:
    """Return the distinct cases that have weight, their total weights, and each case's place."""
    counted = np.flatnonzero(weights)
    if len(counted) < len(series):
        series = series.take(counted)
    cases, own_places = shuffled_cases(series, codes[counted], seed)
    places = np.full(len(weights), -1)
    places[counted] = own_places
    # Scaling by a power of two is exact, and keeps the sums finite.
    totals = np.bincount(own_places, np.ldexp(weights[counted], -np.frexp(weights.max())[1]))
    return counted[cases], np.maximum(totals / totals.max(), 1e-300), places


def _case_weights(sample_weight: ArrayLike | None, n_cases: int) -> Floats:
    weights = as_sample_weight(sample_weight, n_cases)
    return np.ones(n_cases) if weights is None else weights


@dataclass(eq=False, repr=False)
class RocketClassifier(SeriesClassifier, RocketEstimator):
    """A ridge classifier on random convolutions: the first model to try.

    It needs no tuning or scaling. Series may have any lengths, and channels any units.

    Parameters
    ----------
    transforms : str or sequence, default=("multirocket", "hydra")
        The features: any of ``"minirocket"``, ``"multirocket"`` and ``"hydra"``, or transformers
        such as ``MiniRocket(5000)``, of which only the sizes are read.
    class_weight : dict or "balanced", optional
        A factor on the weight of each class, which multiplies the odds of that class.
        ``"balanced"`` makes all classes equally likely beforehand.
    random_state : int, RandomState or Generator, optional
        The seed for the kernels.
    n_jobs : int, optional
        The number of threads. By default, every core.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    n_channels_ : int
        The number of channels seen in `fit`.
    n_features_in_ : int
        The length of the series seen in `fit`, if they were a 2-D array.

    See Also
    --------
    MiniRocket, MultiRocket, Hydra : The features, with their references.

    Notes
    -----
    Each class has a ridge regression on targets of -1 and 1. The leave-one-out scores choose the
    penalty, and the temperature of the softmax that gives probabilities. Copies of a case are left
    out together. Above 2,048 distinct cases, the ridge is approximated in batches of that size.

    A ridge with more features than cases can fit them all, whatever their weights. So the ridge
    gets only the weights within each class, and a class's mean weight multiplies its odds.

    Examples
    --------
    >>> import tsrust
    >>> X, y = tsrust.datasets.make_cbf(130, random_state=0)
    >>> model = tsrust.RocketClassifier(random_state=0).fit(X[:30], y[:30])
    >>> model.score(X[30:], y[30:]) > 0.95
    True
    """

    _: KW_ONLY
    class_weight: Mapping[Any, float] | str | None = None

    def decision_function(self, X: CollectionLike) -> Floats:
        """Return the scores whose softmax is `predict_proba`.

        Parameters
        ----------
        X : collection of series
            The cases to score.

        Returns
        -------
        ndarray of shape (n_cases, n_classes) or (n_cases,)
            With two classes, the log odds of the second.
        """
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict_proba(self, X: CollectionLike) -> Floats:
        """Return calibrated class probabilities.

        Parameters
        ----------
        X : collection of series
            The cases to classify.

        Returns
        -------
        ndarray of shape (n_cases, n_classes)
            The columns are ordered as `classes_`.
        """
        return np.asarray(softmax(self._scores(X), axis=1))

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
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def fit_predict_proba(
        self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Floats:
        """Fit as `fit` does, and return leave-one-out probabilities for the training cases.

        Each comes from a ridge that has not seen the case, at no extra cost. Above 2,048 cases it
        has not seen the later batches either, so the estimates are then on the cautious side.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        ndarray of shape (n_cases, n_classes)
            The columns are ordered as `classes_`.
        """
        return np.asarray(softmax(self._fit_left_out(X, y, sample_weight), axis=1))

    def fit_predict(
        self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Labels:
        """Fit as `fit` does, and return leave-one-out labels for the training cases.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        ndarray of shape (n_cases,)
            The most probable class by `fit_predict_proba`.
        """
        best = self.fit_predict_proba(X, y, sample_weight).argmax(axis=1)
        return self.classes_[best]

    def _fit(
        self, series: Collection, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Floats, Indices]:
        self.classes_, codes = encode_labels(y, len(series))
        weights = _case_weights(sample_weight, len(series))
        if self.class_weight is not None:
            weights *= class_weights(self.class_weight, self.classes_, codes, weights)
            if not (weights.any() and np.isfinite(weights).all()):
                raise ValueError("class_weight makes every weight zero, or one infinite.")
        seed, n_classes = draw_seed(self.random_state), len(self.classes_)
        cases, weights, places = _merged(series, codes, weights, seed)
        codes = codes[cases]
        sizes = np.bincount(codes, minlength=n_classes)
        odds = np.bincount(codes, weights, n_classes) / np.maximum(sizes, 1)
        weights /= odds[codes]
        # No model can predict the only case of a class without it.
        judged = sizes[codes] > 1

        targets = allocate((len(cases), n_classes), "table of targets")
        targets.fill(-1)
        targets[np.arange(len(cases)), codes] = 1
        model, left_out = self._fit_model(Training(series, cases, targets, weights, judged), seed)
        last = slice(-2 * BATCH_SIZE, None)
        scale = inverse_temperature(left_out[last], codes[last], (weights * judged)[last])
        log_odds = np.log(np.maximum(odds / odds.max(), 1e-300))
        self._model_ = replace(model, intercepts=model.intercepts + log_odds / scale, scale=scale)
        return scale * left_out + log_odds, places

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"classes": self.classes_}

    def _restore(self, state: dict[str, Any]) -> None:
        self.classes_ = np.asarray(state["classes"])
        if not np.array_equal(np.unique(self.classes_), self.classes_):
            raise ValueError("its classes are not sorted and distinct")
        self._model_ = LinearModel.restore(state, self.n_channels_, len(self.classes_))


class RocketRegressor(SeriesRegressor, RocketEstimator):
    """A ridge regression on random convolutions.

    It needs no tuning or scaling. Series may have any lengths, and channels and targets any units.

    Parameters
    ----------
    transforms : str or sequence, default=("multirocket", "hydra")
        The features: any of ``"minirocket"``, ``"multirocket"`` and ``"hydra"``, or transformers
        such as ``MiniRocket(5000)``, of which only the sizes are read.
    random_state : int, RandomState or Generator, optional
        The seed for the kernels.
    n_jobs : int, optional
        The number of threads. By default, every core.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    n_channels_ : int
        The number of channels seen in `fit`.
    n_features_in_ : int
        The length of the series seen in `fit`, if they were a 2-D array.

    See Also
    --------
    RocketClassifier : The same model for classes, with notes on how it is fitted.

    Examples
    --------
    >>> import numpy as np, tsrust
    >>> pitch = np.random.default_rng(0).uniform(0.2, 0.8, 60)
    >>> X = np.sin(np.outer(pitch, np.arange(100)))
    >>> model = tsrust.RocketRegressor(random_state=0).fit(X[:40], pitch[:40])
    >>> model.score(X[40:], pitch[40:]) > 0.95
    True
    """

    def predict(self, X: CollectionLike) -> Floats:
        """Return the predicted target of each case.

        Parameters
        ----------
        X : collection of series
            The cases to predict.

        Returns
        -------
        ndarray of shape (n_cases,)
            The targets.
        """
        return self._scores(X)[:, 0]

    def fit_predict(
        self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Floats:
        """Fit as `fit` does, and return leave-one-out predictions for the training cases.

        Each comes from a ridge that has not seen the case, at no extra cost. Above 2,048 cases it
        has not seen the later batches either, so the estimates are then on the cautious side.

        Parameters
        ----------
        X, y, sample_weight
            As for `fit`.

        Returns
        -------
        ndarray of shape (n_cases,)
            The targets.
        """
        return self._fit_left_out(X, y, sample_weight)[:, 0]

    def _fit(
        self, series: Collection, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Floats, Indices]:
        targets, seed = as_targets(y, len(series)), draw_seed(self.random_state)
        codes = np.unique(targets, return_inverse=True)[1]
        weights = _case_weights(sample_weight, len(series))
        cases, weights, places = _merged(series, codes, weights, seed)
        # The coefficients are float32, which could not hold them in every unit.
        scale = float(np.abs(targets[cases]).max()) or 1.0
        judged = np.ones(len(cases), dtype=bool)
        training = Training(series, cases, targets[cases, None] / scale, weights, judged)
        model, left_out = self._fit_model(training, seed)
        self._model_ = replace(model, scale=scale)
        return scale * left_out, places
