"""Subsequence search and barycentre averaging, with whole matrices and no pruning."""

import math

import numpy as np

from tsrust import distance, distance_path


def any_length_candidates(query, x):
    """The best (distance, end, start) that ends at each time point."""
    costs = ((query[:, :, None] - x[:, None, :]) ** 2).sum(axis=0).T.tolist()
    column, candidates = [(math.inf, 0)] * query.shape[1], []
    for time, own in enumerate(costs):
        new = [(own[0], time)]
        for i in range(1, len(own)):
            total, start = min(column[i - 1], new[i - 1], column[i], key=lambda cell: cell[0])
            new.append((total + own[i], start))
        column = new
        candidates.append((math.sqrt(column[-1][0]), time + 1, column[-1][1]))
    return candidates


def z_scores(x):
    deviations = x - x[:, :1]
    spread = deviations.std(axis=1, keepdims=True)
    return (deviations - deviations.mean(axis=1, keepdims=True)) / np.where(spread, spread, 1)


def query_length_candidates(query, x, standardize, **band):
    prepare, n = z_scores if standardize else np.array, query.shape[1]
    query = prepare(query)
    return [
        (distance(query, prepare(x[:, start : start + n]), **band), start + n, start)
        for start in range(x.shape[1] - n + 1)
    ]


def choose(candidates, k=1, max_distance=math.inf):
    """The starts, ends and distances of the first candidates that overlap none before them."""
    kept = []
    for value, end, start in sorted(candidates):
        if len(kept) == k or value > max_distance:
            break
        if all(end <= first or last <= start for first, last, _ in kept):
            kept.append((start, end, value))
    return np.reshape(kept, (-1, 3)).T


def total_cost(centre, X, weights, metric, **options):
    power = 1 if metric in ("msm", "twe") else 2
    return np.dot(weights, [distance(centre, x, metric=metric, **options) ** power for x in X])


def one_round(centre, X, weights, metric, independent=False, **options):
    """Each point of the centre, moved to the middle of the points that it is matched with."""
    if len(centre) > 1 and (independent or metric == "msm"):
        channels = [(centre[[c]], [x[[c]] for x in X]) for c in range(len(centre))]
        return np.vstack([one_round(*own, weights, metric, **options) for own in channels])
    if metric in ("msm", "twe"):
        return _medians(centre, X, weights, metric=metric, **options)
    sums, totals = np.zeros_like(centre), np.zeros(centre.shape[1])
    for x, weight in zip(X, weights, strict=True):
        for i, j in distance_path(centre, x, metric=metric, **options)[0]:
            share = weight
            if metric == "wdtw":
                middle = max(centre.shape[1], x.shape[1]) / 2
                share /= 1 + math.exp(-options.get("g", 0.05) * (abs(i - j) - middle))
            sums[:, i] += share * x[:, j]
            totals[i] += share
    return sums / totals


def _medians(centre, X, weights, **options):
    """For whole weights. Only diagonal steps are matches."""
    matched = [[] for _ in centre.T]
    for x, weight in zip(X, weights, strict=True):
        path = distance_path(centre, x, **options)[0]
        for i, j in path[np.diff(path, axis=0, prepend=-1).all(axis=1)]:
            matched[i] += [x[:, j]] * weight
    return np.transpose([np.median(own or [centre[:, i]], axis=0) for i, own in enumerate(matched)])


def average(centre, X, weights, n_rounds, **options):
    """Rounds of averaging, for as long as they help."""
    for _ in range(n_rounds):
        moved = one_round(centre, X, weights, **options)
        if total_cost(moved, X, weights, **options) >= total_cost(centre, X, weights, **options):
            break
        centre = moved
    return centre
