"""The catch22 features of one series that is not constant, each straight from its definition."""

import math

import numpy as np


def autocorrelation(v):
    v = v - v.mean()
    sums = np.correlate(v, v, "full")[len(v) - 1 :]
    return sums / sums[0]


def first(flags, otherwise):
    return int(np.argmax(flags)) if np.any(flags) else otherwise


def crossing(v, level):
    if np.ptp(v) == 0:
        return math.nan
    r = autocorrelation(v)
    k = first(r < level, None)
    return k - 1 + (r[k - 1] - level) / (r[k - 1] - r[k])


def troughs(v):
    return np.r_[False, (v[1:-1] < v[:-2]) & (v[1:-1] < v[2:]), False]


def edges(v, n_bins):
    width = np.ptp(v) / n_bins
    return np.r_[v.min() + np.arange(n_bins) * width - 1e-6 * width, v.max() + 1e-6 * width]


def joint_frequencies(symbols, n_symbols, lag):
    table = np.zeros((n_symbols, n_symbols))
    np.add.at(table, (symbols[:-lag], symbols[lag:]), 1)
    return table / table.sum()


def tercile_pairs(v):
    terciles = np.quantile(v, [1 / 3, 2 / 3], method="hazen")
    return joint_frequencies(np.searchsorted(terciles, v), 3, 1)


def entropy(p):
    return -np.sum(p[p > 0] * np.log(p[p > 0]))


def mode(z, n_bins):
    counts, bounds = np.histogram(z, edges(z, n_bins))
    return np.mean(((bounds[:-1] + bounds[1:]) / 2)[counts == counts.max()])


