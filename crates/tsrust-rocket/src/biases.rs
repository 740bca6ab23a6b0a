//! Fitting the fixed kernels: their dilations, their channels, and biases from training series.

use fearless_simd::{f32x16, prelude::*};
use tsrust_core::{Collection, Error, Job, Rng, dispatch, memory};

use crate::bank::{MAX_CHANNELS, N_KERNELS, TRIPLES, Terms, inner_outputs};
use crate::kernels::Kernels;
use crate::select::put_in_place;
use crate::signal::{BLOCK, N_TAPS, Signal, View};
use crate::units::Unit;

const MAX_DILATIONS: usize = 32;

/// A bias is raised by this share of the outputs' size. Coarsely rounded data has many outputs that
/// equal their bias, and rounding errors, which depend on the units, would decide their side.
const TIE_MARGIN: f32 = 1e-5;

/// Draws about `n_features` biases for one view of series whose typical length is `length`.
pub fn fit(
    n_features: usize,
    series: Collection<'_>,
    units: &[Unit],
    (view, length): (View, usize),
    rng: &mut Rng,
    job: &Job<'_>,
) -> Result<Kernels, Error> {
    let per_kernel = (n_features / N_KERNELS).max(1);
    let mut values = memory::zeros(&[N_KERNELS, per_kernel])?;
    let mut kernels = spread_over_dilations(per_kernel, view.len(length));
    let mut order = memory::collect(0..series.n_channels())?;
    for _ in 0..N_KERNELS * kernels.dilations.len() {
        let drawn = draw_channels(&mut order, rng);
        kernels.channel_counts.push(drawn.len());
        kernels.channels.extend_from_slice(drawn);
    }
    let (mut tasks, mut rest, mut first_feature) = (Vec::new(), &mut values[..], 0);
    for layer in kernels.layers() {
        for (triple, channels) in TRIPLES.into_iter().zip(layer.groups()) {
            let biases;
            (biases, rest) = rest.split_at_mut(layer.group_size);
            let case = rng.below(series.n_cases());
            tasks.push((triple, channels, layer.dilation, case, first_feature, biases));
            first_feature += layer.group_size;
        }
    }
    job.for_each(tasks.chunks_mut(N_KERNELS / 4), Sample::default, |sample, tasks| {
        for (triple, channels, dilation, case, first_feature, biases) in tasks {
            job.checkpoint()?;
            let (one, rows) = (series.series(*case), channels.iter().copied());
            dispatch!(simd => {
                sample.signal.load(one, rows, units, view, *dilation)?;
                sample.convolve(simd, *triple, channels.len(), *dilation)
            })?;
            sample.write_biases(*first_feature, *dilation, biases)?;
        }
        Ok::<_, Error>(())
    })?;
    Ok(Kernels { values, ..kernels })
}

/// Shares a kernel's biases among dilations that grow geometrically until it spans the series.
fn spread_over_dilations(per_kernel: usize, len: usize) -> Kernels {
    let n_steps = per_kernel.min(MAX_DILATIONS);
    let widest = ((len - 1) as f64 / (N_TAPS - 1) as f64).max(1.0);
    let steps: Vec<usize> = (0..n_steps)
        .map(|step| widest.powf(step as f64 / (n_steps - 1).max(1) as f64))
        // An exact power must not be rounded down.
        .map(|dilation| (dilation + 1e-9) as usize)
        .collect();
    let (dilations, mut group_sizes): (Vec<_>, Vec<_>) =
        steps.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() * per_kernel / n_steps)).unzip();
    let left_over = per_kernel - group_sizes.iter().sum::<usize>();
    group_sizes.iter_mut().take(left_over).for_each(|size| *size += 1);
    Kernels { dilations, group_sizes, ..Kernels::default() }
}

/// Draws distinct channels, a few more often than many, by shuffling the start of `order`.
fn draw_channels<'a>(order: &'a mut [usize], rng: &mut Rng) -> &'a [usize] {
    let most = order.len().min(MAX_CHANNELS);
    let count = ((most as f64 + 1.0).powf(rng.uniform()) as usize).min(most);
    for place in 0..count {
        order.swap(place, place + rng.below(order.len() - place));
    }
    &order[..count]
}

/// One kernel's outputs on one training series.
#[derive(Default)]
struct Sample {
    signal: Signal,
    outputs: Vec<f32>,
    keys: Vec<i32>,
    spare: Vec<i32>,
    ranks: Vec<usize>,
}

impl Sample {
    #[inline(always)]
    fn convolve<S: Simd>(
        &mut self,
        simd: S,
        triple: [u8; 3],
        n_rows: usize,
        dilation: usize,
    ) -> Result<(), Error> {
        let len = self.signal.len();
        self.outputs.clear();
        memory::resize(&mut self.outputs, len.next_multiple_of(BLOCK), 0.0)?;
        for row in 0..n_rows {
            let taps = self.signal.row(row).taps(dilation, 0..len);
            for (block, sum) in self.outputs.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
                let more = Terms::of(taps.block(simd, block)).output(simd, triple);
                *sum = (f32x16::load_array_ref(simd, sum) + more).to_array();
            }
        }
        self.outputs.truncate(len);
        Ok(())
    }

    /// Takes quantiles of the outputs, at shares that the golden ratio spreads evenly.
    fn write_biases(
        &mut self,
        first_feature: usize,
        dilation: usize,
        biases: &mut [f32],
    ) -> Result<(), Error> {
        let last = self.outputs.len() - 1;
        let position = |bias: usize| {
            let share =
                ((first_feature + bias + 1) as f64 * std::f64::consts::GOLDEN_RATIO).fract();
            f64::from(share as f32) * last as f64
        };
        memory::resize(&mut self.keys, last + 1, 0)?;
        for (key, output) in self.keys.iter_mut().zip(&self.outputs) {
            *key = flip_negative(output.to_bits().cast_signed());
        }
        self.ranks.clear();
        memory::reserve(&mut self.ranks, 2 * biases.len())?;
        let lower_ranks = (0..biases.len()).map(|bias| position(bias) as usize);
        self.ranks.extend(lower_ranks.flat_map(|rank| [rank, last.min(rank + 1)]));
        self.ranks.sort_unstable();
        self.ranks.dedup();
        memory::resize(&mut self.spare, last + 1, 0)?;
        put_in_place(&mut self.keys, &self.ranks, &mut self.spare);

        let inner = &self.outputs[inner_outputs(last + 1, dilation)];
        let size = inner.iter().map(|output| output.abs()).sum::<f32>() / inner.len() as f32;
        let ranked =
            |rank: usize| f32::from_bits(flip_negative(self.keys[rank.min(last)]).cast_unsigned());
        for (index, bias) in biases.iter_mut().enumerate() {
            let (rank, part) = (position(index) as usize, position(index).fract() as f32);
            let quantile = ranked(rank) + part * (ranked(rank + 1) - ranked(rank));
            *bias = quantile + TIE_MARGIN * (quantile.abs() + size);
        }
        Ok(())
    }
}

/// Turns the bits of a float into an integer of the same order, and back.
fn flip_negative(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}
