"""Each transform of one channel, in plain NumPy."""

import numpy as np


def standardize(x):
    return (x - x.mean()) / x.std() if np.ptp(x) else np.zeros_like(x)


def min_max(x, low, high):
    return low + (high - low) * (x - x.min()) / (np.ptp(x) or 1)


def resample(x, n_timepoints):
    return np.interp(np.linspace(0, len(x) - 1, n_timepoints), np.arange(len(x)), x)


def interpolate(x):
    known = np.flatnonzero(~np.isnan(x))
    return np.interp(np.arange(len(x)), known, x[known])


def periodogram(x, center=True):
    size = max(2, 2 ** int(np.ceil(np.log2(len(x)))))
    return np.abs(np.fft.rfft(x - center * x.mean(), size))[: size // 2]
