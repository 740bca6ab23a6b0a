//! A series as the kernels read it: in `f32`, in its channels' units, with padding at both ends.
//!
//! The weights of every kernel add up to zero, so a constant may be taken from all of its taps.
//! One is taken from each channel before rounding, so that an offset costs no digits; and the
//! middle tap is taken from the others, so that a flat stretch gives exactly zero.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};
use tsrust_core::lanes::{Lanes, Vector};
use tsrust_core::{Error, Series, memory};

use crate::units::Unit;

/// The time points in one vector, which is called a block.
pub const BLOCK: usize = 16;
/// The taps on each side of the middle one.
pub const REACH: usize = 4;
pub const N_TAPS: usize = 2 * REACH + 1;
pub const ZEROS: Lanes<f32> = Lanes([0.0; BLOCK]);

/// What is convolved.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum View {
    Values,
    Differences,
}

impl View {
    pub const ALL: [Self; 2] = [Self::Values, Self::Differences];

    /// The length of this view of a series. A single point has one difference, of zero.
    pub fn len(self, n_timepoints: usize) -> usize {
        (n_timepoints - self as usize).max(1)
    }
}

/// Some channels of one view of a series, each in a padded row.
#[derive(Debug, Default)]
pub struct Signal {
    rows: Vec<f32>,
    len: usize,
    margin: usize,
}

impl Signal {
    /// Takes in `channels`, with enough padding for dilations up to `widest`.
    #[inline(always)]
    pub fn load(
        &mut self,
        series: Series<'_>,
        channels: impl ExactSizeIterator<Item = usize>,
        units: &[Unit],
        view: View,
        widest: usize,
    ) -> Result<(), Error> {
        self.len = view.len(series.n_timepoints());
        self.margin = REACH * widest.min(self.len);
        let stride = self.stride();
        memory::resize(&mut self.rows, channels.len() * stride, 0.0)?;
        for (row, channel) in self.rows.chunks_exact_mut(stride).zip(channels) {
            let (values, unit) = (series.channel(channel), units[channel]);
            if view == View::Values {
                let origin = typical(values);
                row.fill(unit.measure(unit.level - origin));
                for (slot, value) in row[self.margin..].iter_mut().zip(values) {
                    *slot = unit.measure(value - origin);
                }
            } else {
                row.fill(0.0);
                for (slot, [before, after]) in
                    row[self.margin..].iter_mut().zip(values.array_windows())
                {
                    *slot = unit.measure(after - before);
                }
            }
        }
        Ok(())
    }

    /// Becomes the sum of some rows of `source`.
    #[inline(always)]
    pub fn mix(&mut self, source: &Self, rows: &[usize]) -> Result<(), Error> {
        (self.len, self.margin) = (source.len, source.margin);
        self.rows.clear();
        memory::resize(&mut self.rows, source.stride(), 0.0)?;
        for &row in rows {
            for (sum, value) in self.rows.iter_mut().zip(source.row(row).values) {
                *sum += value;
            }
        }
        Ok(())
    }

    /// The number of time points.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// One of the channels that were loaded, by its position among them.
    #[inline(always)]
    pub fn row(&self, row: usize) -> Row<'_> {
        let values = &self.rows[row * self.stride()..][..self.stride()];
        Row { values, len: self.len, margin: self.margin }
    }

    #[inline(always)]
    fn stride(&self) -> usize {
        (2 * self.margin + self.len + BLOCK).next_multiple_of(BLOCK)
    }
}

/// One padded channel.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    values: &'a [f32],
    len: usize,
    margin: usize,
}

impl<'a> Row<'a> {
    /// What the kernels of one dilation read for a stretch of outputs.
    #[inline(always)]
    pub fn taps(self, dilation: usize, outputs: Range<usize>) -> Taps<'a> {
        // At any wider dilation the outer taps read the same padding.
        let step = dilation.min(self.len);
        let first = self.margin + outputs.start - REACH * step;
        let n_blocks = outputs.len().div_ceil(BLOCK);
        let mut blocks: [&[[f32; BLOCK]]; N_TAPS] = [&[]; N_TAPS];
        for (tap, blocks) in blocks.iter_mut().enumerate() {
            *blocks = &self.values[first + tap * step..].as_chunks().0[..n_blocks];
        }
        Taps { blocks, n_outputs: outputs.len() }
    }
}

/// Nine shifted views of a stretch of a channel.
pub struct Taps<'a> {
    blocks: [&'a [[f32; BLOCK]]; N_TAPS],
    pub n_outputs: usize,
}

impl Taps<'_> {
    #[inline(always)]
    pub fn n_blocks(&self) -> usize {
        self.blocks[0].len()
    }

    /// The nine taps, less the middle one, for one block of outputs.
    ///
    /// Lanes past the end hold NaN, which fails every comparison and so is never pooled.
    #[inline(always)]
    pub fn block<S: Simd>(&self, simd: S, block: usize) -> [f32x16<S>; N_TAPS] {
        let mut middle = f32x16::load_array_ref(simd, &self.blocks[REACH][block]);
        let n_left = self.n_outputs - block * BLOCK;
        if n_left < BLOCK {
            middle = middle.when(SimdMask::from_bitmask(simd, (1 << n_left) - 1), f32::NAN);
        }
        let mut taps = [middle; N_TAPS];
        for (tap, blocks) in taps.iter_mut().zip(self.blocks) {
            *tap = f32x16::load_array_ref(simd, &blocks[block]) - middle;
        }
        taps
    }
}

/// Cuts `range` into stretches of at most `size`.
#[inline(always)]
pub fn stretches(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(size).map(move |start| start..range.end.min(start + size))
}

/// A value near the bulk of `values`, even if one of them is a spike.
#[inline(always)]
fn typical(values: &[f64]) -> f64 {
    let (first, middle, last) = (values[0], values[values.len() / 2], values[values.len() - 1]);
    middle.max(first.min(last)).min(first.max(last))
}
