"""The user's own function as a step of a pipeline."""

from collections.abc import Callable
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike

from tsrust._runtime.threads import local_run
from tsrust._runtime.types import Floats
from tsrust._series.collection import Collection
from tsrust._series.input import as_collection, as_series
from tsrust.preprocessing._transformer import SeriesTransformer


class MapSeries(SeriesTransformer):
    """Apply a function to each series. It needs no fitting.

    A model file cannot hold a function, so pass it again: ``tsrust.load(path, function=...)``.

    Parameters
    ----------
    function : callable
        It gets a copy of one series: 1-D if the collection is a 2-D array or a list of 1-D series,
        and otherwise ``(n_channels, n_timepoints)``. It returns a series of any length, with the
        same number of channels each time. NaN may go in and come out. The default, None, changes
        nothing.
    n_jobs : int, default=1
        The number of joblib threads, or None for all cores. More than one needs a function that is
        safe to run in threads, and helps if it releases the GIL.
    verbose : bool, default=False
        Whether to show a progress bar.

    Examples
    --------
    >>> import numpy as np
    >>> from tsrust.preprocessing import MapSeries
    >>> MapSeries(np.cumsum).transform([[1, 2, 3], [4, 5]])
    [array([1., 3., 6.]), array([4., 9.])]
    """

    _takes_nan = True
    _keeps_channels = False

    def __init__(
        self,
        function: Callable[[Floats], ArrayLike] | None = None,
        *,
        n_jobs: int | None = 1,
        verbose: bool = False,
    ) -> None:
        self.function = function
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check(self) -> None:
        if not (self.function is None or callable(self.function)):
            raise TypeError(f"function must be callable, not {self.function!r}.")

    def _restore(self, state: dict[str, Any]) -> None:
        self._check()

    def _apply(self, series: Collection, flat: bool) -> Collection:
        self._check()
        cases = series.flat_cases() if flat else series
        results = []
        with local_run(
            len(series), unit="series mapped", n_jobs=self.n_jobs, verbose=self.verbose
        ) as run:
            if run.n_threads == 1:
                outputs = (_call(self.function, *numbered) for numbered in enumerate(cases))
            else:
                tasks = (delayed(_call)(self.function, *numbered) for numbered in enumerate(cases))
                outputs = Parallel(run.n_threads, require="sharedmem", return_as="generator")(tasks)
            for output in outputs:
                results.append(output)
                if run.progress:
                    run.progress(len(results))
        return as_collection(results, "function(X)", trust_axes=True, allow_nan=True)


def _call(function: Callable[[Floats], Any] | None, index: int, case: Floats) -> Floats:
    if function is None:
        return case
    try:
        result = function(case.copy())
    except Exception as error:
        error.add_note(f"MapSeries was applying it to X[{index}], of shape {case.shape}.")
        raise
    if type(result) is not np.ndarray or not result.ndim:
        result = as_series(result, f"function(X[{index}])")
    # Copied, since a function may return the same buffer each time.
    return np.array(result, order="C")
