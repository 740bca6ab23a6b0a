//! An elastic distance as a recurrence over stripes.

use std::marker::PhantomData;

use fearless_simd::{f64x4, prelude::*};
use tsrust_core::{Job, Series, dispatch, memory};

use crate::cell::Gap;
use crate::metric::{Elastic, Terms, constant, step_to, with_metric};
use crate::stripes::{Block, Cells, MAX_HEIGHT, Recurrence, Stripes};
use crate::{Diagonals, Error, Metric};

/// The stripes of a pair, with the terms that its metric has for each row, column and diagonal.
#[derive(Debug, Default)]
pub(super) struct Aligner {
    pub stripes: Stripes<1>,
    tables: Tables,
}

/// Each table is in the order of a stripe's lanes, and padded for its overhang.
#[derive(Debug, Default)]
struct Tables {
    /// Last row first.
    row_steps: Vec<f64>,
    column_steps: Vec<f64>,
    /// Every second diagonal from the lowest, and then the others.
    lag_terms: Vec<f64>,
    /// How many diagonals of those lie below the main one.
    below: usize,
}

impl Tables {
    /// The terms of the cells from `row` upwards, and from `padded_column` to the right.
    #[inline(always)]
    fn fill<S: Simd, V: SimdFloat<S, Element = f64>, M: Elastic>(
        &self,
        terms: &mut Terms<V>,
        row: usize,
        padded_column: usize,
    ) {
        let simd = terms.parameter.token();
        if M::STEPS {
            let first = self.row_steps.len() - 1 - MAX_HEIGHT - row;
            terms.steps = [
                V::from_slice(simd, &self.row_steps[first..][..V::LEN]),
                V::from_slice(simd, &self.column_steps[padded_column..][..V::LEN]),
            ];
        }
        if M::LAGS {
            let diagonal = self.below + padded_column - MAX_HEIGHT - row;
            let first = diagonal % 2 * (self.lag_terms.len() / 2) + diagonal / 2;
            terms.lag = V::from_slice(simd, &self.lag_terms[first..][..V::LEN]);
        }
    }

