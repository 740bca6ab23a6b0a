//! The kernel between one query and a [`Batch`], one candidate in each lane, in linear space.
//!
//! The query's time points are the rows. A cell is a chain of twenty dependent operations, so the
//! inner loop moves a stripe of several rows, whose chains overlap. Cells of a stripe that lie
//! outside the band get a weight of zero.
//!
//! The distances' lane sweep is of no use here: it is built around minima and cutoffs, has no place
//! for rescaling between blocks, and does not start on a cell's cost two columns ahead.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};
use tsrust_core::lanes::{Float, Lanes, Vector};
use tsrust_core::{Job, Pace, Series, dispatch, kernel, memory};

use super::lags::Lags;
use super::local::{Exponent, Local};
use super::prefix::{BLOCK, FLOOR, Scaled};
use crate::batch::Batch;
use crate::matrix::LANES;
use crate::{Error, cell};

/// The rows of a full stripe (benchmark `pairwise`). With more, AVX-512 runs out of registers.
const HEIGHT: usize = 6;
/// Finding a batch's extremes pays from this many rows on (benchmark `pairwise`).
const MIN_ROWS_FOR_NEAR: usize = 3 * HEIGHT;

/// How a stripe's local kernels are computed. All three ways give the same bits.
type Mode = u8;
const PLAIN: Mode = 0;
/// With a weight for each diagonal.
const BANDED: Mode = 1;
/// All its points are near all of the batch's, as they mostly are with Cuturi's bandwidth.
const NEAR: Mode = 2;

/// The lane kernel with its scratch space.
#[derive(Debug, Default)]
pub(super) struct LaneGak {
    /// What the cells are multiplied by on entering each block of columns after the first.
    column_factors: Vec<Lanes<f64>>,
    /// The last row, from the column before the first.
    row: Vec<Lanes<f64>>,
    /// The query's values in the stripe, channel after channel.
    stripe: Vec<f64>,
    /// The weight of each diagonal that a stripe can reach, lowest first. Empty without a band.
    weights: Vec<f64>,
    /// The least and greatest value in each channel of the batch, or nothing if unknown.
    extremes: Vec<[f64; 2]>,
    pace: Pace,
}

