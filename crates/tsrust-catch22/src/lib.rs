//! The catch22 time series features.
