//! The distance of one pair, whatever its scale and channels.

use fearless_simd::{f64x2, prelude::*};
use tsrust_core::{Job, Pace, Series, dispatch, memory};

use super::aligner::Aligner;
use super::path::{Table, total_and_path};
use crate::metric::{Elastic, with_metric};
use crate::narrow::Narrow;
use crate::stripes::Block;
use crate::{Band, Diagonals, Error, Metric, Warping, scale};

/// Stripes are quicker for more diagonals than these (benchmark `pairwise`).
const NARROW_FOR_ONE_CHANNEL: usize = 23;
const NARROW_FOR_MANY_CHANNELS: usize = 7;

/// The single-pair kernel with its scratch space. Each thread keeps one.
///
/// ```
/// use tsrust_core::{Job, Series};
/// use tsrust_distance::{Warping, pair::PairKernel};
///
/// let (x, y) = (Series::new(&[1.0, 2.0, 3.0], 1)?, Series::new(&[1.0, 2.0], 1)?);
/// assert_eq!(PairKernel::default().distance(x, y, &Warping::default(), &Job::new(1))?, 1.0);
/// # Ok::<(), tsrust_distance::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct PairKernel {
    aligner: Aligner,
    table: Table,
    copies: [Vec<f64>; 2],
}

/// A best path and its distance.
#[derive(Debug, Clone, PartialEq)]
pub struct Alignment {
    /// The time points of the two series that are matched, from the first pair to the last. ERP and
    /// LCSS leave out the points that they drop. The other metrics match every point.
    pub path: Vec<[usize; 2]>,
    /// The distance.
    pub distance: f64,
}

impl PairKernel {
    /// The distance between `x` and `y`.
    ///
    /// # Errors
    /// If the series do not suit each other or the metric, the distance is out of range, memory runs
    /// out, or the job is cancelled.
    pub fn distance(
        &mut self,
        x: Series<'_>,
        y: Series<'_>,
        warping: &Warping,
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        check(x, y, &warping.metric)?;
        let mut distance = |metric: &Metric, x: Series<'_>, y: Series<'_>| {
            let total = self.total(metric, x, y, warping.band, job)?;
            scale::distance(total, metric, x, y, |metric, x, y| {
                self.total(metric, x, y, warping.band, job)
            })
        };
        if !warping.is_by_channel(x.n_channels()) {
            return distance(&warping.metric, x, y);
        }
        (0..x.n_channels()).try_fold(0.0, |sum, channel| {
            let (x, y) = (x.only_channel(channel), y.only_channel(channel));
            scale::add_distances(sum, distance(&warping.metric.of_channel(channel), x, y)?)
        })
    }

    /// Aligns `x` and `y`. Of several best paths, it is always the same one.
    ///
    /// ```
    /// use tsrust_core::{Job, Series};
    /// use tsrust_distance::{Warping, pair::PairKernel};
    ///
    /// let (x, y) = (Series::new(&[1.0, 1.0, 2.0], 1)?, Series::new(&[1.0, 2.0], 1)?);
    /// let alignment = PairKernel::default().path(x, y, &Warping::default(), &Job::new(1))?;
    /// assert_eq!(alignment.path, [[0, 0], [1, 0], [2, 1]]);
    /// # Ok::<(), tsrust_distance::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`PairKernel::distance`], or if each of several channels is aligned alone.
    pub fn path(
        &mut self,
        x: Series<'_>,
        y: Series<'_>,
        warping: &Warping,
        job: &Job<'_>,
    ) -> Result<Alignment, Error> {
        check(x, y, &warping.metric)?;
        if warping.is_by_channel(x.n_channels()) {
            return Err(Error::NoSinglePath);
        }
        let mut path = memory::with_capacity(&[x.n_timepoints() + y.n_timepoints() + 1])?;
        let mut trace = |metric: &Metric, x: Series<'_>, y: Series<'_>| {
            let band = warping.band.diagonals(x.n_timepoints(), y.n_timepoints());
            // Pieces are computed twice, and another thread must not change them in between.
            let pair = copy(&mut self.copies, [x, y], metric.traits().drops)?;
            total_and_path((&mut self.aligner, &mut self.table), metric, pair, band, &mut path, job)
        };
        let total = trace(&warping.metric, x, y)?;
        let distance = scale::distance(total, &warping.metric, x, y, trace)?;
        Ok(Alignment { path, distance })
    }

