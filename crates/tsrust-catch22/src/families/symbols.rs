//! Entropies of pairs of symbols, with Miller and Madow's correction for bias.

use std::sync::LazyLock;

use tsrust_core::Error;

use super::distribution::edges;
use crate::pairs::pair_table;
use crate::shape::{Shape, index};
use crate::shared::Shared;

const TABULATED: usize = 1024;
/// c log c for the counts of all but long series, where a logarithm is little beside the counting.
static WEIGHTED_LOGS: LazyLock<[f64; TABULATED]> =
    LazyLock::new(|| std::array::from_fn(|count| count as f64 * (count.max(1) as f64).ln()));

/// `entropy_pairs`: the entropy of the terciles of neighbouring points.
#[inline(always)]
pub(super) fn entropy_pairs<V: Shape>(shared: &mut Shared<'_, V>) -> Result<V, Error> {
    let n = shared.len();
    let n_pairs = shared.splat((n - 1) as f64);
    let (weighted_logs, n_seen) = tally(shared.tercile_pairs()?.as_flattened(), n);
    Ok((tally(&[n_pairs], n).0 - weighted_logs + (n_seen - 5.0).max(0.0) * 0.5) / n_pairs)
}

/// `ami2`: the mutual information between the bins of points two apart.
#[inline(always)]
pub(super) fn ami2<V: Shape>(shared: &Shared<'_, V>) -> V {
    const BINS: usize = 5;
    let n = shared.len();
    if n <= 2 {
        return shared.splat(f64::NAN);
    }
    let mut floors = edges::<V, BINS>(shared).0;
    for floor in &mut floors[1..] {
        // A bin holds its lower edge.
        *floor = floor.map(f64::next_down);
    }
    let table = pair_table(shared.z(), floors, 2);
    let mut margins = [shared.splat(0.0); 2 * BINS];
    for (second, column) in table.iter().enumerate() {
        for (first, &count) in column.iter().enumerate() {
            margins[first] += count;
            margins[BINS + second] += count;
        }
    }
    let ((joint_logs, n_joint), (margin_logs, n_margins)) =
        (tally(table.as_flattened(), n), tally(&margins, n));
    let n_pairs = shared.splat((n - 2) as f64);
    let bias = (n_joint - n_margins + 1.0) * 0.5;
    (tally(&[n_pairs], n).0 + joint_logs - margin_logs - bias) / n_pairs
}

/// Σ c log c, and the number of counts that are not 0. The counts are below `limit`.
#[inline(always)]
fn tally<V: Shape>(counts: &[V], limit: usize) -> (V, V) {
    let [mut weighted_logs, mut n_seen] = [V::splat(counts[0].token(), 0.0); 2];
    let table = &*WEIGHTED_LOGS;
    for &count in counts {
        weighted_logs += if limit <= TABULATED {
            count.map(|c| table[index(c) % TABULATED])
        } else {
            count.map(|c| table.get(index(c)).copied().unwrap_or_else(|| c * c.ln()))
        };
        n_seen += count.min(1.0);
    }
    (weighted_logs, n_seen)
}
