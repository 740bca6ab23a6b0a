//! The distances between one query and a [`Batch`] of candidates, one in each vector lane.
//!
//! The query's time points are the rows, and the candidates' the columns. Memory is linear in the
//! length, and time is in proportion to the area of the band.

mod comparison;
mod gaps;
mod group;
mod narrow;
mod sweep;
mod tables;

use fearless_simd::{Simd, SimdBase};
use tsrust_core::lanes::{Float, Lanes};
use tsrust_core::{Job, Series, dispatch, memory};

pub(crate) use self::comparison::Comparison;
use self::gaps::{ManyChannels, OneChannel, Padded};
pub(crate) use self::group::{GROUP, Group, GroupKernel, SMALLEST_GROUP, suits_groups};
use self::sweep::Sweep;
use crate::batch::Batch;
use crate::metric::{Elastic, Total, with_metric};
use crate::{Band, Error, Warping, scale};

/// How much narrower the band of an upper bound is. Where it prunes nothing, as with most series of
/// many channels, it then costs a few percent (benchmark `lanes`).
const NARROWING: usize = 48;
/// Lifts a total above every one that gives the same distance.
const ROUNDING: f64 = 1.0 + 8.0 * f64::EPSILON;

/// A distance for each lane.
type Distances = [f64; f64::LANES];

/// The lane kernel with its scratch space. Each thread keeps one.
///
/// ```
/// use tsrust_core::{CollectionBuf, Job, Series};
/// use tsrust_distance::{Warping, batch::Batch, lanes::LaneKernel};
///
/// let candidates = CollectionBuf::from_series(1, [&[1.0, 2.0][..], &[1.0, 1.0, 2.0, 3.0]])?;
/// let batch = Batch::of(candidates.view(), &[0, 1])?;
/// let (query, dtw) = (Series::new(&[1.0, 2.0, 3.0], 1)?, Warping::default());
/// let distances = LaneKernel::default().distances(query, &batch, &dtw, &Job::new(1))?;
/// assert_eq!(distances[..2], [1.0, 0.0]);
/// # Ok::<(), tsrust_distance::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct LaneKernel<T: Float = f64> {
    sweep: Sweep<T>,
    padded: Padded<T>,
}

impl LaneKernel {
    /// The distance from `query` to the series in each lane that is in use.
    ///
    /// # Errors
    /// If the series do not suit each other or the metric, a distance is out of range, memory runs
    /// out, or the job is cancelled.
    pub fn distances(
        &mut self,
        query: Series<'_>,
        batch: &Batch,
        warping: &Warping,
        job: &Job<'_>,
    ) -> Result<Distances, Error> {
        self.distances_within(None, query, batch, warping, job)
    }

    /// The same distances, found sooner because one above its lane's cutoff may come out infinite.
    #[inline]
    pub(crate) fn distances_within(
        &mut self,
        cutoffs: Option<Distances>,
        query: Series<'_>,
        batch: &Batch,
        warping @ Warping { metric, band, .. }: &Warping,
        job: &Job<'_>,
    ) -> Result<Distances, Error> {
        Error::check_channels(batch.n_channels(), query.n_channels())?;
        metric.check(query.n_channels(), query.n_timepoints().max(batch.longest()))?;
        if !warping.is_by_channel(query.n_channels()) {
            return self.aligned(cutoffs, Comparison::in_full(query, batch, metric, *band), job);
        }
        let mut sums = [0.0; f64::LANES];
        for channel in 0..query.n_channels() {
            let (part, metric) = (query.only_channel(channel), metric.of_channel(channel));
            let mut comparison = Comparison::in_full(part, batch, &metric, *band);
            comparison.channels = channel..channel + 1;
            let distances = self.aligned(cutoffs, comparison, job)?;
            for (sum, distance) in sums.iter_mut().zip(distances).take(batch.lengths().len()) {
                *sum = scale::add_distances(*sum, distance)?;
            }
        }
        Ok(sums)
    }

    /// The distances of a single alignment in each lane.
    #[inline]
    fn aligned(
        &mut self,
        cutoffs: Option<Distances>,
        mut comparison: Comparison<'_, f64>,
        job: &Job<'_>,
    ) -> Result<Distances, Error> {
        let Comparison { batch, metric, .. } = comparison;
        let kind = metric.traits().total;
        match cutoffs {
            None => comparison.limit = self.upper_bounds(&comparison, job)?,
            Some(cutoffs) => {
                for (lane, &length) in batch.lengths().iter().enumerate() {
                    let limit = metric.total_at(cutoffs[lane], [comparison.n_rows(), length]);
                    if scale::is_safe(limit * ROUNDING, kind) {
                        comparison.limit.0[lane] = limit * ROUNDING;
                    }
                }
            }
        }
        let totals = self.totals(&comparison, job)?;
        if kind == Total::Squares
            && let Some(roots) =
                dispatch!(simd => scale::roots_if_safe(simd, &totals, batch.lengths().len()))
        {
            return Ok(roots.0);
        }
        let mut totals = totals.0;
        for (lane, &length) in batch.lengths().iter().enumerate() {
            let (total, limit) = (totals[lane], comparison.limit.0[lane]);
            totals[lane] = if scale::is_safe(total, kind) {
                metric.distance(total, [comparison.n_rows(), length])
            } else if cutoffs.is_some() && limit < total && limit < f64::MAX {
                f64::INFINITY
            } else {
                self.rescued(total, &comparison, lane, job)?
            };
        }
        Ok(totals)
    }

