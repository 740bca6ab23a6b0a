//! Summaries of the power spectrum, after padding with zeros to a power of two.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use realfft::num_complex::Complex64;
use realfft::{RealFftPlanner, RealToComplex};
use tsrust_core::memory::{self, Bytes};
use tsrust_core::{Error, kernel};

use crate::rows::{Buffer, Rows};
use crate::shape::{LANES, Shape};
use crate::shared::{Intermediate, Shared};

/// No frequency counts as weaker than this share of the strongest.
const FLOOR: f64 = 1e-12;

#[derive(Default)]
pub(super) struct Workspace {
    /// It keeps a plan for each power of two.
    planner: RealFftPlanner<f64>,
    plan: Option<Arc<dyn RealToComplex<f64>>>,
    terms: Vec<Complex64>,
    scratch: Vec<Complex64>,
    cumulative: Buffer,
}

/// `low_freq_power`: the power in the lowest fifth of the frequencies.
#[inline(always)]
pub(super) fn low_frequency_power<V: Shape>(
    shared: &mut Shared<'_, V>,
    own: &mut Workspace,
) -> Result<V, Error> {
    let (n, size) = (shared.len(), shared.len().next_power_of_two());
    Ok(match size / 2 / 5 {
        0 => shared.splat(if n > 2 { 0.0 } else { f64::NAN }),
        n_low => {
            cumulative_power(shared, own)?.at(n_low - 1) * (TAU / size as f64 / (PI * n as f64))
        }
    })
}

/// `median_freq`: the first frequency by which half of the power is reached.
#[inline(always)]
pub(super) fn median_frequency<V: Shape>(
    shared: &mut Shared<'_, V>,
    own: &mut Workspace,
) -> Result<V, Error> {
    if shared.len() <= 2 {
        return Ok(shared.splat(f64::NAN));
    }
    let cumulative = cumulative_power(shared, own)?;
    let half = cumulative.at(cumulative.len() - 1) * 0.5;
    let mut frequency = cumulative.splat(1.0);
    for sum in cumulative {
        frequency = frequency.count(sum.simd_lt(half));
    }
    Ok(frequency * (PI / cumulative.len() as f64))
}

/// Running sums of the squared magnitudes, from the first frequency above 0.
#[inline(always)]
fn cumulative_power<'a, V: Shape>(
    shared: &mut Shared<'_, V>,
    own: &'a mut Workspace,
) -> Result<Rows<'a, V>, Error> {
    if shared.lacks(Intermediate::Spectrum) {
        kernel!(shared.simd, compute_power(shared, own))?;
    }
    Ok(own.cumulative.rows(shared.simd))
}

#[inline(always)]
fn compute_power<V: Shape>(shared: &mut Shared<'_, V>, own: &mut Workspace) -> Result<(), Error> {
    let (simd, n, lanes) = (shared.simd, shared.len(), V::lanes(shared.varying()));
    let (size, memory) = (n.next_power_of_two(), &mut *shared.memory);
    own.plan.take_if(|plan| plan.len() != size);
    if own.plan.is_none() {
        memory::ensure_fits(Bytes::of::<Complex64>(&[size]), || {
            format!("an FFT of {size} points")
        })?;
    }
    let plan = own.plan.get_or_insert_with(|| own.planner.plan_fft_forward(size));
    memory::resize(&mut own.terms, size / 2 + 1, Complex64::ZERO)?;
    memory::resize(&mut own.scratch, plan.get_scratch_len(), Complex64::ZERO)?;

    // Series a power of two apart would evict each other from the cache.
    let stride = size + LANES;
    memory.separated.reset::<V>(stride)?;
    let signals = memory.separated.values_mut();
    memory.z.rows::<V>(simd).separate(signals, stride);
    for lane in lanes {
        let signal = &mut signals[lane * stride..][..size];
        signal[n..].fill(0.0);
        plan.process_with_scratch(signal, &mut own.terms, &mut own.scratch)
            .expect("the buffers were sized for this plan");
        for (power, term) in signal.iter_mut().zip(&own.terms[1..]) {
            *power = term.norm_sqr();
        }
    }
    let powers = std::array::from_fn(|lane| &signals[lane % V::WIDTH * stride..][..size / 2]);
    own.cumulative.interleave::<V>(simd, powers)?;
    let power = V::as_rows_mut(own.cumulative.values_mut());
    let floor = Rows::<V>::new(simd, power).extremes().1 * FLOOR;
    let mut sum = V::splat(simd, 0.0);
    for row in power {
        sum += V::load(simd, row).max(floor);
        *row = sum.to_row();
    }
    Ok(())
}
