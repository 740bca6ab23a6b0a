//! The best cut between any two neighbouring values.

use tsrust_core::Error;
use tsrust_core::signal::interpolate;

use super::columns::Cut;
use super::criterion::Criterion;
use super::grow::{NUDGE, Search};

/// The first of the best cuts, with columns visited in the order of `slots`.
pub(super) fn best_cut(
    Search { matrix, sorted, node, summary, limit, pace, job }: Search<'_, '_>,
    slots: impl Iterator<Item = usize>,
    criterion: &mut impl Criterion,
) -> Result<Option<Cut>, Error> {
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
