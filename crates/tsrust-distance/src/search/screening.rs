//! The first stage of a search: lower bounds, then pruned DTW, in single precision.

use fearless_simd::{Simd, SimdBase, SimdFloat, SimdMask, f32x16};
use tsrust_core::{Job, dispatch};

use super::bounds::Outlook;
use super::query::Query;
use super::shortlist::Finalist;
use super::store::Store;
use crate::Error;
use crate::batch::{Batch, Float, Lanes};
use crate::lanes::{Comparison, LaneDtw};

/// Batches of like candidates die sooner. From this length on that repays sorting them, unless it
/// would mix lengths (benchmark `search`).
const SHORTEST_WORTH_SORTING: usize = 200;

/// A distance in single precision for each lane.
type Estimates = [f32; f32::LANES];

/// A candidate that its lower bound has not ruled out.
#[derive(Debug, Clone, Copy)]
struct Hopeful {
    slot: usize,
    bound: f32,
    guess: f32,
}

/// One thread's scratch space for screening.
pub(super) struct Screener<'a> {
    store: &'a Store,
    job: &'a Job<'a>,
    hopefuls: Vec<Hopeful>,
    batch: Batch<f32>,
    kernel: LaneDtw<f32>,
    /// For each channel, a lower bound on the distances of the channels after it.
    later_bounds: Vec<Lanes<f32>>,
}

impl<'a> Screener<'a> {
    pub fn new(store: &'a Store, job: &'a Job<'a>) -> Self {
        let (hopefuls, batch, kernel, later_bounds) = Default::default();
        Self { store, job, hopefuls, batch, kernel, later_bounds }
    }

    /// Offers the series of these stored batches to the query's shortlist.
    pub fn screen_batches(
        &mut self,
        query: &mut Query<'_>,
        batches: &[usize],
    ) -> Result<(), Error> {
        self.job.checkpoint()?;
        let mut hopefuls = std::mem::take(&mut self.hopefuls);
        hopefuls.clear();
        dispatch!(simd => find_hopefuls(simd, self.store, query, batches, &mut hopefuls));
        let n_rows = query.series.n_timepoints();
        let has_one_length = (self.store.shortest, self.store.longest) == (n_rows, n_rows);
        if !query.shortlist.has_cutoff() {
            let count = query.shortlist.k().next_multiple_of(f32::LANES);
            let promising = take_most_promising(&mut hopefuls, count);
            if has_one_length {
                query.shortlist.cap(promising.iter().map(|hopeful| hopeful.guess).collect());
            }
            self.compare_all(query, &promising)?;
        }
        if has_one_length && n_rows >= SHORTEST_WORTH_SORTING {
            hopefuls.retain(|hopeful| hopeful.bound <= query.shortlist.cutoff());
            hopefuls.sort_unstable_by_key(|hopeful| hopeful.guess.to_bits());
        }
        self.compare_all(query, &hopefuls)?;
        self.hopefuls = hopefuls;
        Ok(())
    }

    /// Offers these slots to the query's shortlist.
    pub fn screen_slots(
        &mut self,
        query: &mut Query<'_>,
        slots: impl Iterator<Item = usize>,
    ) -> Result<(), Error> {
        let hopefuls: Vec<_> = slots.map(|slot| Hopeful { slot, bound: 0.0, guess: 0.0 }).collect();
        self.compare_all(query, &hopefuls)
    }

    /// Runs DTW on full batches of the hopefuls that the falling cutoff still admits.
    fn compare_all(&mut self, query: &mut Query<'_>, hopefuls: &[Hopeful]) -> Result<(), Error> {
        let mut waiting = hopefuls.iter();
        let mut batch = Vec::with_capacity(f32::LANES);
        loop {
            let admitted = waiting.by_ref().filter(|one| one.bound <= query.shortlist.cutoff());
            batch.clear();
            batch.extend(admitted.map(|one| one.slot).take(f32::LANES));
            if batch.is_empty() {
                return Ok(());
            }
            let estimates = self.estimate(query, &batch)?;
            for (&slot, estimate) in batch.iter().zip(estimates) {
                query.shortlist.offer(Finalist { slot, estimate });
            }
        }
    }

