"""Shifting and scaling, of each series on its own or of the collection as a whole."""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from tsrust._native import data
from tsrust._runtime.parameters import check_bool
from tsrust._runtime.threads import Run, count_threads
from tsrust._runtime.types import Floats
from tsrust._series.collection import Collection
from tsrust.preprocessing._transformer import SeriesTransformer


class _Scaler(SeriesTransformer):
    """A transformer that, unless it works per series, learns two numbers for each channel."""

    _statistics: ClassVar[tuple[str, str]]
    per_series: bool
    exact: bool

    def _measure(self, series: Collection, run: Run) -> list[tuple[float, float]]:
        raise NotImplementedError

    def _is_exact(self) -> bool:
        return check_bool("exact", self.exact)

    def _learns(self) -> bool:
        # Tags are read before fit, which is where a bad value is refused.
        return np.ndim(self.per_series) == 0 and not self.per_series

    def _learn(self, series: Collection) -> None:
        pairs = np.array(self._measure(series, Run(count_threads(self.n_jobs))))
        for name, values in zip(self._statistics, pairs.T.copy(), strict=True):
            setattr(self, name, values)

    def _learned(self) -> list[tuple[float, float]] | None:
        """Return the two numbers of each channel, or None to work per series."""
        if check_bool("per_series", self.per_series):
            return None
        check_is_fitted(self, self._statistics)
        return list(zip(*(getattr(self, name).tolist() for name in self._statistics), strict=True))

    def _state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._statistics if hasattr(self, name)}

    def _restore(self, state: dict[str, Any]) -> None:
        for name in self._statistics if state else ():
            values = np.asarray(state[name], dtype=np.float64)
            if values.shape != (getattr(self, "n_channels_", 0),) or not np.isfinite(values).all():
                raise ValueError(f"{name} is not one finite number for each channel")
            setattr(self, name, values)

    @classmethod
    def _from_format_1(cls, parameters: dict[str, Any], state: dict[str, Any] | None) -> None:
        parameters["exact"] = True


class Standardize(_Scaler):
    """Give each channel mean 0 and standard deviation 1: the z-score.

    It is right at any magnitude, and a flat channel becomes zeros.

    Parameters
    ----------
    per_series : bool, default=True
        True scales each series by its own mean and deviation, which leaves only its shape and
        needs no fitting. False uses those of all the training series, which puts the channels on
        one scale and keeps the differences in level between series.
    exact : bool, default=False
        By default a channel is flat if its values differ by no more than rounding could explain:
        1e-15 of their size for each time point, and at most 1e-12. True scales up any difference.
    n_jobs : int, optional
        The number of threads. By default, one for each core.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    mean_, scale_ : ndarray of shape (n_channels,)
        The mean and the standard deviation (1 for a flat channel), if ``per_series=False``.

    Examples
    --------
    >>> from tsrust.preprocessing import Standardize
    >>> Standardize().transform([[1, 3], [5, 5, 5]])
    [array([-1.,  1.]), array([0., 0., 0.])]
    >>> Standardize(per_series=False).fit([[1, 3]]).transform([[5, 5, 5]])
    array([[3., 3., 3.]])
    """

    _statistics = ("mean_", "scale_")
    mean_: Floats
    scale_: Floats

    def __init__(
        self,
        per_series: bool = True,
        *,
        exact: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.per_series = per_series
        self.exact = exact
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _measure(self, series: Collection, run: Run) -> list[tuple[float, float]]:
        return data.channel_moments(series, run, self._is_exact())

    def _native(self) -> data.Transform:
        return data.Transform.standardize(self._learned(), self._is_exact())


class MinMaxScale(_Scaler):
    """Stretch each channel over a range, by default from 0 to 1.

    It is right at any magnitude, and a flat channel goes to the low end.

    Parameters
    ----------
    feature_range : (low, high), default=(0, 1)
        Where the smallest and the largest value go.
    per_series : bool, default=True
        True uses each series' own extremes, and needs no fitting. False uses those of all the
        training series, so new values can fall outside the range.
    exact : bool, default=False
        By default a channel is flat if its values differ by no more than rounding could explain:
        1e-15 of their size for each time point, and at most 1e-12. True scales up any difference.
    n_jobs : int, optional
        The number of threads. By default, one for each core.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    data_min_, data_max_ : ndarray of shape (n_channels,)
        The extremes of the training series (equal for a flat channel), if ``per_series=False``.

    Examples
    --------
    >>> from tsrust.preprocessing import MinMaxScale
    >>> MinMaxScale().transform([[2, 4, 10], [7, 7]])
    [array([0.  , 0.25, 1.  ]), array([0., 0.])]
    """

    _statistics = ("data_min_", "data_max_")
    data_min_: Floats
    data_max_: Floats

    def __init__(
        self,
        feature_range: tuple[float, float] = (0, 1),
        *,
        per_series: bool = True,
        exact: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.feature_range = feature_range
        self.per_series = per_series
        self.exact = exact
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _measure(self, series: Collection, run: Run) -> list[tuple[float, float]]:
        return data.channel_extremes(series, run, self._is_exact())

    def _native(self) -> data.Transform:
        ends = np.asarray(self.feature_range)
        is_pair = ends.shape == (2,) and ends.dtype.kind in "iuf"
        if not (is_pair and np.isfinite(ends).all() and ends[0] < ends[1]):
            raise ValueError(
                "feature_range must be two finite numbers, the lower one first, not "
                f"{self.feature_range!r}."
            )
        return data.Transform.min_max(
            self._learned(), (float(ends[0]), float(ends[1])), self._is_exact()
        )
