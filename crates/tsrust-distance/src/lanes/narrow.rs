//! A batch of one length in a band of few diagonals.

use fearless_simd::{Simd, SimdBase};
use tsrust_core::lanes::{Float, Lanes};
use tsrust_core::{Job, Pace, dispatch};

use super::comparison::Comparison;
use crate::narrow::Narrow;
use crate::{Diagonals, Error, cell};

/// Strips of rows are quicker for more diagonals than these (benchmark `lanes`).
pub(super) const MOST_FOR_ONE_CHANNEL: usize = 31;
const MOST_FOR_MANY_CHANNELS: usize = 5;

/// Whether [`totals`] takes this band, which must lie within the matrix.
#[inline]
pub(super) fn suits<T: Float>(comparison: &Comparison<'_, T>, band: Diagonals) -> bool {
    band.count()
        <= match (comparison.channels.len(), comparison.batch.n_channels()) {
            (1, 1) => MOST_FOR_ONE_CHANNEL,
            (1, _) => 1,
            _ => MOST_FOR_MANY_CHANNELS,
        }
}

/// The sum of squares along the best path of each lane.
#[inline]
pub(super) fn totals<T: Float>(
    comparison: &Comparison<'_, T>,
    band: Diagonals,
    pace: &mut Pace,
    job: &Job<'_>,
) -> Result<Lanes<T>, Error> {
    match (band.count(), comparison.channels.len()) {
        (1, _) => Ok(dispatch!(simd => unwarped(simd, comparison))),
        (_, 1) => dispatch!(simd => {
            warped::<_, T, MOST_FOR_ONE_CHANNEL, false>(simd, comparison, band, pace, job)
        }),
        _ => dispatch!(simd => {
            warped::<_, T, MOST_FOR_MANY_CHANNELS, true>(simd, comparison, band, pace, job)
        }),
    }
}

#[inline(always)]
fn warped<S: Simd, T: Float, const DIAGONALS: usize, const MANY_CHANNELS: bool>(
    simd: S,
    &Comparison { query, batch, limit, .. }: &Comparison<'_, T>,
    band: Diagonals,
    pace: &mut Pace,
    job: &Job<'_>,
) -> Result<Lanes<T>, Error> {
    let (points, n_channels) = (batch.points(), if MANY_CHANNELS { batch.n_channels() } else { 1 });
    let (n_rows, n_columns) = (query.len() / n_channels, points.len() / n_channels);
    let matrix = Narrow { n_rows, n_columns, n_channels, band };
    let total = matrix.total::<S, _, DIAGONALS, MANY_CHANNELS>(
        simd,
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
fn unwarped<S: Simd, T: Float>(simd: S, comparison: &Comparison<'_, T>) -> Lanes<T> {
    let &Comparison { query, batch, ref channels, .. } = comparison;
    let zero = T::Vector::splat(simd, T::default());
    let mut total = zero;
    for (row, point) in batch.points().chunks_exact(batch.n_channels()).enumerate() {
        if let [candidates] = &point[channels.clone()] {
            total = cell::one_channel(candidates.load(simd) - query[row], total);
        } else {
            let mut cost = zero;
            for (channel, candidates) in point.iter().enumerate() {
                let value = query[channel * batch.longest() + row];
                cost = cell::add_channel(candidates.load(simd) - value, cost);
            }
            total = cell::many_channels(cost, total);
        }
    }
    Lanes::of(total)
}
