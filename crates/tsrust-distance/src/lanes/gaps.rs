//! The gaps of a strip of rows in each column: the part of the lane sweep that reads the series.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase};
use tsrust_core::lanes::{Float, Lanes, Vector};
use tsrust_core::{kernel, memory};

use super::comparison::{Comparison, MARGIN};
use crate::Error;
use crate::cell::{self, Gap};
use crate::metric::{Elastic, step_to};

/// Copies of the series, with room for a strip to overhang them.
#[derive(Debug, Default)]
pub(super) struct Padded<T: Float> {
    query: Vec<T>,
    points: Vec<Lanes<T>>,
    column_steps: Vec<Lanes<T>>,
}

/// The series along the rows and columns of a matrix, whose first may be the border.
#[derive(Clone, Copy)]
pub(super) struct Sides<'a, T: Float> {
    /// A row's value in a channel is at `MARGIN + channel * stride + row`.
    query: &'a [T],
    stride: usize,
    /// A column's value in a channel is at `first + column * n_channels + channel`.
    points: &'a [Lanes<T>],
    first: usize,
    /// The step of a column is at `MARGIN + column`.
    pub column_steps: &'a [Lanes<T>],
    pub n_channels: usize,
}

impl<T: Float> Padded<T> {
    /// Lays out the series of a comparison. One that needs no padding is borrowed.
    #[inline(always)]
    pub fn sides<'a, S: Simd, M: Elastic>(
        &'a mut self,
        simd: S,
        metric: &M,
        comparison: &Comparison<'a, T>,
        n_channels: usize,
    ) -> Result<Sides<'a, T>, Error> {
        let (batch, border) = (comparison.batch, usize::from(M::DROPS));
        let leading = usize::from(M::DROPS || M::LOOKS_BACK);
        self.copy_query(comparison, MARGIN + border, leading)?;
        let (mut points, mut first) = (batch.points(), 0);
        if n_channels == 1 || M::STEPS || M::LOOKS_BACK {
            first = if n_channels == 1 { MARGIN } else { n_channels };
            self.copy_points(simd, comparison, first + border * n_channels, leading)?;
            points = &self.points;
        }
        if M::STEPS {
            let (n_columns, infinity) = (border + batch.longest(), T::INFINITY.in_every_lane());
            memory::resize(&mut self.column_steps, n_columns + 2 * MARGIN, infinity)?;
            self.column_steps[MARGIN + n_columns..].fill(infinity);
            for (column, slot) in self.column_steps[MARGIN..][..n_columns].iter_mut().enumerate() {
                let two = &points[first + column * n_channels - n_channels..][..2 * n_channels];
                let step = step_to(
                    simd,
                    metric,
                    n_channels,
                    #[inline(always)]
                    |channel, back| two[(1 - back) * n_channels + channel].load(simd),
                );
                let is_real = two[n_channels].load(simd).simd_lt(T::INFINITY);
                *slot = Lanes::of(step.when(is_real, T::INFINITY));
            }
        }
        let (query, column_steps) = (&self.query, &self.column_steps);
        Ok(Sides {
            query,
            stride: comparison.n_rows() + leading,
            points,
            first,
            column_steps,
            n_channels,
        })
    }

    /// Puts the query from `start` on, after zeros, and with `n_zeros` between its channels.
    #[inline(never)]
    fn copy_query(
        &mut self,
        comparison: &Comparison<'_, T>,
        start: usize,
        n_zeros: usize,
    ) -> Result<(), Error> {
        let &Comparison { query, ref channels, .. } = comparison;
        self.query.clear();
        memory::reserve(&mut self.query, start + query.len() + channels.len())?;
        self.query.resize(start - n_zeros, T::default());
        for run in query.chunks(if n_zeros == 0 { usize::MAX } else { comparison.n_rows() }) {
            self.query.extend(std::iter::repeat_n(T::default(), n_zeros));
            self.query.extend_from_slice(run);
        }
        Ok(())
    }

    /// Puts the candidates from `start` on between infinite points, after `n_zeros` points of 0.
    #[inline(always)]
    fn copy_points<S: Simd>(
        &mut self,
        simd: S,
        &Comparison { batch, ref channels, .. }: &Comparison<'_, T>,
        start: usize,
        n_zeros: usize,
    ) -> Result<(), Error> {
        let (end, infinity) =
            (start + batch.longest() * channels.len(), T::INFINITY.in_every_lane());
        // Compiled once, not for each metric.
        kernel!(simd, {
            memory::resize(&mut self.points, end + MARGIN, infinity)?;
            self.points[..start].fill(infinity);
            self.points[end..].fill(infinity);
            for point in &mut self.points[start - n_zeros * channels.len()..start] {
                point.0.as_mut()[..batch.lengths().len()].fill(T::default());
            }
            if channels.len() == batch.n_channels() {
                self.points[start..end].copy_from_slice(batch.points());
            } else {
                let own = batch.points()[channels.start..].iter().step_by(batch.n_channels());
                self.points[start..end]
                    .iter_mut()
                    .zip(own)
                    .for_each(|(copy, point)| *copy = *point);
            }
            Ok(())
        })
    }
}

