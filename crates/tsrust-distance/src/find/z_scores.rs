//! The z-scores of every window of a channel: roughly for all, and exactly for a few.
//!
//! Both take their sums from an origin inside the window. So a flat window gives exact zeros, and
//! neither an offset nor a spike outside the window costs any digits, as they do in running sums.

use fearless_simd::{f64x8, prelude::*};
use tsrust_core::lanes::{Float, Lanes, Vector};
use tsrust_core::moments::{Moments, Sample};
use tsrust_core::{Error, memory};

const LANES: usize = f64::LANES;

/// For the window at each place of a buffer, a value's z-score is near
/// `(value - origin) * scale + shift`.
#[derive(Default)]
pub(super) struct RoughScores {
    pub origins: Vec<f64>,
    pub scales: Vec<f64>,
    pub shifts: Vec<f64>,
}

impl RoughScores {
    /// How far the rough scores of a window may be from the exact ones, as a root mean square.
    pub fn error(length: usize) -> f64 {
        8.0 * (length as f64 + 1.0).powi(2) * f64::EPSILON
    }

    /// Makes room for `n_values` windows. New ones leave their values as they are.
    pub fn resize(&mut self, n_values: usize) -> Result<(), Error> {
        memory::resize(&mut self.origins, n_values, 0.0)?;
        memory::resize(&mut self.scales, n_values, 1.0)?;
        memory::resize(&mut self.shifts, n_values, 0.0)
    }

    /// Measures the windows that start before the last whole segment of `length` values.
    ///
    /// A window is the end of one segment and the start of the next, so two passes give all sums.
    #[inline(always)]
    pub fn measure(&mut self, values: &[f64], length: usize) {
        let per_value = (length as f64).recip();
        for (index, both) in values.windows(2 * length).step_by(length).enumerate() {
            let ((early, late), origin) = (both.split_at(length), both[length - 1]);
            self.origins[index * length..][..length].fill(origin);
            let sums = &mut self.shifts[index * length..][..length];
            let squares = &mut self.scales[index * length..][..length];
            let (mut sum, mut square) = (0.0, 0.0);
            for time in (0..length).rev() {
                let deviation = early[time] - origin;
                (sum, square) = (sum + deviation, square + deviation * deviation);
                (sums[time], squares[time]) = (sum, square);
            }
            (sum, square) = (0.0, 0.0);
            for time in 0..length {
                (sums[time], squares[time]) = (sums[time] + sum, squares[time] + square);
                let deviation = late[time] - origin;
                (sum, square) = (sum + deviation, square + deviation * deviation);
            }
        }
        for (shift, scale) in self.shifts.iter_mut().zip(&mut self.scales) {
            let offset = *shift * per_value;
            let variance = *scale * per_value - offset * offset;
            *scale = if variance > 0.0 { variance.sqrt().recip() } else { 0.0 };
            *shift = -offset * *scale;
        }
    }
}

/// The windows that start at the first eight of some values and end at the last eight.
#[derive(Clone, Copy)]
pub(super) struct Windows<'a, S> {
    pub simd: S,
    pub values: &'a [f64],
}

impl<S: Simd> Windows<'_, S> {
    /// Writes the windows' points, as z-scores if `standardize`. Equal windows give equal bits.
    #[inline(always)]
    pub fn write<'a>(self, standardize: bool, points: impl Iterator<Item = &'a mut Lanes<f64>>) {
        let (zero, one) = (f64x8::splat(self.simd, 0.0), f64x8::splat(self.simd, 1.0));
        let (mut origin, mut offset, mut scale) = (zero, zero, one);
        if standardize {
            origin = f64x8::from_slice(self.simd, &self.values[..LANES]);
            let moments = Moments::of(self, one, origin, 0);
            offset = moments.offset;
            scale = (one / moments.variance.sqrt()).only(moments.variance.simd_gt(zero));
        }
        for (point, values) in points.zip(self.values.array_windows()) {
            let values = f64x8::load_array_ref(self.simd, values);
            *point = Lanes::of::<S>((values - origin - offset) * scale);
        }
    }
}

impl<S: Simd> Sample<f64x8<S>> for Windows<'_, S> {
    #[inline(always)]
    fn size(self) -> usize {
        self.values.len() + 1 - LANES
    }

    #[inline(always)]
    fn total(self, term: impl Fn(f64x8<S>) -> f64x8<S> + Copy) -> f64x8<S> {
        let mut total = f64x8::splat(self.simd, 0.0);
        for values in self.values.array_windows() {
            total += term(f64x8::load_array_ref(self.simd, values));
        }
        total
    }
}
