"""What TSF, CIF and DrCIF share: fitting, prediction, inspection and saving."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.utils.validation import check_is_fitted

from tsrust._estimator.base import SeriesPredictor
from tsrust._estimator.isolation import all_or_nothing
from tsrust._estimator.targets import as_sample_weight
from tsrust._forest.ensemble import Ensemble, NativeEnsemble, Training, Votes
from tsrust._forest.inspection import CurveKey, IntervalSet, LazyList, curve_name, keyed_curves
from tsrust._forest.scheme import Layout, Scheme, Targets, count_attributes, resolve_draws
from tsrust._forest.tree import ContinuousIntervalTree, restore_classes
from tsrust._runtime.parallel import map_ranges
from tsrust._runtime.parameters import check_bool, check_int, check_real, draw_seed
from tsrust._runtime.threads import Run, count_threads
from tsrust._runtime.types import CollectionLike, Floats, RandomStateLike
from tsrust._series.collection import Collection

# A format 1 file has no names: it refers to the views and attributes by their places here.
_FORMAT_1_VIEWS = "base differences periodogram"
_FORMAT_1_ATTRIBUTES = """
    mode_5 mode_10 outlier_timing_pos outlier_timing_neg acf_timescale acf_first_min low_freq_power
    median_freq forecast_error whiten_timescale high_fluctuation stretch_high stretch_decreasing
    entropy_pairs ami2 trev ami_timescale transition_variance periodicity embedding_dist rs_range
    dfa mean std slope median iqr min max
"""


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
    resample: bool = False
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
            The training cases. If their lengths vary, the forest predicts series of any length.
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
        and attribute. Random intervals cover the middle of a series more often than its ends, so
        each point is then divided by how often it was covered, relative to the average point.

        A curve has its view's length. Bin ``k`` of a periodogram curve is the frequency
        ``k / (2 * len(curve))``, in cycles per time point. Splits on the length of the series
        make a flat curve of their own.

        Parameters
        ----------
        return_dict : bool, default=False
            Return a dictionary from (view, channel, attribute) to the curve. A channel is its name,
            or its position if it has none. The length's key is ``("length", None, "length")``.
        normalise_time_points : bool, default=False
            Divide each point by the number of splits that cover it instead, which gives their mean
            gain. It is 0 where none does.

        Returns
        -------
        names : list of str
            Such as "base mean", "base acc_x mean" with named channels, "base channel 2 mean" with
            several unnamed ones, and "length".
        curves : list of ndarray
            One for each name, in the order of view, channel and attribute. Only those that some
            split uses are present.
        """
        check_is_fitted(self)
        normalise = check_bool("normalise_time_points", normalise_time_points)
        ensemble = self._ensemble_
        curves = keyed_curves(ensemble.layout, ensemble.importance(normalise))
        if check_bool("return_dict", return_dict):
            return curves
        return [curve_name(ensemble.layout, key) for key in curves], list(curves.values())

    def _fit_targets(self, y: ArrayLike, weights: Floats | None, n_cases: int) -> Targets:
        """Convert the labels or targets, and record the classes."""
        raise NotImplementedError

    def _fit(
        self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None, *, out_of_bag: bool
    ) -> tuple[Training, list[Votes]]:
        base, (n_trees, seconds) = self._checked_base(), self._budget()
        check_bool("resample", self.resample)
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
        self._adopt(ensemble, len(series))
        return training, votes

    def _adopt(self, ensemble: Ensemble, n_cases: int) -> None:
        self._ensemble_ = ensemble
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
        if type(base) is ContinuousIntervalTree and base.class_weight is not None:
            raise ValueError("Give class_weight to the forest, not to its base_estimator.")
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
        width = getattr(self, "n_features_in_", None)
        has_other_width = width and type(X) is np.ndarray and X.ndim == 2 and X.shape[1] != width
        # The width of a 2-D array is a length like any other here.
        series = super()._new_input(
            np.expand_dims(X, 1) if has_other_width else X, allow_nan=allow_nan
        )
        length, name = self.n_timepoints_, type(self).__name__
        if (
            self.resample
            or self._ensemble_.layout.length_is_feature
            or series.common_length() == length
        ):
            return series
        case = np.argmax(series.lengths != length)
        found = series.lengths[case]
        mismatch = (
            f"X has {found} features, but {name} is expecting {length} features as input"
            if has_other_width
            else f"Case {case} of X has {found} time points, but {name} was fitted on {length}"
        )
        raise ValueError(
            f"{mismatch}. All its training series had that length, and stretching another one to "
            f"it changes every frequency. Cut the series to {length} points, or set resample=True "
            "if they show the same thing at another speed or rate."
        )

    def _mean_outputs(self, X: CollectionLike) -> Floats:
        series = self._new_input(X)
        options: dict[str, Any] = {
            "unit": "series predicted",
            "n_jobs": self.n_jobs,
            "verbose": self.verbose,
        }
        ranges = map_ranges(_predict_range, len(series), self._ensemble_, series, **options)
        parts = [part for *_, part in ranges]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _state(self) -> dict[str, Any]:
        layout = self._ensemble_.layout
        return self._ensemble_.state() | {
            "classes": getattr(self, "classes_", None),
            "n_cases": self.n_cases_,
            "n_timepoints": layout.n_timepoints,
            "views": layout.views,
            "length_is_feature": layout.length_is_feature,
            "centers_spectra": layout.centers_spectra,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        classes = None
        if is_classifier(self):
            classes = self.classes_ = restore_classes(state)
        n_cases, n_timepoints = (
            check_int(key, state[key], 1) for key in ["n_cases", "n_timepoints"]
        )
        varying, centers = (
            check_bool(key, state[key]) for key in ["length_is_feature", "centers_spectra"]
        )
        views, names = tuple(state["views"]), self._channel_names()
        layout = Layout(self.n_channels_, n_timepoints, views, varying, names, centers)
        counts = [
            check_int("n_intervals", count, 0)
            for count, _ in zip(state["n_intervals"], views, strict=True)
        ]
        is_grid = type(self.base_estimator) is ContinuousIntervalTree
        template = clone(self.base_estimator) if is_grid else None
        pool, tables = state["attributes"], state["tables"]
        self._adopt(NativeEnsemble(layout, counts, pool, classes, template, tables), n_cases)

    @classmethod
    def _from_format_1(cls, parameters: dict[str, Any], state: dict[str, Any] | None) -> None:
        if state is None:
            return
        state["views"] = _FORMAT_1_VIEWS.split()[: len(state["n_intervals"])]
        state["attributes"] = _FORMAT_1_ATTRIBUTES.split()
        state["centers_spectra"] = False
        # Class weights moved only the splits, and any forest fitted on a list stretched its input.
        state["class_weights"] = None
        parameters["resample"] = state["takes_any_length"] and not state["length_is_feature"]


def _predict_range(
    start: int, stop: int, run: Run, ensemble: Ensemble, series: Collection
) -> Floats:
    return ensemble.predict(series.slice(start, stop), run)
