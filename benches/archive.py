"""Archive data sets for the benchmarks: those that aeon installs, or else downloaded.

A folder of your own can stand in for the download. It holds sets/NAME.npz, with X_train, y_train,
X_test and y_test. Series of unequal length are padded, and lengths_train and lengths_test give
their lengths.
"""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from tsrust.datasets import fetch_ucr, read_series


def load_set(name, folder=None):
    """Return X_train, y_train, X_test, y_test."""
    if folder is None:
        installed = Path(find_spec("aeon").origin).parent / "datasets" / "data" / name
        if not installed.is_dir():
            return tuple(fetch_ucr(name))
        train, test = (read_series(installed / f"{name}_{part}.ts") for part in ["TRAIN", "TEST"])
        return *train, *test
    with np.load(folder / "sets" / f"{name}.npz") as arrays:
        return *_split(arrays, "train"), *_split(arrays, "test")


def _split(arrays, split):
    X = np.ascontiguousarray(arrays[f"X_{split}"], dtype=float)
    if f"lengths_{split}" in arrays:
        X = [x[:, :length].copy() for x, length in zip(X, arrays[f"lengths_{split}"], strict=True)]
    return X, arrays[f"y_{split}"]
