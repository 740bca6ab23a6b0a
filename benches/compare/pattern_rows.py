"""The rows for finding a pattern, for averages and for k-means."""

from functools import partial

import numpy as np
from harness import Job, Note, Row
from inputs import archive_set, channels_last, labelled_walks, walks


def _tslearn_band(radius):
    return radius and {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": radius}


def _dtaidistance_band(radius):
    return {} if radius is None else {"window": radius + 1}


def _for_dtaidistance(X):
    return [x[0].copy() for x in X] if len(X[0]) == 1 else channels_last(X)


class Find(Job):
    """The answer is the distance of the best match, which is all that the peers look for."""

    def tsrust(query, x, k, n_jobs=1):
        import tsrust

        return lambda: tsrust.find(query, x, k=k, n_jobs=n_jobs).distances[0]

    def tslearn(query, x, k):
        from tslearn.metrics import dtw_subsequence_path

        pair = channels_last([query, x])
        return lambda: dtw_subsequence_path(*pair)[1]

    def dtaidistance(query, x, k):
        from dtaidistance.subsequence.dtw import subsequence_alignment

        pair, length = _for_dtaidistance([query, x]), query.shape[-1]
        return lambda: (
            subsequence_alignment(*pair, penalty=0, use_c=True).best_match().value * length
        )


class FindStandardized(Job):
    """The answer is the distance of the best match."""

    def tsrust(query, x, k, radius, n_jobs=1):
        import tsrust

        options = {"k": k, "standardize": True, "radius": radius, "n_jobs": n_jobs}
        return lambda: tsrust.find(query, x, **options).distances[0]

    def wildboar(query, x, k, radius):
        from wildboar.distance import pairwise_subsequence_distance

        # This is its pruned search, which finds one match. subsequence_match is far slower.
        band = {"r": min(1.0, (radius + 0.5) / query.shape[-1])}
        options = {"metric": "scaled_dtw", "metric_params": band}
        return len(x) == 1 and (lambda: pairwise_subsequence_distance(query[0], x[0], **options))


class Average(Job):
    """Five rounds from the first series."""

    @staticmethod
    def answer(library, result, X, **_):
        is_time_first = library in ("tslearn", "dtaidistance")
        return np.ravel(np.transpose(result) if is_time_first else result)

    def tsrust(X, radius, n_jobs=1):
        import tsrust

        return lambda: tsrust.average(X, init=X[0], max_iter=5, radius=radius, n_jobs=n_jobs)

    def tslearn(X, radius):
        from tslearn.barycenters import dtw_barycenter_averaging

        X, options = channels_last(X), {"max_iter": 5, "tol": 0}
        options["metric_params"] = _tslearn_band(radius)
        return lambda: dtw_barycenter_averaging(X, init_barycenter=X[0], **options)

    def dtaidistance(X, radius):
        from dtaidistance.dtw_barycenter import dba_loop

        X, options = _for_dtaidistance(X), _dtaidistance_band(radius)
        X = np.array(X) if len({len(x) for x in X}) == 1 else X
        return lambda: dba_loop(X, X[0].copy(), max_it=5, thr=None, use_c=True, **options)

    def wildboar(X, radius):
        from wildboar.distance.dtw import dtw_average

        if isinstance(X, list) or X.shape[1] > 1 or radius:
            return None
        return lambda: dtw_average(X[:, 0], init=X[0, 0].copy(), max_epoch=5, tol=1e-300)


class KMeans(Job):
    """Two rounds from the first `k` series, each of up to 30 rounds of averaging."""

    @staticmethod
    def answer(library, result, X, radius, **_):
        """The inertia about the centres."""
        import tsrust

        is_time_first = library in ("tslearn", "dtaidistance")
        centres = [np.transpose(centre) if is_time_first else centre for centre in result]
        return np.sum(tsrust.dtw_matrix(X, centres, radius=radius).min(axis=1) ** 2)

    @staticmethod
    def remark(library, ours, theirs):
        text = f"inertia {theirs:.6g}, against {ours:.6g}"
        if library == "tslearn":
            # It stops averaging a little sooner, at a change that is fixed in the data's unit.
            return "" if np.isclose(ours, theirs, rtol=1e-3) else text
        # The others start each average afresh, and so reach other local minima.
        return Note(text) if ours < 1.25 * theirs else text

    def tsrust(X, k, radius, n_jobs=1):
        import tsrust

        model = tsrust.KMeans(k, init=X[:k], max_iter=2, radius=radius, n_jobs=n_jobs)
        return lambda: model.fit(X).cluster_centers_

    def tslearn(X, k, radius):
        from tslearn.clustering import TimeSeriesKMeans

        X, options = np.array(channels_last(X)), {"metric_params": _tslearn_band(radius)}
        model = TimeSeriesKMeans(k, metric="dtw", init=X[:k].copy(), max_iter=2, **options)
        return lambda: model.fit(X).cluster_centers_

    def aeon(X, k, radius):
        from aeon.clustering import TimeSeriesKMeans

        # Its last round only assigns.
        options = {"init": X[:k].copy(), "n_init": 1, "max_iter": 3}
        model = TimeSeriesKMeans(k, distance="dtw", average_params={"distance": "dtw"}, **options)
        return radius is None and (lambda: model.fit(X).cluster_centers_)

    def dtaidistance(X, k, radius):
        from dtaidistance.clustering.kmeans import KMeans

        X, options = np.array(_for_dtaidistance(X)), _dtaidistance_band(radius) | {"use_c": True}
        model = KMeans(k, max_it=2, max_dba_it=30, dists_options=options, show_progress=False)
        model.kmeansplusplus_centers = lambda _: list(X[:k].copy())
        return lambda: model.fit(X, use_parallel=False) and model.means


def _recording(kind, length, n_points, n_channels=1, k=1, window=None):
    """A query that is not in the series, so that no perfect match makes the pruning easy."""
    if kind == "walk":
        x = walks(1, n_points + length, n_channels)[0]
    elif kind == "noise":
        x = np.random.default_rng(0).standard_normal((n_channels, n_points + length))
    else:
        train, _, test, _ = archive_set(kind)
        x = np.concatenate([*train, *test], axis=1)
    inputs = {"query": x[:, -length:].copy(), "x": x[:, :-length][:, :n_points].copy(), "k": k}
    return inputs if window is None else inputs | {"radius": int(window * length)}


def _archive(name, n_cases, length=None, radius=None, **more):
    train, _, test, _ = archive_set(name)
    X = np.concatenate([train, test])[:n_cases, :, :length]
    return {"X": np.ascontiguousarray(X), "radius": radius, **more}


def _waves(n_cases, length, n_channels=1, radius=None, **more):
    return {"X": labelled_walks(n_cases, 0, length, n_channels, 4)[0], "radius": radius, **more}


_KINDS = ["walk", "OSULeaf", "ACSF1"]

ROWS = [
    Row(
        "find, 128 points in 200,000",
        Find,
        {kind: partial(_recording, kind, 128, 200_000) for kind in _KINDS},
        50,
    ),
    Row(
        "find, standardized, window 0.05",
        FindStandardized,
        {kind: partial(_recording, kind, 128, 200_000, window=0.05) for kind in _KINDS},
        5,
    ),
    Row(
        "average, 64 series of 300 points",
        Average,
        {"walks": partial(_waves, 64, 300), "OSULeaf": partial(_archive, "OSULeaf", 64, 300)},
        10,
    ),
    Row(
        "KMeans",
        KMeans,
        {
            "walks, 48 of 200 points": partial(_waves, 48, 200, k=4),
            "GunPoint, 80 series": partial(_archive, "GunPoint", 80, k=2),
            "ItalyPowerDemand, 400 series": partial(_archive, "ItalyPowerDemand", 400, k=4),
        },
        20,
    ),
]

SWEEP = [
    Row(
        "find",
        Find,
        {
            "8 points in 500,000": partial(_recording, "walk", 8, 500_000),
            "30 points in 1,000": partial(_recording, "walk", 30, 1000),
            "1,000 points in 20,000": partial(_recording, "walk", 1000, 20_000),
            "6 channels, k = 50": partial(_recording, "walk", 100, 50_000, 6, k=50),
        },
    ),
    Row(
        "find, standardized",
        FindStandardized,
        {
            "16 points in 500,000": partial(_recording, "walk", 16, 500_000, window=0.1),
            "1,000 points in 50,000": partial(_recording, "walk", 1000, 50_000, window=0.05),
            "noise": partial(_recording, "noise", 128, 50_000, window=0.05),
            "no band": partial(_recording, "walk", 64, 50_000, window=1),
        },
    ),
    Row(
        "average",
        Average,
        {
            "2,000 series of 16 points": partial(_waves, 2000, 16),
            "4 series of 2,000 points": partial(_waves, 4, 2000),
            "6 channels": partial(_waves, 40, 100, 6),
            "radius 10": partial(_waves, 64, 300, radius=10),
            "lengths 50 to 400": partial(_waves, 40, (50, 400)),
        },
    ),
    Row(
        "KMeans",
        KMeans,
        {
            "20 clusters": partial(_waves, 200, 50, k=20),
            "3 channels, radius 5": partial(_waves, 60, 100, 3, radius=5, k=3),
        },
    ),
]
