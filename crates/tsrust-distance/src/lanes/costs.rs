//! What a strip of rows costs in each column: the part of a lane kernel that reads the series.

use fearless_simd::{Simd, SimdBase};

use super::sweep::MARGIN;
use crate::batch::{Float, Lanes};
use crate::cell;

/// The local costs of a strip of `ROWS` rows.
pub(super) trait Costs<S: Simd, T: Float, const ROWS: usize> {
    /// How many columns each row of a strip runs behind the row above it: 0 or 1.
    const LAG: usize;

    /// The work in one cell, in channels.
    fn n_channels(&self) -> usize;
    /// Moves to the strip with these time points of the query.
    fn start_strip(&mut self, simd: S, rows: [usize; ROWS]);
    /// The term of each row, when the first row is at `column`.
    fn terms(&self, simd: S, column: usize) -> [T::Vector<S>; ROWS];
    /// The value of a cell, from its term and its best predecessor.
    fn cell(term: T::Vector<S>, best: T::Vector<S>) -> T::Vector<S>;
}

/// One channel. A cell is so little work that the rows must lag, to be independent of each other.
pub(super) struct OneChannel<'a, S: Simd, T: Float, const ROWS: usize> {
    pub query: &'a [T],
    /// The candidates, with [`MARGIN`] infinite points on either side.
    pub padded: &'a [Lanes<T>],
    pub strip: [T::Vector<S>; ROWS],
}

impl<S: Simd, T: Float, const ROWS: usize> Costs<S, T, ROWS> for OneChannel<'_, S, T, ROWS> {
    const LAG: usize = 1;

    #[inline(always)]
    fn n_channels(&self) -> usize {
        1
    }

    #[inline(always)]
    fn start_strip(&mut self, simd: S, rows: [usize; ROWS]) {
        for (value, row) in self.strip.iter_mut().zip(rows) {
            *value = T::Vector::splat(simd, self.query[row]);
        }
    }

    #[inline(always)]
    fn terms(&self, simd: S, column: usize) -> [T::Vector<S>; ROWS] {
        let points = &self.padded[MARGIN + 1 - ROWS + column..][..ROWS];
        let mut differences = self.strip;
        for (row, difference) in differences.iter_mut().enumerate() {
            *difference -= points[ROWS - 1 - row].load(simd);
        }
        differences
    }

    #[inline(always)]
    fn cell(difference: T::Vector<S>, best: T::Vector<S>) -> T::Vector<S> {
        cell::one_channel(difference, best)
    }
}

/// Several channels. The rows stay in one column, so that they share each load of the candidates.
pub(super) struct ManyChannels<'a, T: Float, const ROWS: usize> {
    /// Channel after channel.
    pub query: &'a [T],
    pub points: &'a [Lanes<T>],
    /// The strip's values in each channel.
    pub strip: &'a mut [[T; ROWS]],
}

impl<S: Simd, T: Float, const ROWS: usize> Costs<S, T, ROWS> for ManyChannels<'_, T, ROWS> {
    const LAG: usize = 0;

    #[inline(always)]
    fn n_channels(&self) -> usize {
        self.strip.len()
    }

    #[inline(always)]
    fn start_strip(&mut self, _: S, rows: [usize; ROWS]) {
        let channels = self.query.chunks_exact(self.query.len() / self.strip.len());
        for (values, channel) in self.strip.iter_mut().zip(channels) {
            for (value, row) in values.iter_mut().zip(rows) {
                *value = channel[row];
            }
        }
    }

    #[inline(always)]
    fn terms(&self, simd: S, column: usize) -> [T::Vector<S>; ROWS] {
        let point = &self.points[column * self.strip.len()..][..self.strip.len()];
        let mut costs = [T::Vector::splat(simd, T::default()); ROWS];
        for (candidates, values) in point.iter().zip(&*self.strip) {
            let candidates = candidates.load(simd);
            for (cost, &value) in costs.iter_mut().zip(values) {
                *cost = cell::add_channel(candidates - value, *cost);
            }
        }
        costs
    }

    #[inline(always)]
    fn cell(cost: T::Vector<S>, best: T::Vector<S>) -> T::Vector<S> {
        cell::many_channels(cost, best)
    }
}
