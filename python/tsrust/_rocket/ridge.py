"""Ridge regression from a Gram matrix, with exact leave-one-out predictions."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, lapack

from tsrust._runtime.types import Floats

# As multiples of the mean eigenvalue. The least is well above the rounding errors of float32.
PENALTIES = np.logspace(-4, 2, 13)
_FIRST_TRIED = 5
# The search stops at a step that lowers the error by less than this share.
_LEAST_GAIN = 1e-3


class Solution(NamedTuple):
    """A ridge model, whose coefficients are ``duals.T @ features``."""

    penalty: float
    duals: Floats
    intercepts: Floats
    left_out: Floats


class Ridge:
    """Minimises the weighted squared errors plus a penalty times the squared coefficients.

    It takes over `gram`. The intercepts are free, and are refitted for each case left out.
    """

    def __init__(self, gram: Floats, targets: Floats, weights: Floats) -> None:
        self._targets, self._shares = targets, weights / weights.sum()
        self._roots = np.sqrt(weights)[:, None]
        # Without variation between the cases, any penalty will do.
        self._mean_eigenvalue = float(self._shares @ gram.diagonal() * weights.mean()) or 1.0
        self._products_with_mean = gram @ self._shares
        gram -= self._products_with_mean
        gram -= (self._products_with_mean - self._shares @ self._products_with_mean)[:, None]
        gram *= self._roots
        gram *= self._roots.T
        # Centring leaves a zero eigenvalue. Raising it changes no prediction, and saves digits.
        gram += np.outer(self._roots * (self._mean_eigenvalue / weights.sum()), self._roots)
        self._gram = gram

    def solve(self, penalty: float) -> Solution:
        """Fit with this penalty."""
        means = self._shares @ self._targets
        matrix = self._gram.copy().T
        matrix[np.diag_indices_from(matrix)] += penalty
        factor = cholesky(matrix, lower=True, overwrite_a=True, check_finite=False)
        solved, _ = lapack.dpotrs(factor, self._roots * (self._targets - means), lower=True)
        inverse, _ = lapack.dtrtri(factor, lower=True, overwrite_c=True)
        diagonal = np.einsum("ij,ij->j", inverse, inverse)
        divisors = diagonal - self._shares / (self._mean_eigenvalue + penalty)
        # A case that has all the weight leaves nothing to be predicted from.
        divisors[divisors < 1e-12 * diagonal] = np.inf
        duals = self._roots * solved
        intercepts = means - self._products_with_mean @ duals
        left_out = self._targets - solved / self._roots / divisors[:, None]
        return Solution(penalty, duals, intercepts, left_out)

    def search(self, judged: Floats) -> Solution:
        """Fit with the penalty at which the leave-one-out error, weighted by `judged`, is least.

        The search walks downhill. A few Cholesky factors cost much less than one eigenvalue
        decomposition, and Ctrl-C is seen between them. With nothing to judge by, it interpolates.
        """

        @cache
        def solution(step: int) -> Solution:
            return self.solve(PENALTIES[step] * self._mean_eigenvalue)

        def error(step: int) -> float:
            return float(judged @ np.square(solution(step).left_out - self._targets).sum(axis=1))

        if not judged.any():
            return solution(0)
        best = _FIRST_TRIED
        direction = 1 if error(best + 1) < error(best) else -1
        while 0 <= best + direction < len(PENALTIES) and error(best + direction) < error(best):
            best += direction
            if error(best) > (1 - _LEAST_GAIN) * error(best - direction):
                break
        return solution(best)
