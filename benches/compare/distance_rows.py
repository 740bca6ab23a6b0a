"""The DTW and k-NN rows."""

from functools import partial

import distance_jobs as jobs
import numpy as np
from harness import Row
from inputs import archive_set, labelled_walks, spoken_digits, walks


def _radius(window, x):
    return None if window is None else int(window * x.shape[-1])


def _pair(length, n_channels=1, window=None):
    x, y = walks(2, length, n_channels)
    return {"x": x, "y": y, "radius": _radius(window, x)}


def _matrix(name, n_rows, n_columns, window=None):
    train, _, test, _ = archive_set(name)
    return {"X": test[:n_rows], "Y": train[:n_columns], "radius": _radius(window, train[0])}


def _walk_matrix(n_rows, n_columns, length, n_channels=1, dtype=None):
    X, Y = walks(n_rows, length, n_channels), walks(n_columns, length, n_channels, seed=1)
    return {"X": X.astype(dtype) if dtype else X, "Y": Y, "radius": None}


def _search(load, n_queries=None, window=None, k=1):
    X, y, queries, _ = load()
    return {"X": X, "y": y, "queries": queries[:n_queries], "radius": _radius(window, X[0]), "k": k}


def _training_set(name):
    X, y, _, _ = archive_set(name)
    return {"X": X, "y": y}


def _matrices(sizes, window=None):
    return {
        f"{name}, {rows} x {columns}": partial(_matrix, name, rows, columns, window)
        for name, (rows, columns) in sizes.items()
    }


def _searches(n_queries, window):
    return {
        f"{name}, {count} queries": partial(_search, partial(archive_set, name), count, window)
        for name, count in n_queries.items()
    }


def _walk_search(*shape, **options):
    return partial(_search, partial(labelled_walks, *shape), **options)


_MATRICES = {
    "OSULeaf": (32, 64),
    "GunPoint": (150, 50),
    "ItalyPowerDemand": (1029, 67),
    "Adiac": (64, 128),
    "SmoothSubspace": (150, 150),
}
_UNEVEN = {
    "BasicMotions": (40, 40),
    "JapaneseVowels": (370, 270),
    "PickupGestureWiimoteZ": (50, 50),
}
_QUERIES = {
    "OSULeaf": 20,
    "ArrowHead": 175,
    "ItalyPowerDemand": 1029,
    "Computers": 6,
    "SmoothSubspace": 150,
}
_METHODS = ["kneighbors", "predict_proba", "predict_one", "evaluate", "KNNRegressor.predict"]
_WINDOW_SETS = ["ArrowHead", "GunPoint", "ECG200", "Lightning7"]

ROWS = [
    Row("dtw_matrix, no band", jobs.DtwMatrix, _matrices(_MATRICES), 20),
    Row("dtw_matrix, window 0.1", jobs.DtwMatrix, _matrices(_MATRICES, 0.1), 20),
    Row("dtw_matrix, many channels or unequal lengths", jobs.DtwMatrix, _matrices(_UNEVEN), 10),
    Row("dtw, 100 points", jobs.Dtw, {"walks": partial(_pair, 100)}, 4, threaded=False),
    Row("dtw, 10,000 points", jobs.Dtw, {"walks": partial(_pair, 10_000)}, 8, threaded=False),
    Row("1-NN, no band", jobs.Neighbors, _searches(_QUERIES, None), 35),
    Row("1-NN, window 0.1", jobs.Neighbors, _searches(_QUERIES | {"Computers": 20}, 0.1), 20),
    Row(
        "1-NN, short series of many channels",
        jobs.Neighbors,
        _searches({"JapaneseVowels": 370}, None),
        20,
    ),
    Row(
        "k-NN, spoken digits",
        jobs.Neighbors,
        {f"k = {k}, 40 queries": partial(_search, spoken_digits, 40, k=k) for k in (1, 5)},
        10,
    ),
    Row(
        'window="auto"',
        jobs.LearnWindow,
        {name: partial(_training_set, name) for name in _WINDOW_SETS},
        10,
    ),
]

SWEEP = [
    Row(
        "dtw",
        jobs.Dtw,
        {
            "length 8": partial(_pair, 8),
            "length 30": partial(_pair, 30),
            "length 1,000": partial(_pair, 1000),
            "length 1,000, window 0.005": partial(_pair, 1000, window=0.005),
            "length 100,000, window 0.001": partial(_pair, 100_000, window=0.001),
            "length 200, 60 channels": partial(_pair, 200, 60),
        },
        threaded=False,
    ),
    Row(
        "dtw_path",
        jobs.DtwPath,
        {
            "length 20": partial(_pair, 20),
            "length 300": partial(_pair, 300),
            "length 5,000": partial(_pair, 5000),
            "length 5,000, window 0.01": partial(_pair, 5000, window=0.01),
            "length 300, 12 channels": partial(_pair, 300, 12),
        },
        threaded=False,
    ),
    Row(
        "dtw_matrix",
        jobs.DtwMatrix,
        {
            "2 x 2, length 50": partial(_walk_matrix, 2, 2, 50),
            "2 x 3, length 5,000": partial(_walk_matrix, 2, 3, 5000),
            "1 x 20,000, length 8": partial(_walk_matrix, 1, 20_000, 8),
            "2,000 x 1, length 100": partial(_walk_matrix, 2000, 1, 100),
            "20 x 20, 60 channels": partial(_walk_matrix, 20, 20, 60, 60),
            "30 x 30, lengths 8 to 2,000": partial(_walk_matrix, 30, 30, (8, 2000)),
            "50 x 50, float32, strided": lambda: (
                _walk_matrix(50, 50, 100, dtype=np.float32) | {"strided": "X"}
            ),
        },
    ),
    Row(
        "KNNClassifier.predict",
        jobs.Neighbors,
        {
            "1 query, 10 cases of length 30": _walk_search(10, 1, 30),
            "1 query, 100,000 cases of length 16": _walk_search(100_000, 1, 16),
            "2 queries, 6 cases of length 4,000": _walk_search(6, 2, 4000),
            "20,000 queries, 4 cases of length 8": _walk_search(4, 20_000, 8),
            "k = 25, 100 classes": _walk_search(1000, 20, 64, 1, 100, k=25),
            "k = 25, window 0.05": _walk_search(1000, 20, 200, k=25, window=0.05),
            "60 channels": _walk_search(60, 10, 60, 60),
            "lengths 8 to 1,000": _walk_search(100, 20, (8, 1000)),
        },
    ),
    Row(
        "k-NN, other methods",
        jobs.NeighborMethod,
        {
            method: lambda method=method: (
                _walk_search(200, 100, 60, window=0.1)() | {"method": method}
            )
            for method in _METHODS
        },
        threaded=False,
    ),
]
