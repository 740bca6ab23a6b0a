//! MultiRocket's four poolings (Tan, Dempster, Bergmeir and Webb, 2022), per unit of time.
//!
//! The longest stretch is sequential in time. So each tile of outputs is transposed to put one
//! kernel in each lane, and all four poolings then advance a time point at a time.

use fearless_simd::{f32x16, i32x16, prelude::*};
use tsrust_core::lanes::{Lanes, Vector};
use tsrust_core::{Error, Job, Pace, memory};

use crate::bank::{BANK_SIZE, Bank, Terms, stretches};
use crate::signal::{BLOCK, Signal};

pub const N_POOLINGS: usize = 4;

/// The transposed tile takes 24 kB, which leaves room in the first-level cache.
const TILE_BLOCKS: usize = 8;
/// The first member of the bank in each vector. The last overlaps, so that none is partly filled.
const FIRST_MEMBERS: [usize; 3] = [0, BLOCK, BANK_SIZE - BLOCK];
/// Within a tile, a count sits above this many bits of summed positions, and one addition serves both.
const POSITION_BITS: u32 = 16;

/// The outputs of a bank at one time point.
type Instant = [Lanes<f32>; FIRST_MEMBERS.len()];

#[derive(Default)]
pub struct Scratch {
    table: Vec<Terms>,
    outputs: Vec<[Lanes<f32>; TILE_BLOCKS]>,
    instants: Vec<[Instant; BLOCK]>,
    tallies: Vec<[Tally; FIRST_MEMBERS.len()]>,
}

/// What is known so far of the outputs above a bias, for the kernels of one vector.
#[derive(Clone, Copy)]
struct Tally {
    count: Lanes<f32>,
    sum: Lanes<f32>,
    positions: Lanes<f32>,
    run: [i32; BLOCK],
    longest_run: [i32; BLOCK],
}

const ZEROS: Lanes<f32> = Lanes([0.0; BLOCK]);
const NOTHING: Tally =
    Tally { count: ZEROS, sum: ZEROS, positions: ZEROS, run: [0; BLOCK], longest_run: [0; BLOCK] };

/// Writes a bank's features into `row`, which runs by pooling, then bank, then bias, then kernel.
#[inline(always)]
pub fn pool<S: Simd>(
    simd: S,
    bank: &Bank,
    signal: &Signal,
    row: &mut [f32],
    scratch: &mut Scratch,
    (pace, job): (&mut Pace, &Job<'_>),
) -> Result<(), Error> {
    let Scratch { table, outputs, instants, tallies } = scratch;
    outputs.resize(BLOCK, [ZEROS; TILE_BLOCKS]);
    instants.resize(TILE_BLOCKS, [[ZEROS; _]; _]);
    if tallies.len() < bank.biases.len() {
        memory::resize(tallies, bank.biases.len(), [NOTHING; _])?;
    }
    let (pooled, n_columns) = (bank.outputs(signal), row.len() / N_POOLINGS);
    let first_column = bank.first_feature + bank.parity * BANK_SIZE * bank.biases.len();
    for stretch in stretches(pooled.clone(), TILE_BLOCKS * BLOCK) {
        pace.worked(stretch.len() * bank.biases.len(), job)?;
        let tile = bank.tile(simd, signal, stretch.clone(), table);
        for (vector, first) in FIRST_MEMBERS.into_iter().enumerate() {
            for (lane, outputs) in outputs.iter_mut().enumerate() {
                tile.convolve(simd, first + lane, outputs);
            }
            for (block, instants) in instants[..tile.n_blocks].iter_mut().enumerate() {
                let mut square = [ZEROS.load(simd); BLOCK];
                for (lanes, outputs) in square.iter_mut().zip(&outputs[..BLOCK]) {
                    *lanes = outputs[block].load(simd);
                }
                for (instant, lanes) in instants.iter_mut().zip(transposed(square)) {
                    instant[vector] = Lanes::of(lanes);
                }
            }
        }
        let instants = &instants.as_flattened()[..stretch.len()];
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

/// Four perfect shuffles transpose 16 by 16.
#[inline(always)]
fn transposed<S: Simd>(square: [f32x16<S>; BLOCK]) -> [f32x16<S>; BLOCK] {
    shuffled(shuffled(shuffled(shuffled(square))))
}

#[inline(always)]
fn shuffled<S: Simd>(rows: [f32x16<S>; BLOCK]) -> [f32x16<S>; BLOCK] {
    let mut next = rows;
    for row in 0..BLOCK / 2 {
        (next[2 * row], next[2 * row + 1]) = rows[row].interleave(rows[row + BLOCK / 2]);
    }
    next
}

/// Adds a tile to the tallies of one bias of each kernel. `elapsed` outputs came before it.
#[inline(always)]
fn advance<S: Simd>(
    simd: S,
    before: &[Tally; 3],
    instants: &[Instant],
    biases: &[f32; BANK_SIZE],
    elapsed: usize,
) -> [Tally; 3] {
    let zero = i32x16::splat(simd, 0);
    let [mut packed, mut runs, mut longest] = [[zero; 3]; 3];
    let [mut sums, mut thresholds] = [[ZEROS.load(simd); 3]; 2];
    for v in 0..3 {
        thresholds[v] = f32x16::from_slice(simd, &biases[FIRST_MEMBERS[v]..][..BLOCK]);
        runs[v] = i32x16::load_array(simd, before[v].run);
        longest[v] = i32x16::load_array(simd, before[v].longest_run);
    }
    let mut step = zero + (1 << POSITION_BITS);
    for instant in instants {
        step += 1;
        for v in 0..3 {
            let outputs = instant[v].load(simd);
            let above = outputs.simd_gt(thresholds[v]);
            packed[v] = above.select(packed[v] + step, packed[v]);
            sums[v] = above.select(sums[v] + outputs, sums[v]);
            runs[v] = above.select(runs[v] + 1, zero);
            longest[v] = longest[v].max(runs[v]);
        }
    }
    let mut after = [NOTHING; 3];
    for v in 0..3 {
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
