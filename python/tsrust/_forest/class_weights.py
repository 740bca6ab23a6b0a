"""Class weights for trees.

A pure leaf predicts its class whatever the cases weigh, so the weights multiply the probabilities
instead, as a change of the classes' priors would.
"""

import numpy as np

from tsrust._estimator.targets import class_weights
from tsrust._runtime.types import Floats, Indices, Labels

# Beside a largest weight of 1. Its product with a probability does not underflow.
LEAST_CLASS_WEIGHT = 1e-150


def weigh_classes(
    class_weight: object, classes: Labels, codes: Indices, sample_weights: Floats | None
) -> tuple[Floats | None, Floats | None]:
    """Return each class's factor, or None if all are alike, and the sample weights to grow with.

    A class of weight 0 is left out of the trees.
    """
    if class_weight is None:
        return None, sample_weights
    weights = np.ones(len(codes)) if sample_weights is None else sample_weights
    factors = np.empty(len(classes))
    factors[codes] = class_weights(class_weight, classes, codes, weights)
    if not factors.all():
        sample_weights = weights = weights * (factors[codes] > 0)
    if not (weights.any() and np.isfinite(factors).all()):
        raise ValueError("class_weight makes every weight zero, or one infinite.")
    if (factors == factors[0]).all():
        return None, sample_weights
    return np.maximum(factors / factors.max(), LEAST_CLASS_WEIGHT), sample_weights
