"""What the GAK classifier and regressor share: fitting, scoring and their saved state."""

import math
from dataclasses import asdict
from typing import Any, Literal

import numpy as np
from sklearn.utils.validation import check_is_fitted

from tsrust._estimator.base import SeriesPredictor
from tsrust._gak.model_kernel import ModelKernel
from tsrust._gak.search import choose
from tsrust._gak.svm import FittedSVM, score_cases
from tsrust._gak.training import TrainingSet
from tsrust._native import svm
from tsrust._runtime.parallel import map_ranges
from tsrust._runtime.parameters import check_bool, check_int, check_real
from tsrust._runtime.threads import Run, count_threads, local_run
from tsrust._runtime.types import CollectionLike, Floats, Indices
from tsrust._series.collection import Collection

type NumberOrAuto = float | Literal["auto"]


def unless_auto(name: str, value: object, *, above_zero: bool = True) -> float | None:
    """Return a parameter as a float, or None if it is "auto"."""
    if not isinstance(value, str):
        return check_real(name, value, 0, above_low=above_zero)
    if value != "auto":
        raise ValueError(f'{name} must be "auto" or a number, not {value!r}.')
    return None


class GAKEstimator(SeriesPredictor):
    """A support vector machine with the global alignment kernel."""

    C: NumberOrAuto
    sigma: NumberOrAuto
    triangular: int
    resample: bool
    n_jobs: int | None
    verbose: bool
    C_: float
    support_: Indices
    _svm_: FittedSVM

    def _fitted(self) -> FittedSVM:
        check_is_fitted(self, "_svm_")
        return self._svm_

    @property
    def sigma_(self) -> float:
        """The bandwidth in use."""
        return self._fitted().kernel.sigma

    @property
    def channel_scales_(self) -> Floats:
        """What each channel is divided by before the kernel sees it."""
        return np.array(self._fitted().kernel.channel_scales or np.ones(self.n_channels_))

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

    def _fit_svm(self, series: Collection, training: TrainingSet) -> None:
        """Choose what the user left open, solve, and keep the support series."""
        C, sigma = unless_auto("C", self.C), unless_auto("sigma", self.sigma)
        (origin, unit), n_threads = training.scale, count_threads(self.n_jobs)
        kernel, gram, cost = choose(
            series,
            training,
            self._first_kernel(series.lengths[training.cases], sigma or 1.0),
            None if C is None else C / unit,
            tune_sigma=sigma is None,
            n_threads=n_threads,
            verbose=self.verbose,
        )
        n_classes = len(training.class_sizes)
        with local_run(
            math.comb(n_classes, 2), unit="SVMs solved", n_jobs=n_threads, verbose=self.verbose
        ) as run:
            coefficients, intercepts, converged = svm.solve(
                gram, training.weights, training.targets, cost, run
            )
        # A C that the search chose was validated with far fewer steps than the solver has now had.
        if not converged and C is not None:
            raise ValueError(
                f"The solver did not converge with C={C:g}, because cases that the kernel finds "
                'alike have different targets. Pass a smaller C, or C="auto".'
            )
        coefficients = coefficients.reshape(len(gram), -1)
        codes = np.arange(n_classes).repeat(training.class_sizes)
        is_support = coefficients.any(axis=1)
        self.C_, self.support_ = C or cost * unit, training.cases[is_support]
        self._svm_ = FittedSVM.checked(
            kernel,
            series.take(self.support_),
            np.bincount(codes[is_support], minlength=n_classes),
            coefficients[is_support] * unit,
            intercepts * unit + origin,
            Run(n_threads),
        )

    def _first_kernel(self, lengths: Indices, sigma: float) -> ModelKernel:
        lengths = np.sort(lengths)
        span = int(lengths[0]), int(lengths[len(lengths) // 2]), int(lengths[-1])
        return ModelKernel(
            sigma,
            check_int("triangular", self.triangular, 0),
            None,
            span if check_bool("resample", self.resample) else None,
        )

    def _scores(self, X: CollectionLike) -> Floats:
        series = self._new_input(X)
        self._svm_.check_within_band(series)
        parts = map_ranges(
            score_cases,
            len(series),
            series,
            self._svm_,
            unit="series predicted",
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        return np.concatenate([scores for _, _, scores in parts])

    def _state(self) -> dict[str, Any]:
        return asdict(self._svm_.kernel) | {
            "C": self.C_,
            "support": self.support_,
            "support_series": self._svm_.support,
            "class_sizes": self._svm_.class_sizes,
            "coefficients": self._svm_.coefficients,
            "intercepts": self._svm_.intercepts,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        series = state["support_series"]
        self.C_ = float(state["C"])
        self.support_ = state["support"].astype(np.intp, casting="same_kind")
        if series.n_channels != self.n_channels_ or self.support_.shape != (len(series),):
            raise ValueError("the support series do not match the rest of the model")
        self._svm_ = FittedSVM.checked(
            ModelKernel.from_state(state, self.n_channels_),
            series,
            state["class_sizes"],
            state["coefficients"],
            state["intercepts"],
            Run(count_threads(self.n_jobs)),
        )
        if len(self._svm_.class_sizes) != len(getattr(self, "classes_", range(2))):
            raise ValueError("the machine has another number of classes than the model")

    @classmethod
    def _from_format_1(cls, parameters: dict[str, Any], state: dict[str, Any] | None) -> None:
        parameters["resample"] = False
        if state is not None:
            state.update(C=parameters["C"], channel_scales=None, lengths=None)
