"""Time series classification with a Rust core."""

from typing import TYPE_CHECKING

from tsrust import _exports
from tsrust._native import runtime as _runtime

__version__: str = _runtime.VERSION

if TYPE_CHECKING:
    from tsrust import datasets as datasets
    from tsrust import inspection as inspection
    from tsrust import plot as plot
    from tsrust import preprocessing as preprocessing
    from tsrust._catch22.features import catch22 as catch22
    from tsrust._catch22.transformer import Catch22 as Catch22
    from tsrust._cluster.kmeans import KMeans as KMeans
    from tsrust._cluster.nearest_centroid import NearestCentroid as NearestCentroid
    from tsrust._distance.average import average as average
    from tsrust._distance.dtw import dtw as dtw
    from tsrust._distance.dtw import dtw_matrix as dtw_matrix
    from tsrust._distance.dtw import dtw_path as dtw_path
    from tsrust._distance.elastic import distance as distance
    from tsrust._distance.elastic import distance_matrix as distance_matrix
    from tsrust._distance.elastic import distance_path as distance_path
    from tsrust._distance.find import find as find
    from tsrust._estimator.model_file import load as load
    from tsrust._estimator.model_file import load_metadata as load_metadata
    from tsrust._estimator.model_file import save as save
    from tsrust._forest.estimators import CIFClassifier as CIFClassifier
    from tsrust._forest.estimators import CIFRegressor as CIFRegressor
    from tsrust._forest.estimators import DrCIFClassifier as DrCIFClassifier
    from tsrust._forest.estimators import DrCIFRegressor as DrCIFRegressor
    from tsrust._forest.estimators import TSFClassifier as TSFClassifier
    from tsrust._forest.estimators import TSFRegressor as TSFRegressor
    from tsrust._forest.tree import ContinuousIntervalTree as ContinuousIntervalTree
    from tsrust._gak.estimators import GAKClassifier as GAKClassifier
    from tsrust._gak.estimators import GAKRegressor as GAKRegressor
    from tsrust._gak.kernel import gak as gak
    from tsrust._gak.kernel import gak_matrix as gak_matrix
    from tsrust._gak.kernel import gak_sigma as gak_sigma
    from tsrust._neighbors.classifier import KNNClassifier as KNNClassifier
    from tsrust._neighbors.regressor import KNNRegressor as KNNRegressor
    from tsrust._rocket.estimators import RocketClassifier as RocketClassifier
    from tsrust._rocket.estimators import RocketRegressor as RocketRegressor
    from tsrust._rocket.transformers import Hydra as Hydra
    from tsrust._rocket.transformers import MiniRocket as MiniRocket
    from tsrust._rocket.transformers import MultiRocket as MultiRocket
    from tsrust._runtime.config import show_config as show_config
    from tsrust._runtime.memory import TooLargeError as TooLargeError
    from tsrust._series.layouts import to_collection as to_collection
    from tsrust._windows.estimator import SlidingWindow as SlidingWindow
else:
    __all__ = sorted([*_exports.HOMES, *_exports.SUBPACKAGES])

    def __getattr__(name: str) -> object:
        return globals().setdefault(name, _exports.public(name))

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