impl LaneGak {
    /// The last cell in each lane whose series the band can align with `query`, as it must one.
    /// `batch` holds the series of `candidates`.
    #[inline(never)]
    pub fn last_cells<'a>(
        &mut self,
        local: Local,
        query: Scaled<'_>,
        candidates: impl Iterator<Item = Scaled<'a>>,
        batch: &Batch,
        job: &Job<'_>,
    ) -> Result<[f64; LANES], Error> {
        let (n_rows, n_columns) = (query.series.n_timepoints(), batch.longest());
        memory::resize(&mut self.column_factors, (n_columns - 1) / BLOCK, 1.0.in_every_lane())?;
        if !self.column_factors.is_empty() {
            for (lane, candidate) in candidates.enumerate() {
                for (factors, factor) in self.column_factors.iter_mut().zip(candidate.factors()) {
                    factors.0[lane] = factor;
                }
            }
        }
        self.row.clear();
        memory::resize(&mut self.row, n_columns + 1, 0.0.in_every_lane())?;
        self.row[0] = 1.0.in_every_lane();
        memory::resize(&mut self.stripe, HEIGHT * batch.n_channels(), 0.0)?;
        self.weights.clear();
        if local.lags != Lags::All {
            let band = local.lags.diagonals().clipped(n_rows, n_columns);
            let lags = (1..band.below + HEIGHT).rev().chain(0..=band.above + HEIGHT);
            memory::reserve(&mut self.weights, band.count() + 2 * HEIGHT)?;
            self.weights.extend(lags.map(|lag| local.lags.weight(lag)));
        }
        dispatch!(simd => self.sweep(simd, local, query, batch, job))?;
        let mut cells = [0.0; LANES];
        for (lane, &length) in batch.lengths().iter().enumerate() {
            cells[lane] = self.row[length].0[lane];
        }
        Ok(cells)
    }

    #[inline(always)]
    fn sweep<S: Simd>(
        &mut self,
        simd: S,
        local: Local,
        query: Scaled<'_>,
        batch: &Batch,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let (mut factors, query) = (query.factors(), query.series);
        let band = local.lags.diagonals().clipped(query.n_timepoints(), batch.longest());
        self.extremes.clear();
        if local.lags == Lags::All && query.n_timepoints() >= MIN_ROWS_FOR_NEAR {
            self.find_extremes(simd, batch)?;
        }
        // A stripe that is high for its band would lie mostly outside it.
        let (mut row, highest) = (0, (band.count() / 2).max(2));
        while row < query.n_timepoints() {
            let columns = band.columns(row, batch.longest());
            if row > 0
                && row % BLOCK == 0
                && let Some(factor) = factors.next()
            {
                for cell in &mut self.row[columns.start..=columns.end] {
                    *cell = Lanes::of(cell.load(simd) * factor);
                }
            }
            let room = (query.n_timepoints() - row).min(BLOCK - row % BLOCK).min(highest);
            let stripe = Stripe { local, query, batch, first_row: row };
            macro_rules! fill {
                ($rows:expr, $mode:ident) => {
                    kernel!(simd, self.fill::<_, $rows, $mode>(simd, stripe))
                };
            }
            let height = match (room, local.lags) {
                (HEIGHT.., Lags::All) if self.is_near(stripe) => fill!(HEIGHT, NEAR),
                (HEIGHT.., Lags::All) => fill!(HEIGHT, PLAIN),
                (HEIGHT.., _) => fill!(HEIGHT, BANDED),
                (2.., Lags::All) => fill!(2, PLAIN),
                (2.., _) => fill!(2, BANDED),
                (_, Lags::All) => fill!(1, PLAIN),
                (_, _) => fill!(1, BANDED),
            };
            row += height;
            self.pace.worked(height * (columns.len() + 1) * batch.n_channels(), job)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn find_extremes<S: Simd>(&mut self, simd: S, batch: &Batch) -> Result<(), Error> {
        memory::reserve(&mut self.extremes, batch.n_channels())?;
        for channel in 0..batch.n_channels() {
            let mut least = f64x8::splat(simd, f64::INFINITY);
            let mut greatest = -least;
            for point in batch.points().chunks_exact(batch.n_channels()) {
                let values = point[channel].load(simd);
                least = least.min(values);
                // Padding is infinite. No result depends on its cells, whatever they hold.
                greatest = greatest.max(values.when(values.is_finite(), f64::NEG_INFINITY));
            }
            self.extremes.push([least.reduce_min(), greatest.reduce_max()]);
        }
        Ok(())
    }

    /// Whether every cost in a full stripe is sure to be near.
    #[inline(always)]
    fn is_near(&self, Stripe { local, query, first_row, .. }: Stripe<'_>) -> bool {
        let mut bounds = [0.0; HEIGHT];
        for (channel, [least, greatest]) in query.channels().zip(&self.extremes) {
            for (bound, value) in bounds.iter_mut().zip(&channel[first_row..][..HEIGHT]) {
                *bound += (value - least).max(greatest - value).powi(2);
            }
        }
        !self.extremes.is_empty() && bounds.into_iter().all(|bound| local.is_near(bound))
    }

    /// Computes `ROWS` rows, and returns that number.
    #[inline(always)]
    fn fill<S: Simd, const ROWS: usize, const MODE: Mode>(
        &mut self,
        simd: S,
        Stripe { local, query, batch, first_row }: Stripe<'_>,
    ) -> usize {
        let stripe = self.stripe.as_chunks_mut::<ROWS>().0;
        for (values, channel) in stripe.iter_mut().zip(query.channels()) {
            values.copy_from_slice(&channel[first_row..][..ROWS]);
        }
        let band = local.lags.diagonals().clipped(query.n_timepoints(), batch.longest());
        let mut start = band.columns(first_row, batch.longest()).start;
        let end = band.columns(first_row + ROWS - 1, batch.longest()).end;
        let zero = f64x8::splat(simd, 0.0);
        let corner = std::mem::replace(&mut self.row[start], Lanes::of(zero)).load(simd);
        let mut behind = Column { above: corner, cells: [zero; ROWS] };
        while start < end {
            if start > 0 && start % BLOCK == 0 {
                let factor = self.column_factors[start / BLOCK - 1].load(simd);
                behind.above *= factor;
                for cell in &mut behind.cells {
                    *cell *= factor;
                }
            }
            let columns = start..end.min((start / BLOCK + 1) * BLOCK);
            let lowest_diagonal = start + band.below - first_row + HEIGHT - ROWS;
            start = columns.end;
            behind = self.advance::<S, ROWS, MODE>(local, batch, columns, lowest_diagonal, behind);
        }
        ROWS
    }

    /// Moves a stripe across `columns`, from the column `behind` them, and returns the last.
    #[inline(always)]
    fn advance<S: Simd, const ROWS: usize, const MODE: Mode>(
        &mut self,
        local: Local,
        batch: &Batch,
        columns: Range<usize>,
        lowest_diagonal: usize,
        mut behind: Column<S, ROWS>,
    ) -> Column<S, ROWS> {
        let (simd, n_channels) = (behind.above.simd, batch.n_channels());
        let stripe = &self.stripe.as_chunks::<ROWS>().0[..n_channels];
        let cells = &mut self.row[columns.start + 1..=columns.end];
        let (points, last) = (&batch.points()[columns.start * n_channels..], cells.len() - 1);
        macro_rules! split {
            ($column:expr) => {
                split::<S, ROWS, MODE>(
                    simd,
                    local,
                    stripe,
                    &points[last.min($column) * n_channels..],
                )
            };
        }
        macro_rules! values {
            ($exponents:expr, $column:expr) => {{
                let weights =
                    if MODE == BANDED { &self.weights[lowest_diagonal + $column..] } else { &[] };
                values::<S, ROWS, MODE>(simd, local, $exponents, weights)
            }};
        }
        // Each turn works on three columns, each at another stage.
        let (mut values, mut exponents) = (values!(split!(0), 0), split!(1));
        for (column, cell) in cells.iter_mut().enumerate() {
            let mut up = cell.load(simd);
            let mut diagonal = std::mem::replace(&mut behind.above, up);
            for (left, value) in behind.cells.iter_mut().zip(values) {
                // Summed in this order, swapping the two series changes no rounding.
                up = value.mul_add(*left + up + diagonal, FLOOR);
                diagonal = std::mem::replace(left, up);
            }
            *cell = Lanes::of(up);
            values = values!(exponents, column + 1);
            exponents = split!(column + 2);
        }
        behind
    }
}

/// The rows from `first_row` on, of the matrices between a query and a batch.
#[derive(Clone, Copy)]
struct Stripe<'a> {
    local: Local,
    query: Series<'a>,
    batch: &'a Batch,
    first_row: usize,
}

