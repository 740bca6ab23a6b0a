//! When the extreme values occur: the median, over rising thresholds, of the median position of
//! the points beyond the threshold.
//!
//! One counting sort by threshold level serves both signs. Points then leave a linked list of
//! positions, the least extreme first, and each departure moves the median by at most one link.
//! So the cost is linear in the length plus the number of thresholds, which is below 100√n.

use std::hint::select_unpredictable;

use crate::LANES;
use crate::shared::{Intermediate, Shared};
use crate::vector::{Mask, Vector, index, kernel};

const STEP: f64 = 0.01;

/// The first three vectors are time-major, like the series.
#[derive(Default)]
pub(super) struct Workspace {
    /// A point's grade is `zero` for a z-score of 0, and differs from it by the number of
    /// thresholds that the point reaches, upwards for positive scores.
    grades: Vec<u32>,
    zero: u32,
    /// For each grade, how many points have it or a lower one.
    ends: Vec<u32>,
    /// For each doubled position, the number of thresholds whose median it is.
    votes: Vec<u32>,
    /// Positions from 1 with their grades, sorted by grade; one lane after another.
    sorted: Vec<Point>,
    /// The members before and after each position, for one lane.
    links: Vec<[u32; 2]>,
}

#[derive(Clone, Copy, Default)]
struct Point {
    position: u32,
    grade: u32,
}

/// `outlier_timing_pos` and `outlier_timing_neg`.
#[inline(always)]
pub(super) fn timing<V: Vector>(shared: &mut Shared<'_, V>, positive: bool) -> V {
    if shared.lacks(Intermediate::Levels) {
        kernel!(shared.simd, sort_by_grade(shared));
    }
    let (n, (low, high)) = (shared.len(), shared.z_extremes());
    let peak = if positive { high } else { low * -1.0 };
    let wanted = shared.varying() & peak.ge(STEP);
    let workspace = &mut shared.memory.workspaces.outliers;
    workspace.votes.clear();
    workspace.votes.resize((2 * n + 1) * V::WIDTH, 0);
    let mut totals = [0; LANES];
    for lane in wanted.lanes() {
        totals[lane] = match positive {
            true => workspace.vote::<V, true>(lane, n),
            false => workspace.vote::<V, false>(lane, n),
        };
    }
    // The sum of the two middle doubled positions, by counting the positions before each.
    let (mut cast, mut middles) = ([0; LANES], [0_u32; LANES]);
    for votes in workspace.votes.chunks_exact(V::WIDTH) {
        for lane in 0..V::WIDTH {
            cast[lane] += 2 * votes[lane];
            middles[lane] +=
                u32::from(cast[lane] < totals[lane]) + u32::from(cast[lane] <= totals[lane]);
        }
    }
    (shared.load(&middles.map(f64::from)) / (2 * n) as f64 - 1.0).when(wanted, 0.0)
}

/// How many of the thresholds 0, `STEP`, 2 `STEP`, ... are at most `size`.
#[inline(always)]
fn thresholds_reached<V: Vector>(size: V) -> V {
    let nearest = (size * STEP.recip() + 0.5).floor();
    nearest.count(size.ge(nearest * STEP))
}

#[inline(always)]
fn sort_by_grade<V: Vector>(shared: &mut Shared<'_, V>) {
    let (simd, n, (low, high)) = (shared.simd, shared.len(), shared.z_extremes());
    let zero = thresholds_reached(low.abs()).greatest();
    let n_grades = index(zero + thresholds_reached(high.abs()).greatest()) + 1;
    let workspace = &mut shared.memory.workspaces.outliers;
    let Workspace { grades, ends, sorted, .. } = workspace;
    workspace.zero = zero as u32;
    grades.resize(n * V::WIDTH, 0);
    for (row, z) in grades.chunks_exact_mut(V::WIDTH).zip(shared.memory.z.rows::<V>(simd)) {
        let reached = thresholds_reached(z.abs());
        let grade = reached.when(z.gt(0.0), 0.0) - reached.when(z.lt(0.0), 0.0) + zero;
        for (stored, &grade) in row.iter_mut().zip(grade.to_row().as_ref()) {
            *stored = index(grade) as u32;
        }
    }
    ends.clear();
    ends.resize(n_grades * V::WIDTH, 0);
    for row in grades.chunks_exact(V::WIDTH) {
        for (lane, &grade) in row.iter().enumerate() {
            ends[grade as usize * V::WIDTH + lane] += 1;
        }
    }
    let mut lower = [0; LANES];
    for row in ends.chunks_exact_mut(V::WIDTH) {
        for (end, lower) in row.iter_mut().zip(&mut lower) {
            (*end, *lower) = (*lower, *lower + *end);
        }
    }
    sorted.resize(n * V::WIDTH, Point::default());
    for (position, row) in (1..).zip(grades.chunks_exact(V::WIDTH)) {
        for (lane, &grade) in row.iter().enumerate() {
            let end = &mut ends[grade as usize * V::WIDTH + lane];
            sorted[lane * n + *end as usize] = Point { position, grade };
            *end += 1;
        }
    }
}

impl Workspace {
    /// Casts one vote for the median at each threshold that counts, and returns their number.
    #[inline(always)]
    fn vote<V: Vector, const POSITIVE: bool>(&mut self, lane: usize, n: usize) -> u32 {
        let zero = self.zero;
        let below = |grade: u32| self.ends[(grade as usize - 1) * V::WIDTH + lane] as usize;
        let n_members = if POSITIVE { n - below(zero) } else { below(zero + 1) };
        let sorted = &self.sorted[lane * n..][..n];
        // The position of the member that is `rank`th most extreme, and the thresholds it reaches.
        let member = |rank: usize| {
            let point = sorted[if POSITIVE { n - 1 - rank } else { rank }];
            (point.position, point.grade.abs_diff(zero).max(1))
        };
        // Thresholds count while more than 2% of the members, and one more, lie beyond them.
        let fewest = n_members / 50 + 2;
        let n_votes = if fewest <= n_members { member(fewest - 1).1 } else { 1 };

        self.links.resize(n + 2, [0; 2]);
        let (links, votes) = (&mut self.links[..], &mut self.votes[..]);
        let (mut last, mut median, mut seen) = (0, 0, 0);
        for (position, row) in (1..).zip(self.grades.chunks_exact(V::WIDTH)) {
            let grade = row[lane % V::WIDTH];
            let is_member = if POSITIVE { grade >= zero } else { grade <= zero };
            links[last as usize][1] = position;
            links[position as usize][0] = last;
            last = select_unpredictable(is_member, position, last);
            median += u32::from(2 * seen < n_members);
            seen += usize::from(is_member);
        }
        links[last as usize][1] = n as u32 + 1;

        // `median` is the lower of the two middle members when their number is even.
        let mut voted = 0;
        for count in (fewest.min(n_members)..=n_members).rev() {
            let (leaving, reached) = member(count - 1);
            let [before, after] = links[median as usize];
            let (doubled, moves, onwards) = match count % 2 {
                0 => (median + after, leaving <= median, after),
                _ => (2 * median, leaving >= median, before),
            };
            votes[doubled as usize * V::WIDTH + lane] += reached.min(n_votes) - voted;
            voted = reached.min(n_votes);
            median = select_unpredictable(moves, onwards, median);
            let [before, after] = links[leaving as usize];
            links[before as usize][1] = after;
            links[after as usize][0] = before;
        }
        n_votes
    }
}
