"""The convolution transforms and their classifier in tsrust and aeon, and their rows."""

from functools import partial

import numpy as np
from harness import ByAccuracy, Row
from inputs import archive_set, labelled_walks

# Enough to show a broken model, and few enough for aeon to predict quickly.
N_CHECKED = 40


def _ours(X, y, n_jobs):
    import tsrust

    return tsrust.RocketClassifier(random_state=0, n_jobs=n_jobs).fit(X, y)


def _aeons(peer, X, y):
    from aeon.classification import convolution_based

    return getattr(convolution_based, peer + "Classifier")(random_state=0).fit(X, y)


class Transform(ByAccuracy):
    """The kernels are random, so the features are judged by a ridge classifier on them."""

    def tsrust(kind, X, n_jobs=1, **_):
        import tsrust

        return partial(getattr(tsrust, kind)(random_state=0, n_jobs=n_jobs).fit(X).transform, X)

    def aeon(kind, X, **_):
        from aeon.transformations.collection import convolution_based

        name = "HydraTransformer" if kind == "Hydra" else kind
        return partial(getattr(convolution_based, name)(random_state=0).fit(X).transform, X)

    def answer(library, result, y, **_):
        from sklearn.linear_model import RidgeClassifier
        from sklearn.model_selection import KFold, cross_val_predict

        features = np.asarray(result, dtype=float)
        features = features / np.maximum(features.std(axis=0), 1e-6)
        return cross_val_predict(RidgeClassifier(), features, y, cv=KFold(3)) == y


class Fit(ByAccuracy):
    def tsrust(X, y, n_jobs=1, **_):
        return lambda: _ours(X, y, n_jobs)

    def aeon(peer, X, y, **_):
        return lambda: _aeons(peer, X, y)

    def answer(library, result, X_test, y_test, **_):
        return result.predict(X_test[:N_CHECKED]) == y_test[:N_CHECKED]


class Predict(ByAccuracy):
    def tsrust(X, y, X_test, y_test, n_jobs=1, **_):
        model = _ours(X, y, n_jobs)
        return lambda: model.predict(X_test) == y_test

    def aeon(peer, X, y, X_test, y_test):
        model = _aeons(peer, X, y)
        return lambda: model.predict(X_test) == y_test


def _inputs(sources, n_test=None, **options):
    """A source is the name of an archive set, or the arguments of `labelled_walks`."""

    def load(source):
        data = archive_set(source) if isinstance(source, str) else labelled_walks(*source)
        X, y, X_test, y_test = data
        return options | {"X": X, "y": y, "X_test": X_test[:n_test], "y_test": y_test[:n_test]}

    def label(source):
        if isinstance(source, str):
            return source
        n_cases, _, length, n_channels = source
        return f"{n_cases:,} of {n_channels} x {length:,}"

    return {label(source): partial(load, source) for source in sources}


_SETS = ["ItalyPowerDemand", "GunPoint", "OSULeaf", "BasicMotions", (30, 30, 1500, 1)]
_UNTUNED = [(300, 100, 12, 1), (8, 8, 10_000, 1), (40, 40, 60, 100), (15, 15, 500, 3)]


def _rows(sources, more_to_fit):
    return [
        *(
            Row(f"{kind} transform", Transform, _inputs(sources, kind=kind), target)
            for kind, target in [("MiniRocket", 5), ("MultiRocket", 10), ("Hydra", 10)]
        ),
        Row("Rocket fit", Fit, _inputs(sources, peer="MultiRocketHydra"), 25),
        Row("Rocket predict", Predict, _inputs(sources, 100, peer="MultiRocketHydra"), 40),
        Row(
            "Rocket fit, beside MiniRocket",
            Fit,
            _inputs([*sources, *more_to_fit], peer="MiniRocket"),
            1,
        ),
        Row(
            "Rocket, one series, beside MiniRocket",
            Predict,
            _inputs(sources, 1, peer="MiniRocket"),
            2,
            threaded=False,
        ),
    ]


ROWS = _rows(_SETS, ["CricketX"])
SWEEP = _rows(_UNTUNED, [(1500, 40, 80, 1)])
