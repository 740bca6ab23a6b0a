"""Slow, obvious twins of the forests' views, attributes and split search."""

import numpy as np
import scipy.stats

import tsrust

STATISTICS = {
    "mean": np.mean,
    "std": np.std,
    "slope": lambda v: np.polyfit(np.arange(len(v)), v, 1)[0] if len(v) > 1 else 0.0,
    "median": np.median,
    "iqr": lambda v: np.quantile(v, 0.75) - np.quantile(v, 0.25),
    "min": np.min,
    "max": np.max,
}


def views(X, length):
    """The base, differences and periodogram views of (n_channels, n_timepoints) arrays."""
    base = np.array(
        [
            [np.interp(np.linspace(0, len(v) - 1, length), np.arange(len(v)), v) for v in case]
            for case in X
        ]
    )
    padded = max(2, 2 ** int(np.ceil(np.log2(length))))
    centred = base - base.mean(axis=-1, keepdims=True)
    return [base, np.diff(base), np.abs(np.fft.fft(centred, padded))[..., : padded // 2]]


def attribute(name, values):
    if name in STATISTICS:
        return STATISTICS[name](values)
    return tsrust.catch22(values, features=[name])[0]


def features(interval_set, view):
    rows = [
        [
            attribute(name, case[channel, start:end])
            for channel, start, end in interval_set.intervals
            for name in interval_set.features
        ]
        for case in view
    ]
    return np.array(rows).reshape(len(view), -1)


def columns(forest, tree, cases):
    """One tree's features, but for the length."""
    pairs = zip(forest.intervals_[tree], forest.representations(cases), strict=True)
    return np.hstack([intervals.transform(view) for intervals, view in pairs])


def outputs(model, cases):
    return getattr(model, "predict_proba", model.predict)(cases)


def entropy(y, weights):
    shares = np.array([weights[y == label].sum() for label in np.unique(y)]) / weights.sum()
    return -(shares * np.log2(shares)).sum()


def variance(y, weights):
    return np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)


def branches(values, threshold):
    return [values <= threshold, values > threshold, np.isnan(values)]


def gain(impurity, values, threshold, y, weights):
    parts = [part for part in branches(values, threshold) if part.any()]
    remaining = sum(weights[part].sum() * impurity(y[part], weights[part]) for part in parts)
    return impurity(y, weights) - remaining / weights.sum()


def midpoints(values):
    distinct = np.unique(values)
    wide = np.diff(distinct) > 1e-11 * np.abs(values).max()
    return ((distinct[:-1] + distinct[1:]) / 2)[wide]


def best_entropy_gain(values, y):
    """The most that any cut of one column gains, without weights."""
    is_low = values <= midpoints(values)[:, None]
    low = is_low @ np.eye(y.max() + 1)[y]
    remaining = sum(
        side.sum(axis=1) * scipy.stats.entropy(side, base=2, axis=1)
        for side in [low, np.bincount(y) - low]
    )
    return entropy(y, np.ones(len(y))) - remaining.min() / len(y)


def grid(column, n_thresholds):
    known = column[~np.isnan(column)]
    if not len(known):
        return []
    return np.linspace(known.min(), known.max(), n_thresholds) + 1e-11 * np.ptp(known)


def walk(tree, X):
    """Yield each node's cases and depth, and its (column, threshold, gain) or None for a leaf."""
    nodes = tree.tables()["nodes"].astype(int)
    splits = dict(
        zip(np.flatnonzero(nodes[:, 0] < X.shape[1]), zip(*tree.splits(), strict=True), strict=True)
    )
    waiting = [(0, np.arange(len(X)), 0)]
    while waiting:
        node, cases, depth = waiting.pop()
        yield cases, depth, splits.get(node)
        if node in splits:
            column, threshold, _ = splits[node]
            parts = zip(
                range(*nodes[node, 1:]), branches(X[cases, column], threshold), strict=False
            )
            waiting += [(child, cases[part], depth + 1) for child, part in parts if part.any()]
