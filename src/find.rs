//! A pattern in a long series.

#[pyo3::pymodule(submodule)]
pub mod find {
    use numpy::{Element, PyArray1, PyReadonlyArray1};
    use pyo3::prelude::*;
    use tsrust_core::memory;
    use tsrust_distance::find::{self, Form, Match, Search};

    use crate::arrays::CollectionArg;
    use crate::error::to_python;
    use crate::job::Run;
    use crate::warping::BandArg;

    type Indices<'py> = Bound<'py, PyArray1<isize>>;
    /// The starts, ends and distances of matches.
    type Matches<'py> = (Indices<'py>, Indices<'py>, Bound<'py, PyArray1<f64>>);

    /// `query` and `series` hold one case each. With a band, a match is as long as the query.
    #[pyfunction]
    fn candidates<'py>(
        py: Python<'py>,
        query: CollectionArg<'_>,
        series: CollectionArg<'_>,
        share: (usize, usize),
        settings: (usize, f64, Option<BandArg>, bool),
        run: Run,
    ) -> PyResult<Matches<'py>> {
        let (query, series) = (query.view()?.series(0), series.view()?.series(0));
        let (k, max_distance, band, standardize) = settings;
        let form = match band {
            Some(band) => Form::QueryLength { band: band.band()?, standardize },
            None => Form::AnyLength,
        };
        let search = Search { query, series, form, k, max_distance };
        to_arrays(py, &run.detached(py, |job| search.candidates(share.0..share.1, job))?)
    }

    #[pyfunction]
    fn choose<'py>(
        py: Python<'py>,
        starts: PyReadonlyArray1<'_, isize>,
        ends: PyReadonlyArray1<'_, isize>,
        distances: PyReadonlyArray1<'_, f64>,
        k: usize,
    ) -> PyResult<Matches<'py>> {
        let fields = starts.as_slice()?.iter().zip(ends.as_slice()?).zip(distances.as_slice()?);
        let candidates = fields.map(|((start, end), &distance)| Match {
            start: start.cast_unsigned(),
            end: end.cast_unsigned(),
            distance,
        });
        let mut candidates = memory::collect(candidates).map_err(to_python)?;
        to_arrays(py, &py.detach(|| find::choose(&mut candidates, k)).map_err(to_python)?)
    }

    fn to_arrays<'py>(py: Python<'py>, matches: &[Match]) -> PyResult<Matches<'py>> {
        Ok((
            to_array(py, matches, |one| one.start.cast_signed())?,
            to_array(py, matches, |one| one.end.cast_signed())?,
            to_array(py, matches, |one| one.distance)?,
        ))
    }

    fn to_array<'py, T: Element>(
        py: Python<'py>,
        matches: &[Match],
        field: impl Fn(&Match) -> T,
    ) -> PyResult<Bound<'py, PyArray1<T>>> {
        Ok(PyArray1::from_vec(py, memory::collect(matches.iter().map(field)).map_err(to_python)?))
    }
}
