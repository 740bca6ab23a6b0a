//! The catch22 features.

#[pyo3::pymodule(submodule)]
pub mod catch22 {}
