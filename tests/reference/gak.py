"""The global alignment kernel, cell by cell in log space."""

import numpy as np


def log_kernel(x, y, sigma, triangular=0, taper=False):
    """The logarithm of the kernel before normalising."""
    x, y = np.atleast_2d(x), np.atleast_2d(y)
    n, m = x.shape[1], y.shape[1]
    log_gaussian = -(((x[:, :, None] - y[:, None, :]) / sigma) ** 2).sum(axis=0) / 2
    if triangular:
        lag = abs(np.arange(n)[:, None] - np.arange(m))
        weight = np.maximum(0, 1 - lag / triangular) if taper else 1.0 * (lag < triangular)
        with np.errstate(divide="ignore"):
            log_gaussian += np.log(weight)
    log_local = log_gaussian - np.log(2 - np.exp(log_gaussian))

    table = np.full((n + 1, m + 1), -np.inf)
    table[0, 0] = 0
    # The cells of one anti-diagonal do not depend on each other.
    for total in range(n + m - 1):
        i = np.arange(max(0, total - m + 1), min(n, total + 1))
        j = total - i
        before = np.logaddexp(table[i, j], np.logaddexp(table[i, j + 1], table[i + 1, j]))
        table[i + 1, j + 1] = log_local[i, j] + before
    return table[n, m]


def log_normalized(x, y, sigma, triangular=0, taper=False):
    """The logarithm of the normalised kernel."""
    xy, xx, yy = (log_kernel(a, b, sigma, triangular, taper) for a, b in [(x, y), (x, x), (y, y)])
    return xy - (xx + yy) / 2


def count_alignments(n, m):
    """The Delannoy number, which is the kernel of two equal constant series."""
    total, term = 0, 1  # The terms are 2**t * comb(n - 1, t) * comb(m - 1, t).
    for t in range(1, min(n, m) + 1):
        total, term = total + term, term * 2 * (n - t) * (m - t) // t**2
    return total
