//! The DTW recurrence for one query and a batch, a strip of rows at a time.
//!
//! ```text
//! for each strip of ROWS rows:
//!     for each column that the row above leaves alive, and on while the strip is alive:
//!         advance every row of the strip by one cell, in registers
//!     store the strip's last row, and trim its dead cells from both ends
//! ```
//!
//! A cell is dead when it is over the limit in every lane. Costs never fall along a path, so
//! nothing that follows from it matters (Herrmann and Webb, 2021). Outside the live columns the
//! stored row is infinite. The first strip is the short one: its missing rows lie above the matrix.

use std::cell::Cell;
use std::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdMask};
use tsrust_core::lanes::{Float, Lanes};
use tsrust_core::{Job, Pace};

use super::band_mask::BandMask;
use super::comparison::{Comparison, MARGIN};
use super::costs::Costs;
use crate::batch::Batch;
use crate::{Error, cell};

/// Columns between two looks at whether a strip is still alive.
const COLUMNS_PER_LOOK: usize = 4;

/// The scratch space of the recurrence.
#[derive(Debug, Default)]
pub(super) struct Sweep<T: Float> {
    /// The last row computed, with [`MARGIN`] cells on either side.
    row: Vec<Lanes<T>>,
    mask: BandMask<T>,
    pub pace: Pace,
}

/// The cells at which the rows of a strip stand.
struct Front<S: Simd, T: Float, const ROWS: usize> {
    cells: [T::Vector<S>; ROWS],
    /// The lesser of each cell and the one above it: two predecessors of the row's next cell.
    behind: [T::Vector<S>; ROWS],
}

impl<S: Simd, T: Float, const ROWS: usize> Front<S, T, ROWS> {
    /// Computes one cell in each row. `stored` and `mask` run from the last row's column, and
    /// diagonal, to the first row's.
    #[inline(always)]
    fn step<C: Costs<S, T, ROWS>>(
        &mut self,
        simd: S,
        costs: &C,
        points: &[Lanes<T>],
        stored: &[Cell<Lanes<T>>],
        mask: Option<&[Lanes<T>]>,
    ) {
        let terms = costs.terms(simd, points);
        for turn in 0..ROWS {
            // A lagging row needs the cell above from the step before, so it goes first.
            let row = if C::LAG == 0 { turn } else { ROWS - 1 - turn };
            let above = match row {
                0 => stored[(ROWS - 1) * C::LAG].get().load(simd),
                _ => self.cells[row - 1],
            };
            let mut cell = C::cell(terms[row], above.min(self.behind[row]));
            if let Some(mask) = mask {
                cell = cell.max(mask[(ROWS - 1 - row) * (1 + C::LAG)].load(simd));
            }
            (self.cells[row], self.behind[row]) = (cell, above.min(cell));
        }
        stored[0].set(Lanes::of(self.cells[ROWS - 1]));
    }
}

impl<T: Float> Sweep<T> {
    /// Computes the matrix, down to its last row or until nothing is alive.
    #[inline(always)]
    pub fn run<S: Simd, C: Costs<S, T, ROWS>, const ROWS: usize>(
        &mut self,
        simd: S,
        comparison: &Comparison<'_, T>,
        mut costs: C,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let (n_rows, n_columns) = (comparison.n_rows(), comparison.batch.longest());
        self.mask.prepare(simd, comparison.band, n_rows, comparison.batch.lengths());
        self.row.clear();
        self.row.resize(n_columns + 2 * MARGIN, T::INFINITY.in_every_lane());
        let (lag, limit) = ((ROWS - 1) * C::LAG, &comparison.limit);
        let (mut bottom, mut live) = ((n_rows - 1) % ROWS, 0..0);
        while bottom < n_rows {
            costs.start_strip(simd, bottom);
            let (mut front, start) = self.enter::<S, C, ROWS>(simd, bottom, live.start);
            let last = self.mask.any.columns(bottom, n_columns).end + lag;
            let mut columns = start..last.min(live.end + ROWS + lag + 1);
            loop {
                self.advance(simd, &costs, &mut front, bottom, columns.clone());
                if columns.end == last || !is_alive(simd, cell::least(front.behind), limit) {
                    break;
                }
                columns = columns.end..last.min(columns.end + COLUMNS_PER_LOOK);
            }
            self.pace.worked((columns.end - start) * ROWS * comparison.channels.len(), job)?;
            live = self.trim(simd, start.saturating_sub(lag)..columns.end - lag, limit);
            if live.is_empty() {
                break;
            }
            bottom += ROWS;
        }
        Ok(())
    }

