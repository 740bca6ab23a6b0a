//! The DTW paths from one series to each of a batch, one in each vector lane.
//!
//! A single pair has too few cells to fill the vectors when it is short, and keeps 64 bits of each.
//! Here a cell keeps two: which way the path came. Ties are broken as for a single pair.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};
use tsrust_core::lanes::{Float, Lanes};
use tsrust_core::{Job, Pace, Series, dispatch, memory};

use crate::batch::Batch;
use crate::cell::Gap;
use crate::metric::{Dtw, Elastic, Terms};
use crate::{Band, Diagonals, Error};

/// The rows of a strip. Their chains of minima overlap in the processor.
const ROWS: usize = 4;
/// With more cells than this, 16 MB, pairs are aligned alone in little memory.
pub(super) const MOST_CELLS: usize = 1 << 23;
/// A pair alone takes as long as this many more rows would, and a batch as long as this many pairs
/// (the row `average` of the comparison).
const ROWS_OF_OVERHEAD: usize = 400;
const PAIRS_PER_BATCH: usize = 7;

/// For a cell, a bit for each lane: whether the cell above costs less than the diagonal one, and
/// whether the cell to the left costs less than both.
type Ways = [u8; 2];

/// The kernel with its scratch space.
#[derive(Default)]
pub(super) struct LanePaths {
    batch: Batch,
    band: Diagonals,
    /// For each channel, the rows of a strip.
    strip: Vec<[f64; ROWS]>,
    /// The last row of the last strip, from the column before the first.
    row: Vec<Lanes<f64>>,
    /// For each strip, `width` columns from the first that it has in the band.
    ways: Vec<[Ways; ROWS]>,
    width: usize,
    /// The cell of each lane's path, from the last back. One that has ended stays at the first.
    steps: Vec<[[usize; 2]; f64::LANES]>,
    pace: Pace,
}

/// The cells at which the rows of a strip stand, and the cells above those.
struct Front<S: Simd> {
    first_row: usize,
    cells: [f64x8<S>; ROWS],
    above: [f64x8<S>; ROWS],
}