impl<T: Float> Sides<'_, T> {
    /// The steps of the `ROWS` rows that end in `bottom`.
    #[inline(always)]
    pub fn row_steps<S: Simd, M: Elastic, const ROWS: usize>(
        &self,
        simd: S,
        metric: &M,
        bottom: usize,
    ) -> [T::Vector<S>; ROWS] {
        let mut steps = [T::Vector::splat(simd, T::default()); ROWS];
        for (row, step) in steps.iter_mut().enumerate().filter(|_| M::STEPS) {
            let at = MARGIN + bottom + row + 1 - ROWS;
            *step = step_to(
                simd,
                metric,
                self.n_channels,
                #[inline(always)]
                |channel, back| {
                    T::Vector::splat(simd, self.query[at + channel * self.stride - back])
                },
            );
        }
        steps
    }
}

/// The gaps of a strip of `ROWS` rows.
pub(super) trait Gaps<'a, S: Simd, T: Float, const ROWS: usize>: Copy {
    /// How many columns each row of a strip runs behind the row above it: 0 or 1.
    const LAG: usize;

    /// The strip that ends in row `bottom`, reading both series `back` points earlier.
    fn new(simd: S, sides: &Sides<'a, T>, bottom: usize, back: usize) -> Self;
    /// The points of the batch that the strip reads, as its first row crosses `columns`.
    fn columns(self, columns: Range<usize>) -> impl Iterator<Item = &'a [Lanes<T>]>;
    /// The gap of each row, for one item of [`Gaps::columns`].
    fn gaps(&self, simd: S, points: &[Lanes<T>]) -> [Gap<T::Vector<S>>; ROWS];
}

/// One channel. A cell is so little work that the rows must lag, to be independent of each other.
#[derive(Clone, Copy)]
pub(super) struct OneChannel<'a, S: Simd, T: Float, const ROWS: usize> {
    strip: [T::Vector<S>; ROWS],
    points: &'a [Lanes<T>],
}

impl<'a, S: Simd, T: Float, const ROWS: usize> Gaps<'a, S, T, ROWS> for OneChannel<'a, S, T, ROWS> {
    const LAG: usize = 1;

    #[inline(always)]
    fn new(simd: S, sides: &Sides<'a, T>, bottom: usize, back: usize) -> Self {
        let mut strip = [T::Vector::splat(simd, T::default()); ROWS];
        let first = MARGIN + 1 - ROWS - back;
        for (vector, &value) in strip.iter_mut().zip(&sides.query[first + bottom..][..ROWS]) {
            *vector = T::Vector::splat(simd, value);
        }
        Self { strip, points: &sides.points[first..] }
    }

    #[inline(always)]
    fn columns(self, columns: Range<usize>) -> impl Iterator<Item = &'a [Lanes<T>]> {
        self.points[columns.start..columns.end + ROWS - 1].windows(ROWS)
    }

    #[inline(always)]
    fn gaps(&self, simd: S, points: &[Lanes<T>]) -> [Gap<T::Vector<S>>; ROWS] {
        let mut gaps = [Gap::Difference(self.strip[0]); ROWS];
        for (row, gap) in gaps.iter_mut().enumerate() {
            *gap = Gap::Difference(self.strip[row] - points[ROWS - 1 - row].load(simd));
        }
        gaps
    }
}

/// Several channels. The rows stay in one column, so that they share each load of the candidates.
#[derive(Clone, Copy)]
pub(super) struct ManyChannels<'a, T: Float> {
    /// From the strip's first row in the first channel.
    query: &'a [T],
    stride: usize,
    points: &'a [Lanes<T>],
    n_channels: usize,
}

impl<'a, S: Simd, T: Float, const ROWS: usize> Gaps<'a, S, T, ROWS> for ManyChannels<'a, T> {
    const LAG: usize = 0;

    #[inline(always)]
    fn new(_: S, sides: &Sides<'a, T>, bottom: usize, back: usize) -> Self {
        let &Sides { query, stride, points, first, n_channels, .. } = sides;
        let query = &query[MARGIN + bottom + 1 - ROWS - back..];
        Self { query, stride, points: &points[first - back * n_channels..], n_channels }
    }

    #[inline(always)]
    fn columns(self, columns: Range<usize>) -> impl Iterator<Item = &'a [Lanes<T>]> {
        let Self { points, n_channels, .. } = self;
        columns.map(move |column| &points[column * n_channels..][..n_channels])
    }

    #[inline(always)]
    fn gaps(&self, simd: S, points: &[Lanes<T>]) -> [Gap<T::Vector<S>>; ROWS] {
        let mut sums = [T::Vector::splat(simd, T::default()); ROWS];
        for (channel, candidates) in points.iter().enumerate() {
            let (candidates, first) = (candidates.load(simd), channel * self.stride);
            for (sum, &value) in sums.iter_mut().zip(&self.query[first..first + ROWS]) {
                *sum = cell::add_channel(candidates - value, *sum);
            }
        }
        let mut gaps = [Gap::Squares(sums[0]); ROWS];
        for (gap, sum) in gaps.iter_mut().zip(sums) {
            *gap = Gap::Squares(sum);
        }
        gaps
    }
}
