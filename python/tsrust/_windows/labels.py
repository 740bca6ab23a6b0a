"""Labels for each time point, or for each recording, any of which may be missing."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsrust._estimator.targets import encode_labels
from tsrust._runtime.types import Indices, Labels
from tsrust._windows.recordings import Recording

UNLABELLED = -1
type Codes = NDArray[np.int32]


def read_labels(labels: Any, recordings: Sequence[Recording]) -> tuple[Labels, list[Codes]]:
    """Return the sorted classes, and the position among them of each recording's every point."""
    if labels is None:
        raise ValueError("labels is None, but there must be some for each recording.")
    if np.isscalar(labels) or len(labels) != len(recordings):
        raise ValueError(
            f"There are {len(recordings)} recordings, so labels must have as many entries: each "
            "one label, or an array with a label for each time point."
        )
    parts = [_factorize(entry, one) for entry, one in zip(labels, recordings, strict=True)]
    values = [value for _, part in parts for value in part]
    if not values:
        raise ValueError("No time point has a label.")
    classes, positions = encode_labels(values, len(values))
    tables = np.split(positions, np.cumsum([len(part) for _, part in parts[:-1]], dtype=np.intp))
    codes = [
        np.append(table, UNLABELLED).astype(np.int32)[indices]
        for table, (indices, _) in zip(tables, parts, strict=True)
    ]
    # An array of text would repeat the longest name at every time point.
    return classes.astype(object) if classes.dtype.kind == "U" else classes, codes


def runs_of(values: NDArray[Any]) -> Indices:
    """Return where each run of equal values starts, and where the last one ends."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    return np.concatenate([[0], changes, [len(values)]], dtype=np.intp)


def _factorize(entry: Any, recording: Recording) -> tuple[Indices, list[Any]]:
    """Return each point's index into a list of labels, which may repeat, or UNLABELLED."""
    if not hasattr(entry, "dtype"):
        # NumPy would turn the NaN in ["a", nan] into text.
        entry = np.array(entry, dtype=object)
    if np.shape(entry) not in [(), (recording.length,)]:
        raise ValueError(
            f"{recording.name} has {recording.length} time points, but its labels have shape "
            f"{np.shape(entry)}. Give one label, or one for each point."
        )
    if hasattr(entry, "factorize"):
        indices, uniques = entry.factorize()
        return indices, uniques.tolist()
    array = np.asarray(entry).reshape(-1)
    is_known = ~(_is_missing(array) | (np.ma.isMA(entry) and np.ma.getmaskarray(entry).ravel()))
    indices, values = np.full(len(array), UNLABELLED), []
    if len(known := array[is_known]):
        bounds = runs_of(known)
        indices[is_known] = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        values = [v.item() if isinstance(v, np.generic) else v for v in known[bounds[:-1]]]
    return np.broadcast_to(indices, recording.length), values


def _is_missing(array: NDArray[Any]) -> Any:
    if array.dtype != object:
        return array != array
    if pandas := sys.modules.get("pandas"):
        return pandas.isna(array)
    return (array != array) | np.equal(array, np.array(None))
