//! Long tables as columns of text, which the `data` module exports.

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadwriteArray1};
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

fn ensure_room_for_words(count: usize) -> PyResult<()> {
    let needed = Bytes::of::<u8>(&[count, BYTES_PER_WORD]);
    ensure_fits(needed, || "the distinct cells of a column".into()).map_err(to_python)
}

/// The separator, and the fields of the first rows.
#[pyfunction]
pub fn table_start(
    file: PyReadonlyArray1<'_, u8>,
    decimal_comma: Option<bool>,
) -> PyResult<(u8, Vec<Vec<String>>)> {
    let TableStart { separator, rows } =
        TableStart::of(file.as_slice()?, decimal_mark(decimal_comma));
    Ok((separator, rows))
}

/// The columns, and each row's line number.
#[pyfunction]
pub fn read_columns<'py>(
    py: Python<'py>,
    file: PyReadonlyArray1<'py, u8>,
    separator: u8,
    n_skipped: usize,
    width: usize,
) -> PyResult<(Vec<TextColumn>, Array<'py, usize>)> {
    let file = file.as_slice()?;
    let (columns, lines) = Run::SERIAL
        .detached(py, |job| tsrust_data::read_columns(file, separator, n_skipped, width, job))?;
    Ok((columns.into_iter().map(TextColumn).collect(), lines.into_pyarray(py)))
}

/// The results go to arrays from NumPy, whose huge pages are quicker to fill.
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
            column.push(cell).map_err(to_python)?;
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
    fn numbers(
        &self,
        py: Python<'_>,
        decimal_comma: Option<bool>,
        separator: u8,
        mut out: PyReadwriteArray1<'_, f64>,
    ) -> PyResult<()> {
        let out = out.as_slice_mut()?;
        py.detach(|| self.0.numbers(decimal_mark(decimal_comma), separator, out)).map_err(|error| {
            match error {
                Error::InCell { row, fault } => PyValueError::new_err((fault.to_string(), row)),
                error => to_python(error),
            }
        })
    }

    fn integers<'py>(&self, py: Python<'py>) -> PyResult<Option<Array<'py, i64>>> {
        let integers = py.detach(|| self.0.integers()).map_err(to_python)?;
        Ok(integers.map(|integers| integers.into_pyarray(py)))
    }

    fn words(
        &self,
        py: Python<'_>,
        mut codes: PyReadwriteArray1<'_, isize>,
    ) -> PyResult<Vec<&str>> {
        let codes = codes.as_slice_mut()?;
        let words = py.detach(|| self.0.words(codes)).map_err(to_python)?;
        ensure_room_for_words(words.len())?;
        Ok(words)
    }

    fn hours(
        &self,
        py: Python<'_>,
        mut codes: PyReadwriteArray1<'_, isize>,
        mut nanoseconds: PyReadwriteArray1<'_, i64>,
    ) -> PyResult<Vec<String>> {
        let (codes, nanoseconds) = (codes.as_slice_mut()?, nanoseconds.as_slice_mut()?);
        let hours = py.detach(|| self.0.hours(codes, nanoseconds)).map_err(to_python)?;
        ensure_room_for_words(2 * hours.cells().len())?;
        Ok(hours.cells().map(String::from).collect())
    }
}
