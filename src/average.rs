//! Averages of series.

#[pyo3::pymodule(submodule)]
pub mod average {
    use numpy::PyReadonlyArray1;
    use pyo3::prelude::*;
    use tsrust_distance::Groups;

    use crate::arrays::{CollectionArg, CollectionParts, collection_parts};
    use crate::job::Run;
    use crate::warping::WarpingArg;

    /// `groups` is the series, their weights, and the bounds of the groups among them.
    #[pyfunction]
    fn averages<'py>(
        py: Python<'py>,
        groups: (CollectionArg<'_>, PyReadonlyArray1<'_, f64>, PyReadonlyArray1<'_, isize>),
        starts: CollectionArg<'_>,
        warping: WarpingArg,
        max_rounds: usize,
        run: Run,
    ) -> PyResult<CollectionParts<'py>> {
        let (series, weights, bounds) = &groups;
        let bounds = bytemuck::cast_slice(bounds.as_slice()?);
        let groups = Groups { series: series.view()?, weights: weights.as_slice()?, bounds };
        let (starts, warping) = (starts.view()?, warping.warping()?);
        let found = run.detached(py, |job| {
            tsrust_distance::averages(groups, starts, &warping, max_rounds, job)
        })?;
        Ok(collection_parts(py, found))
    }
}
