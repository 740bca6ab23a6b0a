//! The matrix of distances.

use tsrust_core::lanes::Float;
use tsrust_core::{Collection, Job, dispatch};

use crate::batch::Batch;
use crate::lanes::{GROUP, Group, GroupKernel, LaneKernel, SMALLEST_GROUP, suits_groups};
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

#[derive(Default)]
pub(crate) struct Scratch {
    pair: PairKernel,
    lanes: LaneKernel,
    kernel: GroupKernel,
    /// The queries of the last tile, with their cases. The next batch often meets the same ones.
    groups: Vec<(Vec<usize>, Group)>,
}

impl Measure for Warping {
    type Side<'a> = Collection<'a>;
    type Scratch = Scratch;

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
        Scratch { pair, .. }: &mut Scratch,
        (queries, query): (Collection<'_>, usize),
        (candidates, candidate): (Collection<'_>, usize),
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        pair.distance(queries.series(query), candidates.series(candidate), self, job)
    }

    fn of_batch(
        &self,
        Scratch { lanes, .. }: &mut Scratch,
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

    fn in_groups(
        &self,
        Scratch { lanes, kernel, groups, .. }: &mut Scratch,
        (queries, cases): (Collection<'_>, &[usize]),
        batch: &Batch,
        mut store: impl FnMut(usize, &[f64; LANES]),
        job: &Job<'_>,
    ) -> Result<usize, Error> {
        self.metric.check(batch.n_channels(), batch.longest())?;
        let n_groups = (cases.len() + GROUP - SMALLEST_GROUP) / GROUP;
        groups.resize_with(groups.len().max(n_groups), Default::default);
        let mut totals = [0.0.in_every_lane(); GROUP];
        for (cases, (members, group)) in cases.chunks(GROUP).zip(&mut groups[..n_groups]) {
            if !members.iter().eq(cases) {
                let values = cases.iter().map(|&case| queries.series(case).values());
                group.refill(values, batch.n_channels())?;
                cases.clone_into(members);
            }
            kernel.totals(group, batch, &self.metric, self.band, &mut totals, job)?;
            dispatch!(simd => {
                for (totals, &case) in totals.iter().zip(cases) {
                    match scale::roots_if_safe(simd, totals, batch.lengths().len()) {
                        Some(roots) => store(case, &roots.0),
                        None => store(case, &lanes.distances(queries.series(case), batch, self, job)?),
                    }
                }
                Ok::<_, Error>(())
            })?;
        }
        Ok(cases.len().min(n_groups * GROUP))
    }
}
