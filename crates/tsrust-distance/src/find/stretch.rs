//! Copies of a stretch of a series, at a scale where squares neither overflow nor underflow.

use std::ops::Range;

use tsrust_core::reduce::peak;
use tsrust_core::signal::power_of_two_near;
use tsrust_core::{Error, Series, memory};

/// Scaled values reach about this, and their squares still add up. A difference that is 1e-280 of
/// the largest value keeps its square.
const SCALED_PEAK: f64 = 1e135;
const LARGEST_FACTOR: f64 = 1e300;

/// A factor for all of these values. It is a power of two, and so changes no rounding.
pub(super) fn safe_factor(values: &[&[f64]]) -> f64 {
    let largest = values.iter().map(|values| peak(values)).fold(0.0, f64::max);
    power_of_two_near((SCALED_PEAK / largest).min(LARGEST_FACTOR))
}

/// Makes `copy` the `times` of each channel, times its factor and padded with zeros to `stride`.
#[inline(always)]
pub(super) fn copy_scaled(
    copy: &mut Vec<f64>,
    series: Series<'_>,
    times: Range<usize>,
    factors: &[f64],
    stride: usize,
) -> Result<(), Error> {
    memory::resize(copy, stride * series.n_channels(), 0.0)?;
    for ((copy, channel), factor) in copy.chunks_mut(stride).zip(series.channels()).zip(factors) {
        for (slot, value) in copy.iter_mut().zip(&channel[times.clone()]) {
            *slot = value * factor;
        }
        copy[times.len()..].fill(0.0);
    }
    Ok(())
}