/// A stripe's cells in one column, and the cell above them.
struct Column<S: Simd, const ROWS: usize> {
    above: f64x8<S>,
    cells: [f64x8<S>; ROWS],
}

/// The first half of the local kernels between a stripe and the first time point of `points`.
#[inline(always)]
fn split<S: Simd, const ROWS: usize, const MODE: Mode>(
    simd: S,
    local: Local,
    stripe: &[[f64; ROWS]],
    points: &[Lanes<f64>],
) -> [Exponent<f64x8<S>>; ROWS] {
    let points = &points[..stripe.len()];
    let mut costs = [points[0].load(simd); ROWS];
    for (cost, value) in costs.iter_mut().zip(stripe[0]) {
        *cost = (*cost - value).square();
    }
    for (lanes, values) in points[1..].iter().zip(&stripe[1..]) {
        for (cost, &value) in costs.iter_mut().zip(values) {
            *cost = cell::add_channel(lanes.load(simd) - value, *cost);
        }
    }
    let mut exponents = [local.split(costs[0]); ROWS];
    for (exponent, cost) in exponents.iter_mut().zip(costs) {
        *exponent = if MODE == NEAR { local.split_near(cost) } else { local.split(cost) };
    }
    exponents
}

/// The local kernels of a stripe's column. `weights` starts with that of the last row.
#[inline(always)]
fn values<S: Simd, const ROWS: usize, const MODE: Mode>(
    simd: S,
    local: Local,
    exponents: [Exponent<f64x8<S>>; ROWS],
    weights: &[f64],
) -> [f64x8<S>; ROWS] {
    let mut values = [f64x8::splat(simd, 0.0); ROWS];
    for (row, (value, exponent)) in values.iter_mut().zip(exponents).enumerate() {
        let weight =
            if MODE == BANDED { Some(f64x8::splat(simd, weights[ROWS - 1 - row])) } else { None };
        *value = local.value(exponent, weight);
    }
    values
}
