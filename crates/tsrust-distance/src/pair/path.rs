//! The best warping path, without the whole matrix in memory.
//!
//! A sweep keeps a few rows, which cut the matrix into pieces. The path is then followed back
//! through the pieces, last first, and a piece that is still tall is cut up in the same way.
//!
//! A piece is not recomputed at full width. Leaving out columns on the left can only raise a
//! cell, so if the cell where the path ends keeps its value, the columns that remain hold a best
//! path. They are doubled until it does. The path then costs little more than the distance, and
//! its squares, added up in order, have the distance's bits.

use std::ops::Range;

use fearless_simd::prelude::*;
use tsrust_core::memory::{Bytes, ensure_fits};
use tsrust_core::{Job, Series};

use super::kernel::{Dtw, sweep};
use crate::scale::Rescaled;
use crate::stripes::{Block, Cells, MAX_HEIGHT, Recurrence, Stripes};
use crate::{Band, Error};

/// A piece of at most this many rows keeps all its cells.
const LEAF_HEIGHT: usize = 2 * MAX_HEIGHT;

/// The most cells, 32 MB, in the rows that cut up one block.
const MAX_KEPT_CELLS: usize = 1 << 22;

/// A best path and its distance.
#[derive(Debug, Clone, PartialEq)]
pub struct Alignment {
    /// The time points of the two series that are matched, from the first pair to the last.
    pub path: Vec<[usize; 2]>,
    /// The DTW distance.
    pub distance: f64,
}

/// Aligns `x` and `y`, with their channels warped together.
///
/// ```
/// use tsrust_core::{Job, Series};
/// use tsrust_distance::{Band, pair::dtw_path};
///
/// let (x, y) = (Series::new(&[1.0, 1.0, 2.0], 1)?, Series::new(&[1.0, 2.0], 1)?);
/// assert_eq!(dtw_path(x, y, Band::FULL, &Job::new(1))?.path, [[0, 0], [1, 0], [2, 1]]);
/// # Ok::<(), tsrust_distance::Error>(())
/// ```
///
/// # Errors
/// If the channel counts differ, the distance is out of range, or the job is cancelled.
pub fn dtw_path(
    x: Series<'_>,
    y: Series<'_>,
    band: Band,
    job: &Job<'_>,
) -> Result<Alignment, Error> {
    Error::check_channels(x.n_channels(), y.n_channels())?;
    // The longest path, and as much again for the rows that are kept or for a copy of it.
    let size = Bytes::of::<[usize; 2]>(&[2, x.n_timepoints() + y.n_timepoints()]);
    ensure_fits(size, || format!("a path of up to {} steps", x.n_timepoints() + y.n_timepoints()))?;
    let (total, path) = total_and_path(x, y, band, job)?;
    let Some(rescaled) = Rescaled::if_needed(total, x, y) else {
        return Ok(Alignment { path, distance: total.sqrt() });
    };
    let (x, y) = rescaled.pair()?;
    let (total, path) = total_and_path(x, y, band, job)?;
    Ok(Alignment { path, distance: rescaled.distance(total)? })
}

/// The path is empty if the total is infinite.
fn total_and_path(
    x: Series<'_>,
    y: Series<'_>,
    band: Band,
    job: &Job<'_>,
) -> Result<(f64, Vec<[usize; 2]>), Error> {
    let transposed = x.n_timepoints() < y.n_timepoints();
    let (x, y) = if transposed { (y, x) } else { (x, y) };
    let block = Block::whole(x, y, band.diagonals(x.n_timepoints(), y.n_timepoints()));
    let (stripes, table) = (Stripes::default(), Table::default());
    let mut tracer = Tracer { x, transposed, stripes, table, path: Vec::new(), job };
    tracer.stripes.start::<Dtw>(y)?;
    let top = tracer.keep_row(&block, 0);
    let total = tracer.trace(&block, &top, None)?.map_or(f64::INFINITY, |traced| traced.total);
    tracer.path.reverse();
    Ok((total, tracer.path))
}

/// The cells of one row that lie in a block and its band, or just left of the block.
/// Like [`Stripes::row`], it counts from the column before the first.
struct KeptRow {
    start: usize,
    cells: Vec<[f64; 1]>,
}

impl KeptRow {
    fn get(&self, place: usize) -> f64 {
        self.cells.get(place.wrapping_sub(self.start)).map_or(f64::INFINITY, |cell| cell[0])
    }
}

/// A block that the path has been followed through.
struct Traced {
    /// The block's last cell.
    total: f64,
    /// One more than the column in which the path is in the row above the block.
    exit: usize,
}

struct Tracer<'a> {
    x: Series<'a>,
    transposed: bool,
    stripes: Stripes<1>,
    table: Table,
    /// From the last cell backwards.
    path: Vec<[usize; 2]>,
    job: &'a Job<'a>,
}

