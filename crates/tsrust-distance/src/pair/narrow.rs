//! DTW in a band of a few diagonals, where a stripe would spend most of its steps outside it.
//!
//! One cell is computed at a time, and the last cell of each diagonal stays in a register.

use fearless_simd::{f64x2, prelude::*};
use tsrust_core::{Job, Series, dispatch};

use crate::{Diagonals, Error, cell};

/// Stripes are quicker for more diagonals than this (benchmark `pairwise`).
pub(super) const MAX_DIAGONALS: usize = 9;

/// About a millisecond of work in one channel.
const ROWS_PER_CHECKPOINT: usize = 1 << 16;

/// The sum of squares along the best path in `band`, which has at most [`MAX_DIAGONALS`].
#[inline(never)]
pub(super) fn total(
    x: Series<'_>,
    y: Series<'_>,
    band: Diagonals,
    job: &Job<'_>,
) -> Result<f64, Error> {
    dispatch!(simd => match x.n_channels() {
        1 => sweep::<_, false>(simd, x, y, band, job),
        _ => sweep::<_, true>(simd, x, y, band, job),
    })
}

#[inline(always)]
fn sweep<S: Simd, const MANY_CHANNELS: bool>(
    simd: S,
    x: Series<'_>,
    y: Series<'_>,
    band: Diagonals,
    job: &Job<'_>,
) -> Result<f64, Error> {
    let (n_rows, n_columns) = (x.n_timepoints(), y.n_timepoints());
    let (infinity, zero) = (f64x2::splat(simd, f64::INFINITY), f64x2::splat(simd, 0.0));
    let mut cells = [infinity; MAX_DIAGONALS + 1];
    for (diagonal, cell) in cells.iter_mut().enumerate() {
        *cell = if diagonal == band.below { zero } else { infinity };
    }
    let mut left = infinity;
    for row in 0..n_rows {
        left = infinity;
        for diagonal in 0..MAX_DIAGONALS {
            let column = (row + diagonal).wrapping_sub(band.below);
            if column < n_columns {
                let best = cells[diagonal].min(cells[diagonal + 1]).min(left);
                left = if MANY_CHANNELS {
                    let mut cost = zero;
                    for channel in 0..x.n_channels() {
                        let gap = x.channel(channel)[row] - y.channel(channel)[column];
                        cost = cell::add_channel(f64x2::splat(simd, gap), cost);
                    }
                    cell::many_channels(cost, best)
                } else {
                    cell::one_channel(
                        f64x2::splat(simd, x.values()[row] - y.values()[column]),
                        best,
                    )
                };
                cells[diagonal] = left;
            }
            if diagonal == band.below + band.above {
                break;
            }
        }
        if (row + 1) % ROWS_PER_CHECKPOINT == 0 {
            job.checkpoint()?;
        }
    }
    Ok(left[0])
}
