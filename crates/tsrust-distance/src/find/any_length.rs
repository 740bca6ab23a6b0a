//! Matches of any length: DTW whose paths may start at any time (Sakurai et al., 2007).
//!
//! The series runs down the rows, so the one row that is kept is as long as the query. Each cell
//! holds its cost and the time at which its path started.
//!
//! A match has no greatest length, so no overlap between threads would be enough. A thread that
//! starts at a *cut* instead assumes the most that the past can offer: a path of no cost into every
//! cell. When those paths have lost in every cell of a row, the row is exact. The thread reports
//! from that row on, and the one before it up to that row. A cut where that takes long is not used.
//!
//! Most of the series is never swept like this. The [`screen`] rules out the tiles in which no
//! match can end within the cutoff, and the sweep leaps over them as if to a cut.

use std::cell::Cell;
use std::iter::repeat;
use std::ops::Range;

use fearless_simd::prelude::*;
use tsrust_core::{Job, Series, dispatch, memory};

use super::matches::{Match, Shortlist};
use super::screen::{self, TILE};
use super::stretch::{copy_scaled, safe_factor};
use crate::metric::{Dtw, Elastic, Terms};
use crate::stripes::{Block, Cells, MAX_HEIGHT, Recurrence, Stripes};
use crate::{Diagonals, Error};

/// The rows that are copied and swept at a time.
const BLOCK: usize = 16 * MAX_HEIGHT;
/// Cuts are this many lengths of the query, or of a block, apart.
const CUT_SPACING: usize = 32;
/// A cut is given up after this part of the way to the next.
const PATIENCE: usize = 4;
const TASKS_PER_THREAD: usize = 4;
/// This many spacings of the cuts are screened at a time.
const SPACINGS_PER_ROUND: usize = 16;
/// Every lane of the screen takes a run-up, which fewer run-ups' worth of series cannot repay.
const FEWEST_RUN_UPS: usize = 8;
/// Vectors in a stripe, as for a pair.
const VECTORS: usize = 4;
/// A stripe takes as many steps as it has rows to enter and leave, which a short query cannot repay.
const SHORTEST_FOR_TALL_STRIPES: usize = 32;
/// The start of a path that comes from before a cut.
const UNKNOWN: f64 = -1.0;

/// Offers the candidates from the first cut in `share` to the first cut after it.
pub(super) fn search(
    query: Series<'_>,
    series: Series<'_>,
    share: Range<usize>,
    shortlist: &Shortlist,
    job: &Job<'_>,
) -> Result<(), Error> {
    let (length, n_channels) = (query.n_timepoints(), query.n_channels());
    let factors = memory::filled(safe_factor(&[query.values(), series.values()]), &[n_channels])?;
    let mut scaled = Vec::new();
    copy_scaled(&mut scaled, query, 0..length, &factors, length)?;
    let query = Series::new(&scaled, n_channels)?;

    let spacing = CUT_SPACING * length.next_multiple_of(BLOCK);
    let n_cuts = series.n_timepoints().div_ceil(spacing);
    let cuts = share.start.div_ceil(spacing)..share.end.div_ceil(spacing).min(n_cuts);
    let n_tasks = if job.n_threads() == 1 { 1 } else { TASKS_PER_THREAD * job.n_threads() };
    let cuts_per_task = cuts.len().div_ceil(n_tasks).max(1);
    let scanner = || {
        let (time, stripes, rows, ends) = Default::default();
        Scanner { query, series, factors: &factors, spacing, job, time, stripes, rows, ends }
    };
    let scratch = || (scanner(), scanner());
    job.for_each(cuts.clone().step_by(cuts_per_task), scratch, |(own, next), first| {
        let after = cuts.end.min(first + cuts_per_task);
        let Some(start) = own.settle(first..after)? else { return Ok(()) };
        let end = next.settle(after..n_cuts)?.unwrap_or(series.n_timepoints());
        next.stand(start, own.row().iter().copied())?;
        let round = SPACINGS_PER_ROUND * spacing;
        (start..end)
            .step_by(round)
            .try_for_each(|time| search_round(own, next, time..end.min(time + round), shortlist))
    })
}

