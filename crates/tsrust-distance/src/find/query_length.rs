//! Matches as long as the query (Rakthanmanon et al., 2012), with a window in each vector lane.
//!
//! ```text
//! for each block of windows:
//!     measure every window's mean and deviation, roughly
//!     for each eight neighbouring windows:
//!         add up Keogh's bound, the most telling points first, until it passes the cutoff in all
//!         if it does not, z-score them exactly and align them, pruning with the cutoff
//! ```

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};
use tsrust_core::lanes::Float;
use tsrust_core::moments::extremes;
use tsrust_core::{Job, Pace, Series, dispatch, memory};

use super::matches::{Match, Shortlist};
use super::stretch::{copy_scaled, safe_factor};
use super::z_scores::{RoughScores, Windows};
use crate::batch::Batch;
use crate::lanes::LaneKernel;
use crate::{Band, Error, Warping};

const LANES: usize = f64::LANES;
/// The windows of a task, unless the query is longer.
const BLOCK: usize = 2048;
/// Points between two looks at whether the bound has passed the cutoff.
const POINTS_PER_LOOK: usize = 8;
/// Covers the rounding of the bound's sum, whose order is not the path's.
const ROUNDING: f64 = 1.0 + 1e-9;

/// The values of the query that a window's point at `time` may be matched with.
#[derive(Clone, Copy)]
struct Envelope {
    time: usize,
    lowest: f64,
    highest: f64,
}

/// The query, ready to be compared with the windows of a series.
pub(super) struct Pattern<'a> {
    series: Series<'a>,
    /// What each channel of the series is multiplied by.
    factors: Vec<f64>,
    /// What distances are multiplied by as a result.
    distance_factor: f64,
    standardize: bool,
    warping: Warping,
    length: usize,
    /// The query, scaled or z-scored as the windows are.
    values: Vec<f64>,
    /// Those of each channel, padded to whole looks.
    envelopes: Vec<Envelope>,
}

/// One thread's scratch space.
#[derive(Default)]
struct Scratch {
    /// The stretch that a block of windows covers, with a channel every `stride` values.
    values: Vec<f64>,
    stride: usize,
    scores: RoughScores,
    batch: Batch,
    kernel: LaneKernel,
    pace: Pace,
}

impl<'a> Pattern<'a> {
    pub fn new(
        query: Series<'_>,
        series: Series<'a>,
        band: Band,
        standardize: bool,
        job: &Job<'_>,
    ) -> Result<Self, Error> {
        let (length, n_channels) = (query.n_timepoints(), query.n_channels());
        if length > series.n_timepoints() {
            return Err(Error::QueryTooLong { query: length, series: series.n_timepoints() });
        }
        let distance_factor =
            if standardize { 1.0 } else { safe_factor(&[query.values(), series.values()]) };
        let factors_of = |series: Series<'_>| {
            let own = |channel| if standardize { safe_factor(&[channel]) } else { distance_factor };
            memory::collect(series.channels().map(own))
        };
        let mut scratch = Scratch { stride: length + LANES, ..Scratch::default() };
        copy_scaled(&mut scratch.values, query, 0..length, &factors_of(query)?, scratch.stride)?;
        scratch.fill_batch(0, 1, length, standardize)?;
        let mut values = memory::with_capacity(&[n_channels, length])?;
        values.extend((0..n_channels).flat_map(|channel| scratch.batch.channel(0, channel)));
        Ok(Self {
            series,
            factors: factors_of(series)?,
            distance_factor,
            standardize,
            warping: Warping { band, ..Warping::default() },
            length,
            envelopes: envelopes(Series::new(&values, n_channels)?, band, job)?,
            values,
        })
    }

    /// Offers the windows that start in `share`.
    pub fn search(
        &self,
        share: Range<usize>,
        shortlist: &Shortlist,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let query = Series::new(&self.values, self.series.n_channels())?;
        let end = share.end.min(self.series.n_timepoints() + 1 - self.length);
        let block = BLOCK.next_multiple_of(self.length);
        job.for_each((share.start..end).step_by(block), Scratch::default, |scratch, first| {
            let starts = first..end.min(first + block);
            self.load(scratch, &starts)?;
            let (mut at, mut cutoff) = (0, shortlist.cutoff());
            while let Some(found) =
                dispatch!(simd => self.next_within(simd, scratch, at..starts.len(), cutoff, job))?
            {
                let n_windows = LANES.min(starts.len() - found);
                scratch.fill_batch(found, n_windows, self.length, self.standardize)?;
                let Scratch { kernel, batch, .. } = scratch;
                let cutoffs = Some([cutoff.next_up() * self.distance_factor; LANES]);
                let distances = kernel
                    .distances_within(cutoffs, query, batch, &self.warping, job)?
                    .map(|distance| distance / self.distance_factor);
                if distances[..n_windows].iter().any(|&distance| distance <= cutoff) {
                    let windows = (first + found..).zip(&distances[..n_windows]);
                    shortlist.offer(windows.map(|(start, &distance)| Match {
                        start,
                        end: start + self.length,
                        distance,
                    }))?;
                    cutoff = shortlist.cutoff();
                }
                at = found + LANES;
            }
            job.advance(starts.len());
            Ok(())
        })
    }

    fn load(&self, scratch: &mut Scratch, starts: &Range<usize>) -> Result<(), Error> {
        let Scratch { values, stride, scores, .. } = scratch;
        *stride = (starts.len() + LANES).next_multiple_of(self.length) + self.length;
        scores.resize(*stride * self.series.n_channels())?;
        let times = starts.start..starts.end + self.length - 1;
        dispatch!(_ => {
            copy_scaled(values, self.series, times, &self.factors, *stride)?;
            if self.standardize {
                scores.measure(values, self.length);
            }
            Ok(())
        })
    }

    /// The first of the next eight windows whose bounds do not all rule them out.
    #[inline(always)]
    fn next_within<S: Simd>(
        &self,
        simd: S,
        scratch: &mut Scratch,
        windows: Range<usize>,
        cutoff: f64,
        job: &Job<'_>,
    ) -> Result<Option<usize>, Error> {
        let error = RoughScores::error(self.length) * (self.values.len() as f64).sqrt();
        let reach = cutoff.next_up() * self.distance_factor + error;
        let limit = reach * reach * ROUNDING;
        let Scratch { values, stride, scores, pace, .. } = scratch;
        let looks = self.envelopes.as_chunks::<POINTS_PER_LOOK>().0;
        let n_looks = self.length.div_ceil(POINTS_PER_LOOK);
        'windows: for first in windows.step_by(LANES) {
            pace.worked(self.values.len(), job)?;
            let mut bound = f64x8::splat(simd, 0.0);
            for channel in 0..self.series.n_channels() {
                let at = channel * *stride + first;
                let origin = f64x8::from_slice(simd, &scores.origins[at..at + LANES]);
                let scale = f64x8::from_slice(simd, &scores.scales[at..at + LANES]);
                let shift = f64x8::from_slice(simd, &scores.shifts[at..at + LANES]);
                for look in &looks[channel * n_looks..][..n_looks] {
                    for &Envelope { time, lowest, highest } in look {
                        let points = f64x8::from_slice(simd, &values[at + time..][..LANES]);
                        let points = (points - origin).mul_add(scale, shift);
                        let outside = points - points.max(lowest).min(highest);
                        bound = outside.mul_add(outside, bound);
                    }
                    if bound.simd_gt(limit).all_true() {
                        continue 'windows;
                    }
                }
            }
            return Ok(Some(first));
        }
        Ok(None)
    }
}

