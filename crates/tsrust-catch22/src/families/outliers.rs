//! When the extreme values occur: the median, over rising thresholds, of the median position of
//! the points beyond the threshold.
//!
//! The *members* are the points of the wanted sign. In order of size, those beyond a threshold
//! come first, so each threshold is a *vote* for the median position of the members up to one rank.
//! One pass over the ranks tells how many votes lie at or before a trial position, without finding
//! any median. A search over the trial positions then gives the answer.
//!
//! Positions count from 1, and a median is kept doubled, so that it is a whole number.

use fearless_simd::{f64x8, i16x32, i32x8, i32x16, prelude::*, u8x64, u32x8, u64x8};
use tsrust_core::lanes::Vector;
use tsrust_core::{Error, kernel, memory};

use crate::order::{is_short, sort_short};
use crate::rows::{Buffer, Rows};
use crate::shape::{INTEGERS, LANES, Shape, index};
use crate::shared::{Intermediate, Shared};

/// The thresholds are 0, `STEP`, 2 `STEP`, ...
const STEP: f64 = 0.01;
/// Up to this length a doubled position fits in 16 bits, so a pass can try twice as many.
const LONGEST_IN_16_BITS: usize = 16_000;
/// A key has a point's grade above its position, and this bit, so that it sorts as a normal float.
const KEY_BIT: u64 = 1 << 62;

#[derive(Default)]
pub(super) struct Workspace {
    /// A point's grade is `zero` for a z-score of 0, and differs from it by the number of
    /// thresholds that the point reaches, upwards for positive scores.
    zero: f64,
    keys: Buffer,
    sorted: Buffer,
    places: Vec<u32>,
    /// For each rank, a row of positions and a row of votes. Numbers of 16 bits are there twice.
    ballots: Vec<i32>,
}

/// `outlier_timing_pos` and `outlier_timing_neg`.
#[inline(always)]
pub(super) fn timing<V: Shape, const POSITIVE: bool>(
    shared: &mut Shared<'_, V>,
    own: &mut Workspace,
) -> Result<V, Error> {
    let (simd, n, (low, high)) = (shared.simd, shared.len(), shared.z_extremes());
    let wanted = shared.varying() & if POSITIVE { high.simd_ge(STEP) } else { low.simd_le(-STEP) };
    if shared.lacks(Intermediate::OutlierOrder) {
        kernel!(simd, own.sort(shared.z(), low, high))?;
    }
    let n_votes = own.write_ballots::<V, POSITIVE>(shared.z(), wanted)?;
    let quadrupled = kernel!(simd, middle_votes(&own.ballots, n_votes, n));
    Ok((quadrupled / (2 * n) as f64 - 1.0).only(wanted))
}

/// How many thresholds are at most `size`.
#[inline(always)]
fn thresholds_reached<V: Shape>(size: V) -> V {
    let nearest = (size * STEP.recip() + 0.5).floor();
    nearest.count(size.simd_ge(nearest * STEP))
}

impl Workspace {
    /// Sorts the points by grade, which serves both signs.
    #[inline(always)]
    fn sort<V: Shape>(&mut self, z: Rows<'_, V>, low: V, high: V) -> Result<(), Error> {
        self.zero = thresholds_reached(low.abs()).reduce_max();
        let mut positions = u64x8::from_fn(z.simd, |lane| KEY_BIT + 1 + (lane / V::WIDTH) as u64);
        let origin = self.zero + INTEGERS;
        for (i, row) in self.keys.reset_to_full_vectors::<V>(z.len())?.iter_mut().enumerate() {
            let z = z.full_vector(i, 0.0);
            let reached = thresholds_reached(z.abs());
            let grade = reached.only(z.simd_gt(0.0)) - reached.only(z.simd_lt(0.0));
            f64x8::from_bits((grade + origin).to_bits() << 32 | positions).store_array(row);
            positions += (LANES / V::WIDTH) as u64;
        }
        if is_short(z) {
            return sort_short::<V>(self.keys.rows(z.simd), &mut self.sorted);
        }
        self.sort_by_counting::<V>(
            z.simd,
            index(self.zero + thresholds_reached(high.abs()).reduce_max()) + 1,
        )
    }

