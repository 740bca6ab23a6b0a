"""Print each method's time and peak memory as its input grows tenfold, as Markdown.

Every figure comes from a new process on one thread. Memory is the peak beyond the input, as Linux
counts it, and includes the result.
"""

import re
import signal
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from timeit import timeit

import numpy as np

import tsrust
from compare.inputs import labelled_walks, walks
from tables import print_header, print_row, spell_seconds
from tsrust import DrCIFClassifier, GAKClassifier, KMeans, KNNClassifier, RocketClassifier

N_QUERIES = 20


def fit_and_predict(model):
    return lambda X, y, queries: model.set_params(n_jobs=1).fit(X, y).predict(queries)


# What to run, and its usual cases, length and channels.
METHODS = {
    f"Rocket, fit and {N_QUERIES} queries": (fit_and_predict(RocketClassifier()), (200, 200, 1)),
    "dtw_matrix": (lambda X, *_: tsrust.dtw_matrix(X, n_jobs=1), (100, 200, 1)),
    f"1-NN, fit and {N_QUERIES} queries": (fit_and_predict(KNNClassifier()), (2000, 200, 1)),
    'window="auto"': (fit_and_predict(KNNClassifier(window="auto")), (100, 200, 1)),
    f"GAK SVM, fit and {N_QUERIES} queries": (fit_and_predict(GAKClassifier()), (100, 100, 1)),
    "MSM matrix": (lambda X, *_: tsrust.distance_matrix(X, metric="msm", n_jobs=1), (100, 100, 1)),
    "KMeans, 2 clusters": (fit_and_predict(KMeans(2, max_iter=5, random_state=0)), (100, 100, 1)),
    "catch22": (lambda X, *_: tsrust.catch22(X, n_jobs=1), (2000, 500, 1)),
    f"DrCIF, fit and {N_QUERIES} queries": (fit_and_predict(DrCIFClassifier()), (100, 200, 1)),
}


def neighbors_among_a_million():
    X, y, queries, _ = labelled_walks(1_000_000, N_QUERIES, 32)
    return lambda: KNNClassifier(n_jobs=1).fit(X, y).predict(queries)


def features_of_a_memory_map():
    with tempfile.TemporaryFile() as file:
        X = np.memmap(file, np.float32, "w+", shape=(200_000, 500))
    for block in np.split(X, 100):
        block[:] = walks(*block.shape)[:, 0]
    return lambda: tsrust.catch22(X, n_jobs=1)


def features_of_a_long_series():
    x = walks(1, 1_000_000)[0, 0]
    return lambda: tsrust.catch22(x)


def forest_of_many_cases():
    X, y, queries, _ = labelled_walks(20_000, N_QUERIES, 128)
    return lambda: DrCIFClassifier(n_jobs=1).fit(X, y).predict(queries)


def pattern_in_a_long_series():
    x, query = walks(1, 10_000_000)[0], walks(1, 128)[0]
    return lambda: tsrust.find(query, x, k=5, n_jobs=1)


def long_path():
    x, y = walks(2, 100_000)
    return lambda: tsrust.dtw_path(x, y)


def long_kernel():
    x, y = walks(2, 50_000)
    return lambda: tsrust.gak(x, y, sigma=100)


LARGE_JOBS = {
    f"1-NN, fit on 1,000,000 series of 32 points, {N_QUERIES} queries": neighbors_among_a_million,
    "catch22 of a float32 memory map, 200,000 x 500": features_of_a_memory_map,
    "catch22 of 1,000,000 points": features_of_a_long_series,
    "DrCIF, fit on 20,000 series of 128 points": forest_of_many_cases,
    "find, 128 points in 10,000,000": pattern_in_a_long_series,
    "dtw_path, 100,000 points, no band": long_path,
    "gak, 50,000 points, no band": long_kernel,
}


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def measure(call):
    """Return the best time of two calls, and the peak of memory that the first adds."""
    # This makes the present memory the peak.
    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes("VmRSS")
    first = timeit(call, number=1)
    peak = megabytes("VmHWM") - before
    return min(first, timeit(call, number=1)), peak


def seconds_to_stop(call, after):
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    due = time.perf_counter() + after
    signal.setitimer(signal.ITIMER_REAL, after)
    try:
        call()
    except KeyboardInterrupt:
        return time.perf_counter() - due
    raise RuntimeError("the call ended before it was interrupted")


def measure_method(name, shape):
    run, (n_cases, length, n_channels) = METHODS[name][0], shape
    run(*labelled_walks(4, 1, 8)[:3])
    X, y, queries, _ = labelled_walks(n_cases, N_QUERIES, length, n_channels)
    seconds, peak = measure(lambda: run(X, y, queries))
    return f"{spell_seconds(seconds)}, {peak:.0f} MB"


def measure_large(name):
    call = LARGE_JOBS[name]()
    seconds, peak = measure(call)
    slowest = max(seconds_to_stop(call, min(share * seconds, 2)) for share in (0.1, 0.3, 0.5))
    return spell_seconds(seconds), f"{peak:.0f} MB", spell_seconds(slowest)


def main():
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        growths = ["10x the cases", "10x the length", "10x the channels"]
        print_header("Method", "Cases, length, channels", "At that size", *growths)
        for name, (_, usual) in METHODS.items():
            shapes = (usual * np.vstack([np.ones(3, int), 1 + 9 * np.eye(3, dtype=int)])).tolist()
            print_row(name, str(usual)[1:-1], *pool.map(measure_method, [name] * 4, shapes))
        print()
        print_header("Job", "Time", "Memory", "Ctrl-C")
        for name, cells in zip(LARGE_JOBS, pool.map(measure_large, LARGE_JOBS), strict=True):
            print_row(name, *cells)


if __name__ == "__main__":
    main()
