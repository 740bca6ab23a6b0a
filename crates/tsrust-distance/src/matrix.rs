//! Matrices of a measure between series, cut into tiles for the threads.
//!
//! The side with more series gives the candidates, which are sorted by length and grouped into
//! batches; the other side gives the queries. A query meets a batch in the lane kernel, or pair by
//! pair where most lanes would idle. A measure gives the same bits either way and in either order
//! of its arguments, so none of these choices shows in the result.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tsrust_core::{Collection, Job};
use zerocopy::{FromBytes, IntoBytes};

use crate::batch::{Batch, Float};
use crate::lanes::LaneDtw;
use crate::pair::PairDtw;
use crate::{Diagonals, Error, Warping};

pub(crate) const LANES: usize = f64::LANES;

/// Series are sorted in runs of this many, so that a tile touches few pages of a memory map.
const SORTED_RUN: usize = 4096;
const MAX_QUERIES_PER_TILE: usize = 512;
const TILES_PER_THREAD: usize = 32;
/// The work of a tile, in cells: enough to wake a thread for, and little enough to show progress.
const CELLS_PER_TILE: (f64, f64) = (4e5, 1e8);
/// What a pair costs beyond its cells, in cells (benchmark `pairwise`).
const CELLS_PER_PAIR: f64 = 100.0;
/// The columns that the skew of the single-pair kernels adds to each row (benchmark `pairwise`).
const SKEW: usize = 32;
/// The time of a cell in the single-pair kernels over that in the lanes (benchmark `pairwise`).
const PAIR_SLOWDOWN: f64 = 1.5;

/// A symmetric function of two series, with a kernel for lanes and one for a single pair.
pub(crate) trait Measure: Sync {
    /// The series of one side of the matrix, with whatever is known about each.
    type Side<'a>: Copy + Sync;
    type Scratch: Default;

