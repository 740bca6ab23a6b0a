//! Order statistics: short series are sorted, and long ones searched by coarse keys.
//!
//! Selection rounds each value to a 16-bit key, finds the key of the wanted rank by bisection, and
//! orders only the few values that have it. Both ways are exact, so the choice changes no result.

use fearless_simd::{i16x8, i16x32, i32x8, i64x8, prelude::*};
use tsrust_core::lanes::{LaneSet, Vector};
use tsrust_core::reduce::higher;
use tsrust_core::sort::sort_lanes;
use tsrust_core::{Error, kernel, memory};

use crate::rows::{Buffer, Rows};
use crate::shape::{INTEGERS, LANES, Lanes, Shape, index};

/// Above these lengths, the sorts of a block and of a lone series lose (bench `all_features`).
const LONGEST_FOR_NETWORK: usize = 128;
const LONGEST_FOR_PAIRS: usize = 48;
/// The number of keys in a vector: four rows of a block, or 32 of a lone series.
const SLOTS: usize = 32;
/// So many vectors of keys can be counted in 16 bits.
const VECTORS_PER_COUNT: usize = i16::MAX as usize / SLOTS;

/// What lets series be read by rank. Shorter series are padded with infinity.
#[derive(Default)]
pub(crate) struct Order {
    sorted: Buffer,
    /// Time-major, from 0 to `top_key`, and filled up to whole vectors with a larger key.
    keys: Vec<i16>,
    top_key: i16,
    candidates: [Vec<f64>; LANES],
    /// The rank after the latest one that was selected, which is often asked for next.
    next: Option<(usize, Lanes)>,
}

/// Whether [`sort_short`] takes these series.
#[inline(always)]
pub(crate) fn is_short<V: Shape>(series: Rows<'_, V>) -> bool {
    series.len() <= if V::WIDTH == 1 { LONGEST_FOR_PAIRS } else { LONGEST_FOR_NETWORK }
}

/// Sorts a block by a network, and a lone series by counting the values below each.
#[inline(always)]
pub(crate) fn sort_short<V: Shape>(series: Rows<'_, V>, sorted: &mut Buffer) -> Result<(), Error> {
    kernel!(series.simd, {
        sorted.reset::<V>(series.len())?;
        let (values, sorted) = (series.values(), sorted.values_mut());
        if V::WIDTH > 1 {
            sorted.copy_from_slice(values);
            sort_lanes(series.simd, sorted.as_chunks_mut().0);
            return Ok(());
        }
        sorted.fill(f64::NEG_INFINITY);
        for i in 0..values.len().div_ceil(LANES) {
            let (own, mut ranks) = (series.full_vector(i, values[0]), i64x8::splat(series.simd, 0));
            for &other in values {
                ranks -= own.simd_gt(other).to_vector();
            }
            for lane in 0..LANES {
                sorted[ranks[lane] as usize] = own[lane];
            }
        }
        // Equal values all went to the first of their places.
        let mut last = f64::NEG_INFINITY;
        for value in sorted {
            last = higher(*value, last);
            *value = last;
        }
        Ok(())
    })
}