    /// DTW in single precision for 1 to 16 candidates. Past the cutoff it may be too large.
    fn estimate(&mut self, query: &mut Query<'_>, slots: &[usize]) -> Result<Estimates, Error> {
        if query.shortlist.margin().is_none() {
            return Ok([0.0; f32::LANES]);
        }
        self.store.gather(slots.iter().copied(), &mut self.batch);
        if query.warping.independent && query.series.n_channels() > 1 {
            return dispatch!(simd => self.estimate_by_channel(simd, query));
        }
        let comparison = Comparison {
            query: &query.values,
            batch: &self.batch,
            channels: 0..query.series.n_channels(),
            band: query.warping.band,
            limit: query.shortlist.cutoff().powi(2).min(f32::MAX).in_every_lane(),
        };
        Ok(self.kernel.totals(&comparison, self.job)?.0.map(f32::sqrt))
    }

    /// Independent warping. Each channel gets the room that the cutoff leaves, after the distances
    /// of the channels before it and the lower bounds of those after it.
    #[inline(always)]
    fn estimate_by_channel<S: Simd>(
        &mut self,
        simd: S,
        query: &mut Query<'_>,
    ) -> Result<Estimates, Error> {
        let (batch, band) = (&self.batch, query.warping.band);
        let zero = f32x16::splat(simd, 0.0);
        let (mut before, mut after) = (zero, zero);
        self.later_bounds.resize(batch.n_channels(), Lanes::of(zero));
        for channel in (1..batch.n_channels()).rev() {
            after += query
                .envelope
                .outlook_of_part(simd, batch, band, channel, batch.n_channels())
                .bound;
            self.later_bounds[channel - 1] = Lanes::of(after);
        }
        for (channel, values) in query.values.chunks(query.series.n_timepoints()).enumerate() {
            let room =
                zero + query.shortlist.cutoff() - before - self.later_bounds[channel].load(simd);
            if room.simd_lt(zero).all_true() {
                return Ok([f32::INFINITY; f32::LANES]);
            }
            // With no room the limit is negative, and the lane is dead from the start.
            let limit = Lanes::of((room * room.abs()).min(f32::MAX));
            let channels = channel..channel + 1;
            let comparison = Comparison { query: values, batch, channels, band, limit };
            before += self.kernel.totals(&comparison, self.job)?.load(simd).sqrt();
        }
        Ok(before.to_array())
    }
}

#[inline(always)]
fn find_hopefuls<S: Simd>(
    simd: S,
    store: &Store,
    query: &mut Query<'_>,
    batches: &[usize],
    hopefuls: &mut Vec<Hopeful>,
) {
    for &index in batches {
        let batch = &store.batches[index];
        let Outlook { bound, guess } = match query.shortlist.margin() {
            Some(_) => query.envelope.outlook(simd, batch, query.warping),
            None => Outlook { bound: f32x16::splat(simd, 0.0), guess: f32x16::splat(simd, 0.0) },
        };
        let in_use = (1 << batch.lengths().len()) - 1;
        let mut lanes = bound.simd_le(query.shortlist.cutoff()).to_bitmask() & in_use;
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            let slot = index * f32::LANES + lane;
            if query.left_out != Some(slot) {
                hopefuls.push(Hopeful { slot, bound: bound[lane], guess: guess[lane] });
            }
        }
    }
}

/// Removes up to `count` hopefuls with the lowest guesses, and leaves the rest in their order.
fn take_most_promising(hopefuls: &mut Vec<Hopeful>, count: usize) -> Vec<Hopeful> {
    if hopefuls.len() <= count {
        return std::mem::take(hopefuls);
    }
    let mut guesses: Vec<u32> = hopefuls.iter().map(|hopeful| hopeful.guess.to_bits()).collect();
    let worst = *guesses.select_nth_unstable(count - 1).1;
    hopefuls.extract_if(.., |hopeful| hopeful.guess.to_bits() <= worst).take(count).collect()
}
