//! The candidates that may still be among a query's nearest.

use std::collections::BinaryHeap;

use tsrust_core::{Error, memory};

use super::store::Margin;

/// A candidate that has been compared with the query in single precision.
#[derive(Debug, Clone, Copy)]
pub(super) struct Survivor {
    pub slot: usize,
    pub estimate: f32,
}

/// Every candidate so far whose estimate is within the margin of the `k`-th best.
#[derive(Debug, Clone)]
pub(super) struct Shortlist {
    /// May also hold candidates that the cutoff has passed since they were offered.
    survivors: Vec<Survivor>,
    /// The bits of the `k` best estimates, which order as the estimates do.
    best: BinaryHeap<u32>,
    k: usize,
    margin: Option<Margin>,
    cutoff: f32,
    is_fixed: bool,
}

impl Shortlist {
    /// An empty list. With no margin, estimates mean nothing and every candidate is kept.
    pub fn new(k: usize, margin: Option<Margin>) -> Self {
        let (survivors, best) = (Vec::new(), BinaryHeap::new());
        Self { survivors, best, k, margin, cutoff: f32::MAX, is_fixed: false }
    }

    /// Empties the list for another query.
    pub fn restart(&mut self, margin: Option<Margin>) {
        self.survivors.clear();
        self.best.clear();
        (self.margin, self.cutoff, self.is_fixed) = (margin, f32::MAX, false);
    }

    /// An empty list that keeps all that is within this one's cutoff, however good the best are.
    pub fn with_same_cutoff(&self) -> Self {
        Self { cutoff: self.tightest_cutoff(), is_fixed: true, ..Self::new(self.k, self.margin) }
    }

    pub fn k(&self) -> usize {
        self.k
    }

    pub fn margin(&self) -> Option<Margin> {
        self.margin
    }

    /// A candidate whose estimate or lower bound is above this can be dropped.
    #[inline]
    pub fn cutoff(&self) -> f32 {
        self.cutoff
    }

    /// Whether anything is known yet about the distance of the `k`-th nearest.
    pub fn has_cutoff(&self) -> bool {
        self.cutoff < f32::MAX
    }

    /// The cutoff that the `k` best so far allow, even if this list keeps more.
    pub fn tightest_cutoff(&self) -> f32 {
        match (self.margin, self.best.peek()) {
            (Some(margin), Some(&bits)) if self.best.len() == self.k => {
                self.cutoff.min(margin.cutoff(f32::from_bits(bits)))
            }
            _ => self.cutoff,
        }
    }

    /// Takes note that the `k`-th best of these estimates, each that of some path to a different
    /// candidate, is no better than the `k`-th nearest.
    pub fn cap(&mut self, estimates: &mut [f32]) {
        if let Some(margin) = self.margin
            && estimates.len() >= self.k
        {
            let kth = match self.k {
                1 => estimates.iter().copied().fold(f32::INFINITY, f32::min),
                k => *estimates.select_nth_unstable_by(k - 1, f32::total_cmp).1,
            };
            self.cutoff = self.cutoff.min(margin.cutoff(kth));
        }
    }

    /// Makes room for `count` more offers.
    #[inline]
    pub fn reserve(&mut self, count: usize) -> Result<(), Error> {
        memory::reserve(&mut self.survivors, count)
    }

    #[inline]
    pub fn offer(&mut self, survivor: Survivor) {
        if survivor.estimate > self.cutoff {
            return;
        }
        self.survivors.push(survivor);
        let bits = survivor.estimate.to_bits();
        if self.best.len() < self.k {
            self.best.push(bits);
        } else if let Some(mut worst) = self.best.peek_mut().filter(|worst| bits < **worst) {
            *worst = bits;
        } else {
            return;
        }
        if !self.is_fixed {
            self.cutoff = self.tightest_cutoff();
        }
    }

    /// The candidates whose estimates are at most `cutoff`.
    pub fn within(&self, cutoff: f32) -> impl Iterator<Item = Survivor> + Clone {
        self.survivors.iter().copied().filter(move |survivor| survivor.estimate <= cutoff)
    }

    /// The candidates that may be among the `k` nearest.
    pub fn survivors(&self) -> impl Iterator<Item = Survivor> + Clone {
        self.within(self.tightest_cutoff())
    }

    /// Forgets the candidates that the cutoff has passed, and counts the rest.
    pub fn drop_beaten(&mut self) -> usize {
        self.survivors.retain(|survivor| survivor.estimate <= self.cutoff);
        self.survivors.len()
    }

    /// Forgets the candidates and keeps the cutoff.
    pub fn clear(&mut self) {
        self.survivors.clear();
    }
}
