//! The kernel between one query and a [`Batch`], one candidate in each lane, in linear space.
//!
//! The query's time points are the rows. A local kernel is a long chain of dependent operations, so
//! each turn of the inner loop works on three columns, each at another stage.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};
use tsrust_core::lanes::{Float, Lanes};
use tsrust_core::{Job, Pace, Series, dispatch};

use super::Gak;
use super::local::Local;
use super::prefix::{BLOCK, FLOOR, Scaled};
use crate::batch::Batch;
use crate::matrix::LANES;
use crate::{Error, cell};

/// The lane kernel with its scratch space.
#[derive(Debug, Default)]
pub(super) struct LaneGak {
    /// What the cells are multiplied by on entering each block of rows after the first.
    row_factors: Vec<f64>,
    /// The same for each block of columns, in each lane.
    column_factors: Vec<Lanes<f64>>,
    /// The last row, from the column before the first.
    row: Vec<Lanes<f64>>,
    /// One time point of the query.
    point: Vec<f64>,
    /// The weight of each diagonal in the band, lowest first, and of one more. Empty without a taper.
    weights: Vec<f64>,
    pace: Pace,
}

impl LaneGak {
    /// The last cell in each lane whose series the band can align with `query`, as it must one.
    /// `batch` holds the series of `candidates`.
    #[inline(never)]
    pub fn last_cells<'a>(
        &mut self,
        gak: &Gak,
        query: Scaled<'_>,
        candidates: impl Iterator<Item = Scaled<'a>>,
        batch: &Batch,
        job: &Job<'_>,
    ) -> Result<[f64; LANES], Error> {
        self.row_factors.clear();
        self.row_factors.extend(query.factors());
        self.column_factors.resize((batch.longest() - 1) / BLOCK, 1.0.in_every_lane());
        if !self.column_factors.is_empty() {
            for (lane, candidate) in candidates.enumerate() {
                for (factors, factor) in self.column_factors.iter_mut().zip(candidate.factors()) {
                    factors.0[lane] = factor;
                }
            }
        }
        let query = query.series;
        self.row.clear();
        self.row.resize(batch.longest() + 1, 0.0.in_every_lane());
        self.row[0] = 1.0.in_every_lane();
        self.weights.clear();
        let (band, slope) = (gak.diagonals(), gak.lags.slope());
        let band = band.clipped(query.n_timepoints(), batch.longest());
        if slope > 0.0 {
            let lags = (1..=band.below).rev().chain(0..=band.above + 1);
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
            self.pace.worked((columns.len() + 1) * batch.n_channels(), job)?;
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
        let point = &self.point[..if MANY_CHANNELS { self.point.len() } else { 1 }];
        let cells = &mut self.row[columns.start + 1..=columns.end];
        let points = &batch.points()[columns.start * point.len()..];
        let weights = if TAPERED { &self.weights[first_weight..][..cells.len() + 1] } else { &[] };
        let (first_value, last) = (point[0], cells.len() - 1);
        macro_rules! split {
            ($column:expr) => {{
                let lanes = &points[$column.min(last) * point.len()..][..point.len()];
                let difference = lanes[0].load(simd) - first_value;
                let mut cost = difference * difference;
                for (lanes, &value) in lanes[1..].iter().zip(&point[1..]) {
                    cost = cell::add_channel(lanes.load(simd) - value, cost);
                }
                local.split(cost)
            }};
        }
        let mut value = local.value(split!(0), weight::<S, TAPERED>(simd, weights, 0));
        let mut exponent = split!(1);
        for (column, cell) in cells.iter_mut().enumerate() {
            let up = cell.load(simd);
            // Summed in this order, swapping the two series changes no rounding.
            left = value.mul_add(left + up + diagonal, FLOOR);
            (*cell, diagonal) = (Lanes::of(left), up);
            value = local.value(exponent, weight::<S, TAPERED>(simd, weights, column + 1));
            exponent = split!(column + 2);
        }
        [diagonal, left]
    }
}

#[inline(always)]
fn weight<S: Simd, const TAPERED: bool>(simd: S, weights: &[f64], at: usize) -> Option<f64x8<S>> {
    if TAPERED { Some(f64x8::splat(simd, weights[at])) } else { None }
}
