//! The level and scale of each channel over the training set.
//!
//! Taking them out makes the features independent of units and offsets, and lets channels be added
//! to one another. All series share them, so a series' own level and scale still show. They are
//! medians, which a few wild recordings cannot move.

use tsrust_core::moments::Interval;
use tsrust_core::{Collection, Error, Job, dispatch, memory};

/// Far beyond any signal, and low enough that no sum of outputs overflows an `f32`.
const LIMIT: f64 = 1e18;

/// How one channel is measured.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Unit {
    /// The median of the series' means. Kernels read this beyond the ends of a series.
    pub level: f64,
    /// The median of the series' standard deviations, flat series aside. If all are flat, it is
    /// their distance from the level. A channel that never varied has infinity, and is ignored.
    pub scale: f64,
}

impl Unit {
    pub(crate) fn of_channels(series: Collection<'_>, job: &Job<'_>) -> Result<Vec<Self>, Error> {
        job.map(0..series.n_channels(), || (), |(), channel| Self::of(series, channel))
    }

    fn of(series: Collection<'_>, channel: usize) -> Result<Self, Error> {
        let mut means = memory::with_capacity(&[series.n_cases()])?;
        let mut deviations = memory::with_capacity(&[series.n_cases()])?;
        dispatch!(simd => for one in series.iter() {
            let moments = Interval::new(simd, one.channel(channel));
            means.push(moments.mean());
            deviations.push(beyond_rounding(moments.deviation(), moments.mean()));
        });
        let level = median(&mut means, f64::is_finite).unwrap_or(0.0);
        let is_scale = |spread: f64| spread > 0.0 && spread.is_finite();
        let scale = median(&mut deviations, is_scale).or_else(|| {
            means.iter_mut().for_each(|mean| *mean = beyond_rounding((*mean - level).abs(), level));
            median(&mut means, is_scale)
        });
        Ok(Self { level, scale: scale.unwrap_or(f64::INFINITY) })
    }

    /// A difference between two values, in this unit. It is always finite.
    #[inline(always)]
    #[expect(clippy::manual_clamp, reason = "clamp would keep the NaN of an overflow")]
    pub(crate) fn measure(self, difference: f64) -> f32 {
        (difference / self.scale).max(-LIMIT).min(LIMIT) as f32
    }
}

/// A spread in the last digits of its level is 0. As a scale, it would turn rounding into signal.
#[inline(always)]
fn beyond_rounding(spread: f64, level: f64) -> f64 {
    if spread > 4.0 * f64::EPSILON * level.abs() { spread } else { 0.0 }
}

/// The upper median of the values that count.
fn median(values: &mut Vec<f64>, counts: impl Fn(f64) -> bool) -> Option<f64> {
    values.retain(|&value| counts(value));
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
}
