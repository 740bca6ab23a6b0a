//! File parsing and preprocessing.

#[pyo3::pymodule(submodule)]
pub mod data {
    use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
    use pyo3::IntoPyObjectExt;
    use pyo3::prelude::*;
    use pyo3::pybacked::PyBackedStr;
    use tsrust_data::{Label, ReadOptions, Rounding, Scaling, Targets};

    use crate::arrays::{CollectionArg, CollectionParts, collection_parts};
    use crate::error::to_python;
    use crate::job::Run;
    use crate::table::decimal_mark;

    #[pymodule_export]
    use crate::table::{TextColumn, read_columns, table_start};

    #[derive(FromPyObject)]
    enum LabelArg {
        Name(String),
        Position(isize),
    }

    /// The series, and None, regression targets, or the class names with each case's code.
    #[pyfunction]
    fn read<'py>(
        py: Python<'py>,
        file: &[u8],
        label: Option<LabelArg>,
        decimal_comma: Option<bool>,
        header: Option<bool>,
    ) -> PyResult<(CollectionParts<'py>, Py<PyAny>)> {
        let label = match &label {
            None => Label::None,
            Some(LabelArg::Name(name)) if name == "auto" => Label::Auto,
            Some(LabelArg::Name(name)) => Label::Name(name),
            Some(LabelArg::Position(position)) => Label::Position(*position),
        };
        let options = ReadOptions { label, decimal: decimal_mark(decimal_comma), header };
        let dataset = Run::SERIAL.detached(py, |job| tsrust_data::read(file, options, job))?;
        let targets = match dataset.targets {
            Targets::None => py.None(),
            Targets::Classes { names, codes } => (names, codes.into_pyarray(py)).into_py_any(py)?,
            Targets::Numbers(numbers) => numbers.into_pyarray(py).into_py_any(py)?,
        };
        Ok((collection_parts(py, dataset.series), targets))
    }

    #[pyfunction]
    fn write_ts_rows<'py>(
        py: Python<'py>,
        series: CollectionArg<'py>,
        targets: Vec<PyBackedStr>,
    ) -> PyResult<Bound<'py, PyArray1<u8>>> {
        let series = series.view()?;
        let text =
            Run::SERIAL.detached(py, |job| tsrust_data::write_ts_rows(series, &targets, job));
        Ok(text?.into_pyarray(py))
    }

    fn rounding(exact: bool) -> Rounding {
        if exact { Rounding::Keep } else { Rounding::Ignore }
    }

    #[pyfunction]
    #[pyo3(signature = (series, run, exact = false))]
    fn channel_moments(
        py: Python<'_>,
        series: CollectionArg<'_>,
        run: Run,
        exact: bool,
    ) -> PyResult<Vec<(f64, f64)>> {
        let series = series.view()?;
        run.detached(py, |job| tsrust_data::channel_moments(series, rounding(exact), job))
    }

    #[pyfunction]
    #[pyo3(signature = (series, run, exact = false))]
    fn channel_extremes(
        py: Python<'_>,
        series: CollectionArg<'_>,
        run: Run,
        exact: bool,
    ) -> PyResult<Vec<(f64, f64)>> {
        let series = series.view()?;
        run.detached(py, |job| tsrust_data::channel_extremes(series, rounding(exact), job))
    }

    #[pyclass(frozen)]
    struct Transform(tsrust_data::Transform);

    #[pymethods]
    impl Transform {
        #[staticmethod]
        #[pyo3(signature = (moments, exact = false))]
        fn standardize(moments: Option<Vec<(f64, f64)>>, exact: bool) -> Self {
            Self(moments.map_or(tsrust_data::Transform::Standardize(rounding(exact)), |moments| {
                let scalings = moments.iter().map(|&(mean, scale)| Scaling::standard(mean, scale));
                tsrust_data::Transform::Scale(scalings.collect(), (0.0, 1.0))
            }))
        }

        #[staticmethod]
        fn min_max(extremes: Option<Vec<(f64, f64)>>, range: (f64, f64), exact: bool) -> Self {
            Self(extremes.map_or(
                tsrust_data::Transform::MinMax(range, rounding(exact)),
                |extremes| {
                    let scalings = extremes.iter().map(|&(min, max)| Scaling::between(min, max));
                    tsrust_data::Transform::Scale(scalings.collect(), range)
                },
            ))
        }

        #[staticmethod]
        fn resample(n_timepoints: usize) -> Self {
            Self(tsrust_data::Transform::Resample(n_timepoints))
        }

        #[staticmethod]
        fn fill_gaps() -> Self {
            Self(tsrust_data::Transform::FillGaps)
        }

        #[staticmethod]
        fn differences(order: usize, exact: bool) -> Self {
            Self(tsrust_data::Transform::Differences(order, rounding(exact)))
        }

        #[staticmethod]
        fn periodogram(center: bool) -> Self {
            Self(tsrust_data::Transform::Periodogram { center })
        }

        fn apply<'py>(
            &self,
            py: Python<'py>,
            series: CollectionArg<'py>,
            run: Run,
        ) -> PyResult<CollectionParts<'py>> {
            let series = series.view()?;
            let offsets = self.0.offsets(series).map_err(to_python)?;
            // NumPy asks for huge pages, and small ones would take longer to map than to fill.
            let values =
                PyArray1::zeros(py, offsets[series.n_cases()] * series.n_channels(), false);
            let mut borrowed = values.readwrite();
            let out = borrowed.as_slice_mut()?;
            run.detached(py, |job| self.0.apply(series, out, job))?;
            let offsets = PyArray1::from_iter(py, offsets.into_iter().map(usize::cast_signed));
            Ok((values, offsets, series.n_channels()))
        }
    }
}
