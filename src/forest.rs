//! The interval forests.

#[pyo3::pymodule(submodule)]
pub mod forest {}
