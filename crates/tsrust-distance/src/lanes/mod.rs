//! DTW between one query and a [`Batch`] of candidates, one candidate in each vector lane.
//!
//! The query's time points are the rows, and the candidates' the columns. Memory is linear in the
//! length, and time is in proportion to the area of the band.

mod band_mask;
mod comparison;
mod costs;
mod narrow;
mod sweep;

use fearless_simd::{Simd, SimdBase};
use tsrust_core::lanes::{Float, Lanes};
use tsrust_core::{Job, Series, dispatch};

pub(crate) use self::comparison::Comparison;
use self::comparison::MARGIN;
use self::costs::{ManyChannels, OneChannel};
use self::sweep::Sweep;
use crate::batch::Batch;
use crate::{Band, Error, Warping, scale};

/// How much narrower the band of an upper bound is. Where it prunes nothing, as with most series of
/// many channels, it then costs a few percent (benchmark `lanes`).
const NARROWING: usize = 48;

/// The lane kernel with its scratch space. Each thread keeps one.
///
/// ```
/// use tsrust_core::{CollectionBuf, Job, Series};
/// use tsrust_distance::{Warping, batch::Batch, lanes::LaneDtw};
///
/// let candidates = CollectionBuf::from_series(1, [&[1.0, 2.0][..], &[1.0, 1.0, 2.0, 3.0]])?;
/// let batch = Batch::of(candidates.view(), &[0, 1]);
/// let query = Series::new(&[1.0, 2.0, 3.0], 1)?;
/// let distances = LaneDtw::default().distances(query, &batch, Warping::default(), &Job::new(1))?;
/// assert_eq!(distances[..2], [1.0, 0.0]);
/// # Ok::<(), tsrust_distance::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct LaneDtw<T: Float = f64> {
    sweep: Sweep<T>,
    padded: Vec<Lanes<T>>,
    strip: Vec<T>,
}

impl LaneDtw {
    /// The distance from `query` to the series in each lane, and zero for lanes that are not in use.
    ///
    /// # Errors
    /// If the channel counts differ, a distance is out of range, or the job is cancelled.
    pub fn distances(
        &mut self,
        query: Series<'_>,
        batch: &Batch,
        warping: Warping,
        job: &Job<'_>,
    ) -> Result<[f64; f64::LANES], Error> {
        self.distances_at_most(None, query, batch, warping, job)
    }

    /// The same distances, found sooner because none is above its lane's ceiling.
    #[inline]
    pub(crate) fn distances_at_most(
        &mut self,
        ceilings: Option<[f64; f64::LANES]>,
        query: Series<'_>,
        batch: &Batch,
        Warping { band, independent }: Warping,
        job: &Job<'_>,
    ) -> Result<[f64; f64::LANES], Error> {
        Error::check_channels(batch.n_channels(), query.n_channels())?;
        let safe = |total: f64| if scale::is_safe(total) { total } else { f64::MAX };
        let limit = ceilings.map(|ceilings| Lanes(ceilings.map(|ceiling| safe(ceiling * ceiling))));
        let mut sums = [0.0; f64::LANES];
        for channel in 0..if independent { query.n_channels() } else { 1 } {
            let part = if independent { query.only_channel(channel) } else { query };
            let mut comparison = Comparison::in_full(part, batch, channel, band);
            comparison.limit = match limit {
                Some(limit) => limit,
                None => self.upper_bounds(&comparison, job)?,
            };
            let totals = self.totals(&comparison, job)?.0;
            // The usual case, in vector instructions.
            if !independent && totals.iter().fold(true, |all, &total| all & scale::is_safe(total)) {
                return Ok(totals.map(f64::sqrt));
            }
            for (lane, &total) in totals[..batch.lengths().len()].iter().enumerate() {
                let root = if scale::is_safe(total) {
                    total.sqrt()
                } else {
                    self.rescued_root(total, part, &comparison, lane, job)?
                };
                sums[lane] = scale::add_distances(sums[lane], root)?;
            }
        }
        Ok(sums)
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
        let totals = self.totals(&Comparison { query, batch, channels: 0..1, band, limit }, job)?;
        Ok(Lanes(totals.0.map(|total| total.min(f64::MAX))))
    }

