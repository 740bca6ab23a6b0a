//! MiniRocket's pooling: the share of a kernel's outputs that lie above each of its biases.

use fearless_simd::{prelude::*, u32x16};
use tsrust_core::lanes::Lanes;
use tsrust_core::{Error, Job, Pace, memory};

use crate::bank::{BANK_SIZE, Bank, Terms, stretches};
use crate::signal::{BLOCK, Signal};

/// A tile's counts fit in bytes, so four biases share one sum across the lanes.
const TILE_BLOCKS: usize = 15;
const PACKED: usize = 4;

#[derive(Default)]
pub struct Scratch {
    table: Vec<Terms>,
    packed: Vec<[u8; PACKED]>,
    counts: Vec<u32>,
}

/// Writes a bank's features into `row`, which runs by dilation, then kernel, then bias.
#[inline(always)]
pub fn pool<S: Simd>(
    simd: S,
    bank: &Bank,
    signal: &Signal,
    row: &mut [f32],
    scratch: &mut Scratch,
    (pace, job): (&mut Pace, &Job<'_>),
) -> Result<(), Error> {
    let Scratch { table, packed, counts } = scratch;
    let n_biases = bank.biases.len();
    let n_packs = n_biases.div_ceil(PACKED);
    memory::resize(packed, BANK_SIZE * n_packs, [0; PACKED])?;
    counts.clear();
    memory::resize(counts, BANK_SIZE * n_packs * PACKED, 0)?;
    let mut outputs = [Lanes([0.0; BLOCK]); TILE_BLOCKS];
    for stretch in stretches(bank.outputs(signal), TILE_BLOCKS * BLOCK) {
        pace.worked(stretch.len() * n_biases, job)?;
        let tile = bank.tile(simd, signal, stretch, table);
        let outputs = &mut outputs[..tile.n_blocks];
        for member in 0..BANK_SIZE {
            tile.convolve(simd, member, outputs);
            let packs = packed[member * n_packs..].iter_mut();
            for (pack, rows) in packs.zip(bank.biases.chunks(PACKED)) {
                let biases = std::array::from_fn(|bias| rows[bias.min(rows.len() - 1)][member]);
                *pack = count_above(simd, outputs, biases);
            }
        }
        for (count, &more) in counts.iter_mut().zip(packed.as_flattened()) {
            *count += u32::from(more);
        }
    }
    let per_output = 1.0 / bank.outputs(signal).len() as f64;
    for (member, counts) in counts.chunks_exact(n_packs * PACKED).enumerate() {
        let first = bank.first_feature + (2 * member + bank.parity) * n_biases;
        for (share, &count) in row[first..][..n_biases].iter_mut().zip(counts) {
            *share = (f64::from(count) * per_output) as f32;
        }
    }
    Ok(())
}

#[inline(always)]
fn count_above<S: Simd>(simd: S, outputs: &[Lanes<f32>], biases: [f32; PACKED]) -> [u8; PACKED] {
    let mut counts = [u32x16::splat(simd, 0); PACKED];
    for block in outputs {
        for byte in 0..PACKED {
            let above = block.load(simd).simd_gt(biases[byte]);
            counts[byte] = above.select(counts[byte] + (1 << (8 * byte)), counts[byte]);
        }
    }
    ((counts[0] + counts[1]) + (counts[2] + counts[3])).reduce_sum().to_le_bytes()
}
