//! Summary statistics of one interval, with vectors along time.
//!
//! Sums run over deviations from one of the interval's own values. A flat interval thus gives
//! exact zeros, and a large offset costs no precision.

use fearless_simd::{Simd, f64x8, prelude::*};
use tsrust_core::signal::power_of_two_near;

const WIDTH: usize = 8;

/// Between these, no square that matters has overflowed or underflowed.
const SAFE_SQUARES: std::ops::Range<f64> = 1e-270..1e270;

/// The sums of the deviations `d` from a pivot: of `d`, of `d²`, and of `d` times centred time.
/// Callers inline this, so each pays only for the sums that it reads.
struct Sums {
    pivot: f64,
    plain: f64,
    squared: f64,
    timed: f64,
}

#[inline(always)]
fn sums<S: Simd>(simd: S, values: &[f64], scale: f64) -> Sums {
    // The middle, because the first bin of a periodogram is far from all others.
    let pivot = values[values.len() / 2];
    let mut time = 0.5 - 0.5 * values.len() as f64;
    let mut sums = Sums { pivot, plain: 0.0, squared: 0.0, timed: 0.0 };
    let (vectors, rest) = values.as_chunks::<WIDTH>();
    if !vectors.is_empty() {
        let mut times = f64x8::load_array(simd, [0., 1., 2., 3., 4., 5., 6., 7.]) + time;
        let [mut plain, mut squared, mut timed] = [f64x8::splat(simd, 0.0); 3];
        for vector in vectors {
            let deviations = (f64x8::load_array_ref(simd, vector) - pivot) * scale;
            plain += deviations;
            squared += deviations * deviations;
            timed += deviations * times;
            times += WIDTH as f64;
        }
        (sums.plain, sums.squared) = (plain.reduce_sum(), squared.reduce_sum());
        sums.timed = timed.reduce_sum();
        time += (vectors.len() * WIDTH) as f64;
    }
    for value in rest {
        let deviation = (value - pivot) * scale;
        sums.plain += deviation;
        sums.squared += deviation * deviation;
        sums.timed += deviation * time;
        time += 1.0;
    }
    sums
}

#[inline(always)]
pub(crate) fn mean<S: Simd>(simd: S, values: &[f64]) -> f64 {
    let sums = sums(simd, values, 1.0);
    sums.pivot + sums.plain / values.len() as f64
}

/// The standard deviation, with divisor n.
#[inline(always)]
pub(crate) fn deviation<S: Simd>(simd: S, values: &[f64]) -> f64 {
    let (mut unit, mut sums) = (1.0, sums(simd, values, 1.0));
    if !SAFE_SQUARES.contains(&sums.squared) {
        let (least, greatest) = extremes(simd, values);
        if least == greatest {
            return 0.0;
        }
        unit = power_of_two_near(greatest - least);
        sums = self::sums(simd, values, unit.recip());
    }
    let per_value = (values.len() as f64).recip();
    let shift = sums.plain * per_value;
    (sums.squared * per_value - shift * shift).max(0.0).sqrt() * unit
}

/// The slope of the least-squares line against 0, 1, 2, ...; zero for a single point.
#[inline(always)]
pub(crate) fn slope<S: Simd>(simd: S, values: &[f64]) -> f64 {
    let n = values.len() as f64;
    let spread_of_time = (n * (n * n - 1.0) / 12.0).max(f64::MIN_POSITIVE);
    sums(simd, values, 1.0).timed / spread_of_time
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
