//! Kernel matrices, and the self-kernels that they need.

use std::borrow::Cow;

use tsrust_core::{Collection, CollectionBuf, Job};

use super::Gak;
use super::lanes::{BLOCK, LaneGak};
use super::pair::PairGak;
use super::wide::Wide;
use crate::batch::{Batch, Float};
use crate::matrix::{self, LANES, Measure};
use crate::{Diagonals, Error};

/// A normalised kernel above `2^this` (1e-250) lost nothing to the cells that were set to zero.
const SMALLEST_SAFE_EXPONENT: f64 = -830.0;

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
    /// For each series, its self-kernel's mantissa and exponent, and then for each block after the
    /// first the exponent of the power of two that divides its cells.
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
    fn self_kernel(&self, case: usize) -> Wide {
        let start = self.starts[case];
        Wide { mantissa: self.records[start], exponent: self.records[start + 1] }
    }

    #[inline]
    fn scales(&self, case: usize) -> &[f64] {
        &self.records[self.starts[case] + 2..self.starts[case + 1]]
    }

    /// What turns the scale of each block into that of the next.
    fn factors(&self, case: usize) -> impl Iterator<Item = f64> {
        let scales = self.scales(case);
        let steps = std::iter::once(&0.0).chain(scales).zip(scales);
        steps.map(|(before, after)| Wide { mantissa: 1.0, exponent: before - after }.to_float())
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
            let (_, offsets, n_channels) = series.to_buf().into_parts();
            CollectionBuf::from_parts(values, offsets, n_channels)
        });
        let mut starts = vec![0];
        for length in series.lengths() {
            starts.push(starts[starts.len() - 1] + 2 + (length - 1) / BLOCK);
        }
        let rescaled = rescaled.transpose()?;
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
                let start = records.len();
                records.extend([0.0; 2]);
                let keep_scale = |prefix: Wide| records.push((prefix.exponent / 2.0).floor());
                let kernel = pair.self_kernel(self, one, job, keep_scale)?;
                (records[start], records[start + 1]) = (kernel.mantissa, kernel.exponent);
            }
            Ok::<_, Error>(records)
        })?;
        Ok(records.concat())
    }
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
        self.diagonals()
    }

    fn of_self(&self, (side, case): (&Prepared<'_>, usize)) -> Result<f64, Error> {
        self.finish(side.self_kernel(case), [side.self_kernel(case); 2])
    }

    fn of_pair(
        &self,
        scratch: &mut Scratch,
        (queries, query): (&Prepared<'_>, usize),
        (candidates, case): (&Prepared<'_>, usize),
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        let (x, y) = (queries.series().series(query), candidates.series().series(case));
        let selves = [queries.self_kernel(query), candidates.self_kernel(case)];
        let kernel = scratch.pair.kernel(self, x, y, job)?;
        kernel.map_or(Ok(self.zero()), |kernel| self.finish(kernel, selves))
    }

    fn of_batch(
        &self,
        scratch: &mut Scratch,
        (queries, query): (&Prepared<'_>, usize),
        (candidates, cases): (&Prepared<'_>, &[usize]),
        batch: &Batch,
        job: &Job<'_>,
    ) -> Result<[f64; LANES], Error> {
        let (x, mut values) = (queries.series().series(query), [self.zero(); LANES]);
        let aligns = |&lane: &usize| self.aligns(x.n_timepoints(), batch.lengths()[lane]);
        let mut aligned = (0..cases.len()).filter(aligns).peekable();
        if aligned.peek().is_none() {
            return Ok(values);
        }
        let lanes = &mut scratch.lanes;
        lanes.row_factors.clear();
        lanes.row_factors.extend(queries.factors(query));
        lanes.column_factors.resize((batch.longest() - 1) / BLOCK, 1.0.in_every_lane());
        for (lane, &case) in cases.iter().enumerate() {
            for (factors, factor) in lanes.column_factors.iter_mut().zip(candidates.factors(case)) {
                factors.0[lane] = factor;
            }
        }
        let cells = lanes.last_cells(self, x, batch, job)?;

        let last_scale = |side: &Prepared<'_>, case| side.scales(case).last().map_or(0.0, |&s| s);
        for lane in aligned {
            let case = cases[lane];
            let scale = last_scale(queries, query) + last_scale(candidates, case);
            let kernel = Wide::new(cells[lane], scale);
            let selves = [queries.self_kernel(query), candidates.self_kernel(case)];
            let normalized = kernel.exponent - (selves[0].exponent + selves[1].exponent) / 2.0;
            values[lane] = if cells[lane].is_normal() && normalized > SMALLEST_SAFE_EXPONENT {
                self.finish(kernel, selves)?
            } else {
                self.of_pair(scratch, (queries, query), (candidates, case), job)?
            };
        }
        Ok(values)
    }
}
