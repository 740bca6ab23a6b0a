//! Neighbour search and window learning.

#[pyo3::pymodule(submodule)]
pub mod neighbors {}
