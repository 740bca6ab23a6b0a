//! Random numbers that are the same on every platform and in every release.
//!
//! The generator is xoshiro256++ (Blackman and Vigna, 2021). The draws built on it are our own,
//! because general-purpose crates may change theirs in a minor version.

use rand_xoshiro::rand_core::{Rng as _, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

/// One stream of random numbers.
#[derive(Debug, Clone)]
pub struct Rng(Xoshiro256PlusPlus);

impl Rng {
    /// Stream number `stream` of `seed`: one for each tree, say. It depends on nothing else.
    pub fn new(seed: u64, stream: u64) -> Self {
        // Scrambling the seed keeps (seed, stream) apart from (seed + 1, stream - 1).
        let scrambled = SplitMix64::seed_from_u64(seed).next_u64();
        Self(Xoshiro256PlusPlus::seed_from_u64(scrambled.wrapping_add(stream)))
    }

    /// 64 random bits.
    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// An integer in `0..bound`, with a bias of at most `bound / 2^64`.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// A number in `[0, 1)`.
    #[inline]
    pub fn uniform(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// Puts `items` in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stream_is_pinned() {
        let mut items = [0, 1, 2, 3, 4, 5, 6, 7];
        Rng::new(42, 7).shuffle(&mut items);
        assert_eq!(items, [6, 4, 7, 1, 3, 5, 0, 2]);
    }

    #[test]
    fn bounded_draws_are_even() {
        let mut rng = Rng::new(0, 0);
        let mut counts = [0; 5];
        (0..50_000).for_each(|_| counts[rng.below(5)] += 1);
        assert!(counts.iter().all(|count| (9_600..10_400).contains(count)), "{counts:?}");
    }
}