impl Scratch {
    /// Makes the batch `n_windows` windows from `first` on.
    #[inline(never)]
    fn fill_batch(
        &mut self,
        first: usize,
        n_windows: usize,
        length: usize,
        standardize: bool,
    ) -> Result<(), Error> {
        let n_channels = self.values.len() / self.stride;
        let points = self.batch.refill_by_hand(n_windows, n_channels, length)?;
        dispatch!(simd => for (channel, values) in self.values.chunks(self.stride).enumerate() {
            let windows = Windows { simd, values: &values[first..first + length + LANES - 1] };
            windows.write(standardize, points[channel..].iter_mut().step_by(n_channels));
        });
        if n_windows < LANES {
            points.iter_mut().for_each(|point| point.0[n_windows..].fill(f64::INFINITY));
        }
        Ok(())
    }
}

/// The envelopes of each channel, those that lie furthest from the channel's mean first. A path
/// starts and ends in the corners, so there the envelope is one value (Kim, Park and Chu, 2001).
fn envelopes(query: Series<'_>, band: Band, job: &Job<'_>) -> Result<Vec<Envelope>, Error> {
    let length = query.n_timepoints();
    let (band, padded) = (band.diagonals(length, length), length.next_multiple_of(POINTS_PER_LOOK));
    let (mut all, mut pace) =
        (memory::with_capacity(&[query.n_channels(), padded])?, Pace::default());
    for channel in query.channels() {
        let (first, mean) = (all.len(), channel.iter().sum::<f64>() / length as f64);
        for time in 0..length {
            let is_corner = time == 0 || time == length - 1;
            let reach = if is_corner { time..time + 1 } else { band.columns(time, length) };
            pace.worked(reach.len(), job)?;
            let (lowest, highest) = dispatch!(simd => extremes(simd, &channel[reach]));
            all.push(Envelope { time, lowest, highest });
        }
        let nearness = |one: &Envelope| (mean - one.lowest).min(one.highest - mean);
        all[first..].sort_unstable_by(|a, b| nearness(a).total_cmp(&nearness(b)));
        let everything = Envelope { time: 0, lowest: f64::NEG_INFINITY, highest: f64::INFINITY };
        all.resize(first + padded, everything);
    }
    Ok(all)
}
