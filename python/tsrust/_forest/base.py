"""What TSF, CIF and DrCIF share: fitting, prediction, inspection and saving."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils.validation import check_is_fitted

from tsrust._estimator.base import SeriesPredictor, all_or_nothing
from tsrust._estimator.targets import as_sample_weight
from tsrust._forest.ensemble import Ensemble, NativeEnsemble, Training, Votes
from tsrust._forest.inspection import CurveKey, IntervalSet, LazyList
from tsrust._forest.scheme import Layout, Scheme, Targets, count_attributes, resolve_draws
from tsrust._forest.tree import ContinuousIntervalTree, restore_classes
from tsrust._runtime.parallel import map_ranges
from tsrust._runtime.parameters import check_bool, check_int, check_real, draw_seed
from tsrust._runtime.threads import Run, count_threads
from tsrust._runtime.types import CollectionLike, Floats, RandomStateLike
from tsrust._series.collection import Collection


@dataclass(eq=False, repr=False)
class IntervalForest(SeriesPredictor):
    """Trees on attributes of random intervals. A subclass names the views and the attributes."""

    base_estimator: Any = None
    _: KW_ONLY
    n_estimators: int = 200
    n_intervals: int | str | Sequence[Any] = "sqrt"
    min_interval_length: float | Sequence[float] = 3
    max_interval_length: float | Sequence[float] = math.inf
    min_weight_fraction_leaf: float = 0.0
    time_limit_in_minutes: float | None = None
    contract_max_n_estimators: int = 500
    random_state: RandomStateLike = None
    n_jobs: int | None = None
    verbose: bool = False

    _views: ClassVar[tuple[str, ...]] = ("base",)
    _pool: ClassVar[tuple[str, ...]]

    @all_or_nothing
    def fit(self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X : collection of series
            The training cases. A forest that is fitted on a list predicts series of any length.
        y : array-like of shape (n_cases,)
            Their labels or targets.
        sample_weight : array-like of shape (n_cases,), optional
            A weight of 2 counts as two copies of a case, and one of 0 as none.

        Returns
        -------
        self
        """
        self._fit(X, y, sample_weight, out_of_bag=False)
        return self

    def representations(self, X: CollectionLike) -> list[Floats]:
        """Return the views of `X` that the trees draw their intervals from.

        Parameters
        ----------
        X : collection of series
            Series that the fitted forest could predict.

        Returns
        -------
        list of ndarray of shape (n_cases, n_channels, length)
            The series at the forest's length; for DrCIF also their differences and periodogram.
        """
        series = self._new_input(X)
        return self._ensemble_.layout.represent(series, Run(count_threads(self.n_jobs)))

    @property
    def intervals_(self) -> Sequence[list[IntervalSet]]:
        """For each tree and view: `n_intervals`, `intervals`, `features` and `transform`."""
        check_is_fitted(self)
        return LazyList(len(self._ensemble_), self._ensemble_.intervals)

    @property
    def estimators_(self) -> Sequence[Any]:
        """Each tree, which predicts from the stacked columns of its `intervals_`."""
        check_is_fitted(self)
        return LazyList(len(self._ensemble_), self._ensemble_.estimator)

    @property
    def total_intervals_(self) -> int:
        """The intervals that each tree draws, before duplicates are dropped."""
        return sum(one.n_intervals for one in self.intervals_[0])

    def temporal_importance_curves(
        self, return_dict: bool = False, normalise_time_points: bool = False
    ) -> tuple[list[str], list[Floats]] | dict[CurveKey, Floats]:
        """Show where in the series the trees found their information.

        Every split adds its gain to the points of its interval, on the curve of its view, channel
        and attribute. A curve has its view's length. Bin ``k`` of a periodogram curve is the
        frequency ``k / (2 * len(curve))``, in cycles per time point.

        Parameters
        ----------
        return_dict : bool, default=False
            Return a dictionary from (view, channel, attribute) to the curve.
        normalise_time_points : bool, default=False
            Divide each point by the number of splits that cover it. It is 0 where none does.

        Returns
        -------
        names : list of str
            "<view> <attribute>", or "<view> channel <c> <attribute>" with several channels.
        curves : list of ndarray
            One for each name, sorted by view, channel and attribute. Only those that some split
            uses are present.
        """
        check_is_fitted(self)
        normalise = check_bool("normalise_time_points", normalise_time_points)
        curves = self._ensemble_.importance(normalise)
        if check_bool("return_dict", return_dict):
            return curves
        pattern = "{0} channel {1} {2}" if self.n_channels_ > 1 else "{0} {2}"
        return [pattern.format(*key) for key in curves], list(curves.values())

    def _fit_targets(self, y: ArrayLike, weights: Floats | None, n_cases: int) -> Targets:
        """Convert the labels or targets, and record the classes."""
        raise NotImplementedError

    def _fit(
        self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None, *, out_of_bag: bool
    ) -> tuple[Training, list[Votes]]:
        base, (n_trees, seconds) = self._checked_base(), self._budget()
        series = self._fit_input(X)
        targets = self._fit_targets(y, as_sample_weight(sample_weight, len(series)), len(series))
        share = check_real("min_weight_fraction_leaf", self.min_weight_fraction_leaf, 0, 0.5)
        targets = targets._replace(least_leaf_share=share)
        scheme, classes = self._scheme(series, targets), getattr(self, "classes_", None)
        training = Training(scheme, series, targets, classes, base, n_trees, seconds, out_of_bag)
        ensemble: Ensemble
        if base is None or type(base) is ContinuousIntervalTree:
            ensemble, votes = NativeEnsemble.fit(training, self.n_jobs, self.verbose)
        else:
            from tsrust._forest.sklearn_ensemble import SklearnEnsemble

            ensemble, votes = SklearnEnsemble.fit(training, self.n_jobs, self.verbose)
        self._adopt(ensemble, len(series), takes_any_length=series.layout == "list")
        return training, votes

    def _adopt(self, ensemble: Ensemble, n_cases: int, *, takes_any_length: bool) -> None:
        self._ensemble_, self._takes_any_length_ = ensemble, takes_any_length
        self.n_cases_, self.n_timepoints_ = n_cases, ensemble.layout.n_timepoints
        self.n_estimators_ = len(ensemble)

    def _checked_base(self) -> Any:
        base = self.base_estimator
        if base is None:
            return None
        kind, is_kind = (
            ("classifier", is_classifier) if is_classifier(self) else ("regressor", is_regressor)
        )
        if isinstance(base, type) or not hasattr(base, "__sklearn_tags__") or not is_kind(base):
            raise ValueError(f"base_estimator must be None or a scikit-learn {kind}, not {base!r}.")
        return clone(base)

    def _budget(self) -> tuple[int, float | None]:
        """Return the most trees to grow, and the seconds of a contract."""
        n_trees = check_int("n_estimators", self.n_estimators, 1)
        cap = check_int("contract_max_n_estimators", self.contract_max_n_estimators, 1)
        limit = self.time_limit_in_minutes
        minutes = 0.0 if limit is None else check_real("time_limit_in_minutes", limit, 0)
        return (cap, 60 * minutes) if minutes else (n_trees, None)

    def _scheme(self, series: Collection, targets: Targets) -> Scheme:
        layout = Layout.of(series, targets.weights, self._views)
        lengths = self.min_interval_length, self.max_interval_length
        draws = resolve_draws(layout, self.n_intervals, *lengths)
        n_attributes = count_attributes(getattr(self, "att_subsample_size", None), len(self._pool))
        return Scheme(layout, draws, self._pool, n_attributes, draw_seed(self.random_state))

    def _new_input(self, X: CollectionLike, *, allow_nan: bool = False) -> Collection:
        series = super()._new_input(X, allow_nan=allow_nan)
        if not self._takes_any_length_ and series.common_length() != self.n_timepoints_:
            case = np.argmax(series.lengths != self.n_timepoints_)
            raise ValueError(
                f"Case {case} of X has {series.lengths[case]} time points, but "
                f"{type(self).__name__} was fitted on an array with {self.n_timepoints_}. Fit it "
                "on a list of series to predict any length."
            )
        return series

    def _mean_outputs(self, X: CollectionLike) -> Floats:
        series = self._new_input(X)
        options: dict[str, Any] = {"unit": "case", "n_jobs": self.n_jobs, "verbose": self.verbose}
        ranges = map_ranges(_predict_range, len(series), self._ensemble_, series, **options)
        parts = [part for *_, part in ranges]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _state(self) -> dict[str, Any]:
        return {
            "tables": self._ensemble_.tables(),
            "classes": getattr(self, "classes_", None),
            "n_cases": self.n_cases_,
            "n_timepoints": self.n_timepoints_,
            "n_intervals": [one.n_intervals for one in self.intervals_[0]],
            "length_is_feature": self._ensemble_.layout.length_is_feature,
            "takes_any_length": self._takes_any_length_,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        classes = None
        if is_classifier(self):
            classes = self.classes_ = restore_classes(state)
        n_cases, n_timepoints = (
            check_int(key, state[key], 1) for key in ["n_cases", "n_timepoints"]
        )
        varying, any_length = (
            check_bool(key, state[key]) for key in ["length_is_feature", "takes_any_length"]
        )
        layout = Layout(self.n_channels_, n_timepoints, self._views, varying)
        counts = [
            check_int("n_intervals", count, 0)
            for count, _ in zip(state["n_intervals"], self._views, strict=True)
        ]
        is_grid = type(self.base_estimator) is ContinuousIntervalTree
        template = clone(self.base_estimator) if is_grid else None
        ensemble = NativeEnsemble(layout, counts, classes, template, state["tables"])
        self._adopt(ensemble, n_cases, takes_any_length=any_length)


def _predict_range(
    start: int, stop: int, run: Run, ensemble: Ensemble, series: Collection
) -> Floats:
    return ensemble.predict(series.slice(start, stop), run)
