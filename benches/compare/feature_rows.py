"""catch22 in each library, and its rows."""

import numpy as np
from harness import Job, Row
from inputs import walks


class Catch22(Job):
    def tsrust(X, n_jobs=1):
        import tsrust

        return lambda: tsrust.catch22(X, n_jobs=n_jobs).ravel()

    def aeon(X):
        from aeon.transformations.collection.feature_based import Catch22

        transformer = Catch22().fit(X)
        return lambda: transformer.transform(X)

    def pycatch22(X):
        from pycatch22 import catch22_all

        return lambda: np.ravel([catch22_all(channel)["values"] for x in X for channel in x])

    def pycatch22_rs(X):
        from pycatch22_rs import compute_all, compute_batch

        if isinstance(X, list) or X.shape[:2] == (1, 1):
            return lambda: [compute_all(channel) for x in X for channel in x]
        return lambda: compute_batch(np.ascontiguousarray(X, float).reshape(-1, X.shape[-1]))

    def remark(library, ours, theirs):
        # The others follow earlier definitions of the features.
        return Job.remark(library, ours, theirs) if library == "pycatch22" else ""


class Catch22Transformer(Catch22):
    def tsrust(X, n_jobs=1):
        import tsrust

        return lambda: tsrust.Catch22(n_jobs=n_jobs).fit_transform(X).ravel()


def _batches(*shapes):
    return {
        f"{n_cases:,} of length {length:,}": lambda shape=(n_cases, length): {"X": walks(*shape)}
        for n_cases, length in shapes
    }


ROWS = [
    Row(
        "catch22, batches",
        Catch22,
        _batches((4000, 30), (2000, 150), (400, 1000), (32, 10_000)),
        15,
    ),
    Row(
        "catch22, one series a call",
        Catch22,
        _batches((1, 30), (1, 150), (1, 1000), (1, 10_000)),
        2,
        threaded=False,
    ),
]

SWEEP = [
    Row(
        "catch22",
        Catch22,
        _batches((1, 8), (20_000, 8), (3, 500), (1, 100_000))
        | {
            "600 of length 385": lambda: {"X": walks(600, 385)},
            "40 of length 4,100": lambda: {"X": walks(40, 4100)},
            "10 of 60 channels": lambda: {"X": walks(10, 100, 60)},
            "lengths 8 to 3,000": lambda: {"X": walks(200, (8, 3000))},
            "float32, strided": lambda: {"X": walks(500, 200).astype(np.float32), "strided": "X"},
        },
    ),
    Row("Catch22.fit_transform", Catch22Transformer, _batches((1, 150), (500, 150))),
]
