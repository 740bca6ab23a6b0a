//! How far apart the two points of a cell are.
//!
//! Every kernel adds up the channels in order, with [`add_channel`]. A minimum does not round and
//! a square ignores sign, so one pair of series gives the same bits whichever kernel, vector width
//! or order of arguments computes it.

use fearless_simd::{Simd, SimdFloat};

/// Adds a channel whose values differ by `difference` to the `cost` of the channels before it.
#[inline(always)]
pub fn add_channel<S: Simd, V: SimdFloat<S>>(difference: V, cost: V) -> V {
    difference.mul_add(difference, cost)
}

/// What separates two points. A kernel is compiled for one variant, so matching on it is free.
#[derive(Clone, Copy)]
pub(crate) enum Gap<V> {
    /// The difference in their only channel.
    Difference(V),
    /// The sum of the squared differences in their channels.
    Squares(V),
}

impl<V: Copy> Gap<V> {
    /// The gap between points that differ by `difference(channel)`.
    #[inline(always)]
    pub fn over<S: Simd>(n_channels: usize, difference: impl Fn(usize) -> V) -> Self
    where
        V: SimdFloat<S>,
    {
        let first = difference(0);
        if n_channels == 1 {
            return Self::Difference(first);
        }
        let mut sum = first * first;
        for channel in 1..n_channels {
            sum = add_channel(difference(channel), sum);
        }
        Self::Squares(sum)
    }

    /// The Euclidean distance, which keeps its sign if there is one channel.
    #[inline(always)]
    pub fn signed<S: Simd>(self) -> V
    where
        V: SimdFloat<S>,
    {
        match self {
            Self::Difference(difference) => difference,
            Self::Squares(sum) => sum.sqrt(),
        }
    }

    /// The Euclidean distance.
    #[inline(always)]
    pub fn norm<S: Simd>(self) -> V
    where
        V: SimdFloat<S>,
    {
        self.signed().abs()
    }

    /// The square of the Euclidean distance.
    #[inline(always)]
    pub fn square<S: Simd>(self) -> V
    where
        V: SimdFloat<S>,
    {
        match self {
            Self::Difference(difference) => difference * difference,
            Self::Squares(sum) => sum,
        }
    }

    /// The square plus `total`. Adding that last keeps the channels off the critical path.
    #[inline(always)]
    pub fn square_plus<S: Simd>(self, total: V) -> V
    where
        V: SimdFloat<S>,
    {
        match self {
            Self::Difference(difference) => add_channel(difference, total),
            Self::Squares(sum) => sum + total,
        }
    }
}

/// The least of some cells, lane by lane.
#[inline(always)]
pub(crate) fn least<S: Simd, V: SimdFloat<S>, const COUNT: usize>(cells: [V; COUNT]) -> V {
    let mut least = cells[0];
    for &cell in &cells[1..] {
        least = least.min(cell);
    }
    least
}