    /// Each lane's last cell, after a run on `batch`. Unused lanes are infinite.
    pub fn last_cells(&self, batch: &Batch<T>) -> Lanes<T> {
        let mut cells = self.row[MARGIN + batch.longest() - 1];
        if batch.shortest() < batch.longest() {
            for (lane, length) in batch.lengths().iter().enumerate() {
                cells.0.as_mut()[lane] = self.row[MARGIN + length - 1].0.as_ref()[lane];
            }
        }
        cells
    }

    /// The strip that ends in row `bottom` before its first step, and the column of that step.
    #[inline(always)]
    fn enter<S: Simd, C: Costs<S, T, ROWS>, const ROWS: usize>(
        &mut self,
        simd: S,
        bottom: usize,
        first_live: usize,
    ) -> (Front<S, T, ROWS>, usize) {
        let infinity = T::Vector::splat(simd, T::INFINITY);
        let mut front = Front { cells: [infinity; ROWS], behind: [infinity; ROWS] };
        if bottom < ROWS {
            let n_missing = ROWS - 1 - bottom;
            for (row, behind) in front.behind.iter_mut().enumerate() {
                *behind = T::Vector::splat(
                    simd,
                    if row == n_missing { T::default() } else { T::INFINITY },
                );
            }
            return (front, n_missing * C::LAG);
        }
        let start = first_live.max((bottom + 1 - ROWS).saturating_sub(self.mask.any.below));
        let corner = std::mem::replace(&mut self.row[MARGIN + start - 1], Lanes::of(infinity));
        front.behind[0] = corner.load(simd);
        (front, start)
    }

    /// Moves the strip that ends in row `bottom` on, while its first row crosses `columns`.
    #[inline(always)]
    fn advance<S: Simd, C: Costs<S, T, ROWS>, const ROWS: usize>(
        &mut self,
        simd: S,
        costs: &C,
        front: &mut Front<S, T, ROWS>,
        bottom: usize,
        columns: Range<usize>,
    ) {
        let BandMask { table, any, all, .. } = &self.mask;
        let lag = (ROWS - 1) * C::LAG;
        let open_start = (bottom + lag).saturating_sub(all.below);
        let open_end = (bottom + all.above + 2).saturating_sub(ROWS).min(columns.end);
        let row = Cell::from_mut(&mut self.row[MARGIN - lag..]).as_slice_of_cells();
        let mut start = columns.start;
        while start < columns.end {
            let is_open = (open_start..open_end).contains(&start);
            let is_before = start < open_start && open_start < open_end;
            let end = if is_open {
                open_end
            } else if is_before {
                open_start
            } else {
                columns.end
            };
            let steps = row[start..end + lag].windows(lag + 1).zip(costs.columns(start..end));
            if is_open {
                for (stored, points) in steps {
                    front.step(simd, costs, points, stored, None);
                }
            } else {
                let mask = table[MARGIN + any.below + start - lag - bottom..].windows(lag + ROWS);
                for ((stored, points), mask) in steps.zip(mask) {
                    front.step(simd, costs, points, stored, Some(mask));
                }
            }
            start = end;
        }
    }

    /// Makes the dead cells at both ends of `columns` infinite, and returns the rest.
    #[inline(always)]
    fn trim<S: Simd>(&mut self, simd: S, columns: Range<usize>, limit: &Lanes<T>) -> Range<usize> {
        let Range { mut start, mut end } = columns;
        let cells = &mut self.row[MARGIN..][..end];
        while start < end && !is_alive(simd, cells[start].load(simd), limit) {
            cells[start] = T::INFINITY.in_every_lane();
            start += 1;
        }
        while start < end && !is_alive(simd, cells[end - 1].load(simd), limit) {
            cells[end - 1] = T::INFINITY.in_every_lane();
            end -= 1;
        }
        start..end
    }
}

#[inline(always)]
fn is_alive<S: Simd, T: Float>(simd: S, cell: T::Vector<S>, limit: &Lanes<T>) -> bool {
    cell.simd_le(limit.load(simd)).any_true()
}
