//! Means and standard deviations that are right at any magnitude.
//!
//! Sums run over differences from an origin among the values, so that flat values give exact zeros
//! and a large offset costs no digits. They are taken in a unit that is a power of two, which
//! changes no rounding and keeps the squares within the range of a float.
//!
//! [`Moments`] reads its values twice, and keeps every digit of the deviation. [`Interval`] reads
//! them once, for a forest's many short intervals. Saved models depend on how both round.

use std::ops::{Div, Mul, Sub};

use fearless_simd::{f64x8, prelude::*};

use crate::reduce::reduce;
use crate::signal::power_of_two_near;

const WIDTH: usize = 8;

/// Between these, no square that matters has overflowed or underflowed.
const SAFE_SQUARES: std::ops::Range<f64> = 1e-270..1e270;

/// Values that are summed in a fixed order: numbers, or vectors with a series in each lane.
pub trait Sample<T>: Clone {
    /// The number of values.
    fn size(self) -> usize;
    /// The sum of `term` over the values.
    fn total(self, term: impl Fn(T) -> T + Copy) -> T;
}

/// The values of several slices together.
#[derive(Clone)]
pub struct Pooled<I>(pub I);

impl<'a, I: Iterator<Item = &'a [f64]> + Clone> Sample<f64> for Pooled<I> {
    fn size(self) -> usize {
        self.0.map(<[f64]>::len).sum()
    }

    fn total(self, term: impl Fn(f64) -> f64 + Copy) -> f64 {
        self.0.map(|values| reduce(values, 0.0, term, |a, b| a + b)).sum()
    }
}

/// The mean and the variance of a sample, after multiplying it by `per_unit`.
#[derive(Debug, Clone, Copy)]
pub struct Moments<T> {
    /// How far the mean lies above the origin.
    pub offset: T,
    /// The variance.
    pub variance: T,
}

impl<T> Moments<T>
where
    T: Copy + Sub<Output = T> + Mul<Output = T> + Div<f64, Output = T>,
{
    /// Measures `value * per_unit - origin`. The variance's divisor is the size less `ddof`.
    #[inline(always)]
    pub fn of(sample: impl Sample<T>, per_unit: T, origin: T, ddof: usize) -> Self {
        let size = sample.clone().size();
        let sum = sample.clone().total(
            #[inline(always)]
            |value| value * per_unit - origin,
        );
        let offset = sum / size as f64;
        let squares = sample.total(
            #[inline(always)]
            |value| {
                let deviation = value * per_unit - origin - offset;
                deviation * deviation
            },
        );
        Self { offset, variance: squares / (size - ddof) as f64 }
    }
}

/// An interval, with the sums of its deviations `d` from a pivot: of `d`, of `d²`, and of `d`
/// times centred time. All is inlined, so a caller pays only for the sums that it reads.
pub struct Interval<'a, S> {
    simd: S,
    values: &'a [f64],
    pivot: f64,
    plain: f64,
    squared: f64,
    timed: f64,
}

impl<'a, S: Simd> Interval<'a, S> {
    /// Sums `values`, of which there must be at least one.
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

    /// The mean.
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

/// The least and the greatest of one or more values.
#[inline(always)]
pub fn extremes<S: Simd>(simd: S, values: &[f64]) -> (f64, f64) {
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
