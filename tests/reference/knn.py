"""Nearest neighbours by computing every distance, with DTW as it is defined."""

import numpy as np


def distances_to_all(x, X, window=1.0, radius=None, independent=False):
    """DTW from `x` to each series of `X`, with NumPy running across `X` only."""
    if independent:
        return sum(
            distances_to_all(x[[c]], [y[[c]] for y in X], window, radius) for c in range(len(x))
        )
    n, lengths = x.shape[1], np.array([y.shape[1] for y in X])
    if radius is None:
        radius = np.floor(window * np.maximum(n, lengths) + 1e-9)
    lowest, highest = -radius - np.maximum(0, n - lengths), radius + np.maximum(0, lengths - n)
    padded = np.zeros((len(x), lengths.max(), len(X)))
    for case, y in enumerate(X):
        padded[:, : y.shape[1], case] = y
    table = np.full((n + 1, lengths.max() + 1, len(X)), np.inf)
    table[0, 0] = 0
    for i in range(n):
        costs = ((x[:, i, None, None] - padded) ** 2).sum(axis=0)
        offsets = np.arange(lengths.max())[:, None] - i
        costs[(offsets < lowest) | (offsets > highest)] = np.inf
        above = np.minimum(table[i, :-1], table[i, 1:])
        for j, cost in enumerate(costs):
            table[i + 1, j + 1] = cost + np.minimum(above[j], table[i + 1, j])
    return np.sqrt(table[n, lengths, np.arange(len(X))])


def nearest(distances, k):
    """The `k` least of each row and their columns, with earlier columns first among equals."""
    cases = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, cases, axis=1), cases