    fn series<'a>(side: Self::Side<'a>) -> Collection<'a>;

    /// The cells that are computed for series of these lengths.
    fn diagonals(&self, n_rows: usize, n_columns: usize) -> Diagonals;

    /// The value for a series and itself.
    fn of_self(&self, case: (Self::Side<'_>, usize)) -> Result<f64, Error>;

    fn of_pair(
        &self,
        scratch: &mut Self::Scratch,
        query: (Self::Side<'_>, usize),
        candidate: (Self::Side<'_>, usize),
        job: &Job<'_>,
    ) -> Result<f64, Error>;

    /// The value for each of `candidates`, whose series `batch` holds.
    fn of_batch(
        &self,
        scratch: &mut Self::Scratch,
        query: (Self::Side<'_>, usize),
        candidates: (Self::Side<'_>, &[usize]),
        batch: &Batch,
        job: &Job<'_>,
    ) -> Result<[f64; LANES], Error>;
}

/// Fills `out`, row after row, with the DTW distance from each series of `rows` to each of
/// `columns`. Without `columns` they are the rows, and half the matrix is computed.
///
/// Progress is counted in entries of the matrix.
///
/// ```
/// use tsrust_core::{CollectionBuf, Job};
/// use tsrust_distance::{Warping, dtw_matrix};
///
/// let series = CollectionBuf::from_series(1, [&[1.0, 2.0, 3.0][..], &[1.0, 2.0]])?;
/// let mut distances = [f64::NAN; 4];
/// dtw_matrix(series.view(), None, Warping::default(), &mut distances, &Job::new(2))?;
/// assert_eq!(distances, [0.0, 1.0, 1.0, 0.0]);
/// # Ok::<(), tsrust_distance::Error>(())
/// ```
///
/// # Errors
/// If the channel counts differ, `out` has another size, a distance is out of range, or the job is
/// cancelled.
pub fn dtw_matrix(
    rows: Collection<'_>,
    columns: Option<Collection<'_>>,
    warping: Warping,
    out: &mut [f64],
    job: &Job<'_>,
) -> Result<(), Error> {
    fill(&warping, rows, columns, out, job)
}

impl Measure for Warping {
    type Side<'a> = Collection<'a>;
    type Scratch = (PairDtw, LaneDtw);

    fn series<'a>(side: Self::Side<'a>) -> Collection<'a> {
        side
    }

    fn diagonals(&self, n_rows: usize, n_columns: usize) -> Diagonals {
        self.band.diagonals(n_rows, n_columns)
    }

    fn of_self(&self, _: (Collection<'_>, usize)) -> Result<f64, Error> {
        Ok(0.0)
    }

    fn of_pair(
        &self,
        (pair, _): &mut Self::Scratch,
        (queries, query): (Collection<'_>, usize),
        (candidates, candidate): (Collection<'_>, usize),
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        pair.distance(queries.series(query), candidates.series(candidate), *self, job)
    }

    fn of_batch(
        &self,
        (_, lanes): &mut Self::Scratch,
        (queries, query): (Collection<'_>, usize),
        _: (Collection<'_>, &[usize]),
        batch: &Batch,
        job: &Job<'_>,
    ) -> Result<[f64; LANES], Error> {
        lanes.distances(queries.series(query), batch, *self, job)
    }
}

/// Does for any measure what [`dtw_matrix`] describes.
pub(crate) fn fill<'a, M: Measure>(
    measure: &M,
    rows: M::Side<'a>,
    columns: Option<M::Side<'a>>,
    out: &mut [f64],
    job: &Job<'_>,
) -> Result<(), Error> {
    let (is_symmetric, columns) = (columns.is_none(), columns.unwrap_or(rows));
    Error::check_channels(M::series(rows).n_channels(), M::series(columns).n_channels())?;
    let (n_rows, n_columns) = (M::series(rows).n_cases(), M::series(columns).n_cases());
    if n_rows.checked_mul(n_columns) != Some(out.len()) {
        return Err(Error::BadMatrixSize { n_rows, n_columns, found: out.len() });
    }
    if out.is_empty() {
        return Ok(());
    }
    let (queries, candidates, strides) = if n_rows <= n_columns {
        (rows, columns, (n_columns, 1))
    } else {
        (columns, rows, (1, n_columns))
    };
    // Tiles are scattered over the matrix, and atomics let them share it. Their stores are plain.
    let out = FromBytes::mut_from_bytes(out.as_mut_bytes()).expect("floats have that layout");
    let (queries, candidates) = (Sorted::new::<M>(queries), Sorted::new::<M>(candidates));
    Matrix { measure, queries, candidates, is_symmetric, out, strides }.fill(job)
}

/// One side of the matrix, and the order in which its series are taken: longest first, so that the
/// threads end on short tiles. A *place* is a position in that order.
struct Sorted<'a, Side> {
    side: Side,
    series: Collection<'a>,
    cases: Vec<usize>,
}

impl<'a, Side: Copy> Sorted<'a, Side> {
    fn new<M: Measure<Side<'a> = Side>>(side: Side) -> Self {
        let series = M::series(side);
        let mut cases: Vec<usize> = (0..series.n_cases()).collect();
        for run in cases.chunks_mut(SORTED_RUN) {
            run.sort_by_key(|&case| std::cmp::Reverse(series.series(case).n_timepoints()));
        }
        Self { side, series, cases }
    }

    fn length(&self, place: usize) -> usize {
        self.series.series(self.cases[place]).n_timepoints()
    }

    fn mean_length(&self) -> usize {
        self.series.values().len() / self.series.n_channels() / self.cases.len()
    }

    /// Runs of at most `size` places, none of whose series is far shorter or longer than the first.
    fn batches(&self, size: usize) -> Vec<Range<usize>> {
        let mut batches: Vec<Range<usize>> = Vec::new();
        for place in 0..self.cases.len() {
            let is_alike = |first| {
                let (first, length) = (self.length(first), self.length(place));
                first.abs_diff(length) <= first.min(length) + SKEW
            };
            match batches.last_mut() {
                Some(batch) if batch.len() < size && is_alike(batch.start) => batch.end += 1,
                _ => batches.push(place..place + 1),
            }
        }
        batches
    }
}

struct Matrix<'a, 'b, M: Measure> {
    measure: &'b M,
    queries: Sorted<'a, M::Side<'a>>,
    candidates: Sorted<'a, M::Side<'a>>,
    is_symmetric: bool,
    out: &'b [AtomicU64],
    /// The steps in `out` from one query to the next, and from one candidate to the next.
    strides: (usize, usize),
}

impl<M: Measure> Matrix<'_, '_, M> {
    fn fill(&self, job: &Job<'_>) -> Result<(), Error> {
        let (n_queries, n_candidates) = (self.queries.cases.len(), self.candidates.cases.len());
        let (n, m) = (self.queries.mean_length(), self.candidates.mean_length());
        let n_channels = self.queries.series.n_channels() as f64;
        let pair_cells = n as f64 * self.width(n, m) as f64 * n_channels + CELLS_PER_PAIR;
        let all_cells =
            pair_cells * self.out.len() as f64 / if self.is_symmetric { 2.0 } else { 1.0 };
        let tile_cells = (all_cells / job.n_threads().saturating_mul(TILES_PER_THREAD) as f64)
            .clamp(CELLS_PER_TILE.0, CELLS_PER_TILE.1);

        let lanes_would_idle_threads =
            n_queries * n_candidates.div_ceil(LANES) < job.n_threads() && pair_cells > tile_cells;
        let batch_size = if lanes_would_idle_threads { 1 } else { LANES };
        let batches = self.candidates.batches(batch_size);
        let meetings = ((tile_cells / pair_cells) as usize / batch_size).max(1);
        let height = meetings.min(MAX_QUERIES_PER_TILE).min(n_queries);
        let width = meetings / height;
        let n_across = batches.len().div_ceil(width);
        let tiles = (0..n_queries.div_ceil(height) * n_across).map(|tile| {
            let (top, left) = (tile / n_across * height, tile % n_across * width);
            (top..n_queries.min(top + height), &batches[left..batches.len().min(left + width)])
        });
        job.for_each(tiles, Default::default, |(scratch, lanes), (queries, batches)| {
            batches.iter().try_for_each(|batch| {
                job.checkpoint()?;
                self.fill_batch(scratch, lanes, queries.clone(), batch.clone(), job)
            })
        })
    }

    /// Fills in the entries of some queries and one batch, which are given as places.
    fn fill_batch(
        &self,
        scratch: &mut M::Scratch,
        lanes: &mut Batch,
        mut queries: Range<usize>,
        batch: Range<usize>,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let (side, cases) = (self.candidates.side, &self.candidates.cases[batch.clone()]);
        let (mut is_gathered, mut n_entries) = (false, 0);
        if self.is_symmetric {
            queries.end = queries.end.min(batch.end);
        }
        for place in queries {
            let query = (self.queries.side, self.queries.cases[place]);
            let mut wanted = 0..batch.len();
            if self.is_symmetric && place >= batch.start {
                self.store(query.1, query.1, self.measure.of_self(query)?);
                (wanted.start, n_entries) = (place + 1 - batch.start, n_entries + 1);
            }
            n_entries += wanted.len() << u8::from(self.is_symmetric);
            if self.lanes_pay(self.queries.length(place), batch.start, wanted.len()) {
                if !std::mem::replace(&mut is_gathered, true) {
                    lanes.refill(cases.iter().map(|&case| self.candidates.series.series(case)));
                }
                let values = self.measure.of_batch(scratch, query, (side, cases), lanes, job)?;
                wanted.for_each(|lane| self.store(query.1, cases[lane], values[lane]));
            } else {
                for &case in &cases[wanted] {
                    let value = self.measure.of_pair(scratch, query, (side, case), job)?;
                    self.store(query.1, case, value);
                }
            }
        }
        job.advance(n_entries);
        Ok(())
    }

    /// Whether all lanes together are quicker than `n_pairs` single pairs.
    fn lanes_pay(&self, n_rows: usize, first_place: usize, n_pairs: usize) -> bool {
        let width = self.width(n_rows, self.candidates.length(first_place));
        (n_pairs * (width + SKEW)) as f64 * PAIR_SLOWDOWN > (LANES * width) as f64
    }

    /// The most cells that are computed in one row.
    fn width(&self, n_rows: usize, n_columns: usize) -> usize {
        let band = self.measure.diagonals(n_rows, n_columns).clipped(n_rows, n_columns);
        n_columns.min(band.below + band.above + 1)
    }

    fn store(&self, query: usize, candidate: usize, value: f64) {
        let (down, across) = self.strides;
        self.out[query * down + candidate * across].store(value.to_bits(), Relaxed);
        if self.is_symmetric {
            self.out[candidate * down + query * across].store(value.to_bits(), Relaxed);
        }
    }
}
