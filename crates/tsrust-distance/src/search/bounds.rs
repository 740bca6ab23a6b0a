//! Lower bounds on DTW, for a whole batch at once.
//!
//! A path visits every column, and there it costs at least the distance from the candidate's value
//! to the range of the query's values within the band (Keogh and Ratanamahatana, 2005). In the
//! first and last column that range is a single value (Kim, Park and Chu, 2001).

use std::ops::Range;

use fearless_simd::{Select, Simd, SimdBase, SimdFloat, f32x16};

use crate::batch::{Batch, Lanes};
use crate::{Band, Diagonals, cell};

/// A query in single precision, with the range of its values that each column can meet.
#[derive(Debug)]
pub(super) struct Envelope {
    /// Channel after channel.
    values: Vec<f32>,
    n_rows: usize,
    /// The lowest and highest value, for each channel and then each column. Past the last column
    /// that is stored, the ranges of that one hold.
    lowest: Vec<f32>,
    highest: Vec<f32>,
    n_stored: usize,
    covered: Option<Diagonals>,
}

impl Envelope {
    pub fn new(values: Vec<f32>, n_rows: usize) -> Self {
        Self { values, n_rows, lowest: Vec::new(), highest: Vec::new(), n_stored: 0, covered: None }
    }

    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The query's values in these channels.
    pub fn values(&self, channels: &Range<usize>) -> &[f32] {
        &self.values[channels.start * self.n_rows..channels.end * self.n_rows]
    }

    /// Makes the ranges hold for every series in `batch`, and returns the batch's shortest length.
    #[inline(always)]
    fn cover(&mut self, band: Band, batch: &Batch<f32>) -> usize {
        let shortest = batch.lengths().iter().copied().min().unwrap_or(1);
        let below = band.diagonals(self.n_rows, shortest).below;
        let for_longest = band.diagonals(self.n_rows, batch.longest());
        let needed = Diagonals {
            below: below.max(for_longest.below).min(self.n_rows - 1),
            above: for_longest.above.min(batch.longest() - 1),
        };
        // Ranges that are a little too wide cost less than computing them again.
        let slack = (needed.below + needed.above) / 8;
        let fits = |own: usize, needed: usize| (needed..=needed + 2 * slack).contains(&own);
        match self.covered {
            Some(own) if fits(own.below, needed.below) && fits(own.above, needed.above) => {}
            Some(_) => self.compute(Diagonals { above: needed.above + slack, ..needed }),
            None => self.compute(needed),
        }
        shortest
    }

    /// Forgets the ranges, so that those for another band are as tight as they can be.
    pub fn reset(&mut self) {
        self.covered = None;
    }

    #[inline(never)]
    fn compute(&mut self, diagonals: Diagonals) {
        self.covered = Some(diagonals);
        self.n_stored = self.n_rows + diagonals.above;
        self.lowest.clear();
        self.highest.clear();
        for channel in self.values.chunks_exact(self.n_rows) {
            push_extremes(channel, diagonals, |a, b| if a < b { a } else { b }, &mut self.lowest);
            push_extremes(channel, diagonals, |a, b| if a > b { a } else { b }, &mut self.highest);
        }
    }

