//! Weighted dynamic time warping (Jeong, Jeong and Omitaomu, 2011).

use fearless_simd::Simd;
use tsrust_core::lanes::Vector;

use super::elastic::{Elastic, Terms, Total};
use crate::Error;

/// At this product of steepness and length the least weight is 1e-217, which leaves the squares
/// room enough in a double.
const STEEPEST: f64 = 1000.0;

/// DTW whose squares are weighted by a logistic function of their distance from the diagonal.
#[derive(Debug, Clone, PartialEq)]
pub struct Wdtw {
    pub(super) steepness: f64,
}

impl Elastic for Wdtw {
    const TOTAL: Total = Total::Squares;
    const LAGS: bool = true;

    #[inline(always)]
    fn cell<S: Simd, V: Vector<S>>(at: Terms<V>, [diagonal, up, left]: [V; 3]) -> V {
        Self::least_cost(at) + diagonal.min(left).min(up)
    }

    #[inline(always)]
    fn least_cost<S: Simd, V: Vector<S>>(at: Terms<V>) -> V {
        at.gap.square() * at.lag
    }

    fn lag_term(&self, lag: usize, longest: usize) -> f64 {
        (1.0 + (self.steepness * (longest as f64 / 2.0 - lag as f64)).exp()).recip()
    }

    fn scaled(&self, _: f64) -> Self {
        self.clone()
    }

    fn check(&self, _: usize, longest: usize) -> Result<(), Error> {
        let (g, most) = (self.steepness, STEEPEST / longest as f64);
        if g <= most { Ok(()) } else { Err(Error::WeightsUnderflow { g, longest, most }) }
    }
}
