"""How much each neighbour counts."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from tsrust._runtime.types import Floats, Indices

type Weighting = Literal["distance"] | Callable[[Floats], ArrayLike] | None


def check_weighting(weighting: object) -> None:
    """Refuse anything but None, "distance" and functions."""
    is_named = isinstance(weighting, str) and weighting == "distance"
    if not (weighting is None or is_named or callable(weighting)):
        raise ValueError(
            f'weighting must be None, "distance" or a function of the distances, not {weighting!r}.'
        )


def weigh(distances: Floats, weighting: Weighting) -> Floats:
    """Return a weight for each distance, such that every row has a positive, finite sum."""
    if weighting is None:
        return np.ones(distances.shape)
    with np.errstate(divide="ignore", over="ignore", under="ignore"):
        weights = _apply(weighting, distances) if callable(weighting) else 1 / distances
        totals = weights.sum(axis=1)
    weights[totals == 0] = 1
    for row in np.flatnonzero(np.isinf(totals)):
        largest = weights[row].max()
        weights[row] = weights[row] == np.inf if largest == np.inf else weights[row] / largest
    return weights


class ClassWeights:
    """The share of a vote that each training series has: 1 in the heaviest class."""

    def __init__(self, weights: Floats) -> None:
        if not weights.any():
            raise ValueError("class_weight is zero for every class in y.")
        self.shares = weights / weights.max()
        # However light the nearest series are, this many of them make a whole vote.
        self.n_in_one_voter = int(np.sort(self.shares).cumsum().searchsorted(1)) + 1

    def apply(self, votes: Floats, cases: Indices, *, one_voter: bool) -> Floats:
        """Weigh rows of votes. A row that would be left with none keeps them as they are."""
        shares = self.shares[cases]
        if one_voter:
            shares = np.diff(np.minimum(shares.cumsum(axis=1), 1), prepend=0)
        weighted = votes * shares
        return np.where(weighted.any(axis=1, keepdims=True), weighted, votes)


def _apply(function: Callable[[Floats], ArrayLike], distances: Floats) -> Floats:
    weights = np.empty(distances.shape)
    # A call for each query, so that a function such as d.min() / d cannot see the rest of a batch.
    for row, own in enumerate(distances):
        result = np.asarray(function(own.copy()))
        if result.shape not in (own.shape, ()) or result.dtype.kind not in "biuf":
            raise ValueError(
                f"weighting must return one number for each of the {len(own)} distances, but "
                f"returned shape {result.shape} and dtype {result.dtype}."
            )
        weights[row] = result
    if not (is_valid := weights >= 0).all():
        raise ValueError(
            f"weighting returned {weights[~is_valid][0]} for the distance "
            f"{distances[~is_valid][0]}; weights cannot be negative or NaN."
        )
    return weights