    /// One channel, as it is compared with a batch whose longest series has `n_columns` points.
    #[inline(always)]
    fn channel(&self, channel: usize, n_columns: usize) -> Channel<'_> {
        let n_stored = self.n_stored.min(n_columns);
        Channel {
            values: &self.values[channel * self.n_rows..][..self.n_rows],
            lowest: &self.lowest[channel * self.n_stored..][..n_stored],
            highest: &self.highest[channel * self.n_stored..][..n_stored],
        }
    }

    /// For each series of the batch, a lower bound on its distance, and a guess at its square: the
    /// cost of the straight path. For series as long as the query that is the cost of a true path.
    #[inline(always)]
    pub fn bound_and_guess<S: Simd>(
        &mut self,
        simd: S,
        batch: &Batch<f32>,
        warping: crate::Warping,
    ) -> (f32x16<S>, f32x16<S>) {
        let shortest = self.cover(warping.band, batch);
        let (n_columns, n_channels) = (batch.longest(), batch.n_channels());
        // Rows per column, in fixed point.
        let slope = (((self.n_rows - 1) as u64) << 32) / (n_columns as u64 - 1).max(1);
        let zero = f32x16::splat(simd, 0.0);
        let (mut bound, mut guess) = (zero, zero);
        for channel in 0..n_channels {
            let own = self.channel(channel, n_columns);
            let (mut own_bound, mut own_guess) = (zero, zero);
            for column in 0..n_columns {
                let values = batch.points()[column * n_channels + channel].load(simd);
                let mut gap = own.gap(values, column, n_columns);
                let mut difference = values - own.values[((column as u64 * slope) >> 32) as usize];
                if column >= shortest {
                    gap = values.is_finite().select(gap, zero);
                    difference = values.is_finite().select(difference, zero);
                }
                own_bound = cell::add_channel(gap, own_bound);
                own_guess = cell::add_channel(difference, own_guess);
            }
            bound += if warping.independent { own_bound.sqrt() } else { own_bound };
            guess += if warping.independent { own_guess.sqrt() } else { own_guess };
        }
        if warping.independent { (bound, guess) } else { (bound.sqrt(), guess.sqrt()) }
    }

    /// Sets each column of `remaining` to a lower bound on what the columns after it cost in
    /// `channels`, and returns the bound for all the columns.
    #[inline(always)]
    pub fn bound_remaining<S: Simd>(
        &mut self,
        simd: S,
        batch: &Batch<f32>,
        band: Band,
        channels: Range<usize>,
        remaining: &mut Vec<Lanes<f32>>,
    ) -> f32x16<S> {
        let shortest = self.cover(band, batch);
        let (n_columns, n_channels) = (batch.longest(), batch.n_channels());
        let zero = f32x16::splat(simd, 0.0);
        remaining.resize(n_columns, Lanes::of(zero));
        let mut total = zero;
        for channel in channels.clone() {
            let own = self.channel(channel, n_columns);
            let mut own_total = zero;
            for (column, remaining) in remaining.iter_mut().enumerate().rev() {
                let earlier = if channel == channels.start { zero } else { remaining.load(simd) };
                *remaining = Lanes::of(earlier + own_total);
                let values = batch.points()[column * n_channels + channel].load(simd);
                let mut gap = own.gap(values, column, n_columns);
                if column >= shortest {
                    gap = values.is_finite().select(gap, zero);
                }
                own_total += gap * gap;
            }
            total += own_total;
        }
        total
    }
}

struct Channel<'a> {
    values: &'a [f32],
    lowest: &'a [f32],
    highest: &'a [f32],
}

impl Channel<'_> {
    /// How far `values` lie outside the range that `column` can meet.
    #[inline(always)]
    fn gap<S: Simd>(&self, values: f32x16<S>, column: usize, n_columns: usize) -> f32x16<S> {
        if column == 0 {
            values - self.values[0]
        } else if column == n_columns - 1 {
            values - self.values[self.values.len() - 1]
        } else {
            values - values.max(self.lowest[column]).min(self.highest[column])
        }
    }
}

/// Appends, for each column that meets any row, the extreme of `values` over the rows that it
/// meets. Each pass doubles the rows covered, and is a plain loop that vectorises.
#[inline(always)]
fn push_extremes(
    values: &[f32],
    Diagonals { below, above }: Diagonals,
    extreme: impl Fn(f32, f32) -> f32,
    out: &mut Vec<f32>,
) {
    let start = out.len();
    out.resize(start + above, values[0]);
    out.extend_from_slice(values);
    let spans = &mut out[start..];
    let mut covered = 1;
    while covered <= below + above {
        let shift = covered.min(below + above + 1 - covered);
        for column in 0..spans.len().saturating_sub(shift) {
            spans[column] = extreme(spans[column], spans[column + shift]);
        }
        covered += shift;
    }
}
