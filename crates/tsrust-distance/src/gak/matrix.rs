//! Kernel matrices, and the self-kernels that they need.

use std::borrow::Cow;

use tsrust_core::{Collection, CollectionBuf, Job, memory};

use super::kernel::Gak;
use super::lanes::LaneGak;
use super::pair::PairGak;
use super::prefix::Scaled;
use crate::batch::Batch;
use crate::matrix::{self, LANES, Measure};
use crate::{Diagonals, Error};

/// About a tenth of a millisecond of self-kernels.
const CELLS_PER_TASK: usize = 1 << 17;

/// Series with their self-kernels, which serve every matrix of one bandwidth and band.
///
/// ```
/// use tsrust_core::{CollectionBuf, Job};
/// use tsrust_distance::gak::{Form, Gak, Lags};
///
/// let (gak, job) = (Gak::new(1.0, Lags::All, Form::default())?, Job::new(2));
/// let series = CollectionBuf::from_series(1, [&[1.0, 2.0, 3.0][..], &[1.0, 2.0]])?;
/// let mut gram = [f64::NAN; 4];
/// gak.matrix(&gak.prepare(series.view(), None, &job)?, None, &mut gram, &job)?;
/// assert!(gram[0] == 1.0 && gram[1] < 1.0 && gram[1] == gram[2]);
/// # Ok::<(), tsrust_distance::Error>(())
/// ```
#[derive(Debug)]
pub struct Prepared<'a> {
    given: Collection<'a>,
    rescaled: Option<CollectionBuf>,
    /// The record of each series, as [`Scaled`] describes it.
    records: Cow<'a, [f64]>,
    starts: Vec<usize>,
}

impl Prepared<'_> {
    /// The self-kernels, in a form that [`Gak::prepare`] takes back.
    pub fn into_self_kernels(self) -> Vec<f64> {
        self.records.into_owned()
    }

    fn series(&self) -> Collection<'_> {
        self.rescaled.as_ref().map_or(self.given, CollectionBuf::view)
    }

    #[inline]
    fn scaled(&self, case: usize) -> Scaled<'_> {
        let record = &self.records[self.starts[case]..self.starts[case + 1]];
        Scaled { series: self.series().series(case), record }
    }
}

impl Gak {
    /// Computes the self-kernels of `series`, unless they are `known` from an earlier call.
    ///
    /// # Errors
    /// If the values are out of scale, `known` has the wrong size, or the job is cancelled.
    pub fn prepare<'a>(
        &self,
        series: Collection<'a>,
        known: Option<&'a [f64]>,
        job: &Job<'_>,
    ) -> Result<Prepared<'a>, Error> {
        let rescaled = self.rescale(series.values())?.map(|values| {
            CollectionBuf::from_parts(
                values,
                offsets(series, |length| length)?,
                series.n_channels(),
            )
        });
        let (rescaled, starts) = (rescaled.transpose()?, offsets(series, Scaled::record_size)?);
        let records = match known {
            Some(known) if known.len() == starts[series.n_cases()] => known.into(),
            Some(_) => return Err(Error::ForeignSelfKernels),
            None => {
                self.records(rescaled.as_ref().map_or(series, CollectionBuf::view), job)?.into()
            }
        };
        Ok(Prepared { given: series, rescaled, records, starts })
    }

    /// Fills `out`, row after row, with the kernel of each series of `rows` and each of `columns`.
    /// Without `columns` they are the rows, and half the matrix is computed.
    ///
    /// Progress is counted in entries of the matrix.
    ///
    /// # Errors
    /// If the channel counts differ, `out` has another size, a value is out of range, or the job is
    /// cancelled.
    pub fn matrix(
        &self,
        rows: &Prepared<'_>,
        columns: Option<&Prepared<'_>>,
        out: &mut [f64],
        job: &Job<'_>,
    ) -> Result<(), Error> {
        matrix::fill(self, rows, columns, out, job)
    }

    fn records(&self, series: Collection<'_>, job: &Job<'_>) -> Result<Vec<f64>, Error> {
        let longest = series.lengths().max().unwrap_or(1) + LANES;
        let cells = longest.saturating_mul(longest).saturating_mul(series.n_channels());
        let per_task = CELLS_PER_TASK.div_ceil(cells);
        let tasks = (0..series.n_cases()).step_by(per_task);
        let records = job.map(tasks, PairGak::default, |pair, first| {
            let mut records = Vec::new();
            for one in series.slice(first..series.n_cases().min(first + per_task)).iter() {
                pair.push_record(self.local, one, &mut records, job)?;
            }
            Ok::<_, Error>(records)
        })?;
        let mut joined = memory::with_capacity(&[records.iter().map(Vec::len).sum()])?;
        joined.extend(records.into_iter().flatten());
        Ok(joined)
    }
}

/// Where each series' part of a buffer starts, and where the last ends, given its `size` by length.
fn offsets(
    series: Collection<'_>,
    size: impl Fn(usize) -> usize,
) -> Result<Vec<usize>, tsrust_core::Error> {
    let mut offsets = memory::zeros(&[series.n_cases() + 1])?;
    for (case, length) in series.lengths().enumerate() {
        offsets[case + 1] = offsets[case] + size(length);
    }
    Ok(offsets)
}

#[derive(Default)]
pub(crate) struct Scratch {
    pair: PairGak,
    lanes: LaneGak,
}

impl Measure for Gak {
    type Side<'a> = &'a Prepared<'a>;
    type Scratch = Scratch;
    const PAIR_SLOWDOWN: f64 = 2.5;

    fn series<'a>(side: Self::Side<'a>) -> Collection<'a> {
        side.series()
    }

    fn diagonals(&self, _: usize, _: usize) -> Diagonals {
        self.local.lags.diagonals()
    }

    fn of_self(&self, (side, case): (&Prepared<'_>, usize)) -> Result<f64, Error> {
        let one = side.scaled(case);
        self.finish(one.self_kernel(), one, one)
    }

    fn of_pair(
        &self,
        scratch: &mut Scratch,
        (queries, query): (&Prepared<'_>, usize),
        (candidates, case): (&Prepared<'_>, usize),
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        let (x, y) = (queries.scaled(query), candidates.scaled(case));
        if !self.aligns(x.series, y.series) {
            return Ok(self.zero());
        }
        self.finish(scratch.pair.kernel(self.local, x, y, job)?, x, y)
    }

    fn of_batch(
        &self,
        scratch: &mut Scratch,
        (queries, query): (&Prepared<'_>, usize),
        (candidates, cases): (&Prepared<'_>, &[usize]),
        batch: &Batch,
        job: &Job<'_>,
    ) -> Result<[f64; LANES], Error> {
        let (x, mut values) = (queries.scaled(query), [self.zero(); LANES]);
        let candidates = cases.iter().map(|&case| candidates.scaled(case));
        if !candidates.clone().any(|y| self.aligns(x.series, y.series)) {
            return Ok(values);
        }
        let cells = scratch.lanes.last_cells(self.local, x, candidates.clone(), batch, job)?;
        for ((value, y), cell) in values.iter_mut().zip(candidates).zip(cells) {
            if self.aligns(x.series, y.series) {
                let in_log_space =
                    || scratch.pair.in_log_space(self.local, x.series, y.series, job);
                *value = self.finish(x.unscale(y, cell).map_or_else(in_log_space, Ok)?, x, y)?;
            }
        }
        Ok(values)
    }
}
