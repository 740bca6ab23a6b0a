//! Exact nearest neighbours under DTW.
//!
//! ```text
//! for each block of the training set:
//!     bound every candidate from below, 16 at a time, in single precision
//!     gather those within the cutoff into new batches, the most promising first
//!     run DTW on each batch in single precision, pruning with the cutoff, which then falls
//! compute the few candidates that are within a proven margin of the k-th in double precision
//! ```
//!
//! The result is that of computing every distance and sorting by distance, then case. The order of
//! the filters follows Rakthanmanon et al. (2012).

mod bounds;
mod judging;
mod query;
mod screening;
mod shortlist;
mod store;
mod windows;

use std::ops::Range;

use tsrust_core::memory::{Bytes, ensure_fits};
use tsrust_core::{Collection, Job};

use self::judging::Judge;
use self::query::Query;
use self::screening::Screener;
use self::store::Store;
pub use self::windows::{Interest, Scan, Stretch};
use crate::{Error, Warping};

/// Stored batches in a block: enough to choose promising candidates from, and few enough that short
/// series stay in the cache for a group of queries (benchmark `search`).
const BATCHES_PER_BLOCK: usize = 64;
/// The most queries that share one pass over the training set.
const QUERIES_PER_TASK: usize = 16;
/// With this many tasks for each thread, the last one to finish keeps the others waiting little.
const TASKS_PER_THREAD: usize = 16;
/// Cells, before pruning, that repay waking another thread (benchmark `search`).
const CELLS_PER_THREAD: f64 = 2e7;
/// Beyond this many near ties, they are settled at once, so that they take no more memory.
const MOST_TIES: usize = 1024;

/// A training series and its distance from a query.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbor {
    /// Its position in the training set.
    pub case: usize,
    /// Its distance, or NaN if distances were not asked for.
    pub distance: f64,
}

/// What a search looks for.
#[derive(Debug, Clone, Copy)]
pub struct Request {
    /// How many neighbours each query gets.
    pub k: usize,
    /// The kind of DTW.
    pub warping: Warping,
    /// Whether the distances are wanted. If so, neighbours come nearest first. If not, the search
    /// can often skip double precision, and they come in the order of the training set.
    pub with_distances: bool,
}

/// Single-precision copies of a training set, for any band and either kind of warping.
///
/// The index is as large as the training set, which it does not hold: each search is lent it again.
///
/// ```
/// use tsrust_core::{CollectionBuf, Job};
/// use tsrust_distance::Warping;
/// use tsrust_distance::search::{Index, Neighbor, Request};
///
/// let training = CollectionBuf::from_series(1, [[0.0, 0.0, 0.0], [0.0, 5.0, 1.0]])?;
/// let queries = CollectionBuf::from_series(1, [[0.0, 5.0, 5.0, 0.0]])?;
/// let job = Job::new(1);
/// let index = Index::new(training.view(), &job)?;
/// let request = Request { k: 1, warping: Warping::default(), with_distances: true };
/// let nearest = index.search(training.view(), queries.view(), request, &job)?;
/// assert_eq!(nearest, [Neighbor { case: 1, distance: 1.0 }]);
/// # Ok::<(), tsrust_distance::Error>(())
/// ```
#[derive(Debug)]
pub struct Index(Store);

impl Index {
    /// Indexes a training set.
    ///
    /// # Errors
    /// If it is empty, the index does not fit in memory, or the job is cancelled.
    pub fn new(training: Collection<'_>, job: &Job<'_>) -> Result<Self, Error> {
        check_k(1, training.n_cases())?;
        Store::new(training, job).map(Self)
    }

