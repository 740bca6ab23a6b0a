//! Sorting columns, one in each vector lane, and deciding which of their values count as equal.
//!
//! A key is a float whose lowest bits hold its case, so that the keys are all there is to sort.

use fearless_simd::{f64x8, prelude::*, u64x8};
use tsrust_core::lanes::Vector;
use tsrust_core::sort::sort_lanes;
use tsrust_core::{Error, dispatch, memory};

/// The number of columns that are sorted together.
pub(super) const LANES: usize = 8;

/// Beyond this many cases the rows outgrow the cache, and sorting each column alone is faster.
const MOST_CASES_IN_LANES: usize = 1 << 15;

/// The keys from here on stand for NaN. Values are halved to stay below it.
const MISSING_KEY: f64 = f64::from_bits(0x7fe8 << 48);

/// Features closer than this share of their size differ only by rounding.
const NOISE: f64 = 1e-12;

/// A case at its place in a sorted column. A cut may fall only between two ranks.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Entry {
    pub case: u32,
    pub rank: u32,
}

impl Entry {
    /// The rank of NaN, which sorts last.
    pub const MISSING: u32 = u32::MAX;
}

type Row = [f64; LANES];

/// The working memory for sorting.
#[derive(Default)]
pub(super) struct Sorter {
    storage: Vec<f64>,
    apart: [Vec<i64>; LANES],
}

/// Sorted columns, as rows with the bits of an [`Entry`] in each lane.
pub(super) struct SortedLanes<'a>(&'a [Row]);

impl Sorter {
    /// Sorts and ranks the `cases` of the first `n_lanes` of `columns`.
    pub fn sort(
        &mut self,
        columns: [&[f64]; LANES],
        n_lanes: usize,
        cases: &[u32],
    ) -> Result<SortedLanes<'_>, Error> {
        memory::resize(&mut self.storage, (cases.len() + 1) * LANES, 0.0)?;
        let to_cache_line = self.storage.as_ptr().addr().wrapping_neg() % 64 / size_of::<f64>();
        let rows = &mut self.storage[to_cache_line..].as_chunks_mut().0[..cases.len()];
        let case_bits = columns[0].len().next_power_of_two() as u64 - 1;
        dispatch!(simd => write_keys(simd, columns, cases, case_bits, rows));
        if cases.len() <= MOST_CASES_IN_LANES {
            dispatch!(simd => sort_lanes(simd, rows));
        } else {
            sort_apart(rows, &mut self.apart[..n_lanes])?;
        }
        dispatch!(simd => rank(simd, case_bits, rows));
        Ok(SortedLanes(rows))
    }
}

impl SortedLanes<'_> {
    /// Whether a lane has more than one rank.
    pub fn varies(&self, lane: usize) -> bool {
        entry(self.0[0][lane]).rank != entry(self.0[self.0.len() - 1][lane]).rank
    }

    /// Writes the columns in `lanes` to `out`, one after another.
    pub fn copy(&self, lanes: impl Iterator<Item = usize> + Clone, out: &mut [Entry]) {
        // A tile stays in the first-level cache while each lane is read from it.
        const TILE: usize = 128;
        for (tile, rows) in self.0.chunks(TILE).enumerate() {
            for (lane, column) in lanes.clone().zip(out.chunks_exact_mut(self.0.len())) {
                for (out, row) in column[tile * TILE..].iter_mut().zip(rows) {
                    *out = entry(row[lane % LANES]);
                }
            }
        }
    }
}

/// Sorts a lane of `rows` in each of `columns`.
fn sort_apart(rows: &mut [Row], columns: &mut [Vec<i64>]) -> Result<(), Error> {
    // Integers compare faster. This makes a float's bits sort as it does, and undoes itself.
    let flip = |bits: i64| bits ^ (bits >> 63 & i64::MAX);
    columns.iter_mut().try_for_each(|column| memory::resize(column, rows.len(), 0))?;
    for (at, row) in rows.iter().enumerate() {
        for (column, key) in columns.iter_mut().zip(row) {
            column[at] = flip(key.to_bits().cast_signed());
        }
    }
    columns.iter_mut().for_each(|column| column.sort_unstable());
    for (at, row) in rows.iter_mut().enumerate() {
        for (column, key) in columns.iter().zip(row) {
            *key = f64::from_bits(flip(column[at]).cast_unsigned());
        }
    }
    Ok(())
}

#[inline(always)]
fn entry(packed: f64) -> Entry {
    Entry { case: packed.to_bits() as u32, rank: (packed.to_bits() >> 32) as u32 }
}

#[inline(always)]
fn write_keys<S: Simd>(
    simd: S,
    mut columns: [&[f64]; LANES],
    cases: &[u32],
    case_bits: u64,
    rows: &mut [Row],
) {
    // One length lets one bounds check serve all lanes.
    let length = columns[0].len();
    for column in &mut columns {
        *column = &column[..length];
    }
    for (row, &case) in rows.iter_mut().zip(cases) {
        let halves = f64x8::from_fn(simd, |lane| columns[lane][case as usize]) * 0.5;
        // A process may be set to read subnormal numbers as 0, which would lose the case.
        let keys = halves.unless(halves.abs().simd_lt(f64::MIN_POSITIVE), f64::MIN_POSITIVE);
        let keys = keys.when(halves.abs().simd_lt(MISSING_KEY), MISSING_KEY);
        f64x8::from_bits(keys.to_bits() & !case_bits | u64::from(case)).store_array(row);
    }
}

/// Turns sorted keys into entries. A rank holds the values within noise of its first one.
#[inline(always)]
fn rank<S: Simd>(simd: S, case_bits: u64, rows: &mut [Row]) {
    // A feature that should be zero carries the noise of the numbers that cancelled, so the
    // column's usual size counts too. Leaving out the tails keeps an outlier from setting it.
    let usual_size = |lane: usize| {
        let n_known = match rows[rows.len() - 1][lane] < MISSING_KEY {
            true => rows.len(),
            false => rows.partition_point(|row| row[lane] < MISSING_KEY).max(1),
        };
        rows[n_known / 8][lane].abs().max(rows[n_known - 1 - n_known / 8][lane].abs())
    };
    let usual = value_of(f64x8::load_array(simd, std::array::from_fn(usual_size)), case_bits);
    let noise = NOISE.max(4.0 * f64::EPSILON * case_bits as f64);
    let (mut ranks, mut last_of_rank) = (u64x8::splat(simd, 0), f64x8::splat(simd, f64::MIN));
    let missing = u64x8::splat(simd, u64::from(Entry::MISSING) << 32);
    for row in rows {
        let keys = f64x8::load_array_ref(simd, row);
        let values = value_of(keys, case_bits);
        let rises = values.simd_gt(last_of_rank);
        last_of_rank = (values + values.abs().max(usual) * noise).when(rises, last_of_rank);
        ranks = rises.select(ranks + (1 << 32), ranks);
        let known = keys.simd_lt(MISSING_KEY).select(ranks, missing);
        f64x8::from_bits(known | keys.to_bits() & case_bits).store_array(row);
    }
}

#[inline(always)]
fn value_of<S: Simd>(keys: f64x8<S>, case_bits: u64) -> f64x8<S> {
    let values = f64x8::from_bits(keys.to_bits() & !case_bits);
    values.only(values.abs().simd_gt(f64::MIN_POSITIVE))
}
