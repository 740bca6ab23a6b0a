"""Spreading ranges of work over the Dask cluster that joblib points to."""

import pickle
import warnings
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import cloudpickle
import distributed
import joblib

from tsrust._parallel import Result, Run

# Several tasks for each worker thread even out their speeds, and a lost worker loses less.
_TASKS_PER_SLOT = 4


def inside_worker() -> bool:
    """Tell whether this thread is running a Dask task."""
    try:
        distributed.get_worker()
    except ValueError:
        return False
    return True


def map_on_cluster(
    client: Any, function: Callable[..., Result], n_items: int, arguments: tuple[Any, ...]
) -> Iterator[tuple[int, int, Result]]:
    """Do what `tsrust._parallel.map_ranges` describes, on `client`'s workers."""
    n_tasks = min(n_items, _TASKS_PER_SLOT * max(1, joblib.effective_n_jobs(-1)))
    ranges = list(pairwise(n_items * task // n_tasks for task in range(n_tasks + 1)))
    # joblib would scatter the arguments, and scattered data dies with its worker. As a task of
    # their own they are still sent only once, and the scheduler can always rebuild them.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        call = client.submit(bytes, cloudpickle.dumps((function, arguments)), pure=False)
    tasks = (joblib.delayed(_run_range)(call, start, stop) for start, stop in ranges)
    results = joblib.Parallel(n_jobs=-1, batch_size=1, return_as="generator")(tasks)
    for (start, stop), result in zip(ranges, results, strict=True):
        yield start, stop, pickle.loads(result)


def _run_range(call: Any, start: int, stop: int) -> bytes:
    """Take and return pickles, because arrays that Dask moves can arrive misaligned."""
    # With a single worker thread, joblib runs its tasks in this process and resolves nothing.
    pickled = call.result() if isinstance(call, distributed.Future) else call
    function, arguments = pickle.loads(pickled)
    return cloudpickle.dumps(function(start, stop, Run(n_threads=1), *arguments))
