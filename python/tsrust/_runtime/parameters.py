"""Checks of scalar parameters. Each message names the parameter, its range and the value found."""

import math
import sys
from numbers import Integral, Real

import numpy as np

from tsrust._runtime.types import RandomStateLike


def check_int(name: str, value: object, low: int, high: int = sys.maxsize) -> int:
    """Return `value` as an int, if it is an integer from `low` to `high`."""
    number = None
    if type(value) is int or (not isinstance(value, bool) and isinstance(value, Integral)):
        number = int(value)
        if low <= number <= high:
            return number
    unbounded = high == sys.maxsize and (number is None or number < low)
    span = f"of at least {low}" if unbounded else f"from {low} to {high}"
    raise ValueError(f"{name} must be an integer {span}, not {value!r}.")


def check_real(
    name: str, value: object, low: float, high: float = math.inf, *, above_low: bool = False
) -> float:
    """Return `value` as a float, if it is finite and from `low` (or above it) to `high`."""
    if type(value) is float or (not isinstance(value, bool) and isinstance(value, Real)):
        too_large = isinstance(value, int) and abs(value) > sys.float_info.max
        number = math.inf if too_large else float(value)
        if low <= number <= high and math.isfinite(number) and not (above_low and number == low):
            return number
    if high < math.inf:
        span = f"above {low} and at most {high}" if above_low else f"from {low} to {high}"
    else:
        span = f"above {low}" if above_low else f"of at least {low}"
    raise ValueError(f"{name} must be a finite number {span}, not {value!r}.")


def check_bool(name: str, value: object) -> bool:
    """Return `value` as a bool, if it is one: the string "False" would otherwise be true."""
    if type(value) is bool:
        return value
    if isinstance(value, np.bool_) or (type(value) is int and value in (0, 1)):
        return bool(value)
    raise ValueError(f"{name} must be True or False, not {value!r}.")


def draw_seed(random_state: RandomStateLike) -> int:
    """Return the 64-bit seed for `random_state`. None draws from NumPy's global generator."""
    if isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes(random_state.bytes(8), "little")
    if random_state is None:
        return int.from_bytes(np.random.bytes(8), "little")  # noqa: NPY002
    return check_int("random_state", random_state, 0, 2**64 - 1)
