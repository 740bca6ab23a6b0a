//! Support vector machines on a kernel matrix. All arrays are in C order.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use tsrust_distance::gak::svm::Targets;

/// The size of each class; or the targets of a regressor, and epsilon.
#[derive(FromPyObject)]
enum TargetsArg<'py> {
    Classes(PyReadonlyArray1<'py, isize>),
    Values(PyReadonlyArray1<'py, f64>, f64),
}

impl TargetsArg<'_> {
    fn targets(&self) -> PyResult<Targets<'_>> {
        Ok(match self {
            Self::Classes(sizes) => Targets::Classes(bytemuck::cast_slice(sizes.as_slice()?)),
            Self::Values(values, epsilon) => Targets::Values(values.as_slice()?, *epsilon),
        })
    }
}

#[pyo3::pymodule(submodule)]
pub mod svm {
    use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2};
    use pyo3::prelude::*;
    use tsrust_distance::gak::svm::{Solution, Svm, Training};

    use super::TargetsArg;
    use crate::error::to_python;
    use crate::job::Run;

    type Floats<'py> = Bound<'py, PyArray1<f64>>;

    #[pyfunction]
    fn solve<'py>(
        gram: PyReadonlyArray2<'py, f64>,
        weights: PyReadonlyArray1<'py, f64>,
        targets: TargetsArg<'py>,
        cost: f64,
        run: Run,
    ) -> PyResult<(Floats<'py>, Floats<'py>, bool)> {
        let (py, gram, weights) = (gram.py(), gram.as_slice()?, weights.as_slice()?);
        let training = Training::new(gram, weights, targets.targets()?).map_err(to_python)?;
        let Solution { coefficients, intercepts, converged } =
            run.detached(py, |job| training.solve(cost, job))?;
        Ok((coefficients.into_pyarray(py), intercepts.into_pyarray(py), converged))
    }

    #[pyfunction]
    fn cross_validate<'py>(
        gram: PyReadonlyArray2<'py, f64>,
        weights: PyReadonlyArray1<'py, f64>,
        targets: TargetsArg<'py>,
        costs: Vec<f64>,
        folds: PyReadonlyArray1<'py, isize>,
        n_folds: usize,
        run: Run,
    ) -> PyResult<Floats<'py>> {
        let (py, gram, weights) = (gram.py(), gram.as_slice()?, weights.as_slice()?);
        let training = Training::new(gram, weights, targets.targets()?).map_err(to_python)?;
        let folds = bytemuck::cast_slice(folds.as_slice()?);
        let held_out = run.detached(py, |job| training.cross_validate(&costs, folds, n_folds, job));
        Ok(held_out?.into_pyarray(py))
    }

    #[pyfunction]
    fn score(
        kernel: PyReadonlyArray2<'_, f64>,
        class_sizes: PyReadonlyArray1<'_, isize>,
        coefficients: PyReadonlyArray2<'_, f64>,
        intercepts: PyReadonlyArray1<'_, f64>,
        mut out: PyReadwriteArray2<'_, f64>,
    ) -> PyResult<()> {
        let class_sizes = bytemuck::cast_slice(class_sizes.as_slice()?);
        let svm = Svm::new(class_sizes, coefficients.as_slice()?, intercepts.as_slice()?);
        let (py, kernel, out) = (out.py(), kernel.as_slice()?, out.as_slice_mut()?);
        py.detach(|| svm?.score(kernel, out)).map_err(to_python)
    }
}
