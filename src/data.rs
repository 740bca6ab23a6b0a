//! File parsing and preprocessing.

#[pyo3::pymodule(submodule)]
pub mod data {}
