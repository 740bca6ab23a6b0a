//! The catch22 features. Python names them by their positions in catch24, one byte each.

#[pyo3::pymodule(submodule)]
pub mod catch22 {
    use numpy::{IntoPyArray, PyArray1, PyReadonlyArrayDyn, PyReadwriteArrayDyn};
    use pyo3::exceptions::PyValueError;
    use pyo3::prelude::*;
    use tsrust_catch22::{Feature, Transform};
    use tsrust_core::Collection;

    use crate::arrays::{self, CollectionArg};
    use crate::error::to_python;
    use crate::job::Run;

    fn features_at(positions: &[u8]) -> PyResult<Vec<Feature>> {
        let feature = |&position| Feature::CATCH24.get(usize::from(position)).copied();
        let features = positions.iter().map(feature).collect::<Option<_>>();
        features.ok_or_else(|| PyValueError::new_err("catch24 has only 24 features"))
    }

    #[pyfunction]
    fn short_names() -> [&'static str; 24] {
        Feature::CATCH24.map(Feature::short_name)
    }

    #[pyfunction]
    fn position(name: &str) -> PyResult<u8> {
        name.parse::<Feature>().map(|feature| feature as u8).map_err(to_python)
    }

    #[pyfunction]
    fn write_table(
        py: Python<'_>,
        series: CollectionArg<'_>,
        positions: &[u8],
        mask_nans: bool,
        mut table: PyReadwriteArrayDyn<'_, f64>,
        run: Run,
    ) -> PyResult<()> {
        let transform = Transform { features: &features_at(positions)?, mask_nans };
        let (series, table) = (series.view()?, table.as_slice_mut()?);
        run.detached(py, |job| transform.write(series, table, job))
    }

    #[pyfunction]
    fn of_one<'py>(
        py: Python<'py>,
        x: PyReadonlyArrayDyn<'_, f64>,
        positions: &[u8],
        mask_nans: bool,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let transform = Transform { features: &features_at(positions)?, mask_nans };
        let x = arrays::series(&x, "X")?;
        let offsets = [0, x.n_timepoints()];
        let series =
            Collection::with_any_values(x.values(), &offsets, x.n_channels()).map_err(to_python)?;
        let mut row = vec![0.0; x.n_channels() * positions.len()];
        Run::SERIAL.detached(py, |job| transform.write(series, &mut row, job))?;
        Ok(row.into_pyarray(py))
    }
}
