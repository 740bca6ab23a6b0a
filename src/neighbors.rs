//! Neighbour search and window learning.

#[pyo3::pymodule(submodule)]
pub mod neighbors {
    use numpy::{Element, PyArray1, PyReadonlyArray1};
    use pyo3::prelude::*;
    use tsrust_core::memory;
    use tsrust_distance::search::{self, Interest, Neighbor, Request, WindowGrid};

    use crate::arrays::CollectionArg;
    use crate::error::to_python;
    use crate::job::Run;
    use crate::warping::WarpingArg;

    type Indices<'py> = Bound<'py, PyArray1<isize>>;
    /// The distances and the cases of neighbours, flat.
    type Found<'py> = (Bound<'py, PyArray1<f64>>, Indices<'py>);

    #[pyclass(frozen, module = "tsrust._native.neighbors")]
    struct Index(search::Index);

    #[pymethods]
    impl Index {
        #[new]
        fn new(py: Python<'_>, training: CollectionArg<'_>, run: Run) -> PyResult<Self> {
            let training = training.view()?;
            run.detached(py, |job| search::Index::new(training, job)).map(Self)
        }

        fn search<'py>(
            &self,
            py: Python<'py>,
            training: CollectionArg<'_>,
            queries: CollectionArg<'_>,
            request: (usize, WarpingArg, bool),
            run: Run,
        ) -> PyResult<Found<'py>> {
            let (training, queries) = (training.view()?, queries.view()?);
            let (k, warping, with_distances) = request;
            let request = &Request { k, warping: warping.warping()?, with_distances };
            let found = run.detached(py, |job| self.0.search(training, queries, request, job))?;
            to_arrays(py, found.iter())
        }

        /// The neighbours in every run of windows, and the number of windows that each covers.
        fn leave_one_out<'py>(
            &self,
            py: Python<'py>,
            training: CollectionArg<'_>,
            cases: (usize, usize),
            settings: (usize, WarpingArg, usize),
            labels: Option<PyReadonlyArray1<'_, isize>>,
            run: Run,
        ) -> PyResult<(Found<'py>, Indices<'py>)> {
            let training = training.view()?;
            let interest = match &labels {
                Some(labels) => Interest::Labels(bytemuck::cast_slice(labels.as_slice()?)),
                None => Interest::Distances,
            };
            let ((start, stop), (k, warping, n_steps)) = (cases, settings);
            let grid = &WindowGrid { k, warping: warping.warping()?, n_steps, interest };
            let found =
                run.detached(py, |job| self.0.leave_one_out(training, start..stop, grid, job))?;
            let runs = found.iter().flatten();
            let n_windows = runs.clone().map(|one| one.n_windows.cast_signed());
            let neighbors = runs.flat_map(|one| &one.neighbors);
            Ok((to_arrays(py, neighbors)?, to_array(py, n_windows)?))
        }
    }

    fn to_arrays<'py, 'a>(
        py: Python<'py>,
        neighbors: impl Iterator<Item = &'a Neighbor> + Clone,
    ) -> PyResult<Found<'py>> {
        let distances = neighbors.clone().map(|neighbor| neighbor.distance);
        let cases = neighbors.map(|neighbor| neighbor.case.cast_signed());
        Ok((to_array(py, distances)?, to_array(py, cases)?))
    }

    fn to_array<T: Element>(
        py: Python<'_>,
        items: impl Iterator<Item = T> + Clone,
    ) -> PyResult<Bound<'_, PyArray1<T>>> {
        let mut values = memory::with_capacity(&[items.clone().count()]).map_err(to_python)?;
        values.extend(items);
        Ok(PyArray1::from_vec(py, values))
    }
}
