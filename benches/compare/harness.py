"""Timing one job in each library, each in a process of its own, and comparing the answers.

A job is a class. Each method named after a library takes the inputs, does any untimed
preparation, and returns the call to time; or None where that library has no such call.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

# These compile on their first call, which therefore never counts.
JIT_PEERS = ("aeon", "tslearn")
# Another library's first call counts if it is too long for an import or a cold cache to show.
NEEDS_NO_WARM_UP = 3.0
MIN_SECONDS = 0.3
ONE_THREAD = dict.fromkeys(
    [f"{runtime}_NUM_THREADS" for runtime in ["OMP", "OPENBLAS", "NUMBA", "RAYON"]], "1"
)


class Note(str):
    """A remark that explains a difference for which tsrust is not to blame."""


class Job:
    @classmethod
    def libraries(cls):
        return [name for name in dir(cls) if not name.startswith("_") and not hasattr(Job, name)]

    @staticmethod
    def answer(library, result, **inputs):
        """Turn the timed call's result into what is compared. This is not timed."""
        return result

    @staticmethod
    def remark(library, ours, theirs):
        """Say how the answers differ, if they do. Anything but a `Note` fails the benchmark."""
        if np.asarray(ours).dtype.kind == "f":
            same = np.isclose(ours, theirs, rtol=1e-6, atol=1e-9)
        else:
            same = np.equal(ours, theirs)
        return "" if np.all(same) else f"{np.size(same) - np.sum(same)} of {np.size(same)} differ"


class ByAccuracy(Job):
    """A randomised model, whose answer tells for each test case whether it was right."""

    @staticmethod
    def remark(library, ours, theirs):
        # McNemar's test: of the cases that only one model gets right, each should win about half.
        lost, won = np.sum(theirs & ~ours), np.sum(ours & ~theirs)
        is_worse = lost - won > max(3 * np.sqrt(lost + won), 0.05 * len(ours))
        text = f"accuracy {np.mean(theirs):.3f}, against {np.mean(ours):.3f}"
        return text if is_worse else Note(text)


@dataclass
class Row:
    """One job on several inputs, each a function that returns the job's keyword arguments."""

    name: str
    job: type[Job]
    inputs: dict[str, Callable[[], dict]]
    target: float = 2
    threaded: bool = field(default=True, kw_only=True)


class Workers:
    """One long-lived process for each library, so that a crash or a JIT stays in its place."""

    def __init__(self, **environment):
        self.environment = os.environ | ONE_THREAD | environment
        self.processes = {}

    def time(self, job, library, inputs):
        """Return the best time and the answer; None if there is no such call; or the failure."""
        if library not in self.processes:
            self.processes[library] = subprocess.Popen(
                [sys.executable, __file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self.environment,
            )
        process = self.processes[library]
        try:
            pickle.dump((job, library, inputs), process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except EOFError, BrokenPipeError:
            return f"exit code {self.processes.pop(library).wait()}"

    def close(self):
        for process in self.processes.values():
            process.communicate()


def _timed(call):
    start = time.perf_counter()
    answer = call()
    return time.perf_counter() - start, answer


def _best_time(call, compiles):
    first, answer = _timed(call)
    if first > NEEDS_NO_WARM_UP and not compiles:
        return first, answer
    best, deadline = float("inf"), time.perf_counter() + MIN_SECONDS
    while time.perf_counter() < deadline:
        best = min(best, _timed(call)[0])
    return best, answer


def _serve(requests, replies):
    warnings.simplefilter("ignore")
    while requests.peek(1):
        job, library, inputs = pickle.load(requests)
        if "strided" in inputs:
            # Pickling makes arrays contiguous, so their strides are put back here.
            name = inputs.pop("strided")
            inputs[name] = np.repeat(inputs[name], 2, axis=-1)[..., ::2]
        try:
            call = getattr(job, library)(**inputs)
            reply = None
            if call:
                seconds, result = _best_time(call, compiles=library in JIT_PEERS)
                reply = seconds, job.answer(library, result, **inputs)
        except Exception as error:
            reply = f"{type(error).__name__}: {error}".splitlines()[0][:100]
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    replies = sys.stdout.buffer
    with contextlib.redirect_stdout(sys.stderr):
        _serve(sys.stdin.buffer, replies)
