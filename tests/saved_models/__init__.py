"""A small saved model of each kind, for every format version. Never rewrite a released one.

``python -m saved_models [NAME ...]``, run in tests/, writes the current version's files.
"""

from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline

import tsrust
from catalog import ESTIMATORS, name_of
from tsrust._estimator.model_values import FORMAT_VERSION
from tsrust.preprocessing import Standardize

FOLDER = Path(__file__).parent
CURRENT = FOLDER / f"format_{FORMAT_VERSION}"
MODELS = {name_of(estimator): estimator for estimator in ESTIMATORS} | {
    "ContinuousIntervalTree": tsrust.ContinuousIntervalTree(random_state=0),
    "forest_of_interval_trees": tsrust.CIFClassifier(
        tsrust.ContinuousIntervalTree(), n_estimators=3, random_state=0
    ),
    "learned_window": tsrust.KNNClassifier(3, window="auto", weighting="distance", random_state=0),
    "pipeline": make_pipeline(Standardize(per_series=False), tsrust.KNNClassifier(3)),
    "sliding_window": tsrust.SlidingWindow(
        make_pipeline(Standardize(), tsrust.KNNClassifier(3)), size=8
    ),
    "tapered_gak": tsrust.GAKClassifier(triangular=8, class_weight={0: 2.0}),
}


def functions_of(estimator):
    return {name: value for name, value in estimator.get_params().items() if callable(value)}


def series_for(model, cases):
    """Series from a formula, because NumPy's random streams may change."""
    X = [
        np.sin(np.outer([1, 1.7], np.arange(12 + case % 4)) * (0.3 + 0.13 * case)) for case in cases
    ]
    return (
        np.array([x[0, :12] for x in X]) if isinstance(model, tsrust.ContinuousIntervalTree) else X
    )


def queries_for(model):
    return series_for(model, [1, 6, 11])