    fn prepare<M: Elastic>(
        &mut self,
        metric: &M,
        [x, y]: [Series<'_>; 2],
        band: Diagonals,
    ) -> Result<(), Error> {
        if const { M::STEPS } {
            fill_steps(metric, x, &mut self.row_steps)?;
            fill_steps(metric, y, &mut self.column_steps)?;
            self.row_steps.reverse();
        }
        if const { M::LAGS } {
            let (n_rows, n_columns) = (x.n_timepoints(), y.n_timepoints());
            let (band, longest) = (band.clipped(n_rows, n_columns), n_rows.max(n_columns));
            self.below = band.below + 2 * MAX_HEIGHT;
            let half = band.count() / 2 + 3 * MAX_HEIGHT;
            self.lag_terms.clear();
            memory::resize(&mut self.lag_terms, 2 * half, 1.0)?;
            for lag in 0..=band.below.max(band.above) {
                let term = metric.lag_term(lag, longest - usize::from(M::DROPS));
                for diagonal in [self.below - lag.min(self.below), self.below + lag] {
                    if diagonal < 2 * half {
                        self.lag_terms[diagonal % 2 * half + diagonal / 2] = term;
                    }
                }
            }
        }
        Ok(())
    }
}

/// One point at a time, though in a vector: that rounds as the lane kernel does.
fn fill_steps<M: Elastic>(metric: &M, x: Series<'_>, steps: &mut Vec<f64>) -> Result<(), Error> {
    let (values, length) = (x.values(), x.n_timepoints());
    memory::resize(steps, length + 2 * MAX_HEIGHT, 0.0)?;
    dispatch!(simd => for (time, slot) in steps[MAX_HEIGHT..][..length].iter_mut().enumerate() {
        *slot = step_to(
            simd,
            metric,
            x.n_channels(),
            #[inline(always)]
            |channel, back| f64x4::splat(simd, values[channel * length + time.saturating_sub(back)]),
        )[0];
    });
    Ok(())
}

impl Aligner {
    /// Makes `x` the rows and `y` the columns, and stands above the first row.
    pub fn start(
        &mut self,
        metric: &Metric,
        [x, y]: [Series<'_>; 2],
        band: Diagonals,
    ) -> Result<(), Error> {
        self.stripes.start::<Cheapest<'_, crate::metric::Dtw>>(y)?;
        with_metric!(metric, metric => self.tables.prepare(metric, [x, y], band))
    }

    /// Computes a block and returns its last cell. `record` gets the cells, if it has any room.
    pub fn sweep(
        &mut self,
        metric: &Metric,
        x: Series<'_>,
        block: &Block,
        record: &mut [f64],
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        with_metric!(metric, metric => self.sweep_under(metric, x, block, record, job))
    }

    #[inline(never)]
    fn sweep_under<M: Elastic>(
        &mut self,
        metric: &M,
        x: Series<'_>,
        block: &Block,
        record: &mut [f64],
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        dispatch!(simd => self.sweep_with(simd, metric, x, block, record, job))
    }

    #[inline(always)]
    fn sweep_with<S: Simd, M: Elastic>(
        &mut self,
        simd: S,
        metric: &M,
        x: Series<'_>,
        block: &Block,
        record: &mut [f64],
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        let (tables, parameter) = (&self.tables, metric.parameter());
        let mut recurrence = Cheapest::<M> { tables, parameter, record, metric: PhantomData };
        Ok(self.stripes.sweep::<S, S::f64s, _, VECTORS>(simd, &mut recurrence, x, block, job)?[0])
    }

    /// What a cell would be if only its diagonal, upper or left predecessor led to it, or numbers
    /// that are ordered as those are.
    #[inline]
    pub fn ways_in(
        &self,
        metric: &Metric,
        pair: [Series<'_>; 2],
        cell: [usize; 2],
        predecessors: [f64; 3],
    ) -> [f64; 3] {
        match metric {
            // Every way in costs the same.
            Metric::Dtw(_) | Metric::Wdtw(_) => predecessors,
            _ => with_metric!(metric, one => self.ways_under(one, pair, cell, predecessors)),
        }
    }

    #[inline(never)]
    fn ways_under<M: Elastic>(
        &self,
        metric: &M,
        [x, y]: [Series<'_>; 2],
        [row, column]: [usize; 2],
        predecessors: [f64; 3],
    ) -> [f64; 3] {
        let value = |series: Series<'_>, channel, time: usize, back| {
            time.checked_sub(back).map_or(0.0, |time| series.channel(channel)[time])
        };
        dispatch!(simd => {
            let mut gaps = [Gap::Difference(f64x4::splat(simd, 0.0)); 2];
            for (back, gap) in gaps.iter_mut().enumerate().take(1 + usize::from(M::LOOKS_BACK)) {
                *gap = Gap::over(
                    x.n_channels(),
                    #[inline(always)]
                    |c| f64x4::splat(simd, value(x, c, row, back) - value(y, c, column, back)),
                );
            }
            let mut terms = Terms::plain(gaps[0], constant(simd, metric.parameter()));
            terms.previous_gap = gaps[1];
            self.tables.fill::<_, _, M>(&mut terms, row, MAX_HEIGHT + column);
            let mut ways = predecessors;
            for (way, total) in ways.iter_mut().enumerate() {
                let mut only = [f64x4::splat(simd, f64::INFINITY); 3];
                only[way] = f64x4::splat(simd, *total);
                *total = M::cell(terms, only)[0];
            }
            ways
        })
    }
}

/// Vectors in a stripe. Fewer wait for each other, and more do not fit in 16 registers (benchmark
/// `pairwise`).
const VECTORS: usize = 4;

/// The rows in a stripe, with the instruction set in use.
pub(super) fn stripe_height() -> usize {
    fn height<S: Simd>(_: S) -> usize {
        VECTORS * S::f64s::LEN
    }
    dispatch!(simd => height(simd))
}

/// The cost of the cheapest path to each cell.
struct Cheapest<'a, M> {
    tables: &'a Tables,
    parameter: f64,
    record: &'a mut [f64],
    metric: PhantomData<M>,
}

impl<M: Elastic> Recurrence<1> for Cheapest<'_, M> {
    const ORIGIN: [f64; 1] = [0.0];
    const OUTSIDE: [f64; 1] = [f64::INFINITY];
    const LOOKS_BACK: bool = M::LOOKS_BACK;
    const ONE_CHANNEL: bool = M::BY_CHANNEL;

    #[inline(always)]
    fn cell<S: Simd, V: SimdFloat<S, Element = f64>>(
        &self,
        at: Cells<V>,
        [[diagonal], [up], [left]]: [[V; 1]; 3],
    ) -> [V; 1] {
        let mut terms = Terms::plain(at.gap, V::splat(up.token(), self.parameter));
        terms.previous_gap = at.previous_gap;
        self.tables.fill::<S, V, M>(&mut terms, at.row, at.padded_column);
        [M::cell(terms, [diagonal, up, left])]
    }

    #[inline(always)]
    fn record(&mut self, cells: &[f64]) {
        if let Some(room) = self.record.split_off_mut(..cells.len()) {
            room.copy_from_slice(cells);
        }
    }
}
