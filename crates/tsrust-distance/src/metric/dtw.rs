//! Dynamic time warping (Sakoe and Chiba, 1978).

use fearless_simd::Simd;
use tsrust_core::lanes::Vector;

use super::elastic::{Elastic, Terms, Total};

/// The least sum of squares along a warping path.
#[derive(Debug, Clone, PartialEq)]
pub struct Dtw;

impl Elastic for Dtw {
    const TOTAL: Total = Total::Squares;

    #[inline(always)]
    fn cell<S: Simd, V: Vector<S>>(at: Terms<V>, [diagonal, up, left]: [V; 3]) -> V {
        Self::matched(at, diagonal.min(left).min(up))
    }

    #[inline(always)]
    fn matched<S: Simd, V: Vector<S>>(at: Terms<V>, diagonal: V) -> V {
        at.gap.square_plus(diagonal)
    }

    #[inline(always)]
    fn least_cost<S: Simd, V: Vector<S>>(at: Terms<V>) -> V {
        at.gap.square()
    }

    fn scaled(&self, _: f64) -> Self {
        Self
    }
}
