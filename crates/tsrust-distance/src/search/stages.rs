//! The stages of a search, one after another.

use tsrust_core::{Collection, Job, memory};

use super::exhaustive::{self, Exhaustive};
use super::neighbor::Neighbor;
use super::query::Query;
use super::refine::Refiner;
use super::screening::Screener;
use super::store::Store;
use crate::Error;
use crate::lanes::GROUP;

/// Stored batches in a block: enough to choose promising candidates from, and few enough that short
/// series stay in the cache for a group of queries (benchmark `search`).
pub(super) const BATCHES_PER_BLOCK: usize = 64;
/// Beyond this many near ties, they are settled at once, so that they take no more memory.
const MOST_TIES: usize = 1024;

/// One thread's scratch space.
pub(super) struct Stages<'a> {
    pub screener: Screener<'a>,
    pub refiner: Refiner<'a>,
    store: &'a Store,
    job: &'a Job<'a>,
    exhaustive: Exhaustive,
    /// The queries that have been screened with bounds.
    n_bounded: usize,
}

impl<'a> Stages<'a> {
    pub fn new(store: &'a Store, training: Collection<'a>, job: &'a Job<'a>) -> Self {
        let (screener, refiner) = (Screener::new(store, job), Refiner::new(store, training, job));
        Self { store, job, screener, refiner, exhaustive: Exhaustive::default(), n_bounded: 0 }
    }

    /// The nearest among the given stored batches, as many for each query, one after another.
    pub fn search(
        &mut self,
        queries: &mut [Query<'_>],
        batches: &[usize],
        with_distances: bool,
    ) -> Result<Vec<Neighbor>, Error> {
        if batches.len() <= BATCHES_PER_BLOCK {
            self.screen_one_block(queries, batches)?;
        } else {
            self.screen_blocks(queries, batches)?;
        }
        let mut found = memory::with_capacity(&[queries.len(), queries[0].shortlist.k()])?;
        for query in queries {
            self.refiner.conclude(query, with_distances)?;
            found.extend_from_slice(&query.nearest);
        }
        Ok(found)
    }

    /// Screens with bounds or without, whichever has been quicker. The result is the same.
    fn screen_one_block(
        &mut self,
        queries: &mut [Query<'_>],
        block: &[usize],
    ) -> Result<(), Error> {
        let mut queries: Vec<_> = queries.iter_mut().collect();
        queries.sort_unstable_by_key(|query| query.series.n_timepoints());
        for group in queries.chunks_mut(GROUP) {
            let n_aligned =
                (self.screener.n_aligned as f64 / self.n_bounded.max(1) as f64).max(1.0);
            if exhaustive::suits(self.store, group)
                && exhaustive::pays(self.store, group[0], block.len(), n_aligned)
            {
                self.exhaustive.screen(self.store, group, block, self.job)?;
            } else {
                self.n_bounded += group.len();
                group
                    .iter_mut()
                    .try_for_each(|query| self.screener.screen_batches(query, block))?;
            }
        }
        Ok(())
    }

    fn screen_blocks(&mut self, queries: &mut [Query<'_>], batches: &[usize]) -> Result<(), Error> {
        for block in batches.chunks(BATCHES_PER_BLOCK) {
            for query in queries.iter_mut() {
                self.screener.screen_batches(query, block)?;
                if query.shortlist.drop_beaten() > query.shortlist.k() + MOST_TIES {
                    self.refiner.refine(query)?;
                    query.shortlist.clear();
                }
            }
        }
        Ok(())
    }
}
