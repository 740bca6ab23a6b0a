//! The second stage of a search: pruned alignments with the candidates, in single precision.

use fearless_simd::{Simd, SimdBase, SimdFloat, SimdMask, f32x16};
use tsrust_core::lanes::{Float, Lanes};
use tsrust_core::{Job, Pace, dispatch};

use super::filter::{BoundFilter, Candidate};
use super::query::Query;
use super::shortlist::Survivor;
use super::store::{LARGEST_ESTIMATE, Store};
use crate::batch::Batch;
use crate::lanes::{Comparison, LaneKernel};
use crate::metric::Total;
use crate::{Error, Warping};

/// Batches of like candidates die sooner. From this length on that repays sorting them, unless it
/// would mix lengths (benchmark `search`).
const SHORTEST_WORTH_SORTING: usize = 200;

/// A distance in single precision for each lane.
type Estimates = [f32; f32::LANES];

/// One thread's scratch space for screening.
pub(super) struct Screener<'a> {
    store: &'a Store,
    job: &'a Job<'a>,
    filter: BoundFilter,
    pace: Pace,
    batch: Batch<f32>,
    kernel: LaneKernel<f32>,
    /// For each channel, a lower bound on the distances of the channels after it.
    later_bounds: Vec<Lanes<f32>>,
    /// How many batches of candidates have been aligned, which tells how well the bounds work.
    pub n_aligned: usize,
}

impl<'a> Screener<'a> {
    pub fn new(store: &'a Store, job: &'a Job<'a>) -> Self {
        let (filter, pace, batch, kernel, later_bounds, n_aligned) = Default::default();
        Self { store, job, filter, pace, batch, kernel, later_bounds, n_aligned }
    }

    /// Offers the series of these stored batches to the query's shortlist.
    pub fn screen_batches(
        &mut self,
        query: &mut Query<'_>,
        batches: &[usize],
    ) -> Result<(), Error> {
        let store = self.store;
        let n_points = batches.iter().map(|&index| store.batches[index].points().len()).sum();
        self.pace.worked(n_points, self.job)?;
        let n_first = dispatch!(simd => self.filter.find_candidates(simd, store, query, batches));
        let mut candidates = std::mem::take(&mut self.filter.candidates);
        self.compare_all(query, candidates.drain(..n_first))?;
        if store.has_one_length(query.series) && store.longest >= SHORTEST_WORTH_SORTING {
            candidates.retain(|candidate| candidate.bound <= query.shortlist.cutoff());
            candidates.sort_unstable_by_key(|candidate| candidate.guess.to_bits());
        }
        self.compare_all(query, candidates.drain(..))?;
        self.filter.candidates = candidates;
        Ok(())
    }

    /// Offers these slots to the query's shortlist.
    pub fn screen_slots(
        &mut self,
        query: &mut Query<'_>,
        slots: impl Iterator<Item = usize>,
    ) -> Result<(), Error> {
        self.compare_all(query, slots.map(|slot| Candidate { slot, bound: 0.0, guess: 0.0 }))
    }

    /// Aligns full batches of the candidates that the falling cutoff still admits.
    fn compare_all(
        &mut self,
        query: &mut Query<'_>,
        mut candidates: impl Iterator<Item = Candidate>,
    ) -> Result<(), Error> {
        loop {
            let (mut slots, mut count, cutoff) = ([0; f32::LANES], 0, query.shortlist.cutoff());
            while count < f32::LANES
                && let Some(candidate) = candidates.next()
            {
                slots[count] = candidate.slot;
                count += usize::from(candidate.bound <= cutoff);
            }
            if count == 0 {
                return Ok(());
            }
            let estimates = self.estimate(query, &slots[..count])?;
            query.shortlist.reserve(count)?;
            for (&slot, estimate) in slots[..count].iter().zip(estimates) {
                query.shortlist.offer(Survivor { slot, estimate: estimate.min(LARGEST_ESTIMATE) });
            }
        }
    }

    /// The distances in single precision of 1 to 16 candidates, perhaps too large past the cutoff.
    fn estimate(&mut self, query: &mut Query<'_>, slots: &[usize]) -> Result<Estimates, Error> {
        if query.shortlist.margin().is_none() {
            return Ok([0.0; f32::LANES]);
        }
        self.n_aligned += 1;
        self.store.gather(slots.iter().copied(), &mut self.batch)?;
        if query.warping.is_by_channel(query.series.n_channels()) {
            return dispatch!(simd => self.estimate_by_channel(simd, query));
        }
        let (Warping { metric, band, .. }, cutoff) = (&query.screened, query.shortlist.cutoff());
        let is_squared = metric.traits().total == Total::Squares;
        let comparison = Comparison {
            query: &query.values,
            batch: &self.batch,
            channels: 0..query.series.n_channels(),
            metric,
            band: *band,
            limit: if is_squared { cutoff.powi(2).min(f32::MAX) } else { cutoff }.in_every_lane(),
        };
        let totals = self.kernel.totals(&comparison, self.job)?.0;
        Ok(if is_squared { totals.map(f32::sqrt) } else { totals })
    }

    /// Channels that are aligned alone. Each channel gets the room that the cutoff leaves, after the
    /// distances of the channels before it and the lower bounds of those after it.
    #[inline(always)]
    fn estimate_by_channel<S: Simd>(
        &mut self,
        simd: S,
        query: &mut Query<'_>,
    ) -> Result<Estimates, Error> {
        let (batch, warping) = (&self.batch, &query.screened);
        let is_squared = warping.metric.traits().total == Total::Squares;
        let zero = f32x16::splat(simd, 0.0);
        let (mut before, mut after) = (zero, zero);
        self.later_bounds.resize(batch.n_channels(), Lanes::of(zero));
        for channel in (1..batch.n_channels()).rev() {
            after += query.envelope.bound_of_channel(simd, batch, warping, channel);
            self.later_bounds[channel - 1] = Lanes::of(after);
        }
        for (channel, values) in query.values.chunks(query.series.n_timepoints()).enumerate() {
            let room =
                zero + query.shortlist.cutoff() - before - self.later_bounds[channel].load(simd);
            if room.simd_lt(zero).all_true() {
                return Ok([f32::INFINITY; f32::LANES]);
            }
            // With no room the limit is negative, and the lane is dead from the start.
            let limit =
                Lanes::of(if is_squared { (room * room.abs()).min(f32::MAX) } else { room });
            let (channels, metric) = (channel..channel + 1, &warping.metric.of_channel(channel));
            let comparison =
                Comparison { query: values, batch, channels, metric, band: warping.band, limit };
            let totals = self.kernel.totals(&comparison, self.job)?.load(simd);
            before += if is_squared { totals.sqrt() } else { totals };
        }
        Ok(before.to_array())
    }
}
