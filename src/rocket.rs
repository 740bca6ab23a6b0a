//! MiniRocket, MultiRocket and Hydra, and the linear model on their features.

#[pyo3::pymodule(submodule)]
pub mod rocket {
    use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadwriteArray2};
    use pyo3::prelude::*;
    use tsrust_rocket::{Kernels, Scaler, Unit};

    use crate::arrays::CollectionArg;
    use crate::error::to_python;
    use crate::job::Run;

    type Array<'py, T> = Bound<'py, PyArray1<T>>;
    /// The four lists of integers in [`Kernels`], and its values.
    type KernelsArg<'py> = ([PyReadonlyArray1<'py, isize>; 4], PyReadonlyArray1<'py, f32>);
    type KernelsParts<'py> = ([Array<'py, isize>; 4], Array<'py, f32>);

    #[pyclass(frozen)]
    struct Transform(tsrust_rocket::Transform);

    #[pymethods]
    impl Transform {
        #[new]
        fn new(method: &str, units: Vec<[f64; 2]>, kernels: Vec<KernelsArg<'_>>) -> PyResult<Self> {
            let units = units.into_iter().map(|[level, scale]| Unit { level, scale }).collect();
            let kernels = kernels.into_iter().map(|(integers, values)| {
                // A negative number becomes a huge one, which the transform refuses.
                let [dilations, group_sizes, channel_counts, channels] = integers
                    .map(|list| list.as_array().iter().map(|n| n.cast_unsigned()).collect());
                let values = values.as_array().to_vec();
                Kernels { dilations, group_sizes, channel_counts, channels, values }
            });
            let method = method.parse().map_err(to_python)?;
            tsrust_rocket::Transform::new(method, units, kernels.collect())
                .map(Self)
                .map_err(to_python)
        }

        #[getter]
        fn n_features(&self) -> usize {
            self.0.n_features()
        }
    }

    /// The arguments of `Transform`, but for the method.
    #[pyfunction]
    fn fit<'py>(
        py: Python<'py>,
        method: &str,
        sizes: [usize; 2],
        series: CollectionArg<'_>,
        seed: u64,
        run: Run,
    ) -> PyResult<(Vec<[f64; 2]>, Vec<KernelsParts<'py>>)> {
        let (method, series) = (method.parse().map_err(to_python)?, series.view()?);
        let [n_kernels, n_groups] = sizes;
        let transform = run.detached(py, |job| {
            tsrust_rocket::Transform::fit(method, n_kernels, n_groups, series, seed, job)
        })?;
        let kernels = transform.kernels().map(|own| {
            let integers = [&own.dilations, &own.group_sizes, &own.channel_counts, &own.channels]
                .map(|list| PyArray1::from_slice(py, bytemuck::cast_slice(list)));
            (integers, PyArray1::from_slice(py, &own.values))
        });
        let units = transform.units().iter().map(|unit| [unit.level, unit.scale]);
        Ok((units.collect(), kernels.collect()))
    }

    fn borrowed<'a>(transforms: &'a [Bound<'_, Transform>]) -> Vec<&'a tsrust_rocket::Transform> {
        transforms.iter().map(|transform| &transform.get().0).collect()
    }

    #[pyfunction]
    fn write_features(
        transforms: Vec<Bound<'_, Transform>>,
        series: CollectionArg<'_>,
        mut table: PyReadwriteArray2<'_, f32>,
        run: Run,
    ) -> PyResult<()> {
        let (transforms, series) = (borrowed(&transforms), series.view()?);
        let (py, table) = (table.py(), table.as_slice_mut()?);
        run.detached(py, |job| tsrust_rocket::write_features(&transforms, series, table, job))
    }

    /// Standardises the table, and returns the center and the gain of each column.
    #[pyfunction]
    fn fit_and_standardize<'py>(
        transforms: Vec<Bound<'py, Transform>>,
        mut table: PyReadwriteArray2<'py, f32>,
        run: Run,
    ) -> PyResult<(Array<'py, f32>, Array<'py, f32>)> {
        let (py, transforms, table) = (table.py(), borrowed(&transforms), table.as_slice_mut()?);
        let (centers, gains) =
            run.detached(py, |job| Scaler::fit_and_apply(&transforms, table, job))?;
        Ok((centers.into_pyarray(py), gains.into_pyarray(py)))
    }

    #[pyfunction]
    fn standardize(
        transforms: Vec<Bound<'_, Transform>>,
        centers: PyReadonlyArray1<'_, f32>,
        gains: PyReadonlyArray1<'_, f32>,
        mut table: PyReadwriteArray2<'_, f32>,
        run: Run,
    ) -> PyResult<()> {
        let transforms = borrowed(&transforms);
        let scaler = Scaler::new(&transforms, centers.as_slice()?, gains.as_slice()?);
        let (py, table) = (table.py(), table.as_slice_mut()?);
        run.detached(py, |job| scaler?.apply(table, job))
    }

    /// The arrays are in C order.
    #[pyfunction]
    fn write_scores(
        transforms: Vec<Bound<'_, Transform>>,
        centers: PyReadonlyArray1<'_, f32>,
        gains: PyReadonlyArray1<'_, f32>,
        coefficients: numpy::PyReadonlyArray2<'_, f32>,
        series: CollectionArg<'_>,
        mut scores: PyReadwriteArray2<'_, f64>,
        run: Run,
    ) -> PyResult<()> {
        let transforms = borrowed(&transforms);
        let scaler = Scaler::new(&transforms, centers.as_slice()?, gains.as_slice()?);
        let (coefficients, series) = (coefficients.as_slice()?, series.view()?);
        let (py, scores) = (scores.py(), scores.as_slice_mut()?);
        run.detached(py, |job| {
            tsrust_rocket::write_scores(scaler?, coefficients, series, scores, job)
        })
    }
}
