//! Lower bounds, for a whole batch at once.
//!
//! A path visits every column, and there the candidate's point is no nearer to the query's than to
//! the range of those within the band (Keogh and Ratanamahatana, 2005). In the first and last column
//! that range is a single point (Kim, Park and Chu, 2001). The metric says what that costs at least.

use fearless_simd::{Simd, SimdBase, SimdFloat, f32x16};
use tsrust_core::lanes::Vector;
use tsrust_core::memory;
use tsrust_core::reduce::{higher, lower};

use crate::batch::Batch;
use crate::cell::Gap;
use crate::metric::{Elastic, Terms, Total, constant, with_metric};
use crate::{Band, Diagonals, Error, Warping};

/// What one pass over a batch tells about the distance to each of its series.
#[derive(Clone, Copy)]
pub(super) struct Bounds<S: Simd> {
    /// The distance is at least this.
    pub bound: f32x16<S>,
    /// The cost of matching each column with the row on the straight line between the corners.
    /// For series as long as the query that is a path, so the distance is at most this.
    pub guess: f32x16<S>,
}

/// A query in single precision, and what each column of a batch can meet in it.
///
/// All four arrays are time-major, like a batch. The last three follow the batch's shape.
#[derive(Debug, Default)]
pub(super) struct Envelope {
    values: Vec<f32>,
    lowest: Vec<f32>,
    highest: Vec<f32>,
    straight: Vec<f32>,
    /// The band, and the shortest and longest length in the batch.
    built_for: (Band, usize, usize),
}

impl Envelope {
    /// Takes a query whose channels lie one after another, for series of up to `longest` points.
    pub fn restart(
        &mut self,
        query: &[f32],
        n_channels: usize,
        longest: usize,
    ) -> Result<(), Error> {
        for buffer in [&mut self.lowest, &mut self.highest, &mut self.straight] {
            buffer.clear();
            memory::reserve(buffer, query.len() + 2 * longest * n_channels)?;
        }
        self.built_for = Default::default();
        memory::resize(&mut self.values, query.len(), 0.0)?;
        for (channel, own) in query.chunks_exact(query.len() / n_channels).enumerate() {
            for (point, &value) in self.values.chunks_exact_mut(n_channels).zip(own) {
                point[channel] = value;
            }
        }
        Ok(())
    }

    /// The bounds for the whole distance, under the `metric` of `warping`.
    #[inline(always)]
    pub fn bounds<S: Simd, M: Elastic>(
        &mut self,
        simd: S,
        metric: &M,
        batch: &Batch<f32>,
        warping: &Warping,
    ) -> Bounds<S> {
        self.follow(warping.band, batch);
        let n_channels = batch.n_channels();
        if const { !M::BY_CHANNEL } && n_channels > 1 && !warping.independent {
            return self.add_up(simd, metric, batch, 0, n_channels);
        }
        let zero = f32x16::splat(simd, 0.0);
        let mut sum = Bounds { bound: zero, guess: zero };
        for channel in 0..n_channels {
            let own = self.add_up(simd, metric, batch, channel, 1);
            sum = Bounds { bound: sum.bound + own.bound, guess: sum.guess + own.guess };
        }
        sum
    }

    /// The lower bound for one channel.
    #[inline(always)]
    pub fn bound_of_channel<S: Simd>(
        &mut self,
        simd: S,
        batch: &Batch<f32>,
        warping: &Warping,
        channel: usize,
    ) -> f32x16<S> {
        self.follow(warping.band, batch);
        with_metric!(&warping.metric, one => self.add_up(simd, one, batch, channel, 1).bound)
    }

    #[inline(always)]
    fn follow(&mut self, band: Band, batch: &Batch<f32>) {
        if self.built_for != (band, batch.shortest(), batch.longest()) {
            self.rebuild(band, batch);
        }
    }

