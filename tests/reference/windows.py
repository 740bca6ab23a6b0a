"""Sliding windows, one point at a time."""

import numpy as np


def window_starts(length, size, step):
    return sorted({*range(0, length - size + 1, step), length - size})


def training_windows(x, labels, size, step):
    """Each window that one label fills to three quarters, with that label."""
    for start in window_starts(x.shape[1], size, step):
        inside = list(labels[start : start + size])
        for label in set(inside) - {None}:
            if inside.count(label) >= 0.75 * size:
                yield x[:, start : start + size], label


def point_probabilities(classify, x, size, step):
    starts = window_starts(x.shape[1], size, step)
    answers = {start: classify(x[None, :, start : start + size])[0] for start in starts}
    edges = starts + [start + size for start in starts]
    points = []
    for t in range(x.shape[1]):
        middle = (max(e for e in edges if e <= t) + min(e for e in edges if e > t)) / 2
        around = [start for start in starts if start <= t < start + size]
        weights = [size / 2 - abs(middle - (start + size / 2)) for start in around]
        points.append(np.average([answers[start] for start in around], axis=0, weights=weights))
    return np.array(points)
