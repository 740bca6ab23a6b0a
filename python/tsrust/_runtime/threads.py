"""How many threads a call gets on this machine, and its progress bar."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from typing import Any, NamedTuple

from tsrust._native import runtime

_CAPS = ("OMP_NUM_THREADS", "LOKY_MAX_CPU_COUNT")
# More threads than eight for each core only cost memory.
_MAX_THREADS = 8 * (os.cpu_count() or 1)
_BAR = "{l_bar}{bar}| {n_fmt}/{total_fmt} {unit} [{elapsed}<{remaining}]"


class Run(NamedTuple):
    """How the binding runs a call: its threads, and a function told the units done so far."""

    n_threads: int = 1
    progress: Callable[[int], object] | None = None


def count_threads(n_jobs: int | None) -> int:
    """Return the threads that `n_jobs` stands for."""
    if n_jobs is None:
        n_jobs = _joblib_config()[1] or -1
    if not isinstance(n_jobs, int | Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a non-zero integer, not {n_jobs!r}.")
    if n_jobs < 0:
        return max(1, _usable_cores() + 1 + int(n_jobs))
    return min(int(n_jobs), _MAX_THREADS)


def _usable_cores() -> int:
    cores = _count_cores(os.process_cpu_count())
    if caps := [cap for cap in map(_environment_cap, _CAPS) if cap]:
        return min(cores, *caps)
    # joblib sets a cap in its worker processes, but cannot in its worker threads.
    return 1 if getattr(joblib_backend(), "nesting_level", 0) else cores


@cache
def _count_cores(n_allowed: int | None) -> int:
    """Rust's standard library knows a container's quota. It reads files, so it is asked once."""
    return min(runtime.available_cores(), n_allowed or sys.maxsize)


def _environment_cap(variable: str) -> int:
    value = os.environ.get(variable, "").partition(",")[0].strip()
    return int(value) if value.isdecimal() else 0


def joblib_backend() -> Any:
    """Return the backend that joblib would use here."""
    return _joblib_config()[0]


def _joblib_config() -> Any:
    # If joblib was never imported, nothing was chosen, and the import would only cost time.
    get_config = getattr(sys.modules.get("joblib.parallel"), "get_active_backend", None)
    return get_config() if get_config else (None, None)


@contextmanager
def local_run(total: int, *, unit: str, n_jobs: int | None, verbose: object) -> Iterator[Run]:
    """Provide this machine's threads, with a progress bar if `verbose`.

    `unit` says what the `total` counts, as in "trees grown".
    """
    n_threads = count_threads(n_jobs)
    if not verbose:
        yield Run(n_threads)
        return
    from tqdm.auto import tqdm

    with tqdm(total=total, unit=unit, bar_format=_BAR) as bar:
        yield Run(n_threads, lambda done: bar.update(done - bar.n))
        bar.update(bar.total - bar.n)
