"""Spreading ranges of work over the Dask cluster that joblib points to."""

import math
import pickle
import threading
import warnings
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import cloudpickle
import distributed
import joblib

from tsrust._runtime.threads import Run

# Several tasks for each worker thread even out their speeds, and a lost worker loses less.
_TASKS_PER_SLOT = 4


class _Call:
    """A function and its arguments, which move as bytes and are unpickled once on each worker.

    Its tasks therefore share whatever the arguments build at first use, such as a k-NN index.
    """

    def __init__(self, pickled: bytes) -> None:
        self._pickled, self._lock = pickled, threading.Lock()
        self._content: Any = None

    def unpickled(self) -> Any:
        with self._lock:
            self._content = self._content or pickle.loads(self._pickled)
        return self._content

    def __reduce__(self) -> tuple[Any, ...]:
        return _Call, (self._pickled,)

    def __sizeof__(self) -> int:
        return len(self._pickled) * (2 if self._content else 1)


def inside_worker() -> bool:
    """Tell whether this thread is running a Dask task."""
    try:
        distributed.get_worker()
    except ValueError:
        return False
    return True


def map_on_cluster[Result](
    client: Any, call: tuple[Callable[..., Result], Any], n_items: int, longest_range: int
) -> Iterator[tuple[int, int, Result]]:
    """Do what `parallel.map_ranges` describes, with a function and its arguments."""
    n_slots = max(1, joblib.effective_n_jobs(-1))
    n_tasks = min(n_items, max(_TASKS_PER_SLOT * n_slots, math.ceil(n_items / longest_range)))
    ranges = list(pairwise(n_items * task // n_tasks for task in range(n_tasks + 1)))
    # joblib would scatter the arguments, and scattered data dies with its worker. As a task of
    # their own they are still sent only once, and the scheduler can always rebuild them.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        sent = client.submit(_Call, cloudpickle.dumps(call), pure=False)
    tasks = (joblib.delayed(_run_range)(sent, start, stop) for start, stop in ranges)
    results = joblib.Parallel(n_jobs=-1, batch_size=1, return_as="generator")(tasks)
    for (start, stop), result in zip(ranges, results, strict=True):
        yield start, stop, pickle.loads(result)


def _run_range(sent: Any, start: int, stop: int) -> bytes:
    """Take and return pickles, because arrays that Dask moves can arrive misaligned."""
    # With a single worker thread, joblib runs its tasks in this process and resolves nothing.
    call = sent.result() if isinstance(sent, distributed.Future) else sent
    function, arguments = call.unpickled()
    result: bytes = cloudpickle.dumps(function(start, stop, Run(n_threads=1), *arguments))
    return result
