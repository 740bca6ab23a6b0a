//! Sorting eight columns at once, one in each vector lane: Batcher's bitonic network.
//!
//! Every comparator points upwards, so the rows that would fill a power of two can be taken as
//! infinite and never stored. Each pass holds eight rows in registers for three layers.

use fearless_simd::{f64x8, prelude::*};

/// Sorts each lane of `rows` upwards, in O(n log² n) time. A lane that holds NaN comes out
/// meaningless, and leaves the others right. Rows that start on a cache line sort twice as fast.
#[inline(always)]
pub fn sort_lanes<S: Simd>(simd: S, rows: &mut [[f64; 8]]) {
    let n = rows.len();
    let spaced = |first: usize, gap: usize| std::array::from_fn(|k| first + k * gap);
    for first in (0..n).step_by(8) {
        exchange::<S, 1, 3, 1>(simd, rows, spaced(first, 1));
        exchange::<S, 7, 2, 1>(simd, rows, spaced(first, 1));
    }
    let mut run = 16;
    while run / 2 < n {
        // A run whose upper half is all padding is sorted already.
        let end = n.min((n - run / 2).next_multiple_of(run));
        let mut gap = run / 8;
        for group in 0..end.div_ceil(run) * gap {
            let (offset, start) = (group & (gap - 1), (group & !(gap - 1)) * 8);
            let (first, last) = (start + offset, start + run - 1 - offset);
            let place = |k: usize| if k < 4 { first + k * gap } else { last - (7 - k) * gap };
            exchange::<S, 7, 2, 1>(simd, rows, std::array::from_fn(place));
        }
        while gap >= 8 {
            gap /= 8;
            for group in 0..end.next_multiple_of(8 * gap) / 8 {
                let first = (group & !(gap - 1)) * 7 + group;
                exchange::<S, 4, 2, 1>(simd, rows, spaced(first, gap));
            }
        }
        for first in (0..if gap > 1 { end } else { 0 }).step_by(8) {
            match gap {
                2 => exchange::<S, 0, 0, 1>(simd, rows, spaced(first, 1)),
                _ => exchange::<S, 0, 2, 1>(simd, rows, spaced(first, 1)),
            }
        }
        run *= 2;
    }
}

/// Applies three layers to the rows at `places`.
#[inline(always)]
fn exchange<S: Simd, const FIRST: usize, const SECOND: usize, const THIRD: usize>(
    simd: S,
    rows: &mut [[f64; 8]],
    places: [usize; 8],
) {
    let mut values = [f64x8::splat(simd, f64::INFINITY); 8];
    for k in 0..8 {
        if let Some(row) = rows.get(places[k]) {
            values[k] = f64x8::load_array_ref(simd, row);
        }
    }
    layer(&mut values, FIRST);
    layer(&mut values, SECOND);
    layer(&mut values, THIRD);
    for k in 0..8 {
        if let Some(row) = rows.get_mut(places[k]) {
            values[k].store_array(row);
        }
    }
}

/// Orders each value and its partner, whose position differs in the bits `flipped`.
#[inline(always)]
fn layer<S: Simd>(values: &mut [f64x8<S>; 8], flipped: usize) {
    for low in 0..8 {
        let high = low ^ flipped;
        if low < high {
            let (a, b) = (values[low], values[high]);
            values[low] = a.min(b);
            // More of a CPU's ports can combine bits than can take a maximum.
            values[high] = f64x8::from_bits(a.to_bits() ^ b.to_bits() ^ values[low].to_bits());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Rng, dispatch};

    #[test]
    fn each_lane_comes_out_as_a_plain_sort_leaves_it() {
        let mut rng = Rng::new(0, 0);
        for n in (0..140).chain([255, 257, 600, 1100]) {
            let mut value = |lane: usize| rng.below(2 << (2 * lane)) as f64 - 3.0;
            let mut rows: Vec<[f64; 8]> = (0..n).map(|_| std::array::from_fn(&mut value)).collect();
            let column =
                |rows: &[[f64; 8]], lane: usize| rows.iter().map(|row| row[lane]).collect();
            let mut expected: [Vec<f64>; 8] = std::array::from_fn(|lane| column(&rows, lane));
            expected.iter_mut().for_each(|column| column.sort_by(f64::total_cmp));
            dispatch!(simd => sort_lanes(simd, &mut rows));
            assert_eq!(std::array::from_fn(|lane| column(&rows, lane)), expected, "{n} rows");
        }
    }
}
