//! Hydra (Dempster, Schmidt and Webb, 2023): groups of random kernels that compete at each point.
//!
//! The kernel with the largest output adds it to its soft count, and the one with the smallest adds
//! 1 to its hard count. Both are divided by the length.

use std::f64::consts::TAU;
use std::hint::black_box;

use fearless_simd::{f32x16, prelude::*};
use tsrust_core::lanes::{Lanes, Vector};
use tsrust_core::{Error, Job, Pace, Rng, memory};

use crate::kernels::Kernels;
use crate::signal::{N_TAPS, REACH, Signal, Taps, ZEROS};

/// The group size for which the competition is compiled to stay in registers.
const USUAL_SIZE: usize = 8;
/// Each kernel's outputs start this far below the next one's, so the first is the smallest on a
/// flat stretch. Any output that is not zero absorbs it.
const TIE_BREAK: f32 = 1e-30;

/// Draws the groups of one view, for series whose typical length is `length`.
pub fn fit(
    [n_groups, group_size]: [usize; 2],
    n_channels: usize,
    length: usize,
    rng: &mut Rng,
) -> Result<Kernels, Error> {
    let widest = ((length - 1) / (N_TAPS - 1)).max(1);
    let dilations: Vec<usize> = (0..=widest.ilog2()).map(|power| 1 << power).collect();
    let n_drawn = if n_channels == 1 { 1 } else { (n_channels / 2).clamp(2, 8) };
    let mut values = memory::zeros(&[dilations.len(), n_groups, group_size, N_TAPS])?;
    values.as_chunks_mut().0.fill_with(|| draw_weights(rng));
    let channel_counts = memory::filled(n_drawn, &[dilations.len(), n_groups])?;
    let channels =
        memory::collect((0..channel_counts.len() * n_drawn).map(|_| rng.below(n_channels)))?;
    let group_sizes = vec![group_size; dilations.len()];
    Ok(Kernels { dilations, group_sizes, channel_counts, channels, values })
}

/// Normal weights, changed to add up to 0 and to have absolute values that add up to 1.
fn draw_weights(rng: &mut Rng) -> [f32; N_TAPS] {
    let mut normal = || (-2.0 * (1.0 - rng.uniform()).ln()).sqrt() * (TAU * rng.uniform()).cos();
    let weights: [f64; N_TAPS] = std::array::from_fn(|_| normal());
    let mean = weights.iter().sum::<f64>() / N_TAPS as f64;
    let norm: f64 = weights.iter().map(|weight| (weight - mean).abs()).sum();
    weights.map(|weight| ((weight - mean) / norm) as f32)
}

#[derive(Default)]
pub struct Scratch {
    mixed: Signal,
    lanes: Vec<Lanes<f32>>,
}

/// Writes one view's features, by dilation, then group, then soft or hard, then kernel.
#[inline(always)]
pub fn pool<S: Simd>(
    simd: S,
    kernels: &Kernels,
    signal: &Signal,
    mut features: &mut [f32],
    scratch: &mut Scratch,
    (pace, job): (&mut Pace, &Job<'_>),
) -> Result<(), Error> {
    let mut all_weights = kernels.values.as_chunks::<N_TAPS>().0;
    for layer in kernels.layers() {
        let size = layer.group_size;
        for channels in layer.groups() {
            pace.worked(signal.len() * size, job)?;
            let row = if let &[channel] = channels {
                signal.row(channel)
            } else {
                scratch.mixed.mix(signal, channels)?;
                scratch.mixed.row(0)
            };
            let taps = row.taps(layer.dilation, 0..signal.len());
            let (weights, counts);
            (weights, all_weights) = all_weights.split_at(size);
            (counts, features) = features.split_at_mut(2 * size);
            if let Ok(weights) = <&[_; USUAL_SIZE]>::try_from(weights) {
                compete(simd, &taps, weights, &mut [ZEROS; 3 * USUAL_SIZE], counts);
            } else {
                scratch.lanes.clear();
                memory::resize(&mut scratch.lanes, 3 * size, ZEROS)?;
                compete(simd, &taps, weights, &mut scratch.lanes, counts);
            }
        }
    }
    Ok(())
}

/// Writes one group's soft and hard counts. `zeros` has three vectors for each kernel.
#[inline(always)]
fn compete<S: Simd>(
    simd: S,
    all_taps: &Taps<'_>,
    weights: &[[f32; N_TAPS]],
    zeros: &mut [Lanes<f32>],
    counts: &mut [f32],
) {
    let size = weights.len();
    let (outputs, totals) = zeros.split_at_mut(size);
    // A block is counted while the next is convolved, or the processor would wait for its extremes.
    let mut extremes = [f32x16::splat(simd, f32::NAN); 2];
    for block in 0..all_taps.n_blocks() {
        let taps = all_taps.block(simd, block);
        // Hidden from the optimiser, which would first copy each weight into a whole vector.
        let weights = &black_box(weights)[..size];
        let [mut largest, mut smallest] = [taps[0]; 2];
        for kernel in 0..size {
            count(outputs[kernel].load(simd), extremes, totals, kernel);
            let mut output = f32x16::splat(simd, -TIE_BREAK * (size - 1 - kernel) as f32);
            for tap in 0..N_TAPS {
                if tap != REACH {
                    output = taps[tap].mul_add_precise(weights[kernel][tap], output);
                }
            }
            outputs[kernel] = Lanes::of(output);
            largest = if kernel == 0 { output } else { largest.max(output) };
            smallest = if kernel == 0 { output } else { smallest.min(output) };
        }
        extremes = [largest, smallest];
    }
    for (kernel, output) in outputs.iter().enumerate() {
        count(output.load(simd), extremes, totals, kernel);
    }
    let counts = &mut counts[..2 * size];
    for index in 0..2 * size {
        counts[index] = totals[index].load(simd).reduce_sum();
    }
    for count in counts {
        *count /= all_taps.n_outputs as f32;
    }
}

/// Adds to a kernel's soft total where it has the largest output, and to its hard one where the smallest.
#[inline(always)]
fn count<S: Simd>(
    output: f32x16<S>,
    [largest, smallest]: [f32x16<S>; 2],
    totals: &mut [Lanes<f32>],
    kernel: usize,
) {
    let (softs, hards) = totals.split_at_mut(totals.len() / 2);
    let (soft, hard) = (softs[kernel].load(output.simd), hards[kernel].load(output.simd));
    softs[kernel] = Lanes::of((soft + output).when(output.simd_eq(largest), soft));
    hards[kernel] = Lanes::of((hard + 1.0).when(output.simd_eq(smallest), hard));
}
