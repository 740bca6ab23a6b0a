"""Any elastic distance: its value, its path, and a matrix of them."""

from typing import Any

from numpy.typing import ArrayLike

from tsrust._distance.matrix import pairwise_matrix
from tsrust._distance.warping import MetricName, check_warping
from tsrust._native import pairwise
from tsrust._runtime.types import CollectionLike, Floats, Indices
from tsrust._series.input import as_pair


def distance(
    x: ArrayLike,
    y: ArrayLike,
    *,
    metric: MetricName = "dtw",
    window: float = 1.0,
    radius: int | None = None,
    independent: bool = False,
    **params: Any,
) -> float:
    """Return an elastic distance between two series.

    Memory is linear in the length, and time is in proportion to the area of the band.

    Parameters
    ----------
    x, y : array-like of shape (n_timepoints,) or (n_channels, n_timepoints)
        The series. Their lengths may differ.
    metric : {"dtw", "adtw", "wdtw", "msm", "twe", "erp", "lcss"}, default="dtw"
        The distance. DTW, ADTW and WDTW are the root of a sum of squares, LCSS is a share from 0
        to 1, and the others are sums of distances between points.
    window : float, default=1.0
        How far the path may stray from the diagonal, as a fraction of the longer series. The band
        is widened by the difference in length.
    radius : int, optional
        The same limit in time points, in place of `window`.
    independent : bool, default=False
        Whether each channel is aligned alone. The result is then the sum of their distances. MSM
        is defined for one channel, so it is always that sum.
    **params
        The metric's own parameters. Only ERP's may be negative.

        - ADTW: ``warp_penalty=1`` is added to the sum of squares for each step off the diagonal.
        - WDTW: ``g=0.05`` is how steeply the weights rise away from the diagonal. Times the
          length, it must not exceed 1,000.
        - MSM: ``c=1`` is the cost of a split or a merge.
        - TWE: ``nu=0.001`` is the cost of each time point of lag, and ``lmbda=1`` of a deletion.
        - ERP: a dropped point costs its distance from ``g=0``, or from ``g_arr``, which has a
          value for each channel.
        - LCSS: points match if they are at most ``epsilon=1`` apart.

    Returns
    -------
    float
        The distance.

    Examples
    --------
    >>> import tsrust
    >>> tsrust.distance([3, 4, 1], [1, 3, 4, 2], metric="msm")
    4.0
    >>> tsrust.distance([3, 4, 1], [1, 3, 4, 2], metric="lcss", epsilon=0.5)
    0.333...
    """
    warping = check_warping(metric, params, window, radius, independent)
    return pairwise.distance(*as_pair(x, y), warping)


def distance_path(
    x: ArrayLike,
    y: ArrayLike,
    *,
    metric: MetricName = "dtw",
    window: float = 1.0,
    radius: int | None = None,
    **params: Any,
) -> tuple[Indices, float]:
    """Return the best alignment of two series under an elastic distance, and that distance.

    Parameters
    ----------
    x, y : array-like of shape (n_timepoints,) or (n_channels, n_timepoints)
        The series. Their channels are aligned together, so MSM takes only one.
    metric : str, default="dtw"
        The distance. See `distance`.
    window : float, default=1.0
        The band, as a fraction of the longer series.
    radius : int, optional
        The band in time points, in place of `window`.
    **params
        The metric's own parameters.

    Returns
    -------
    path : ndarray of shape (n_steps, 2)
        The positions in `x` and `y` that are matched, in order. ERP and LCSS leave out the points
        that they drop, which may be all of them. The other metrics match every point.
    distance : float
        Exactly what `distance` returns.

    Examples
    --------
    >>> import tsrust
    >>> path, distance = tsrust.distance_path([3, 4, 1], [1, 3, 4, 2], metric="erp")
    >>> path.tolist(), distance
    ([[0, 1], [1, 2], [2, 3]], 2.0)
    """
    warping = check_warping(metric, params, window, radius, False)
    return pairwise.distance_path(*as_pair(x, y), warping)


def distance_matrix(
    X: CollectionLike,
    Y: CollectionLike | None = None,
    *,
    metric: MetricName = "dtw",
    window: float = 1.0,
    radius: int | None = None,
    independent: bool = False,
    out: Floats | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
    **params: Any,
) -> Floats:
    """Return an elastic distance from each series of `X` to each of `Y`.

    Parameters
    ----------
    X : collection of series
        An array of shape (n_cases, n_timepoints) or (n_cases, n_channels, n_timepoints), or a list
        of series whose lengths may differ.
    Y : collection of series, optional
        By default `X`. Half the matrix is then computed, and it is exactly symmetric.
    metric : str, default="dtw"
        The distance. See `distance`.
    window : float, default=1.0
        The band, as a fraction of the longer series of each pair.
    radius : int, optional
        The band in time points, in place of `window`.
    independent : bool, default=False
        Whether each channel is aligned alone.
    out : ndarray of shape (len(X), len(Y)), optional
        A C-order float64 array or memory map to write to. An error may leave it partly written.
    n_jobs : int, optional
        The number of threads; by default all that the process may use.
    verbose : bool, default=False
        Whether to show a progress bar.
    **params
        The metric's own parameters.

    Returns
    -------
    ndarray of shape (len(X), len(Y))
        The distances, each exactly what `distance` returns; `out` if that was given.

    Examples
    --------
    >>> import tsrust
    >>> tsrust.distance_matrix([[0, 1, 2], [0, 1, 1, 2], [0, 1, 5]], metric="msm", c=0.5)
    array([[0. , 0.5, 3. ],
           [0.5, 0. , 3.5],
           [3. , 3.5, 0. ]])
    """
    measure = "distance_matrix", (check_warping(metric, params, window, radius, independent),)
    return pairwise_matrix(measure, X, Y, out=out, n_jobs=n_jobs, verbose=verbose)
