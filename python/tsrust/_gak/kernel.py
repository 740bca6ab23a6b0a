"""The global alignment kernel: one value, a matrix of them, and a bandwidth that suits the data."""

from numpy.typing import ArrayLike

from tsrust._distance.matrix import pairwise_matrix
from tsrust._native import pairwise
from tsrust._runtime.parameters import check_bool, check_int, check_real
from tsrust._runtime.types import CollectionLike, Floats
from tsrust._series.input import as_collection, as_pair

# sigma, triangular, taper, normalize and log.
type Kernel = tuple[float, int, bool, bool, bool]


def check_kernel(
    sigma: object, triangular: object, taper: object, normalize: object, log: object
) -> Kernel:
    """Return the kernel's parameters as the binding takes them."""
    if isinstance(sigma, str):
        raise ValueError(f"sigma must be a number above 0, not {sigma!r}. gak_sigma suggests one.")
    return (
        check_real("sigma", sigma, 0, above_low=True),
        check_int("triangular", triangular, 0),
        check_bool("taper", taper),
        check_bool("normalize", normalize),
        check_bool("log", log),
    )


def gak(
    x: ArrayLike,
    y: ArrayLike,
    *,
    sigma: float,
    triangular: int = 0,
    taper: bool = False,
    normalize: bool = True,
    log: bool = False,
) -> float:
    """Return the global alignment kernel of two series.

    Where DTW takes the best alignment, this kernel sums over all of them. Each counts
    with the product of ``g / (2 - g)`` over its steps, where ``g = exp(-d**2 / (2 * sigma**2))``
    for matched points at distance ``d``. It is right at any length, in linear memory.

    Parameters
    ----------
    x, y : array-like of shape (n_timepoints,) or (n_channels, n_timepoints)
        The series. Their lengths may differ.
    sigma : float
        The bandwidth, in the units of the data. `gak_sigma` suggests one.
    triangular : int, default=0
        Only points fewer than this many steps apart are matched; 0 means no limit. The kernel is 0
        for series whose lengths differ by this much or more.
    taper : bool, default=False
        Whether ``g`` also falls linearly to 0 across that band. Only a tapered band is positive
        semidefinite; a flat one gives the values of Cuturi's program.
    normalize : bool, default=True
        Whether to divide by the geometric mean of the two series' kernels with themselves.
    log : bool, default=False
        Whether to return the natural logarithm, which stays exact where the kernel underflows to 0.
        A kernel that would overflow, as it may without `normalize`, is a ValueError.

    Returns
    -------
    float
        The kernel, or its logarithm.

    References
    ----------
    M. Cuturi, J.-P. Vert, O. Birkenes and T. Matsui, "A kernel for time series based on
    global alignments", ICASSP, 2007.

    M. Cuturi, "Fast global alignment kernels", ICML, 2011.

    Examples
    --------
    >>> import tsrust
    >>> tsrust.gak([1, 2, 3], [1, 2, 2, 3], sigma=2)
    0.839...
    >>> tsrust.gak([0], [40], sigma=1, log=True)
    -800.693...
    """
    kernel = check_kernel(sigma, triangular, taper, normalize, log)
    return pairwise.gak(*as_pair(x, y), kernel)


def gak_matrix(
    X: CollectionLike,
    Y: CollectionLike | None = None,
    *,
    sigma: float,
    triangular: int = 0,
    taper: bool = False,
    normalize: bool = True,
    log: bool = False,
    out: Floats | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Floats:
    """Return the global alignment kernel of each series of `X` with each of `Y`.

    Parameters
    ----------
    X : collection of series
        An array of shape (n_cases, n_timepoints) or (n_cases, n_channels, n_timepoints), or a list
        of series whose lengths may differ.
    Y : collection of series, optional
        By default `X`. Half the matrix is then computed, and it is exactly symmetric.
    sigma : float
        The bandwidth, in the units of the data. `gak_sigma` suggests one.
    triangular : int, default=0
        Only points fewer than this many steps apart are matched; 0 means no limit.
    taper : bool, default=False
        Whether the band tapers. A kernel method needs this if there is a band.
    normalize : bool, default=True
        Whether to scale the kernel so that each series has 1 with itself.
    log : bool, default=False
        Whether to return natural logarithms.
    out : ndarray of shape (len(X), len(Y)), optional
        A C-order float64 array or memory map to write to. An error may leave it partly written.
    n_jobs : int, optional
        The number of threads; by default all that the process may use.
    verbose : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    ndarray of shape (len(X), len(Y))
        The kernel values, each what `gak` returns; `out` if that was given.

    Examples
    --------
    >>> import tsrust
    >>> tsrust.gak_matrix([[1, 2, 3], [1, 2, 2, 3]], sigma=2).round(3)
    array([[1.   , 0.839],
           [0.839, 1.   ]])
    """
    settings = (check_kernel(sigma, triangular, taper, normalize, log),)
    return pairwise_matrix(("gak_matrix", settings), X, Y, out=out, n_jobs=n_jobs, verbose=verbose)


def gak_sigma(X: CollectionLike) -> float:
    """Suggest a bandwidth for the global alignment kernel, by Cuturi's rule.

    It is the median distance between time points of different series, times the root of the median
    length. Large collections are sampled, always in the same way. The order of the series does not
    matter, and copies of one count once.

    Parameters
    ----------
    X : collection of series
        The training series. If there is only one, its points are compared with each other.

    Returns
    -------
    float
        A positive bandwidth. If most distances are 0 the median is that of the others, and if all
        are, it is taken to be 1.

    Examples
    --------
    >>> import tsrust
    >>> tsrust.gak_sigma([[0, 0, 0, 0], [3, 3, 3, 3]])
    6.0
    """
    return pairwise.gak_sigma(as_collection(X))
