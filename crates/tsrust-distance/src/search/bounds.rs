//! Lower bounds on DTW, for a whole batch at once.
//!
//! A path visits every column, and there it costs at least the distance from the candidate's value
//! to the range of the query's values within the band (Keogh and Ratanamahatana, 2005). In the
//! first and last column that range is a single value (Kim, Park and Chu, 2001).

use fearless_simd::{Select, Simd, SimdBase, SimdFloat, f32x16};
use tsrust_core::lanes::Lanes;
use tsrust_core::reduce::{higher, lower};

use crate::batch::Batch;
use crate::{Band, Diagonals, Warping, cell};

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
    /// Takes a query whose channels lie one after another.
    pub fn restart(&mut self, query: &[f32], n_channels: usize) {
        self.built_for = Default::default();
        self.values.resize(query.len(), 0.0);
        for (channel, own) in query.chunks_exact(query.len() / n_channels).enumerate() {
            for (point, &value) in self.values.chunks_exact_mut(n_channels).zip(own) {
                point[channel] = value;
            }
        }
    }

    /// The bounds for the whole distance.
    #[inline(always)]
    pub fn bounds<S: Simd>(&mut self, simd: S, batch: &Batch<f32>, warping: Warping) -> Bounds<S> {
        let n_parts = if warping.independent { batch.n_channels() } else { 1 };
        let mut sum = self.bounds_of_part(simd, batch, warping.band, 0, n_parts);
        for part in 1..n_parts {
            let own = self.bounds_of_part(simd, batch, warping.band, part, n_parts);
            sum = Bounds { bound: sum.bound + own.bound, guess: sum.guess + own.guess };
        }
        sum
    }

    /// The bounds for every `step`-th point from `first`: one channel, or all of them together.
    #[inline(always)]
    pub fn bounds_of_part<S: Simd>(
        &mut self,
        simd: S,
        batch: &Batch<f32>,
        band: Band,
        first: usize,
        step: usize,
    ) -> Bounds<S> {
        if self.built_for != (band, batch.shortest(), batch.longest()) {
            self.rebuild(band, batch);
        }
        let points: &[Lanes<f32>] = batch.points();
        let [lowest, highest, straight] =
            [&self.lowest, &self.highest, &self.straight].map(|values| &values[..points.len()]);
        let first_padded = batch.shortest() * batch.n_channels();
        let zero = f32x16::splat(simd, 0.0);
        let (mut bound, mut guess, mut index) = (zero, zero, first);
        while index < points.len() {
            let values = points[index].load(simd);
            let mut gap = values - values.max(lowest[index]).min(highest[index]);
            let mut difference = values - straight[index];
            if index >= first_padded {
                let is_real = values.simd_lt(f32::INFINITY);
                (gap, difference) = (is_real.select(gap, zero), is_real.select(difference, zero));
            }
            (bound, guess) = (cell::add_channel(gap, bound), cell::add_channel(difference, guess));
            index += step;
        }
        Bounds { bound: bound.sqrt(), guess: guess.sqrt() }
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
