"""scikit-learn transformers from series to series. They take any channels and unequal lengths."""

from tsrust.preprocessing._map import MapSeries
from tsrust.preprocessing._scale import MinMaxScale, Standardize
from tsrust.preprocessing._signal import Differences, Interpolate, Periodogram, Resample

__all__ = [
    "Differences",
    "Interpolate",
    "MapSeries",
    "MinMaxScale",
    "Periodogram",
    "Resample",
    "Standardize",
]
