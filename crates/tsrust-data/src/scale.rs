//! Shifting and scaling that is right at any magnitude.
//!
//! Values are first divided by a power of two near the largest, which is exact, so that no sum,
//! difference or square leaves the range of a double. They are then measured from the smallest,
//! so that a large offset costs no digits and a flat series gives exact zeros.

use tsrust_core::moments::{self, Moments, Pooled};
use tsrust_core::signal::power_of_two_near;
use tsrust_core::{Collection, Job, dispatch};

use crate::Error;

/// A map of the form `(value - center) / spread`. A spread of zero counts as one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scaling {
    per_unit: f64,
    // These three are in units, and the center is `origin + offset`.
    origin: f64,
    offset: f64,
    spread: f64,
}

impl Scaling {
    /// Takes `mean` to 0, and one `deviation` above it to 1.
    pub fn standard(mean: f64, deviation: f64) -> Self {
        let deviation = if deviation == 0.0 { 1.0 } else { deviation };
        let per_unit = power_of_two_near(mean.abs().max(deviation)).recip();
        Self { per_unit, origin: mean * per_unit, offset: 0.0, spread: deviation * per_unit }
    }

    /// Takes `min` to 0 and `max` to 1.
    pub fn between(min: f64, max: f64) -> Self {
        if min == max {
            return Self::standard(min, 1.0);
        }
        let per_unit = power_of_two_near(min.abs().max(max.abs())).recip();
        let origin = min * per_unit;
        Self { per_unit, origin, offset: 0.0, spread: max * per_unit - origin }
    }

    /// Gives the values of all `pieces` together mean 0 and variance 1.
    pub(crate) fn standardizing<'a>(pieces: impl Iterator<Item = &'a [f64]> + Clone) -> Self {
        let (min, max) = extremes(pieces.clone());
        let range = Self::between(min, max);
        if min == max {
            return range;
        }
        let Moments { offset, variance } =
            Moments::of(Pooled(pieces), range.per_unit, range.origin, 0);
        Self { offset, spread: variance.sqrt(), ..range }
    }

    #[inline]
    fn shift(self, value: f64) -> f64 {
        value * self.per_unit - self.origin - self.offset
    }

    /// Scales `values`, and then takes 0 to `low` and 1 to `high`.
    pub(crate) fn apply(self, values: &[f64], (low, high): (f64, f64), out: &mut [f64]) {
        dispatch!(_ => for (out, &value) in out.iter_mut().zip(values) {
            let scaled = self.shift(value) / self.spread;
            *out = low * (1.0 - scaled) + high * scaled;
        });
    }
}

/// The mean and the standard deviation of each channel, over all cases and time points.
/// The deviation of a flat channel is given as 1.
///
/// # Errors
/// If the job is cancelled.
pub fn channel_moments(series: Collection<'_>, job: &Job<'_>) -> Result<Vec<(f64, f64)>, Error> {
    per_channel(series, job, |channel| {
        let scaling = Scaling::standardizing(series.iter().map(move |one| one.channel(channel)));
        let Scaling { per_unit, origin, offset, spread } = scaling;
        ((origin + offset) / per_unit, (spread / per_unit).max(f64::from_bits(1)))
    })
}

/// The smallest and the largest value of each channel, over all cases and time points.
///
/// # Errors
/// If the job is cancelled.
pub fn channel_extremes(series: Collection<'_>, job: &Job<'_>) -> Result<Vec<(f64, f64)>, Error> {
    per_channel(series, job, |channel| extremes(series.iter().map(|one| one.channel(channel))))
}

fn per_channel(
    series: Collection<'_>,
    job: &Job<'_>,
    measure: impl Fn(usize) -> (f64, f64) + Sync,
) -> Result<Vec<(f64, f64)>, Error> {
    job.map(0..series.n_channels(), || (), |(), channel| Ok(measure(channel)))
}

pub(crate) fn extremes<'a>(pieces: impl Iterator<Item = &'a [f64]>) -> (f64, f64) {
    pieces.fold((f64::INFINITY, f64::NEG_INFINITY), |(min, max), piece| {
        let (least, greatest) = dispatch!(simd => moments::extremes(simd, piece));
        (min.min(least), max.max(greatest))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn standardizing_ignores_the_magnitude() {
        for size in [5e-324, 1e-200, 1.0, 1e200, f64::MAX] {
            let (values, mut out) = ([-size, size], [0.0; 2]);
            Scaling::standardizing([&values[..]].into_iter()).apply(&values, (0.0, 1.0), &mut out);
            assert_eq!(out, [-1.0, 1.0]);
        }
    }
}
