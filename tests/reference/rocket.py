"""MiniRocket, MultiRocket, Hydra and ridge regression, in float64 and one output at a time.

Each function for features also tells which of them float32 is sure to agree on.
"""

from itertools import combinations, groupby

import numpy as np

FIXED_KERNELS = [np.where(np.isin(range(9), triple), 2, -1) for triple in combinations(range(9), 3)]


def units(X):
    """Each channel's level and scale."""

    def median(values, default):
        return sorted(values)[len(values) // 2] if len(values) else default

    rows = []
    for channel in range(len(X[0])):
        means = np.array([x[channel].mean() for x in X])
        level = median(means, 0)
        deviations = [x[channel].std() for x in X if np.ptp(x[channel])]
        distances = [abs(mean - level) for mean in means if mean != level]
        rows.append([level, median(deviations or distances, np.inf)])
    return np.array(rows)


def views(x, units):
    values = (x - units[:, :1]) / units[:, 1:]
    return values, np.diff(values) if x.shape[1] > 1 else np.zeros_like(values)


def convolve(signal, weights, dilation):
    padded = np.pad(signal, 4 * dilation)
    return sum(w * padded[j * dilation :][: len(signal)] for j, w in enumerate(weights))


def groups(kernels, values_each=1):
    """Yield the rank of the dilation, the dilation, the group's number, its channels and values."""
    (dilations, sizes, counts, channels), values = kernels
    channels = iter(np.split(channels, counts.cumsum()))
    for rank, (dilation, size) in enumerate(zip(dilations, sizes, strict=True)):
        for group in range(len(counts) // len(dilations)):
            own, values = np.split(values.astype(float), [size * values_each])
            yield rank, dilation, group, next(channels), own


def pooled(view, kernels):
    """Yield each bias with its place, the outputs that it pools, and if rounding cannot matter."""
    for rank, dilation, kernel, channels, biases in groups(kernels):
        outputs = convolve(view[channels].sum(axis=0), FIXED_KERNELS[kernel], dilation)
        if (rank + kernel) % 2:
            trim = min(4 * dilation, (len(outputs) - 1) // 2)
            outputs = outputs[trim : len(outputs) - trim]
        margin = 4e-6 * abs(view[channels]).max(axis=1).sum()
        for index, bias in enumerate(biases):
            is_sure = abs(outputs - bias).min() >= margin
            yield (rank, kernel % 2, index, kernel), outputs - bias, is_sure


def minirocket(x, units, kernels):
    rows = [(np.mean(z > 0), sure) for _, z, sure in pooled(views(x, units)[0], kernels[0])]
    return np.array(rows)[:, 0], np.array(rows, dtype=bool)[:, 1]


def four_poolings(heights):
    above = np.flatnonzero(heights > 0)
    if not len(above):
        return 0, 0, 0, 0
    longest = max(len(list(run)) for is_above, run in groupby(heights > 0) if is_above)
    n = len(heights)
    return len(above) / n, longest / n, heights[above].mean(), (above.mean() + 1) / n


def multirocket(x, units, kernels):
    features, sure = [], []
    for view, own in zip(views(x, units), kernels, strict=True):
        columns = sorted(pooled(view, own), key=lambda column: column[0])
        features.extend(np.transpose([four_poolings(z) for _, z, _ in columns]).ravel())
        sure.extend([is_sure for *_, is_sure in columns] * 4)
    return np.array(features), np.array(sure)


def hydra(x, units, kernels):
    features, sure = [], []
    for view, own in zip(views(x, units), kernels, strict=False):
        for _, dilation, _, channels, weights in groups(own, 9):
            signal, weights = view[channels].sum(axis=0), weights.reshape(-1, 9)
            outputs = np.array([convolve(signal, kernel, dilation) for kernel in weights])
            taps = np.array([convolve(signal, tap, dilation) for tap in np.eye(9)])
            is_flat = np.ptp(taps, axis=0) == 0
            outputs[:, is_flat] = 0
            soft = np.bincount(outputs.argmax(axis=0), outputs.max(axis=0), len(weights))
            hard = np.bincount(outputs.argmin(axis=0), minlength=len(weights))
            features.extend(np.r_[soft, hard] / len(signal))
            gaps = np.diff(np.sort(outputs[:, ~is_flat], axis=0), axis=0)
            margin = 1e-6 * abs(view[channels]).max(axis=1).sum()
            sure.extend([np.all(np.r_[gaps[:1], gaps[-1:]] > margin)] * 2 * len(weights))
    return np.array(features), np.array(sure)


def ridge(features, targets, weights, penalty):
    """The coefficients and intercepts, from the normal equations."""
    center, mean = (np.average(table, axis=0, weights=weights) for table in (features, targets))
    weighted = (features - center).T * weights
    normal = weighted @ (features - center) + penalty * np.eye(len(center))
    coefficients = np.linalg.solve(normal, weighted @ (targets - mean))
    return coefficients, mean - center @ coefficients
