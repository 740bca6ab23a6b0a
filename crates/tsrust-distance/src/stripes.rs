//! An alignment recurrence over one pair of series, with the vectors along the series.
//!
//! ```text
//! for each stripe of rows, as many as a few vectors have lanes:
//!     for each step:
//!         advance every row by one column, each row one column behind the row above it
//!         store the cell of the last row, for the next stripe
//! ```
//!
//! The skew makes the cells of a step independent: they form a piece of an anti-diagonal, which
//! stays in registers. The last row has the first lane, so that a step's columns lie in order.
//! Only the steps near the edge of the band pay for testing it.

use std::ops::Range;

use fearless_simd::prelude::*;
use tsrust_core::{Job, Pace, Series, memory};

use crate::cell::{Gap, add_channel};
use crate::{Diagonals, Error};

/// A multiple of the height of every stripe.
pub(crate) const MAX_HEIGHT: usize = 32;
/// The rows of a stripe and the one above it, rounded up to whole cache lines.
const STRIPE_ROOM: usize = MAX_HEIGHT + 8;

/// What is known of a vector of cells before they are computed.
#[derive(Clone, Copy)]
pub(crate) struct Cells<V> {
    /// From the second series to the first.
    pub gap: Gap<V>,
    /// The same for the diagonal predecessors, if the recurrence looks back.
    pub previous_gap: Gap<V>,
    /// The first cell's row. Each of the other cells is in the row above the one before it.
    pub row: usize,
    /// Each cell's column less its row.
    pub offset: V,
    /// The first cell's column plus [`MAX_HEIGHT`]. The other cells' columns follow it.
    pub padded_column: usize,
    /// True at least for cells on the outermost diagonals of the band.
    pub near_edge: bool,
}

impl<V: Copy> Cells<V> {
    /// The squared distance between the two series.
    #[inline(always)]
    pub fn cost<S: Simd>(self) -> V
    where
        V: SimdFloat<S>,
    {
        self.gap.square()
    }
}

/// How a cell, which is `PARTS` numbers, follows from its three predecessors.
pub(crate) trait Recurrence<const PARTS: usize> {
    /// The cell before the first.
    const ORIGIN: [f64; PARTS];
    /// A cell that no path reaches.
    const OUTSIDE: [f64; PARTS];
    /// Whether the cells need [`Cells::previous_gap`]. Before its first point a series is 0.
    const LOOKS_BACK: bool = false;
    /// Whether the series always have one channel, so that no kernel for more is compiled.
    const ONE_CHANNEL: bool = false;

    /// The cells that follow from these predecessors.
    fn cell<S: Simd, V: SimdFloat<S, Element = f64>>(
        &self,
        at: Cells<V>,
        diagonal_up_left: [[V; PARTS]; 3],
    ) -> [V; PARTS];

    /// Is shown every vector that is computed, in order: stripe by stripe, step by step, and from
    /// the last row to the first.
    #[inline(always)]
    fn record(&mut self, _cells: &[f64]) {}
}

/// A part of the matrix. Cells to its left count as outside; those above it are [`Stripes::row`].
#[derive(Debug, Clone)]
pub(crate) struct Block {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub band: Diagonals,
}

impl Block {
    /// The whole matrix of `x` and `y`.
    pub fn whole(x: Series<'_>, y: Series<'_>, band: Diagonals) -> Self {
        // Far outside any matrix, and still safe to add to.
        let [below, above] = [band.below, band.above].map(|limit| limit.min(usize::MAX / 4));
        Self {
            rows: 0..x.n_timepoints(),
            columns: 0..y.n_timepoints(),
            band: Diagonals { below, above },
        }
    }

    /// The block's columns that the band includes in any of `rows`.
    #[inline]
    pub fn columns_of(&self, rows: &Range<usize>) -> Range<usize> {
        let start = self.columns.start.max(rows.start.saturating_sub(self.band.below));
        start..self.columns.end.min(rows.end + self.band.above)
    }
}

