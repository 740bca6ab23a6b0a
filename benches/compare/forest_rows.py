"""The interval forests in tsrust and aeon, and their rows."""

import pickle
import subprocess
import sys
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
from harness import ByAccuracy, Job, Row
from inputs import archive_set, labelled_walks

_AEON_NAMES = {"DrCIF": "DrCIF", "CIF": "CanonicalIntervalForest", "TSF": "TimeSeriesForest"}
_CHECKED_CASES = 80


def _ours(kind, n_trees, y, n_jobs=1):
    import tsrust

    name = kind + ("Classifier" if y.dtype.kind == "i" else "Regressor")
    return getattr(tsrust, name)(n_estimators=n_trees, random_state=0, n_jobs=n_jobs)


def _aeons(kind, n_trees, y):
    task, role = (
        ("classification", "Classifier") if y.dtype.kind == "i" else ("regression", "Regressor")
    )
    forest = getattr(import_module(f"aeon.{task}.interval_based"), _AEON_NAMES[kind] + role)
    return forest(n_estimators=n_trees, random_state=0)


class Fit(ByAccuracy):
    def tsrust(kind, n_trees, X, y, n_jobs=1, **_):
        return lambda: _ours(kind, n_trees, y, n_jobs).fit(X, y)

    def aeon(kind, n_trees, X, y, **_):
        return lambda: _aeons(kind, n_trees, y).fit(X, y)

    def answer(library, model, y, X_test, y_test, **_):
        """Which of some test cases are right; in regression, near enough."""
        cases = slice(None, None, max(1, len(y_test) // _CHECKED_CASES))
        errors = np.abs(model.predict(X_test[cases]) - y_test[cases])
        return errors == 0 if y.dtype.kind == "i" else errors < y.std() / 2


class Predict(ByAccuracy):
    def tsrust(kind, n_trees, X, y, X_test, y_test, n_jobs=1):
        model = _ours(kind, n_trees, y, n_jobs).fit(X, y)
        return lambda: model.predict(X_test) == y_test

    def aeon(kind, n_trees, X, y, X_test, y_test):
        model = _aeons(kind, n_trees, y).fit(X, y)
        return lambda: model.predict(X_test) == y_test


class OutOfBag(Predict):
    def tsrust(kind, n_trees, X, y, n_jobs=1, **_):
        return lambda: _ours(kind, n_trees, y, n_jobs).fit_predict(X, y) == y

    def aeon(kind, n_trees, X, y, **_):
        return lambda: _aeons(kind, n_trees, y).fit_predict(X, y) == y


class Importance(Job):
    def tsrust(kind, n_trees, X, y, **_):
        return _ours(kind, n_trees, y).fit(X, y).temporal_importance_curves

    def aeon(kind, n_trees, X, y, **_):
        return _aeons(kind, n_trees, y).fit(X, y).temporal_importance_curves

    def answer(library, result, **_):
        """Whether the splits gained anything. Other intervals give other curves."""
        return np.concatenate(result[1]).max() > 0


class IntervalTree(ByAccuracy):
    def tsrust(X, y, X_test, y_test, **_):
        from tsrust import ContinuousIntervalTree

        return lambda: ContinuousIntervalTree().fit(X[:, 0], y).predict(X_test[:, 0]) == y_test

    def aeon(X, y, X_test, y_test, **_):
        from aeon.classification.sklearn import ContinuousIntervalTree

        return lambda: ContinuousIntervalTree().fit(X[:, 0], y).predict(X_test[:, 0]) == y_test


class NewProcess(Job):
    """Starting Python, importing, loading a saved forest and predicting one series."""

    def tsrust(kind, n_trees, X, y, X_test, **_):
        save = _ours(kind, n_trees, y).fit(X, y).save
        return _in_new_process(save, "import tsrust; model = tsrust.load('model')", X_test)

    def aeon(kind, n_trees, X, y, X_test, **_):
        content = pickle.dumps(_aeons(kind, n_trees, y).fit(X, y))
        load = "import pickle; model = pickle.load(open('model', 'rb'))"
        return _in_new_process(lambda path: path.write_bytes(content), load, X_test)


def _in_new_process(save, load, X):
    folder = tempfile.TemporaryDirectory()
    save(Path(folder.name, "model"))
    np.save(Path(folder.name, "X.npy"), X)
    program = f"{load}; import numpy; print(model.predict(numpy.load('X.npy')))"
    return lambda: subprocess.check_output(
        [sys.executable, "-c", program], cwd=folder.name
    ).decode()


def _inputs(kind, n_trees, load, n_test=None, regression=False):
    X, y, X_test, y_test = load()
    data = {"X": X, "y": y * 1.0 if regression else y, "X_test": X_test[:n_test]}
    return data | {"y_test": y_test[:n_test], "kind": kind, "n_trees": n_trees}


def _sets(kind, n_trees, n_test=None):
    return {
        f"{name}, {count} trees": partial(_inputs, kind, count, partial(archive_set, name), n_test)
        for name, count in n_trees.items()
    }


def _walks(kind, n_trees, *shape, **options):
    return partial(_inputs, kind, n_trees, partial(labelled_walks, *shape), **options)


_TREES = {"ArrowHead": 40, "OSULeaf": 10, "BasicMotions": 40}
_PREDICTING = {"ArrowHead": 200, "OSULeaf": 40, "Epilepsy": 60}
_MANY_CASES = {"Adiac": 10, "PhalangesOutlinesCorrect": 6, "PenDigits": 4}
_TSF_TREES = {"ArrowHead": 200, "OSULeaf": 200, "Epilepsy": 200}
_DEFAULT = {"ArrowHead": 200}

ROWS = [
    Row("DrCIF fit", Fit, _sets("DrCIF", _TREES | _MANY_CASES), 30),
    Row("CIF fit", Fit, _sets("CIF", _TREES), 30),
    Row("DrCIF predict", Predict, _sets("DrCIF", _PREDICTING), 100),
    Row("CIF predict", Predict, _sets("CIF", _PREDICTING), 100),
    Row("DrCIF, one series", Predict, _sets("DrCIF", _DEFAULT | {"GunPoint": 200}, 1), 500),
    Row("TSF fit", Fit, _sets("TSF", _TSF_TREES), 10),
    Row("TSF predict", Predict, _sets("TSF", _TSF_TREES), 20),
    Row("DrCIF in a new process", NewProcess, _sets("DrCIF", _DEFAULT, 1), 8, threaded=False),
]

_SHAPES = {
    "6 cases of length 8": _walks("DrCIF", 20, 6, 6, 8),
    "8 cases of length 5,000": _walks("DrCIF", 2, 8, 8, 5000),
    "60 channels": _walks("DrCIF", 4, 40, 40, 50, 60),
    "3 classes, 5,000 cases of length 30": _walks("DrCIF", 2, 5000, 200, 30, 1, 3),
    "CIF, 12 channels": _walks("CIF", 4, 150, 100, 120, 12, 4),
    "100 classes": _walks("DrCIF", 4, 1000, 200, 40, 1, 100),
    "TSF, 20,000 cases of length 16": _walks("TSF", 4, 20_000, 20_000, 16),
}

SWEEP = [
    Row(
        "forest fit",
        Fit,
        _SHAPES | {"regressor": _walks("DrCIF", 6, 300, 100, 80, 1, 50, regression=True)},
    ),
    Row("forest predict", Predict, _SHAPES),
    Row("forest fit_predict", OutOfBag, _sets("DrCIF", {"GunPoint": 20})),
    Row("temporal_importance_curves", Importance, _sets("DrCIF", {"GunPoint": 20}), threaded=False),
    Row(
        "ContinuousIntervalTree, fit and predict",
        IntervalTree,
        {"200 cases, 50 columns": _walks(None, None, 200, 200, 50)},
        threaded=False,
    ),
]
