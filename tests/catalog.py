"""Every estimator and function, small enough for the tests that cut across all of them."""

import numpy as np
from sklearn.base import is_classifier

import tsrust
from tsrust import preprocessing

_FORESTS = [kind + role for kind in ["TSF", "CIF", "DrCIF"] for role in ["Classifier", "Regressor"]]
_FEW_KERNELS = (tsrust.MultiRocket(168), tsrust.Hydra(4, 4))

PREDICTORS = [
    tsrust.KNNClassifier(),
    tsrust.KNNRegressor(),
    tsrust.NearestCentroid(),
    tsrust.GAKClassifier(),
    tsrust.GAKRegressor(),
    *(getattr(tsrust, name)(n_estimators=6, random_state=0) for name in _FORESTS),
    tsrust.RocketClassifier(_FEW_KERNELS, random_state=0),
    tsrust.RocketRegressor(_FEW_KERNELS, random_state=0),
]
TRANSFORMERS = [
    tsrust.Catch22(),
    tsrust.MiniRocket(168, random_state=0),
    tsrust.MultiRocket(84, random_state=0),
    tsrust.Hydra(4, 4, random_state=0),
    preprocessing.Standardize(),
    preprocessing.MinMaxScale(),
    preprocessing.Resample(7),
    preprocessing.Interpolate(),
    preprocessing.Differences(),
    preprocessing.Periodogram(),
    preprocessing.MapSeries(np.abs),
]
CLUSTERERS = [tsrust.KMeans(3, random_state=0)]
ESTIMATORS = PREDICTORS + TRANSFORMERS + CLUSTERERS

BATCH_FUNCTIONS = {
    "dtw_matrix": tsrust.dtw_matrix,
    "dtw_matrix of two": lambda X, **options: tsrust.dtw_matrix(X, X[:5], **options),
    "distance_matrix": lambda X, **options: tsrust.distance_matrix(X, metric="twe", **options),
    "gak_matrix": lambda X, **options: tsrust.gak_matrix(X, sigma=3.0, **options),
    "catch22": tsrust.catch22,
}
PAIR_FUNCTIONS = {
    "dtw": tsrust.dtw,
    "dtw_path": lambda x, y: tsrust.dtw_path(x, y)[1],
    "distance": lambda x, y: tsrust.distance(x, y, metric="erp"),
    "distance_path": lambda x, y: tsrust.distance_path(x, y, metric="twe")[1],
    "gak": lambda x, y: tsrust.gak(x, y, sigma=3.0),
}


def name_of(estimator):
    return type(estimator).__name__


def labelled_series(n_cases=24, n_channels=2, lengths=(20, 21), seed=0):
    """Three classes of noisy ramps: an array, or a list where lengths vary."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_cases) % 3
    X = [
        np.linspace(0, 4 * (label - 1), length) + rng.random((n_channels, length))
        for label, length in zip(y, rng.integers(*lengths, n_cases), strict=True)
    ]
    return (np.array(X) if lengths[1] - lengths[0] == 1 else X), y


def output_of(estimator, X):
    """The finest output that the estimator has, as one flat array."""
    methods = ["predict_proba", "decision_function"] if is_classifier(estimator) else ["transform"]
    method = next((name for name in methods if hasattr(estimator, name)), "predict")
    return np.concatenate([np.ravel(case) for case in getattr(estimator, method)(X)])
