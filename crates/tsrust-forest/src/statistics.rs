//! Summary statistics of one interval, with vectors along time.
//!
//! Sums run over deviations from one of the interval's own values. A flat interval thus gives
//! exact zeros, and a large offset costs no precision.

use fearless_simd::{Simd, f64x8, prelude::*};
use tsrust_core::signal::power_of_two_near;

const WIDTH: usize = 8;

/// Between these, no square that matters has overflowed or underflowed.
const SAFE_SQUARES: std::ops::Range<f64> = 1e-270..1e270;

/// An interval, with the sums of its deviations `d` from a pivot: of `d`, of `d²`, and of `d`
/// times centred time. All is inlined, so a caller pays only for the sums that it reads.
pub(crate) struct Moments<'a, S> {
    simd: S,
    values: &'a [f64],
    pivot: f64,
    plain: f64,
    squared: f64,
    timed: f64,
}

impl<'a, S: Simd> Moments<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, values: &'a [f64]) -> Self {
        Self::scaled(simd, values, 1.0)
    }

    #[inline(always)]
    fn scaled(simd: S, values: &'a [f64], scale: f64) -> Self {
        // The middle, because the first bin of a periodogram is far from all others.
        let pivot = values[values.len() / 2];
        let mut time = 0.5 - 0.5 * values.len() as f64;
        let [mut plain, mut squared, mut timed] = [0.0; 3];
        let (vectors, rest) = values.as_chunks::<WIDTH>();
        if !vectors.is_empty() {
            let mut times = f64x8::load_array(simd, [0., 1., 2., 3., 4., 5., 6., 7.]) + time;
            let mut sums = [f64x8::splat(simd, 0.0); 3];
            for vector in vectors {
                let deviations = (f64x8::load_array_ref(simd, vector) - pivot) * scale;
                sums[0] += deviations;
                sums[1] += deviations * deviations;
                sums[2] += deviations * times;
                times += WIDTH as f64;
            }
            [plain, squared, timed] =
                [sums[0].reduce_sum(), sums[1].reduce_sum(), sums[2].reduce_sum()];
            time += (vectors.len() * WIDTH) as f64;
        }
        for value in rest {
            let deviation = (value - pivot) * scale;
            plain += deviation;
            squared += deviation * deviation;
            timed += deviation * time;
            time += 1.0;
        }
        Self { simd, values, pivot, plain, squared, timed }
    }

    #[inline(always)]
    pub fn mean(&self) -> f64 {
        self.pivot + self.plain / self.values.len() as f64
    }

    /// The standard deviation, with divisor n.
    #[inline(always)]
    pub fn deviation(&self) -> f64 {
        if SAFE_SQUARES.contains(&self.squared) {
            return self.scaled_deviation();
        }
        let (least, greatest) = extremes(self.simd, self.values);
        let unit = power_of_two_near(greatest - least);
        Self::scaled(self.simd, self.values, unit.recip()).scaled_deviation() * unit
    }

    #[inline(always)]
    fn scaled_deviation(&self) -> f64 {
        let per_value = (self.values.len() as f64).recip();
        let shift = self.plain * per_value;
        (self.squared * per_value - shift * shift).max(0.0).sqrt()
    }

    /// The slope of the least-squares line against 0, 1, 2, ...; zero for a single point.
    #[inline(always)]
    pub fn slope(&self) -> f64 {
        let n = self.values.len() as f64;
        self.timed / (n * (n * n - 1.0) / 12.0).max(f64::MIN_POSITIVE)
    }
}

/// The least and the greatest value.
#[inline(always)]
pub(crate) fn extremes<S: Simd>(simd: S, values: &[f64]) -> (f64, f64) {
    let Some(last) = values.last_chunk::<WIDTH>() else {
        let widen = |(low, high): (f64, f64), &value: &f64| (low.min(value), high.max(value));
        return values.iter().fold((values[0], values[0]), widen);
    };
    let [mut least, mut greatest] = [f64x8::load_array_ref(simd, last); 2];
    for vector in values.as_chunks::<WIDTH>().0 {
        let vector = f64x8::load_array_ref(simd, vector);
        (least, greatest) = (least.min(vector), greatest.max(vector));
    }
    (least.reduce_min(), greatest.reduce_max())
}
