//! Shifting and scaling that is right at any magnitude.
//!
//! Values are first divided by a power of two near the largest, which is exact, so that no sum,
//! difference or square leaves the range of a double. They are then measured from the smallest,
//! so that a large offset costs no digits and a flat series gives exact zeros.
//!
//! A constant that came out of arithmetic wobbles in its last digits. Scaling would turn that into
//! a signal, so such values count as flat.

use std::iter::once;

use tsrust_core::moments::{self, Moments, Pooled};
use tsrust_core::reduce::peak;
use tsrust_core::signal::power_of_two_near;
use tsrust_core::{Collection, Job, dispatch};

use crate::Error;

/// Values that differ by more than this share of their size are never taken for a constant.
const MOST_ROUNDING: f64 = 1e-12;

/// What to make of differences that rounding could have caused.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    /// Values that differ by no more are equal.
    Ignore,
    /// Every difference is real.
    Keep,
}

impl Rounding {
    /// Whether series of this `length` and these extremes are constant. The allowance grows with
    /// the length, as the error of a sum does, and that of the steps of a line.
    fn is_flat(self, (min, max): (f64, f64), length: usize) -> bool {
        let share = (4.0 * f64::EPSILON * length as f64).min(MOST_ROUNDING);
        min == max || self == Self::Ignore && max - min <= share * min.abs().max(max.abs())
    }

    /// Makes `steps`, the repeated differences of `values`, equal if only the rounding of `values`
    /// tells them apart, and 0 if only that tells them from 0. No later step could know this.
    pub(crate) fn level_steps(self, values: &[f64], steps: &mut [f64]) {
        let order = i32::try_from(values.len() - steps.len()).unwrap_or(i32::MAX);
        let (error, first) = (peak(values) * f64::EPSILON * 2.0_f64.powi(order), steps[0]);
        if self == Self::Ignore && steps.iter().all(|step| (step - first).abs() < 2.0 * error) {
            steps.fill(if first.abs() <= error { 0.0 } else { first });
        }
    }
}

/// A map of the form `(value - center) / spread`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scaling {
    per_unit: f64,
    // These three are in units, and the center is `origin + offset`.
    origin: f64,
    offset: f64,
    spread: f64,
}

impl Scaling {
    /// Takes `mean` to 0, and one `deviation` above it to 1. A deviation of 0 counts as 1.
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

    /// Takes the extremes of `values` to 0 and 1, or all of them to 0 if they are flat.
    pub(crate) fn spanning(values: &[f64], rounding: Rounding) -> Self {
        let (min, max) = extremes(once(values));
        if rounding.is_flat((min, max), values.len()) {
            Self::flat(min)
        } else {
            Self::between(min, max)
        }
    }

    /// Gives the values of all `pieces` together mean 0 and variance 1, or 0 if they are flat.
    pub(crate) fn standardizing<'a>(
        pieces: impl Iterator<Item = &'a [f64]> + Clone,
        rounding: Rounding,
    ) -> Self {
        let (min, max) = extremes(pieces.clone());
        if rounding.is_flat((min, max), pieces.clone().map(<[f64]>::len).max().unwrap_or(0)) {
            return Self::flat(min);
        }
        let range = Self::between(min, max);
        let Moments { offset, variance } =
            Moments::of(Pooled(pieces), range.per_unit, range.origin, 0);
        Self { offset, spread: variance.sqrt(), ..range }
    }

    fn flat(level: f64) -> Self {
        Self { spread: f64::INFINITY, ..Self::standard(level, 1.0) }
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
pub fn channel_moments(
    series: Collection<'_>,
    rounding: Rounding,
    job: &Job<'_>,
) -> Result<Vec<(f64, f64)>, Error> {
    per_channel(series, job, |channel| {
        let scaling =
            Scaling::standardizing(series.iter().map(move |one| one.channel(channel)), rounding);
        let Scaling { per_unit, origin, offset, spread } = scaling;
        let deviation = if spread.is_finite() { spread / per_unit } else { 1.0 };
        ((origin + offset) / per_unit, deviation.max(f64::from_bits(1)))
    })
}

/// The smallest and the largest value of each channel, over all cases and time points.
/// They are equal for a flat channel.
///
/// # Errors
/// If the job is cancelled.
pub fn channel_extremes(
    series: Collection<'_>,
    rounding: Rounding,
    job: &Job<'_>,
) -> Result<Vec<(f64, f64)>, Error> {
    let longest = series.lengths().max().unwrap_or(0);
    per_channel(series, job, |channel| {
        let (min, max) = extremes(series.iter().map(|one| one.channel(channel)));
        (min, if rounding.is_flat((min, max), longest) { min } else { max })
    })
}

fn per_channel(
    series: Collection<'_>,
    job: &Job<'_>,
    measure: impl Fn(usize) -> (f64, f64) + Sync,
) -> Result<Vec<(f64, f64)>, Error> {
    job.map(0..series.n_channels(), || (), |(), channel| Ok(measure(channel)))
}

fn extremes<'a>(pieces: impl Iterator<Item = &'a [f64]>) -> (f64, f64) {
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
            Scaling::standardizing(once(&values[..]), Rounding::Ignore).apply(
                &values,
                (0.0, 1.0),
                &mut out,
            );
            assert_eq!(out, [-1.0, 1.0]);
        }
    }
}