    /// The last cell. The series must have one channel count.
    fn total(
        &mut self,
        metric: &Metric,
        x: Series<'_>,
        y: Series<'_>,
        band: Band,
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        // The scratch space is as long as the columns.
        let (x, y) = if x.n_timepoints() < y.n_timepoints() { (y, x) } else { (x, y) };
        let band = band.diagonals(x.n_timepoints(), y.n_timepoints());
        if let Some(total) = with_metric!(metric, one => total_if_narrow(one, x, y, band, job)) {
            return total;
        }
        let [x, y] =
            if metric.traits().drops { copy(&mut self.copies, [x, y], true)? } else { [x, y] };
        self.aligner.start(metric, [x, y], band)?;
        self.aligner.sweep(metric, x, &Block::whole(x, y, band), &mut [], job)
    }
}

fn check(x: Series<'_>, y: Series<'_>, metric: &Metric) -> Result<(), Error> {
    Error::check_channels(x.n_channels(), y.n_channels())?;
    metric.check(x.n_channels(), x.n_timepoints().max(y.n_timepoints()))
}

/// Copies a pair, with a 0 before each channel if its matrix has a border.
fn copy<'a>(
    copies: &'a mut [Vec<f64>; 2],
    pair: [Series<'_>; 2],
    has_border: bool,
) -> Result<[Series<'a>; 2], Error> {
    for (copy, series) in copies.iter_mut().zip(pair) {
        copy.clear();
        memory::reserve(copy, series.values().len() + series.n_channels())?;
        for channel in series.channels() {
            copy.extend(has_border.then_some(0.0));
            copy.extend_from_slice(channel);
        }
    }
    let n_channels = pair[0].n_channels();
    Ok([Series::new(&copies[0], n_channels)?, Series::new(&copies[1], n_channels)?])
}

fn total_if_narrow<M: Elastic>(
    metric: &M,
    x: Series<'_>,
    y: Series<'_>,
    band: Diagonals,
    job: &Job<'_>,
) -> Option<Result<f64, Error>> {
    let band = band.clipped(x.n_timepoints(), y.n_timepoints());
    if const { !M::IS_PLAIN } {
        None
    } else if x.n_channels() == 1 && band.count() <= NARROW_FOR_ONE_CHANNEL {
        Some(
            dispatch!(simd => narrow::<_, M, NARROW_FOR_ONE_CHANNEL, false>(simd, metric, x, y, band, job)),
        )
    } else if band.count() <= NARROW_FOR_MANY_CHANNELS {
        Some(
            dispatch!(simd => narrow::<_, M, NARROW_FOR_MANY_CHANNELS, true>(simd, metric, x, y, band, job)),
        )
    } else {
        None
    }
}

/// One cell at a time, though in a vector: that rounds as the other kernels do.
#[inline(always)]
fn narrow<S: Simd, M: Elastic, const DIAGONALS: usize, const MANY_CHANNELS: bool>(
    simd: S,
    metric: &M,
    x: Series<'_>,
    y: Series<'_>,
    band: Diagonals,
    job: &Job<'_>,
) -> Result<f64, Error> {
    let (n_channels, x, y) =
        (if MANY_CHANNELS { x.n_channels() } else { 1 }, x.values(), y.values());
    let (n_rows, n_columns) = (x.len() / n_channels, y.len() / n_channels);
    let total = Narrow { n_rows, n_columns, n_channels, band }
        .total::<S, _, M, DIAGONALS, MANY_CHANNELS>(
            simd,
            metric,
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