impl Tracer<'_> {
    /// Follows the path from the last cell of `block` into the row above it, which is `top`,
    /// unless that cell comes out infinite or other than `expected`.
    fn trace(
        &mut self,
        block: &Block,
        top: &KeptRow,
        expected: Option<f64>,
    ) -> Result<Option<Traced>, Error> {
        let is_right = |total: f64| total.is_finite() && total == expected.unwrap_or(total);
        for place in block.columns.start..=block.columns.end {
            self.stripes.row()[place] = [top.get(place)];
        }
        if block.rows.len() <= LEAF_HEIGHT {
            self.table.clear();
            let total = sweep(&mut self.stripes, &mut self.table, self.x, block, self.job)?;
            return Ok(is_right(total).then(|| Traced { total, exit: self.walk_back(block, top) }));
        }

        let (mut total, mut pieces) = (f64::INFINITY, Vec::new());
        for rows in cut_up(block) {
            let piece = Block { rows, ..block.clone() };
            let top = self.keep_row(block, piece.rows.start);
            total = sweep(&mut self.stripes, &mut Dtw, self.x, &piece, self.job)?;
            pieces.push((piece, top));
        }
        if !is_right(total) {
            return Ok(None);
        }
        let (mut exit, mut value) = (block.columns.end, total);
        while let Some((piece, top)) = pieces.pop() {
            let piece = Block { columns: piece.columns.start..exit, ..piece };
            exit = self.trace_narrowly(&piece, &top, value)?;
            value = top.get(exit);
        }
        Ok(Some(Traced { total, exit }))
    }

    /// Follows the path through a piece whose last cell is known to be `total`.
    fn trace_narrowly(&mut self, piece: &Block, top: &KeptRow, total: f64) -> Result<usize, Error> {
        let Range { start, end } = piece.columns_of(&piece.rows);
        let mut width = 2 * piece.rows.len();
        loop {
            let part =
                Block { columns: end.saturating_sub(width).max(start)..end, ..piece.clone() };
            if let Some(traced) = self.trace(&part, top, Some(total))? {
                return Ok(traced.exit);
            }
            assert!(part.columns.start > start, "a piece gives the same cells every time");
            width *= 2;
        }
    }

    /// Copies what matters of the row above `row`.
    fn keep_row(&mut self, block: &Block, row: usize) -> KeptRow {
        let Range { start, end } = block.columns_of(&(row..row + 1));
        KeptRow { start, cells: self.stripes.row()[start..=end].to_vec() }
    }

    /// Follows the path through the table. A tie goes to the diagonal step.
    fn walk_back(&mut self, block: &Block, top: &KeptRow) -> usize {
        // Rows and columns are counted from 1 here, so that the border has a place.
        let value = |&(row, column): &(usize, usize)| {
            if row == block.rows.start {
                top.get(column)
            } else if column <= block.columns.start {
                f64::INFINITY
            } else {
                self.table.get(row - 1, column - 1)
            }
        };
        let (mut row, mut column) = (block.rows.end, block.columns.end);
        while row > block.rows.start {
            let (up, left) = ((row - 1, column), (row, column - 1));
            let (cell, steps) = if self.transposed {
                ([column - 1, row - 1], [left, up])
            } else {
                ([row - 1, column - 1], [up, left])
            };
            self.path.push(cell);
            (row, column) = (row - 1, column - 1);
            for step in steps {
                if value(&step) < value(&(row, column)) {
                    (row, column) = step;
                }
            }
        }
        column
    }
}

/// The rows of each piece: as few as memory allows, down to [`LEAF_HEIGHT`].
fn cut_up(block: &Block) -> impl Iterator<Item = Range<usize>> + use<> {
    let width = block.columns.len().min(block.band.count());
    let n_pieces = (MAX_KEPT_CELLS / width).max(2);
    let height = block.rows.len().div_ceil(n_pieces).next_multiple_of(LEAF_HEIGHT);
    let end = block.rows.end;
    block.rows.clone().step_by(height).map(move |start| start..end.min(start + height))
}

/// The DTW recurrence, keeping every cell in the order in which the stripes compute them.
#[derive(Default)]
struct Table {
    cells: Vec<f64>,
    stripes: Vec<RecordedStripe>,
    height: usize,
}

struct RecordedStripe {
    first_row: usize,
    first_step: usize,
    first_cell: usize,
}

impl Table {
    fn clear(&mut self) {
        self.cells.clear();
        self.stripes.clear();
    }

    /// A cell next to the path, or infinity if it lies before the first step of its stripe or
    /// after the last.
    fn get(&self, row: usize, column: usize) -> f64 {
        let index = (row - self.stripes[0].first_row) >> self.height.ilog2();
        let stripe = &self.stripes[index];
        let end = self.stripes.get(index + 1).map_or(self.cells.len(), |next| next.first_cell);
        let depth = row - stripe.first_row;
        let Some(step) = (column + depth).checked_sub(stripe.first_step) else {
            return f64::INFINITY;
        };
        let cell = self.cells[stripe.first_cell..end].get((step + 1) * self.height - 1 - depth);
        cell.copied().unwrap_or(f64::INFINITY)
    }
}

impl Recurrence<1> for Table {
    const ORIGIN: [f64; 1] = Dtw::ORIGIN;
    const OUTSIDE: [f64; 1] = Dtw::OUTSIDE;

    #[inline(always)]
    fn cell<S: Simd, V: SimdFloat<S, Element = f64>>(
        &self,
        at: Cells<V>,
        predecessors: [[V; 1]; 3],
    ) -> [V; 1] {
        Dtw.cell(at, predecessors)
    }

    #[inline(always)]
    fn begin_stripe(&mut self, first_row: usize, height: usize, first_step: usize) {
        self.height = height;
        self.stripes.push(RecordedStripe { first_row, first_step, first_cell: self.cells.len() });
    }

    #[inline(always)]
    fn record(&mut self, cells: &[f64]) {
        self.cells.extend_from_slice(cells);
    }
}
