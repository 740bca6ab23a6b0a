//! The steps of one query's search, and the scratch space that they share.

use fearless_simd::{Simd, SimdBase, SimdFloat, SimdMask, f32x16};
use tsrust_core::{Collection, Job, Series, dispatch};

use super::bounds::{Envelope, Outlook};
use super::screen::Screen;
use super::shortlist::{Finalist, Shortlist};
use super::{Neighbor, keep_nearest};
use crate::batch::{Batch, Float, Lanes};
use crate::lanes::{Comparison, LaneDtw};
use crate::{Error, Warping};

/// Batches of like candidates die sooner. From this length on that repays sorting them, unless it
/// would mix lengths (benchmark `search`).
const SHORTEST_WORTH_SORTING: usize = 200;

/// A distance in single precision for each lane.
type Estimates = [f32; f32::LANES];

/// A query and what has been found for it so far.
pub(super) struct Query<'a> {
    pub series: Series<'a>,
    /// The series in single precision.
    values: Vec<f32>,
    envelope: Envelope,
    pub warping: Warping,
    pub shortlist: Shortlist,
    /// The query's own slot, when it is left out of the training set.
    pub left_out: Option<usize>,
}

impl<'a> Query<'a> {
    pub fn new(screen: &Screen, series: Series<'a>, k: usize, warping: Warping) -> Self {
        let (values, margin) = screen.convert_query(series);
        let envelope = Envelope::new(&values, series.n_channels());
        Self {
            series,
            values,
            envelope,
            warping,
            shortlist: Shortlist::new(k, margin),
            left_out: None,
        }
    }
}

/// A candidate that its lower bound has not ruled out.
#[derive(Debug, Clone, Copy)]
struct Hopeful {
    slot: usize,
    bound: f32,
    guess: f32,
}

/// One thread's means of searching.
pub(super) struct Searcher<'a> {
    screen: &'a Screen,
    training: Collection<'a>,
    job: &'a Job<'a>,
    hopefuls: Vec<Hopeful>,
    rough_batch: Batch<f32>,
    rough_kernel: LaneDtw<f32>,
    exact_batch: Batch,
    exact_kernel: LaneDtw,
}

