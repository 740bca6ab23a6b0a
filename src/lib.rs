//! `tsrust._native`: borrows arrays, detaches from Python, calls a crate and maps its errors.
//!
//! The binding makes no decisions. Its stubs are in `python/tsrust/_native/`.

mod arrays;
mod average;
mod catch22;
mod data;
mod error;
mod find;
mod forest;
mod job;
mod neighbors;
mod pairwise;
mod rocket;
mod runtime;
mod svm;
mod table;
mod warping;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        average::average, catch22::catch22, data::data, find::find, forest::forest,
        neighbors::neighbors, pairwise::pairwise, rocket::rocket, runtime::runtime, svm::svm,
    };
}