/// The scratch space of a sweep.
#[derive(Debug, Default)]
pub(crate) struct Stripes<const PARTS: usize> {
    /// The channels of the second series, each with [`MAX_HEIGHT`] zeros on either side.
    y: Vec<f64>,
    /// For each channel, the first series in the rows of the stripe, last row first, and then in
    /// the row above.
    x: Vec<[f64; STRIPE_ROOM]>,
    /// The last row of the last stripe, padded as a channel of `y` is.
    row: Vec<[f64; PARTS]>,
    pace: Pace,
}

/// The cells at which the rows of a stripe stand, and the cells above those.
struct Front<V, const PARTS: usize, const VECTORS: usize> {
    cells: [[V; PARTS]; VECTORS],
    above: [[V; PARTS]; VECTORS],
}

impl<const PARTS: usize> Stripes<PARTS> {
    /// Makes `y` the series along the columns, and stands above the first row.
    pub fn start<R: Recurrence<PARTS>>(&mut self, y: Series<'_>) -> Result<(), Error> {
        let padded_length = y.n_timepoints() + 2 * MAX_HEIGHT;
        self.y.clear();
        memory::reserve(&mut self.y, padded_length * y.n_channels())?;
        for channel in y.channels() {
            self.y.extend([0.0; MAX_HEIGHT]);
            self.y.extend_from_slice(channel);
            self.y.extend([0.0; MAX_HEIGHT]);
        }
        memory::resize(&mut self.x, y.n_channels(), [0.0; STRIPE_ROOM])?;
        self.row.clear();
        memory::resize(&mut self.row, padded_length, R::OUTSIDE)?;
        self.row[MAX_HEIGHT - 1] = R::ORIGIN;
        Ok(())
    }

    /// The row above the next block, from the column before the first. After a block whose height
    /// is a multiple of [`MAX_HEIGHT`], this is its last row.
    pub fn row(&mut self) -> &mut [[f64; PARTS]] {
        &mut self.row[MAX_HEIGHT - 1..]
    }

    /// Computes a block and returns its last cell. The band must reach every row of the block.
    #[inline(always)]
    pub fn sweep<S, V, R, const VECTORS: usize>(
        &mut self,
        simd: S,
        recurrence: &mut R,
        x: Series<'_>,
        block: &Block,
        job: &Job<'_>,
    ) -> Result<[f64; PARTS], Error>
    where
        S: Simd,
        V: SimdFloat<S, Element = f64>,
        R: Recurrence<PARTS>,
    {
        const { assert!(MAX_HEIGHT.is_multiple_of(VECTORS * V::LEN)) };
        let height = VECTORS * V::LEN;
        let mut last_cell = R::OUTSIDE;
        for first_row in block.rows.clone().step_by(height) {
            let rows = first_row..block.rows.end.min(first_row + height);
            for (stripe, channel) in self.x.iter_mut().zip(x.channels()) {
                stripe[height] = channel[..first_row].last().copied().unwrap_or(0.0);
                for (slot, &value) in stripe[..height].iter_mut().rev().zip(&channel[rows.clone()])
                {
                    *slot = value;
                }
            }
            self.pace
                .worked((block.columns_of(&rows).len() + height) * height * self.x.len(), job)?;
            last_cell = if const { R::ONE_CHANNEL } || self.x.len() == 1 {
                self.stripe::<S, V, R, VECTORS, false>(simd, recurrence, block, rows)
            } else {
                self.stripe::<S, V, R, VECTORS, true>(simd, recurrence, block, rows)
            };
        }
        Ok(last_cell)
    }

