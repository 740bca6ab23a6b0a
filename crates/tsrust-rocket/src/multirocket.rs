//! MultiRocket's four poolings (Tan, Dempster, Bergmeir and Webb, 2022), per unit of time.

use fearless_simd::{f32x16, i32x16, prelude::*};
use tsrust_core::lanes::{Lanes, Vector};
use tsrust_core::{Error, Job, Pace, memory};

use crate::bank::{BANK_SIZE, Bank};
use crate::signal::{BLOCK, Signal, ZEROS, stretches};
use crate::tile::{FIRST_MEMBERS, Instant, N_VECTORS, Tile};

pub const N_POOLINGS: usize = 4;

/// Within a tile, a count sits above this many bits of summed positions, and one addition serves both.
const POSITION_BITS: u32 = 16;

/// What is known so far of the outputs above a bias, for the kernels of one vector.
#[derive(Clone, Copy)]
pub struct Tally {
    count: Lanes<f32>,
    sum: Lanes<f32>,
    positions: Lanes<f32>,
    run: [i32; BLOCK],
    longest_run: [i32; BLOCK],
}

const NOTHING: Tally =
    Tally { count: ZEROS, sum: ZEROS, positions: ZEROS, run: [0; BLOCK], longest_run: [0; BLOCK] };

/// Writes a bank's features into `row`, which runs by pooling, then bank, then bias, then kernel.
#[inline(always)]
pub fn pool<S: Simd>(
    simd: S,
    bank: &Bank,
    signal: &Signal,
    row: &mut [f32],
    (tile, tallies): (&mut Tile, &mut Vec<[Tally; N_VECTORS]>),
    (pace, job): (&mut Pace, &Job<'_>),
) -> Result<(), Error> {
    if tallies.len() < bank.biases.len() {
        memory::resize(tallies, bank.biases.len(), [NOTHING; _])?;
    }
    let (pooled, n_columns) = (bank.outputs(signal), row.len() / N_POOLINGS);
    let first_column = bank.first_feature + bank.parity * BANK_SIZE * bank.biases.len();
    for stretch in stretches(pooled.clone(), Tile::LEN) {
        pace.worked(stretch.len() * bank.biases.len(), job)?;
        let instants = tile.convolve(simd, bank, signal, stretch.clone());
        for (index, (biases, saved)) in bank.biases.iter().zip(tallies.iter_mut()).enumerate() {
            let before = if stretch.start == pooled.start { &[NOTHING; _] } else { &*saved };
            *saved = advance(simd, before, instants, biases, stretch.start - pooled.start);
            if stretch.end == pooled.end {
                for (tally, first) in saved.iter().zip(FIRST_MEMBERS) {
                    let biases = f32x16::from_slice(simd, &biases[first..][..BLOCK]);
                    let column = first_column + index * BANK_SIZE + first;
                    let features = tally.features(simd, biases, pooled.len() as f32);
                    for (pooling, feature) in features.into_iter().enumerate() {
                        feature.store_slice(&mut row[pooling * n_columns + column..][..BLOCK]);
                    }
                }
            }
        }
    }
    Ok(())
}

/// Adds a tile to the tallies of one bias of each kernel. `elapsed` outputs came before it.
#[inline(always)]
fn advance<S: Simd>(
    simd: S,
    before: &[Tally; N_VECTORS],
    instants: &[Instant],
    biases: &[f32; BANK_SIZE],
    elapsed: usize,
) -> [Tally; N_VECTORS] {
    let zero = i32x16::splat(simd, 0);
    let [mut packed, mut runs, mut longest] = [[zero; N_VECTORS]; 3];
    let [mut sums, mut thresholds] = [[ZEROS.load(simd); N_VECTORS]; 2];
    for v in 0..N_VECTORS {
        thresholds[v] = f32x16::from_slice(simd, &biases[FIRST_MEMBERS[v]..][..BLOCK]);
        runs[v] = i32x16::load_array(simd, before[v].run);
        longest[v] = i32x16::load_array(simd, before[v].longest_run);
    }
    let mut step = zero + (1 << POSITION_BITS);
    for instant in instants {
        step += 1;
        for v in 0..N_VECTORS {
            let outputs = instant[v].load(simd);
            let above = outputs.simd_gt(thresholds[v]);
            packed[v] = above.select(packed[v] + step, packed[v]);
            sums[v] = above.select(sums[v] + outputs, sums[v]);
            runs[v] = above.select(runs[v] + 1, zero);
            longest[v] = longest[v].max(runs[v]);
        }
    }
    let mut after = [NOTHING; N_VECTORS];
    for v in 0..N_VECTORS {
        let count: f32x16<S> = (packed[v] >> POSITION_BITS).to_float();
        let positions: f32x16<S> = (packed[v] & ((1 << POSITION_BITS) - 1)).to_float();
        after[v] = Tally {
            count: Lanes::of(before[v].count.load(simd) + count),
            sum: Lanes::of(before[v].sum.load(simd) + sums[v]),
            positions: Lanes::of(
                before[v].positions.load(simd) + (positions + count * elapsed as f32),
            ),
            run: runs[v].to_array(),
            longest_run: longest[v].to_array(),
        };
    }
    after
}

impl Tally {
    /// The share above the bias, the longest stretch above it, the mean height above it, and the
    /// mean position, counted from 1. All are 0 if no output is above it.
    #[inline(always)]
    fn features<S: Simd>(&self, simd: S, biases: f32x16<S>, len: f32) -> [f32x16<S>; N_POOLINGS] {
        let count = self.count.load(simd);
        let (per_count, per_output) = (count.max(1.0).recip(), len.recip());
        let longest: f32x16<S> = i32x16::load_array(simd, self.longest_run).to_float();
        [
            count * per_output,
            longest * per_output,
            (self.sum.load(simd) * per_count - biases).only(count.simd_gt(0.0)),
            self.positions.load(simd) * per_count * per_output,
        ]
    }
}
