//! The recurrence for one query and a batch, a strip of rows at a time.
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
use tsrust_core::{Job, Pace, memory};

use super::comparison::{Comparison, MARGIN};
use super::gaps::{Gaps, Sides};
use super::tables::{BandMask, LagTerms};
use crate::metric::{Elastic, Terms, constant};
use crate::{Error, cell};

/// Columns between two looks at whether a strip is still alive.
const COLUMNS_PER_LOOK: usize = 4;

/// The scratch space of the recurrence.
#[derive(Debug, Default)]
pub(super) struct Sweep<T: Float> {
    /// The last row computed, with [`MARGIN`] cells on either side.
    row: Vec<Lanes<T>>,
    mask: BandMask<T>,
    lag_terms: LagTerms<T>,
    pub pace: Pace,
}

/// A strip of rows on its way across the matrix.
struct Strip<'a, S: Simd, T: Float, G, const ROWS: usize> {
    /// The last row.
    bottom: usize,
    /// The cells at which the rows stand, and the cells above those.
    cells: [T::Vector<S>; ROWS],
    above: [T::Vector<S>; ROWS],
    gaps: G,
    previous_gaps: G,
    row_steps: [T::Vector<S>; ROWS],
    column_steps: &'a [Lanes<T>],
    parameter: T::Vector<S>,
}

/// What a strip reads in one step. Each slice runs from its last row's entry to its first row's.
struct Step<'a, T: Float> {
    /// The column of the first row.
    column: usize,
    points: &'a [Lanes<T>],
    stored: &'a [Cell<Lanes<T>>],
    mask: Option<&'a [Lanes<T>]>,
    lag_terms: &'a [Lanes<T>],
}

impl<T: Float> Sweep<T> {
    /// Computes the matrix until nothing is alive, and returns each lane's last cell.
    #[inline(always)]
    pub fn run<'a, S: Simd, M: Elastic, G: Gaps<'a, S, T, ROWS>, const ROWS: usize>(
        &mut self,
        simd: S,
        metric: &M,
        comparison: &Comparison<'_, T>,
        sides: Sides<'a, T>,
        job: &Job<'_>,
    ) -> Result<Lanes<T>, Error> {
        let (batch, border) = (comparison.batch, usize::from(M::DROPS));
        let (n_rows, n_columns) = (border + comparison.n_rows(), border + batch.longest());
        self.mask.prepare(simd, comparison, border)?;
        let Self { row, mask, lag_terms, pace } = self;
        let lag_terms = if M::LAGS { lag_terms.of(metric, comparison, mask.any)? } else { &[] };
        row.clear();
        memory::resize(row, n_columns + 2 * MARGIN, T::INFINITY.in_every_lane())?;
        let (row, infinity) = (&mut row[..], T::Vector::splat(simd, T::INFINITY));
        let (lag, limit) = ((ROWS - 1) * G::LAG, &comparison.limit);
        let (mut bottom, mut live) = ((n_rows - 1) % ROWS, 0..0);
        while bottom < n_rows {
            let mut strip = Strip {
                bottom,
                cells: [infinity; ROWS],
                above: [infinity; ROWS],
                gaps: G::new(simd, &sides, bottom, 0),
                previous_gaps: G::new(simd, &sides, bottom, usize::from(M::LOOKS_BACK)),
                row_steps: sides.row_steps(simd, metric, bottom),
                column_steps: sides.column_steps,
                parameter: constant(simd, metric.parameter()),
            };
            let first_in_band = (bottom + 1).saturating_sub(ROWS + mask.any.below);
            let start = strip.enter(simd, row, live.start.max(first_in_band));
            let last = mask.any.columns(bottom, n_columns).end + lag;
            let mut columns = start..last.min(live.end + ROWS + lag + 1);
            loop {
                strip.advance::<M>(simd, row, mask, lag_terms, columns.clone());
                let least = || cell::least(strip.cells).min(cell::least(strip.above));
                if columns.end == last || !is_alive(simd, least(), limit) {
                    break;
                }
                columns = columns.end..last.min(columns.end + COLUMNS_PER_LOOK);
            }
            pace.worked((columns.end - start) * ROWS * sides.n_channels, job)?;
            live = trim(simd, row, start.saturating_sub(lag)..columns.end - lag, limit);
            if live.is_empty() {
                break;
            }
            bottom += ROWS;
        }
        Ok(batch.at_ends(|time| &row[MARGIN + border + time]))
    }
}