/// Offers the candidates that end in `times`. A scanner only moves on, so a second one, the
/// `scout`, visits the most promising tiles first. That lowers the cutoff for the rest.
fn search_round(
    own: &mut Scanner<'_>,
    scout: &mut Scanner<'_>,
    times: Range<usize>,
    shortlist: &Shortlist,
) -> Result<(), Error> {
    let run_up = screen::run_up(own.query);
    let (n_run_ups, n_promising) = (times.len() / run_up, shortlist.enough().saturating_mul(2));
    let is_worth_scouting = n_promising <= n_run_ups / 2;
    if n_run_ups < FEWEST_RUN_UPS || (!is_worth_scouting && shortlist.cutoff().is_infinite()) {
        for time in times.clone().step_by(BLOCK) {
            let block = time..times.end.min(time + BLOCK);
            own.report(block.clone(), shortlist)?;
            own.job.advance(block.len());
        }
        return Ok(());
    }
    let mut bounds =
        screen::lower_bounds(own.query, own.series, own.factors[0], times.clone(), own.job)?;
    if is_worth_scouting {
        // Tiles that lie close together tend to hold the same match.
        let groups = bounds.chunks(run_up / TILE);
        let mut least =
            memory::collect(groups.map(|all| all.iter().copied().fold(f64::MAX, f64::min)))?;
        let promising = *least.select_nth_unstable_by(n_promising - 1, f64::total_cmp).1;
        scout.visit(&times, &mut bounds, promising, shortlist)?;
    }
    own.visit(&times, &mut bounds, f64::MAX, shortlist)?;
    own.job.advance(times.len());
    Ok(())
}

struct Scanner<'a> {
    /// Multiplied by the factors already.
    query: Series<'a>,
    series: Series<'a>,
    factors: &'a [f64],
    spacing: usize,
    job: &'a Job<'a>,
    /// The next row. In the one before it, at least the cells within the cutoff are exact.
    time: usize,
    stripes: Stripes<2>,
    rows: Vec<f64>,
    /// The last cell of each row of the last block.
    ends: Vec<[f64; 2]>,
}

impl Scanner<'_> {
    fn row(&mut self) -> &mut [[f64; 2]] {
        &mut self.stripes.row()[1..=self.query.n_timepoints()]
    }

    /// Stands before `time`, below a row of these cells.
    fn stand(&mut self, time: usize, cells: impl Iterator<Item = [f64; 2]>) -> Result<(), Error> {
        self.stripes.start::<FreeStart<'_>>(self.query)?;
        self.row().iter_mut().zip(cells).for_each(|(slot, cell)| *slot = cell);
        self.time = time;
        Ok(())
    }

    /// Whether the paths from an unknown past have lost in every cell that is within `limit`.
    fn is_exact(&mut self, limit: f64) -> bool {
        self.row().iter().all(|&[total, start]| start != UNKNOWN || total > limit)
    }

    /// Stands after the first exact row that one of these cuts leads to, and returns the next time.
    fn settle(&mut self, cuts: Range<usize>) -> Result<Option<usize>, Error> {
        let spacing = self.spacing;
        for cut in cuts.map(|cut| cut * spacing) {
            if cut == 0 {
                self.stand(0, repeat(FreeStart::OUTSIDE))?;
                return Ok(Some(0));
            }
            self.stand(cut, repeat([0.0, UNKNOWN]))?;
            let end = self.series.n_timepoints().min(cut + spacing / PATIENCE);
            for time in (cut + BLOCK..end).step_by(BLOCK) {
                self.sweep_to(time)?;
                if self.is_exact(f64::INFINITY) {
                    return Ok(Some(time));
                }
            }
        }
        Ok(None)
    }

    /// Moves on to `time`, by the shortest run-up that makes the cells within `limit` exact.
    fn leap_to(&mut self, time: usize, limit: f64) -> Result<(), Error> {
        let (from, mut run_up) = (self.time, screen::run_up(self.query));
        while 2 * run_up <= time - from {
            let row = memory::collect(self.row().iter().copied())?;
            self.stand(time - run_up, repeat([0.0, UNKNOWN]))?;
            self.sweep_to(time)?;
            if self.is_exact(limit) {
                return Ok(());
            }
            self.stand(from, row.into_iter())?;
            run_up *= 4;
        }
        self.sweep_to(time)
    }

    /// Reports and strikes out the tiles of `times` whose bounds are within `most` and the cutoff.
    fn visit(
        &mut self,
        times: &Range<usize>,
        bounds: &mut [f64],
        mut most: f64,
        shortlist: &Shortlist,
    ) -> Result<(), Error> {
        let mut tile = 0;
        loop {
            most = most.min(self.reach(shortlist));
            let Some(n_skipped) = bounds[tile..].iter().position(|&bound| bound <= most) else {
                return Ok(());
            };
            let first = tile + n_skipped;
            let run = bounds[first..].iter().take(BLOCK / TILE);
            tile = first + run.take_while(|&&bound| bound <= most).count();
            bounds[first..tile].fill(f64::INFINITY);
            let [start, end] = [first, tile].map(|tile| times.end.min(times.start + tile * TILE));
            self.report(start..end, shortlist)?;
        }
    }

    /// The cutoff, times the factor.
    fn reach(&self, shortlist: &Shortlist) -> f64 {
        // A distance that is subnormal has been rounded by up to the least number there is.
        shortlist.cutoff().next_up() * self.factors[0]
    }

    /// Offers the candidates that end in `times`, which are at most a block.
    fn report(&mut self, times: Range<usize>, shortlist: &Shortlist) -> Result<(), Error> {
        let (reach, factor) = (self.reach(shortlist), self.factors[0]);
        let (limit, mut last) = ((reach * reach).next_up(), [f64::INFINITY, UNKNOWN]);
        self.leap_to(times.start, limit)?;
        self.sweep_to(times.end)?;
        let ends = self.ends.iter().zip(times.start + 1..=times.end);
        shortlist.offer(ends.filter_map(|(&[total, start], end)| {
            // A candidate that extends a better one can never be chosen.
            if total > limit || (start == last[1] && total >= last[0]) {
                return None;
            }
            last = [total, start];
            Some(Match { start: start as usize, end, distance: total.sqrt() / factor })
        }))
    }

    fn sweep_to(&mut self, end: usize) -> Result<(), Error> {
        while self.time < end {
            self.sweep(BLOCK.min(end - self.time))?;
        }
        Ok(())
    }

    /// Computes the next rows, which are at most a block.
    #[inline(never)]
    fn sweep(&mut self, n_rows: usize) -> Result<(), Error> {
        let time = self.time;
        self.time += n_rows;
        let Self { query, series, factors, job, stripes, rows, ends, .. } = self;
        copy_scaled(rows, *series, time..time + n_rows, factors, n_rows)?;
        let rows = Series::new(rows, series.n_channels())?;
        memory::resize(ends, BLOCK, [0.0; 2])?;
        let mut recurrence = FreeStart {
            first_time: time as f64,
            last_column: MAX_HEIGHT + query.n_timepoints() - 1,
            ends: Cell::from_mut(&mut ends[..]).as_slice_of_cells(),
        };
        let block = Block::whole(rows, *query, Diagonals::within(usize::MAX));
        dispatch!(simd => recurrence.sweep(simd, stripes, rows, &block, job))?;
        Ok(())
    }
}

