//! A stretch of a bank's outputs, with one kernel in each lane.
//!
//! Convolving is cheapest with the vectors along time. Pooling is cheapest across the kernels: no
//! sum crosses lanes, a stretch above a bias is a plain counter, and a short series wastes nothing.
//! So each square of 16 kernels by 16 time points is transposed between the two.

use std::ops::Range;

use fearless_simd::prelude::*;
use tsrust_core::kernel;
use tsrust_core::lanes::Lanes;

use crate::bank::{BANK_SIZE, Bank, TRIPLES, Terms};
use crate::signal::{BLOCK, Signal, ZEROS};
use crate::square::{Square, transposed};

/// The outputs then take 24 kB, which leaves room in the first-level cache.
const N_BLOCKS: usize = 8;
pub const N_VECTORS: usize = BANK_SIZE.div_ceil(BLOCK);
/// The first member of the bank in each vector. The last overlaps, so that none is partly filled.
pub const FIRST_MEMBERS: [usize; N_VECTORS] = [0, BLOCK, BANK_SIZE - BLOCK];

/// A value for each kernel of a bank.
pub type Instant = [Lanes<f32>; N_VECTORS];

#[derive(Default)]
pub struct Tile {
    /// By channel of the bank, then block.
    terms: Vec<Terms>,
    /// By member of the bank, then block.
    sums: Vec<[Lanes<f32>; N_BLOCKS]>,
    instants: Vec<[Instant; BLOCK]>,
}

impl Tile {
    /// The most outputs in a tile.
    pub const LEN: usize = N_BLOCKS * BLOCK;

    /// The outputs of a bank at each time point of `stretch`.
    #[inline(always)]
    pub fn convolve<S: Simd>(
        &mut self,
        simd: S,
        bank: &Bank,
        signal: &Signal,
        stretch: Range<usize>,
    ) -> &[Instant] {
        self.instants.resize(N_BLOCKS, [[ZEROS; _]; _]);
        let len = stretch.len();
        match (&bank.channels[..], bank.parity) {
            (&[only], 0) => {
                kernel!(simd, self.of_one_channel::<S, 0>(simd, bank, signal, only, stretch))
            }
            (&[only], _) => {
                kernel!(simd, self.of_one_channel::<S, 1>(simd, bank, signal, only, stretch))
            }
            _ => kernel!(simd, self.of_many_channels(simd, bank, signal, stretch)),
        }
        &self.instants.as_flattened()[..len]
    }

    /// With the kernels known at compile time, the terms never leave the registers.
    #[inline(always)]
    fn of_one_channel<S: Simd, const PARITY: usize>(
        &mut self,
        simd: S,
        bank: &Bank,
        signal: &Signal,
        channel: usize,
        stretch: Range<usize>,
    ) {
        let instants = &mut self.instants[..stretch.len().div_ceil(BLOCK)];
        let taps = signal.row(channel).taps(bank.dilation, stretch);
        for (block, instants) in instants.iter_mut().enumerate() {
            let terms = Terms::of(taps.block(simd, block));
            store(fixed_square::<S, PARITY, 0>(simd, &terms), instants, 0);
            store(fixed_square::<S, PARITY, 1>(simd, &terms), instants, 1);
            store(fixed_square::<S, PARITY, 2>(simd, &terms), instants, 2);
        }
    }

    #[inline(always)]
    fn of_many_channels<S: Simd>(
        &mut self,
        simd: S,
        bank: &Bank,
        signal: &Signal,
        stretch: Range<usize>,
    ) {
        let n_blocks = stretch.len().div_ceil(BLOCK);
        self.terms.resize(self.terms.len().max(bank.channels.len() * n_blocks), Terms::ZERO);
        for (terms, &channel) in self.terms.chunks_exact_mut(n_blocks).zip(&bank.channels) {
            let taps = signal.row(channel).taps(bank.dilation, stretch.clone());
            for (block, terms) in terms.iter_mut().enumerate() {
                *terms = Terms::of(taps.block(simd, block));
            }
        }
        self.sums.resize(BANK_SIZE, [ZEROS; _]);
        for (member, (sums, slots)) in self.sums.iter_mut().zip(&bank.slots).enumerate() {
            let triple = TRIPLES[2 * member + bank.parity];
            for (place, slot) in slots.iter().enumerate() {
                for (sum, terms) in sums.iter_mut().zip(&self.terms[slot * n_blocks..][..n_blocks])
                {
                    let more = terms.output(simd, triple);
                    *sum = Lanes::of(if place == 0 { more } else { sum.load(simd) + more });
                }
            }
        }
        for (block, instants) in self.instants[..n_blocks].iter_mut().enumerate() {
            for (vector, first) in FIRST_MEMBERS.into_iter().enumerate() {
                let mut square = [ZEROS.load(simd); BLOCK];
                for (lanes, sums) in square.iter_mut().zip(&self.sums[first..][..BLOCK]) {
                    *lanes = sums[block].load(simd);
                }
                store(square, instants, vector);
            }
        }
    }
}

#[inline(always)]
fn fixed_square<S: Simd, const PARITY: usize, const VECTOR: usize>(
    simd: S,
    terms: &Terms,
) -> Square<S> {
    // The compiler would not unroll a loop.
    macro_rules! lanes {
        ($($lane:literal)*) => {
            [$(terms.output(simd, const { TRIPLES[2 * (FIRST_MEMBERS[VECTOR] + $lane) + PARITY] })),*]
        };
    }
    lanes!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
}

/// Stores a square as one vector of each instant.
#[inline(always)]
fn store<S: Simd>(square: Square<S>, instants: &mut [Instant; BLOCK], vector: usize) {
    let transposed = transposed(square);
    for time in 0..BLOCK {
        instants[time][vector] = Lanes::of(transposed[time]);
    }
}
