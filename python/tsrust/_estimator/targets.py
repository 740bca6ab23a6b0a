"""Labels, regression targets and sample weights."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import column_or_1d

from tsrust._runtime.parameters import check_real
from tsrust._runtime.types import Floats, Indices, Labels
from tsrust._series.arrays import unmasked


def encode_labels(y: ArrayLike, n_cases: int) -> tuple[Labels, Indices]:
    """Return the sorted classes, spelled as given, and each case's position among them."""
    classes, codes = np.unique(as_labels(y, n_cases), return_inverse=True)
    return classes, codes


def as_labels(y: ArrayLike, n_cases: int) -> Labels:
    """Return one class label for each case: all strings, or all whole numbers."""
    labels = _one_per_case(y, n_cases)
    if labels.dtype.kind == "T":
        labels = labels.astype(object)
    # NumPy turns the list [1, "a"] into strings, so a list is judged as it was given.
    if labels.dtype == object or (labels.dtype.kind == "U" and isinstance(y, list | tuple)):
        given = np.asarray(y, dtype=object).ravel().tolist()
        if all(issubclass(kind, str) for kind in set(map(type, given))):
            return labels
        if any(isinstance(label, str) for label in given):
            case = next(case for case, label in enumerate(given) if not isinstance(label, str))
            raise ValueError(
                f"y mixes strings with other values, such as {given[case]!r} in case {case}. "
                "Labels must be all strings or all numbers, with none missing."
            )
        labels = np.array(given)
    if labels.dtype.kind == "f":
        _check_finite("y", labels)
        if (labels != np.floor(labels)).any():
            raise ValueError(
                "Unknown label type: y is continuous. Use a regressor, or pass the labels as "
                "strings."
            )
        if (
            np.abs(labels).max() >= 2**53
            and labels.tolist() != np.array(y, object).ravel().tolist()
        ):
            raise ValueError("y has integers that no one type holds exactly; pass them as strings.")
    elif labels.dtype.kind not in "biuSU":
        raise ValueError(f"Unknown label type: y must hold strings or numbers, not {labels.dtype}.")
    return labels


def as_targets(y: ArrayLike, n_cases: int) -> Floats:
    """Return a new array with one finite number for each case."""
    return _finite_floats("y", _one_per_case(y, n_cases))


def as_sample_weight(sample_weight: ArrayLike | None, n_cases: int) -> Floats | None:
    """Return a new array with one finite weight for each case: none negative, not all zero."""
    if sample_weight is None:
        return None
    weights = np.asarray(unmasked(sample_weight, "sample_weight"))
    if weights.shape not in [(), (n_cases,)]:
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_cases} cases.")
    weights = _finite_floats("sample_weight", np.broadcast_to(weights, n_cases))
    if (weights < 0).any():
        raise ValueError(f"sample_weight is negative for case {np.argmax(weights < 0)}.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every case; some weight must be positive.")
    return weights


def class_weights(given: object, classes: Labels, codes: Indices, weights: Floats) -> Floats:
    """Return each case's factor under the `class_weight` that was given, "balanced" or a dict."""
    if isinstance(given, str) and given == "balanced":
        totals = np.bincount(codes, weights)
        factors: Floats = totals[totals > 0].mean() / np.where(totals > 0, totals, np.inf)
        return factors.take(codes)
    if not isinstance(given, Mapping):
        raise ValueError(f'class_weight must be None, "balanced" or a dict, not {given!r}.')
    labels = classes.tolist()
    # A fold of a cross-validation may lack a class, so an extra key alone is no mistake.
    if (unknown := given.keys() - labels) and set(labels) - given.keys():
        raise ValueError(f"class_weight has {list(unknown)}, but the classes are {labels}.")
    return np.take([check_real(f"class_weight[{c!r}]", given.get(c, 1), 0) for c in labels], codes)


def _one_per_case(y: ArrayLike | None, n_cases: int) -> NDArray[Any]:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    values = np.asarray(unmasked(y, "y"))
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported: y must hold strings or real numbers.")
    if values.ndim != 1:
        values = column_or_1d(values, warn=True)
    if len(values) != n_cases:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_cases} and {len(values)}."
        )
    return values


def _finite_floats(name: str, values: NDArray[Any]) -> Floats:
    try:
        floats = values.astype(
            np.float64, casting="same_kind" if values.dtype.kind in "cmM" else "unsafe"
        )
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from None
    _check_finite(name, floats)
    return floats


def _check_finite(name: str, values: NDArray[Any]) -> None:
    if not (finite := np.isfinite(values)).all():
        raise ValueError(f"{name} has NaN or infinity in case {np.argmin(finite)}.")
