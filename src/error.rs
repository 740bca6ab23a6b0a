//! The one place where Rust errors become Python exceptions.

use std::error::Error;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

pyo3::import_exception!(tsrust._runtime.memory, TooLargeError);

/// Every crate's errors are bad input, and their messages say what is wrong.
///
/// A crate that wraps a core error must expose it as its `source`, as `#[error("{0}")]` with
/// `#[from]` does and `#[error(transparent)]` does not.
pub fn to_python(error: impl Error + 'static) -> PyErr {
    let mut causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    if causes.any(|cause| matches!(cause.downcast_ref(), Some(tsrust_core::Error::TooLarge { .. })))
    {
        TooLargeError::new_err(error.to_string())
    } else {
        PyValueError::new_err(error.to_string())
    }
}