    /// The `k` neighbours of the first query, then those of the second, and so on. Progress is
    /// counted in queries.
    ///
    /// # Errors
    /// If `training` has another shape than was indexed, `k` or the channel count does not suit it,
    /// a distance is out of range, the result does not fit in memory, or the job is cancelled.
    pub fn search(
        &self,
        training: Collection<'_>,
        queries: Collection<'_>,
        request: Request,
        job: &Job<'_>,
    ) -> Result<Vec<Neighbor>, Error> {
        let (n_queries, k) = (queries.n_cases(), request.k);
        self.0.check_is_copy_of(training)?;
        Error::check_channels(training.n_channels(), queries.n_channels())?;
        check_k(k, training.n_cases())?;
        let split = Split::new(training, queries, self.0.batches.len(), job.n_threads());
        let size = Bytes::of::<Neighbor>(&[n_queries, k, 2 * split.n_parts]);
        ensure_fits(size, || format!("{k} neighbours for each of {n_queries} queries"))?;

        let with_distances = request.with_distances || split.n_parts > 1;
        let tasks = 0..n_queries.div_ceil(split.group_size) * split.n_parts;
        let stages = || Stages::new(&self.0, training, job);
        let found = job.map(tasks, stages, |stages, task| {
            let (group, part) = (queries.slice(split.group(task, n_queries)), task % split.n_parts);
            let batches: Vec<usize> = (part..self.0.batches.len()).step_by(split.n_parts).collect();
            let request = Request { with_distances, ..request };
            let found = self.search_group(stages, group, &batches, request);
            job.advance(if part == 0 { group.n_cases() } else { 0 });
            found
        })?;

        let mut all = Vec::with_capacity(n_queries * k);
        let mut nearest = Vec::new();
        for parts in found.chunks(split.n_parts) {
            for query in 0..parts[0].len() {
                nearest.clear();
                nearest.extend(parts.iter().flat_map(|part| &part[query]));
                keep_nearest(&mut nearest, k);
                if !request.with_distances {
                    forget_distances(&mut nearest);
                }
                all.extend_from_slice(&nearest);
            }
        }
        Ok(all)
    }

    /// For each query of a group, its nearest among the given stored batches.
    fn search_group(
        &self,
        Stages { screener, judge }: &mut Stages<'_>,
        group: Collection<'_>,
        batches: &[usize],
        request: Request,
    ) -> Result<Vec<Vec<Neighbor>>, Error> {
        let start = |series| Query::new(&self.0, series, request.k, request.warping);
        let mut queries: Vec<Query<'_>> = group.iter().map(start).collect();
        let mut found = vec![Vec::new(); queries.len()];
        for block in batches.chunks(BATCHES_PER_BLOCK) {
            for (query, nearest) in queries.iter_mut().zip(&mut found) {
                screener.screen_batches(query, block)?;
                if query.shortlist.drop_beaten() > request.k + MOST_TIES {
                    judge.confirm(query, nearest)?;
                    query.shortlist.clear();
                }
            }
        }
        for (query, nearest) in queries.iter().zip(&mut found) {
            judge.conclude(query, request.with_distances, nearest)?;
            nearest.shrink_to_fit();
        }
        Ok(found)
    }
}

/// One thread's scratch space.
struct Stages<'a> {
    screener: Screener<'a>,
    judge: Judge<'a>,
}

impl<'a> Stages<'a> {
    fn new(store: &'a Store, training: Collection<'a>, job: &'a Job<'a>) -> Self {
        Self { screener: Screener::new(store, job), judge: Judge::new(store, training, job) }
    }
}

/// How a search is cut into tasks: groups of queries, times parts of the training set.
struct Split {
    group_size: usize,
    /// More than one only when there are too few queries, since each part prunes on its own.
    n_parts: usize,
}

impl Split {
    fn new(
        training: Collection<'_>,
        queries: Collection<'_>,
        n_batches: usize,
        n_threads: usize,
    ) -> Self {
        let n_queries = queries.n_cases().max(1);
        let n_cells = training.values().len() as f64 * queries.values().len() as f64
            / training.n_channels() as f64;
        let n_threads = n_threads.min((n_cells / CELLS_PER_THREAD) as usize).max(1);
        let n_tasks = if n_threads == 1 { 1 } else { n_threads * TASKS_PER_THREAD };
        Self {
            group_size: (n_queries / n_tasks).clamp(1, QUERIES_PER_TASK),
            n_parts: (n_threads / n_queries).clamp(1, n_batches),
        }
    }

    fn group(&self, task: usize, n_queries: usize) -> Range<usize> {
        let start = task / self.n_parts * self.group_size;
        start..n_queries.min(start + self.group_size)
    }
}

fn check_k(k: usize, n_candidates: usize) -> Result<(), Error> {
    if (1..=n_candidates).contains(&k) {
        Ok(())
    } else {
        Err(Error::BadNeighborCount { k, n_candidates })
    }
}

/// Sorts by distance, then case, and keeps the first `k`.
fn keep_nearest(neighbors: &mut Vec<Neighbor>, k: usize) {
    neighbors.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance).then(a.case.cmp(&b.case)));
    neighbors.truncate(k);
}

/// Makes the result the same whether or not the search happened to compute the distances.
fn forget_distances(neighbors: &mut [Neighbor]) {
    neighbors.iter_mut().for_each(|neighbor| neighbor.distance = f64::NAN);
    neighbors.sort_unstable_by_key(|neighbor| neighbor.case);
}

#[cfg(test)]
mod tests;
