//! The arithmetic of one DTW cell.
//!
//! Every kernel takes a cell's value from these functions, applied to `best`, the least of its
//! three predecessors. A minimum does not round and a square ignores sign, so one pair of series
//! gives the same bits whichever kernel, vector width or order of arguments computes it.
//!
//! ```text
//! one channel:     one_channel(x - y, best)
//! more channels:   cost = 0; for each channel in order: cost = add_channel(x - y, cost)
//!                  many_channels(cost, best)
//! ```

use fearless_simd::{Simd, SimdFloat};

/// The cell of one-channel series whose values differ by `difference`.
#[inline(always)]
pub fn one_channel<S: Simd, V: SimdFloat<S>>(difference: V, best: V) -> V {
    add_channel(difference, best)
}

/// Adds a channel whose values differ by `difference` to the `cost` of the channels before it.
#[inline(always)]
pub fn add_channel<S: Simd, V: SimdFloat<S>>(difference: V, cost: V) -> V {
    difference.mul_add(difference, cost)
}

/// The cell of many-channel series. Adding `best` last keeps the channels off the critical path.
#[inline(always)]
pub fn many_channels<S: Simd, V: SimdFloat<S>>(cost: V, best: V) -> V {
    cost + best
}

/// The least of some cells, lane by lane.
#[inline(always)]
pub(crate) fn least<S: Simd, V: SimdFloat<S>, const COUNT: usize>(cells: [V; COUNT]) -> V {
    let mut least = cells[0];
    for &cell in &cells[1..] {
        least = least.min(cell);
    }
    least
}
