//! The kernel between one query and a [`Batch`], in linear space by prefix normalisation.
//!
//! With `a(i)` the self-kernel of the first `i` points of one series and `b(j)` that of the other,
//! `M(i,j) / sqrt(a(i) b(j))` is the normalised kernel of two prefixes, and so at most one. An error
//! in such a cell moves the last one by at most three times as much (by Cauchy-Schwarz on the
//! suffixes), so tiny cells can be set to zero. No single scale for a row has these properties.
//!
//! The divisors are rounded down to powers of two and change once in a [`BLOCK`] of rows or columns,
//! which leaves the plain recurrence in the inner loop. The caller checks that a result is finite
//! and well above what was set to zero.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};
use tsrust_core::{Job, Series, dispatch};

use super::Gak;
use super::local::Local;
use crate::batch::{Batch, Float, Lanes};
use crate::matrix::LANES;
use crate::stripes::MAX_HEIGHT;
use crate::{Error, cell};

/// The self-kernel of a constant series grows by 2^650 over this many points, which still fits.
pub(super) const BLOCK: usize = 8 * MAX_HEIGHT;

/// Smaller cells become zero, as subnormal arithmetic is slow.
const SMALLEST_CELL: f64 = 1e-290;

/// About a millisecond of work, in vectors.
const CELLS_PER_CHECKPOINT: usize = 1 << 18;

/// The lane kernel with its scratch space.
#[derive(Debug, Default)]
pub(super) struct LaneGak {
    /// What the cells are multiplied by on entering each block of rows after the first.
    pub row_factors: Vec<f64>,
    /// The same for each block of columns, in each lane.
    pub column_factors: Vec<Lanes<f64>>,
    /// The last row, from the column before the first.
    row: Vec<Lanes<f64>>,
    /// One time point of the query.
    point: Vec<f64>,
    /// The weight of each diagonal in the band, lowest first. Empty without a taper.
    weights: Vec<f64>,
    unchecked_cells: usize,
}

impl LaneGak {
    /// The scaled last cell in each lane whose series the band can align with `query`.
    #[inline(never)]
    pub fn last_cells(
        &mut self,
        gak: &Gak,
        query: Series<'_>,
        batch: &Batch,
        job: &Job<'_>,
    ) -> Result<[f64; LANES], Error> {
        self.row.clear();
        self.row.resize(batch.longest() + 1, 0.0.in_every_lane());
        self.row[0] = 1.0.in_every_lane();
        self.weights.clear();
        let (band, slope) = (gak.diagonals(), gak.lags.slope());
        let band = band.clipped(query.n_timepoints(), batch.longest());
        if slope > 0.0 {
            let lags = (1..=band.below).rev().chain(0..=band.above);
            self.weights.extend(lags.map(|lag| lag as f64 * -slope + 1.0));
        }
        dispatch!(simd => match (query.n_channels() > 1, slope > 0.0) {
            (false, false) => self.sweep::<_, false, false>(simd, gak, query, batch, job),
            (false, true) => self.sweep::<_, false, true>(simd, gak, query, batch, job),
            (true, false) => self.sweep::<_, true, false>(simd, gak, query, batch, job),
            (true, true) => self.sweep::<_, true, true>(simd, gak, query, batch, job),
        })?;
        let mut cells = [0.0; LANES];
        for (lane, &length) in batch.lengths().iter().enumerate() {
            cells[lane] = self.row[length].0[lane];
        }
        Ok(cells)
    }

    #[inline(always)]
    fn sweep<S: Simd, const MANY_CHANNELS: bool, const TAPERED: bool>(
        &mut self,
        simd: S,
        gak: &Gak,
        query: Series<'_>,
        batch: &Batch,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let band = gak.diagonals().clipped(query.n_timepoints(), batch.longest());
        let zero = f64x8::splat(simd, 0.0);
        for row in 0..query.n_timepoints() {
            let columns = band.columns(row, batch.longest());
            if row > 0 && row % BLOCK == 0 {
                let factor = self.row_factors[row / BLOCK - 1];
                for cell in &mut self.row[columns.start..=columns.end] {
                    *cell = Lanes::of(cell.load(simd) * factor);
                }
            }
            self.point.clear();
            self.point.extend(query.channels().map(|channel| channel[row]));
            let corner = std::mem::replace(&mut self.row[columns.start], Lanes::of(zero));
            let (mut start, mut behind) = (columns.start, [corner.load(simd), zero]);
            while start < columns.end {
                if start > 0 && start % BLOCK == 0 {
                    let factor = self.column_factors[start / BLOCK - 1].load(simd);
                    behind = [behind[0] * factor, behind[1] * factor];
                }
                let run = start..columns.end.min((start / BLOCK + 1) * BLOCK);
                let first_weight = start + band.below - row;
                start = run.end;
                behind = self.advance::<S, MANY_CHANNELS, TAPERED>(
                    gak.local,
                    batch,
                    run,
                    first_weight,
                    behind,
                );
            }
            self.unchecked_cells += (columns.len() + 1) * batch.n_channels();
            if self.unchecked_cells >= CELLS_PER_CHECKPOINT {
                self.unchecked_cells = 0;
                job.checkpoint()?;
            }
        }
        Ok(())
    }

    /// Moves a row across `columns`. It starts from, and returns, the next cell's diagonal and left
    /// predecessors.
    #[inline(always)]
    fn advance<S: Simd, const MANY_CHANNELS: bool, const TAPERED: bool>(
        &mut self,
        local: Local,
        batch: &Batch,
        columns: Range<usize>,
        first_weight: usize,
        [mut diagonal, mut left]: [f64x8<S>; 2],
    ) -> [f64x8<S>; 2] {
        let simd = left.simd;
        let n_channels = if MANY_CHANNELS { self.point.len() } else { 1 };
        let (first_value, other_values) = (self.point[0], &self.point[1..n_channels]);
        let cells = &mut self.row[columns.start + 1..=columns.end];
        let points = batch.points()[columns.start * n_channels..].chunks_exact(n_channels);
        let weights = if TAPERED { &self.weights[first_weight..][..cells.len()] } else { &[] };
        for (index, (cell, point)) in cells.iter_mut().zip(points).enumerate() {
            let difference = point[0].load(simd) - first_value;
            let mut cost = difference * difference;
            for (lanes, &value) in point[1..].iter().zip(other_values) {
                cost = cell::add_channel(lanes.load(simd) - value, cost);
            }
            let weight = if TAPERED { Some(f64x8::splat(simd, weights[index])) } else { None };
            let up = cell.load(simd);
            // Summed in this order, swapping the two series changes no rounding.
            let value = local.value(cost, weight) * (left + up + diagonal);
            left = value.simd_lt(SMALLEST_CELL).select(f64x8::splat(simd, 0.0), value);
            (*cell, diagonal) = (Lanes::of(left), up);
        }
        [diagonal, left]
    }
}
