//! Time warp edit distance (Marteau, 2009).

use fearless_simd::Simd;
use tsrust_core::lanes::Vector;

use super::elastic::{Elastic, Terms, Total};
use crate::cell::Gap;

/// An edit distance between segments. It charges `stiffness` for each time point of lag, and
/// `penalty` for each segment that is deleted.
#[derive(Debug, Clone, PartialEq)]
pub struct Twe {
    pub(super) stiffness: f64,
    pub(super) penalty: f64,
}

impl Elastic for Twe {
    const TOTAL: Total = Total::Lengths;
    const STEPS: bool = true;
    const LAGS: bool = true;
    const LOOKS_BACK: bool = true;

    #[inline(always)]
    fn cell<S: Simd, V: Vector<S>>(at: Terms<V>, [diagonal, up, left]: [V; 3]) -> V {
        let matching = at.gap.norm() + at.previous_gap.norm() + at.lag;
        (diagonal + matching).min(left + at.steps[1]).min(up + at.steps[0])
    }

    #[inline(always)]
    fn step<S: Simd, V: Vector<S>>(segment: Gap<V>, deletion: V) -> V {
        segment.norm() + deletion
    }

    #[inline(always)]
    fn least_cost<S: Simd, V: Vector<S>>(at: Terms<V>) -> V {
        at.gap.norm().min(at.parameter)
    }

    fn parameter(&self) -> f64 {
        self.stiffness + self.penalty
    }

    fn lag_term(&self, lag: usize, _: usize) -> f64 {
        self.stiffness * (2 * lag) as f64
    }

    fn scaled(&self, factor: f64) -> Self {
        // An infinite stiffness would make the term of the diagonal NaN.
        Self { stiffness: (self.stiffness * factor).min(f64::MAX), penalty: self.penalty * factor }
    }
}