    #[inline(always)]
    fn sort_by_counting<V: Shape>(&mut self, simd: V::Simd, n_grades: usize) -> Result<(), Error> {
        self.places.clear();
        memory::resize(&mut self.places, n_grades * V::WIDTH, 0)?;
        let (keys, places) = (V::as_rows(self.keys.values()), &mut self.places[..]);
        let slot =
            |key: f64, lane: usize| ((key.to_bits() ^ KEY_BIT) >> 32) as usize * V::WIDTH + lane;
        for row in keys {
            for (lane, &key) in row.as_ref().iter().enumerate() {
                places[slot(key, lane)] += 1;
            }
        }
        let mut lower = u32x8::splat(simd, 0);
        for row in places.chunks_exact_mut(V::WIDTH) {
            let counts = u32x8::from_fn(simd, |lane| row[lane % V::WIDTH]);
            row.copy_from_slice(&lower.as_slice()[..V::WIDTH]);
            lower += counts;
        }
        let sorted = self.sorted.reset::<V>(keys.len())?;
        for row in keys {
            for (lane, &key) in row.as_ref().iter().enumerate() {
                let place = &mut places[slot(key, lane)];
                sorted[std::mem::replace(place, *place + 1) as usize].as_mut()[lane] = key;
            }
        }
        Ok(())
    }

    /// Gives each rank the thresholds that it is the last to reach, and returns their number.
    #[inline(always)]
    fn write_ballots<V: Shape, const POSITIVE: bool>(
        &mut self,
        z: Rows<'_, V>,
        wanted: V::Mask,
    ) -> Result<V, Error> {
        let (sorted, zero, n) = (self.sorted.rows::<V>(z.simd), z.splat(0.0), z.len());
        let mut n_members = zero;
        for z in z {
            n_members = n_members.count(if POSITIVE { z.simd_ge(0.0) } else { z.simd_le(0.0) });
        }
        // The first threshold counts, and those that more than 2% of the members, and one more, reach.
        let fewest = ((n_members / 50.0).floor() + 2.0).min(n_members);
        let n_ranks = index(n_members.only(wanted).reduce_max());
        memory::resize(&mut self.ballots, n_ranks.next_multiple_of(2) * 2 * V::WIDTH, 0)?;
        let (ballots, padding) = self.ballots.split_at_mut(n_ranks * 2 * V::WIDTH);
        padding.fill(0);
        let copies = if n <= LONGEST_IN_16_BITS { 16 } else { 0 };
        let origin = INTEGERS + (KEY_BIT >> 32) as f64 + self.zero;
        let (mut n_votes, mut next_reached, mut count) = (zero, zero, z.splat(n_ranks as f64));
        for (rank, ballot) in ballots.chunks_exact_mut(2 * V::WIDTH).enumerate().rev() {
            let key = sorted.at(if POSITIVE { n - 1 - rank } else { rank });
            let grade = V::from_bits(key.to_bits() >> 32 | INTEGERS.to_bits()) - origin;
            let reached = grade.abs().max(1.0).only(count.simd_le(n_members));
            let votes = (reached - next_reached).only(count.simd_ge(fewest));
            let (position, cast) = (low_bits(key), low_bits(votes + INTEGERS));
            ballot[..V::WIDTH]
                .copy_from_slice(&(position | position << copies).as_slice()[..V::WIDTH]);
            ballot[V::WIDTH..].copy_from_slice(&(cast | cast << copies).as_slice()[..V::WIDTH]);
            (n_votes, next_reached, count) = (n_votes + votes, reached, count - 1.0);
        }
        Ok(n_votes)
    }
}

/// The low half of each lane's bits, repeated to fill [`LANES`] lanes.
#[inline(always)]
fn low_bits<V: Shape>(values: V) -> i32x8<V::Simd> {
    let (first, second) = values.repeated().to_bits().cast_signed().split();
    first.narrow(second)
}

