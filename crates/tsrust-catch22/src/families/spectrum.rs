//! Summaries of the power spectrum, after padding with zeros to a power of two.

use std::f64::consts::{PI, TAU};

use tsrust_core::kernel;

use crate::rows::{Buffer, Rows};
use crate::shape::Shape;
use crate::shared::{Intermediate, Shared};

/// No frequency counts as weaker than this share of the strongest.
const FLOOR: f64 = 1e-12;

/// `low_freq_power`: the power in the lowest fifth of the frequencies.
#[inline(always)]
pub(super) fn low_frequency_power<V: Shape>(shared: &mut Shared<'_, V>, power: &mut Buffer) -> V {
    let (n, size) = (shared.len(), shared.len().next_power_of_two());
    match size / 2 / 5 {
        0 => shared.splat(if n > 2 { 0.0 } else { f64::NAN }),
        n_low => {
            cumulative_power(shared, power).at(n_low - 1) * (TAU / size as f64 / (PI * n as f64))
        }
    }
}

/// `median_freq`: the first frequency by which half of the power is reached.
#[inline(always)]
pub(super) fn median_frequency<V: Shape>(shared: &mut Shared<'_, V>, power: &mut Buffer) -> V {
    if shared.len() <= 2 {
        return shared.splat(f64::NAN);
    }
    let cumulative = cumulative_power(shared, power);
    let half = cumulative.at(cumulative.len() - 1) * 0.5;
    let mut frequency = cumulative.splat(1.0);
    for sum in cumulative {
        frequency = frequency.count(sum.simd_lt(half));
    }
    frequency * (PI / cumulative.len() as f64)
}

/// Running sums of the squared magnitudes, from the first frequency above 0.
#[inline(always)]
fn cumulative_power<'a, V: Shape>(
    shared: &mut Shared<'_, V>,
    power: &'a mut Buffer,
) -> Rows<'a, V> {
    if shared.lacks(Intermediate::Spectrum) {
        kernel!(shared.simd, compute_power(shared, power));
    }
    power.rows(shared.simd)
}

#[inline(always)]
fn compute_power<V: Shape>(shared: &mut Shared<'_, V>, power: &mut Buffer) {
    let (simd, size, lanes) =
        (shared.simd, shared.len().next_power_of_two(), V::lanes(shared.varying()));
    let memory = &mut *shared.memory;
    let power = power.reset::<V>(size / 2);
    for lane in lanes {
        let spectrum = memory.fourier.spectrum(memory.z.rows::<V>(simd).lane(lane), size);
        for (row, term) in power.iter_mut().zip(&spectrum[1..]) {
            row.as_mut()[lane % V::WIDTH] = term.norm_sqr();
        }
    }
    let floor = Rows::<V>::new(simd, power).extremes().1 * FLOOR;
    let mut sum = V::splat(simd, 0.0);
    for row in power {
        sum += V::load(simd, row).max(floor);
        *row = sum.to_row();
    }
}