    /// Computes one stripe and returns its last cell. A step is named by its first row's column.
    #[inline(always)]
    fn stripe<S, V, R, const VECTORS: usize, const MANY_CHANNELS: bool>(
        &mut self,
        simd: S,
        recurrence: &mut R,
        block: &Block,
        rows: Range<usize>,
    ) -> [f64; PARTS]
    where
        S: Simd,
        V: SimdFloat<S, Element = f64>,
        R: Recurrence<PARTS>,
    {
        let (height, band, columns) = (VECTORS * V::LEN, block.band, block.columns_of(&rows));
        let (mut step, end) = (columns.start, columns.end + rows.len() - 1);
        let inside_band =
            (rows.start + 2 * height - 1).saturating_sub(band.below)..rows.start + band.above;

        let outside = splat::<S, V, PARTS>(simd, R::OUTSIDE);
        let mut front = Front { cells: [outside; VECTORS], above: [outside; VECTORS] };
        let corner = splat(simd, self.row[MAX_HEIGHT + step - 1]);
        front.above[VECTORS - 1] = next_lanes(outside, corner);
        while step < end {
            let at = (rows.start, band);
            if inside_band.contains(&step) {
                let steps = step..inside_band.end.min(end);
                step = steps.end;
                self.advance::<S, V, R, VECTORS, MANY_CHANNELS, false>(
                    simd, recurrence, &mut front, at, steps,
                );
            } else {
                let steps =
                    step..if step < inside_band.start { inside_band.start.min(end) } else { end };
                step = steps.end;
                self.advance::<S, V, R, VECTORS, MANY_CHANNELS, true>(
                    simd, recurrence, &mut front, at, steps,
                );
            }
        }

        // Indexing the front by a variable would keep it in memory throughout.
        let mut last_cell = R::OUTSIDE;
        for (part, value) in last_cell.iter_mut().enumerate() {
            let mut lanes = [0.0; MAX_HEIGHT];
            for (vector, cell) in front.cells.into_iter().enumerate() {
                cell[part].store_slice(&mut lanes[vector * V::LEN..][..V::LEN]);
            }
            *value = lanes[height - rows.len()];
        }
        last_cell
    }

    /// Takes `steps`, testing the band only if they are near its `EDGE`.
    #[inline(always)]
    fn advance<S, V, R, const VECTORS: usize, const MANY_CHANNELS: bool, const EDGE: bool>(
        &mut self,
        simd: S,
        recurrence: &mut R,
        front: &mut Front<V, PARTS, VECTORS>,
        (first_row, band): (usize, Diagonals),
        steps: Range<usize>,
    ) where
        S: Simd,
        V: SimdFloat<S, Element = f64>,
        R: Recurrence<PARTS>,
    {
        let (height, stride) = (VECTORS * V::LEN, self.row.len());
        let outside = splat::<S, V, PARTS>(simd, R::OUTSIDE);
        let (lowest, highest) = (-(band.below as f64), band.above as f64);
        let last_row_offset = steps.start as f64 - (first_row + 2 * (height - 1)) as f64;
        let mut offset = V::from_fn(simd, |lane| 2.0 * lane as f64) + last_row_offset;

        let first = MAX_HEIGHT + steps.start + 1 - height;
        let reach = first..first + steps.len() + height - 1;
        let x = load::<S, V, VECTORS>(simd, &self.x[0]);
        let row = &mut self.row[reach.clone()];
        for (step, window) in self.y[reach].windows(height).enumerate() {
            let mut gaps = load::<S, V, VECTORS>(simd, window);
            for vector in 0..VECTORS {
                gaps[vector] = x[vector] - gaps[vector];
            }
            if MANY_CHANNELS {
                gaps = squares(simd, gaps, &self.x, 0, &self.y[first + step..], stride);
            }
            let mut previous_gaps = gaps;
            if R::LOOKS_BACK {
                let y = &self.y[first + step - 1..];
                previous_gaps = load::<S, V, VECTORS>(simd, &self.x[0][1..]);
                for (gap, y) in previous_gaps.iter_mut().zip(load::<S, V, VECTORS>(simd, y)) {
                    *gap -= y;
                }
                if MANY_CHANNELS {
                    previous_gaps = squares(simd, previous_gaps, &self.x, 1, y, stride);
                }
            }
            let row = &mut row[step..step + height];
            let top = splat(simd, row[height - 1]);
            for (vector, gap) in gaps.into_iter().enumerate() {
                let left = front.cells[vector];
                let up = next_lanes(left, *front.cells.get(vector + 1).unwrap_or(&top));
                let offset = offset + (2 * vector * V::LEN) as f64;
                let at = Cells {
                    gap: as_gap::<V, MANY_CHANNELS>(gap),
                    previous_gap: as_gap::<V, MANY_CHANNELS>(previous_gaps[vector]),
                    row: first_row + height - 1 - vector * V::LEN,
                    offset,
                    padded_column: first + step + vector * V::LEN,
                    near_edge: EDGE,
                };
                let mut cell = recurrence.cell(at, [front.above[vector], up, left]);
                if EDGE {
                    let in_band = offset.simd_ge(lowest) & offset.simd_le(highest);
                    for part in 0..PARTS {
                        cell[part] = in_band.select(cell[part], outside[part]);
                    }
                }
                recurrence.record(cell[0].as_slice());
                (front.cells[vector], front.above[vector]) = (cell, up);
            }
            for (stored, part) in row[0].iter_mut().zip(front.cells[0]) {
                *stored = part[0];
            }
            offset += 1.0;
        }
    }
}