impl LanePaths {
    /// Aligns `x` with up to eight `others` if that suits this kernel, and tells whether it did.
    pub fn align<'a>(
        &mut self,
        x: Series<'_>,
        others: impl ExactSizeIterator<Item = Series<'a>> + Clone,
        band: Band,
        job: &Job<'_>,
    ) -> Result<bool, Error> {
        let (n_rows, lengths) = (x.n_timepoints(), others.clone().map(Series::n_timepoints));
        let n_columns = lengths.clone().max().unwrap_or(1);
        self.band = band.diagonals(n_rows, n_columns).clipped(n_rows, n_columns);
        self.width = n_columns.min(self.band.count() + ROWS - 1);
        let has_one_band = lengths.clone().all(|length| {
            band.diagonals(n_rows, length).clipped(n_rows, length)
                == self.band.clipped(n_rows, length)
        });
        let is_small = self.width.saturating_mul(n_rows) <= MOST_CELLS;
        let is_quicker = others.len() * (n_rows + ROWS_OF_OVERHEAD) >= PAIRS_PER_BATCH * n_rows;
        if !(has_one_band && is_small && is_quicker) {
            return Ok(false);
        }
        self.batch.refill(others)?;
        memory::resize(&mut self.strip, x.n_channels(), [0.0; ROWS])?;
        memory::resize(&mut self.ways, n_rows.div_ceil(ROWS) * self.width, [[0; 2]; ROWS])?;
        self.row.clear();
        memory::resize(&mut self.row, n_columns + 1, f64::INFINITY.in_every_lane())?;
        self.row[0] = 0.0.in_every_lane();
        if x.n_channels() == 1 {
            dispatch!(simd => self.sweep::<_, false>(simd, x, job))?;
        } else {
            dispatch!(simd => self.sweep::<_, true>(simd, x, job))?;
        }
        self.trace(n_rows)?;
        Ok(true)
    }

    /// The path of one lane, from its last cell to its first.
    #[inline(always)]
    pub fn path(&self, lane: usize) -> impl Iterator<Item = [usize; 2]> {
        let cells = self.steps.iter().map(move |cells| cells[lane]);
        cells.take_while(|&[row, column]| row | column > 0).chain([[0, 0]])
    }

    /// Follows all paths back together, since each step of one must wait for the step before.
    fn trace(&mut self, n_rows: usize) -> Result<(), Error> {
        let mut cells = [[0, 0]; f64::LANES];
        for (cell, length) in cells.iter_mut().zip(self.batch.lengths()) {
            *cell = [n_rows - 1, length - 1];
        }
        self.steps.clear();
        memory::reserve(&mut self.steps, n_rows + self.batch.longest())?;
        let (ways, width, below) = (&self.ways[..], self.width, self.band.below);
        let mut is_going = true;
        while std::mem::take(&mut is_going) {
            self.steps.push(cells);
            for (lane, [row, column]) in cells.iter_mut().enumerate() {
                let first_column = (*row - *row % ROWS).saturating_sub(below);
                let ways = ways[*row / ROWS * width + *column - first_column][*row % ROWS];
                let [up, left] = ways.map(|bits| usize::from(bits) >> lane & 1);
                *row = row.saturating_sub(1 - left);
                *column = column.saturating_sub(1 - (up & !left));
                is_going |= *row | *column > 0;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn sweep<S: Simd, const MANY_CHANNELS: bool>(
        &mut self,
        simd: S,
        x: Series<'_>,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let (band, n_columns) = (self.band, self.batch.longest());
        let infinity = f64x8::splat(simd, f64::INFINITY);
        for first_row in (0..x.n_timepoints()).step_by(ROWS) {
            for (strip, channel) in self.strip.iter_mut().zip(x.channels()) {
                *strip = std::array::from_fn(|row| *channel.get(first_row + row).unwrap_or(&0.0));
            }
            let top = band.columns(first_row, n_columns);
            let bottom = band.columns(first_row + ROWS - 1, n_columns);
            let mut front = Front { first_row, cells: [infinity; ROWS], above: [infinity; ROWS] };
            let corner = &mut self.row[top.start];
            front.above[0] = std::mem::replace(corner, f64::INFINITY.in_every_lane()).load(simd);
            let inside = bottom.start..top.end.max(bottom.start);
            self.advance::<S, MANY_CHANNELS, true>(simd, &mut front, top.start..inside.start);
            self.advance::<S, MANY_CHANNELS, false>(simd, &mut front, inside.clone());
            self.advance::<S, MANY_CHANNELS, true>(simd, &mut front, inside.end..bottom.end);
            self.pace.worked(self.width * ROWS * x.n_channels() * f64::LANES, job)?;
        }
        Ok(())
    }

    /// Crosses `columns`, testing the band only if they are near its `EDGE`.
    #[inline(always)]
    fn advance<S: Simd, const MANY_CHANNELS: bool, const EDGE: bool>(
        &mut self,
        simd: S,
        front: &mut Front<S>,
        columns: Range<usize>,
    ) {
        let Self { batch, band, strip, row, ways, width, .. } = self;
        let (n_channels, first_row) =
            (if MANY_CHANNELS { strip.len() } else { 1 }, front.first_row);
        let (strip, first_channel) = (&strip[..n_channels], strip[0]);
        let first =
            first_row / ROWS * *width + columns.start - first_row.saturating_sub(band.below);
        let stored = row[columns.start + 1..=columns.end].iter_mut().zip(&mut ways[first..]);
        let points = batch.points()[columns.start * n_channels..].chunks_exact(n_channels);
        for (((stored, ways), point), column) in stored.zip(points).zip(columns) {
            let mut up = stored.load(simd);
            for turn in 0..ROWS {
                let gap = Gap::over(
                    n_channels,
                    #[inline(always)]
                    |channel| {
                        let values = if channel == 0 { &first_channel } else { &strip[channel] };
                        point[channel].load(simd) - values[turn]
                    },
                );
                let (diagonal, left) = (front.above[turn], front.cells[turn]);
                let best = diagonal.min(up);
                ways[turn][0] = up.simd_lt(diagonal).to_bitmask() as u8;
                ways[turn][1] = left.simd_lt(best).to_bitmask() as u8;
                let mut cell = Dtw::matched(Terms::plain(gap, best), best.min(left));
                let row = first_row + turn;
                if EDGE && (column + band.below < row || column > row + band.above) {
                    cell = f64x8::splat(simd, f64::INFINITY);
                }
                (front.above[turn], front.cells[turn], up) = (up, cell, cell);
            }
            *stored = Lanes::of::<S>(up);
        }
    }
}
