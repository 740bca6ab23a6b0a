//! What a strip of rows costs in each column: the part of a lane kernel that reads the series.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase};
use tsrust_core::lanes::{Float, Lanes};

use super::comparison::MARGIN;
use crate::cell;

/// The local costs of a strip of `ROWS` rows.
pub(super) trait Costs<S: Simd, T: Float, const ROWS: usize> {
    /// How many columns each row of a strip runs behind the row above it: 0 or 1.
    const LAG: usize;

    /// Moves to the strip that ends in row `bottom`. Rows above the matrix repeat its first.
    fn start_strip(&mut self, simd: S, bottom: usize);
    /// The points of the batch that the strip reads, as its first row crosses `columns`.
    fn columns(&self, columns: Range<usize>) -> impl Iterator<Item = &[Lanes<T>]>;
    /// The term of each row, for one item of [`Costs::columns`].
    fn terms(&self, simd: S, points: &[Lanes<T>]) -> [T::Vector<S>; ROWS];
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
    fn start_strip(&mut self, simd: S, bottom: usize) {
        for (row, value) in self.strip.iter_mut().enumerate() {
            *value = T::Vector::splat(simd, self.query[(bottom + row).saturating_sub(ROWS - 1)]);
        }
    }

    #[inline(always)]
    fn columns(&self, columns: Range<usize>) -> impl Iterator<Item = &[Lanes<T>]> {
        self.padded[MARGIN + 1 - ROWS + columns.start..MARGIN + columns.end].windows(ROWS)
    }

    #[inline(always)]
    fn terms(&self, simd: S, points: &[Lanes<T>]) -> [T::Vector<S>; ROWS] {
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
    pub n_rows: usize,
    pub points: &'a [Lanes<T>],
    /// The strip's values in each channel.
    pub strip: &'a mut [[T; ROWS]],
}

impl<S: Simd, T: Float, const ROWS: usize> Costs<S, T, ROWS> for ManyChannels<'_, T, ROWS> {
    const LAG: usize = 0;

    #[inline(always)]
    fn start_strip(&mut self, _: S, bottom: usize) {
        for (channel, values) in self.strip.iter_mut().enumerate() {
            let own = &self.query[channel * self.n_rows..][..=bottom];
            for (row, value) in values.iter_mut().enumerate() {
                *value = own[(bottom + row).saturating_sub(ROWS - 1)];
            }
        }
    }

    #[inline(always)]
    fn columns(&self, columns: Range<usize>) -> impl Iterator<Item = &[Lanes<T>]> {
        let n_channels = self.strip.len();
        columns.map(move |column| &self.points[column * n_channels..][..n_channels])
    }

    #[inline(always)]
    fn terms(&self, simd: S, points: &[Lanes<T>]) -> [T::Vector<S>; ROWS] {
        let mut costs = [T::Vector::splat(simd, T::default()); ROWS];
        for (candidates, values) in points.iter().zip(&*self.strip) {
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
