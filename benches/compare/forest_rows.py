"""The interval forests in tsrust and aeon, and their rows."""

import pickle
import subprocess
import sys
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
from harness import Job, Row
from inputs import archive_set, labelled_walks

_AEON_NAMES = {"DrCIF": "DrCIF", "CIF": "CanonicalIntervalForest", "TSF": "TimeSeriesForest"}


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


class Fit(Job):
    def tsrust(kind, n_trees, X, y, n_jobs=1, **_):
        return lambda: bool(_ours(kind, n_trees, y, n_jobs).fit(X, y))

    def aeon(kind, n_trees, X, y, **_):
        return lambda: bool(_aeons(kind, n_trees, y).fit(X, y))


class Predict(Job):
    def tsrust(kind, n_trees, X, y, X_test, y_test, n_jobs=1):
        model = _ours(kind, n_trees, y, n_jobs).fit(X, y)
        return lambda: model.predict(X_test) == y_test

    def aeon(kind, n_trees, X, y, X_test, y_test):
        model = _aeons(kind, n_trees, y).fit(X, y)
        return lambda: model.predict(X_test) == y_test

    def remark(library, ours, theirs):
        return f"accuracy {np.mean(theirs):.3f}, against {np.mean(ours):.3f}"


class OutOfBag(Predict):
    def tsrust(kind, n_trees, X, y, n_jobs=1, **_):
        return lambda: _ours(kind, n_trees, y, n_jobs).fit_predict(X, y) == y

    def aeon(kind, n_trees, X, y, **_):
        return lambda: _aeons(kind, n_trees, y).fit_predict(X, y) == y


class Importance(Job):
    def tsrust(kind, n_trees, X, y, **_):
        model = _ours(kind, n_trees, y).fit(X, y)
        return lambda: bool(model.temporal_importance_curves())

    def aeon(kind, n_trees, X, y, **_):
        model = _aeons(kind, n_trees, y).fit(X, y)
        return lambda: bool(model.temporal_importance_curves())


class IntervalTree(Job):
    def tsrust(X, y, X_test, y_test, **_):
        from tsrust import ContinuousIntervalTree

        return lambda: ContinuousIntervalTree().fit(X[:, 0], y).predict(X_test[:, 0]) == y_test

    def aeon(X, y, X_test, y_test, **_):
        from aeon.classification.sklearn import ContinuousIntervalTree

        return lambda: ContinuousIntervalTree().fit(X[:, 0], y).predict(X_test[:, 0]) == y_test

    remark = Predict.remark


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
    Row("DrCIF fit", Fit, _sets("DrCIF", _TREES | _MANY_CASES), 8),
    Row("CIF fit", Fit, _sets("CIF", _TREES), 8),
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
    "100 classes": _walks("DrCIF", 4, 1000, 200, 40, 1, 100),
    "TSF, 20,000 cases of length 16": _walks("TSF", 4, 20_000, 20_000, 16),
}

SWEEP = [
    Row(
        "forest fit",
        Fit,
        _SHAPES | {"regressor": _walks("DrCIF", 6, 300, 1, 80, 1, 50, regression=True)},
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
