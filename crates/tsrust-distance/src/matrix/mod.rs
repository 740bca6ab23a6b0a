//! Matrices of a measure between series, cut into tiles for the threads.
//!
//! The side with more series gives the candidates, which are sorted by length and grouped into
//! batches; the other side gives the queries. A query meets a batch in the lane kernel, or pair by
//! pair where most lanes would idle. A measure gives the same bits either way and in either order
//! of its arguments, so none of these choices shows in the result.

mod tiles;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tsrust_core::lanes::Float;
use tsrust_core::{Collection, Job};
use zerocopy::{FromBytes, IntoBytes};

use self::tiles::{Sorted, Tiling};
use crate::batch::Batch;
use crate::lanes::SMALLEST_GROUP;
use crate::{Diagonals, Error};

pub(crate) const LANES: usize = f64::LANES;

/// What a pair costs beyond its cells, in cells (benchmark `pairwise`).
const CELLS_PER_PAIR: f64 = 100.0;
/// The columns that the skew of the single-pair kernels adds to each row (benchmark `pairwise`).
const SKEW: usize = 32;
/// Longer series go pair by pair, so that a thread's batch and rows stay under 100 MB.
const MOST_VALUES_IN_LANES: usize = 1 << 19;

/// A symmetric function of two series, with a kernel for lanes and one for a single pair.
pub(crate) trait Measure: Sync {
    /// The series of one side of the matrix, with whatever is known about each.
    type Side<'a>: Copy + Sync;
    type Scratch: Default;
    /// The time of a cell in the single-pair kernel over that in the lanes (benchmark `pairwise`).
    const PAIR_SLOWDOWN: f64 = 1.5;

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

    /// Whether [`Measure::in_groups`] takes series of up to `longest` points.
    fn suits_groups(&self, _n_channels: usize, _longest: usize) -> bool {
        false
    }

    /// Stores what [`Measure::of_batch`] gives for all but the last few queries, and counts them.
    fn in_groups(
        &self,
        _scratch: &mut Self::Scratch,
        _queries: (Self::Side<'_>, &[usize]),
        _batch: &Batch,
        _store: impl FnMut(usize, &[f64; LANES]),
        _job: &Job<'_>,
    ) -> Result<usize, Error> {
        Ok(0)
    }
}

/// Does for any measure what [`crate::distance_matrix`] describes.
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
    let sides = (queries, candidates);
    let (queries, candidates) =
        (Sorted::new(M::series(queries))?, Sorted::new(M::series(candidates))?);
    Matrix { measure, sides, queries, candidates, is_symmetric, out, strides }.fill(job)
}

struct Matrix<'a, 'b, M: Measure> {
    measure: &'b M,
    sides: (M::Side<'a>, M::Side<'a>),
    queries: Sorted<'a>,
    candidates: Sorted<'a>,
    is_symmetric: bool,
    out: &'b [AtomicU64],
    /// The steps in `out` from one query to the next, and from one candidate to the next.
    strides: (usize, usize),
}

impl<M: Measure> Matrix<'_, '_, M> {
    fn fill(&self, job: &Job<'_>) -> Result<(), Error> {
        let n_channels = self.queries.series.n_channels() as f64;
        let cells = |n, m| n as f64 * self.width(n, m) as f64 * n_channels + CELLS_PER_PAIR;
        let Tiling { batches, tiles } = Tiling::new(
            &self.queries,
            &self.candidates,
            self.is_symmetric,
            job.n_threads(),
            cells,
        )?;
        job.for_each(tiles.into_iter(), Default::default, |(scratch, lanes), tile| {
            batches[tile.batches].iter().try_for_each(|batch| {
                self.fill_batch(scratch, lanes, tile.queries.clone(), batch.clone(), job)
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
        let (side, cases) = (self.sides.1, &self.candidates.cases[batch.clone()]);
        let (mut is_gathered, mut n_entries) = (false, 0);
        if self.is_symmetric {
            queries.end = queries.end.min(batch.end);
        }
        let mut gather = |lanes: &mut Batch| match std::mem::replace(&mut is_gathered, true) {
            false => lanes.refill(cases.iter().map(|&case| self.candidates.series.series(case))),
            true => Ok(()),
        };
        // The queries that meet the whole batch.
        let full = queries.start..if self.is_symmetric {
            queries.end.min(batch.start)
        } else {
            queries.end
        };
        if self.groups_pay(full.clone(), batch.clone()) {
            gather(lanes)?;
            let store = |query, values: &[f64; LANES]| self.store(query, cases, values);
            let full = (self.sides.0, &self.queries.cases[full]);
            let n_done = self.measure.in_groups(scratch, full, lanes, store, job)?;
            queries.start += n_done;
            n_entries += n_done * cases.len() * if self.is_symmetric { 2 } else { 1 };
        }
        for place in queries {
            let query = (self.sides.0, self.queries.cases[place]);
            let mut wanted = 0..batch.len();
            if self.is_symmetric && place >= batch.start {
                self.store(query.1, &[query.1], &[self.measure.of_self(query)?]);
                (wanted.start, n_entries) = (place + 1 - batch.start, n_entries + 1);
            }
            n_entries += wanted.len() * if self.is_symmetric { 2 } else { 1 };
            if self.lanes_pay(self.queries.length(place), batch.start, wanted.len()) {
                gather(lanes)?;
                let values = self.measure.of_batch(scratch, query, (side, cases), lanes, job)?;
                self.store(query.1, &cases[wanted.clone()], &values[wanted]);
            } else {
                for &case in &cases[wanted] {
                    let value = self.measure.of_pair(scratch, query, (side, case), job)?;
                    self.store(query.1, &[case], &[value]);
                }
            }
        }
        job.advance(n_entries);
        Ok(())
    }

    /// Whether these places are enough, and their series short enough, to go in groups.
    fn groups_pay(&self, queries: Range<usize>, batch: Range<usize>) -> bool {
        // Series that share a tile or a batch are alike in length.
        queries.len() >= SMALLEST_GROUP
            && self.measure.suits_groups(
                self.queries.series.n_channels(),
                self.queries.length(queries.start).max(self.candidates.length(batch.start)),
            )
    }

    /// Whether all lanes together are quicker than `n_pairs` single pairs.
    fn lanes_pay(&self, n_rows: usize, first_place: usize, n_pairs: usize) -> bool {
        let n_columns = self.candidates.length(first_place);
        let width = self.width(n_rows, n_columns);
        n_columns * self.candidates.series.n_channels() <= MOST_VALUES_IN_LANES
            && (n_pairs * (width + SKEW)) as f64 * M::PAIR_SLOWDOWN > (LANES * width) as f64
    }

    /// The most cells that are computed in one row.
    fn width(&self, n_rows: usize, n_columns: usize) -> usize {
        n_columns.min(self.measure.diagonals(n_rows, n_columns).clipped(n_rows, n_columns).count())
    }

    #[inline]
    fn store(&self, query: usize, candidates: &[usize], values: &[f64]) {
        let ((down, across), out) = (self.strides, self.out);
        let write = |first: usize, step: usize| {
            for (candidate, value) in candidates.iter().zip(values) {
                out[first + candidate * step].store(value.to_bits(), Relaxed);
            }
        };
        write(query * down, across);
        if self.is_symmetric {
            write(query * across, down);
        }
    }
}
