"""Nearest neighbours under dynamic time warping."""

from tsrust._knn.classifier import KNNClassifier
from tsrust._knn.regressor import KNNRegressor

__all__ = ["KNNClassifier", "KNNRegressor"]
