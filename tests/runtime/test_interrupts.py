"""Ctrl-C, during calls that would otherwise take minutes or hours."""

import signal
import threading
from functools import partial

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError

import tsrust

rng = np.random.default_rng(0)
LONG = rng.standard_normal((4, 1_000_000))
MANY = rng.standard_normal((2000, 2000))
LABELS = np.arange(2000) % 2

CALLS = {
    "dtw": lambda: tsrust.dtw(LONG[0], LONG[1]),
    "dtw_path": lambda: tsrust.dtw_path(LONG[0], LONG[1]),
    "gak": lambda: tsrust.gak(LONG[0], LONG[1], sigma=10),
    "dtw_matrix of long series": lambda: tsrust.dtw_matrix(LONG),
    "dtw_matrix of many series": lambda: tsrust.dtw_matrix(MANY),
    "gak_matrix of long series": lambda: tsrust.gak_matrix(LONG, sigma=10),
    "gak_matrix of many series": lambda: tsrust.gak_matrix(MANY, sigma=10),
    "one query": lambda: tsrust.KNNClassifier().fit(LONG[1:], [0, 1, 2]).predict_one(LONG[0]),
    "few templates": lambda: tsrust.KNNClassifier().fit(LONG[:2], [0, 1]).predict([*LONG] * 2),
    "many queries": lambda: tsrust.KNNClassifier().fit(MANY, LABELS).predict(-MANY),
    "convolutions": lambda: tsrust.MultiRocket(10**6).fit(MANY[:2]).transform(LONG[:1, None]),
    "find": lambda: tsrust.find(LONG[0, :500_000], LONG[1]),
    "find z-scored": lambda: tsrust.find(MANY[0], LONG[1], standardize=True),
    "average": lambda: tsrust.average(LONG),
    "catch22": lambda: tsrust.catch22(np.broadcast_to(LONG[0].astype("f4"), (9999, 1_000_000))),
}
FITS = {
    "window": tsrust.KNNClassifier(window="auto"),
    "k-means": tsrust.KMeans(),
    "centroids": tsrust.NearestCentroid(),
    "svm": tsrust.GAKClassifier(),
    "rocket": tsrust.RocketClassifier(tsrust.Hydra(8, 1024)),
    "forest": tsrust.DrCIFClassifier(n_estimators=5000),
}


def interrupt(call):
    """Press Ctrl-C again and again, and let the third press that the call notices stop it.

    Signals that nobody looks for merge into one. So a call that ignored them would return, having
    noticed a single press at its end, and this would fail.
    """
    over, noticed = threading.Event(), []

    def press():
        over.wait(0.15)
        while not over.wait(0.06):
            signal.raise_signal(signal.SIGINT)

    def notice(*_):
        noticed.append(True)
        if len(noticed) == 3:
            raise KeyboardInterrupt

    before, keyboard = signal.signal(signal.SIGINT, notice), threading.Thread(target=press)
    keyboard.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        over.set()
        keyboard.join()
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("name", CALLS)
def test_ctrl_c_stops_a_call_and_the_library_works_afterwards(name):
    interrupt(CALLS[name])
    series = MANY[:100, :50]
    assert tsrust.dtw_matrix(series, n_jobs=2)[3, 5] == tsrust.dtw(series[3], series[5])


@pytest.mark.parametrize("name", FITS)
def test_an_interrupted_fit_leaves_no_model(name):
    interrupt(lambda: FITS[name].fit(MANY, LABELS))
    with pytest.raises(NotFittedError):
        FITS[name].predict(MANY[:1])


@pytest.mark.parametrize("matrix", [tsrust.dtw_matrix, partial(tsrust.gak_matrix, sigma=10)])
def test_an_interrupted_matrix_is_left_unfinished(matrix):
    out = np.full((2000, 2000), np.nan)
    interrupt(lambda: matrix(MANY, out=out, n_jobs=2))
    assert np.isnan(out).mean() > 0.5
