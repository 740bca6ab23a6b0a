//! The search for a node's best cut.

use tsrust_core::signal::interpolate;
use tsrust_core::{Error, Job, Pace};

use super::columns::{Cut, Matrix, NodeRange, SortedColumns};
use super::criterion::{Criterion, Summary};
use super::leaf_limit::LeafLimit;

/// Thresholds are raised by this share of their spacing. Whole-number data often falls exactly on
/// one, and must go left in any unit, however the threshold was rounded.
pub(super) const NUDGE: f64 = 1e-9;

/// The node that a splitter is asked to cut.
pub(super) struct Search<'a, 'w> {
    pub matrix: Matrix<'a>,
    pub sorted: &'a SortedColumns,
    pub node: &'a NodeRange,
    pub summary: Summary,
    pub limit: &'a mut LeafLimit<'w>,
    pub pace: &'a mut Pace,
    pub job: &'a Job<'a>,
}

impl Search<'_, '_> {
    /// The best cut between two neighbouring values. Ties go to the first in the order of `slots`.
    pub fn best_midpoint(
        self,
        slots: impl Iterator<Item = usize>,
        criterion: &mut impl Criterion,
    ) -> Result<Option<Cut>, Error> {
        let Self { matrix, sorted, node, summary, limit, pace, job } = self;
        let (mut best, mut floor, tolerance) = (None, f64::NEG_INFINITY, summary.tolerance());
        for slot in slots {
            let Some(column) = sorted.of_node(slot, node).and_then(|own| limit.apply(own)) else {
                continue;
            };
            criterion.scan(column, floor, |n_low, gain| {
                best = Some((slot, n_low, gain, [column[n_low - 1].case, column[n_low].case]));
                floor = gain + tolerance;
                floor
            });
            // Most nodes are small, and one of their first few columns is perfect.
            if floor >= summary.greatest_gain {
                break;
            }
            pace.worked(column.len(), job)?;
        }
        Ok(best.map(|(slot, n_low, gain, neighbours)| {
            let values = matrix.column(sorted.columns[slot]);
            let [low, high] = neighbours.map(|case| values[case as usize]);
            let threshold = interpolate(low, high, 0.5 + NUDGE);
            Cut { slot, n_low, n_known: node.range.len(), threshold, gain }
        }))
    }
}
