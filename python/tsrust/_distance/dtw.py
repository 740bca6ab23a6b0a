"""Dynamic time warping: a distance, its path, and a matrix of distances."""

from numpy.typing import ArrayLike

from tsrust._distance.matrix import pairwise_matrix
from tsrust._distance.warping import DTW, check_band
from tsrust._native import pairwise
from tsrust._runtime.parameters import check_bool
from tsrust._runtime.types import CollectionLike, Floats, Indices
from tsrust._series.input import as_pair


def dtw(
    x: ArrayLike,
    y: ArrayLike,
    *,
    window: float = 1.0,
    radius: int | None = None,
    independent: bool = False,
) -> float:
    """Return the dynamic time warping distance between two series.

    It is the root of the least sum of squared differences along a warping path. Memory is
    linear in the length, and time is in proportion to the area of the band.

    Parameters
    ----------
    x, y : array-like of shape (n_timepoints,) or (n_channels, n_timepoints)
        The series. Their lengths may differ.
    window : float, default=1.0
        How far the path may stray from the diagonal, as a fraction of the longer series. The band
        is widened by the difference in length. With equal lengths, 0 gives the Euclidean distance.
    radius : int, optional
        The same limit in time points, in place of `window`.
    independent : bool, default=False
        Whether each channel is warped alone. The result is then the sum of their distances.

    Returns
    -------
    float
        The distance.

    References
    ----------
    H. Sakoe and S. Chiba, "Dynamic programming algorithm optimization for spoken word
    recognition", IEEE Transactions on Acoustics, Speech, and Signal Processing 26(1), 1978.

    Examples
    --------
    >>> import tsrust
    >>> tsrust.dtw([0, 1, 2, 2], [0, 0, 1, 2])
    0.0
    >>> tsrust.dtw([0, 1, 2, 2], [0, 0, 1, 2], window=0)
    1.414...
    """
    warping = DTW, check_band(window, radius), check_bool("independent", independent)
    first, second = as_pair(x, y)
    return pairwise.distance(first, second, warping)


def dtw_path(
    x: ArrayLike, y: ArrayLike, *, window: float = 1.0, radius: int | None = None
) -> tuple[Indices, float]:
    """Return the best warping path between two series, and its distance.

    The whole matrix is never held: two series of 100,000 points take under 200 MB.

    Parameters
    ----------
    x, y : array-like of shape (n_timepoints,) or (n_channels, n_timepoints)
        The series. Their channels are warped together.
    window : float, default=1.0
        The band, as a fraction of the longer series. See `dtw`.
    radius : int, optional
        The band in time points, in place of `window`.

    Returns
    -------
    path : ndarray of shape (n_steps, 2)
        The positions in `x` and `y` that are matched, from the first pair to the last. Of several
        equally good paths, it is always the same one.
    distance : float
        Exactly what `dtw` returns.

    Examples
    --------
    >>> import tsrust
    >>> path, distance = tsrust.dtw_path([0, 0, 1, 3], [0, 1, 2])
    >>> path.tolist(), distance
    ([[0, 0], [1, 0], [2, 1], [3, 2]], 1.0)
    """
    return pairwise.distance_path(*as_pair(x, y), (DTW, check_band(window, radius), False))


def dtw_matrix(
    X: CollectionLike,
    Y: CollectionLike | None = None,
    *,
    window: float = 1.0,
    radius: int | None = None,
    independent: bool = False,
    out: Floats | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Floats:
    """Return the dynamic time warping distance from each series of `X` to each of `Y`.

    Parameters
    ----------
    X : collection of series
        An array of shape (n_cases, n_timepoints) or (n_cases, n_channels, n_timepoints), or a list
        of series whose lengths may differ.
    Y : collection of series, optional
        By default `X`. Half the matrix is then computed, and it is exactly symmetric.
    window : float, default=1.0
        The band, as a fraction of the longer series of each pair. See `dtw`.
    radius : int, optional
        The band in time points, in place of `window`.
    independent : bool, default=False
        Whether each channel is warped alone.
    out : ndarray of shape (len(X), len(Y)), optional
        A C-order float64 array or memory map to write to. An error may leave it partly written.
    n_jobs : int, optional
        The number of threads; by default all that the process may use.
    verbose : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    ndarray of shape (len(X), len(Y))
        The distances, each exactly what `dtw` returns; `out` if that was given.

    Examples
    --------
    >>> import tsrust
    >>> tsrust.dtw_matrix([[0, 1, 2], [0, 1, 1, 2], [0, 1, 5]])
    array([[0., 0., 3.],
           [0., 0., 3.],
           [3., 3., 0.]])
    """
    warping = DTW, check_band(window, radius), check_bool("independent", independent)
    measure = "distance_matrix", (warping,)
    return pairwise_matrix(measure, X, Y, out=out, n_jobs=n_jobs, verbose=verbose)
