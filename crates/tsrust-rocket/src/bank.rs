//! The 84 fixed kernels of MiniRocket (Dempster, Schmidt and Webb, 2021), by additions alone.
//!
//! A kernel has the weight 2 at three taps and -1 at the other six. That is the negated sum of all
//! nine taps plus three tripled ones, so a table of those ten vectors serves every kernel.
//!
//! Kernels take turns at pooling the outputs that read padding. The 42 of one dilation that pool
//! the same outputs form a bank.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};
use tsrust_core::lanes::Lanes;
use tsrust_core::{Error, memory};

use crate::kernels::Kernels;
use crate::signal::{N_TAPS, REACH, Signal, ZEROS};

pub const N_KERNELS: usize = 84;
pub const BANK_SIZE: usize = N_KERNELS / 2;
/// The most channels that a kernel reads, which also bounds the size of a tile.
pub const MAX_CHANNELS: usize = 9;

/// The taps of weight 2, for each kernel.
pub const TRIPLES: [[u8; 3]; N_KERNELS] = {
    let mut triples = [[0, 1, 2]; N_KERNELS];
    let mut kernel = 1;
    while kernel < N_KERNELS {
        triples[kernel] = match triples[kernel - 1] {
            [a, 7, 8] => [a + 1, a + 2, a + 3],
            [a, b, 8] => [a, b + 1, b + 2],
            [a, b, c] => [a, b, c + 1],
        };
        kernel += 1;
    }
    triples
};

/// For one block of one channel: the nine tripled taps, then the negated sum of the taps.
#[derive(Debug, Clone, Copy)]
pub struct Terms([Lanes<f32>; N_TAPS + 1]);

impl Terms {
    pub const ZERO: Self = Self([ZEROS; N_TAPS + 1]);

    #[inline(always)]
    pub fn of<S: Simd>(taps: [f32x16<S>; N_TAPS]) -> Self {
        let [a, b, c, d, _, f, g, h, i] = taps;
        let mut terms = [Lanes::of(-(((a + b) + (c + d)) + ((f + g) + (h + i)))); N_TAPS + 1];
        for position in 0..N_TAPS {
            terms[position] = Lanes::of(taps[position] * 3.0);
        }
        Self(terms)
    }

    /// The outputs of the kernel with this triple.
    #[inline(always)]
    pub fn output<S: Simd>(&self, simd: S, triple: [u8; 3]) -> f32x16<S> {
        let [a, b, c] = triple;
        // In this order, neighbouring kernels share their first sums.
        self.0[N_TAPS].load(simd)
            + self.0[usize::from(a)].load(simd)
            + self.0[usize::from(b)].load(simd)
            + self.0[usize::from(c)].load(simd)
    }
}

/// The outputs that read no padding. A series too short to have any keeps its middle.
pub fn inner_outputs(len: usize, dilation: usize) -> Range<usize> {
    let trim = dilation.saturating_mul(REACH).min((len - 1) / 2);
    trim..len - trim
}

/// Every other kernel of one dilation.
#[derive(Debug, Clone)]
pub struct Bank {
    pub dilation: usize,
    is_padded: bool,
    /// 0 for the even kernels, 1 for the odd ones.
    pub parity: usize,
    /// The number of features at lower dilations.
    pub first_feature: usize,
    /// The first bias of every kernel, then the second, and so on.
    pub biases: Vec<[f32; BANK_SIZE]>,
    /// The channels that any of the kernels reads.
    pub channels: Vec<usize>,
    /// For each kernel, the positions of its own among `channels`.
    pub slots: Vec<Vec<usize>>,
}

impl Bank {
    /// Both banks of each dilation.
    pub fn all_of(kernels: &Kernels) -> Result<Vec<Self>, Error> {
        let (mut banks, mut first_feature) = (Vec::new(), 0);
        for (rank, layer) in kernels.layers().enumerate() {
            let (dilation, size) = (layer.dilation, layer.group_size);
            let values = &kernels.values[first_feature..];
            for parity in 0..2 {
                let groups = || layer.groups().skip(parity).step_by(2);
                let mut channels: Vec<usize> = groups().flatten().copied().collect();
                channels.sort_unstable();
                channels.dedup();
                let slot = |channel| channels.partition_point(|other| other < channel);
                let slots = groups().map(|group| group.iter().map(slot).collect()).collect();
                // Adding zero makes a zero positive, for pooling by sign bits.
                let biases = memory::collect((0..size).map(|bias| {
                    std::array::from_fn(|member| values[(2 * member + parity) * size + bias] + 0.0)
                }))?;
                let is_padded = (rank + parity) % 2 == 0;
                banks.push(Self {
                    dilation,
                    is_padded,
                    parity,
                    first_feature,
                    biases,
                    channels,
                    slots,
                });
            }
            first_feature += N_KERNELS * size;
        }
        Ok(banks)
    }

    /// The outputs that this bank pools.
    #[inline(always)]
    pub fn outputs(&self, signal: &Signal) -> Range<usize> {
        if self.is_padded { 0..signal.len() } else { inner_outputs(signal.len(), self.dilation) }
    }
}
