//! A batch of one length in a band of few diagonals.

use fearless_simd::Simd;
use tsrust_core::lanes::{Float, Lanes};
use tsrust_core::{Job, Pace, dispatch};

use super::comparison::Comparison;
use crate::cell::Gap;
use crate::metric::{Elastic, Terms, constant};
use crate::narrow::Narrow;
use crate::{Diagonals, Error};

/// Strips of rows are quicker for more diagonals than these (benchmark `lanes`).
pub(super) const MOST_FOR_ONE_CHANNEL: usize = 31;
const MOST_FOR_MANY_CHANNELS: usize = 5;

/// The band of a comparison, within its matrix, if [`totals`] takes it.
#[inline]
pub(super) fn band_of<T: Float>(comparison: &Comparison<'_, T>) -> Option<Diagonals> {
    let (batch, n_rows) = (comparison.batch, comparison.n_rows());
    let band = comparison.band.diagonals(n_rows, batch.longest()).clipped(n_rows, batch.longest());
    let most = match (comparison.channels.len(), batch.n_channels()) {
        (1, 1) => MOST_FOR_ONE_CHANNEL,
        (1, _) => 1,
        _ => MOST_FOR_MANY_CHANNELS,
    };
    (batch.shortest() == batch.longest() && band.count() <= most).then_some(band)
}

/// The last cell of each lane.
#[inline]
pub(super) fn totals<T: Float, M: Elastic>(
    metric: &M,
    comparison: &Comparison<'_, T>,
    band: Diagonals,
    pace: &mut Pace,
    job: &Job<'_>,
) -> Result<Lanes<T>, Error> {
    match (band.count(), comparison.channels.len()) {
        (1, _) => Ok(dispatch!(simd => unwarped(simd, metric, comparison))),
        (_, 1) => dispatch!(simd => {
            warped::<_, T, M, MOST_FOR_ONE_CHANNEL, false>(simd, metric, comparison, band, pace, job)
        }),
        _ => dispatch!(simd => {
            warped::<_, T, M, MOST_FOR_MANY_CHANNELS, true>(simd, metric, comparison, band, pace, job)
        }),
    }
}

#[inline(always)]
fn warped<S: Simd, T: Float, M: Elastic, const DIAGONALS: usize, const MANY_CHANNELS: bool>(
    simd: S,
    metric: &M,
    &Comparison { query, batch, limit, .. }: &Comparison<'_, T>,
    band: Diagonals,
    pace: &mut Pace,
    job: &Job<'_>,
) -> Result<Lanes<T>, Error> {
    let (points, n_channels) = (batch.points(), if MANY_CHANNELS { batch.n_channels() } else { 1 });
    let (n_rows, n_columns) = (query.len() / n_channels, points.len() / n_channels);
    let matrix = Narrow { n_rows, n_columns, n_channels, band };
    let total = matrix.total::<S, _, M, DIAGONALS, MANY_CHANNELS>(
        simd,
        metric,
        #[inline(always)]
        |channel, row, column| {
            points[column * n_channels + channel].load(simd) - query[channel * n_rows + row]
        },
        limit.load(simd),
        pace,
        job,
    );
    total.map(Lanes::of)
}

/// The totals when the band holds a single path, as for the Euclidean distance.
#[inline(always)]
fn unwarped<S: Simd, T: Float, M: Elastic>(
    simd: S,
    metric: &M,
    &Comparison { query, batch, ref channels, .. }: &Comparison<'_, T>,
) -> Lanes<T> {
    let (mut total, parameter) = (constant(simd, 0.0), constant(simd, metric.parameter()));
    for (row, point) in batch.points().chunks_exact(batch.n_channels()).enumerate() {
        let point = &point[channels.clone()];
        let gap = Gap::over(
            point.len(),
            #[inline(always)]
            |channel| point[channel].load(simd) - query[channel * batch.longest() + row],
        );
        total = M::matched(Terms::plain(gap, parameter), total);
    }
    Lanes::of::<S>(total)
}
