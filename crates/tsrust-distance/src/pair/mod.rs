//! DTW between two series: the distance, and the path that has it.
//!
//! Memory is linear in the length, and time is in proportion to the area of the band.

mod narrow;
mod path;

use fearless_simd::prelude::*;
use tsrust_core::{Job, Series, dispatch};

pub use self::path::{Alignment, dtw_path};
use crate::stripes::{Block, Cells, Recurrence, Stripes};
use crate::{Band, Error, Warping, cell, scale};

/// Vectors in a stripe. Fewer wait for each other, and more do not fit in 16 registers (benchmark
/// `pairwise`).
const VECTORS: usize = 4;

/// The single-pair kernel with its scratch space. Each thread keeps one.
///
/// ```
/// use tsrust_core::{Job, Series};
/// use tsrust_distance::{Warping, pair::PairDtw};
///
/// let (x, y) = (Series::new(&[1.0, 2.0, 3.0], 1)?, Series::new(&[1.0, 2.0], 1)?);
/// assert_eq!(PairDtw::default().distance(x, y, Warping::default(), &Job::new(1))?, 1.0);
/// # Ok::<(), tsrust_distance::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct PairDtw {
    stripes: Stripes<1>,
}

impl PairDtw {
    /// The distance between `x` and `y`.
    ///
    /// # Errors
    /// If the channel counts differ, the distance is out of range, or the job is cancelled.
    pub fn distance(
        &mut self,
        x: Series<'_>,
        y: Series<'_>,
        warping: Warping,
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        Error::check_channels(x.n_channels(), y.n_channels())?;
        if !warping.independent {
            return self.root(x, y, warping.band, job);
        }
        (0..x.n_channels()).try_fold(0.0, |sum, channel| {
            let (x, y) = (x.only_channel(channel), y.only_channel(channel));
            scale::add_distances(sum, self.root(x, y, warping.band, job)?)
        })
    }

    fn root(
        &mut self,
        x: Series<'_>,
        y: Series<'_>,
        band: Band,
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        scale::root(self.total(x, y, band, job)?, x, y, |x, y| self.total(x, y, band, job))
    }

    /// The sum of squares along the best path. The series must have one channel count.
    pub(crate) fn total(
        &mut self,
        x: Series<'_>,
        y: Series<'_>,
        band: Band,
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        // The scratch space is as long as the columns.
        let (x, y) = if x.n_timepoints() < y.n_timepoints() { (y, x) } else { (x, y) };
        let block = Block::whole(x, y, band.diagonals(x.n_timepoints(), y.n_timepoints()));
        if block.band.below + block.band.above < narrow::MAX_DIAGONALS {
            return narrow::total(x, y, block.band, job);
        }
        self.stripes.start::<Dtw>(y);
        sweep(&mut self.stripes, &mut Dtw, x, &block, job)
    }
}

struct Dtw;

impl Recurrence<1> for Dtw {
    const ORIGIN: [f64; 1] = [0.0];
    const OUTSIDE: [f64; 1] = [f64::INFINITY];

    #[inline(always)]
    fn cell<S: Simd, V: SimdFloat<S, Element = f64>>(
        &self,
        at: Cells<V>,
        [[diagonal], [up], [left]]: [[V; 1]; 3],
    ) -> [V; 1] {
        // `up` is the last to be ready, as it has changed lanes.
        let best = diagonal.min(left).min(up);
        [if at.many_channels {
            cell::many_channels(at.gap, best)
        } else {
            cell::one_channel(at.gap, best)
        }]
    }
}

#[inline(never)]
fn sweep<R: Recurrence<1>>(
    stripes: &mut Stripes<1>,
    recurrence: &mut R,
    x: Series<'_>,
    block: &Block,
    job: &Job<'_>,
) -> Result<f64, Error> {
    dispatch!(simd => sweep_with(simd, stripes, recurrence, x, block, job))
}

#[inline(always)]
fn sweep_with<S: Simd, R: Recurrence<1>>(
    simd: S,
    stripes: &mut Stripes<1>,
    recurrence: &mut R,
    x: Series<'_>,
    block: &Block,
    job: &Job<'_>,
) -> Result<f64, Error> {
    Ok(stripes.sweep::<S, S::f64s, R, VECTORS>(simd, recurrence, x, block, job)?[0])
}

#[cfg(test)]
mod tests;
