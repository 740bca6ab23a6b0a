//! The stages of a search, one after another.

use tsrust_core::{Collection, Job, memory};

use super::neighbor::Neighbor;
use super::query::Query;
use super::refine::Refiner;
use super::screening::Screener;
use super::store::Store;
use crate::Error;

/// Stored batches in a block: enough to choose promising candidates from, and few enough that short
/// series stay in the cache for a group of queries (benchmark `search`).
pub(super) const BATCHES_PER_BLOCK: usize = 64;
/// Beyond this many near ties, they are settled at once, so that they take no more memory.
const MOST_TIES: usize = 1024;

/// One thread's scratch space.
pub(super) struct Stages<'a> {
    pub screener: Screener<'a>,
    pub refiner: Refiner<'a>,
}

impl<'a> Stages<'a> {
    pub fn new(store: &'a Store, training: Collection<'a>, job: &'a Job<'a>) -> Self {
        Self { screener: Screener::new(store, job), refiner: Refiner::new(store, training, job) }
    }

    /// The nearest among the given stored batches, as many for each query, one after another.
    pub fn search(
        &mut self,
        queries: &mut [Query<'_>],
        batches: &[usize],
        with_distances: bool,
    ) -> Result<Vec<Neighbor>, Error> {
        for block in batches.chunks(BATCHES_PER_BLOCK) {
            for query in queries.iter_mut() {
                self.screener.screen_batches(query, block)?;
                if query.shortlist.drop_beaten() > query.shortlist.k() + MOST_TIES {
                    self.refiner.refine(query)?;
                    query.shortlist.clear();
                }
            }
        }
        let mut found = memory::with_capacity(&[queries.len(), queries[0].shortlist.k()])?;
        for query in queries {
            self.refiner.conclude(query, with_distances)?;
            found.extend_from_slice(&query.nearest);
        }
        Ok(found)
    }
}
