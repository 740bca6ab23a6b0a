//! Screening short series without bounds: a group of queries is aligned with every stored batch.
//!
//! Among a few hundred short series that is often quicker than finding the candidates.

use fearless_simd::prelude::*;
use tsrust_core::lanes::{Float, LaneSet, Lanes};
use tsrust_core::{Job, dispatch};

use super::query::Query;
use super::shortlist::Survivor;
use super::store::{LARGEST_ESTIMATE, Store};
use crate::lanes::{GROUP, Group, GroupKernel, SMALLEST_GROUP, suits_groups};
use crate::metric::Total;
use crate::{Band, Error};

/// Times in the cells of a group (benchmark `search`). With bounds, a search pays for each query,
/// for each value that it bounds or gathers, and more for each cell that it aligns.
const QUERY_COST: usize = 1000;
const BOUNDING_COST: usize = 3;
const GATHERING_COST: usize = 15;
const CELL_COST: f64 = 1.3;
/// What a row costs a group beyond its cells, and how much of its time a penalty typically saves.
const ROW_COST: usize = 2;
const GAIN_FROM_PENALTY: usize = 4;
/// Covers the rounding of a short total in single precision.
const ROUNDING: f64 = 1.001;

/// One thread's scratch space for screening without bounds.
#[derive(Debug, Default)]
pub(super) struct Exhaustive {
    group: Group<f32>,
    kernel: GroupKernel<f32>,
    /// For each batch, the estimates of each query.
    estimates: Vec<[Lanes<f32>; GROUP]>,
}

/// Whether a search with bounds, which has aligned `n_aligned` batches for each query, is slower.
pub(super) fn pays(store: &Store, query: &Query<'_>, n_batches: usize, n_aligned: f64) -> bool {
    let (n_values, length) = (query.values.len(), query.series.n_timepoints());
    let width = query.warping.band.diagonals(length, store.longest).count().min(store.longest);
    // A stored batch has like lengths, where a gathered one is as long as its longest.
    let stored_width = width.min(store.shortest.midpoint(store.longest));
    let aligning = (n_values * width) as f64 * CELL_COST + (n_values * GATHERING_COST) as f64;
    let bounding = QUERY_COST + n_batches * n_values * BOUNDING_COST;
    let gain = if penalty(store, query) > 0.0 { GAIN_FROM_PENALTY } else { 1 };
    (n_batches * n_values * (stored_width + ROW_COST) / gain) as f64
        <= bounding as f64 + n_aligned * aligning
}

/// What a step costs at least, if every path must end on the main diagonal.
fn penalty(store: &Store, query: &Query<'_>) -> f64 {
    if store.has_one_length(query.series) { query.screened.metric.least_step() } else { 0.0 }
}

/// Whether [`Exhaustive::screen`] takes these queries.
pub(super) fn suits(store: &Store, queries: &[&mut Query<'_>]) -> bool {
    let suits = |query: &&mut Query<'_>| {
        let longest = store.longest.max(query.series.n_timepoints());
        query.shortlist.margin().is_some()
            && query.warping.metric.traits().total == Total::Squares
            && suits_groups(&query.warping, query.series.n_channels(), longest)
    };
    queries.len() >= SMALLEST_GROUP && queries.iter().all(suits)
}

impl Exhaustive {
    /// Offers the series of these stored batches to the shortlists of a group of queries.
    pub fn screen(
        &mut self,
        store: &Store,
        queries: &mut [&mut Query<'_>],
        batches: &[usize],
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let n_channels = queries[0].series.n_channels();
        self.group.refill(queries.iter().map(|query| &query.values[..]), n_channels)?;
        self.estimates.resize(batches.len(), [0.0.in_every_lane(); GROUP]);
        let (length, mut band) = (store.longest, queries[0].screened.band);
        let penalty =
            queries.iter().fold(f64::INFINITY, |least, one| penalty(store, one).min(least));
        if penalty > 0.0 {
            // A path pays for each step away from the diagonal, and again for the step back. So the
            // distances without warping tell how far the path to a neighbour can stray.
            self.estimate(store, queries, batches, Band::from_radius(0), job)?;
            let cutoff = queries.iter().fold(0.0, |most, query| query.shortlist.cutoff().max(most));
            let reach = ROUNDING * f64::from(cutoff).powi(2) / (2.0 * penalty);
            band = Band::from_radius(band.radius(length, length).min(reach as usize));
        }
        self.estimate(store, queries, batches, band, job)?;
        dispatch!(simd => {
            for (place, query) in queries.iter_mut().enumerate() {
                self.offer(simd, store, query, place, batches)?;
            }
            Ok(())
        })
    }

    /// Computes the estimates in `band`, and lowers each query's cutoff to what the best allow.
    fn estimate(
        &mut self,
        store: &Store,
        queries: &mut [&mut Query<'_>],
        batches: &[usize],
        band: Band,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let metric = &queries[0].screened.metric;
        for (totals, &index) in self.estimates.iter_mut().zip(batches) {
            self.kernel.totals(&self.group, &store.batches[index], metric, band, totals, job)?;
        }
        dispatch!(simd => for (place, query) in queries.iter_mut().enumerate() {
            let mut best = f32::INFINITY.in_every_lane().load(simd);
            for totals in &mut self.estimates {
                let estimates = totals[place].load(simd).sqrt().min(LARGEST_ESTIMATE);
                (totals[place], best) = (Lanes::of(estimates), best.min(estimates));
            }
            match query.shortlist.k() {
                1 => query.shortlist.cap(&mut [best.reduce_min()]),
                _ => query.shortlist.cap(&mut best.to_array()),
            }
        });
        Ok(())
    }

    #[inline(always)]
    fn offer<S: Simd>(
        &self,
        simd: S,
        store: &Store,
        query: &mut Query<'_>,
        place: usize,
        batches: &[usize],
    ) -> Result<(), Error> {
        for (estimates, &index) in self.estimates.iter().zip(batches) {
            let within = estimates[place].load(simd).simd_le(query.shortlist.cutoff()).to_bitmask();
            for lane in LaneSet(within & ((1 << store.batches[index].lengths().len()) - 1)) {
                let (slot, estimate) = (index * f32::LANES + lane, estimates[place].0[lane]);
                query.shortlist.reserve(1)?;
                query.shortlist.offer(Survivor { slot, estimate });
            }
        }
        Ok(())
    }
}
