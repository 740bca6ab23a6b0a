//! Choosing matches that do not overlap, and keeping no more candidates than that needs.
//!
//! The `k`-th match so far is no safe cutoff, since a later candidate can displace two. It cannot
//! displace three, because no candidate lies strictly inside another: best paths do not cross. So
//! `2k - 1` candidates that do not overlap leave `k` matches that are no worse than their worst.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tsrust_core::memory;

use crate::Error;

/// A stretch of the series, and its distance from the query.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Match {
    /// Its first time point.
    pub start: usize,
    /// The time point after its last.
    pub end: usize,
    /// The DTW distance.
    pub distance: f64,
}

impl Match {
    /// Nearest first, and then earliest. The bits of distances order as the distances do.
    fn rank(&self) -> (u64, usize) {
        (self.distance.to_bits(), self.end)
    }
}

/// The first `k` candidates, nearest and then earliest first, that overlap none before them.
///
/// # Errors
/// If one's distance is out of range, or memory runs out.
pub fn choose(candidates: &mut [Match], k: usize) -> Result<Vec<Match>, Error> {
    let mut chosen = Vec::new();
    for one in apart(candidates).take(k) {
        if one.distance.is_infinite() {
            return Err(Error::OutOfScale { largest: 1e308 });
        }
        memory::reserve(&mut chosen, 1)?;
        chosen.push(one);
    }
    Ok(chosen)
}

fn apart(candidates: &mut [Match]) -> impl Iterator<Item = Match> {
    candidates.sort_unstable_by_key(Match::rank);
    let mut taken = BTreeMap::new();
    candidates.iter().copied().filter(move |one| {
        let is_free = taken.range(..one.end).next_back().is_none_or(|(_, &end)| end <= one.start);
        if is_free {
            taken.insert(one.start, one.end);
        }
        is_free
    })
}

/// The candidates that may still be chosen. All threads share one.
pub(super) struct Shortlist {
    enough: usize,
    kept: Mutex<Kept>,
}

struct Kept {
    candidates: Vec<Match>,
    /// No candidate that ranks after this one matters.
    last: Match,
    /// How many candidates the last pruning left.
    n_pruned_to: usize,
}

impl Shortlist {
    pub fn new(k: usize, max_distance: f64) -> Self {
        let last = Match { start: 0, end: usize::MAX, distance: max_distance.abs() };
        let kept = Mutex::new(Kept { candidates: Vec::new(), last, n_pruned_to: 0 });
        Self { enough: k.saturating_sub(1).saturating_mul(2).saturating_add(1), kept }
    }

    /// How many candidates that do not overlap it takes to lower the cutoff.
    pub fn enough(&self) -> usize {
        self.enough
    }

    /// No candidate that is further away than this matters.
    pub fn cutoff(&self) -> f64 {
        self.lock().last.distance
    }

    /// Keeps those of these candidates that may be chosen.
    pub fn offer(&self, offered: impl Iterator<Item = Match>) -> Result<(), Error> {
        let Kept { candidates, last, n_pruned_to } = &mut *self.lock();
        for one in offered.filter(|one| one.rank() <= last.rank()) {
            memory::reserve(candidates, 1)?;
            candidates.push(one);
        }
        if candidates.len() >= self.enough && candidates.len() > *n_pruned_to + *n_pruned_to / 4 {
            *last = apart(candidates).nth(self.enough - 1).unwrap_or(*last);
            candidates.truncate(candidates.partition_point(|one| one.rank() <= last.rank()));
            *n_pruned_to = candidates.len();
        }
        Ok(())
    }

    pub fn into_candidates(self) -> Vec<Match> {
        std::mem::take(&mut self.lock().candidates)
    }

    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_offer_that_displaces_two_matches_leaves_enough() {
        let at = |start, distance| Match { start, end: start + 4, distance };
        let shortlist = Shortlist::new(2, f64::INFINITY);
        shortlist.offer([at(0, 1.0), at(4, 1.0), at(20, 2.0)].into_iter()).unwrap();
        shortlist.offer([at(2, 0.5)].into_iter()).unwrap();
        assert_eq!(choose(&mut shortlist.into_candidates(), 2).unwrap(), [at(2, 0.5), at(20, 2.0)]);
    }
}
