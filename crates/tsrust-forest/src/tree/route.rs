//! Sending cases down a tree, with features measured on demand.

use std::ops::Range;

use tsrust_core::{Job, Pace};

use super::Tree;
use super::columns::partition;
use crate::Error;

/// The working memory for routing, which one thread reuses from tree to tree.
#[derive(Default)]
pub(crate) struct Router {
    cases: Vec<u32>,
    spill: Vec<u32>,
    values: Vec<f64>,
    waiting: Vec<(u32, Range<usize>)>,
    pace: Pace,
}

impl Router {
    /// Writes the leaf of each case to `leaves`. `measure(column, cases, values)` must set
    /// `values[case]` for each of `cases`.
    pub fn route(
        &mut self,
        tree: &Tree,
        leaves: &mut [u32],
        job: &Job<'_>,
        mut measure: impl FnMut(usize, &[u32], &mut [f64]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Self { cases, spill, values, waiting, pace } = self;
        cases.clear();
        cases.extend(0..leaves.len() as u32);
        spill.resize(leaves.len(), 0);
        values.resize(leaves.len(), 0.0);
        waiting.clear();
        waiting.push((0, 0..leaves.len()));
        while let Some((index, range)) = waiting.pop() {
            let (node, cases) = (&tree.nodes[index as usize], &mut cases[range.clone()]);
            if node.is_leaf() {
                cases.iter().for_each(|&case| leaves[case as usize] = index);
                continue;
            }
            let column = node.column as usize;
            measure(column, cases, values)?;
            pace.worked(cases.len(), job)?;
            let n_low = partition(cases, spill, |case| values[case as usize] <= node.threshold);
            let is_known = |case: u32| !values[case as usize].is_nan();
            let mut n_known = cases.len();
            if let Some(&case) = cases[n_low..].iter().find(|&&case| !is_known(case)) {
                if node.end - node.start < 3 {
                    return Err(Error::BadFeature { case: case as usize, column, value: f64::NAN });
                }
                n_known = partition(cases, spill, is_known);
            }
            let (low_end, known_end) = (range.start + n_low, range.start + n_known);
            let branches = [range.start..low_end, low_end..known_end, known_end..range.end];
            waiting.extend((node.start..).zip(branches).filter(|(_, cases)| !cases.is_empty()));
        }
        Ok(())
    }
}
