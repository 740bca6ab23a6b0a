//! Series on their way between NumPy and the crates, without copies.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tsrust_core::{Collection, CollectionBuf, Series};

use crate::error::to_python;

/// A `tsrust._collection.Collection`, whose values Python has had checked already.
#[derive(FromPyObject)]
pub struct CollectionArg<'py> {
    values: PyReadonlyArray1<'py, f64>,
    offsets: PyReadonlyArray1<'py, isize>,
    n_channels: usize,
}

impl CollectionArg<'_> {
    pub fn view(&self) -> PyResult<Collection<'_>> {
        // A negative offset becomes a huge one, which the collection refuses.
        let offsets = bytemuck::cast_slice(self.offsets.as_slice()?);
        Collection::with_any_values(self.values.as_slice()?, offsets, self.n_channels)
            .map_err(to_python)
    }
}

/// The arguments of `tsrust._collection.Collection`: values, offsets and the channel count.
pub type CollectionParts<'py> = (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<isize>>, usize);

pub fn collection_parts(py: Python<'_>, collection: CollectionBuf) -> CollectionParts<'_> {
    let (values, offsets, n_channels) = collection.into_parts();
    let offsets: Vec<isize> = offsets.into_iter().map(usize::cast_signed).collect();
    (values.into_pyarray(py), offsets.into_pyarray(py), n_channels)
}

/// Borrows the result of `tsrust._input.as_series` and checks that it is finite.
pub fn series<'a>(array: &'a PyReadonlyArrayDyn<'_, f64>, name: &str) -> PyResult<Series<'a>> {
    let n_channels = match *array.shape() {
        [_] => 1,
        [n_channels, _] if array.is_c_contiguous() => n_channels,
        _ => return Err(PyValueError::new_err(format!("{name} must be 1-D, or 2-D in C order"))),
    };
    Series::new(array.as_slice()?, n_channels)
        .map_err(|error| PyValueError::new_err(format!("In {name}, {error}.")))
}
