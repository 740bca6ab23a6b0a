//! Long tables as columns of text, which the `data` module exports.

use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;
use tsrust_core::memory::{Bytes, ensure_fits};
use tsrust_data::{Decimal, Error, TableStart};

use crate::error::to_python;
use crate::job::Run;

type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// What Python takes for a short string in a list.
const BYTES_PER_WORD: usize = 100;

pub fn decimal_mark(comma: Option<bool>) -> Option<Decimal> {
    comma.map(|comma| if comma { Decimal::Comma } else { Decimal::Point })
}

/// The separator, and the fields of the first rows.
#[pyfunction]
pub fn table_start(text: &str, decimal_comma: Option<bool>) -> (u8, Vec<Vec<String>>) {
    let TableStart { separator, rows } =
        TableStart::of(text.as_bytes(), decimal_mark(decimal_comma));
    (separator, rows)
}

/// The columns, and each row's line number.
#[pyfunction]
pub fn read_columns<'py>(
    py: Python<'py>,
    text: &str,
    separator: u8,
    n_skipped: usize,
    width: usize,
) -> PyResult<(Vec<TextColumn>, Array<'py, usize>)> {
    let (columns, lines) = Run::SERIAL.detached(py, |job| {
        tsrust_data::read_columns(text.as_bytes(), separator, n_skipped, width, job)
    })?;
    Ok((columns.into_iter().map(TextColumn).collect(), lines.into_pyarray(py)))
}

#[pyclass(frozen)]
pub struct TextColumn(tsrust_data::TextColumn);

#[pymethods]
impl TextColumn {
    #[new]
    fn new(cells: &Bound<'_, PyList>) -> PyResult<Self> {
        let mut column = tsrust_data::TextColumn::default();
        for cell in cells {
            let cell = cell.extract::<&str>()?.trim();
            let cell = if cell.contains('\0') { &cell.replace('\0', "\u{fffd}") } else { cell };
            column.push(&[cell]).map_err(to_python)?;
        }
        Ok(Self(column))
    }

    #[staticmethod]
    fn has_decimal_comma(columns: Vec<PyRef<'_, Self>>, separator: u8) -> Option<bool> {
        let columns = columns.iter().map(|column| &column.0);
        tsrust_data::TextColumn::decimal_mark(columns, separator).map(|mark| mark == Decimal::Comma)
    }

    fn cell(&self, row: usize) -> &str {
        self.0.cells().nth(row).unwrap_or_default()
    }

    fn first_filled(&self, count: usize) -> Vec<&str> {
        self.0.cells().filter(|cell| !cell.is_empty()).take(count).collect()
    }

    /// A bad cell is a ValueError whose arguments are the message and the row.
    fn numbers<'py>(
        &self,
        py: Python<'py>,
        decimal_comma: Option<bool>,
        separator: u8,
    ) -> PyResult<Array<'py, f64>> {
        match py.detach(|| self.0.numbers(decimal_mark(decimal_comma), separator)) {
            Ok(numbers) => Ok(numbers.into_pyarray(py)),
            Err(Error::InCell { row, fault }) => {
                Err(PyValueError::new_err((fault.to_string(), row)))
            }
            Err(error) => Err(to_python(error)),
        }
    }

    fn integers<'py>(&self, py: Python<'py>) -> PyResult<Option<Array<'py, i64>>> {
        let integers = py.detach(|| self.0.integers()).map_err(to_python)?;
        Ok(integers.map(|integers| integers.into_pyarray(py)))
    }

    fn words<'py>(&self, py: Python<'py>) -> PyResult<(Array<'py, isize>, Vec<&str>)> {
        let (codes, words) = py.detach(|| self.0.words()).map_err(to_python)?;
        let needed = Bytes::of::<u8>(&[words.len(), BYTES_PER_WORD]);
        ensure_fits(needed, || "the distinct cells of a column".into()).map_err(to_python)?;
        Ok((codes.into_pyarray(py), words))
    }

    fn split_at_hours<'py>(&self, py: Python<'py>) -> PyResult<(Self, Array<'py, i64>)> {
        let (hours, rests) = py.detach(|| self.0.split_at_hours()).map_err(to_python)?;
        Ok((Self(hours), rests.into_pyarray(py)))
    }
}