impl<'a, S: Simd, T: Float, G: Gaps<'a, S, T, ROWS>, const ROWS: usize> Strip<'a, S, T, G, ROWS> {
    /// Stands before column `start`, or before the first cell of all. Returns the first step.
    #[inline(always)]
    fn enter(&mut self, simd: S, row: &mut [Lanes<T>], start: usize) -> usize {
        if self.bottom < ROWS {
            let n_missing = ROWS - 1 - self.bottom;
            for (row, above) in self.above.iter_mut().enumerate() {
                *above = constant(simd, if row == n_missing { 0.0 } else { f64::INFINITY });
            }
            return n_missing * G::LAG;
        }
        let corner = std::mem::replace(&mut row[MARGIN + start - 1], T::INFINITY.in_every_lane());
        self.above[0] = corner.load(simd);
        start
    }

    /// Moves on while the first row crosses `columns`. Only steps near the band's edge test it.
    #[inline(always)]
    fn advance<M: Elastic>(
        &mut self,
        simd: S,
        row: &mut [Lanes<T>],
        BandMask { table, any, all, .. }: &BandMask<T>,
        lag_terms: &[Lanes<T>],
        columns: Range<usize>,
    ) {
        let (bottom, lag) = (self.bottom, (ROWS - 1) * G::LAG);
        let open_start = (bottom + lag).saturating_sub(all.below);
        let open_end = (bottom + all.above + 2).saturating_sub(ROWS).min(columns.end);
        let row = Cell::from_mut(&mut row[MARGIN - lag..]).as_slice_of_cells();
        let mut start = columns.start;
        while start < columns.end {
            // Beside steps and several channels the mask is cheap, and one loop compiles sooner.
            let has_open_loop = G::LAG == 1 || !M::STEPS;
            let is_open = has_open_loop && (open_start..open_end).contains(&start);
            let is_before = has_open_loop && start < open_start && open_start < open_end;
            let end = if is_open {
                open_end
            } else if is_before {
                open_start
            } else {
                columns.end
            };
            let diagonal = MARGIN + any.below + start - lag - bottom;
            let stored = row[start..end + lag].windows(lag + 1);
            let steps = stored.zip(self.gaps.columns(start..end)).zip(0..end - start);
            let step = |((stored, points), index), mask| {
                let lag_terms =
                    if M::LAGS { &lag_terms[diagonal + index..][..lag + ROWS] } else { &[] };
                Step { column: start + index, points, stored, mask, lag_terms }
            };
            if const { G::LAG == 1 || !M::STEPS } && is_open {
                for read in steps {
                    self.step::<M>(simd, step(read, None));
                }
            } else {
                for (read, mask) in steps.zip(table[diagonal..].windows(lag + ROWS)) {
                    self.step::<M>(simd, step(read, Some(mask)));
                }
            }
            start = end;
        }
    }

    /// Computes one cell in each row.
    #[inline(always)]
    fn step<M: Elastic>(&mut self, simd: S, at: Step<'_, T>) {
        let (gaps, lag) = (self.gaps.gaps(simd, at.points), (ROWS - 1) * G::LAG);
        let mut previous_gaps = gaps;
        if M::LOOKS_BACK
            && let Some(points) = self.previous_gaps.columns(at.column..at.column + 1).next()
        {
            previous_gaps = self.previous_gaps.gaps(simd, points);
        }
        let column_steps =
            if M::STEPS { &self.column_steps[MARGIN + at.column - lag..][..=lag] } else { &[] };
        for turn in 0..ROWS {
            // A lagging row needs the cell above from the step before, so it goes first.
            let row = if G::LAG == 0 { turn } else { ROWS - 1 - turn };
            let (column, diagonal) = ((ROWS - 1 - row) * G::LAG, (ROWS - 1 - row) * (1 + G::LAG));
            let mut terms = Terms::plain(gaps[row], self.parameter);
            terms.previous_gap = previous_gaps[row];
            if M::STEPS {
                terms.steps = [self.row_steps[row], column_steps[column].load(simd)];
            }
            if M::LAGS {
                terms.lag = at.lag_terms[diagonal].load(simd);
            }
            let up = if row == 0 { at.stored[lag].get().load(simd) } else { self.cells[row - 1] };
            let mut cell = M::cell(terms, [self.above[row], up, self.cells[row]]);
            if let Some(mask) = at.mask {
                cell = cell.max(mask[diagonal].load(simd));
            }
            (self.cells[row], self.above[row]) = (cell, up);
        }
        at.stored[0].set(Lanes::of(self.cells[ROWS - 1]));
    }
}

/// Makes the dead cells at both ends of `columns` infinite, and returns the rest.
#[inline(always)]
fn trim<S: Simd, T: Float>(
    simd: S,
    row: &mut [Lanes<T>],
    Range { mut start, mut end }: Range<usize>,
    limit: &Lanes<T>,
) -> Range<usize> {
    let cells = &mut row[MARGIN..][..end];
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

#[inline(always)]
fn is_alive<S: Simd, T: Float>(simd: S, cell: T::Vector<S>, limit: &Lanes<T>) -> bool {
    cell.simd_le(limit.load(simd)).any_true()
}
