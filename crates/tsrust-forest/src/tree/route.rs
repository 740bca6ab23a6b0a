//! Sending cases down a tree, with features measured on demand.

use std::ops::Range;

use tsrust_core::{Job, Pace, memory};

use super::columns::partition;
use super::nodes::{Node, Tree};
use crate::error::{Error, check_count, check_match};

impl Tree {
    /// Reads `rows`, a C-order `(n_cases, n_columns)` array, and writes each case's outputs to
    /// `out`, a C-order `(n_cases, n_outputs)` array.
    ///
    /// # Errors
    /// If the sizes do not match, a split with no branch for NaN meets one, or the job is
    /// cancelled.
    pub fn predict(&self, rows: &[f64], out: &mut [f64], job: &Job<'_>) -> Result<(), Error> {
        let n_cases = out.len() / self.n_outputs;
        check_count("cases", n_cases)?;
        check_match("features", n_cases.saturating_mul(self.n_columns), rows.len())?;
        let mut leaves = memory::zeros(&[n_cases])?;
        Router::default().route(self, &mut leaves, job, |column, cases, values| {
            for &case in cases {
                values[case as usize] = rows[case as usize * self.n_columns + column];
            }
            Ok(())
        })?;
        out.fill(0.0);
        for (leaf, out) in leaves.into_iter().zip(out.chunks_exact_mut(self.n_outputs)) {
            self.outputs(leaf).iter().for_each(|&(output, value)| out[output as usize] = value);
        }
        Ok(())
    }
}

impl Node {
    /// Where `case` goes if its value is NaN. Only a split that met NaN in training can tell.
    fn child_for_nan(&self, case: u32) -> Result<u32, Error> {
        if self.end - self.start < 3 {
            let (case, column) = (case as usize, self.column as usize);
            return Err(Error::BadFeature { case, column, value: f64::NAN });
        }
        Ok(self.start + 2)
    }
}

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
        memory::resize(values, leaves.len(), 0.0)?;
        if let [leaf] = leaves {
            // A lone case follows one path, and needs no lists.
            *leaf = 0;
            while let node = &tree.nodes[*leaf as usize]
                && !node.is_leaf()
            {
                measure(node.column as usize, &[0], values)?;
                pace.worked(1, job)?;
                *leaf = match values[0] {
                    value if value.is_nan() => node.child_for_nan(0)?,
                    value => node.start + u32::from(value > node.threshold),
                };
            }
            return Ok(());
        }
        cases.clear();
        memory::reserve(cases, leaves.len())?;
        cases.extend(0..leaves.len() as u32);
        memory::resize(spill, leaves.len(), 0)?;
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
                node.child_for_nan(case)?;
                n_known = partition(cases, spill, is_known);
            }
            let (low_end, known_end) = (range.start + n_low, range.start + n_known);
            let branches = [range.start..low_end, low_end..known_end, known_end..range.end];
            waiting.extend((node.start..).zip(branches).filter(|(_, cases)| !cases.is_empty()));
        }
        Ok(())
    }
}
