//! Many queries among a handful of training series.
//!
//! The search would leave most lanes idle. A matrix fills them with the queries instead.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tsrust_core::lanes::Float;
use tsrust_core::{Collection, Job, memory};

use super::neighbor::{Neighbor, Request, forget_distances, keep_nearest};
use super::query::{MOST_LEFT_UNSCREENED, SHORTEST_LEFT_UNSCREENED};
use super::store::Store;
use crate::Error;
use crate::distances::distance_matrix;

/// Short series gain so little from pruning that twice as many can go without (benchmark `search`).
const MOST_SHORT_TEMPLATES: usize = 2 * MOST_LEFT_UNSCREENED;

pub(super) fn suits(store: &Store, n_queries: usize, request: &Request) -> bool {
    let is_short = store.longest < SHORTEST_LEFT_UNSCREENED;
    let most = if is_short { MOST_SHORT_TEMPLATES } else { MOST_LEFT_UNSCREENED };
    let needs_distances = request.with_distances || request.k < store.cases.len();
    needs_distances && store.cases.len() <= most && n_queries >= f64::LANES
}

/// Gives what [`super::Index::search`] gives, from every distance.
pub(super) fn search(
    training: Collection<'_>,
    queries: Collection<'_>,
    &Request { k, ref warping, with_distances }: &Request,
    job: &Job<'_>,
) -> Result<Vec<Neighbor>, Error> {
    let (n_queries, n_cases) = (queries.n_cases(), training.n_cases());

    // A matrix counts its progress in entries, and a search in queries.
    let reported = AtomicUsize::new(0);
    let report = |n_done: usize| job.advance(n_done - reported.swap(n_done, Relaxed));
    let watcher = |n_entries: u64| {
        report(n_entries as usize / n_cases);
        job.checkpoint().map_or(ControlFlow::Break(()), ControlFlow::Continue)
    };
    let matrix_job = Job::new(job.n_threads()).watched_by(&watcher);
    let mut distances = memory::zeros(&[n_queries, n_cases])?;
    distance_matrix(queries, Some(training), warping, &mut distances, &matrix_job)?;
    report(n_queries);

    let (mut all, mut nearest) = (memory::with_capacity(&[n_queries, k])?, Vec::new());
    for row in distances.chunks(n_cases) {
        nearest.extend(row.iter().enumerate().map(|(case, &distance)| Neighbor { case, distance }));
        keep_nearest(&mut nearest, k);
        if !with_distances {
            forget_distances(&mut nearest);
        }
        all.append(&mut nearest);
    }
    Ok(all)
}
