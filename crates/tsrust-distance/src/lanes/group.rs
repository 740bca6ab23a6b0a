//! Several short queries against one batch, under a plain metric.
//!
//! A short matrix is mostly edges, where a strip of rows wastes its steps, and a narrow band has too
//! few independent cells to keep the CPU busy. Here each query has a matrix of its own. They advance
//! together, row by row, and nothing is pruned.

use fearless_simd::prelude::*;
use tsrust_core::lanes::{Float, Lanes, Vector};
use tsrust_core::{Job, Pace, dispatch, memory};

use crate::batch::Batch;
use crate::cell::{Gap, add_channel};
use crate::metric::{Elastic, Terms, constant, with_metric};
use crate::{Band, Diagonals, Error, Metric, Warping};

/// The queries in a group: enough to hide the latency of a cell (benchmark `pairwise`).
pub(crate) const GROUP: usize = 6;
/// Fewer queries are quicker one by one (benchmark `pairwise`).
pub(crate) const SMALLEST_GROUP: usize = 4;
/// Longer series gain more from pruning (benchmark `pairwise`).
const LONGEST: usize = 47;

/// Up to [`GROUP`] queries.
#[derive(Debug, Default)]
pub(crate) struct Group<T: Float = f64> {
    /// Time-major, as in a batch.
    values: Vec<[T; GROUP]>,
    lengths: [usize; GROUP],
}

/// The scratch space for comparing a group with a batch.
#[derive(Debug, Default)]
pub(crate) struct GroupKernel<T: Float = f64> {
    /// For each column, the last cell of each query that is under way.
    row: Vec<Lanes<T>>,
    pace: Pace,
}

/// Whether series of up to `longest` points can be compared in groups, and should be.
#[inline]
pub(crate) fn suits_groups(warping: &Warping, n_channels: usize, longest: usize) -> bool {
    longest <= LONGEST
        && warping.band.radius(longest, longest) > 0
        && warping.metric.traits().is_plain
        && !warping.is_by_channel(n_channels)
}

impl<T: Float> Group<T> {
    /// Replaces the queries, whose channels lie one after another. The last fills any empty places.
    #[inline]
    pub fn refill<'a>(
        &mut self,
        mut queries: impl Iterator<Item = &'a [T]>,
        n_channels: usize,
    ) -> Result<(), Error> {
        let mut query = &[][..];
        for place in 0..GROUP {
            query = queries.next().unwrap_or(query);
            if self.values.len() < query.len() {
                memory::resize(&mut self.values, query.len(), [T::default(); GROUP])?;
            }
            if n_channels == 1 {
                self.lengths[place] = query.len();
                self.values.iter_mut().zip(query).for_each(|(all, &own)| all[place] = own);
                continue;
            }
            self.lengths[place] = query.len() / n_channels;
            for (channel, values) in query.chunks_exact(self.lengths[place]).enumerate() {
                for (time, &value) in values.iter().enumerate() {
                    self.values[time * n_channels + channel][place] = value;
                }
            }
        }
        Ok(())
    }
}

impl<T: Float> GroupKernel<T> {
    /// Sets the last cell of each query in each lane. Unused lanes are infinite.
    #[inline]
    pub fn totals(
        &mut self,
        group: &Group<T>,
        batch: &Batch<T>,
        metric: &Metric,
        band: Band,
        totals: &mut [Lanes<T>; GROUP],
        job: &Job<'_>,
    ) -> Result<(), Error> {
        self.pace.worked(GROUP * group.lengths[0] * batch.points().len(), job)?;
        memory::resize(&mut self.row, GROUP * batch.longest(), T::INFINITY.in_every_lane())?;
        let shape = &Shape::new(group, batch, band);
        with_metric!(metric, one => self.totals_under(one, batch, shape, totals));
        Ok(())
    }

    #[inline(never)]
    fn totals_under<M: Elastic>(
        &mut self,
        metric: &M,
        batch: &Batch<T>,
        shape: &Shape<'_, T>,
        totals: &mut [Lanes<T>; GROUP],
    ) {
        if const { !M::IS_PLAIN } {
            unreachable!("only plain metrics suit groups");
        } else if batch.n_channels() == 1 {
            dispatch!(simd => self.in_parts::<_, M, false>(simd, metric, batch, shape, totals));
        } else {
            dispatch!(simd => self.in_parts::<_, M, true>(simd, metric, batch, shape, totals));
        }
    }

    /// Takes as many queries at a time as fit in the registers.
    #[inline(always)]
    fn in_parts<S: Simd, M: Elastic, const MANY_CHANNELS: bool>(
        &mut self,
        simd: S,
        metric: &M,
        batch: &Batch<T>,
        shape: &Shape<'_, T>,
        totals: &mut [Lanes<T>; GROUP],
    ) {
        let parameter = constant(simd, metric.parameter());
        if const { S::f64s::LEN == 8 } {
            self.sweep::<S, M, MANY_CHANNELS, 6>(parameter, batch, shape, totals);
        } else if const { S::f64s::LEN == 4 } {
            self.sweep::<S, M, MANY_CHANNELS, 3>(parameter, batch, shape, totals);
        } else {
            self.sweep::<S, M, MANY_CHANNELS, 2>(parameter, batch, shape, totals);
        }
    }

