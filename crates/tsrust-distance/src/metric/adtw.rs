//! Amerced dynamic time warping (Herrmann and Webb, 2023).

use fearless_simd::Simd;
use tsrust_core::lanes::Vector;

use super::elastic::{Elastic, Terms, Total};

/// DTW with a penalty for each step off the diagonal.
#[derive(Debug, Clone, PartialEq)]
pub struct Adtw {
    pub(super) penalty: f64,
}

impl Elastic for Adtw {
    const TOTAL: Total = Total::Squares;

    #[inline(always)]
    fn cell<S: Simd, V: Vector<S>>(at: Terms<V>, [diagonal, up, left]: [V; 3]) -> V {
        at.gap.square_plus(diagonal.min(left.min(up) + at.parameter))
    }

    #[inline(always)]
    fn least_cost<S: Simd, V: Vector<S>>(at: Terms<V>) -> V {
        at.gap.square()
    }

    fn parameter(&self) -> f64 {
        self.penalty
    }

    fn least_step(&self) -> f64 {
        self.penalty
    }

    fn scaled(&self, factor: f64) -> Self {
        Self { penalty: self.penalty * factor * factor }
    }
}
