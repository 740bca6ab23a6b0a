"""Time series classification with a Rust core: DTW k-NN, GAK, catch22 and interval forests."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tsrust._native import runtime as _runtime

if TYPE_CHECKING:
    pass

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
    "_model_file": ["load"],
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