def outlier_timing(y):
    if y.max() < 0.01:
        return 0.0
    beyond = [np.flatnonzero(y >= j * 0.01) + 1 for j in range(int(y.max() / 0.01) + 1)]
    sizes = np.array([len(positions) for positions in beyond])
    last = max(np.flatnonzero(100 * (sizes - 1) / sizes[0] > 2), default=0)
    doubled = [p[(len(p) - 1) // 2] + p[len(p) // 2] for p in beyond[: last + 1]]
    return np.median(doubled) / len(y) - 1


def spectrum_summaries(z):
    if len(z) <= 2:
        return math.nan, math.nan
    size = 2 ** math.ceil(math.log2(len(z)))
    power = np.abs(np.fft.rfft(z, size)[1:]) ** 2 / (np.pi * len(z))
    power, step = np.maximum(power, 1e-12 * power.max()), 2 * np.pi / size
    halfway = first(power.cumsum() >= power.sum() / 2, None) + 1
    return step * power[: size // 10].sum(), step * halfway


def forecast_error(z):
    return np.std(z[3:] - (z[:-3] + z[1:-2] + z[2:-1]) / 3, ddof=1) if len(z) > 4 else math.nan


def longest_run(flags):
    return np.diff(np.flatnonzero(np.r_[True, ~flags, True])).max() - 1


def entropy_pairs(z):
    p = tercile_pairs(z)
    return entropy(p) + max(np.count_nonzero(p) - 5, 0) / (2 * (len(z) - 1))


def ami2(z):
    if len(z) <= 2:
        return math.nan
    p = joint_frequencies(np.searchsorted(edges(z, 5), z, side="right") - 1, 5, 2)
    u, v = p.sum(axis=1), p.sum(axis=0)
    bias = np.count_nonzero(p) - np.count_nonzero(u) - np.count_nonzero(v) + 1
    return entropy(u) + entropy(v) - entropy(p) - bias / (2 * (len(z) - 2))


def ami_timescale(z):
    last = min(40, math.ceil(len(z) / 2))
    if last < 3:
        return last
    rho = np.array([np.corrcoef(z[:-k], z[k:])[0, 1] for k in range(1, last + 1)])
    return first(troughs(-np.log(np.maximum(1 - rho**2, 1e-12)) / 2), last - 1) + 1


def transition_variance(z):
    q = min(first(autocorrelation(z) < 0, None), len(z) // 50)
    if q > 1:
        taps = np.sinc(np.arange(-10 * q, 10 * q + 1) / q) * np.kaiser(20 * q + 1, 5)
        z = np.convolve(z, taps / taps.sum())[10 * q : 10 * q + len(z) : q]
    return tercile_pairs(z).var(axis=0, ddof=1).sum()


def periodicity(z):
    n = len(z)
    if n <= 9:
        return 0
    u = (np.arange(n) - (n // 2 - 1)) / n
    basis = np.column_stack([u**0, u, u**2, u**3, np.maximum(u, 0) ** 3])
    e = z - basis @ np.linalg.lstsq(basis, z, rcond=None)[0]
    c = np.array([e[:-k] @ e[k:] / (n - k) for k in range(1, math.ceil(n / 3) + 1)])
    for peak in np.flatnonzero(troughs(-c)):
        earlier = np.flatnonzero(troughs(c)[:peak])
        if len(earlier) and c[peak] - c[earlier[-1]] >= 0.01 and c[peak] >= 0:
            return peak + 1
    return 0


def embedding_dist(z):
    delay, steps = min(first(autocorrelation(z) <= 0, None), len(z) // 10), np.diff(z)
    m = len(steps) - delay
    d = np.hypot(steps[:m], steps[delay:])
    if np.ptp(d) <= 1e-12 * d.max():
        return math.nan
    iqr = np.ptp(np.quantile(d, [0.25, 0.75], method="hazen"))
    n_bins = math.ceil(math.log2(m) + 1)
    if iqr > 1e-12 * d.max():
        n_bins = max(n_bins, math.ceil(np.ptp(d) / (2 * iqr * m ** (-1 / 3))))
    density, bounds = np.histogram(d, edges(d, min(m, n_bins)), density=True)
    centres = (bounds[:-1] + bounds[1:]) / 2
    return np.mean(np.abs(density - np.exp(-centres / d.mean()) / d.mean()))


def line_residuals(x, y):
    """What is left of each row of `y` after its least-squares line in `x`."""
    x, y = x - x.mean(), y - y.mean(axis=-1, keepdims=True)
    return y - np.multiply.outer(y @ x / (x @ x), x)


def fluctuation(walk, spread):
    if len(walk) < 10:
        return math.nan
    scales = np.unique(np.floor(np.geomspace(5, len(walk) // 2, 50) + 0.5)).astype(int)
    if len(scales) < 16:
        return math.nan
    windows = (walk[: len(walk) // s * s].reshape(-1, s) for s in scales)
    spreads = (spread(line_residuals(np.arange(w.shape[1]), w)) for w in windows)
    x, y = np.log(scales), np.log([np.sqrt(np.mean(s**2)) for s in spreads])
    fewest = max(8, math.floor(len(scales) / 4 + 0.5))
    costs = np.array(
        [
            sum(np.sum(line_residuals(x[part], y[part]) ** 2) for part in np.s_[:i, i - 1 :])
            for i in range(fewest, len(scales) - fewest + 1)
        ]
    )
    return (fewest + first(costs <= costs.min() * (1 + 1e-9), None)) / len(scales)


def catch24(x):
    """All 24 features, with NaN where one is undefined."""
    z = (x - x.mean()) / x.std(ddof=1)
    steps = np.diff(z)
    return [
        mode(z, 5),
        mode(z, 10),
        outlier_timing(z),
        outlier_timing(-z),
        crossing(z, 1 / math.e),
        first(troughs(autocorrelation(z)), len(z)) if len(z) > 2 else math.nan,
        *spectrum_summaries(z),
        forecast_error(z),
        crossing(steps, 0) / crossing(z, 0),
        np.mean(np.abs(steps) > 0.04),
        longest_run(z > z.mean()),
        longest_run(steps <= 0),
        entropy_pairs(z),
        ami2(z),
        np.mean(steps**3),
        ami_timescale(z),
        transition_variance(z),
        periodicity(z),
        embedding_dist(z),
        fluctuation(z.cumsum(), lambda residuals: np.ptp(residuals, axis=1)),
        fluctuation(z[::2].cumsum(), lambda residuals: residuals),
        x.mean(),
        x.std(ddof=1),
    ]
