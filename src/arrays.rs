//! Series on their way between NumPy and the crates. Only a list is copied.

use numpy::prelude::*;
use numpy::{PyArray1, PyArrayDyn, PyReadonlyArray1, PyReadonlyArrayDyn, PyUntypedArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;
use tsrust_core::memory::{Bytes, ensure_fits};
use tsrust_core::{Collection, CollectionBuf, Series};

use crate::error::to_python;

/// A `tsrust._series.collection.Collection`, whose values Python has had checked already.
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

/// The arguments of `tsrust._series.collection.Collection`: values, offsets and the channel count.
pub type CollectionParts<'py> = (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray1<isize>>, usize);

pub fn collection_parts(py: Python<'_>, collection: CollectionBuf) -> CollectionParts<'_> {
    let (values, offsets, n_channels) = collection.into_parts();
    let offsets: Vec<isize> = offsets.into_iter().map(usize::cast_signed).collect();
    (values.into_pyarray(py), offsets.into_pyarray(py), n_channels)
}

/// Copies a list of series into one buffer, if each is as `tsrust._series.input.as_series` would leave it
/// and their channel counts agree. Python converts any other list first, or says what is wrong.
pub fn pack<'py>(cases: &Bound<'py, PyList>) -> PyResult<Option<CollectionParts<'py>>> {
    let (mut arrays, mut offsets, mut n_channels) = (Vec::new(), vec![0], None);
    for case in cases {
        // A subclass may hide a mask.
        let is_plain = case.is_exact_instance_of::<PyUntypedArray>();
        let Some(array) = case.cast_into::<PyArrayDyn<f64>>().ok().filter(|_| is_plain) else {
            return Ok(None);
        };
        let (channels, length) = match *array.shape() {
            [length] => (1, length),
            [channels, length] => (channels, length),
            _ => return Ok(None),
        };
        let is_ready = !array.is_empty() && array.is_c_contiguous() && array.is_aligned();
        if !is_ready || *n_channels.get_or_insert(channels) != channels {
            return Ok(None);
        }
        offsets.push(offsets[arrays.len()] + length.cast_signed());
        arrays.push(array);
    }
    let Some(n_channels) = n_channels else { return Ok(None) };
    let n_values = offsets[arrays.len()].cast_unsigned() * n_channels;
    ensure_fits(Bytes::of::<f64>(&[n_values]), || format!("a copy of {} series", arrays.len()))
        .map_err(to_python)?;
    let values = PyArray1::zeros(cases.py(), n_values, false);
    let mut borrowed = values.readwrite();
    let mut rest = borrowed.as_slice_mut()?;
    for array in arrays {
        let own = rest.split_off_mut(..array.len()).expect("the values were counted");
        own.copy_from_slice(array.try_readonly()?.as_slice()?);
    }
    Ok(Some((values, offsets.into_pyarray(cases.py()), n_channels)))
}

/// Borrows the result of `tsrust._series.input.as_series` and checks that it is finite.
pub fn series<'a>(array: &'a PyReadonlyArrayDyn<'_, f64>, name: &str) -> PyResult<Series<'a>> {
    let n_channels = match *array.shape() {
        [_] => 1,
        [n_channels, _] if array.is_c_contiguous() => n_channels,
        _ => return Err(PyValueError::new_err(format!("{name} must be 1-D, or 2-D in C order"))),
    };
    Series::new(array.as_slice()?, n_channels)
        .map_err(|error| PyValueError::new_err(format!("In {name}, {error}.")))
}

/// Borrows the two series of a distance or a kernel, and checks that they can be compared.
pub fn series_pair<'a>(
    x: &'a PyReadonlyArrayDyn<'_, f64>,
    y: &'a PyReadonlyArrayDyn<'_, f64>,
) -> PyResult<(Series<'a>, Series<'a>)> {
    let (x, y) = (series(x, "x")?, series(y, "y")?);
    if x.n_channels() == y.n_channels() {
        return Ok((x, y));
    }
    let hint = match x.n_timepoints() == y.n_timepoints() {
        true => " Series are (n_channels, n_timepoints); if time comes first, pass x.T and y.T.",
        false => "",
    };
    Err(PyValueError::new_err(format!(
        "x and y must have the same number of channels, but have {} and {}.{hint}",
        x.n_channels(),
        y.n_channels()
    )))
}
