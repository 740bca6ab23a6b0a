//! Order statistics: a sorting network across the lanes, or selection within each lane.
//!
//! Both are exact, so the choice between them changes no result.

use tsrust_core::lanes::LaneSet;
use tsrust_core::sort::sort_lanes;

use crate::rows::{Buffer, Rows};
use crate::shape::{LANES, Shape, index};

/// Above this length the network's n log² n loses to selection (bench `all_features`).
const LONGEST_FOR_NETWORK: usize = 1024;

/// Series whose values can be read by rank. Shorter series are padded with infinity.
#[derive(Default)]
pub(crate) struct Order {
    n_rows: usize,
    sorted: Buffer,
    selections: [Selection; LANES],
}

impl Order {
    /// Takes a copy of `series`. Only `lanes` may be read later.
    #[inline(always)]
    pub fn reset<V: Shape>(&mut self, series: Rows<'_, V>, lanes: LaneSet) {
        self.n_rows = series.len();
        if self.uses_network::<V>() {
            self.sorted.reset::<V>(series.len());
            self.sorted.values_mut().copy_from_slice(series.values());
            sort_lanes(series.simd, self.sorted.values_mut().as_chunks_mut().0);
        } else {
            for lane in lanes {
                self.selections[lane].reset(series.lane(lane));
            }
        }
    }

    #[inline(always)]
    fn uses_network<V: Shape>(&self) -> bool {
        V::WIDTH > 1 && self.n_rows <= LONGEST_FOR_NETWORK
    }

    /// The values of one rank, counted from 0.
    #[inline(always)]
    pub fn ranked<V: Shape>(&mut self, simd: V::Simd, rank: usize, lanes: LaneSet) -> V {
        if self.uses_network::<V>() {
            self.sorted.rows(simd).at(rank)
        } else {
            self.ranked_by_lane(V::splat(simd, rank as f64), lanes)
        }
    }

    #[inline(always)]
    fn ranked_by_lane<V: Shape>(&mut self, ranks: V, lanes: LaneSet) -> V {
        let mut values = ranks.to_lanes();
        for lane in lanes {
            let rank = index(values[lane]);
            values[lane] = if self.uses_network::<V>() {
                self.sorted.values()[rank * V::WIDTH + lane]
            } else {
                self.selections[lane].ranked(rank)
            };
        }
        V::from_lanes(ranks.token(), &values)
    }

    /// The two values around the quantile `p` of series with these `lengths`, and how far it lies
    /// from the first to the second.
    #[inline(always)]
    pub fn around_quantile<V: Shape>(&mut self, p: f64, lengths: V, lanes: LaneSet) -> [V; 3] {
        let last = lengths - 1.0;
        let position = (lengths * p - 0.5).max(0.0).min(last);
        let rank = position.floor();
        let below = self.ranked_by_lane(rank, lanes);
        [below, self.ranked_by_lane((rank + 1.0).min(last), lanes), position - rank]
    }

    /// Hazen's quantile, which catch22 uses.
    #[inline(always)]
    pub fn quantile<V: Shape>(&mut self, p: f64, lengths: V, lanes: LaneSet) -> V {
        let [below, above, fraction] = self.around_quantile(p, lengths, lanes);
        below + (above - below) * fraction
    }
}

/// One series, partitioned around each rank that has been asked for.
#[derive(Default)]
struct Selection {
    keys: Vec<i64>,
    /// The ranks that are in place, rising.
    placed: Vec<usize>,
}

impl Selection {
    #[inline(always)]
    fn reset(&mut self, series: impl Iterator<Item = f64>) {
        self.keys.clear();
        self.keys.extend(series.map(|value| ordered(value.to_bits().cast_signed())));
        self.placed.clear();
    }

    fn ranked(&mut self, rank: usize) -> f64 {
        if let Err(next) = self.placed.binary_search(&rank) {
            let start = self.placed[..next].last().map_or(0, |placed| placed + 1);
            let end = self.placed.get(next).copied().unwrap_or(self.keys.len());
            self.keys[start..end].select_nth_unstable(rank - start);
            self.placed.insert(next, rank);
        }
        f64::from_bits(ordered(self.keys[rank]).cast_unsigned())
    }
}

/// Turns a float's bits into an integer that sorts as the float does, and back.
#[inline(always)]
fn ordered(bits: i64) -> i64 {
    bits ^ (bits >> 63 & i64::MAX)
}
