//! The index, and how a search is shared out among threads.

use std::ops::Range;

use tsrust_core::{Collection, Job, memory};

use super::neighbor::{Neighbor, Request, forget_distances, keep_nearest};
use super::query::Query;
use super::stages::Stages;
use super::store::Store;
use super::templates;
use crate::Error;
use crate::lanes::GROUP;

/// The most queries that share one pass over the training set.
const QUERIES_PER_TASK: usize = 4 * GROUP;
/// With this many tasks for each thread, the last one to finish keeps the others waiting little.
const TASKS_PER_THREAD: usize = 16;
/// Cells, before pruning, that repay waking another thread (benchmark `search`).
const CELLS_PER_THREAD: f64 = 2e7;

/// Single-precision copies of a training set, for any metric and band.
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
/// let nearest = index.search(training.view(), queries.view(), &request, &job)?;
/// assert_eq!(nearest, [Neighbor { case: 1, distance: 1.0 }]);
/// # Ok::<(), tsrust_distance::Error>(())
/// ```
#[derive(Debug)]
pub struct Index(pub(super) Store);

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
        request: &Request,
        job: &Job<'_>,
    ) -> Result<Vec<Neighbor>, Error> {
        let (n_queries, k) = (queries.n_cases(), request.k);
        self.0.check_is_copy_of(training)?;
        Error::check_channels(training.n_channels(), queries.n_channels())?;
        check_k(k, training.n_cases())?;
        let split = Split::new(training, queries, self.0.batches.len(), job.n_threads());
        if templates::suits(&self.0, n_queries, request) {
            match templates::search(training, queries, request, job) {
                // The distance that is out of range may be one that the search never needs.
                Err(Error::OutOfScale { .. }) => {}
                found => return found,
            }
        }

        let mut all = memory::with_capacity(&[n_queries, k])?;
        let with_distances = request.with_distances || split.n_parts > 1;
        let n_batches = self.0.batches.len();
        let part = |part| memory::collect((part..n_batches).step_by(split.n_parts));
        let parts = (0..split.n_parts).map(part).collect::<Result<Vec<_>, _>>()?;
        let tasks = 0..n_queries.div_ceil(split.group_size) * split.n_parts;
        let scratch = || (Stages::new(&self.0, training, job), Vec::new());
        let found = job.map(tasks, scratch, |(stages, started), task| {
            let (group, part) = (queries.slice(split.group(task, n_queries)), task % split.n_parts);
            let group = self.start(started, group, request)?;
            let found = stages.search(group, &parts[part], with_distances);
            job.advance(if part == 0 { group.len() } else { 0 });
            found
        })?;

        let mut nearest = Vec::new();
        for (group, parts) in found.chunks(split.n_parts).enumerate() {
            let group_size = split.group(group * split.n_parts, n_queries).len();
            for query in 0..group_size {
                nearest.clear();
                for part in parts {
                    let count = part.len() / group_size;
                    nearest.extend_from_slice(&part[query * count..][..count]);
                }
                keep_nearest(&mut nearest, k);
                if !request.with_distances {
                    forget_distances(&mut nearest);
                }
                all.extend_from_slice(&nearest);
            }
        }
        Ok(all)
    }

    /// Starts a query for each series of `group`, in the buffers of those `started` before.
    fn start<'a, 'b>(
        &self,
        started: &'b mut Vec<Query<'a>>,
        group: Collection<'a>,
        request: &Request,
    ) -> Result<&'b mut [Query<'a>], Error> {
        for (place, series) in group.iter().enumerate() {
            match started.get_mut(place) {
                Some(query) => query.restart(&self.0, series)?,
                None => {
                    started.push(Query::new(&self.0, series, request.k, request.warping.clone())?)
                }
            }
        }
        Ok(&mut started[..group.n_cases()])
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
        let share = (n_queries / n_tasks).clamp(1, QUERIES_PER_TASK);
        Self {
            group_size: if share < GROUP { share } else { share / GROUP * GROUP },
            n_parts: (n_threads / n_queries).clamp(1, n_batches),
        }
    }

    fn group(&self, task: usize, n_queries: usize) -> Range<usize> {
        let start = task / self.n_parts * self.group_size;
        start..n_queries.min(start + self.group_size)
    }
}

pub(super) fn check_k(k: usize, n_candidates: usize) -> Result<(), Error> {
    if (1..=n_candidates).contains(&k) {
        Ok(())
    } else {
        Err(Error::BadNeighborCount { k, n_candidates })
    }
}
