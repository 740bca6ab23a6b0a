//! The best cut among evenly spaced thresholds (Deng et al., 2013).
//!
//! An entry's rank becomes the number of thresholds below its value, so the cuts that a criterion
//! tries are exactly those that some threshold makes. Equal gains go to the threshold furthest
//! from any case. That margin is counted in steps of the column's grid, so it has no unit.

use tsrust_core::signal::interpolate;
use tsrust_core::{Error, memory};

use super::columns::{Cut, Matrix, SortedColumns};
use super::criterion::{Criterion, Summary};
use super::ranks::Entry;
use super::search::{NUDGE, Search};

/// A split must gain more than this, for each unit of weight.
const LEAST_GAIN: f64 = 1e-6;

/// Margins closer than this many steps are tied.
const MARGIN_TIE: f64 = 1e-6;

/// One column's thresholds, from its least value to its greatest.
#[derive(Clone, Copy)]
struct Grid {
    least: f64,
    greatest: f64,
    n_steps: f64,
}

impl Grid {
    fn steps_to(self, value: f64) -> f64 {
        let half_range = (0.5 * self.greatest - 0.5 * self.least).max(f64::MIN_POSITIVE);
        (0.5 * value - 0.5 * self.least) / half_range * self.n_steps
    }

    fn threshold(self, step: f64) -> f64 {
        interpolate(self.least, self.greatest, (step + NUDGE) / self.n_steps)
    }

    /// Of the thresholds between two neighbours, the most central one and its margin.
    fn widest(self, values: &[f64], low: Entry, high: Entry) -> (f64, f64) {
        let [from, to] = [low, high].map(|entry| self.steps_to(values[entry.case as usize]));
        let central = (0.5 * (from + to) - 0.5 - NUDGE).ceil();
        let step = central.clamp(f64::from(low.rank), f64::from(high.rank - 1));
        (self.threshold(step), (step - from).min(to - step))
    }
}

/// The grids of all slots, and the working memory of a search among them.
pub(super) struct Grids<C> {
    grids: Vec<Grid>,
    /// A second criterion, for the parts of a node whose column has NaN.
    of_part: C,
    part: Vec<u32>,
}

impl<C: Criterion> Grids<C> {
    /// Lays a grid over each column, and ranks its entries by it.
    pub fn new(
        matrix: Matrix<'_>,
        sorted: &mut SortedColumns,
        n_thresholds: usize,
        criterion: C,
    ) -> Result<Self, Error> {
        let part = memory::with_capacity(&[sorted.cases.len()])?;
        let lay = |(column, entries): (usize, &mut [Entry])| {
            let value = |entry: Entry| matrix.column(column)[entry.case as usize];
            let n_known = count_known(entries);
            let (least, greatest) = (value(entries[0]), value(entries[n_known - 1]));
            let grid = Grid { least, greatest, n_steps: (n_thresholds - 1).max(1) as f64 };
            for equals in entries[..n_known].chunk_by_mut(|a, b| a.rank == b.rank) {
                let n_below = (grid.steps_to(value(equals[0])) - NUDGE).ceil() as u32;
                equals.iter_mut().for_each(|entry| entry.rank = n_below);
            }
            grid
        };
        Ok(Self { grids: memory::collect(sorted.iter_mut().map(lay))?, of_part: criterion, part })
    }

    /// The cut with the best gain and then the widest margin, or the first of them in `slots`.
    pub fn best_cut(
        &mut self,
        Search { matrix, sorted, node, summary, limit, pace, job }: Search<'_, '_>,
        slots: impl Iterator<Item = usize>,
        criterion: &mut C,
    ) -> Result<Option<Cut>, Error> {
        let tolerance = summary.tolerance();
        let mut best =
            Best { cut: None, margin: 0.0, floor: LEAST_GAIN * summary.weight, tolerance };
        for slot in slots {
            let Some(column) = sorted.of_node(slot, node) else { continue };
            pace.worked(column.len(), job)?;
            let (grid, values) = (self.grids[slot], matrix.column(sorted.columns[slot]));
            let (known, missing) = column.split_at(count_known(column));
            let n_known = known.len();
            let (mut criterion, mut missing_gain) = (&mut *criterion, 0.0);
            if !missing.is_empty() {
                let (of_missing, of_known) = (self.open_part(missing), self.open_part(known));
                missing_gain = summary.impurity - of_missing.impurity - of_known.impurity;
                let threshold = f64::INFINITY;
                best.offer(
                    Cut { slot, n_low: n_known, n_known, threshold, gain: missing_gain },
                    0.0,
                );
                if of_known.is_pure {
                    continue;
                }
                criterion = &mut self.of_part;
            }
            let Some(known) = limit.apply(known) else { continue };
            criterion.scan(known, best.floor - missing_gain, |n_low, gain| {
                let (threshold, margin) = grid.widest(values, known[n_low - 1], known[n_low]);
                best.offer(
                    Cut { slot, n_low, n_known, threshold, gain: missing_gain + gain },
                    margin,
                );
                best.floor - missing_gain
            });
        }
        Ok(best.cut)
    }

    fn open_part(&mut self, entries: &[Entry]) -> Summary {
        self.part.clear();
        self.part.extend(entries.iter().map(|entry| entry.case));
        self.of_part.open(&self.part)
    }
}

fn count_known(sorted: &[Entry]) -> usize {
    match sorted.last() {
        Some(last) if last.rank != Entry::MISSING => sorted.len(),
        _ => sorted.partition_point(|entry| entry.rank != Entry::MISSING),
    }
}

/// The best cut so far. Only a gain above `floor` can beat it or tie with it.
struct Best {
    cut: Option<Cut>,
    margin: f64,
    floor: f64,
    tolerance: f64,
}

impl Best {
    fn offer(&mut self, cut: Cut, margin: f64) {
        let beats =
            |held: Cut| cut.gain > held.gain + self.tolerance || margin > self.margin + MARGIN_TIE;
        if cut.gain > self.floor && self.cut.is_none_or(beats) {
            (self.cut, self.margin) = (Some(cut), margin);
            self.floor = self.floor.max(cut.gain - self.tolerance);
        }
    }
}
