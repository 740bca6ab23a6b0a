//! The first stage of a search: the candidates that their lower bounds do not rule out.
//!
//! Until a query has a cutoff, the best guesses go first. Sorting for them would take longer than
//! aligning short series, so the batches are dealt into a few groups, and the best guess that a group
//! has in each lane *seeds* the cutoff. The best guess of all is among the seeds.

use fearless_simd::{Simd, SimdBase, SimdMask, f32x16};
use tsrust_core::kernel;
use tsrust_core::lanes::{Float, LaneSet, Lanes};

use super::bounds::{Bounds, Envelope};
use super::query::Query;
use super::store::Store;
use crate::Warping;
use crate::metric::{Elastic, with_metric};

/// With this many seeds for each neighbour, the `k`-th best of them is near the `k`-th best guess.
const SEEDS_PER_NEIGHBOR: usize = 2;

/// A candidate that its lower bound has not ruled out.
#[derive(Debug, Clone, Copy)]
pub(super) struct Candidate {
    pub slot: usize,
    pub bound: f32,
    pub guess: f32,
}

/// One thread's scratch space for finding candidates.
#[derive(Debug, Default)]
pub(super) struct BoundFilter {
    /// The seeds, and then the others in the order of their slots.
    pub candidates: Vec<Candidate>,
    others: Vec<Candidate>,
    /// The bounds and guesses of each batch: infinite in lanes that hold no candidate.
    batch_bounds: Vec<[Lanes<f32>; 2]>,
    /// The guesses of each group's seeds.
    groups: Vec<Lanes<f32>>,
    seed_guesses: Vec<f32>,
}

impl BoundFilter {
    /// Finds the candidates in these stored batches, and returns how many of them should go first.
    #[inline(always)]
    pub fn find_candidates<S: Simd>(
        &mut self,
        simd: S,
        store: &Store,
        query: &mut Query<'_>,
        batches: &[usize],
    ) -> usize {
        let Query { envelope, screened, shortlist, left_out, .. } = query;
        let envelope = shortlist.margin().map(|_| (envelope, &*screened));
        with_metric!(&screened.metric, metric => kernel!(simd, {
            self.bound_batches(simd, metric, store, envelope, batches);
        }));
        if let Some(slot) = *left_out
            && let Some(place) = batches.iter().position(|&index| index == slot / f32::LANES)
        {
            self.batch_bounds[place]
                .iter_mut()
                .for_each(|own| own.0[slot % f32::LANES] = f32::INFINITY);
        }
        self.groups.clear();
        if !query.shortlist.has_cutoff() {
            self.find_seeds(simd, query.shortlist.k());
            if store.has_one_length(query.series) {
                self.seed_guesses.clear();
                self.groups.iter().for_each(|group| self.seed_guesses.extend(&group.0));
                query.shortlist.cap(&mut self.seed_guesses);
            }
        }
        self.candidates.clear();
        let mut groups = self.groups.iter().cycle();
        for (index, [bounds, guesses]) in batches.iter().zip(&self.batch_bounds) {
            let admitted = bounds.load(simd).simd_le(query.shortlist.cutoff()).to_bitmask();
            let seeding = match groups.next() {
                Some(group) => guesses.load(simd).simd_eq(group.load(simd)).to_bitmask(),
                None => 0,
            };
            let candidate = |lane: usize| {
                let slot = index * f32::LANES + lane;
                Candidate { slot, bound: bounds.0[lane], guess: guesses.0[lane] }
            };
            self.candidates.extend(LaneSet(admitted & seeding).map(candidate));
            self.others.extend(LaneSet(admitted & !seeding).map(candidate));
        }
        self.candidates.append(&mut self.others);
        self.candidates.len().min(self.groups.len() * f32::LANES)
    }

    /// A query that cannot be screened has no envelope, and its bounds are 0.
    #[inline(always)]
    fn bound_batches<S: Simd, M: Elastic>(
        &mut self,
        simd: S,
        metric: &M,
        store: &Store,
        mut envelope: Option<(&mut Envelope, &Warping)>,
        batches: &[usize],
    ) {
        self.batch_bounds.clear();
        for &index in batches {
            let (batch, zero) = (&store.batches[index], f32x16::splat(simd, 0.0));
            let Bounds { bound, guess } = match &mut envelope {
                Some((envelope, warping)) => envelope.bounds(simd, metric, batch, warping),
                None => Bounds { bound: zero, guess: zero },
            };
            let mut bounds = [Lanes::<f32>::of(bound), Lanes::of(guess)];
            for lane in batch.lengths().len()..f32::LANES {
                (bounds[0].0[lane], bounds[1].0[lane]) = (f32::INFINITY, f32::INFINITY);
            }
            self.batch_bounds.push(bounds);
        }
    }

    #[inline(always)]
    fn find_seeds<S: Simd>(&mut self, simd: S, k: usize) {
        let n_groups = (SEEDS_PER_NEIGHBOR * k).div_ceil(f32::LANES).min(self.batch_bounds.len());
        self.groups.resize(n_groups, f32::INFINITY.in_every_lane());
        for round in self.batch_bounds.chunks(n_groups) {
            for (group, [_, guesses]) in self.groups.iter_mut().zip(round) {
                *group = Lanes::of(group.load(simd).min(guesses.load(simd)));
            }
        }
    }
}
