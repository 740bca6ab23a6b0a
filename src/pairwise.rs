//! DTW and GAK, for one pair and for matrices.

#[pyo3::pymodule(submodule)]
pub mod pairwise {}
