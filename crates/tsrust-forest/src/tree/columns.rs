//! Columns that are sorted once and stay sorted within every node.
//!
//! A node is a range of positions. In that range, every column that still varies there holds
//! the node's cases, in that column's order.

use std::ops::Range;

use tsrust_core::{Error, Rng};

use super::Matrix;
use crate::pace::Pace;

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

/// A split of one node: the first `n_low` cases of a sorted column go left, those up to `n_known`
/// right, and the rest are NaN.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cut {
    pub slot: usize,
    pub n_low: usize,
    pub n_known: usize,
    pub threshold: f64,
    pub gain: f64,
}

/// The columns that are not constant, each in a slot of its own.
#[derive(Default)]
pub(super) struct SortedColumns {
    /// The column of the matrix that each slot holds.
    pub columns: Vec<usize>,
    pub cases: Vec<u32>,
    entries: Vec<Entry>,
    keys: Vec<u64>,
    branches: Vec<u8>,
    spill: Vec<Entry>,
}

impl SortedColumns {
    /// Sorts every column of `cases`, which may repeat.
    pub fn sort(
        &mut self,
        matrix: Matrix<'_>,
        cases: &[u32],
        pace: &mut Pace<'_>,
    ) -> Result<(), Error> {
        self.cases.clear();
        self.cases.extend(cases);
        self.branches.resize(matrix.n_cases, 0);
        self.spill.resize(cases.len(), Entry::default());
        self.columns.clear();
        self.entries.clear();
        self.entries.reserve_exact(matrix.n_columns() * cases.len());
        // A key's lowest bits hold its case, so that plain integers are all there is to sort.
        let case_bits = matrix.n_cases.next_power_of_two() as u64 - 1;
        for column in 0..matrix.n_columns() {
            let values = matrix.column(column);
            if values.iter().all(|&value| value == values[0]) {
                continue;
            }
            let key = |&case: &u32| to_key(values[case as usize]) & !case_bits | u64::from(case);
            self.keys.clear();
            self.keys.extend(cases.iter().map(key));
            self.keys.sort_unstable();
            let start = self.entries.len();
            push_ranked(&self.keys, case_bits, &mut self.entries);
            match varies(&self.entries[start..]) {
                true => self.columns.push(column),
                false => self.entries.truncate(start),
            }
            pace.worked(cases.len())?;
        }
        Ok(())
    }

    /// Each slot's column of the matrix, and its entries.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut [Entry])> {
        self.columns.iter().copied().zip(self.entries.chunks_exact_mut(self.cases.len()))
    }

    /// The cases of `node` in the order of a slot, or `None` if they all have one rank.
    #[inline]
    pub fn of_node(&self, slot: usize, node: &Range<usize>) -> Option<&[Entry]> {
        Some(&self.entries[slot * self.cases.len()..][node.clone()]).filter(|&own| varies(own))
    }

    /// Divides the cases of `node` as `cut` says, and returns the three branches' ranges.
    pub fn divide_cases(&mut self, node: &Range<usize>, cut: Cut) -> [Range<usize>; 3] {
        let sorted = &self.entries[cut.slot * self.cases.len()..][node.clone()];
        for (at, (entry, case)) in sorted.iter().zip(&mut self.cases[node.clone()]).enumerate() {
            self.branches[entry.case as usize] =
                u8::from(at >= cut.n_low) + u8::from(at >= cut.n_known);
            *case = entry.case;
        }
        let (low_end, known_end) = (node.start + cut.n_low, node.start + cut.n_known);
        [node.start..low_end, low_end..known_end, known_end..node.end]
    }

    /// Makes every column follow the last [`SortedColumns::divide_cases`].
    pub fn divide_columns(
        &mut self,
        node: &Range<usize>,
        cut: Cut,
        pace: &mut Pace<'_>,
    ) -> Result<(), Error> {
        let branch = |entry: Entry| self.branches[entry.case as usize];
        for column in self.entries.chunks_exact_mut(self.cases.len()) {
            let own = &mut column[node.clone()];
            // A column of one rank looks the same in any order, and is never read again.
            if varies(own) {
                let n_low = partition(own, &mut self.spill, |entry| branch(entry) == 0);
                if cut.n_known < own.len() {
                    partition(&mut own[n_low..], &mut self.spill, |entry| branch(entry) == 1);
                }
            }
            pace.worked(own.len())?;
        }
        Ok(())
    }
}

/// The slots in a random order, which is drawn only as far as it is used.
#[derive(Default)]
pub(super) struct SlotOrder(Vec<u32>);

impl SlotOrder {
    pub fn draw(&mut self, n_slots: usize, mut rng: Rng) -> impl Iterator<Item = usize> {
        self.0.clear();
        self.0.extend(0..n_slots as u32);
        std::iter::from_fn(move || {
            let n_left = self.0.len();
            (n_left > 0).then(|| self.0.swap_remove(rng.below(n_left)) as usize)
        })
    }
}

/// Moves the items that go first to the front, keeping both groups in order, and counts them.
#[inline]
pub(super) fn partition<T: Copy>(
    items: &mut [T],
    spill: &mut [T],
    goes_first: impl Fn(T) -> bool,
) -> usize {
    let spill = &mut spill[..items.len()];
    let mut n_first = 0;
    for at in 0..items.len() {
        // Writing to both sides costs less than a branch that cannot be predicted.
        let item = items[at];
        items[n_first] = item;
        spill[at - n_first] = item;
        n_first += usize::from(goes_first(item));
    }
    let rest = &mut items[n_first..];
    rest.copy_from_slice(&spill[..rest.len()]);
    n_first
}

#[inline]
fn varies(sorted: &[Entry]) -> bool {
    sorted[0].rank != sorted[sorted.len() - 1].rank
}

/// An integer that sorts as `value` does, with NaN last.
fn to_key(value: f64) -> u64 {
    let bits = value.to_bits();
    let flips = (bits.cast_signed() >> 63).cast_unsigned() | 1 << 63;
    if value.is_nan() { u64::MAX } else { bits ^ flips }
}

fn from_key(key: u64) -> f64 {
    f64::from_bits(key ^ ((!key.cast_signed() >> 63).cast_unsigned() | 1 << 63))
}

/// Turns sorted keys into entries. A rank holds the values within noise of its first one.
fn push_ranked(keys: &[u64], case_bits: u64, entries: &mut Vec<Entry>) {
    let case = |key: u64| (key & case_bits) as u32;
    let value = |key: u64| from_key(key & !case_bits);
    let (known, missing) = keys.split_at(keys.partition_point(|&key| key < !case_bits));
    if let Some(&first) = known.first() {
        // A feature that should be zero carries the noise of the numbers that cancelled, so the
        // column's usual size counts too. Leaving out the tails keeps an outlier from setting it.
        let tail = known.len() / 8;
        let usual = value(known[tail]).abs().max(value(known[known.len() - 1 - tail]).abs());
        let noise = NOISE.max(4.0 * f64::EPSILON * case_bits as f64);
        let reach = |from: f64| from + noise * from.abs().max(usual);
        let (mut rank, mut last_of_rank) = (0, reach(value(first)));
        entries.extend(known.iter().map(|&key| {
            if value(key) > last_of_rank {
                (rank, last_of_rank) = (rank + 1, reach(value(key)));
            }
            Entry { case: case(key), rank }
        }));
    }
    entries.extend(missing.iter().map(|&key| Entry { case: case(key), rank: Entry::MISSING }));
}
