//! Transforms of one channel that the forests and preprocessing share.

use std::sync::Arc;

use realfft::num_complex::Complex64;
use realfft::{RealFftPlanner, RealToComplex};

use crate::memory::{self, Bytes};
use crate::reduce::{peak, reduce};
use crate::{Error, dispatch};

/// Writes `values[t + 1] - values[t]` to `out`, which is one shorter.
pub fn differences(values: &[f64], out: &mut [f64]) {
    for (step, pair) in out.iter_mut().zip(values.windows(2)) {
        *step = pair[1] - pair[0];
    }
}

/// Interpolates `values` linearly at `out.len()` evenly spaced places, both ends included.
pub fn resample(values: &[f64], out: &mut [f64]) {
    if values.len() == out.len() {
        return out.copy_from_slice(values);
    }
    // Counting in whole parts of a step hits every shared point, and the last one, exactly.
    let parts = out.len().saturating_sub(1).max(1);
    let (whole_steps, extra_parts) = ((values.len() - 1) / parts, (values.len() - 1) % parts);
    let (mut left, mut part) = (0, 0);
    for value in out {
        *value = match part {
            0 => values[left],
            _ => interpolate(values[left], values[left + 1], part as f64 / parts as f64),
        };
        let carry = usize::from(part + extra_parts >= parts);
        (left, part) = (left + whole_steps + carry, part + extra_parts - carry * parts);
    }
}

/// The point `fraction` of the way from `from` to `to`. Flat stretches stay exactly flat, and
/// nothing overflows.
#[inline]
pub fn interpolate(from: f64, to: f64, fraction: f64) -> f64 {
    let half_step = (0.5 * to - 0.5 * from) * fraction;
    from + half_step + half_step
}

/// Magnitudes of the discrete Fourier transform, after padding to a power of two.
///
/// The first bin is the constant term, and the Nyquist term is dropped. There is no window and no
/// scaling. Plans are kept between calls: at most one for each power of two.
pub struct Periodogram {
    planner: RealFftPlanner<f64>,
    plan: Arc<dyn RealToComplex<f64>>,
    padded: Vec<f64>,
    spectrum: Vec<Complex64>,
    scratch: Vec<Complex64>,
}

impl Default for Periodogram {
    fn default() -> Self {
        let mut planner = RealFftPlanner::new();
        let plan = planner.plan_fft_forward(2);
        Self { planner, plan, padded: Vec::new(), spectrum: Vec::new(), scratch: Vec::new() }
    }
}

impl Periodogram {
    /// The length of the result for a series of `n_timepoints`: half the padded length, at least 1.
    pub fn n_bins(n_timepoints: usize) -> usize {
        n_timepoints.next_power_of_two().max(2) / 2
    }

    /// Writes the [`Periodogram::n_bins`] magnitudes of `values` to `out`.
    ///
    /// With `center`, the mean is taken out before the zeros are added. An offset then changes no
    /// bin, and the first is 0. Without it, the step down to the zeros leaks into every bin.
    ///
    /// # Errors
    /// [`Error::TooLarge`].
    pub fn compute(&mut self, values: &[f64], center: bool, out: &mut [f64]) -> Result<(), Error> {
        let size = 2 * Self::n_bins(values.len());
        if self.plan.len() != size {
            let twiddles = Bytes::of::<Complex64>(&[2, size]);
            memory::ensure_fits(twiddles, || format!("a Fourier transform of {size} points"))?;
            self.plan = self.planner.plan_fft_forward(size);
        }
        memory::resize(&mut self.padded, size, 0.0)?;
        memory::resize(&mut self.spectrum, size / 2 + 1, Complex64::ZERO)?;
        memory::resize(&mut self.scratch, self.plan.get_scratch_len(), Complex64::ZERO)?;
        // Squares of very large or small values would leave the range of a double.
        let unit = power_of_two_near(peak(values));
        let per_unit = unit.recip();
        let mut mean = 0.0;
        if center {
            // Measured from one of the values, the mean of a flat series is exact.
            let origin = values[0] * per_unit;
            let sum = reduce(values, 0.0, |value| value * per_unit - origin, |a, b| a + b);
            mean = origin + sum / values.len() as f64;
        }
        let (series, padding) = self.padded.split_at_mut(values.len());
        series.iter_mut().zip(values).for_each(|(out, value)| *out = value * per_unit - mean);
        padding.fill(0.0);
        self.plan
            .process_with_scratch(&mut self.padded, &mut self.spectrum, &mut self.scratch)
            .expect("the buffers were sized for this plan");
        dispatch!(_ => for (magnitude, bin) in out.iter_mut().zip(&self.spectrum) {
            *magnitude = bin.norm_sqr().sqrt() * unit;
        });
        if center {
            out[0] = 0.0;
        }
        Ok(())
    }
}

/// The power of two at or just below `magnitude`, kept so that it and its reciprocal are normal
/// numbers. Dividing by it brings data near 1 without any rounding.
#[inline]
pub fn power_of_two_near(magnitude: f64) -> f64 {
    const EXPONENT_BITS: u64 = 0x7ff << 52;
    let power = f64::from_bits(magnitude.to_bits() & EXPONENT_BITS);
    power.clamp(f64::MIN_POSITIVE, f64::MIN_POSITIVE.recip())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resampling_keeps_both_ends() {
        let mut out = [0.0; 5];
        resample(&[0.0, 4.0, 2.0], &mut out);
        assert_eq!(out, [0.0, 2.0, 4.0, 3.0, 2.0]);
        resample(&[7.0], &mut out);
        assert_eq!(out, [7.0; 5]);
    }

    #[test]
    fn a_cosine_has_one_bin_at_any_scale() {
        for scale in [1e-300, 1.0, 1e300] {
            let mut out = [0.0; 2];
            Periodogram::default().compute(&[scale, 0.0, -scale, 0.0], true, &mut out).unwrap();
            assert_eq!(out, [0.0, 2.0 * scale]);
        }
    }
}
