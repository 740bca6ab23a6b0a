"""Where each public name is defined.

A name is imported at its first use, so the functions work without importing scikit-learn.
"""

from importlib import import_module
from typing import Any

SUBPACKAGES = ["datasets", "inspection", "plot", "preprocessing"]
HOMES = {
    "catch22": "_catch22.features",
    "Catch22": "_catch22.transformer",
    "KMeans": "_cluster.kmeans",
    "NearestCentroid": "_cluster.nearest_centroid",
    "average": "_distance.average",
    "dtw": "_distance.dtw",
    "dtw_matrix": "_distance.dtw",
    "dtw_path": "_distance.dtw",
    "distance": "_distance.elastic",
    "distance_matrix": "_distance.elastic",
    "distance_path": "_distance.elastic",
    "find": "_distance.find",
    "load": "_estimator.model_file",
    "load_metadata": "_estimator.model_file",
    "save": "_estimator.model_file",
    "CIFClassifier": "_forest.estimators",
    "CIFRegressor": "_forest.estimators",
    "DrCIFClassifier": "_forest.estimators",
    "DrCIFRegressor": "_forest.estimators",
    "TSFClassifier": "_forest.estimators",
    "TSFRegressor": "_forest.estimators",
    "ContinuousIntervalTree": "_forest.tree",
    "GAKClassifier": "_gak.estimators",
    "GAKRegressor": "_gak.estimators",
    "gak": "_gak.kernel",
    "gak_matrix": "_gak.kernel",
    "gak_sigma": "_gak.kernel",
    "KNNClassifier": "_neighbors.classifier",
    "KNNRegressor": "_neighbors.regressor",
    "RocketClassifier": "_rocket.estimators",
    "RocketRegressor": "_rocket.estimators",
    "Hydra": "_rocket.transformers",
    "MiniRocket": "_rocket.transformers",
    "MultiRocket": "_rocket.transformers",
    "show_config": "_runtime.config",
    "TooLargeError": "_runtime.memory",
    "to_collection": "_series.layouts",
    "SlidingWindow": "_windows.estimator",
}


def public(name: str) -> Any:
    """Return what ``tsrust.<name>`` stands for."""
    if name in SUBPACKAGES:
        return import_module(f"tsrust.{name}")
    if name not in HOMES:
        raise AttributeError(f"module 'tsrust' has no attribute {name!r}")
    return getattr(import_module(f"tsrust.{HOMES[name]}"), name)
