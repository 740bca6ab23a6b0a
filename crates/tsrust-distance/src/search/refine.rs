//! The last stage of a search: exact distances for the survivors.

use tsrust_core::lanes::Float;
use tsrust_core::{Collection, Job, Pace, memory};

use super::neighbor::{Neighbor, keep_nearest};
use super::query::Query;
use super::shortlist::Survivor;
use super::store::Store;
use crate::Error;
use crate::batch::Batch;
use crate::lanes::LaneKernel;
use crate::pair::PairKernel;

/// The most survivors that are quicker one by one than in lanes (benchmark `search`).
const MOST_PAIRS: usize = 4;
/// The same when their estimates let the lane kernel prune.
const MOST_PAIRS_IF_SCREENED: usize = 1;

/// One thread's scratch space for exact distances.
pub(super) struct Refiner<'a> {
    store: &'a Store,
    training: Collection<'a>,
    job: &'a Job<'a>,
    batch: Batch,
    lanes: LaneKernel,
    pair: PairKernel,
    pace: Pace,
    survivors: Vec<Survivor>,
}

impl<'a> Refiner<'a> {
    pub fn new(store: &'a Store, training: Collection<'a>, job: &'a Job<'a>) -> Self {
        let (batch, lanes, pair, pace, survivors) = Default::default();
        Self { store, training, job, batch, lanes, pair, pace, survivors }
    }

    /// Completes the query's `k` nearest. If the estimates settle who they are and `with_distances`
    /// is false, their distances are left as NaN.
    pub fn conclude(&mut self, query: &mut Query<'_>, with_distances: bool) -> Result<(), Error> {
        let is_settled =
            query.nearest.is_empty() && query.shortlist.survivors().count() <= query.shortlist.k();
        if with_distances || !is_settled {
            return self.refine(query);
        }
        let cases = query.shortlist.survivors().map(|survivor| self.store.cases[survivor.slot]);
        query.nearest.extend(cases.map(|case| Neighbor { case, distance: f64::NAN }));
        Ok(())
    }

    /// Adds the query's survivors to its nearest, with exact distances, and keeps the best `k`.
    pub fn refine(&mut self, query: &mut Query<'_>) -> Result<(), Error> {
        let (k, mut survivors) = (query.shortlist.k(), std::mem::take(&mut self.survivors));
        survivors.clear();
        memory::reserve(&mut survivors, query.shortlist.drop_beaten())?;
        survivors.extend(query.shortlist.survivors());
        memory::reserve(&mut query.nearest, survivors.len())?;
        // Slots are in order of length.
        survivors.sort_unstable_by_key(|survivor| survivor.slot);
        let mut cutoff = query.nearest.get(k - 1).map(|kth| kth.distance);
        for survivors in survivors.chunks(f64::LANES) {
            self.pace.worked(query.series.values().len() * f64::LANES, self.job)?;
            let distances = self.distances(query, survivors, cutoff)?;
            for (survivor, distance) in survivors.iter().zip(distances) {
                query.nearest.push(Neighbor { case: self.store.cases[survivor.slot], distance });
            }
            if query.nearest.len() >= 2 * k {
                keep_nearest(&mut query.nearest, k);
                cutoff = Some(query.nearest[k - 1].distance);
            }
        }
        keep_nearest(&mut query.nearest, k);
        self.survivors = survivors;
        Ok(())
    }

    /// The exact distances, of which those above `cutoff` may be too large.
    fn distances(
        &mut self,
        query: &Query<'_>,
        survivors: &[Survivor],
        cutoff: Option<f64>,
    ) -> Result<[f64; f64::LANES], Error> {
        let &Query { series, ref warping, ref shortlist, .. } = query;
        let others = survivors.iter().map(|one| self.training.series(self.store.cases[one.slot]));
        if survivors.len() <= shortlist.margin().map_or(MOST_PAIRS, |_| MOST_PAIRS_IF_SCREENED) {
            let mut distances = [0.0; f64::LANES];
            for (distance, other) in distances.iter_mut().zip(others) {
                *distance = self.pair.distance(series, other, warping, self.job)?;
            }
            return Ok(distances);
        }
        let ceiling = |lane: usize| match (shortlist.margin(), survivors.get(lane)) {
            (Some(margin), Some(survivor)) => margin.ceiling(survivor.estimate),
            _ => f64::INFINITY,
        };
        let cutoffs = (cutoff.or(shortlist.margin().map(|_| f64::INFINITY)))
            .map(|cutoff| std::array::from_fn(|lane| ceiling(lane).min(cutoff)));
        self.batch.refill(others)?;
        self.lanes.distances_within(cutoffs, series, &self.batch, warping, self.job)
    }
}
