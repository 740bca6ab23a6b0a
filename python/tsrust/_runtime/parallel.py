"""Where batch work runs: on this machine's threads, or on a Dask cluster chosen through joblib."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

from tsrust._runtime.threads import joblib_backend, local_run


def on_cluster() -> bool:
    """Tell whether `map_ranges` would send its work to other processes."""
    if "distributed" not in sys.modules or not hasattr(joblib_backend(), "client"):
        return False
    from tsrust._runtime.dask import inside_worker

    # A search or cross-validation that runs on the cluster has filled it already.
    return not inside_worker()


def map_ranges[Result](
    function: Callable[..., Result],
    n_items: int,
    *arguments: Any,
    unit: str,
    n_jobs: int | None,
    verbose: object,
    longest_range: int = sys.maxsize,
) -> Iterator[tuple[int, int, Result]]:
    """Yield ``(start, stop, function(start, stop, run, *arguments))`` over ``range(n_items)``.

    On one machine that is a single call with all the threads. On a cluster it is many calls of
    one thread each, yielded in order; so `function` must be a module-level function, its arguments
    must pickle, and an item's result must not depend on the range that it falls in.
    `longest_range` bounds those ranges, where their results would be large.
    """
    with local_run(n_items, unit=unit, n_jobs=n_jobs, verbose=verbose) as run:
        if n_items > 1 and on_cluster():
            from tsrust._runtime.dask import map_on_cluster

            client, call = joblib_backend().client, (function, arguments)
            for start, stop, result in map_on_cluster(client, call, n_items, longest_range):
                if run.progress:
                    run.progress(stop)
                yield start, stop, result
            return
        result = function(0, n_items, run, *arguments)
    yield 0, n_items, result