    /// The distance for a lane whose total may have overflowed or underflowed.
    fn rescued_root(
        &mut self,
        total: f64,
        query: Series<'_>,
        comparison: &Comparison<'_, f64>,
        lane: usize,
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        let Comparison { batch, channels, band, .. } = comparison;
        let values: Vec<f64> = channels.clone().flat_map(|c| batch.channel(lane, c)).collect();
        scale::root(total, query, Series::new(&values, channels.len())?, |x, y| {
            let mut alone = Batch::default();
            alone.refill([y].into_iter());
            Ok(self.totals(&Comparison::in_full(x, &alone, 0, *band), job)?.0[0])
        })
    }
}

/// Calls a method with the tallest strip that fits in the registers (benchmark `lanes`).
macro_rules! dispatch_with_strips {
    ($kernel:ident.$method:ident($comparison:ident, $job:ident)) => {{
        #[inline(always)]
        fn choose<S: Simd, T: Float>(
            simd: S,
            kernel: &mut LaneDtw<T>,
            comparison: &Comparison<'_, T>,
            job: &Job<'_>,
        ) -> Result<(), Error> {
            if const { S::f64s::LEN == 8 } {
                kernel.$method::<S, 6>(simd, comparison, job)
            } else if const { S::f64s::LEN == 4 } {
                kernel.$method::<S, 3>(simd, comparison, job)
            } else {
                kernel.$method::<S, 2>(simd, comparison, job)
            }
        }
        dispatch!(simd => choose(simd, $kernel, $comparison, $job))
    }};
}

impl<T: Float> LaneDtw<T> {
    /// The sum of squares along the best path of each lane. Unused lanes are infinite.
    #[inline(never)]
    pub(crate) fn totals(
        &mut self,
        comparison: &Comparison<'_, T>,
        job: &Job<'_>,
    ) -> Result<Lanes<T>, Error> {
        let (n_rows, batch) = (comparison.n_rows(), comparison.batch);
        let (n_columns, n_channels) = (batch.longest(), comparison.channels.len());
        if batch.shortest() == n_columns {
            let band = comparison.band.diagonals(n_rows, n_columns).clipped(n_rows, n_columns);
            if narrow::suits(comparison, band) {
                return narrow::totals(comparison, band, &mut self.sweep.pace, job);
            }
        }
        // Compiled apart, each kernel keeps its strip in registers.
        if n_channels == 1 {
            dispatch_with_strips!(self.sweep_one_channel(comparison, job))?;
        } else {
            dispatch_with_strips!(self.sweep_many_channels(comparison, job))?;
        }
        Ok(self.sweep.last_cells(batch))
    }

    #[inline(always)]
    fn sweep_one_channel<S: Simd, const ROWS: usize>(
        &mut self,
        simd: S,
        comparison: &Comparison<'_, T>,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let &Comparison { query, batch, ref channels, .. } = comparison;
        let infinity = T::INFINITY.in_every_lane();
        self.padded.resize(batch.longest() + 2 * MARGIN, infinity);
        self.padded[MARGIN + batch.longest()..].fill(infinity);
        let points = batch.points().chunks_exact(batch.n_channels());
        for (copy, point) in self.padded[MARGIN..].iter_mut().zip(points) {
            *copy = point[channels.start];
        }
        let costs = OneChannel { query, padded: &self.padded, strip: [infinity.load(simd); ROWS] };
        self.sweep.run(simd, comparison, costs, job)
    }

    #[inline(always)]
    fn sweep_many_channels<S: Simd, const ROWS: usize>(
        &mut self,
        simd: S,
        comparison: &Comparison<'_, T>,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let &Comparison { query, batch, .. } = comparison;
        self.strip.resize(batch.n_channels() * ROWS, T::default());
        let strip = self.strip.as_chunks_mut::<ROWS>().0;
        let costs =
            ManyChannels { query, n_rows: comparison.n_rows(), points: batch.points(), strip };
        self.sweep.run(simd, comparison, costs, job)
    }
}

#[cfg(test)]
mod tests;
