"""The catch22 features of one series or of a collection."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tsrust._native import catch22 as native
from tsrust._runtime.memory import allocate
from tsrust._runtime.parallel import map_ranges
from tsrust._runtime.parameters import check_bool
from tsrust._runtime.threads import Run, count_threads
from tsrust._runtime.types import CollectionLike, Floats
from tsrust._series.axes import looks_transposed
from tsrust._series.collection import Collection
from tsrust._series.input import as_collection, as_series

type FeaturesLike = str | Iterable[str] | None
# Converted series, or an array so large that it is converted a block at a time.
type Source = Collection | NDArray[Any]

_NAMES = tuple(native.short_names())
# 8 MB as float64: enough work for a thread, and little beside the array.
_BLOCK_VALUES_PER_THREAD = 2**20
_SMALL_CASE = 2048


class Choice(NamedTuple):
    """Features, as the user spelled them and as positions in catch24."""

    names: tuple[str, ...]
    positions: bytes


_CATCH22, _CATCH24 = (Choice(_NAMES[:count], bytes(range(count))) for count in (22, 24))


def catch22(
    X: CollectionLike,
    *,
    features: FeaturesLike = "all",
    catch24: bool = False,
    mask_nans: bool = True,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Floats:
    """Compute the catch22 features of each channel of each series.

    The values are those of pycatch22 1.0.2. Each channel is z-scored first, so only ``mean`` and
    ``std`` depend on its units.

    Parameters
    ----------
    X : array-like of shape (n_timepoints,), or collection of series
        One series, a 2-D or 3-D array, or a list of series whose lengths may differ. A data frame
        has a series in each row, so pass ``[frame]`` for one recording with time in its rows.
        A large array, such as a float32 memory map, is read in blocks and never copied whole.
    features : "all", str or list of str, default="all"
        Short or long names, in the order wanted. Only these are computed. None means "all".
    catch24 : bool, default=False
        Whether to append ``mean`` and ``std``.
    mask_nans : bool, default=True
        Whether a feature that a short or constant series lacks gets a fixed stand-in, or NaN.
    n_jobs : int, optional
        The number of threads. By default, every core.
    verbose : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    ndarray of shape (n_cases, n_channels * n_features), or (n_features,) for one series
        All features of the first channel come first.

    See Also
    --------
    Catch22 : The same as a scikit-learn transformer, with feature names.

    References
    ----------
    Lubba et al., "catch22: CAnonical Time-series CHaracteristics", Data Mining and
    Knowledge Discovery 33, 2019.

    Examples
    --------
    >>> import numpy as np, tsrust
    >>> wave = np.sin(np.arange(200) / 4)
    >>> tsrust.catch22(wave, features=["periodicity", "stretch_high"])
    array([25., 13.])
    >>> tsrust.catch22([wave, wave[:50]], catch24=True).shape
    (2, 24)
    """
    positions = choose(features, catch24).positions
    mask_nans = check_bool("mask_nans", mask_nans)
    if _is_one_series(X):
        return _row(X, positions, mask_nans, n_jobs)
    if _is_small_case(X) and not verbose:
        return _row(X[0], positions, mask_nans, n_jobs)[np.newaxis]
    return feature_table(as_source(X, as_collection), positions, mask_nans, n_jobs, verbose)


def choose(features: FeaturesLike, catch24: bool) -> Choice:
    """Check the parameters that say which features to compute."""
    catch24 = check_bool("catch24", catch24)
    if features is None or (isinstance(features, str) and features == "all"):
        return _CATCH24 if catch24 else _CATCH22
    several = isinstance(features, Iterable) and not isinstance(features, str)
    if isinstance(features, set | frozenset | Iterator):
        # A set would leave the columns unordered, and an iterator can be read only once.
        raise TypeError(f"features must be a list of names, not a {type(features).__name__}.")
    chosen: dict[int, str] = {}
    for name in features if several else [features]:
        if not isinstance(name, str):
            raise TypeError(f"features must be names, such as 'mode_5', not {name!r}.")
        position = native.position(name)
        if position in chosen:
            raise ValueError(f"features names {_NAMES[position]} more than once.")
        chosen[position] = str(name)
    for position in range(22, 24 if catch24 else 22):
        chosen.setdefault(position, _NAMES[position])
    if not chosen:
        raise ValueError("features is empty: name at least one, or pass 'all'.")
    return Choice(tuple(chosen.values()), bytes(chosen))


def _row(x: ArrayLike, positions: bytes, mask_nans: bool, n_jobs: int | None) -> Floats:
    if n_jobs is not None:
        count_threads(n_jobs)
    return native.of_one(as_series(x, "X"), positions, mask_nans)


def _is_small_case(X: CollectionLike) -> bool:
    """Tell whether `X` is one case that would take less time than setting up a batch."""
    is_numeric = type(X) is np.ndarray and X.dtype.kind == "f"
    is_small = is_numeric and X.ndim in (2, 3) and len(X) == 1 and 0 < X.size <= _SMALL_CASE
    return is_small and not looks_transposed(X.size // X.shape[-1], X.shape[-1])


def _is_one_series(X: CollectionLike) -> bool:
    if type(X) is np.ndarray and X.dtype.kind != "O":
        return X.ndim == 1
    if isinstance(X, list | tuple | range):
        return len(X) > 0 and np.isscalar(X[0])
    if len(getattr(X, "shape", ())) != 1:
        return False
    # A column of a table may hold numbers, or a series in each cell.
    return len(X) == 0 or np.ndim(np.asarray(X)[0]) == 0


def as_source(X: CollectionLike, convert: Callable[[CollectionLike], Collection]) -> Source:
    """Convert `X`, or only its first case, which shows the shape of all, if it is a large array."""
    if not _is_large(X):
        return convert(X)
    convert(X[:1])
    return cast("Source", X)


def _is_large(X: CollectionLike) -> bool:
    """Tell whether `X` is a numeric array whose float64 copy would be larger than a block."""
    return (
        isinstance(X, np.ndarray)
        and X.size > _BLOCK_VALUES_PER_THREAD
        and X.ndim in (2, 3)
        and X.dtype.kind in "biuf"
        and not (X.dtype == np.float64 and X.flags.c_contiguous and X.flags.aligned)
    )


def blocks(source: Source, start: int, stop: int, n_threads: int = 1) -> Iterator[Collection]:
    """Yield the cases from `start` to `stop`, converted and checked, in consecutive parts."""
    if isinstance(source, Collection):
        yield source.slice(start, stop)
        return
    step = n_threads * max(1, _BLOCK_VALUES_PER_THREAD // source[0].size)
    for first in range(start, stop, step):
        yield as_collection(
            source[first : min(first + step, stop)], trust_axes=True, first_case=first
        )


def feature_table(
    source: Source, positions: bytes, mask_nans: bool, n_jobs: int | None, verbose: bool
) -> Floats:
    """Return one row of features for each case."""
    arguments = (source, positions, mask_nans)
    ranges = map_ranges(
        _rows, len(source), *arguments, unit="series described", n_jobs=n_jobs, verbose=verbose
    )
    parts = [rows for _, _, rows in ranges]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _rows(
    start: int, stop: int, run: Run, source: Source, positions: bytes, mask_nans: bool
) -> Floats:
    if isinstance(source, Collection):
        n_channels = source.n_channels
    else:
        n_channels = source.shape[1] if source.ndim == 3 else 1
    table = allocate((stop - start, n_channels * len(positions)), "table of features")
    done = 0
    for block in blocks(source, start, stop, run.n_threads):
        rows = table[done : done + len(block)]
        native.write_table(block, positions, mask_nans, rows, _resumed(run, done))
        done += len(block)
        if run.progress:
            run.progress(done)
    return table


def _resumed(run: Run, done_before: int) -> Run:
    report = run.progress
    return Run(run.n_threads, lambda done: report(done_before + done)) if report else run
