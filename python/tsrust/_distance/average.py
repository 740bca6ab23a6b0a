"""The average of series that are out of step."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tsrust._distance.groups import AveragedMetric, Groups, check_averaged_warping
from tsrust._native import average as native
from tsrust._runtime.parameters import check_int
from tsrust._runtime.threads import local_run
from tsrust._runtime.types import CollectionLike, Floats
from tsrust._series.arrays import as_array, as_floats
from tsrust._series.input import as_collection, as_single_case


def average(
    X: CollectionLike,
    *,
    metric: AveragedMetric = "dtw",
    init: ArrayLike | None = None,
    max_iter: int = 30,
    weights: ArrayLike | None = None,
    window: float = 1.0,
    radius: int | None = None,
    independent: bool = False,
    n_jobs: int | None = None,
    verbose: bool = False,
    **params: Any,
) -> Floats:
    """Return the average of series after aligning them, which keeps their common shape.

    This is DTW barycentre averaging (Petitjean, Ketterlin and Gançarski, 2011). Each round aligns
    every series with the average, and moves each of its points to the mean of those matched with
    it. It stops when a round no longer lowers the sum of the squared distances. That is a local
    minimum, which depends on `init`. MSM and TWE lower the plain sum, and so take the median.

    Parameters
    ----------
    X : collection of series
        An array of shape (n_cases, n_timepoints) or (n_cases, n_channels, n_timepoints), or a list
        of series whose lengths may differ.
    metric : {"dtw", "adtw", "wdtw", "msm", "twe"}, default="dtw"
        The distance. See `distance`. ERP and LCSS leave points unmatched, and have no average.
    init : array-like of shape (n_timepoints,) or (n_channels, n_timepoints), optional
        The series to start from, which sets the result's length. The default is the plain mean of
        the series, stretched to their median length.
    max_iter : int, default=30
        The most rounds.
    weights : array-like of shape (n_cases,), optional
        How much each series counts.
    window : float, default=1.0
        The band, as a fraction of the longer series of each pair.
    radius : int, optional
        The band in time points, in place of `window`.
    independent : bool, default=False
        Whether each channel is aligned alone.
    n_jobs : int, optional
        The number of threads; by default all that the process may use.
    verbose : bool, default=False
        Whether to show a progress bar.
    **params
        The metric's own parameters.

    Returns
    -------
    ndarray of shape (n_channels, n_timepoints) or (n_timepoints,)
        The average. It is 1-D if the series of `X` are, and named channels come in the order that
        the first series has.

    Examples
    --------
    >>> import tsrust
    >>> tsrust.average([[0, 4, 0, 0, 0], [0, 0, 0, 6, 0]], init=[0, 0, 1, 0, 0])
    array([0., 0., 5., 0., 0.])
    """
    warping = check_averaged_warping(metric, params, window, radius, independent)
    max_iter, series = check_int("max_iter", max_iter, 1), as_collection(X)
    group = Groups.of(series, None if weights is None else _checked_weights(weights, len(series)))
    start = group.means() if init is None else as_single_case(init, "init", series.channel_names)
    if start.n_channels != series.n_channels:
        raise ValueError(
            f"init must have the {series.n_channels} channels of X, and be (n_channels, "
            f"n_timepoints), but has {start.n_channels}."
        )
    with local_run(max_iter, unit="rounds done", n_jobs=n_jobs, verbose=verbose) as run:
        members = group.series, group.weights, group.bounds
        values = native.averages(members, start, warping, max_iter, run)[0]
    is_flat = np.ndim(X[0]) == 1 if isinstance(X, list | tuple) else series.layout != "3d"
    return values if is_flat and series.n_channels == 1 else values.reshape(series.n_channels, -1)


def _checked_weights(weights: ArrayLike, n_cases: int) -> Floats:
    values = as_floats(as_array(weights, "weights"), "weights")
    if values.shape != (n_cases,):
        raise ValueError(f"weights has shape {values.shape}, but X has {n_cases} cases.")
    if not (np.isfinite(values).all() and values.min() >= 0 and values.any()):
        raise ValueError("weights must be finite and not negative, and not all zero.")
    return values
