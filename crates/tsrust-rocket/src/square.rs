//! Transposing 16 vectors of 16 lanes.

use fearless_simd::{f32x16, prelude::*, u8x64};

use crate::signal::BLOCK;

pub type Square<S> = [f32x16<S>; BLOCK];

/// Four perfect shuffles transpose a square. With 512 bits, a shuffle that stays within each
/// quarter of a vector is twice as fast, so there two rounds transpose each patch of 4 by 4, and
/// two more the grid of patches.
#[inline(always)]
pub fn transposed<S: Simd>(rows: Square<S>) -> Square<S> {
    if S::f32s::LEN < BLOCK {
        return shuffled(shuffled(shuffled(shuffled(rows))));
    }
    let (of_lanes, of_quarters) = const { (zip_indices(1), zip_indices(4)) };
    let patches = zipped(zipped(rows, 1, of_lanes), 1, of_lanes);
    zipped(zipped(patches, 4, of_quarters), 4, of_quarters)
}

#[inline(always)]
fn shuffled<S: Simd>(rows: Square<S>) -> Square<S> {
    let mut next = rows;
    for row in 0..BLOCK / 2 {
        (next[2 * row], next[2 * row + 1]) = rows[row].interleave(rows[row + BLOCK / 2]);
    }
    next
}

/// A perfect shuffle within each set of four rows that lie `step` apart.
#[inline(always)]
fn zipped<S: Simd>(rows: Square<S>, step: usize, indices: [[u8; 64]; 2]) -> Square<S> {
    let mut next = rows;
    for set in 0..4 {
        let first = set * (4 / step);
        for place in 0..4 {
            let upper = first + place / 2 * step;
            let indices = u8x64::load_array(rows[0].simd, indices[place % 2]);
            next[first + place * step] =
                rows[upper].concat_swizzle_dyn(rows[upper + 2 * step], indices);
        }
    }
    next
}

/// The bytes of two vectors that interleave the first two, or the last two, of every four runs of
/// `n_lanes` lanes.
const fn zip_indices(n_lanes: usize) -> [[u8; 64]; 2] {
    let (mut indices, size, mut byte) = ([[0; 64]; 2], n_lanes * size_of::<f32>(), 0);
    while byte < 64 {
        let run = byte / size % 4;
        let source = byte - run * size + run / 2 * size + run % 2 * 64;
        (indices[0][byte], indices[1][byte]) = (source as u8, (source + 2 * size) as u8);
        byte += 1;
    }
    indices
}
