"""The elastic distances as their papers define them, one cell at a time."""

import math
from itertools import pairwise

import numpy as np

DEFAULTS = {
    "dtw": {},
    "adtw": {"warp_penalty": 1},
    "wdtw": {"g": 0.05},
    "msm": {"c": 1},
    "twe": {"nu": 0.001, "lmbda": 1},
    "erp": {"g": 0, "g_arr": None},
    "lcss": {"epsilon": 1},
}
ROOTED = ("dtw", "adtw", "wdtw")


def band(n, m, window=1.0, radius=None):
    """The least and greatest j - i of a cell."""
    radius = math.floor(window * max(n, m) + 1e-9) if radius is None else radius
    return -radius - max(0, n - m), radius + max(0, m - n)


def points(x):
    """The points of a series, counted from 1, after a point of zeros."""
    return [[0.0] * len(x), *x.T.tolist()]


def costs(metric, x, y, i, j, params):
    """What it costs to enter cell (i, j) by a match, by a step in x, and by a step in y."""
    gap = math.dist(x[i], y[j])
    match metric, DEFAULTS[metric] | params:
        case "dtw", _:
            return [gap**2] * 3
        case "adtw", {"warp_penalty": penalty}:
            return gap**2, gap**2 + penalty, gap**2 + penalty
        case "wdtw", {"g": g}:
            longest = max(len(x), len(y)) - 1
            return [gap**2 / (1 + math.exp(-g * (abs(i - j) - longest / 2)))] * 3
        case "msm", {"c": c}:
            return gap, c + _outside(x[i], x[i - 1], y[j]), c + _outside(y[j], y[j - 1], x[i])
        case "twe", {"nu": nu, "lmbda": lmbda}:
            match = gap + math.dist(x[i - 1], y[j - 1]) + 2 * nu * abs(i - j)
            return match, *(math.dist(z[t], z[t - 1]) + nu + lmbda for z, t in [(x, i), (y, j)])
        case "erp", {"g": g, "g_arr": g_arr}:
            g = [g] * len(x[0]) if g_arr is None else g_arr
            return gap, math.dist(x[i], g), math.dist(y[j], g)


def _outside(point, first, second):
    (value,), (low, high) = point, sorted(first + second)
    return max(low - value, value - high, 0)


def distance(x, y, *, metric, window=1.0, radius=None, independent=False, **params):
    """The distance between two arrays of shape (n_channels, n_timepoints)."""
    if len(x) > 1 and (independent or metric == "msm"):
        options = {"metric": metric, "window": window, "radius": radius, **params}
        own = [{"g_arr": [g]} for g in params["g_arr"]] if "g_arr" in params else [{}] * len(x)
        return sum(distance(x[[c]], y[[c]], **options | own[c]) for c in range(len(x)))
    n, m = x.shape[1], y.shape[1]
    (lowest, highest), x, y = band(n, m, window, radius), points(x), points(y)
    if metric == "lcss":
        epsilon = params.get("epsilon", 1)
        return 1 - _common(x, y, lowest, highest, epsilon) / min(n, m)
    table = [[math.inf] * (m + 1) for _ in range(n + 1)]
    table[0][0] = 0
    if metric == "erp":
        for i in range(1, n + 1):
            table[i][0] = table[i - 1][0] + costs(metric, x, y, i, 0, params)[1]
        for j in range(1, m + 1):
            table[0][j] = table[0][j - 1] + costs(metric, x, y, 0, j, params)[2]
    for i in range(1, n + 1):
        for j in range(max(1, i + lowest), min(m, i + highest) + 1):
            match, down, across = costs(metric, x, y, i, j, params)
            table[i][j] = min(
                table[i - 1][j - 1] + match, table[i - 1][j] + down, table[i][j - 1] + across
            )
    return math.sqrt(table[n][m]) if metric in ROOTED else table[n][m]


def _common(x, y, lowest, highest, epsilon):
    counts = np.zeros((len(x), len(y)), int).tolist()
    for i in range(1, len(x)):
        for j in range(1, len(y)):
            if lowest <= j - i <= highest and math.dist(x[i], y[j]) <= epsilon:
                counts[i][j] = counts[i - 1][j - 1] + 1
            else:
                counts[i][j] = max(counts[i - 1][j], counts[i][j - 1])
    return counts[-1][-1]


def cost_of_path(x, y, path, *, metric, **params):
    """The distance that this path gives. A step that the metric does not allow is an error."""
    x, y, cells = points(x), points(y), [(0, 0), *map(tuple, (path + 1).tolist())]
    n, m = len(x) - 1, len(y) - 1
    if metric in ("erp", "lcss"):
        assert all(i < k and j < later for (i, j), (k, later) in pairwise(cells))
    if metric == "lcss":
        assert all(math.dist(x[i], y[j]) <= params.get("epsilon", 1) for i, j in cells)
        return 1 - len(path) / min(n, m)
    if metric == "erp":
        rows, columns = map(set, zip(*cells, strict=True))
        return (
            sum(costs(metric, x, y, i, j, params)[0] for i, j in cells)
            + sum(costs(metric, x, y, i, 0, params)[1] for i in set(range(n + 1)) - rows)
            + sum(costs(metric, x, y, 0, j, params)[2] for j in set(range(m + 1)) - columns)
        )
    assert (cells[1], cells[-1]) == ((1, 1), (n, m))
    ways = [(1, 1), (1, 0), (0, 1)]
    total = sum(
        costs(metric, x, y, *cell, params)[ways.index((cell[0] - i, cell[1] - j))]
        for (i, j), cell in pairwise(cells)
    )
    return math.sqrt(total) if metric in ROOTED else total
