//! When the extreme values occur: the median, over rising thresholds, of the median position of
//! the points beyond the threshold.
//!
//! One sort by threshold level serves both signs. Points then leave a linked list of positions,
//! the least extreme first, and each departure moves the median by at most one link. So the cost
//! is linear in the length plus the number of thresholds, which is below 100√n.

use std::hint::select_unpredictable;

use fearless_simd::{i32x8, prelude::*};
use tsrust_core::kernel;

use crate::rows::Rows;
use crate::shape::{LANES, Shape, index};
use crate::shared::{Intermediate, Shared};

const STEP: f64 = 0.01;

/// Up to this length, comparing all pairs beats a counting sort over some hundreds of grades
/// (bench `one_feature`).
const LONGEST_FOR_PAIRS: usize = 40;

#[derive(Default)]
pub(super) struct Workspace {
    /// Time-major. A point's grade is `zero` for a z-score of 0, and differs from it by the number
    /// of thresholds that the point reaches, upwards for positive scores.
    grades: Vec<u32>,
    zero: u32,
    /// Each lane's points in order of grade, one lane after another.
    sorted: Vec<Point>,
    /// Rows of counts: by grade while sorting, and later by doubled position.
    counts: Vec<u32>,
    /// Time-major: the nearest member before and after each position.
    before: Vec<u32>,
    after: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Point {
    /// Counted from 1.
    position: u32,
    grade: u32,
}

/// `outlier_timing_pos` and `outlier_timing_neg`.
#[inline(always)]
pub(super) fn timing<V: Shape, const POSITIVE: bool>(
    shared: &mut Shared<'_, V>,
    workspace: &mut Workspace,
) -> V {
    let (simd, n, (low, high)) = (shared.simd, shared.len(), shared.z_extremes());
    let wanted = shared.varying() & if POSITIVE { high.simd_ge(STEP) } else { low.simd_le(-STEP) };
    if shared.lacks(Intermediate::OutlierOrder) {
        kernel!(simd, workspace.sort(shared.z(), low, high));
    }
    let (n_members, medians) = workspace.link::<V, POSITIVE>();
    workspace.counts.clear();
    workspace.counts.resize((2 * n + 1) * V::WIDTH, 0);
    let mut totals = [0; LANES];
    for lane in V::lanes(wanted) {
        totals[lane] = workspace.vote::<V, POSITIVE>(lane, n_members[lane] as usize, medians[lane]);
    }
    // The sum of the two middle doubled positions, by counting the positions before each.
    let (mut cast, mut middles) = ([0; LANES], [0; LANES]);
    for votes in workspace.counts.chunks_exact(V::WIDTH) {
        for lane in 0..V::WIDTH {
            cast[lane] += 2 * votes[lane];
            middles[lane] +=
                u32::from(cast[lane] < totals[lane]) + u32::from(cast[lane] <= totals[lane]);
        }
    }
    (shared.load(&middles.map(f64::from)) / (2 * n) as f64 - 1.0).only(wanted)
}

/// Whether a point reaches the first threshold, which is 0.
#[inline(always)]
fn is_member<const POSITIVE: bool>(grade: u32, zero: u32) -> bool {
    if POSITIVE { grade >= zero } else { grade <= zero }
}

/// How many of the thresholds 0, `STEP`, 2 `STEP`, ... are at most `size`.
#[inline(always)]
fn thresholds_reached<V: Shape>(size: V) -> V {
    let nearest = (size * STEP.recip() + 0.5).floor();
    nearest.count(size.simd_ge(nearest * STEP))
}

impl Workspace {
    #[inline(always)]
    fn sort<V: Shape>(&mut self, z: Rows<'_, V>, low: V, high: V) {
        let zero = thresholds_reached(low.abs()).reduce_max();
        self.zero = zero as u32;
        self.grades.resize(z.len() * V::WIDTH, 0);
        self.sorted.resize(z.len() * V::WIDTH, Point::default());
        for (row, z) in self.grades.chunks_exact_mut(V::WIDTH).zip(z) {
            let reached = thresholds_reached(z.abs());
            let grade = reached.only(z.simd_gt(0.0)) - reached.only(z.simd_lt(0.0)) + zero;
            for (stored, &grade) in row.iter_mut().zip(grade.to_row().as_ref()) {
                *stored = index(grade) as u32;
            }
        }
        if z.len() <= LONGEST_FOR_PAIRS {
            self.sort_by_pairs::<V>(z.simd);
        } else {
            self.sort_by_counting::<V>(
                index(zero + thresholds_reached(high.abs()).reduce_max()) + 1,
            );
        }
    }

    #[inline(always)]
    fn sort_by_pairs<V: Shape>(&mut self, simd: V::Simd) {
        // With the position in its low bits, no key equals another.
        let n = self.grades.len() / V::WIDTH;
        let mut keys = [i32::MAX; LONGEST_FOR_PAIRS * LANES];
        for (i, (key, &grade)) in keys.iter_mut().zip(&self.grades).enumerate() {
            *key = (grade << 8 | (i / V::WIDTH) as u32).cast_signed();
        }
        let keys = &keys[..self.grades.len().next_multiple_of(LANES)];
        for (position, row) in (1..).zip(keys.chunks_exact(V::WIDTH).take(n)) {
            let (mut lower, own) =
                (i32x8::splat(simd, 0), i32x8::from_fn(simd, |i| row[i % V::WIDTH]));
            for others in keys.as_chunks().0 {
                lower -= i32x8::load_array_ref(simd, others).simd_lt(own).to_vector();
            }
            for (lane, key) in row.iter().enumerate() {
                let rank = if V::WIDTH == 1 { lower.reduce_sum() } else { lower[lane] };
                self.sorted[lane * n + rank as usize] =
                    Point { position, grade: key.cast_unsigned() >> 8 };
            }
        }
    }

