"""What all estimators share: input checks, all-or-nothing fitting, saving and loading."""

from collections.abc import Callable
from os import PathLike
from types import FunctionType
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from tsrust._estimator.isolation import on_snapshot
from tsrust._estimator.model_file import load, save
from tsrust._estimator.model_values import StatefulEstimator
from tsrust._estimator.targets import as_labels
from tsrust._native import runtime
from tsrust._runtime.types import CollectionLike, Floats, Indices, Labels
from tsrust._series.collection import Collection
from tsrust._series.frames import is_frame, is_nested, is_panel
from tsrust._series.input import as_collection, as_single_case
from tsrust._series.names import Names, channel_names

# The methods that read a fitted model, by how their names begin.
_READERS = ("predict", "decision_function", "transform", "kneighbors", "score", "evaluate", "save")


class SavedEstimator(StatefulEstimator):
    """An estimator that can be written to a model file, and refitted while it predicts."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name, method in list(vars(cls).items()):
            if name.startswith(_READERS) and isinstance(method, FunctionType):
                setattr(cls, name, on_snapshot(method))

    @on_snapshot
    def save(self, path: str | PathLike[str], *, metadata: Any = None) -> None:
        """Write the fitted model to a file that `tsrust.load` opens without running any code.

        Parameters
        ----------
        path : str or path-like
            The file to write. An existing file is replaced only once the new one is complete.
        metadata : optional
            Your own notes, as JSON values, for `tsrust.load_metadata`.
        """
        save(self, path, metadata=metadata)

    @classmethod
    def load(cls, path: str | PathLike[str], **functions: Callable[..., Any]) -> Self:
        """Open a model file that holds this kind of estimator.

        Parameters
        ----------
        path : str or path-like
            A file written by `save`.
        **functions : callable
            The parameters that were functions, which a file cannot hold: ``weighting=fn``.

        Returns
        -------
        estimator
            The fitted model.
        """
        estimator = load(path, **functions)
        if not isinstance(estimator, cls):
            raise ValueError(f"{path} holds a {type(estimator).__name__}, not a {cls.__name__}.")
        return estimator


class SeriesEstimator(SavedEstimator):
    """An estimator whose input is a collection of series."""

    n_channels_: int
    channel_names_in_: Labels

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def _fit_input(self, X: CollectionLike, *, allow_nan: bool = False) -> Collection:
        """Convert training data, and record its channels and, if it is 2-D, its width."""
        series = as_collection(X, allow_nan=allow_nan)
        self.n_channels_ = series.n_channels
        if series.channel_names:
            self.channel_names_in_ = np.array(series.channel_names, dtype=object)
        # scikit-learn takes nested lists of numbers for a 2-D array too.
        is_rows = type(X) is list and type(X[0]) is list and np.isscalar(X[0][0])
        if series.layout == "2d" or (is_rows and series.common_length()):
            self.n_features_in_ = int(series.offsets[1])
            if is_frame(X):
                validate_data(self, X, skip_check_array=True)
        return series

    def _new_input(self, X: CollectionLike, *, allow_nan: bool = False) -> Collection:
        """Convert data to predict or transform, and check it against the training data."""
        if not hasattr(self, "n_channels_"):
            if self.__sklearn_tags__().requires_fit:
                check_is_fitted(self, "n_channels_")
            return as_collection(X, allow_nan=allow_nan)
        channels, is_table = self._channel_names(), is_frame(X) and not is_panel(X)
        if is_table and hasattr(self, "n_features_in_"):
            # First, because selecting unknown columns from a table fills them with NaN.
            validate_data(self, X, reset=False, skip_check_array=True)
        elif is_table and channels and set(channels) <= {*map(str, X.columns)} and not is_nested(X):
            raise ValueError(
                "X has the model's channels as its columns, so it is one recording, not a "
                "collection. Pass [X], or use a model's predict_one."
            )
        series = as_collection(X, channels=channels, trust_axes=True, allow_nan=allow_nan)
        if series.channel_names and not channels:
            series = series.with_channels(_renumbered(series.channel_names))
        if series.n_channels != self.n_channels_:
            raise self._channel_error(series)
        if series.layout == "2d" and not is_table:
            width = int(series.offsets[1])
            if width != getattr(self, "n_features_in_", width):
                raise ValueError(
                    f"X has {width} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input. A 2-D array keeps its width; pass "
                    "series of other lengths as a list."
                )
        return series

    def _channel_names(self) -> Names:
        return tuple(self.channel_names_in_) if hasattr(self, "channel_names_in_") else None

    def _channel_error(self, series: Collection) -> ValueError:
        message = (
            f"X has {series.n_channels} channel{'s' * (series.n_channels > 1)}, but "
            f"{type(self).__name__} was fitted with {self.n_channels_}."
        )
        if series.n_channels == 1 and series.layout != "3d":
            message += (
                " Each row of X was read as a one-channel series. For a single recording of "
                "shape (n_channels, n_timepoints), pass [X], or use a model's predict_one."
            )
        elif series.common_length() == self.n_channels_:
            message += " If channels come last, use tsrust.to_collection(X, channels_last=True)."
        return ValueError(message)


def _renumbered(names: tuple[str, ...]) -> Names:
    """Return the order of columns that have only numbers, which may have been shuffled."""
    in_order = tuple(sorted(names, key=lambda name: (len(name), name)))
    return None if channel_names(in_order, "X") else in_order


class SeriesPredictor(SeriesEstimator):
    """A classifier or regressor of series."""

    def predict_one(self, x: ArrayLike) -> Any:
        """Predict a single series.

        Parameters
        ----------
        x : array-like of shape (n_timepoints,) or (n_channels, n_timepoints)
            The series, or a data frame with time in its rows.

        Returns
        -------
        label or float
            What `predict` gives for this series.
        """
        return self.predict(as_single_case(x, channels=self._channel_names()))[0]


class SeriesRegressor(RegressorMixin, SeriesPredictor):
    """A regressor of series."""


class LogProbabilitiesMixin:
    """Gives `predict_log_proba` to a classifier that has `predict_proba`."""

    @available_if(lambda self: hasattr(self, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_log_proba(self: Any, X: CollectionLike) -> Floats:
        """Return the natural logarithm of `predict_proba`.

        Parameters
        ----------
        X : collection of series
            The cases.

        Returns
        -------
        ndarray of shape (n_cases, n_classes)
            Minus infinity where a probability is 0.
        """
        with np.errstate(divide="ignore"):
            logarithms: Floats = np.log(self.predict_proba(X))
        return logarithms


class SeriesClassifier(LogProbabilitiesMixin, ClassifierMixin, SeriesPredictor):
    """A classifier of series."""

    classes_: Labels

    def evaluate(self, X: CollectionLike, y: ArrayLike) -> tuple[float, Indices]:
        """Predict `X` and compare the result with the true labels.

        Parameters
        ----------
        X : collection of series
            The test cases.
        y : array-like of shape (n_cases,)
            Their labels, all of which must be in `classes_`.

        Returns
        -------
        accuracy : float
            The share of cases predicted correctly.
        confusion : ndarray of shape (n_classes, n_classes)
            Counts with true classes in rows and predicted ones in columns, ordered as `classes_`.
        """
        series = self._new_input(X)
        true = self._class_codes(as_labels(y, len(series)))
        n_classes = len(self.classes_)
        runtime.ensure_fits(8.0 * n_classes**2, f"a confusion matrix of {n_classes:,} classes")
        cells = true * n_classes + self._class_codes(self.predict(series))
        confusion = np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)
        return float(confusion.trace() / len(series)), confusion

    def _class_codes(self, labels: Labels) -> Indices:
        """Return the position of each label in `classes_`."""
        positions = {label: code for code, label in enumerate(self.classes_.tolist())}
        try:
            return np.array([positions[label] for label in labels.tolist()], dtype=np.intp)
        except KeyError as error:
            raise ValueError(
                f"y has the label {error}, which is not among the classes {list(positions)}."
            ) from None
