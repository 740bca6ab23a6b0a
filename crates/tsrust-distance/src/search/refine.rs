//! The last stage of a search: exact distances for the survivors.

use tsrust_core::lanes::Float;
use tsrust_core::{Collection, Job, Pace};

use super::neighbor::{Neighbor, keep_nearest};
use super::query::Query;
use super::shortlist::Survivor;
use super::store::Store;
use crate::Error;
use crate::batch::Batch;
use crate::lanes::LaneDtw;
use crate::pair::PairDtw;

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
    lanes: LaneDtw,
    pair: PairDtw,
    pace: Pace,
}

impl<'a> Refiner<'a> {
    pub fn new(store: &'a Store, training: Collection<'a>, job: &'a Job<'a>) -> Self {
        let (batch, lanes, pair, pace) = Default::default();
        Self { store, training, job, batch, lanes, pair, pace }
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
        let mut survivors: Vec<Survivor> = query.shortlist.survivors().collect();
        // Slots are in order of length.
        survivors.sort_unstable_by_key(|survivor| survivor.slot);
        for survivors in survivors.chunks(f64::LANES) {
            self.pace.worked(query.series.values().len() * f64::LANES, self.job)?;
            for (survivor, distance) in survivors.iter().zip(self.distances(query, survivors)?) {
                query.nearest.push(Neighbor { case: self.store.cases[survivor.slot], distance });
            }
        }
        keep_nearest(&mut query.nearest, query.shortlist.k());
        Ok(())
    }

    fn distances(
        &mut self,
        query: &Query<'_>,
        survivors: &[Survivor],
    ) -> Result<[f64; f64::LANES], Error> {
        let &Query { series, warping, ref shortlist, .. } = query;
        let others = survivors.iter().map(|one| self.training.series(self.store.cases[one.slot]));
        if survivors.len() <= shortlist.margin().map_or(MOST_PAIRS, |_| MOST_PAIRS_IF_SCREENED) {
            let mut distances = [0.0; f64::LANES];
            for (distance, other) in distances.iter_mut().zip(others) {
                *distance = self.pair.distance(series, other, warping, self.job)?;
            }
            return Ok(distances);
        }
        let ceilings = shortlist.margin().map(|margin| {
            let ceiling = |survivor: &Survivor| margin.ceiling(survivor.estimate);
            std::array::from_fn(|lane| survivors.get(lane).map_or(f64::INFINITY, ceiling))
        });
        self.batch.refill(others);
        self.lanes.distances_at_most(ceilings, series, &self.batch, warping, self.job)
    }
}