impl<'a> Searcher<'a> {
    pub fn new(screen: &'a Screen, training: Collection<'a>, job: &'a Job<'a>) -> Self {
        Self {
            screen,
            training,
            job,
            hopefuls: Vec::new(),
            rough_batch: Batch::default(),
            rough_kernel: LaneDtw::default(),
            exact_batch: Batch::default(),
            exact_kernel: LaneDtw::default(),
        }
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
        dispatch!(simd => find_hopefuls(simd, self.screen, query, batches, &mut hopefuls));
        let n_rows = query.series.n_timepoints();
        let has_one_length = (self.screen.shortest, self.screen.longest) == (n_rows, n_rows);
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
            batch.extend(admitted.take(f32::LANES));
            if batch.is_empty() {
                return Ok(());
            }
            let estimates = self.estimate(query, &batch)?;
            for (&Hopeful { slot, .. }, estimate) in batch.iter().zip(estimates) {
                query.shortlist.offer(Finalist { slot, estimate });
            }
        }
    }

    /// DTW in single precision for 1 to 16 candidates. Past the cutoff it may be too large.
    fn estimate(&mut self, query: &mut Query<'_>, batch: &[Hopeful]) -> Result<Estimates, Error> {
        if query.shortlist.margin().is_none() {
            return Ok([0.0; f32::LANES]);
        }
        self.screen.gather(batch.iter().map(|hopeful| hopeful.slot), &mut self.rough_batch);
        if query.warping.independent && query.series.n_channels() > 1 {
            let bounds = std::array::from_fn(|lane| batch.get(lane).map_or(0.0, |one| one.bound));
            return dispatch!(simd => self.estimate_by_channel(simd, query, bounds));
        }
        let comparison = Comparison {
            query: &query.values,
            batch: &self.rough_batch,
            channels: 0..query.series.n_channels(),
            band: query.warping.band,
            limit: query.shortlist.cutoff().powi(2).min(f32::MAX).in_every_lane(),
        };
        Ok(self.rough_kernel.totals(&comparison, self.job)?.0.map(f32::sqrt))
    }

    /// Independent warping. Each channel gets the room that the cutoff leaves, after the distances
    /// of the channels before it and the lower bounds of those after it.
    #[inline(always)]
    fn estimate_by_channel<S: Simd>(
        &mut self,
        simd: S,
        query: &mut Query<'_>,
        bounds: Estimates,
    ) -> Result<Estimates, Error> {
        let (batch, band) = (&self.rough_batch, query.warping.band);
        let zero = f32x16::splat(simd, 0.0);
        let (mut before, mut after) = (zero, f32x16::load_array(simd, bounds));
        let n_channels = batch.n_channels();
        for (channel, values) in query.values.chunks(query.series.n_timepoints()).enumerate() {
            let own = query.envelope.outlook_of_part(simd, batch, band, channel, n_channels);
            after = (after - own.bound).max(zero);
            let room = zero + query.shortlist.cutoff() - before - after;
            if room.simd_lt(zero).all_true() {
                return Ok([f32::INFINITY; f32::LANES]);
            }
            // With no room the limit is negative, and the lane is dead from the start.
            let limit = Lanes::of((room * room.abs()).min(f32::MAX));
            let channels = channel..channel + 1;
            let comparison = Comparison { query: values, batch, channels, band, limit };
            before += self.rough_kernel.totals(&comparison, self.job)?.load(simd).sqrt();
        }
        Ok(before.to_array())
    }

    /// Adds the query's finalists to `nearest` with their exact distances, and keeps the best `k`.
    pub fn confirm(&mut self, query: &Query<'_>, nearest: &mut Vec<Neighbor>) -> Result<(), Error> {
        let mut finalists: Vec<Finalist> = query.shortlist.finalists().collect();
        finalists.sort_unstable_by_key(|finalist| finalist.slot);
        for finalists in finalists.chunks(f64::LANES) {
            let cases = finalists.iter().map(|finalist| self.screen.cases[finalist.slot]);
            self.exact_batch.refill(cases.clone().map(|case| self.training.series(case)));
            let mut ceilings = [f64::INFINITY; f64::LANES];
            if let Some(margin) = query.shortlist.margin() {
                for (ceiling, finalist) in ceilings.iter_mut().zip(finalists) {
                    *ceiling = margin.ceiling(finalist.estimate);
                }
            }
            let distances = self.exact_kernel.distances_at_most(
                ceilings,
                query.series,
                &self.exact_batch,
                query.warping,
                self.job,
            )?;
            nearest
                .extend(cases.zip(distances).map(|(case, distance)| Neighbor { case, distance }));
        }
        keep_nearest(nearest, query.shortlist.k());
        Ok(())
    }

    /// The query's `k` nearest. If the estimates settle who they are and `with_distances` is
    /// false, their distances are left as NaN.
    pub fn conclude(
        &mut self,
        query: &Query<'_>,
        with_distances: bool,
        nearest: &mut Vec<Neighbor>,
    ) -> Result<(), Error> {
        let finalists = query.shortlist.finalists();
        if with_distances || !nearest.is_empty() || finalists.clone().count() > query.shortlist.k()
        {
            return self.confirm(query, nearest);
        }
        let cases = finalists.map(|finalist| self.screen.cases[finalist.slot]);
        nearest.extend(cases.map(|case| Neighbor { case, distance: f64::NAN }));
        Ok(())
    }
}

#[inline(always)]
fn find_hopefuls<S: Simd>(
    simd: S,
    screen: &Screen,
    query: &mut Query<'_>,
    batches: &[usize],
    hopefuls: &mut Vec<Hopeful>,
) {
    for &index in batches {
        let batch = &screen.batches[index];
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
