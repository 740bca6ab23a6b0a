//! The DTW recurrence for one query and a batch, a strip of rows at a time.
//!
//! ```text
//! for each strip of ROWS rows:
//!     for each column that the row above leaves alive, and on while the strip is alive:
//!         advance every row of the strip by one cell, in registers
//!     store the strip's last row, and trim its dead cells from both ends
//! ```
//!
//! A cell is dead when, with the least that the remaining columns can cost, it is over the limit
//! in every lane: no path through it matters (Herrmann and Webb, 2021). Outside the live columns
//! the stored row is infinite. The first strip is the short one, and its missing rows lie above
//! the matrix.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdMask};

use super::Pace;
use super::costs::Costs;
use super::walls::Walls;
use crate::Error;
use crate::batch::{Float, Lanes};

/// Padding around rows and tables, enough for the overhang of the tallest strip.
pub(super) const MARGIN: usize = 12;
/// Columns between two looks at whether a strip is still alive.
const COLUMNS_PER_LOOK: usize = 4;

/// One run of the recurrence.
pub(super) struct Sweep<'a, T: Float> {
    pub n_rows: usize,
    pub n_columns: usize,
    pub walls: &'a Walls<T>,
    /// The last row computed, with [`MARGIN`] cells on either side. It starts infinite.
    pub row: &'a mut [Lanes<T>],
    /// Totals above this may come out too large.
    pub limit: Lanes<T>,
    /// For each column, a lower bound on the cost of the columns after it. It may be empty.
    pub remaining: &'a [Lanes<T>],
}

/// The cells at which the rows of a strip stand.
struct Front<V, const ROWS: usize> {
    cells: [V; ROWS],
    /// The lesser of each cell and the one above it: two predecessors of the row's next cell.
    behind: [V; ROWS],
}

impl<T: Float> Sweep<'_, T> {
    /// Leaves the last row of the matrix in `row`.
    #[inline(always)]
    pub fn run<S: Simd, C: Costs<S, T, ROWS>, const ROWS: usize>(
        mut self,
        simd: S,
        mut costs: C,
        pace: &mut Pace<'_>,
    ) -> Result<(), Error> {
        let infinity = T::Vector::splat(simd, T::INFINITY);
        let lag = (ROWS - 1) * C::LAG;
        let mut live = 0..0;
        let mut bottom = (self.n_rows - 1) % ROWS;
        while bottom < self.n_rows {
            let mut rows = [0; ROWS];
            let mut front = Front { cells: [infinity; ROWS], behind: [infinity; ROWS] };
            for (index, row) in rows.iter_mut().enumerate() {
                *row = (bottom + index).saturating_sub(ROWS - 1);
                if bottom + index == ROWS - 1 {
                    front.behind[index] = T::Vector::splat(simd, T::default());
                }
            }
            costs.start_strip(simd, rows);
            let start = if bottom < ROWS {
                (ROWS - 1 - bottom) * C::LAG
            } else {
                let start = live.start.max(rows[0].saturating_sub(self.walls.any.below));
                let corner = &mut self.row[MARGIN + start - 1];
                front.behind[0] = std::mem::replace(corner, Lanes::of(infinity)).load(simd);
                start
            };
            let last = self.walls.any.columns(bottom, self.n_columns).end + lag;
            let mut columns = start..last.min(live.end + ROWS + lag + 1);
            loop {
                self.advance(simd, &costs, &mut front, bottom, columns.clone());
                if columns.end == last || !self.is_alive(simd, least(front.behind), columns.end - 1)
                {
                    break;
                }
                columns = columns.end..last.min(columns.end + COLUMNS_PER_LOOK);
            }
            pace.add((columns.end - start) * ROWS * costs.n_channels())?;
            live = self.trim(simd, start.saturating_sub(lag)..columns.end - lag);
            if live.is_empty() {
                break;
            }
            bottom += ROWS;
        }
        Ok(())
    }

    /// Moves the strip that ends in row `bottom` on, while its first row crosses `columns`.
    #[inline(always)]
    fn advance<S: Simd, C: Costs<S, T, ROWS>, const ROWS: usize>(
        &mut self,
        simd: S,
        costs: &C,
        front: &mut Front<T::Vector<S>, ROWS>,
        bottom: usize,
        columns: Range<usize>,
    ) {
        let Walls { table, any, all, .. } = self.walls;
        let lag = (ROWS - 1) * C::LAG;
        let open_start = (bottom + lag).saturating_sub(all.below);
        let open_end = (bottom + all.above + 2).saturating_sub(ROWS).min(columns.end);
        let mut column = columns.start;
        while column < columns.end {
            if (open_start..open_end).contains(&column) {
                for column in column..open_end {
                    self.step(simd, costs, front, column, None);
                }
                column = open_end;
            } else {
                let lowest = MARGIN + any.below + column - lag - bottom;
                self.step(simd, costs, front, column, Some(&table[lowest..][..lag + ROWS]));
                column += 1;
            }
        }
    }

    /// Computes one cell in each row. `walls` runs from the last row's diagonal to the first's.
    #[inline(always)]
    fn step<S: Simd, C: Costs<S, T, ROWS>, const ROWS: usize>(
        &mut self,
        simd: S,
        costs: &C,
        front: &mut Front<T::Vector<S>, ROWS>,
        column: usize,
        walls: Option<&[Lanes<T>]>,
    ) {
        let lag = (ROWS - 1) * C::LAG;
        let stored = &mut self.row[MARGIN - lag + column..][..=lag];
        let terms = costs.terms(simd, column);
        let mut above = stored[lag].load(simd);
        for (row, term) in terms.into_iter().enumerate() {
            let mut cell = C::cell(term, above.min(front.behind[row]));
            if let Some(walls) = walls {
                cell = cell.max(walls[(ROWS - 1 - row) * (1 + C::LAG)].load(simd));
            }
            front.behind[row] = above.min(cell);
            above = if C::LAG == 0 { cell } else { front.cells[row] };
            front.cells[row] = cell;
        }
        stored[0] = Lanes::of(front.cells[ROWS - 1]);
    }

    /// Makes the dead cells at both ends of `columns` infinite, and returns the rest.
    #[inline(always)]
    fn trim<S: Simd>(&mut self, simd: S, mut columns: Range<usize>) -> Range<usize> {
        while !columns.is_empty() && self.clear_if_dead(simd, columns.start) {
            columns.start += 1;
        }
        while !columns.is_empty() && self.clear_if_dead(simd, columns.end - 1) {
            columns.end -= 1;
        }
        columns
    }

    #[inline(always)]
    fn clear_if_dead<S: Simd>(&mut self, simd: S, column: usize) -> bool {
        let is_dead = !self.is_alive(simd, self.row[MARGIN + column].load(simd), column);
        if is_dead {
            self.row[MARGIN + column] = T::INFINITY.in_every_lane();
        }
        is_dead
    }

    #[inline(always)]
    fn is_alive<S: Simd>(&self, simd: S, mut cell: T::Vector<S>, column: usize) -> bool {
        if let Some(remaining) = self.remaining.get(column) {
            cell += remaining.load(simd);
        }
        cell.simd_le(self.limit.load(simd)).any_true()
    }
}

#[inline(always)]
fn least<S: Simd, V: SimdBase<S>, const ROWS: usize>(vectors: [V; ROWS]) -> V {
    let mut least = vectors[0];
    for &vector in &vectors[1..] {
        least = least.min(vector);
    }
    least
}
