//! Reading, writing and preprocessing collections of series.
