"""Transforms along time. The forests run the same code for their views."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from tsrust._native import data
from tsrust._runtime.parameters import check_bool, check_int
from tsrust._series.collection import Collection
from tsrust.preprocessing._transformer import SeriesTransformer


class Resample(SeriesTransformer):
    """Bring every series to one length, by linear interpolation that keeps both ends.

    There is no filter against aliasing, so smooth a noisy series before shortening it a lot.

    Parameters
    ----------
    n_timepoints : int, optional
        The length. By default it is the median length of the training series, which needs fitting.
    n_jobs : int, optional
        The number of threads. By default, one for each core.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    n_timepoints_ : int
        The median training length, if `n_timepoints` is None.

    Examples
    --------
    >>> from tsrust.preprocessing import Resample
    >>> Resample(3).transform([[0, 4], [1, 2, 3, 4, 5]])
    [array([0., 2., 4.]), array([1., 3., 5.])]
    """

    n_timepoints_: int

    def __init__(
        self, n_timepoints: int | None = None, *, n_jobs: int | None = None, verbose: bool = False
    ) -> None:
        self.n_timepoints = n_timepoints
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _learns(self) -> bool:
        return self.n_timepoints is None

    def _learn(self, series: Collection) -> None:
        self.n_timepoints_ = int(np.median(series.lengths))

    def _native(self) -> data.Transform:
        if self.n_timepoints is None:
            check_is_fitted(self, "n_timepoints_")
            return data.Transform.resample(self.n_timepoints_)
        return data.Transform.resample(check_int("n_timepoints", self.n_timepoints, 1))

    def _state(self) -> dict[str, Any]:
        return {"n_timepoints": self.n_timepoints_} if hasattr(self, "n_timepoints_") else {}

    def _restore(self, state: dict[str, Any]) -> None:
        if state:
            self.n_timepoints_ = check_int("n_timepoints", state["n_timepoints"], 1)


class Interpolate(SeriesTransformer):
    """Fill each gap of NaN with a straight line, and a gap at either end with the nearest value.

    It needs no fitting. A channel that is all NaN is refused. So is an array whose only NaN ends
    several of its series, since that looks like padding: drop it with `tsrust.to_collection`.

    Parameters
    ----------
    n_jobs : int, optional
        The number of threads. By default, one for each core.
    verbose : bool, default=False
        Whether to show a progress bar.

    Examples
    --------
    >>> from numpy import nan
    >>> from tsrust.preprocessing import Interpolate
    >>> Interpolate().transform([[nan, 1, nan, nan, 4]])
    array([[1., 1., 2., 3., 4.]])
    """

    _takes_nan = True

    def __init__(self, *, n_jobs: int | None = None, verbose: bool = False) -> None:
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_training(self, series: Collection) -> None:
        if series.layout == "list":
            return
        values = series.values.reshape(len(series), series.n_channels, -1)
        if np.isnan(values[:, :, -1]).all(axis=1).sum() > 1:
            missing = np.isnan(values)
            if (missing[:, :, :-1] <= missing[:, :, 1:]).all():
                raise ValueError(
                    "The only NaN in X ends its series, which looks like padding. If it is, "
                    "tsrust.to_collection(X) drops it. To fill it as gaps, pass list(X)."
                )

    def _native(self) -> data.Transform:
        return data.Transform.fill_gaps()


class Differences(SeriesTransformer):
    """Replace each series by its steps, ``x[t + 1] - x[t]``. It needs no fitting.

    Parameters
    ----------
    order : int, default=1
        How many times to do so. Each time makes the series one shorter.
    exact : bool, default=False
        By default the steps of a straight line come out equal, so that a later scaling finds no
        signal in their rounding. True leaves them as subtraction gives them.
    n_jobs : int, optional
        The number of threads. By default, one for each core.
    verbose : bool, default=False
        Whether to show a progress bar.

    Examples
    --------
    >>> from tsrust.preprocessing import Differences
    >>> Differences().transform([[1, 4, 9, 16], [2, 1]])
    [array([3., 5., 7.]), array([-1.])]
    """

    def __init__(
        self,
        order: int = 1,
        *,
        exact: bool = False,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.order = order
        self.exact = exact
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _native(self) -> data.Transform:
        order = check_int("order", self.order, 0)
        return data.Transform.differences(order, check_bool("exact", self.exact))

    @classmethod
    def _from_format_1(cls, parameters: dict[str, Any], state: dict[str, Any] | None) -> None:
        parameters["exact"] = True


class Periodogram(SeriesTransformer):
    """Replace each series by the magnitudes of its Fourier transform, as DrCIF does.

    A series is padded with its mean to a power of two, N, and gives N / 2 values; value k belongs
    to k / N cycles for each time point. Value 0 is 0, so an offset changes nothing. There is no
    window or scaling. It needs no fitting.

    Parameters
    ----------
    center : bool, default=True
        False pads with zeros and keeps the series' sum in value 0, as aeon does. An offset then
        leaks into every value, unless the length is a power of two.
    n_jobs : int, optional
        The number of threads. By default, one for each core.
    verbose : bool, default=False
        Whether to show a progress bar.

    Examples
    --------
    >>> from tsrust.preprocessing import Periodogram
    >>> Periodogram().transform([[1, 0, -1, 0, 1, 0, -1, 0]])
    array([[0., 0., 4., 0.]])
    """

    def __init__(
        self, *, center: bool = True, n_jobs: int | None = None, verbose: bool = False
    ) -> None:
        self.center = center
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _native(self) -> data.Transform:
        return data.Transform.periodogram(check_bool("center", self.center))

    @classmethod
    def _from_format_1(cls, parameters: dict[str, Any], state: dict[str, Any] | None) -> None:
        parameters["center"] = False
