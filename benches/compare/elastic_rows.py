"""The rows of the elastic distances other than DTW, each with aeon's default parameters."""

from functools import partial

import numpy as np
from distance_jobs import is_plain, vote_on
from harness import Job, Note, Row
from inputs import archive_set, labelled_walks, walks

_ROOTED = ("adtw", "wdtw")
_WILDBOAR_PARAMETERS = {
    "adtw": {"p": 1.0},
    "wdtw": {"g": 0.05},
    "msm": {"c": 1.0},
    "twe": {"stiffness": 0.001, "penalty": 1.0},
    "erp": {"g": 0.0},
    "lcss": {"epsilon": 1.0},
}
# Where a peer departs from the papers. aeon follows them all, so it checks every answer.
_DEPARTURES = {
    ("wildboar", "adtw"): "it charges no penalty in the first row",
    ("wildboar", "wdtw"): "its first row has other weights",
    ("wildboar", "msm"): "its steps are in single precision",
    ("wildboar", "erp"): "its border holds the sum of the whole series",
    ("tsdistances", "erp"): "its border is infinite",
}


def _root(metric, totals):
    return np.sqrt(totals) if metric in _ROOTED else totals


class _OfMetric(Job):
    @staticmethod
    def answer(library, result, metric, **inputs):
        return metric, result

    @staticmethod
    def remark(library, ours, theirs):
        difference = Job.remark(library, ours[1], theirs[1])
        reason = _DEPARTURES.get((library, ours[0]))
        return Note(f"{difference}: {reason}") if difference and reason else difference


class Distance(_OfMetric):
    def tsrust(metric, x, y):
        import tsrust

        return lambda: tsrust.distance(x, y, metric=metric)

    def aeon(metric, x, y):
        from aeon.distances import get_distance_function

        distance = get_distance_function(metric)
        return lambda: _root(metric, distance(x, y))

    def tsdistances(metric, x, y):
        import tsdistances

        distance = getattr(tsdistances, f"{metric}_distance")
        return len(x) == 1 and (lambda: _root(metric, distance(x[0], y[0], par=False)))


class Matrix(_OfMetric):
    def tsrust(metric, X, Y, n_jobs=1):
        import tsrust

        return lambda: tsrust.distance_matrix(X, Y, metric=metric, n_jobs=n_jobs)

    def aeon(metric, X, Y):
        from aeon.distances import pairwise_distance

        return lambda: _root(metric, pairwise_distance(X, Y, method=metric))

    def tsdistances(metric, X, Y):
        import tsdistances

        distance = getattr(tsdistances, f"{metric}_distance")
        return is_plain(X, Y) and (lambda: _root(metric, distance(X[:, 0], Y[:, 0], par=False)))

    def wildboar(metric, X, Y):
        from wildboar.distance import pairwise_distance

        options = {"metric": metric, "metric_params": _WILDBOAR_PARAMETERS[metric]}
        return is_plain(X, Y) and (lambda: pairwise_distance(X[:, 0], Y[:, 0], **options))


class Neighbors(_OfMetric):
    """Predicting with a fitted 1-NN classifier."""

    def tsrust(metric, X, y, queries, n_jobs=1):
        import tsrust

        model = tsrust.KNNClassifier(metric=metric, n_jobs=n_jobs).fit(X, y)
        return lambda: model.predict(queries)

    def aeon(metric, X, y, queries):
        from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier

        model = KNeighborsTimeSeriesClassifier(distance=metric).fit(X, y)
        return lambda: model.predict(queries)

    def tsdistances(metric, X, y, queries):
        return vote_on(Matrix.tsdistances(metric, queries, X), y, 1)

    def wildboar(metric, X, y, queries):
        from wildboar.distance import KNeighborsClassifier

        if not is_plain(X, queries):
            return None
        model = KNeighborsClassifier(1, metric=metric, metric_params=_WILDBOAR_PARAMETERS[metric])
        model.fit(X[:, 0], y)
        return lambda: model.predict(queries[:, 0])


def _matrix(metric, name, n_rows, n_columns):
    train, _, test, _ = archive_set(name)
    return {"metric": metric, "X": test[:n_rows], "Y": train[:n_columns]}


def _search(metric, load, n_queries=None):
    X, y, queries, _ = load()
    return {"metric": metric, "X": X, "y": y, "queries": queries[:n_queries]}


def _pair(metric, length, n_channels=1):
    x, y = walks(2, length, n_channels)
    return {"metric": metric, "x": x, "y": y}


def _walk_matrix(metric, n_cases, length, n_channels=1):
    X, Y = (walks(n_cases, length, n_channels, seed) for seed in (0, 1))
    return {"metric": metric, "X": X, "Y": Y}


_MATRICES = {"OSULeaf": (8, 32), "GunPoint": (50, 48), "ItalyPowerDemand": (500, 64)}
_QUERIES = {"OSULeaf": 4, "ArrowHead": 50, "ItalyPowerDemand": 500}
_MATRIX_TARGETS = {"adtw": 20, "wdtw": 20, "msm": 10, "twe": 10, "erp": 10, "lcss": 10}
_SEARCH_TARGETS = {"adtw": 50, "msm": 25, "twe": 25}

ROWS = [
    Row(
        f"distance_matrix, {metric.upper()}",
        Matrix,
        {
            f"{name}, {rows} x {columns}": partial(_matrix, metric, name, rows, columns)
            for name, (rows, columns) in _MATRICES.items()
        },
        target,
    )
    for metric, target in _MATRIX_TARGETS.items()
] + [
    Row(
        f"1-NN, {metric.upper()}",
        Neighbors,
        {
            f"{name}, {count} queries": partial(_search, metric, partial(archive_set, name), count)
            for name, count in _QUERIES.items()
        },
        target,
    )
    for metric, target in _SEARCH_TARGETS.items()
]

SWEEP = [
    Row(
        "distance",
        Distance,
        {
            "MSM, length 30": partial(_pair, "msm", 30),
            "WDTW, length 100": partial(_pair, "wdtw", 100),
            "TWE, length 3,000": partial(_pair, "twe", 3000),
            "ERP, length 200, 12 channels": partial(_pair, "erp", 200, 12),
        },
        threaded=False,
    ),
    Row(
        "distance_matrix",
        Matrix,
        {
            "WDTW, lengths 8 to 500": partial(_walk_matrix, "wdtw", 30, (8, 500)),
            "MSM, 6 channels": partial(_walk_matrix, "msm", 20, 80, 6),
            "TWE, 6 channels": partial(_walk_matrix, "twe", 20, 80, 6),
            "LCSS, 3 x 3, length 2,000": partial(_walk_matrix, "lcss", 3, 2000),
        },
    ),
    Row(
        "KNNClassifier.predict, other metrics",
        Neighbors,
        {
            "WDTW, lengths 20 to 200": partial(
                _search, "wdtw", partial(labelled_walks, 100, 20, (20, 200))
            ),
            "ERP, 3 channels": partial(_search, "erp", partial(labelled_walks, 100, 20, 80, 3)),
            "MSM, 6 channels": partial(_search, "msm", partial(labelled_walks, 100, 10, 80, 6)),
        },
    ),
]
