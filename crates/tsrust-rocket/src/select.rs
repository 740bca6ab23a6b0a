//! Quickselect for several ranks at once, a vector at a time.

use fearless_simd::{i32x16, prelude::*};
use tsrust_core::dispatch;

use crate::signal::BLOCK;

/// Writes the keys of these ascending ranks where sorting would put them. The other places are
/// left with any keys. `spare` is as long as `keys`.
pub fn put_in_place(keys: &mut [i32], ranks: &[usize], spare: &mut [i32]) {
    // Pivots that are bad this often would take quadratic time, so the rest is sorted.
    let patience = 2 * keys.len().max(1).ilog2();
    select(keys, 0, ranks, spare, patience);
}

fn select(keys: &mut [i32], first_rank: usize, ranks: &[usize], spare: &mut [i32], patience: u32) {
    if ranks.is_empty() {
        return;
    }
    if keys.len() <= BLOCK {
        return dispatch!(simd => select_in_vector(simd, keys, first_rank, ranks));
    }
    let n_below = dispatch!(simd => partition(simd, keys, spare));
    if n_below == 0 || patience == 0 {
        return keys.sort_unstable();
    }
    let (below, rest) = keys.split_at_mut(n_below);
    let (lower, higher) = ranks.split_at(ranks.partition_point(|rank| rank - first_rank < n_below));
    select(below, first_rank, lower, spare, patience - 1);
    select(rest, first_rank + n_below, higher, spare, patience - 1);
}

/// Moves the keys below a pivot to the front, and counts them.
#[inline(always)]
fn partition<S: Simd>(simd: S, keys: &mut [i32], spare: &mut [i32]) -> usize {
    let (len, mut n_below, mut n_others) = (keys.len(), 0, 0);
    let (a, b, c) = (keys[len / 6], keys[len / 2], keys[len - len / 6]);
    let pivot = b.clamp(a.min(c), a.max(c));
    for block in 0..len / BLOCK {
        let vector = i32x16::from_slice(simd, &keys[block * BLOCK..][..BLOCK]);
        let is_below = vector.simd_lt(pivot);
        vector.compress(is_below).store_slice(&mut keys[n_below..][..BLOCK]);
        vector.compress(!is_below).store_slice(&mut spare[n_others..][..BLOCK]);
        let count = is_below.to_bitmask().count_ones() as usize;
        (n_below, n_others) = (n_below + count, n_others + BLOCK - count);
    }
    for place in len - len % BLOCK..len {
        let key = keys[place];
        (keys[n_below], spare[n_others]) = (key, key);
        n_below += usize::from(key < pivot);
        n_others += usize::from(key >= pivot);
    }
    keys[n_below..].copy_from_slice(&spare[..n_others]);
    n_below
}

/// The key of a rank is the largest that has no more than that many below it.
#[inline(always)]
fn select_in_vector<S: Simd>(simd: S, keys: &mut [i32], first_rank: usize, ranks: &[usize]) {
    let mut padded = [i32::MAX; BLOCK];
    padded[..keys.len()].copy_from_slice(keys);
    let (vector, mut n_below) = (i32x16::load_array(simd, padded), i32x16::splat(simd, 0));
    for key in padded {
        n_below = vector.simd_gt(key).select(n_below + 1, n_below);
    }
    for rank in ranks {
        let place = rank - first_rank;
        keys[place] = n_below
            .simd_le(place as i32)
            .select(vector, i32x16::splat(simd, i32::MIN))
            .reduce_max();
    }
}

#[cfg(test)]
mod tests {
    use tsrust_core::Rng;

    use super::*;

    #[test]
    fn the_ranks_hold_what_sorting_gives() {
        let mut rng = Rng::new(0, 0);
        for (len, n_values) in (1..300).flat_map(|len| [(len, 1), (len, 5), (len, 1000)]) {
            let mut keys: Vec<_> = (0..len).map(|_| rng.below(n_values) as i32 - 2).collect();
            let ranks: Vec<_> = (0..len).filter(|_| rng.below(10) == 0).collect();
            let mut sorted = keys.clone();
            sorted.sort_unstable();
            put_in_place(&mut keys, &ranks, &mut vec![0; len]);
            assert!(ranks.iter().all(|&rank| keys[rank] == sorted[rank]));
        }
    }
}
