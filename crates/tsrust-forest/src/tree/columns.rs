//! Columns that are sorted once and stay sorted within every node.
//!
//! A node is a range of positions. In that range, every column that still varies there holds
//! the node's cases, in that column's order.
//!
//! Dividing a node copies each column to its neighbour's storage, which has just been vacated:
//! one slot up from an even depth, and back down from an odd one. That is quicker than dividing
//! in place, and takes only one spare column.

use std::hint::select_unpredictable;
use std::ops::Range;

use tsrust_core::{Job, Pace, Rng, memory};

use super::ranks::{Entry, LANES, Sorter};
use crate::Error;

/// The bits of a case's branch. NaN has both.
const HIGH: u8 = 1;
const MISSING: u8 = 2;

/// Features, column after column.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a> {
    pub columns: &'a [f64],
    pub n_cases: usize,
}

impl<'a> Matrix<'a> {
    pub fn n_columns(self) -> usize {
        self.columns.len() / self.n_cases
    }

    pub fn column(self, column: usize) -> &'a [f64] {
        &self.columns[column * self.n_cases..][..self.n_cases]
    }

    pub fn check_values(self, allow_nan: bool) -> Result<(), Error> {
        let is_bad = |value: &f64| value.is_infinite() || (value.is_nan() && !allow_nan);
        self.columns.iter().position(is_bad).map_or(Ok(()), |at| {
            let (column, case) = (at / self.n_cases, at % self.n_cases);
            Err(Error::BadFeature { case, column, value: self.columns[at] })
        })
    }
}

/// Where a node's cases are.
#[derive(Debug, Clone)]
pub(super) struct NodeRange {
    pub range: Range<usize>,
    pub depth: usize,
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
    sorter: Sorter,
    branches: Vec<u8>,
    spill: Vec<Entry>,
    /// The node whose cases were divided last, if its columns were not.
    undivided: Option<(NodeRange, Cut)>,
    pace: Pace,
}

impl SortedColumns {
    /// Sorts every column of `cases`, which may repeat.
    pub fn sort(&mut self, matrix: Matrix<'_>, cases: &[u32], job: &Job<'_>) -> Result<(), Error> {
        memory::resize(&mut self.cases, cases.len(), 0)?;
        self.cases.copy_from_slice(cases);
        memory::resize(&mut self.branches, matrix.n_cases, 0)?;
        memory::resize(&mut self.spill, cases.len(), Entry::default())?;
        self.columns.clear();
        memory::reserve(&mut self.columns, matrix.n_columns())?;
        let most_entries = (matrix.n_columns() + 1) * cases.len();
        if self.entries.capacity() < most_entries {
            self.entries = memory::with_capacity(&[most_entries])?;
        }
        self.undivided = None;
        let is_constant = |values: &[f64]| values.iter().all(|&value| value == values[0]);
        let mut unsorted = (0..matrix.n_columns()).filter(|&at| !is_constant(matrix.column(at)));
        while let Some(first) = unsorted.next() {
            let (mut group, mut n_lanes) = ([first; LANES], 1);
            for column in unsorted.by_ref().take(LANES - 1) {
                (group[n_lanes], n_lanes) = (column, n_lanes + 1);
            }
            let sorted =
                self.sorter.sort(group.map(|column| matrix.column(column)), n_lanes, cases)?;
            let lanes = (0..n_lanes).filter(|&lane| sorted.varies(lane));
            let start = self.columns.len() * cases.len();
            self.columns.extend(lanes.clone().map(|lane| group[lane]));
            let end = (self.columns.len() + 1) * cases.len();
            self.entries.resize(end.max(self.entries.len()), Entry::default());
            sorted.copy(lanes, &mut self.entries[start..]);
            self.pace.worked(LANES * cases.len(), job)?;
        }
        Ok(())
    }

    /// Each slot's column of the matrix, and its entries.
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = (usize, &mut [Entry])> {
        self.columns.iter().copied().zip(self.entries.chunks_exact_mut(self.cases.len()))
    }

    /// The cases of `node` in the order of a slot, or `None` if they all have one rank.
    #[inline]
    pub fn of_node(&self, slot: usize, node: &NodeRange) -> Option<&[Entry]> {
        Some(self.entries_of(slot, node)).filter(|&own| varies(own))
    }

    /// Divides the cases of `node` as `cut` says, and returns the three branches.
    pub fn divide(&mut self, node: NodeRange, cut: Cut) -> [NodeRange; 3] {
        let Range { start, end } = node.range;
        for at in 0..end - start {
            let case = self.entries_of(cut.slot, &node)[at].case;
            self.branches[case as usize] =
                HIGH * u8::from(at >= cut.n_low) + MISSING * u8::from(at >= cut.n_known);
            self.cases[start + at] = case;
        }
        let (low_end, known_end, depth) = (start + cut.n_low, start + cut.n_known, node.depth + 1);
        self.undivided = Some((node, cut));
        [start..low_end, low_end..known_end, known_end..end].map(|range| NodeRange { range, depth })
    }

    /// Makes the columns of `node` ready to read. Its parent's are divided only now, because the
    /// children of many nodes are all leaves.
    pub fn prepare(&mut self, node: &NodeRange, job: &Job<'_>) -> Result<(), Error> {
        let is_parent = |(last, _): &(NodeRange, Cut)| last.range.contains(&node.range.start);
        let Some((parent, cut)) = self.undivided.take().filter(is_parent) else { return Ok(()) };
        let (n_slots, n_cases, moves_up) =
            (self.columns.len(), self.cases.len(), parent.depth % 2 == 0);
        let is_known = |entry: Entry| self.branches[entry.case as usize] & MISSING == 0;
        for step in 0..n_slots {
            let slot = if moves_up { n_slots - 1 - step } else { step };
            let (lower, upper) = self.entries[slot * n_cases..].split_at_mut(n_cases);
            let (from, to) = if moves_up { (lower, upper) } else { (upper, lower) };
            let (from, to) = (&from[parent.range.clone()], &mut to[parent.range.clone()]);
            if varies(from) {
                copy_partitioned(from, to, cut.n_low, &self.branches);
                if cut.n_known < to.len() {
                    partition(&mut to[cut.n_low..], &mut self.spill, is_known);
                }
            } else {
                to.fill(from[0]);
            }
            self.pace.worked(to.len(), job)?;
        }
        Ok(())
    }

    #[inline]
    fn entries_of(&self, slot: usize, node: &NodeRange) -> &[Entry] {
        &self.entries[(slot + node.depth % 2) * self.cases.len()..][node.range.clone()]
    }
}

/// Copies the `n_low` entries whose branch is low, and then the others, keeping both in order.
#[inline]
fn copy_partitioned(from: &[Entry], to: &mut [Entry], n_low: usize, branches: &[u8]) {
    let (mut low, mut high) = (0, n_low);
    for &entry in from {
        let is_high = usize::from(branches[entry.case as usize] & HIGH);
        to[select_unpredictable(is_high == 0, low, high)] = entry;
        (low, high) = (low + 1 - is_high, high + is_high);
    }
}

/// The slots in a random order, which is drawn only as far as it is used.
pub(super) struct SlotOrder(Vec<u32>);

impl SlotOrder {
    pub fn with_room_for(n_slots: usize) -> Result<Self, Error> {
        Ok(Self(memory::with_capacity(&[n_slots])?))
    }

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
