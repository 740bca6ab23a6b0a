//! Cutting a matrix into tiles of similar work, however unequal the lengths of its series.
//!
//! Each side is taken from its longest series to its shortest, so that neighbours are alike and the
//! threads end on quick pairs. A *place* is a position in that order.

use std::cmp::Reverse;
use std::ops::Range;

use tsrust_core::lanes::Float;
use tsrust_core::{Collection, Error, memory};

/// Series are sorted in runs of this many, so that a tile touches few pages of a memory map.
const SORTED_RUN: usize = 4096;
const MAX_QUERIES_PER_TILE: usize = 512;
const TILES_PER_THREAD: usize = 32;
/// The least work in a tile, in cells: enough to wake a thread for.
const MIN_TILE_CELLS: f64 = 4e5;
/// The most work in a tile, unless one batch is more: little enough to show progress.
const MAX_TILE_CELLS: f64 = 1e8;
/// Series are alike if the longer is at most twice the shorter plus this.
const LENGTH_ALLOWANCE: usize = 32;

/// One side of the matrix.
pub(super) struct Sorted<'a> {
    pub series: Collection<'a>,
    /// The case at each place.
    pub cases: Vec<usize>,
}

impl<'a> Sorted<'a> {
    pub fn new(series: Collection<'a>) -> Result<Self, Error> {
        let mut cases = memory::collect(0..series.n_cases())?;
        for run in cases.chunks_mut(SORTED_RUN) {
            run.sort_by_key(|&case| Reverse(series.series(case).n_timepoints()));
        }
        Ok(Self { series, cases })
    }

    #[inline]
    pub fn length(&self, place: usize) -> usize {
        self.series.series(self.cases[place]).n_timepoints()
    }

    fn mean_length(&self) -> usize {
        self.series.values().len() / self.series.n_channels() / self.cases.len()
    }

    /// Runs of at most `size` places, whose series are like the first.
    fn groups(&self, size: usize) -> Result<Vec<Range<usize>>, Error> {
        let mut groups: Vec<Range<usize>> = Vec::new();
        for place in 0..self.cases.len() {
            let is_alike = |first| {
                let (first, length) = (self.length(first), self.length(place));
                first.abs_diff(length) <= first.min(length) + LENGTH_ALLOWANCE
            };
            match groups.last_mut() {
                Some(group) if group.len() < size && is_alike(group.start) => group.end += 1,
                _ => {
                    memory::reserve(&mut groups, 1)?;
                    groups.push(place..place + 1);
                }
            }
        }
        Ok(groups)
    }
}

/// One task: each of some queries meets each of some batches.
pub(super) struct Tile {
    /// Places of queries.
    pub queries: Range<usize>,
    /// Positions in [`Tiling::batches`].
    pub batches: Range<usize>,
}

pub(super) struct Tiling {
    /// Places of candidates that share the lanes.
    pub batches: Vec<Range<usize>>,
    pub tiles: Vec<Tile>,
}

impl Tiling {
    /// Covers the matrix, or if it is symmetric the entries whose query is not after the candidate.
    /// `cells` gives the work of a pair from its lengths.
    pub fn new(
        queries: &Sorted<'_>,
        candidates: &Sorted<'_>,
        is_symmetric: bool,
        n_threads: usize,
        cells: impl Fn(usize, usize) -> f64,
    ) -> Result<Self, Error> {
        let (n_queries, n_candidates) = (queries.cases.len(), candidates.cases.len());
        let n_pairs = (n_queries * n_candidates) as f64 / if is_symmetric { 2.0 } else { 1.0 };
        let typical = cells(queries.mean_length(), candidates.mean_length());
        let share = typical * n_pairs / n_threads.saturating_mul(TILES_PER_THREAD) as f64;
        let budget = share.clamp(MIN_TILE_CELLS, MAX_TILE_CELLS);
        let would_idle_threads = n_queries * n_candidates.div_ceil(f64::LANES) < n_threads;
        let batches = candidates.groups(if would_idle_threads && typical > budget {
            1
        } else {
            f64::LANES
        })?;

        let mut tiles: Vec<Tile> = Vec::new();
        for group in queries.groups(MAX_QUERIES_PER_TILE)? {
            // The work that the last tile could still take on.
            let mut room = 0.0;
            for (index, batch) in batches.iter().enumerate() {
                let end = if is_symmetric { group.end.min(batch.end) } else { group.end };
                let lengths = (queries.length(group.start), candidates.length(batch.start));
                let per_query = cells(lengths.0, lengths.1) * batch.len() as f64;
                let work = per_query * (group.start..end).len() as f64;
                if let Some(last) = tiles.last_mut().filter(|_| 0.0 < work && work <= room) {
                    (last.queries.end, last.batches.end, room) = (end, index + 1, room - work);
                    continue;
                }
                let height = ((budget / per_query) as usize).max(1);
                memory::reserve(&mut tiles, group.len().div_ceil(height))?;
                tiles.extend((group.start..end).step_by(height).map(|top| Tile {
                    queries: top..end.min(top + height),
                    batches: index..index + 1,
                }));
                room = if work > 0.0 { budget - work } else { 0.0 };
            }
        }
        Ok(Self { batches, tiles })
    }
}

#[cfg(test)]
mod tests {
    use tsrust_core::CollectionBuf;

    use super::*;

    #[test]
    fn a_few_long_series_among_many_short_ones_are_spread_over_tiles() {
        let lengths = (0..1000).map(|case| if case % 125 == 0 { 10_000 } else { 20 });
        let series = CollectionBuf::from_series(1, lengths.map(|n| vec![0.0; n])).unwrap();
        let side = Sorted::new(series.view()).unwrap();
        let Tiling { batches, tiles } =
            Tiling::new(&side, &side, true, 8, |n, m| (n * m) as f64).unwrap();
        let work = tiles.iter().map(|tile| {
            let places = batches[tile.batches.clone()].iter().flat_map(Clone::clone);
            let pairs = places
                .flat_map(|b| tile.queries.clone().filter(move |&a| a <= b).map(move |a| (a, b)));
            pairs.map(|(a, b)| side.length(a) * side.length(b)).sum::<usize>()
        });
        let n_points = series.view().values().len();
        let diagonal: usize = series.view().lengths().map(|length| length * length).sum();
        let total = (n_points * n_points + diagonal) / 2;
        assert_eq!(work.clone().sum::<usize>(), total);
        assert!(work.max().unwrap() < total / 6);
    }
}
