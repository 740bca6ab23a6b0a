//! A plain metric in a band of a few diagonals, where a strip of rows would spend most of its steps
//! outside.
//!
//! ```text
//! for each round:
//!     advance the even diagonals by one cell, and then the odd ones
//! ```
//!
//! The last cell of each diagonal stays in a register. A cell's predecessors are the last cells of
//! its own diagonal and of the two beside it, so the cells of half a round are independent.

use fearless_simd::prelude::*;
use tsrust_core::lanes::{Float, Vector};
use tsrust_core::{Job, Pace};

use crate::cell::Gap;
use crate::metric::{Elastic, Terms, constant};
use crate::{Diagonals, Error, cell};

/// Rounds between two looks at whether any cell is within the limit.
const ROUNDS_PER_LOOK: usize = 16;

/// The shape of a matrix, and a band that lies within it.
#[derive(Clone, Copy)]
pub(crate) struct Narrow {
    pub n_rows: usize,
    pub n_columns: usize,
    pub n_channels: usize,
    pub band: Diagonals,
}

impl Narrow {
    /// The last cell, in a band of at most `DIAGONALS`.
    ///
    /// `gap(channel, row, column)` is the difference between the two series. A total above its
    /// lane's `limit` may come out infinite.
    #[inline(always)]
    pub fn total<S, V, M, const DIAGONALS: usize, const MANY_CHANNELS: bool>(
        self,
        simd: S,
        metric: &M,
        gap: impl Fn(usize, usize, usize) -> V,
        limit: V,
        pace: &mut Pace,
        job: &Job<'_>,
    ) -> Result<V, Error>
    where
        S: Simd,
        V: Vector<S>,
        M: Elastic,
    {
        let (zero, infinity) =
            (V::splat(simd, Default::default()), V::splat(simd, Float::INFINITY));
        let Self { n_rows, n_columns, n_channels, band } = self;
        let parameter = constant::<S, V>(simd, metric.parameter());
        let last_diagonal = band.below + n_columns - n_rows;
        let mut cells = [infinity; DIAGONALS];
        // Indexing the cells by a variable would keep them in memory throughout.
        for (diagonal, cell) in cells.iter_mut().enumerate() {
            *cell = if diagonal == band.below { zero } else { infinity };
        }
        for round in band.below / 2..n_rows + last_diagonal / 2 {
            // The compiler does not unroll so long a loop, and its cells would leave the registers.
            macro_rules! advance {
                ($($diagonal:literal)*) => {'half: {$(
                    if $diagonal >= DIAGONALS || $diagonal >= band.count() {
                        break 'half;
                    }
                    self.advance::<S, V, M, MANY_CHANNELS>(&mut cells, $diagonal, round, &gap, parameter);
                )*}};
            }
            const { assert!(DIAGONALS <= 31) };
            advance!(0 2 4 6 8 10 12 14 16 18 20 22 24 26 28 30);
            advance!(1 3 5 7 9 11 13 15 17 19 21 23 25 27 29);
            if (round + 1) % ROUNDS_PER_LOOK == 0 {
                pace.worked(ROUNDS_PER_LOOK * DIAGONALS * n_channels, job)?;
                if !cell::least(cells).simd_le(limit).any_true() {
                    return Ok(infinity);
                }
            }
        }
        let mut total = infinity;
        for (diagonal, cell) in cells.into_iter().enumerate() {
            total = if diagonal == last_diagonal { cell } else { total };
        }
        Ok(total)
    }

    /// Computes the cell that `diagonal` has in this round, if it is in the matrix.
    #[inline(always)]
    fn advance<S: Simd, V: Vector<S>, M: Elastic, const MANY_CHANNELS: bool>(
        self,
        cells: &mut [V],
        diagonal: usize,
        round: usize,
        gap: &impl Fn(usize, usize, usize) -> V,
        parameter: V,
    ) {
        let row = round.wrapping_sub(diagonal / 2);
        let column = (round + diagonal.div_ceil(2)).wrapping_sub(self.band.below);
        if row < self.n_rows && column < self.n_columns {
            // At the edge a cell stands in for its missing neighbour: no step beats its own match.
            let (left, up) = (diagonal.saturating_sub(1), (diagonal + 1).min(cells.len() - 1));
            let gap = if MANY_CHANNELS {
                let mut sum = constant(parameter.token(), 0.0);
                for channel in 0..self.n_channels {
                    sum = cell::add_channel(gap(channel, row, column), sum);
                }
                Gap::Squares(sum)
            } else {
                Gap::Difference(gap(0, row, column))
            };
            let predecessors = [cells[diagonal], cells[up], cells[left]];
            cells[diagonal] = M::cell(Terms::plain(gap, parameter), predecessors);
        }
    }
}
