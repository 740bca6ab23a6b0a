"""What the transformers share: fitting, running, and giving results the layout of the input."""

from dataclasses import replace
from importlib import import_module
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tsrust._estimator.base import SeriesEstimator
from tsrust._estimator.isolation import all_or_nothing
from tsrust._native import data
from tsrust._runtime.threads import count_threads, local_run
from tsrust._runtime.types import CollectionLike, Labels
from tsrust._series.axes import is_data_array
from tsrust._series.collection import Collection
from tsrust._series.frames import as_frames, is_frame


class SeriesTransformer(TransformerMixin, SeriesEstimator, auto_wrap_output_keys=None):
    """A transformer whose output is a collection of series."""

    _takes_nan: ClassVar[bool] = False
    _keeps_channels: ClassVar[bool] = True
    n_jobs: int | None
    verbose: bool

    @all_or_nothing
    def fit(self, X: CollectionLike, y: Any = None) -> Self:
        """Check the parameters, and learn what the transform needs from `X`, if anything.

        Parameters
        ----------
        X : collection of series
            The training cases.
        y : ignored

        Returns
        -------
        self
        """
        self._fit(X)
        return self

    def transform(self, X: CollectionLike) -> CollectionLike:
        """Transform each series.

        Parameters
        ----------
        X : collection of series
            It is left as it is.

        Returns
        -------
        collection of series
            Laid out like `X`: a 2-D array, a 3-D array or a list. Named channels stay named.
        """
        series = self._new_input(X, allow_nan=self._takes_nan)
        if not hasattr(self, "n_channels_"):
            self._check_training(series)
        return self._transform(X, series)

    @all_or_nothing
    def fit_transform(self, X: CollectionLike, y: Any = None) -> CollectionLike:
        """Fit to `X` and transform it.

        Parameters
        ----------
        X : collection of series
            The training cases.
        y : ignored

        Returns
        -------
        collection of series
            Laid out like `X`: a 2-D array, a 3-D array or a list. Named channels stay named.
        """
        return self._transform(X, self._fit(X))

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the container of a result that has one series in each row.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            As in scikit-learn. Results with channels or unequal lengths are no table, and stay as
            they are.

        Returns
        -------
        self
        """
        if transform not in (None, "default", "pandas", "polars"):
            raise ValueError(f"transform must be default, pandas or polars, not {transform!r}.")
        if transform:
            self._sklearn_output_config = {"transform": transform}
        return self

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Labels:
        """Name the result's columns, if it is a table, and otherwise its channels.

        Parameters
        ----------
        input_features : array-like of str, optional
            The input's names. By default, those that `fit` saw.

        Returns
        -------
        ndarray of str
            A table that keeps its width keeps its names. Otherwise they are x0, x1, ...
        """
        check_is_fitted(self, "n_channels_")
        is_table = hasattr(self, "n_features_in_")
        if input_features is None:
            known = "feature_names_in_" if is_table else "channel_names_in_"
            input_features = getattr(self, known, None)
        if not is_table:
            return _names(input_features, self.n_channels_)
        # Only a trial tells what width a user's function returns.
        ramp = Collection.from_array(np.arange(1.0, self.n_features_in_ + 1)[None])
        return _names(input_features, int(self._apply(ramp, flat=True).offsets[1]))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._takes_nan
        tags.requires_fit = self._learns()
        return tags

    def _fit(self, X: CollectionLike) -> Collection:
        count_threads(self.n_jobs)
        series = self._fit_input(X, allow_nan=self._takes_nan)
        self._check_training(series)
        if self._learns():
            self._learn(series)
        self._check()
        return series

    def _check_training(self, series: Collection) -> None:
        """Raise if the first series that the transformer sees are of the wrong kind."""

    def _learns(self) -> bool:
        """Tell whether, with these parameters, `transform` depends on the training data."""
        return False

    def _learn(self, series: Collection) -> None:
        """Set the fitted attributes."""

    def _check(self) -> None:
        """Raise if a parameter is bad."""
        self._native()

    def _native(self) -> data.Transform:
        """Return the Rust transform for the parameters, which this checks."""
        raise NotImplementedError

    def _transform(self, X: CollectionLike, series: Collection) -> CollectionLike:
        """Transform `series`, and lay the result out like `X`, which it came from."""
        flat, layout = _has_flat_cases(X, series), series.layout
        # To scikit-learn, rows of plain numbers with one length are an array.
        if isinstance(X, list) and isinstance(X[0], list) and series.common_length():
            layout = "2d" if flat else "3d"
        result = replace(self._apply(series, flat), layout=layout)
        if flat and result.n_channels == 1 and (layout == "list" or not result.common_length()):
            return result.flat_cases()
        if series.channel_names and self._keeps_channels and not isinstance(X, Collection):
            return _with_names(result, series.channel_names, X)
        cases = result.unpack()
        return self._as_table(cases, X) if getattr(cases, "ndim", 0) == 2 else cases

    def _as_table(self, rows: Any, X: CollectionLike) -> Any:
        """Put the rows in the container that `set_output` asks for."""
        chosen = getattr(self, "_sklearn_output_config", {})
        library = chosen.get("transform") or get_config()["transform_output"]
        if library == "default":
            return rows
        columns = _names(getattr(self, "feature_names_in_", None), rows.shape[1]).tolist()
        if library == "polars":
            return import_module(library).DataFrame(rows, columns, orient="row")
        index = getattr(X, "index", None) if is_frame(X) else None
        return import_module(library).DataFrame(rows, index, columns, copy=False)

    def _apply(self, series: Collection, flat: bool) -> Collection:
        """Return the transformed series. `flat` tells whether the user's were 1-D."""
        transform = self._native()
        # Always on this machine: sending series to a cluster takes longer than transforming them.
        with local_run(
            len(series), unit="series transformed", n_jobs=self.n_jobs, verbose=self.verbose
        ) as run:
            return Collection(*transform.apply(series, run))


def _names(given: ArrayLike | None, count: int) -> Labels:
    fits = given is not None and np.size(given) == count
    return np.array(given if fits else [f"x{position}" for position in range(count)], dtype=object)


def _with_names(series: Collection, names: tuple[str, ...], like: Any) -> Any:
    """Return series in a form that carries their names on to the next step."""
    if is_data_array(like):
        return type(like)(series.unpack(), {"channel": list(names)}, ("case", "channel", "time"))
    if not is_frame(like) and (first := next(filter(is_data_array, like), None)) is not None:
        return [type(first)(case, {"channel": list(names)}, ("channel", "time")) for case in series]
    return as_frames(list(series), names, like)


def _has_flat_cases(X: CollectionLike, series: Collection) -> bool:
    """Tell whether the user's series are 1-D, with no axis for their one channel."""
    if series.layout != "list" or series.n_channels > 1 or isinstance(X, Collection):
        return series.layout == "2d"
    if is_frame(X):
        return False
    return np.ndim(X[0] if isinstance(X, list | tuple) else np.asarray(X)[0]) == 1