/// The cost of the cheapest path to each cell from any row of the first column, and that row.
struct FreeStart<'a> {
    first_time: f64,
    /// Padded, as [`Cells::padded_column`] is.
    last_column: usize,
    ends: &'a [Cell<[f64; 2]>],
}

impl FreeStart<'_> {
    #[inline(always)]
    fn sweep<S: Simd>(
        &mut self,
        simd: S,
        stripes: &mut Stripes<2>,
        rows: Series<'_>,
        block: &Block,
        job: &Job<'_>,
    ) -> Result<[f64; 2], Error> {
        if block.columns.len() < SHORTEST_FOR_TALL_STRIPES {
            stripes.sweep::<S, S::f64s, _, 1>(simd, self, rows, block, job)
        } else {
            stripes.sweep::<S, S::f64s, _, VECTORS>(simd, self, rows, block, job)
        }
    }
}

impl Recurrence<2> for FreeStart<'_> {
    const ORIGIN: [f64; 2] = Self::OUTSIDE;
    const OUTSIDE: [f64; 2] = [f64::INFINITY, 0.0];

    #[inline(always)]
    fn cell<S: Simd, V: SimdFloat<S, Element = f64>>(
        &self,
        at: Cells<V>,
        [diagonal, up, left]: [[V; 2]; 3],
    ) -> [V; 2] {
        let simd = up[0].token();
        let zero = V::splat(simd, 0.0);
        // A tie goes to the diagonal, and then to the step in the query.
        let mut best = cheaper(cheaper(diagonal, left), up);
        if let Some(lane) = MAX_HEIGHT.checked_sub(at.padded_column)
            && lane < V::LEN
        {
            // A cell in the first column has its row, negated, as its offset.
            let row = (at.row - lane).cast_signed() as f64;
            let (is_first, time) = (at.offset.simd_eq(-row), V::splat(simd, self.first_time + row));
            best = [is_first.select(zero, best[0]), is_first.select(time, best[1])];
        }
        let cell = [Dtw::matched(Terms::plain(at.gap, zero), best[0]), best[1]];
        let lane = self.last_column.wrapping_sub(at.padded_column);
        if lane < V::LEN {
            self.ends[at.row - lane].set([cell[0].as_slice()[lane], cell[1].as_slice()[lane]]);
        }
        cell
    }
}

/// The second cell where it costs less, and otherwise the first.
#[inline(always)]
fn cheaper<S: Simd, V: SimdFloat<S, Element = f64>>(first: [V; 2], second: [V; 2]) -> [V; 2] {
    [first[0].min(second[0]), second[0].simd_lt(first[0]).select(second[1], first[1])]
}
