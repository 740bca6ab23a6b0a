//! Distances whose squares leave the range of a double.
//!
//! Kernels work on the values as given, and their result says whether that was safe: a total that
//! is finite and not tiny lost nothing to overflow or underflow. Any other pair is computed again,
//! multiplied by a power of two, which is exact. The decision rests on the pair alone.

use fearless_simd::prelude::*;
use tsrust_core::lanes::Lanes;
use tsrust_core::{Series, memory};

use crate::metric::Total;
use crate::{Error, Metric};

/// Above this total, whatever underflowed on the way is far below the last bit.
const SMALLEST_SAFE_TOTAL: f64 = power_of_two(-920);
/// Values that are zero or at least this large differ by zero or by a safe amount.
const SMALLEST_SAFE_VALUE: f64 = power_of_two(-400);
/// Brings the square of any difference that underflowed, or overflowed, well into range.
const RESCUE_FACTOR: f64 = power_of_two(600);

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// Whether this total gives the distance, whatever the series were.
#[inline]
pub fn is_safe(total: f64, kind: Total) -> bool {
    match kind {
        Total::Squares => (SMALLEST_SAFE_TOTAL..f64::INFINITY).contains(&total),
        // A distance between points of several channels is the root of a sum of squares.
        Total::Lengths => (SMALLEST_SAFE_TOTAL..f64::INFINITY).contains(&(total * total)),
        Total::Count => total < f64::INFINITY,
    }
}

/// The roots of totals of squares, if the first `n_used` are safe.
#[inline(always)]
pub fn roots_if_safe<S: Simd>(simd: S, totals: &Lanes<f64>, n_used: usize) -> Option<Lanes<f64>> {
    let totals = totals.load(simd);
    let is_safe = totals.simd_ge(SMALLEST_SAFE_TOTAL) & totals.simd_lt(f64::INFINITY);
    (is_safe.to_bitmask().trailing_ones() as usize >= n_used).then_some(Lanes::of(totals.sqrt()))
}

/// The distance of `x` and `y`, for which a kernel gave `total`. If that cannot be trusted,
/// `kernel` is asked for the total of the pair and the metric at another scale.
///
/// # Errors
/// [`Error::OutOfScale`], if the distance overflows, or the series hold huge values and differ only
/// in tiny ones. Otherwise the kernel's.
#[inline]
pub fn distance(
    total: f64,
    metric: &Metric,
    x: Series<'_>,
    y: Series<'_>,
    kernel: impl FnOnce(&Metric, Series<'_>, Series<'_>) -> Result<f64, Error>,
) -> Result<f64, Error> {
    let lengths = [x.n_timepoints(), y.n_timepoints()];
    let magnitudes = || x.values().iter().chain(y.values()).map(|value| value.abs());
    let is_tiny = |magnitude| 0.0 < magnitude && magnitude < SMALLEST_SAFE_VALUE;
    if is_safe(total, metric.traits().total) || (total < 1.0 && !magnitudes().any(is_tiny)) {
        return Ok(metric.distance(total, lengths));
    }
    let factor = if total < 1.0 { RESCUE_FACTOR } else { RESCUE_FACTOR.recip() };
    let error = || Error::OutOfScale { largest: magnitudes().fold(0.0, f64::max) };
    let scaled = |series: Series<'_>| memory::collect(series.values().iter().map(|v| v * factor));
    let values = [scaled(x)?, scaled(y)?];
    let [x, y] = values.each_ref().map(|one| Series::new(one, x.n_channels()).map_err(|_| error()));
    let distance = metric.distance(kernel(&metric.scaled(factor), x?, y?)?, lengths) / factor;
    if distance.is_finite() { Ok(distance) } else { Err(error()) }
}

/// Adds the distance of one channel to that of the channels before it. One that was pruned is
/// infinite, and makes the sum so.
///
/// # Errors
/// [`Error::OutOfScale`], if the sum overflows.
#[inline]
pub fn add_distances(sum: f64, channel: f64) -> Result<f64, Error> {
    let largest = sum.max(channel);
    let overflows = largest.is_finite() && (sum + channel).is_infinite();
    if overflows { Err(Error::OutOfScale { largest }) } else { Ok(sum + channel) }
}
