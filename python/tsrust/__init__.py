"""Time series classification with a Rust core: DTW k-NN, GAK, catch22 and interval forests."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tsrust._native import runtime as _runtime

if TYPE_CHECKING:
    from tsrust import datasets, plot, preprocessing
    from tsrust._catch22 import catch22
    from tsrust._catch22_transformer import Catch22
    from tsrust._config import show_config
    from tsrust._dtw import dtw, dtw_matrix, dtw_path
    from tsrust._forest import (
        CIFClassifier,
        CIFRegressor,
        ContinuousIntervalTree,
        DrCIFClassifier,
        DrCIFRegressor,
        TSFClassifier,
        TSFRegressor,
    )
    from tsrust._gak import gak, gak_matrix, gak_sigma
    from tsrust._knn import KNNClassifier, KNNRegressor
    from tsrust._layouts import to_collection
    from tsrust._memory import TooLargeError
    from tsrust._model_file import load, save
    from tsrust._svm import GAKClassifier, GAKRegressor

__all__ = [
    "CIFClassifier",
    "CIFRegressor",
    "Catch22",
    "ContinuousIntervalTree",
    "DrCIFClassifier",
    "DrCIFRegressor",
    "GAKClassifier",
    "GAKRegressor",
    "KNNClassifier",
    "KNNRegressor",
    "TSFClassifier",
    "TSFRegressor",
    "TooLargeError",
    "catch22",
    "datasets",
    "dtw",
    "dtw_matrix",
    "dtw_path",
    "gak",
    "gak_matrix",
    "gak_sigma",
    "load",
    "plot",
    "preprocessing",
    "save",
    "show_config",
    "to_collection",
]
__version__: str = _runtime.VERSION

# Names are imported on first use, so that the functions work without importing scikit-learn.
_HOMES = {
    "_catch22": ["catch22"],
    "_catch22_transformer": ["Catch22"],
    "_config": ["show_config"],
    "_dtw": ["dtw", "dtw_matrix", "dtw_path"],
    "_forest": [
        "CIFClassifier",
        "CIFRegressor",
        "ContinuousIntervalTree",
        "DrCIFClassifier",
        "DrCIFRegressor",
        "TSFClassifier",
        "TSFRegressor",
    ],
    "_gak": ["gak", "gak_matrix", "gak_sigma"],
    "_knn": ["KNNClassifier", "KNNRegressor"],
    "_layouts": ["to_collection"],
    "_memory": ["TooLargeError"],
    "_model_file": ["load", "save"],
    "_svm": ["GAKClassifier", "GAKRegressor"],
}
_SUBMODULES = ["datasets", "plot", "preprocessing"]


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"tsrust.{name}")
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"tsrust.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'tsrust' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
