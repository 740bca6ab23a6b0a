//! Ruling out the cuts that would leave too little weight on one side.

use tsrust_core::{Error, memory};

use super::ranks::Entry;
use super::targets::Targets;

/// A side that is short of the least weight by this share is only so by rounding.
const SLACK: f64 = 1e-12;

pub(super) struct LeafLimit<'a> {
    weights: &'a [f64],
    least_weight: f64,
    merged: Vec<Entry>,
}

impl<'a> LeafLimit<'a> {
    /// The limit for a tree that is grown on `cases`.
    pub fn new(targets: &'a Targets, cases: &[u32]) -> Result<Self, Error> {
        let weights = targets.leaf_weights.as_ref().unwrap_or(&targets.weights);
        let total: f64 = cases.iter().map(|&case| weights[case as usize]).sum();
        let least_weight = targets.least_leaf_share * total * (1.0 - SLACK);
        let merged = memory::with_capacity(&[if least_weight > 0.0 { cases.len() } else { 0 }])?;
        Ok(Self { weights, least_weight, merged })
    }

    /// A node's sorted `column`, with one rank for all the entries that either side needs.
    #[inline]
    pub fn apply<'c>(&'c mut self, column: &'c [Entry]) -> Option<&'c [Entry]> {
        if self.least_weight == 0.0 { Some(column) } else { self.merge_ends(column) }
    }

    fn merge_ends(&mut self, column: &[Entry]) -> Option<&[Entry]> {
        let low = self.count_short(column.iter())?;
        let high = column.len() - 1 - self.count_short(column.iter().rev())?;
        let (least, greatest) = (column[low].rank, column[high].rank);
        (least < greatest).then(|| {
            let merge = |&Entry { case, rank }| Entry { case, rank: rank.clamp(least, greatest) };
            self.merged.clear();
            self.merged.extend(column.iter().map(merge));
            &self.merged[..]
        })
    }

    /// The position of the entry that brings a side up to the least weight.
    fn count_short<'e>(&self, mut entries: impl Iterator<Item = &'e Entry>) -> Option<usize> {
        let mut weight = 0.0;
        entries.position(|entry| {
            weight += self.weights[entry.case as usize];
            weight >= self.least_weight
        })
    }
}
