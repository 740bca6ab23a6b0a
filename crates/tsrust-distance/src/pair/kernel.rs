//! The distance of one pair.

use fearless_simd::{f64x2, prelude::*};
use tsrust_core::{Job, Pace, Series, dispatch};

use crate::narrow::Narrow;
use crate::stripes::{Block, Cells, Recurrence, Stripes};
use crate::{Band, Diagonals, Error, Warping, cell, scale};

/// Vectors in a stripe. Fewer wait for each other, and more do not fit in 16 registers (benchmark
/// `pairwise`).
pub(super) const VECTORS: usize = 4;
/// Stripes are quicker for more diagonals than these (benchmark `pairwise`).
const NARROW_FOR_ONE_CHANNEL: usize = 23;
const NARROW_FOR_MANY_CHANNELS: usize = 7;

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
        let (n_rows, n_columns) = (x.n_timepoints(), y.n_timepoints());
        let band = band.diagonals(n_rows, n_columns);
        let inside = band.clipped(n_rows, n_columns);
        match (x.n_channels(), inside.count()) {
            (1, ..=NARROW_FOR_ONE_CHANNEL) => {
                dispatch!(simd => narrow::<_, NARROW_FOR_ONE_CHANNEL, false>(simd, x, y, inside, job))
            }
            (_, ..=NARROW_FOR_MANY_CHANNELS) => {
                dispatch!(simd => narrow::<_, NARROW_FOR_MANY_CHANNELS, true>(simd, x, y, inside, job))
            }
            _ => {
                self.stripes.start::<Dtw>(y)?;
                sweep(&mut self.stripes, &mut Dtw, x, &Block::whole(x, y, band), job)
            }
        }
    }
}

/// One cell at a time, though in a vector: that rounds as the other kernels do.
#[inline(always)]
fn narrow<S: Simd, const DIAGONALS: usize, const MANY_CHANNELS: bool>(
    simd: S,
    x: Series<'_>,
    y: Series<'_>,
    band: Diagonals,
    job: &Job<'_>,
) -> Result<f64, Error> {
    let (n_channels, x, y) =
        (if MANY_CHANNELS { x.n_channels() } else { 1 }, x.values(), y.values());
    let (n_rows, n_columns) = (x.len() / n_channels, y.len() / n_channels);
    let total = Narrow { n_rows, n_columns, n_channels, band }
        .total::<S, _, DIAGONALS, MANY_CHANNELS>(
            simd,
            #[inline(always)]
            |channel, row, column| {
                f64x2::splat(simd, x[channel * n_rows + row]) - y[channel * n_columns + column]
            },
            f64x2::splat(simd, f64::INFINITY),
            &mut Pace::default(),
            job,
        );
    Ok(total?[0])
}

pub(super) struct Dtw;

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
pub(super) fn sweep<R: Recurrence<1>>(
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
