//! What aligning members with a centre tells: their cost, and where the centre should move.

use std::ops::Range;

use tsrust_core::lanes::Float;
use tsrust_core::reduce::peak;
use tsrust_core::{Collection, Job, Series, memory};

use super::paths::LanePaths;
use crate::metric::{Elastic, Total};
use crate::pair::PairKernel;
use crate::{Error, Metric, Warping, scale};

/// Where the largest value is among these, no square that matters overflows or underflows.
const SAFE_PEAKS: Range<f64> = 1e-30..1e30;
/// Weights that are this near to half of all count as half, whatever their rounding.
const HALVES: [f64; 2] = [0.5 - 1e-12, 0.5 + 1e-12];

/// One thread's scratch space.
pub(super) type Kernels = (PairKernel, LanePaths);

/// The alignments of some members with a centre.
pub(super) struct Tally {
    total: Total,
    /// The weighted sum of their distances or, for a rooted metric, the root of that of the squares.
    pub cost: f64,
    /// For each value of the centre, a value and its weight. Under squares that is the weighted sum
    /// of all that are matched with it. Otherwise each member has a row, with the one that is.
    matched: Vec<[f64; 2]>,
}

impl Tally {
    pub fn of(
        (pair, lanes): &mut Kernels,
        centre: Series<'_>,
        members: Collection<'_>,
        weights: &[f64],
        warping: &Warping,
        job: &Job<'_>,
    ) -> Result<Self, Error> {
        let total = warping.metric.traits().total;
        let n_rows = if total == Total::Squares { 1 } else { members.n_cases() };
        let matched = memory::filled([0.0; 2], &[n_rows, centre.values().len()])?;
        let mut tally = Self { total, cost: 0.0, matched };
        let is_plain =
            matches!(warping.metric, Metric::Dtw(_)) && !warping.is_by_channel(centre.n_channels());
        for first in (0..members.n_cases()).step_by(f64::LANES) {
            let batch = members.slice(first..members.n_cases().min(first + f64::LANES));
            let in_lanes = is_plain
                && SAFE_PEAKS.contains(&peak(batch.values()).max(peak(centre.values())))
                && lanes.align(centre, batch.iter(), warping.band, job)?;
            for (case, member) in (first..).zip(batch.iter()) {
                let weight = weights[case];
                let row = &mut tally.matched[case % n_rows * centre.values().len()..];
                let row = &mut row[..centre.values().len()];
                let distance = if in_lanes {
                    let path = lanes.path(case - first);
                    add_all(row, centre, member, path, |_| weight).sqrt()
                } else {
                    add_member(row, pair, [centre, member], weight, warping, job)?
                };
                let factor = if total == Total::Squares { weight.sqrt() } else { weight };
                tally.add_cost(factor * distance);
            }
        }
        Ok(tally)
    }

    pub fn add(&mut self, other: &Self) -> Result<(), Error> {
        self.add_cost(other.cost);
        if self.total != Total::Squares {
            memory::reserve(&mut self.matched, other.matched.len())?;
            self.matched.extend_from_slice(&other.matched);
            return Ok(());
        }
        for (own, other) in self.matched.iter_mut().zip(&other.matched) {
            *own = [own[0] + other[0], own[1] + other[1]];
        }
        Ok(())
    }

    /// Moves each value to where its matches cost least: their mean under squares, and otherwise
    /// their median. A value with no match stays.
    pub fn move_centre(&self, centre: &mut [f64], job: &Job<'_>) -> Result<(), Error> {
        if self.total == Total::Squares {
            centre.iter_mut().zip(&self.matched).for_each(|(value, [sum, w])| *value = sum / w);
            return Ok(());
        }
        let n_values = centre.len();
        let mut matches = memory::with_capacity(&[self.matched.len() / n_values])?;
        for (place, value) in centre.iter_mut().enumerate() {
            job.checkpoint()?;
            matches.clear();
            matches
                .extend(self.matched[place..].iter().step_by(n_values).filter(|one| one[1] > 0.0));
            *value = weighted_median(&mut matches).unwrap_or(*value);
        }
        Ok(())
    }

    /// Roots are kept, because squares could leave the range of a float.
    fn add_cost(&mut self, cost: f64) {
        self.cost =
            if self.total == Total::Squares { self.cost.hypot(cost) } else { self.cost + cost };
    }
}

/// Aligns one member alone, adds its matches to `row`, and returns its distance.
fn add_member(
    row: &mut [[f64; 2]],
    kernel: &mut PairKernel,
    [centre, member]: [Series<'_>; 2],
    weight: f64,
    warping: &Warping,
    job: &Job<'_>,
) -> Result<f64, Error> {
    let length = centre.n_timepoints();
    if warping.is_by_channel(centre.n_channels()) {
        return row.chunks_mut(length).enumerate().try_fold(0.0, |sum, (channel, row)| {
            let pair = [centre, member].map(|series| series.only_channel(channel));
            scale::add_distances(sum, add_member(row, kernel, pair, weight, warping, job)?)
        });
    }
    let alignment = kernel.path(centre, member, warping, job)?;
    let (path, longest) = (alignment.path.iter().rev().copied(), length.max(member.n_timepoints()));
    match &warping.metric {
        Metric::Wdtw(wdtw) => {
            add_all(row, centre, member, path, |lag| weight * wdtw.lag_term(lag, longest));
        }
        metric if metric.traits().total == Total::Squares => {
            add_all(row, centre, member, path, |_| weight);
        }
        // Only a diagonal step of an edit distance compares its two points.
        _ => {
            let steps = alignment.path.array_windows();
            let diagonal = steps.filter(|[from, to]| from[0] < to[0] && from[1] < to[1]);
            for [i, j] in diagonal.map(|step| step[1]).chain([[0, 0]]) {
                for (row, channel) in row.chunks_mut(length).zip(member.channels()) {
                    row[i] = [channel[j], weight];
                }
            }
        }
    }
    Ok(alignment.distance)
}

/// Adds all points on a path to the sums in `row`, and returns the path's sum of squares.
#[inline(always)]
fn add_all(
    row: &mut [[f64; 2]],
    centre: Series<'_>,
    member: Series<'_>,
    path: impl Iterator<Item = [usize; 2]>,
    weight_at_lag: impl Fn(usize) -> f64,
) -> f64 {
    let (mut squares, length) = (0.0, centre.n_timepoints());
    for [i, j] in path {
        let weight = weight_at_lag(i.abs_diff(j));
        for channel in 0..member.n_channels() {
            let place = channel * length + i;
            let value = member.values()[channel * member.n_timepoints() + j];
            row[place] = [row[place][0] + weight * value, row[place][1] + weight];
            squares += (value - centre.values()[place]).powi(2);
        }
    }
    squares
}

/// The middle of the values that have no more than half of the weight on either side.
fn weighted_median(matches: &mut [[f64; 2]]) -> Option<f64> {
    matches.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    let total: f64 = matches.iter().map(|one| one[1]).sum();
    let [low, high] = HALVES.map(|half| {
        let mut before = 0.0;
        matches.iter().find(|[_, weight]| {
            before += weight;
            before >= half * total
        })
    });
    Some(low?[0].midpoint(high?[0]))
}
