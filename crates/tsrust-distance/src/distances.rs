//! The matrix of distances.

use tsrust_core::lanes::Lanes;
use tsrust_core::{Collection, Job, dispatch};

use crate::batch::Batch;
use crate::lanes::{GROUP, Group, LaneKernel, suits_groups};
use crate::matrix::{LANES, Measure, fill};
use crate::metric::Total;
use crate::pair::PairKernel;
use crate::{Diagonals, Error, Warping, scale};

/// Fills `out`, row after row, with the distance from each series of `rows` to each of
/// `columns`. Without `columns` they are the rows, and half the matrix is computed.
///
/// Progress is counted in entries of the matrix.
///
/// ```
/// use tsrust_core::{CollectionBuf, Job};
/// use tsrust_distance::{Warping, distance_matrix};
///
/// let series = CollectionBuf::from_series(1, [&[1.0, 2.0, 3.0][..], &[1.0, 2.0]])?;
/// let mut distances = [f64::NAN; 4];
/// distance_matrix(series.view(), None, &Warping::default(), &mut distances, &Job::new(2))?;
/// assert_eq!(distances, [0.0, 1.0, 1.0, 0.0]);
/// # Ok::<(), tsrust_distance::Error>(())
/// ```
///
/// # Errors
/// If the series do not suit each other or the metric, `out` has another size, a distance is out
/// of range, or the job is cancelled.
pub fn distance_matrix(
    rows: Collection<'_>,
    columns: Option<Collection<'_>>,
    warping: &Warping,
    out: &mut [f64],
    job: &Job<'_>,
) -> Result<(), Error> {
    fill(warping, rows, columns, out, job)
}

impl Measure for Warping {
    type Side<'a> = Collection<'a>;
    type Scratch = (PairKernel, LaneKernel, Group);

    fn series<'a>(side: Self::Side<'a>) -> Collection<'a> {
        side
    }

    fn diagonals(&self, n_rows: usize, n_columns: usize) -> Diagonals {
        self.band.diagonals(n_rows, n_columns)
    }

    fn of_self(&self, (side, case): (Collection<'_>, usize)) -> Result<f64, Error> {
        self.metric.check(side.n_channels(), side.series(case).n_timepoints())?;
        Ok(0.0)
    }

    fn of_pair(
        &self,
        (pair, ..): &mut Self::Scratch,
        (queries, query): (Collection<'_>, usize),
        (candidates, candidate): (Collection<'_>, usize),
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        pair.distance(queries.series(query), candidates.series(candidate), self, job)
    }

    fn of_batch(
        &self,
        (_, lanes, _): &mut Self::Scratch,
        (queries, query): (Collection<'_>, usize),
        _: (Collection<'_>, &[usize]),
        batch: &Batch,
        job: &Job<'_>,
    ) -> Result<[f64; LANES], Error> {
        lanes.distances(queries.series(query), batch, self, job)
    }

    fn suits_groups(&self, n_channels: usize, longest: usize) -> bool {
        suits_groups(self, n_channels, longest) && self.metric.traits().total == Total::Squares
    }

    fn of_group(
        &self,
        (_, lanes, group): &mut Self::Scratch,
        (queries, cases): (Collection<'_>, &[usize]),
        batch: &Batch,
        values: &mut [Lanes<f64>; GROUP],
        job: &Job<'_>,
    ) -> Result<(), Error> {
        self.metric.check(batch.n_channels(), batch.longest())?;
        group
            .refill(cases.iter().map(|&case| queries.series(case).values()), batch.n_channels())?;
        group.totals(batch, self, values, job)?;
        dispatch!(simd => {
            for (values, &case) in values.iter_mut().zip(cases) {
                *values = match scale::roots_if_safe(simd, values, batch.lengths().len()) {
                    Some(roots) => roots,
                    None => Lanes(lanes.distances(queries.series(case), batch, self, job)?),
                };
            }
            Ok(())
        })
    }
}
