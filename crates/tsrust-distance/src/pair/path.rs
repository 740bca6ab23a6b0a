//! The best path, without the whole matrix in memory.
//!
//! A sweep keeps a few rows, which cut the matrix into pieces. The path is then followed back
//! through the pieces, last first, and a piece that is still tall is cut up in the same way.
//!
//! A piece is not recomputed at full width. Leaving out columns on the left can only raise a
//! cell, so if the cell where the path ends keeps its value, the columns that remain hold a best
//! path. They are doubled until it does. The path then costs little more than the distance, and
//! its costs, added up in order, have the distance's bits.

use std::ops::Range;

use tsrust_core::{Job, Series, memory};

use super::aligner::{Aligner, stripe_height};
use crate::metric::Total;
use crate::stripes::{Block, MAX_HEIGHT};
use crate::{Diagonals, Error, Metric};

/// A piece of at most this many rows keeps all its cells.
const LEAF_HEIGHT: usize = 2 * MAX_HEIGHT;

/// The most cells, 32 MB, in the rows that cut up one block.
const MAX_KEPT_CELLS: usize = 1 << 22;

/// The last cell of the matrix of `x` and `y`. Unless that is infinite, `path` becomes the best
/// path; it must have room for the longest.
pub(super) fn total_and_path(
    (aligner, table): (&mut Aligner, &mut Table),
    metric: &Metric,
    [x, y]: [Series<'_>; 2],
    band: Diagonals,
    path: &mut Vec<[usize; 2]>,
    job: &Job<'_>,
) -> Result<f64, Error> {
    let transposed = x.n_timepoints() < y.n_timepoints();
    let (pair, band) = if transposed { ([y, x], band.transposed()) } else { ([x, y], band) };
    let block = Block::whole(pair[0], pair[1], band);
    aligner.start(metric, pair, band)?;
    path.clear();
    let mut tracer = Tracer { metric, pair, transposed, aligner, table, path, job };
    let top = tracer.keep_row(&block, 0)?;
    let total = tracer.trace(&block, &top, None)?.map_or(f64::INFINITY, |traced| traced.total);
    path.reverse();
    Ok(total)
}

/// The cells of one row that lie in a block and its band, or just left of the block.
/// Like the row of the stripes, it counts from the column before the first.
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

struct Tracer<'a, 'b> {
    metric: &'a Metric,
    /// The series along the rows, and that along the columns.
    pair: [Series<'a>; 2],
    transposed: bool,
    aligner: &'a mut Aligner,
    table: &'a mut Table,
    /// From the last cell backwards.
    path: &'a mut Vec<[usize; 2]>,
    job: &'a Job<'b>,
}

impl Tracer<'_, '_> {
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
            self.aligner.stripes.row()[place] = [top.get(place)];
        }
        if block.rows.len() <= LEAF_HEIGHT {
            let record = self.table.lay_out(block)?;
            let total = self.aligner.sweep(self.metric, self.pair[0], block, record, self.job)?;
            return Ok(is_right(total).then(|| Traced { total, exit: self.walk_back(block, top) }));
        }

        let (mut total, mut pieces) = (f64::INFINITY, Vec::new());
        for rows in cut_up(block) {
            let piece = Block { rows, ..block.clone() };
            let top = self.keep_row(block, piece.rows.start)?;
            total = self.aligner.sweep(self.metric, self.pair[0], &piece, &mut [], self.job)?;
            memory::reserve(&mut pieces, 1)?;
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
    fn keep_row(&mut self, block: &Block, row: usize) -> Result<KeptRow, Error> {
        let Range { start, end } = block.columns_of(&(row..row + 1));
        let cells = memory::collect(self.aligner.stripes.row()[start..=end].iter().copied())?;
        Ok(KeptRow { start, cells })
    }

    /// Follows the path through the table. A tie goes to the diagonal, then to the step in `x`.
    fn walk_back(&mut self, block: &Block, top: &KeptRow) -> usize {
        // Rows and columns are counted from 1 here, so that the border has a place.
        let value = |(row, column): (usize, usize)| {
            if row == block.rows.start {
                top.get(column)
            } else if column <= block.columns.start {
                f64::INFINITY
            } else {
                self.table.get(row - 1, column - 1)
            }
        };
        let (traits, (mut row, mut column)) =
            (self.metric.traits(), (block.rows.end, block.columns.end));
        while row > block.rows.start {
            let (cell, places) = (
                [row - 1, column - 1],
                [(row - 1, column - 1), (row - 1, column), (row, column - 1)],
            );
            let predecessors = [value(places[0]), value(places[1]), value(places[2])];
            let totals = self.aligner.ways_in(self.metric, self.pair, cell, predecessors);
            let mut best = 0;
            for way in if self.transposed { [2, 1] } else { [1, 2] } {
                best = if totals[way] < totals[best] { way } else { best };
            }
            let [i, j] = if self.transposed { [cell[1], cell[0]] } else { cell };
            let drops_both = traits.total == Total::Count && totals[0] > predecessors[0];
            if !traits.drops {
                self.path.push([i, j]);
            } else if best == 0 && i > 0 && !drops_both {
                self.path.push([i - 1, j - 1]);
            }
            (row, column) = places[best];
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

/// Every cell of a block, in the order in which the stripes compute them.
#[derive(Debug, Default)]
pub(super) struct Table {
    cells: Vec<f64>,
    /// The steps of each stripe, and where its cells start.
    stripes: Vec<(Range<usize>, usize)>,
    first_row: usize,
    height: usize,
}

impl Table {
    /// Makes room for the cells of `block`.
    fn lay_out(&mut self, block: &Block) -> Result<&mut [f64], Error> {
        (self.first_row, self.height) = (block.rows.start, stripe_height());
        self.stripes.clear();
        let mut n_cells = 0;
        for first_row in block.rows.clone().step_by(self.height) {
            let rows = first_row..block.rows.end.min(first_row + self.height);
            let columns = block.columns_of(&rows);
            let steps = columns.start..columns.end + rows.len() - 1;
            self.stripes.push((steps.clone(), n_cells));
            n_cells += steps.len() * self.height;
        }
        if self.cells.len() < n_cells {
            self.cells = memory::zeros(&[n_cells])?;
        }
        Ok(&mut self.cells)
    }

    /// A cell next to the path, or infinity if it lies outside the steps of its stripe.
    #[inline]
    fn get(&self, row: usize, column: usize) -> f64 {
        let row = row - self.first_row;
        let (steps, first_cell) = &self.stripes[row >> self.height.ilog2()];
        let depth = row & (self.height - 1);
        if !steps.contains(&(column + depth)) {
            return f64::INFINITY;
        }
        self.cells[first_cell + (column + depth - steps.start + 1) * self.height - 1 - depth]
    }
}