    #[inline(always)]
    fn sweep<S: Simd, M: Elastic, const MANY_CHANNELS: bool, const QUERIES: usize>(
        &mut self,
        parameter: T::Vector<S>,
        batch: &Batch<T>,
        shape: &Shape<'_, T>,
        totals: &mut [Lanes<T>; GROUP],
    ) {
        let (simd, n_channels) =
            (parameter.token(), if MANY_CHANNELS { batch.n_channels() } else { 1 });
        let infinity: T::Vector<S> = constant(simd, f64::INFINITY);
        let stored = &mut self.row.as_chunks_mut::<QUERIES>().0[..batch.longest()];
        let mut limits = [[Lanes::of(infinity); 2]; QUERIES];
        for first in (0..GROUP).step_by(QUERIES) {
            let lengths = &shape.group.lengths[first..][..QUERIES];
            if shape.needs_mask {
                own_bands(simd, shape.band, lengths, batch, &mut limits);
            }
            stored.fill([Lanes::of(infinity); QUERIES]);
            for row in 0..shape.n_rows {
                let values = &shape.group.values[row * n_channels..][..n_channels];
                let columns = shape.any.columns(row, batch.longest());
                let corner = constant(simd, if row == 0 { 0.0 } else { f64::INFINITY });
                let (mut left, mut diagonal) = ([infinity; QUERIES], [corner; QUERIES]);
                if let Some(cells) = stored[..columns.start].last() {
                    for (diagonal, cell) in diagonal.iter_mut().zip(cells) {
                        *diagonal = cell.load(simd);
                    }
                }
                let (points, start) =
                    (&batch.points()[columns.start * n_channels..], columns.start);
                let first_values = values[0];
                for (step, cells) in stored[columns].iter_mut().enumerate() {
                    let point = &points[step * n_channels..][..n_channels];
                    let mut gaps = [point[0].load(simd); QUERIES];
                    for (gap, &value) in gaps.iter_mut().zip(&first_values[first..]) {
                        *gap -= value;
                        *gap = if MANY_CHANNELS { gap.square() } else { *gap };
                    }
                    for (lanes, values) in point[1..].iter().zip(&values[1..]) {
                        for (query, gap) in gaps.iter_mut().enumerate() {
                            *gap = add_channel(lanes.load(simd) - values[first + query], *gap);
                        }
                    }
                    for query in 0..QUERIES {
                        let (gap, up) = (gaps[query], cells[query].load(simd));
                        let gap =
                            if MANY_CHANNELS { Gap::Squares(gap) } else { Gap::Difference(gap) };
                        // The two steps are alike, and here the one from the left is ready last.
                        let predecessors = [diagonal[query], left[query], up];
                        left[query] = M::cell(Terms::plain(gap, parameter), predecessors);
                        diagonal[query] = up;
                    }
                    if shape.needs_mask {
                        let offset: T::Vector<S> =
                            constant(simd, (start + step) as f64 - row as f64);
                        for (cell, [lowest, highest]) in left.iter_mut().zip(&limits) {
                            let is_inside = offset.simd_ge(lowest.load(simd))
                                & offset.simd_le(highest.load(simd));
                            *cell = cell.when(is_inside, infinity);
                        }
                    }
                    for (cell, value) in cells.iter_mut().zip(left) {
                        *cell = Lanes::of(value);
                    }
                }
                if row + 1 >= shape.fewest_rows {
                    for query in (0..QUERIES).filter(|&query| lengths[query] == row + 1) {
                        totals[first + query] = batch.at_ends(|column| &stored[column][query]);
                    }
                }
            }
        }
    }
}

/// A group, and what its matrices with one batch have in common.
struct Shape<'a, T: Float> {
    group: &'a Group<T>,
    n_rows: usize,
    fewest_rows: usize,
    band: Band,
    /// Includes the band of every pair.
    any: Diagonals,
    /// Whether some pair's band is narrower than that.
    needs_mask: bool,
}

impl<'a, T: Float> Shape<'a, T> {
    #[inline]
    fn new(group: &'a Group<T>, batch: &Batch<T>, band: Band) -> Self {
        let n_rows = group.lengths.into_iter().fold(0, usize::max);
        let fewest_rows = group.lengths.into_iter().fold(n_rows, usize::min);
        let radius = band.radius(n_rows, batch.longest());
        let any = Diagonals {
            below: radius + n_rows.saturating_sub(batch.shortest()),
            above: radius + batch.longest().saturating_sub(fewest_rows),
        };
        let lengths_vary = (fewest_rows, batch.shortest()) != (n_rows, batch.longest());
        let needs_mask = lengths_vary && radius < n_rows.max(batch.longest());
        Self { group, n_rows, fewest_rows, band, any, needs_mask }
    }
}

/// Sets the lowest and highest diagonal of each query's band in each lane.
#[inline(always)]
fn own_bands<S: Simd, T: Float>(
    simd: S,
    band: Band,
    lengths: &[usize],
    batch: &Batch<T>,
    limits: &mut [[Lanes<T>; 2]],
) {
    let [mut n_columns, mut radii] = [T::default().in_every_lane(); 2];
    for (lane, &length) in batch.lengths().iter().enumerate() {
        n_columns.0.as_mut()[lane] = T::nearest(length as f64);
        radii.0.as_mut()[lane] = T::nearest(band.radius(length, length) as f64);
    }
    for (limits, &n_rows) in limits.iter_mut().zip(lengths) {
        // The longer series sets the radius.
        let radius = radii.load(simd).max(T::nearest(band.radius(n_rows, n_rows) as f64));
        let last = n_columns.load(simd) - T::nearest(n_rows as f64);
        *limits = [
            Lanes::of(last.min(T::default()) - radius),
            Lanes::of(last.max(T::default()) + radius),
        ];
    }
}
