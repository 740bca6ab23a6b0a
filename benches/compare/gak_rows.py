"""The rows of the global alignment kernel and its machines."""

from functools import partial

import numpy as np
from harness import ByAccuracy, Job, Note, Row
from inputs import archive_set, channels_last, labelled_walks, walks


class Gak(Job):
    def tsrust(x, y, sigma):
        import tsrust

        return lambda: tsrust.gak(x, y, sigma=sigma)

    def tslearn(x, y, sigma):
        from tslearn.metrics import gak

        a, b = channels_last([x, y])
        return lambda: gak(a, b, sigma=sigma)


class GakMatrix(Job):
    def tsrust(X, Y, sigma, n_jobs=1):
        import tsrust

        return lambda: tsrust.gak_matrix(X, Y, sigma=sigma, n_jobs=n_jobs)

    def tslearn(X, Y, sigma):
        from tslearn.metrics import cdist_gak
        from tslearn.utils import to_time_series_dataset

        A, B = (to_time_series_dataset(channels_last(Z)) for Z in (X, Y))
        return lambda: cdist_gak(A, B, sigma=sigma)


class GakSigma(Job):
    def tsrust(X):
        import tsrust

        return lambda: tsrust.gak_sigma(X)

    def tslearn(X):
        from tslearn.metrics import sigma_gak

        A = np.array(channels_last(X))
        return lambda: sigma_gak(A, random_state=0)

    def remark(library, ours, theirs):
        text = f"{theirs:.3g} from 100 random points, against {ours:.3g}"
        return Note(text) if 0.5 < ours / theirs < 2 else text


class GakSvm(Job):
    """Fitting at one setting and predicting, as a classifier if the labels are integers."""

    def tsrust(X, y, queries, sigma, n_jobs=1):
        import tsrust

        if y.dtype.kind == "i":
            model = tsrust.GAKClassifier(1, sigma=sigma, n_jobs=n_jobs)
        else:
            model = tsrust.GAKRegressor(1, sigma=sigma, epsilon=0.1, n_jobs=n_jobs)
        return lambda: model.fit(X, y).predict(queries)

    def tslearn(X, y, queries, sigma):
        from tslearn.svm import TimeSeriesSVC, TimeSeriesSVR

        kind = TimeSeriesSVC if y.dtype.kind == "i" else TimeSeriesSVR
        A, B = np.array(channels_last(X)), np.array(channels_last(queries))
        return lambda: kind(kernel="gak", gamma=2 * sigma**2).fit(A, y).predict(B)

    def remark(library, ours, theirs):
        # LIBSVM stops within 0.001 of the optimum's slopes.
        n_wrong = np.sum(abs(ours - theirs) > 0.005)
        return f"{n_wrong} of {len(ours)} differ" if n_wrong else ""


class GakFit(ByAccuracy):
    """Our fit with its whole search, beside tslearn's at its one default setting."""

    def tsrust(X, y, queries, truth, n_jobs=1):
        import tsrust

        return lambda: tsrust.GAKClassifier(n_jobs=n_jobs).fit(X, y)

    def tslearn(X, y, queries, truth):
        from tslearn.svm import TimeSeriesSVC

        A = _padded(X)
        return lambda: TimeSeriesSVC(random_state=0).fit(A, y)

    def answer(library, model, queries, truth, **_):
        return model.predict(queries if library == "tsrust" else _padded(queries)) == truth


def _padded(X):
    from tslearn.utils import to_time_series_dataset

    return to_time_series_dataset(channels_last(X))


def _with_sigma(X, **inputs):
    import tsrust

    return {"X": X, "sigma": tsrust.gak_sigma(X), **inputs}


def _pair(length, n_channels=1):
    x, y = walks(2, length, n_channels)
    return {"x": x, "y": y, "sigma": _with_sigma([x])["sigma"]}


def _matrix(name, n_rows, n_columns):
    train, _, test, _ = archive_set(name)
    return _with_sigma(test[:n_rows], Y=train[:n_columns])


def _walk_matrix(n_rows, n_columns, length, n_channels=1):
    X, Y = walks(n_rows, length, n_channels), walks(n_columns, length, n_channels, seed=1)
    return _with_sigma(X, Y=Y)


def _fit(load, *arguments):
    X, y, queries, truth = load(*arguments)
    some = slice(None, None, max(len(truth) // 40, 1))
    return {"X": X, "y": y, "queries": queries[some], "truth": truth[some]}


def _one_setting(dtype):
    X, y, queries, _ = labelled_walks(100, 50, 64)
    return _with_sigma(X, y=y.astype(dtype), queries=queries)


_MATRICES = {"OSULeaf": (12, 24), "GunPoint": (100, 50), "BasicMotions": (40, 40)}
_FITS = ["GunPoint", "ArrowHead", "ItalyPowerDemand", "BasicMotions", "JapaneseVowels"]

ROWS = [
    Row(
        "gak_matrix",
        GakMatrix,
        {f"{name}, {n} x {m}": partial(_matrix, name, n, m) for name, (n, m) in _MATRICES.items()},
        25,
    ),
    Row("GAKClassifier.fit", GakFit, {name: partial(_fit, archive_set, name) for name in _FITS}, 4),
]

SWEEP = [
    Row(
        "gak",
        Gak,
        {f"length {length:,}": partial(_pair, length) for length in (8, 100, 3000)}
        | {"length 100, 60 channels": partial(_pair, 100, 60)},
        threaded=False,
    ),
    Row(
        "gak_matrix",
        GakMatrix,
        {
            "2 x 3, length 2,000": partial(_walk_matrix, 2, 3, 2000),
            "1 x 500, length 100": partial(_walk_matrix, 1, 500, 100),
            "20 x 20, 60 channels": partial(_walk_matrix, 20, 20, 60, 60),
            "20 x 20, lengths 8 to 1,000": partial(_walk_matrix, 20, 20, (8, 1000)),
        },
    ),
    Row(
        "gak_sigma",
        GakSigma,
        {f"{n:,} cases": lambda n=n: {"X": walks(n, 100)} for n in (10, 10_000)},
        threaded=False,
    ),
    Row(
        "GAKClassifier.fit",
        GakFit,
        {
            "10 cases of length 60": partial(_fit, labelled_walks, 10, 40, 60),
            "500 cases of length 12": partial(_fit, labelled_walks, 500, 40, 12),
            "200 cases, 50 classes": partial(_fit, labelled_walks, 200, 40, 30, 1, 50),
            "60 cases, 24 channels": partial(_fit, labelled_walks, 60, 40, 50, 24),
            "50 cases, lengths 20 to 200": partial(_fit, labelled_walks, 50, 40, (20, 200)),
        },
    ),
    Row(
        "GAK SVM at one setting, fit and predict",
        GakSvm,
        {
            "classifier, 100 cases": partial(_one_setting, int),
            "regressor, 100 cases": partial(_one_setting, float),
        },
    ),
]