/// The sum of the two middle votes, for series of `n` points.
///
/// The halves of a vector look for the lower and the upper one. Each of their lanes tries one
/// or two positions, and a lone series has all eight lanes to itself.
#[inline(always)]
fn middle_votes<V: Shape>(ballots: &[i32], n_votes: V, n: usize) -> V {
    let (simd, n_votes) = (n_votes.token(), low_bits(n_votes + INTEGERS));
    let needed = ((n_votes + 1) >> 1).combine((n_votes >> 1) + 1);
    let steps = i32x16::from_fn(simd, |slot| (slot % LANES / V::WIDTH + 1) as i32);
    let (mut too_early, mut range) = (i32x16::splat(simd, 1), 2 * n - 1);
    while range > 1 {
        let per_lane = if n <= LONGEST_IN_16_BITS { 2 } else { 1 };
        range = range.div_ceil(per_lane * LANES / V::WIDTH + 1);
        let trials = too_early + steps * (per_lane * range) as i32;
        let mut failures = if n <= LONGEST_IN_16_BITS {
            let both: i16x32<_> = (trials << 16 | (trials - range as i32)).bitcast();
            let votes: i32x16<_> = votes_up_to::<V, _>(ballots, both, i16::MAX / 2).bitcast();
            (votes >> 16).simd_lt(needed).to_vector() + (votes & 0xffff).simd_lt(needed).to_vector()
        } else {
            votes_up_to::<V, _>(ballots, trials, i32::MAX / 2).simd_lt(needed).to_vector()
        };
        if V::WIDTH == 1 {
            let (lower, upper) = failures.split();
            failures = i32x8::splat(simd, lower.reduce_sum()).combine(upper.reduce_sum());
        }
        too_early -= failures * range as i32;
    }
    let (lower, upper) = too_early.split();
    V::from_lanes(
        simd,
        &std::array::from_fn(|lane| f64::from(lower[lane]) + f64::from(upper[lane]) + 2.0),
    )
}

/// The number of votes for a doubled median of at most `trials`. No position is above `far`.
#[inline(always)]
fn votes_up_to<V: Shape, I>(ballots: &[i32], trials: I, far: I::Element) -> I
where
    I: SimdInt<V::Simd, ByteVector = u8x64<V::Simd>>,
{
    let (simd, cuts) = (trials.token(), trials >> 1);
    let (zero, one) = (I::splat(simd, false.into()), I::splat(simd, true.into()));
    let (mut total, mut n_early, mut half) = (zero, zero, zero);
    // The members next to the cut. They are the middle ones when it halves the members.
    let (mut last_early, mut first_late) = (zero, I::splat(simd, far));
    for two_ranks in ballots.chunks_exact(4 * V::WIDTH) {
        for (i, ballot) in two_ranks.chunks_exact(2 * V::WIDTH).enumerate() {
            let position = I::from_bytes(in_both_halves::<V>(simd, ballot));
            let votes = I::from_bytes(in_both_halves::<V>(simd, &ballot[V::WIDTH..]));
            let is_late = position.simd_gt(cuts);
            n_early += is_late.select(zero, one);
            last_early = last_early.max(is_late.select(zero, position));
            first_late = is_late.select(first_late.min(position), first_late);
            let mut lead = n_early;
            if i == 1 {
                half += one;
                lead += (last_early + first_late).simd_gt(trials).select(zero, one);
            }
            total += lead.simd_gt(half).select(votes, zero);
        }
    }
    total
}

#[inline(always)]
fn in_both_halves<V: Shape>(simd: V::Simd, row: &[i32]) -> u8x64<V::Simd> {
    if V::WIDTH == 1 {
        return i32x16::splat(simd, row[0]).to_bytes();
    }
    let half = i32x8::from_slice(simd, &row[..LANES]);
    half.combine(half).to_bytes()
}
