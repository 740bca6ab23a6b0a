//! MiniRocket's pooling: the share of a kernel's outputs that lie above each of its biases.

use fearless_simd::{f32x16, prelude::*, u32x16};
use tsrust_core::lanes::Lanes;
use tsrust_core::{Error, Job, Pace, memory};

use crate::bank::{BANK_SIZE, Bank};
use crate::signal::{BLOCK, Signal, ZEROS, stretches};
use crate::square::transposed;
use crate::tile::{FIRST_MEMBERS, Instant, N_VECTORS, Tile};

/// Writes a bank's features into `row`, which runs by dilation, then kernel, then bias.
#[inline(always)]
pub fn pool<S: Simd>(
    simd: S,
    bank: &Bank,
    signal: &Signal,
    row: &mut [f32],
    (tile, counts): (&mut Tile, &mut Vec<Instant>),
    (pace, job): (&mut Pace, &Job<'_>),
) -> Result<(), Error> {
    let (pooled, n_biases) = (bank.outputs(signal), bank.biases.len());
    counts.clear();
    memory::resize(counts, n_biases, [ZEROS; N_VECTORS])?;
    for stretch in stretches(pooled.clone(), Tile::LEN) {
        pace.worked(stretch.len() * n_biases, job)?;
        let instants = tile.convolve(simd, bank, signal, stretch);
        // Two biases at a time share their loads, and keep the adders busy.
        let (bias_pairs, last_bias) = bank.biases.as_chunks::<2>();
        let (count_pairs, last_count) = counts.as_chunks_mut::<2>();
        for (biases, counts) in bias_pairs.iter().zip(count_pairs) {
            count_above(simd, instants, biases, counts);
        }
        if let (Some(biases), Some(counts)) = (last_bias.as_array::<1>(), last_count.as_mut_array())
        {
            count_above(simd, instants, biases, counts);
        }
    }
    let features = &mut row[bank.first_feature + bank.parity * n_biases..];
    write_shares(simd, counts, pooled.len() as f32, features);
    Ok(())
}

/// Writes the shares kernel by kernel, leaving room for the other bank's kernels between them.
#[inline(always)]
fn write_shares<S: Simd>(simd: S, counts: &mut [Instant], n_outputs: f32, features: &mut [f32]) {
    let n_biases = counts.len();
    for count in counts.as_flattened_mut() {
        *count = Lanes::of(count.load(simd) / n_outputs);
    }
    for (vector, first) in FIRST_MEMBERS.into_iter().enumerate() {
        let features = &mut features[2 * first * n_biases..];
        if n_biases < BLOCK {
            for (bias, shares) in counts.iter().enumerate() {
                for lane in 0..BLOCK {
                    features[2 * lane * n_biases + bias] = shares[vector].0[lane];
                }
            }
            continue;
        }
        // Short series have many biases at few dilations. The last square overlaps.
        for start in (0..n_biases).step_by(BLOCK).map(|start| start.min(n_biases - BLOCK)) {
            let mut square = [ZEROS.load(simd); BLOCK];
            for (lanes, shares) in square.iter_mut().zip(&counts[start..][..BLOCK]) {
                *lanes = shares[vector].load(simd);
            }
            let square = transposed(square);
            for lane in 0..BLOCK {
                square[lane].store_slice(&mut features[2 * lane * n_biases + start..][..BLOCK]);
            }
        }
    }
}

#[inline(always)]
fn count_above<S: Simd, const N: usize>(
    simd: S,
    instants: &[Instant],
    biases: &[[f32; BANK_SIZE]; N],
    totals: &mut [Instant; N],
) {
    let mut thresholds = [[ZEROS.load(simd); N_VECTORS]; N];
    for bias in 0..N {
        for v in 0..N_VECTORS {
            thresholds[bias][v] =
                f32x16::from_slice(simd, &biases[bias][FIRST_MEMBERS[v]..][..BLOCK]);
        }
    }
    // With 512 bits, one instruction shifts a sign into a string of bits, and a comparison is slower.
    let by_signs = S::f32s::LEN == BLOCK;
    for word in instants.chunks(u32::BITS as usize) {
        let mut marks = [[u32x16::splat(simd, 0); N_VECTORS]; N];
        for instant in word {
            for bias in 0..N {
                for v in 0..N_VECTORS {
                    let (outputs, old) = (instant[v].load(simd), marks[bias][v]);
                    marks[bias][v] = if by_signs {
                        (old << 1) | ((thresholds[bias][v] - outputs).to_bits() >> 31)
                    } else {
                        old + outputs
                            .simd_gt(thresholds[bias][v])
                            .select(u32x16::splat(simd, 1), u32x16::splat(simd, 0))
                    };
                }
            }
        }
        for bias in 0..N {
            for v in 0..N_VECTORS {
                let counts = if by_signs { marks[bias][v].count_ones() } else { marks[bias][v] };
                let counts: f32x16<S> = counts.cast_signed().to_float();
                totals[bias][v] = Lanes::of(totals[bias][v].load(simd) + counts);
            }
        }
    }
}
