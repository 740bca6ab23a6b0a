//! Histograms of the z-scores, and their modes.

use fearless_simd::prelude::*;
use tsrust_core::lanes::Vector;

use crate::shape::{LANES, Shape};
use crate::shared::Shared;

/// Edges are lowered by this share of a bin, so that rounding cannot decide the bin of data that
/// lie on a grid. The last edge is raised by as much.
pub(super) const EDGE_SHIFT: f64 = 1e-6;

/// The lower edges of `BINS` equal bins over the z-scores, and the upper edge of the last.
#[inline(always)]
pub(super) fn edges<V: Shape, const BINS: usize>(shared: &Shared<'_, V>) -> ([V; BINS], V) {
    let (low, high) = shared.z_extremes();
    let width = (high - low) / BINS as f64;
    let mut edges = [low; BINS];
    for (bin, edge) in edges.iter_mut().enumerate() {
        *edge = low + width * bin as f64 - width * EDGE_SHIFT;
    }
    (edges, high + width * EDGE_SHIFT)
}

/// `mode_5` and `mode_10`: the mean of the centres of the fullest bins.
#[inline(always)]
pub(super) fn mode<V: Shape, const BINS: usize>(shared: &Shared<'_, V>) -> V {
    let (edges, top) = edges::<V, BINS>(shared);
    let zero = shared.splat(0.0);
    let (z, mut counts) = (shared.z(), [zero.repeated(); BINS]);
    for i in 0..z.values().len().div_ceil(LANES) {
        let values = z.full_vector(i, f64::INFINITY);
        for bin in 1..BINS {
            counts[bin] = counts[bin].count(values.simd_lt(edges[bin].repeated()));
        }
    }
    let mut below = [zero; BINS];
    for bin in 1..BINS {
        below[bin] = match V::WIDTH {
            1 => shared.splat(counts[bin].reduce_sum()),
            _ => shared.load(&counts[bin]),
        };
    }
    let (mut fullest, mut centres, mut n_fullest) = (zero, zero, zero);
    let (mut upper_edge, mut below_upper) = (top, shared.splat(shared.len() as f64));
    for bin in (0..BINS).rev() {
        let count = below_upper - below[bin];
        let (record, level) = (count.simd_gt(fullest), count.simd_ge(fullest));
        centres = centres.only(!record) + ((edges[bin] + upper_edge) * 0.5).only(level);
        n_fullest = n_fullest.only(!record).count(level);
        (fullest, upper_edge, below_upper) = (fullest.max(count), edges[bin], below[bin]);
    }
    centres / n_fullest
}
