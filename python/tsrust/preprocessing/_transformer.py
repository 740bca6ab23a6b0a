"""What the transformers share: fitting, running, and giving results the layout of the input."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from tsrust._estimator.base import SeriesEstimator, all_or_nothing
from tsrust._native import data
from tsrust._runtime.threads import count_threads, local_run
from tsrust._runtime.types import CollectionLike, Floats
from tsrust._series.collection import Collection


class SeriesTransformer(TransformerMixin, SeriesEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer whose output is a collection of series."""

    _takes_nan: ClassVar[bool] = False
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

    def transform(self, X: CollectionLike) -> Floats | list[Floats]:
        """Transform each series.

        Parameters
        ----------
        X : collection of series
            It is left as it is.

        Returns
        -------
        ndarray or list of ndarrays
            Laid out like `X`: a 2-D array, a 3-D array or a list.
        """
        return self._transform(X, self._new_input(X, allow_nan=self._takes_nan))

    @all_or_nothing
    def fit_transform(self, X: CollectionLike, y: Any = None) -> Floats | list[Floats]:
        """Fit to `X` and transform it.

        Parameters
        ----------
        X : collection of series
            The training cases.
        y : ignored

        Returns
        -------
        ndarray or list of ndarrays
            Laid out like `X`: a 2-D array, a 3-D array or a list.
        """
        return self._transform(X, self._fit(X))

    def set_output(self, *, transform: str | None = None) -> Self:
        """Do nothing: series are no table. A pipeline can still ask it of its later steps.

        Parameters
        ----------
        transform : ignored

        Returns
        -------
        self
        """
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._takes_nan
        tags.requires_fit = self._learns()
        return tags

    def _fit(self, X: CollectionLike) -> Collection:
        count_threads(self.n_jobs)
        series = self._fit_input(X, allow_nan=self._takes_nan)
        if self._learns():
            self._learn(series)
        self._check()
        return series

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

    def _transform(self, X: CollectionLike, series: Collection) -> Floats | list[Floats]:
        """Transform `series`, and lay the result out like `X`, which it came from."""
        flat, layout = _has_flat_cases(X, series), series.layout
        # To scikit-learn, rows of plain numbers with one length are an array.
        if isinstance(X, list) and isinstance(X[0], list) and series.common_length():
            layout = "2d" if flat else "3d"
        result = replace(self._apply(series, flat), layout=layout)
        if flat and result.n_channels == 1 and (layout == "list" or not result.common_length()):
            return result.flat_cases()
        return result.unpack()

    def _apply(self, series: Collection, flat: bool) -> Collection:
        """Return the transformed series. `flat` tells whether the user's were 1-D."""
        transform = self._native()
        # Always on this machine: sending series to a cluster takes longer than transforming them.
        with local_run(len(series), unit="series", n_jobs=self.n_jobs, verbose=self.verbose) as run:
            return Collection(*transform.apply(series, run))


def _has_flat_cases(X: CollectionLike, series: Collection) -> bool:
    """Tell whether the user's series are 1-D, with no axis for their one channel."""
    if series.layout != "list" or series.n_channels > 1 or isinstance(X, Collection):
        return series.layout == "2d"
    return np.ndim(X[0] if isinstance(X, list | tuple) else np.asarray(X)[0]) == 1