impl Order {
    /// Prepares for `series`, which every later question must pass again. `low` and `high` are its
    /// extremes, without the padding.
    #[inline(always)]
    pub fn reset<V: Shape>(&mut self, series: Rows<'_, V>, low: V, high: V) -> Result<(), Error> {
        if is_short(series) {
            return sort_short(series, &mut self.sorted);
        }
        kernel!(series.simd, {
            self.next = None;
            // With a few keys to a value, few values share one.
            self.top_key = (4 << series.len().ilog2().min(12)) - 1;
            let top = series.splat(self.top_key.into());
            // Halves cannot overflow.
            let scale = (top / (high * 0.5 - low * 0.5)).min(f64::MAX);
            memory::resize(&mut self.keys, series.values().len().next_multiple_of(SLOTS), 0)?;
            let (low, scale, top) = (low.repeated(), scale.repeated(), top.repeated());
            for (i, row) in self.keys.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                let key = (series.full_vector(i, 0.0) * 0.5 - low * 0.5) * scale;
                let rounded = key.when(key.simd_lt(top), top).max(0.0) + INTEGERS;
                for (key, rounded) in row.iter_mut().zip(rounded.as_slice()) {
                    *key = rounded.to_bits() as i16;
                }
            }
            self.keys[series.values().len()..].fill(i16::MAX);
            Ok(())
        })
    }

    /// The values of one rank, counted from 0.
    #[inline(always)]
    pub fn ranked<V: Shape>(&mut self, series: Rows<'_, V>, rank: usize) -> Result<V, Error> {
        if is_short(series) {
            return Ok(self.sorted.rows(series.simd).at(rank));
        }
        if let Some((_, values)) = self.next.filter(|&(next, _)| next == rank) {
            return Ok(V::from_lanes(series.simd, &values));
        }
        let [ranked, next] = self.ranked_and_next(series, series.splat(rank as f64))?;
        self.next = Some((rank + 1, next.to_lanes()));
        Ok(ranked)
    }

    /// The two values around the quantile `p` of series with these `lengths`, and how far it lies
    /// from the first to the second.
    #[inline(always)]
    pub fn around_quantile<V: Shape>(
        &mut self,
        series: Rows<'_, V>,
        p: f64,
        lengths: V,
    ) -> Result<[V; 3], Error> {
        let last = (lengths - 1.0).min((series.len() - 1) as f64);
        let position = (lengths * p - 0.5).max(0.0).min(last);
        let rank = position.floor();
        let [below, above] = self.ranked_and_next(series, rank)?;
        Ok([below, above.when(rank.simd_lt(last), below), position - rank])
    }

    /// Hazen's quantile, which catch22 uses.
    #[inline(always)]
    pub fn quantile<V: Shape>(
        &mut self,
        series: Rows<'_, V>,
        p: f64,
        lengths: V,
    ) -> Result<V, Error> {
        let [below, above, fraction] = self.around_quantile(series, p, lengths)?;
        Ok(below + (above - below) * fraction)
    }

    /// The second value means nothing after the last rank.
    #[inline(always)]
    fn ranked_and_next<V: Shape>(
        &mut self,
        series: Rows<'_, V>,
        ranks: V,
    ) -> Result<[V; 2], Error> {
        let (simd, ranks) = (series.simd, ranks.to_lanes().map(index));
        let mut found = [[0.0; LANES]; 2];
        if is_short(series) {
            let sorted = V::as_rows(self.sorted.values());
            for (lane, rank) in ranks.into_iter().enumerate().take(V::WIDTH) {
                found[0][lane] = sorted[rank].as_ref()[lane];
                found[1][lane] = sorted[(rank + 1).min(sorted.len() - 1)].as_ref()[lane];
            }
        } else {
            found = kernel!(simd, self.select(series, ranks))?;
        }
        Ok([V::from_lanes(simd, &found[0]), V::from_lanes(simd, &found[1])])
    }

    #[inline(always)]
    fn select<V: Shape>(
        &mut self,
        series: Rows<'_, V>,
        ranks: [usize; LANES],
    ) -> Result<[Lanes; 2], Error> {
        let (simd, vectors) = (series.simd, self.keys.as_chunks::<SLOTS>().0);
        let (key, n_below) = key_of_rank::<V>(simd, vectors, self.top_key, ranks);
        let key = repeat::<V>(simd, &key);
        let top = i16x32::splat(simd, self.top_key);
        let mut next = top;
        for vector in vectors {
            let keys = i16x32::load_array_ref(simd, vector);
            next = next.min(keys.simd_gt(key).select(keys, top));
        }
        let next = repeat::<V>(simd, &minima::<V>(next));

        self.candidates[..V::WIDTH].iter_mut().for_each(Vec::clear);
        for (vector, values) in vectors.iter().zip(series.values().chunks(SLOTS)) {
            let keys = i16x32::load_array_ref(simd, vector);
            for slot in LaneSet((keys.simd_ge(key) & keys.simd_le(next)).to_bitmask()) {
                memory::reserve(&mut self.candidates[slot % V::WIDTH], 1)?;
                self.candidates[slot % V::WIDTH].push(values[slot]);
            }
        }
        let mut found = [[0.0; LANES]; 2];
        for (lane, candidates) in self.candidates[..V::WIDTH].iter_mut().enumerate() {
            [found[0][lane], found[1][lane]] =
                select_among(candidates, ranks[lane] - n_below[lane] as usize);
        }
        Ok(found)
    }
}

/// The key that each series has at its rank, and the number of its keys that are lower.
#[inline(always)]
fn key_of_rank<V: Shape>(
    simd: V::Simd,
    vectors: &[[i16; SLOTS]],
    top_key: i16,
    ranks: [usize; LANES],
) -> ([i16; LANES], [i32; LANES]) {
    let (mut key, mut n_below) = (i16x8::splat(simd, 0), i32x8::splat(simd, 0));
    let ranks = i32x8::from_fn(simd, |lane| ranks[lane] as i32);
    for bit in (0..=top_key.ilog2()).rev() {
        let trial = key + (1 << bit);
        let (pivot, mut count) = (repeat::<V>(simd, &*trial), i32x8::splat(simd, 0));
        for part in vectors.chunks(VECTORS_PER_COUNT) {
            let mut lower = i16x32::splat(simd, 0);
            for vector in part {
                lower -= i16x32::load_array_ref(simd, vector).simd_lt(pivot).to_vector();
            }
            let (first, second) = i16x8::load_array(simd, sums::<V>(lower)).widen();
            count += first.combine(second);
        }
        let is_too_high = count.simd_gt(ranks);
        let (first, second) = is_too_high.to_vector().split();
        key += !first.narrow(second) & (1 << bit);
        n_below = is_too_high.select(n_below, count);
    }
    (*key, *n_below)
}

fn select_among(values: &mut [f64], rank: usize) -> [f64; 2] {
    let (_, &mut ranked, later) = values.select_nth_unstable_by(rank, f64::total_cmp);
    [ranked, later.iter().copied().fold(f64::INFINITY, f64::min)]
}

/// One key for each series, in all the slots of that series.
#[inline(always)]
fn repeat<V: Shape>(simd: V::Simd, row: &[i16]) -> i16x32<V::Simd> {
    match V::WIDTH {
        1 => i16x32::splat(simd, row[0]),
        _ => i16x32::block_splat(i16x8::from_slice(simd, &row[..LANES])),
    }
}

/// The sum of each series' slots.
#[inline(always)]
fn sums<V: Shape>(keys: i16x32<V::Simd>) -> [i16; LANES] {
    let (first, second) = keys.split();
    let (first, second) = (first + second).split();
    if V::WIDTH == 1 { [(first + second).reduce_sum(); LANES] } else { *(first + second) }
}

/// The least of each series' slots.
#[inline(always)]
fn minima<V: Shape>(keys: i16x32<V::Simd>) -> [i16; LANES] {
    let (first, second) = keys.split();
    let (first, second) = first.min(second).split();
    if V::WIDTH == 1 { [first.min(second).reduce_min(); LANES] } else { *first.min(second) }
}
