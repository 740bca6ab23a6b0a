"""Finding a pattern in a long series."""

import math
import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tsrust._distance.warping import Band, check_band
from tsrust._native import find as native
from tsrust._runtime.parallel import map_ranges
from tsrust._runtime.parameters import check_bool, check_int, check_real
from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection
from tsrust._series.input import as_single_case


class Matches(NamedTuple):
    """The stretches ``x[..., start:end]`` that `find` found, nearest first."""

    starts: Indices
    ends: Indices
    distances: Floats


def find(
    query: ArrayLike,
    x: ArrayLike,
    *,
    k: int | None = 1,
    max_distance: float | None = None,
    standardize: bool = False,
    window: float = 1.0,
    radius: int | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Matches:
    """Find the stretches of a long series that are nearest to a pattern under DTW.

    The search is exact. Each time point offers the best match that ends there. These are taken
    nearest first, and then earliest first, skipping any that overlaps one already taken.

    Parameters
    ----------
    query : array-like of shape (n_timepoints,) or (n_channels, n_timepoints)
        The pattern, or a data frame with time in its rows.
    x : array-like of shape (n_timepoints,) or (n_channels, n_timepoints)
        The series to search. If both name their channels, the query's are taken from it.
    k : int or None, default=1
        The most matches to return. None returns all that are within `max_distance`.
    max_distance : float, optional
        The largest distance that counts as a match.
    standardize : bool, default=False
        Whether to match the shape at any level and size: each channel of the query and of each
        stretch is z-scored, and a flat one becomes zeros. A match then has the query's length.
        Otherwise it may have any length, unless there is a band.
    window : float, default=1.0
        The band, as a fraction of the query's length; 1 is no band. With a band, a match has the
        query's length.
    radius : int, optional
        The band in time points, in place of `window`.
    n_jobs : int, optional
        The number of threads; by default all that the process may use.
    verbose : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    starts : ndarray of shape (n_matches,)
        The position of each match's first time point.
    ends : ndarray of shape (n_matches,)
        The position after its last.
    distances : ndarray of shape (n_matches,)
        Its `dtw` distance from the query, in rising order.

    Examples
    --------
    >>> import tsrust
    >>> x = [0, 1, 3, 4, 4, 2, 0, 0, 3, 3, 4, 1, 0]
    >>> starts, ends, distances = tsrust.find([3, 4, 1], x, k=2)
    >>> print(starts, ends, distances)
    [9 2] [12  6] [0. 1.]
    >>> tsrust.find([30, 40, 10], x, standardize=True).starts
    array([9])
    """
    k = sys.maxsize if k is None else check_int("k", k, 1)
    limit = math.inf
    if max_distance is not None and not (isinstance(max_distance, float) and max_distance == limit):
        limit = check_real("max_distance", max_distance, 0)
    standardize, band = check_bool("standardize", standardize), check_band(window, radius)
    settings = k, limit, band if standardize or band != (1.0, None) else None, standardize
    pattern, series = query_and_series(query, x)
    options: dict[str, Any] = {"unit": "points searched", "n_jobs": n_jobs, "verbose": verbose}
    shares = map_ranges(_candidates, int(series.offsets[1]), pattern, series, settings, **options)
    starts, ends, distances = map(np.concatenate, zip(*(share[2] for share in shares), strict=True))
    return Matches(*native.choose(starts, ends, distances, k))


def query_and_series(query: ArrayLike, x: ArrayLike) -> tuple[Collection, Collection]:
    """Convert the arguments of `find`, with their channels in one order."""
    pattern = as_single_case(query, "query")
    series = as_single_case(x, "x", pattern.channel_names)
    if pattern.n_channels != series.n_channels:
        hint = " Series are (n_channels, n_timepoints); if time comes first, pass query.T and x.T."
        raise ValueError(
            f"query and x must have the same number of channels, but have {pattern.n_channels} "
            f"and {series.n_channels}.{hint}"
        )
    return pattern, series


def _candidates(
    start: int,
    stop: int,
    run: Run,
    pattern: Collection,
    series: Collection,
    settings: tuple[int, float, Band | None, bool],
) -> tuple[Indices, Indices, Floats]:
    return native.candidates(pattern, series, (start, stop), settings, run)
