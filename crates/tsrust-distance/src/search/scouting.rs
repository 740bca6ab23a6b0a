//! The first stage of a search: the candidates that their lower bounds do not rule out.
//!
//! Until a query has a cutoff, the best guesses go first. Sorting for them would take longer than
//! DTW on short series, so the batches are dealt into a few teams, and the best guess that a team
//! has in each lane is a *leader*. The best guess of all is among the leaders.

use fearless_simd::{Simd, SimdBase, SimdMask, f32x16};

use super::bounds::Outlook;
use super::query::Query;
use super::store::Store;
use crate::batch::{Float, Lanes};

/// With this many leaders for each neighbour, the `k`-th best of them is near the `k`-th best guess.
const LEADERS_PER_NEIGHBOR: usize = 2;

/// A candidate that its lower bound has not ruled out.
#[derive(Debug, Clone, Copy)]
pub(super) struct Hopeful {
    pub slot: usize,
    pub bound: f32,
    pub guess: f32,
}

/// One thread's scratch space for finding hopefuls.
#[derive(Debug, Default)]
pub(super) struct Scout {
    /// The leaders, and then the others in the order of their slots.
    pub hopefuls: Vec<Hopeful>,
    others: Vec<Hopeful>,
    /// The bounds and guesses of each batch: infinite in lanes that hold no candidate.
    outlooks: Vec<[Lanes<f32>; 2]>,
    /// The guesses of each team's leaders.
    teams: Vec<Lanes<f32>>,
    leading_guesses: Vec<f32>,
}

impl Scout {
    /// Finds the hopefuls in these stored batches, and returns how many of them should go first.
    #[inline(always)]
    pub fn find_hopefuls<S: Simd>(
        &mut self,
        simd: S,
        store: &Store,
        query: &mut Query<'_>,
        batches: &[usize],
    ) -> usize {
        self.survey(simd, store, query, batches);
        self.teams.clear();
        if !query.shortlist.has_cutoff() {
            self.find_leaders(simd, query.shortlist.k());
            if store.has_one_length(query.series) {
                self.leading_guesses.clear();
                self.teams.iter().for_each(|team| self.leading_guesses.extend(&team.0));
                query.shortlist.cap(&mut self.leading_guesses);
            }
        }
        self.hopefuls.clear();
        let mut teams = self.teams.iter().cycle();
        for (index, [bounds, guesses]) in batches.iter().zip(&self.outlooks) {
            let admitted = bounds.load(simd).simd_le(query.shortlist.cutoff()).to_bitmask();
            let leading = match teams.next() {
                Some(team) => guesses.load(simd).simd_eq(team.load(simd)).to_bitmask(),
                None => 0,
            };
            for (mut lanes, list) in
                [(admitted & leading, &mut self.hopefuls), (admitted & !leading, &mut self.others)]
            {
                while lanes != 0 {
                    let lane = lanes.trailing_zeros() as usize;
                    lanes &= lanes - 1;
                    let slot = index * f32::LANES + lane;
                    list.push(Hopeful { slot, bound: bounds.0[lane], guess: guesses.0[lane] });
                }
            }
        }
        self.hopefuls.append(&mut self.others);
        self.hopefuls.len().min(self.teams.len() * f32::LANES)
    }

    #[inline(always)]
    fn survey<S: Simd>(
        &mut self,
        simd: S,
        store: &Store,
        query: &mut Query<'_>,
        batches: &[usize],
    ) {
        self.outlooks.clear();
        for &index in batches {
            let (batch, zero) = (&store.batches[index], f32x16::splat(simd, 0.0));
            let Outlook { bound, guess } = match query.shortlist.margin() {
                Some(_) => query.envelope.outlook(simd, batch, query.warping),
                None => Outlook { bound: zero, guess: zero },
            };
            let mut outlook = [Lanes::<f32>::of(bound), Lanes::of(guess)];
            let own = query.left_out.filter(|slot| slot / f32::LANES == index);
            for lane in (batch.lengths().len()..f32::LANES).chain(own.map(|slot| slot % f32::LANES))
            {
                (outlook[0].0[lane], outlook[1].0[lane]) = (f32::INFINITY, f32::INFINITY);
            }
            self.outlooks.push(outlook);
        }
    }

    #[inline(always)]
    fn find_leaders<S: Simd>(&mut self, simd: S, k: usize) {
        let n_teams = (LEADERS_PER_NEIGHBOR * k).div_ceil(f32::LANES).min(self.outlooks.len());
        self.teams.resize(n_teams, f32::INFINITY.in_every_lane());
        for round in self.outlooks.chunks(n_teams) {
            for (team, [_, guesses]) in self.teams.iter_mut().zip(round) {
                *team = Lanes::of(team.load(simd).min(guesses.load(simd)));
            }
        }
    }
}