    /// The bounds for `n_channels` that are aligned together.
    #[inline(always)]
    fn add_up<S: Simd, M: Elastic>(
        &self,
        simd: S,
        metric: &M,
        batch: &Batch<f32>,
        first_channel: usize,
        n_channels: usize,
    ) -> Bounds<S> {
        let (points, stride) = (batch.points(), batch.n_channels());
        let (lowest, highest) = (&self.lowest[..points.len()], &self.highest[..points.len()]);
        let straight = &self.straight[..points.len()];
        let (zero, first_padded) = (f32x16::splat(simd, 0.0), batch.shortest() * stride);
        let mut terms = Terms::plain(Gap::Difference(zero), constant(simd, metric.parameter()));
        if M::LAGS {
            let longest = batch.longest().max(self.values.len() / stride);
            terms.lag = constant(simd, metric.lag_term(0, longest));
        }
        let (mut bound, mut guess, mut first) = (zero, zero, first_channel);
        while first < points.len() {
            let outside = Gap::over(
                n_channels,
                #[inline(always)]
                |channel| {
                    let (values, at) = (points[first + channel].load(simd), first + channel);
                    values - values.max(lowest[at]).min(highest[at])
                },
            );
            terms.previous_gap = terms.gap;
            terms.gap = Gap::over(
                n_channels,
                #[inline(always)]
                |channel| points[first + channel].load(simd) - straight[first + channel],
            );
            let (mut cost, mut longer) =
                (M::least_cost(Terms { gap: outside, ..terms }), M::matched(terms, guess));
            if first >= first_padded {
                let is_real = points[first].load(simd).simd_lt(f32::INFINITY);
                (cost, longer) = (cost.only(is_real), longer.when(is_real, guess));
            }
            (bound, guess, first) = (bound + cost, longer, first + stride);
        }
        match M::TOTAL {
            Total::Squares => Bounds { bound: bound.sqrt(), guess: guess.sqrt() },
            _ => Bounds { bound, guess },
        }
    }

    #[inline(never)]
    fn rebuild(&mut self, band: Band, batch: &Batch<f32>) {
        let (n_channels, n_columns) = (batch.n_channels(), batch.longest());
        let n_rows = self.values.len() / n_channels;
        self.built_for = (band, batch.shortest(), n_columns);
        // No length in between has a band that reaches further than those of the two extremes.
        let mut diagonals = band.diagonals(n_rows, n_columns);
        diagonals.below = diagonals.below.max(band.diagonals(n_rows, batch.shortest()).below);
        let diagonals = diagonals.clipped(n_rows, n_columns);
        let (values, shape) = (&self.values[..], (n_channels, n_columns, diagonals));
        let spare = &mut self.straight;
        running_extremes(values, shape, lower, &mut self.lowest, spare);
        running_extremes(values, shape, higher, &mut self.highest, spare);
        let row = |row: usize| &values[row * n_channels..][..n_channels];
        for ranges in [&mut self.lowest, &mut self.highest] {
            ranges[(n_columns - 1) * n_channels..][..n_channels].copy_from_slice(row(n_rows - 1));
            ranges[..n_channels].copy_from_slice(row(0));
        }
        self.straight.clear();
        if n_columns == n_rows {
            return self.straight.extend_from_slice(values);
        }
        let slope = (n_rows - 1) as f64 / (n_columns - 1).max(1) as f64;
        for column in 0..n_columns {
            self.straight.extend(row((column as f64 * slope + 0.5) as usize).iter().copied());
        }
    }
}

/// Sets `out` to the extreme of time-major `values` over the rows that each column meets.
///
/// Each pass doubles the rows that are covered, in a plain loop that vectorises.
#[inline(always)]
fn running_extremes(
    values: &[f32],
    (n_channels, n_columns, Diagonals { below, above }): (usize, usize, Diagonals),
    extreme: impl Fn(f32, f32) -> f32,
    out: &mut Vec<f32>,
    spare: &mut Vec<f32>,
) {
    out.clear();
    if n_channels == 1 && below + 1 == values.len() && above + 1 == n_columns {
        // With no band, every column meets every row.
        return out.resize(n_columns, values.iter().copied().fold(values[0], extreme));
    }
    // Copies of the first row stand for the rows before it.
    out.extend_from_slice(&values[..n_channels]);
    while out.len() < above * n_channels {
        out.extend_from_within(..);
    }
    out.truncate(above * n_channels);
    out.extend_from_slice(values);
    let mut covered = 1;
    while covered <= below + above {
        let shift = covered.min(below + above + 1 - covered);
        let later = &out[shift * n_channels..];
        spare.clear();
        spare.extend(out.iter().zip(later).map(|(&early, &late)| extreme(early, late)));
        spare.extend_from_slice(&out[later.len()..]);
        std::mem::swap(out, spare);
        covered += shift;
    }
}
