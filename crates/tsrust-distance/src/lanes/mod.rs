//! DTW between one query and a [`Batch`] of candidates, one candidate in each vector lane.
//!
//! The query's time points are the rows, and the candidates' the columns. Memory is linear in the
//! length, and time is in proportion to the area of the band.

mod costs;
mod sweep;
mod walls;

use std::ops::Range;

use fearless_simd::{Simd, SimdBase};
use tsrust_core::{Job, Series, dispatch};

use self::costs::{ManyChannels, OneChannel};
use self::sweep::{MARGIN, Sweep};
use self::walls::Walls;
use crate::batch::{Batch, Float, Lanes};
use crate::{Band, Error, Warping, scale};

/// Vector cells between checkpoints: about a millisecond.
const CELLS_PER_CHECKPOINT: usize = 1 << 20;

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
    row: Vec<Lanes<T>>,
    padded: Vec<Lanes<T>>,
    strip: Vec<T>,
    walls: Walls<T>,
    unchecked_cells: usize,
}

/// What one run of the kernel compares.
pub(crate) struct Comparison<'a, T: Float> {
    /// The query's values in `channels`, one channel after another.
    pub query: &'a [T],
    pub batch: &'a Batch<T>,
    /// One channel of the batch, or all of them.
    pub channels: Range<usize>,
    pub band: Band,
    /// A total above its lane's limit may come out too large, up to infinity.
    pub limit: Lanes<T>,
    /// For each column, a lower bound on the cost of the columns after it. It may be empty.
    pub remaining: &'a [Lanes<T>],
}

impl<'a> Comparison<'a, f64> {
    /// `query` against as many channels of the batch, from `first_channel`, with nothing pruned.
    fn in_full(query: Series<'a>, batch: &'a Batch, first_channel: usize, band: Band) -> Self {
        let channels = first_channel..first_channel + query.n_channels();
        let limit = f64::MAX.in_every_lane();
        Self { query: query.values(), batch, channels, band, limit, remaining: &[] }
    }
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
        self.distances_at_most([f64::INFINITY; f64::LANES], query, batch, warping, job)
    }

    /// The same distances, found sooner because none is above its lane's ceiling.
    pub(crate) fn distances_at_most(
        &mut self,
        ceilings: [f64; f64::LANES],
        query: Series<'_>,
        batch: &Batch,
        Warping { band, independent }: Warping,
        job: &Job<'_>,
    ) -> Result<[f64; f64::LANES], Error> {
        Error::check_channels(batch.n_channels(), query.n_channels())?;
        let squares = ceilings.map(|ceiling| ceiling * ceiling);
        let limit =
            Lanes(squares.map(|total| if scale::is_safe(total) { total } else { f64::MAX }));
        let mut sums = [0.0; f64::LANES];
        for channel in 0..if independent { query.n_channels() } else { 1 } {
            let part = if independent { query.only_channel(channel) } else { query };
            let comparison =
                Comparison { limit, ..Comparison::in_full(part, batch, channel, band) };
            let totals = self.totals(&comparison, job)?.0;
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

impl<T: Float> LaneDtw<T> {
    /// The sum of squares along the best path of each lane. Unused lanes are infinite.
    #[inline(never)]
    pub(crate) fn totals(
        &mut self,
        comparison: &Comparison<'_, T>,
        job: &Job<'_>,
    ) -> Result<Lanes<T>, Error> {
        dispatch!(simd => self.totals_with(simd, comparison, job))
    }

    /// Picks the tallest strip that fits in the registers (benchmark `lanes`).
    #[inline(always)]
    fn totals_with<S: Simd>(
        &mut self,
        simd: S,
        comparison: &Comparison<'_, T>,
        job: &Job<'_>,
    ) -> Result<Lanes<T>, Error> {
        if const { S::f64s::LEN == 8 } {
            self.totals_in_strips::<S, 6>(simd, comparison, job)
        } else if const { S::f64s::LEN == 4 } {
            self.totals_in_strips::<S, 3>(simd, comparison, job)
        } else {
            self.totals_in_strips::<S, 2>(simd, comparison, job)
        }
    }

    #[inline(always)]
    fn totals_in_strips<S: Simd, const ROWS: usize>(
        &mut self,
        simd: S,
        comparison: &Comparison<'_, T>,
        job: &Job<'_>,
    ) -> Result<Lanes<T>, Error> {
        let &Comparison { query, batch, ref channels, band, limit, remaining } = comparison;
        let (n_rows, n_columns) = (query.len() / channels.len(), batch.longest());
        let infinity = T::INFINITY.in_every_lane();
        self.walls.prepare(simd, band, n_rows, batch.lengths());
        self.row.clear();
        self.row.resize(n_columns + 2 * MARGIN, infinity);
        let sweep =
            Sweep { n_rows, n_columns, walls: &self.walls, row: &mut self.row, limit, remaining };
        let pace = &mut Pace { job, unchecked_cells: &mut self.unchecked_cells };
        if channels.len() == 1 {
            self.padded.resize(n_columns + 2 * MARGIN, infinity);
            self.padded[MARGIN + n_columns..].fill(infinity);
            let points = batch.points().chunks_exact(batch.n_channels());
            for (copy, point) in self.padded[MARGIN..].iter_mut().zip(points) {
                *copy = point[channels.start];
            }
            let strip = [infinity.load(simd); ROWS];
            sweep.run(simd, OneChannel { query, padded: &self.padded, strip }, pace)?;
        } else {
            self.strip.resize(channels.len() * ROWS, T::default());
            let strip = self.strip.as_chunks_mut::<ROWS>().0;
            sweep.run(simd, ManyChannels { query, points: batch.points(), strip }, pace)?;
        }
        let mut totals = infinity;
        for (lane, length) in batch.lengths().iter().enumerate() {
            totals.0.as_mut()[lane] = self.row[MARGIN + length - 1].0.as_ref()[lane];
        }
        Ok(totals)
    }
}

/// Counts work, within and across runs, and passes a checkpoint when enough has been done.
struct Pace<'a> {
    job: &'a Job<'a>,
    unchecked_cells: &'a mut usize,
}

impl Pace<'_> {
    #[inline(always)]
    fn add(&mut self, cells: usize) -> Result<(), Error> {
        *self.unchecked_cells += cells;
        if *self.unchecked_cells >= CELLS_PER_CHECKPOINT {
            *self.unchecked_cells = 0;
            self.job.checkpoint()?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
