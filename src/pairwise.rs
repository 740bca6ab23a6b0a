//! Distances and GAK, for one pair and for matrices.

use numpy::{PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tsrust_distance::gak::{Form, Gak, Lags};

use crate::error::to_python;

/// A `tsrust._gak.kernel.Kernel`: sigma, triangular, taper, normalize and log.
#[derive(FromPyObject)]
struct KernelArg(f64, usize, bool, bool, bool);

impl KernelArg {
    fn gak(&self) -> PyResult<Gak> {
        let &Self(sigma, triangular, taper, normalize, log) = self;
        Gak::new(sigma, Lags::from_triangular(triangular, taper), Form { normalize, log })
            .map_err(to_python)
    }
}

fn entries<'a>(out: &'a mut PyReadwriteArray2<'_, f64>) -> PyResult<&'a mut [f64]> {
    if !out.is_c_contiguous() {
        return Err(PyValueError::new_err("out must be in C order"));
    }
    Ok(out.as_slice_mut()?)
}

#[pyo3::pymodule(submodule)]
pub mod pairwise {
    use numpy::ndarray::Array2;
    use numpy::{
        IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArrayDyn, PyReadwriteArray2,
    };
    use pyo3::prelude::*;
    use tsrust_distance::gak::suggest_sigma;
    use tsrust_distance::pair::PairKernel;

    use super::{KernelArg, entries};
    use crate::arrays::{CollectionArg, series_pair};
    use crate::error::to_python;
    use crate::job::Run;
    use crate::warping::WarpingArg;

    #[pyfunction]
    fn distance(
        x: PyReadonlyArrayDyn<'_, f64>,
        y: PyReadonlyArrayDyn<'_, f64>,
        warping: WarpingArg,
    ) -> PyResult<f64> {
        let (py, (x, y)) = (x.py(), series_pair(&x, &y)?);
        let warping = warping.warping()?;
        Run::SERIAL.detached(py, |job| PairKernel::default().distance(x, y, &warping, job))
    }

    #[pyfunction]
    fn distance_path<'py>(
        x: PyReadonlyArrayDyn<'py, f64>,
        y: PyReadonlyArrayDyn<'py, f64>,
        warping: WarpingArg,
    ) -> PyResult<(Bound<'py, PyArray2<isize>>, f64)> {
        let (py, (x, y), warping) = (x.py(), series_pair(&x, &y)?, warping.warping()?);
        let alignment =
            Run::SERIAL.detached(py, |job| PairKernel::default().path(x, y, &warping, job))?;
        let path = Array2::from(bytemuck::cast_vec::<_, [isize; 2]>(alignment.path));
        Ok((path.into_pyarray(py), alignment.distance))
    }

    #[pyfunction]
    fn distance_matrix(
        rows: CollectionArg<'_>,
        columns: Option<CollectionArg<'_>>,
        mut out: PyReadwriteArray2<'_, f64>,
        run: Run,
        warping: WarpingArg,
    ) -> PyResult<()> {
        let (rows, columns) =
            (rows.view()?, columns.as_ref().map(CollectionArg::view).transpose()?);
        let (py, out) = (out.py(), entries(&mut out)?);
        let warping = warping.warping()?;
        run.detached(py, |job| tsrust_distance::distance_matrix(rows, columns, &warping, out, job))
    }

    #[pyfunction]
    fn gak(
        x: PyReadonlyArrayDyn<'_, f64>,
        y: PyReadonlyArrayDyn<'_, f64>,
        kernel: KernelArg,
    ) -> PyResult<f64> {
        let (py, (x, y), gak) = (x.py(), series_pair(&x, &y)?, kernel.gak()?);
        Run::SERIAL.detached(py, |job| gak.value(x, y, job))
    }

    /// `known` is the result of `gak_self_kernels` for the columns.
    #[pyfunction]
    #[pyo3(signature = (rows, columns, out, run, kernel, known=None))]
    fn gak_matrix(
        rows: CollectionArg<'_>,
        columns: Option<CollectionArg<'_>>,
        mut out: PyReadwriteArray2<'_, f64>,
        run: Run,
        kernel: KernelArg,
        known: Option<PyReadonlyArray1<'_, f64>>,
    ) -> PyResult<()> {
        let (rows, columns) =
            (rows.view()?, columns.as_ref().map(CollectionArg::view).transpose()?);
        let known = known.as_ref().map(PyReadonlyArray1::as_slice).transpose()?;
        let (py, out, gak) = (out.py(), entries(&mut out)?, kernel.gak()?);
        run.detached(py, |job| {
            let columns = columns.map(|columns| gak.prepare(columns, known, job)).transpose()?;
            gak.matrix(&gak.prepare(rows, None, job)?, columns.as_ref(), out, job)
        })
    }

    #[pyfunction]
    fn gak_self_kernels<'py>(
        py: Python<'py>,
        series: CollectionArg<'_>,
        run: Run,
        kernel: KernelArg,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (series, gak) = (series.view()?, kernel.gak()?);
        let prepared = run.detached(py, |job| gak.prepare(series, None, job))?;
        Ok(prepared.into_self_kernels().into_pyarray(py))
    }

    #[pyfunction]
    fn gak_sigma(py: Python<'_>, series: CollectionArg<'_>) -> PyResult<f64> {
        let series = series.view()?;
        py.detach(|| suggest_sigma(series)).map_err(to_python)
    }

    #[pyfunction]
    fn content_ranks<'py>(
        py: Python<'py>,
        series: CollectionArg<'_>,
    ) -> PyResult<Bound<'py, PyArray1<isize>>> {
        let series = series.view()?;
        let ranks = py.detach(|| tsrust_distance::gak::content_ranks(series)).map_err(to_python)?;
        Ok(PyArray1::from_iter(py, ranks.into_iter().map(usize::cast_signed)))
    }
}
