"""Turning class scores into probabilities."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from tsrust._runtime.types import Floats, Indices

# Scores aim at -1 and 1, so the least factor leaves a perfect fit odds of 7 to 1.
_LEAST, _GREATEST = 1.0, 1000.0
_WITHOUT_EVIDENCE = 3.0


def inverse_temperature(scores: Floats, codes: Indices, weights: Floats) -> float:
    """Return the factor on held-out `scores` whose softmax has the least log loss.

    As in Laplace's rule of succession, each label is taken to be wrong once in n + 2 times, so a
    training set without errors does not lead to certainty.
    """
    n_cases, n_classes = np.count_nonzero(weights), scores.shape[1]
    if n_cases == 0 or n_classes == 1:
        return _WITHOUT_EVIDENCE
    own = scores[np.arange(len(codes)), codes]
    others = (scores.sum(axis=1) - own) / (n_classes - 1)
    observed = own + (others - own) / (n_cases + 2)

    def slope(factor: float) -> float:
        expected = (softmax(factor * scores, axis=1) * scores).sum(axis=1)
        return float(weights @ (expected - observed))

    if slope(_LEAST) >= 0:
        return _LEAST
    return _GREATEST if slope(_GREATEST) <= 0 else float(brentq(slope, _LEAST, _GREATEST))