    #[inline(always)]
    fn sort_by_counting<V: Shape>(&mut self, n_grades: usize) {
        let n = self.grades.len() / V::WIDTH;
        self.counts.clear();
        self.counts.resize(n_grades * V::WIDTH, 0);
        let (places, sorted) = (&mut self.counts[..], &mut self.sorted[..]);
        for row in self.grades.chunks_exact(V::WIDTH) {
            for (lane, &grade) in row.iter().enumerate() {
                places[grade as usize * V::WIDTH + lane] += 1;
            }
        }
        let mut lower = [0; LANES];
        for row in places.chunks_exact_mut(V::WIDTH) {
            for (place, lower) in row.iter_mut().zip(&mut lower) {
                (*place, *lower) = (*lower, *lower + *place);
            }
        }
        for (position, row) in (1..).zip(self.grades.chunks_exact(V::WIDTH)) {
            for (lane, &grade) in row.iter().enumerate() {
                let place = &mut places[grade as usize * V::WIDTH + lane];
                let rank = std::mem::replace(place, *place + 1);
                sorted[lane * n + rank as usize] = Point { position, grade };
            }
        }
    }

    /// Links the members in order of position. Returns their number and the lower middle one.
    #[inline(always)]
    fn link<V: Shape, const POSITIVE: bool>(&mut self) -> ([u32; LANES], [u32; LANES]) {
        let (n, zero) = (self.grades.len() / V::WIDTH, self.zero);
        self.before.resize((n + 2) * V::WIDTH, 0);
        self.after.resize((n + 2) * V::WIDTH, 0);
        let grades = self.grades.chunks_exact(V::WIDTH).enumerate();
        let (mut last, mut n_members) = ([0; LANES], [0; LANES]);
        for ((t, row), before) in
            grades.clone().zip(self.before[V::WIDTH..].chunks_exact_mut(V::WIDTH))
        {
            for lane in 0..V::WIDTH {
                let is_member = is_member::<POSITIVE>(row[lane], zero);
                before[lane] = last[lane];
                last[lane] = select_unpredictable(is_member, t as u32 + 1, last[lane]);
                n_members[lane] += u32::from(is_member);
            }
        }
        let (mut next, mut seen, mut medians) = ([n as u32 + 1; LANES], [0; LANES], [0; LANES]);
        for ((t, row), after) in grades.zip(self.after[V::WIDTH..].chunks_exact_mut(V::WIDTH)).rev()
        {
            for lane in 0..V::WIDTH {
                let is_member = is_member::<POSITIVE>(row[lane], zero);
                after[lane] = next[lane];
                next[lane] = select_unpredictable(is_member, t as u32 + 1, next[lane]);
                seen[lane] += u32::from(is_member);
                medians[lane] += u32::from(seen[lane] > n_members[lane] / 2);
            }
        }
        (n_members, medians)
    }

    /// Casts one vote for the median at each threshold that counts, and returns their number.
    #[inline(always)]
    fn vote<V: Shape, const POSITIVE: bool>(
        &mut self,
        lane: usize,
        n_members: usize,
        mut median: u32,
    ) -> u32 {
        let (n, zero) = (self.grades.len() / V::WIDTH, self.zero);
        let sorted = &self.sorted[lane * n..][..n];
        // The position of the member that is `rank`th most extreme, and the thresholds it reaches.
        let member = |rank: usize| {
            let point = sorted[if POSITIVE { n - 1 - rank } else { rank }];
            (point.position, if POSITIVE { point.grade - zero } else { zero - point.grade }.max(1))
        };
        // A threshold counts while more than 2% of the members, and one more, lie beyond it.
        let fewest = n_members / 50 + 2;
        let n_votes = if fewest <= n_members { member(fewest - 1).1 } else { 1 };
        let (befores, afters) = (&mut self.before[..], &mut self.after[..]);
        let (votes, mut voted) = (&mut self.counts[..], 0);
        let at = |position: u32| position as usize * V::WIDTH + lane;
        for count in (fewest.min(n_members)..n_members + 1).rev() {
            let (leaving, reached) = member(count - 1);
            let (before, after) = (befores[at(leaving)], afters[at(leaving)]);
            let (doubled, moves, onwards) = match count % 2 {
                0 => (median + afters[at(median)], leaving <= median, afters[at(median)]),
                _ => (2 * median, leaving >= median, befores[at(median)]),
            };
            (afters[at(before)], befores[at(after)]) = (after, before);
            votes[at(doubled)] += reached.min(n_votes) - voted;
            voted = reached.min(n_votes);
            median = select_unpredictable(moves, onwards, median);
        }
        n_votes
    }
}