#[inline(always)]
fn as_gap<V, const MANY_CHANNELS: bool>(gap: V) -> Gap<V> {
    if MANY_CHANNELS { Gap::Squares(gap) } else { Gap::Difference(gap) }
}

/// The sums of squared differences over all channels, given the `differences` in the first. The
/// rows of `x` are read `back` rows higher.
#[inline(always)]
fn squares<S: Simd, V: SimdFloat<S, Element = f64>, const VECTORS: usize>(
    simd: S,
    differences: [V; VECTORS],
    x: &[[f64; STRIPE_ROOM]],
    back: usize,
    y: &[f64],
    stride: usize,
) -> [V; VECTORS] {
    let mut sums = differences;
    for sum in &mut sums {
        *sum *= *sum;
    }
    let mut y = y;
    for x in &x[1..] {
        y = &y[stride..];
        let (x, y) = (load::<S, V, VECTORS>(simd, &x[back..]), load::<S, V, VECTORS>(simd, y));
        for vector in 0..VECTORS {
            sums[vector] = add_channel(x[vector] - y[vector], sums[vector]);
        }
    }
    sums
}

#[inline(always)]
fn load<S: Simd, V: SimdFloat<S, Element = f64>, const VECTORS: usize>(
    simd: S,
    values: &[f64],
) -> [V; VECTORS] {
    let mut vectors = [V::splat(simd, 0.0); VECTORS];
    for (vector, lanes) in vectors.iter_mut().zip(values[..VECTORS * V::LEN].chunks_exact(V::LEN)) {
        *vector = V::from_slice(simd, lanes);
    }
    vectors
}

#[inline(always)]
fn splat<S: Simd, V: SimdFloat<S, Element = f64>, const PARTS: usize>(
    simd: S,
    cell: [f64; PARTS],
) -> [V; PARTS] {
    let mut vectors = [V::splat(simd, 0.0); PARTS];
    for (vector, part) in vectors.iter_mut().zip(cell) {
        *vector = V::splat(simd, part);
    }
    vectors
}

/// `cells` without their first lane, and with the first lane of `following` at the end.
#[inline(always)]
fn next_lanes<S: Simd, V: SimdBase<S>, const PARTS: usize>(
    mut cells: [V; PARTS],
    following: [V; PARTS],
) -> [V; PARTS] {
    for (part, following) in cells.iter_mut().zip(following) {
        *part = part.slide::<1>(following);
    }
    cells
}
