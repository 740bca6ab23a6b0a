//! What a search is asked for, and what it finds.

use crate::Warping;

/// A training series and its distance from a query.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbor {
    /// Its position in the training set.
    pub case: usize,
    /// Its distance, or NaN if distances were not asked for.
    pub distance: f64,
}

/// What a search looks for.
#[derive(Debug, Clone)]
pub struct Request {
    /// How many neighbours each query gets.
    pub k: usize,
    /// How series are compared.
    pub warping: Warping,
    /// Whether the distances are wanted. If so, neighbours come nearest first. If not, the search
    /// can often skip double precision, and they come in the order of the training set.
    pub with_distances: bool,
}

/// Sorts by distance, then case, and keeps the first `k`.
pub(super) fn keep_nearest(neighbors: &mut Vec<Neighbor>, k: usize) {
    neighbors.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance).then(a.case.cmp(&b.case)));
    neighbors.truncate(k);
}

/// Makes the result the same whether or not the search happened to compute the distances.
pub(super) fn forget_distances(neighbors: &mut [Neighbor]) {
    neighbors.iter_mut().for_each(|neighbor| neighbor.distance = f64::NAN);
    neighbors.sort_unstable_by_key(|neighbor| neighbor.case);
}