    /// Totals in a narrower band, as limits: between like series they prune most of the matrix.
    /// Rounding is monotonic, so the wider band never gives more.
    #[inline]
    fn upper_bounds(
        &mut self,
        comparison: &Comparison<'_, f64>,
        job: &Job<'_>,
    ) -> Result<Lanes<f64>, Error> {
        let &Comparison { query, batch, band, limit, .. } = comparison;
        let (length, radius) = (query.len(), band.radius(query.len(), query.len()));
        let is_plain =
            (batch.n_channels(), batch.shortest(), batch.longest()) == (1, length, length);
        if !is_plain || radius < NARROWING {
            return Ok(limit);
        }
        let band = Band::from_radius((radius / NARROWING).min(narrow::MOST_FOR_ONE_CHANNEL / 2));
        let totals = self.totals(&Comparison { band, ..comparison.clone() }, job)?;
        Ok(Lanes(totals.0.map(|total| total.min(f64::MAX))))
    }

    /// The distance for a lane whose total may have overflowed or underflowed.
    fn rescued(
        &mut self,
        total: f64,
        &Comparison { query, batch, ref channels, metric, band, .. }: &Comparison<'_, f64>,
        lane: usize,
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        let mut values = memory::with_capacity(&[channels.len(), batch.longest()])?;
        values.extend(channels.clone().flat_map(|channel| batch.channel(lane, channel)));
        let (x, y) = (Series::new(query, channels.len())?, Series::new(&values, channels.len())?);
        scale::distance(total, metric, x, y, |metric, x, y| {
            let mut alone = Batch::default();
            alone.refill([y].into_iter())?;
            Ok(self.totals(&Comparison::in_full(x, &alone, metric, band), job)?.0[0])
        })
    }
}

impl<T: Float> LaneKernel<T> {
    /// The last cell of each lane. Unused lanes are infinite.
    #[inline]
    pub(crate) fn totals(
        &mut self,
        comparison: &Comparison<'_, T>,
        job: &Job<'_>,
    ) -> Result<Lanes<T>, Error> {
        with_metric!(comparison.metric, metric => self.totals_under(metric, comparison, job))
    }

    #[inline(never)]
    fn totals_under<M: Elastic>(
        &mut self,
        metric: &M,
        comparison: &Comparison<'_, T>,
        job: &Job<'_>,
    ) -> Result<Lanes<T>, Error> {
        if const { M::IS_PLAIN }
            && let Some(band) = narrow::band_of(comparison)
        {
            return narrow::totals(metric, comparison, band, &mut self.sweep.pace, job);
        }
        // Compiled apart, each kernel keeps its strip in registers.
        if const { matches!(M::TOTAL, Total::Count) && T::LANES == f32::LANES } {
            unreachable!("a count is never estimated")
        } else if const { !M::BY_CHANNEL } && comparison.channels.len() > 1 {
            dispatch!(simd => self.in_tallest_strips::<_, M, true>(simd, metric, comparison, job))
        } else {
            dispatch!(simd => self.in_tallest_strips::<_, M, false>(simd, metric, comparison, job))
        }
    }

    /// Sweeps with the tallest strip that fits in the registers (benchmark `lanes`).
    #[inline(always)]
    fn in_tallest_strips<S: Simd, M: Elastic, const MANY_CHANNELS: bool>(
        &mut self,
        simd: S,
        metric: &M,
        comparison: &Comparison<'_, T>,
        job: &Job<'_>,
    ) -> Result<Lanes<T>, Error> {
        if const { S::f64s::LEN == 8 && !M::STEPS } {
            self.in_strips::<S, M, MANY_CHANNELS, 6>(simd, metric, comparison, job)
        } else if const { S::f64s::LEN == 8 } {
            self.in_strips::<S, M, MANY_CHANNELS, 4>(simd, metric, comparison, job)
        } else if const { S::f64s::LEN == 4 && !M::STEPS } {
            self.in_strips::<S, M, MANY_CHANNELS, 3>(simd, metric, comparison, job)
        } else if const { S::f64s::LEN == 4 || M::IS_PLAIN } {
            self.in_strips::<S, M, MANY_CHANNELS, 2>(simd, metric, comparison, job)
        } else {
            self.in_strips::<S, M, MANY_CHANNELS, 1>(simd, metric, comparison, job)
        }
    }

    #[inline(always)]
    fn in_strips<S: Simd, M: Elastic, const MANY_CHANNELS: bool, const ROWS: usize>(
        &mut self,
        simd: S,
        metric: &M,
        comparison: &Comparison<'_, T>,
        job: &Job<'_>,
    ) -> Result<Lanes<T>, Error> {
        let (sweep, n_channels) =
            (&mut self.sweep, if MANY_CHANNELS { comparison.channels.len() } else { 1 });
        let sides = self.padded.sides(simd, metric, comparison, n_channels)?;
        if MANY_CHANNELS {
            sweep.run::<S, M, ManyChannels<'_, T>, ROWS>(simd, metric, comparison, sides, job)
        } else {
            sweep
                .run::<S, M, OneChannel<'_, S, T, ROWS>, ROWS>(simd, metric, comparison, sides, job)
        }
    }
}

#[cfg(test)]
mod tests;
