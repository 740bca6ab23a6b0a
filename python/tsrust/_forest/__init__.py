"""The interval forests TSF, CIF and DrCIF: one engine with three configurations."""

from tsrust._forest._estimators import (
    CIFClassifier,
    CIFRegressor,
    DrCIFClassifier,
    DrCIFRegressor,
    TSFClassifier,
    TSFRegressor,
)
from tsrust._forest._tree import ContinuousIntervalTree

__all__ = [
    "CIFClassifier",
    "CIFRegressor",
    "ContinuousIntervalTree",
    "DrCIFClassifier",
    "DrCIFRegressor",
    "TSFClassifier",
    "TSFRegressor",
]
