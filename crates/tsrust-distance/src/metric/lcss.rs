//! Longest common subsequence (Vlachos, Kollios and Gunopulos, 2002).
//!
//! The cells count the points of both series that are left unmatched, which makes the longest
//! subsequence a cheapest path. Dropping a point of each is a diagonal step too, so that the band
//! limits the matches and nothing else.

use fearless_simd::Simd;
use tsrust_core::lanes::Vector;

use super::elastic::{Elastic, Terms, Total, constant};
use crate::Error;
use crate::cell::Gap;

/// The share of the shorter series that has no match within `epsilon` in the other.
#[derive(Debug, Clone, PartialEq)]
pub struct Lcss {
    pub(super) epsilon: f64,
}

impl Elastic for Lcss {
    const TOTAL: Total = Total::Count;
    const STEPS: bool = true;
    const DROPS: bool = true;

    #[inline(always)]
    fn cell<S: Simd, V: Vector<S>>(at: Terms<V>, [diagonal, up, left]: [V; 3]) -> V {
        let [x_step, y_step] = at.steps;
        let unmatched = (x_step + y_step).only(at.gap.norm().simd_gt(at.parameter));
        (diagonal + unmatched).min(left + y_step).min(up + x_step)
    }

    #[inline(always)]
    fn step<S: Simd, V: Vector<S>>(_: Gap<V>, epsilon: V) -> V {
        constant(epsilon.token(), 1.0)
    }

    fn parameter(&self) -> f64 {
        self.epsilon
    }

    fn scaled(&self, factor: f64) -> Self {
        Self { epsilon: self.epsilon * factor }
    }

    fn check(&self, n_channels: usize, _: usize) -> Result<(), Error> {
        let Self { epsilon } = *self;
        let squares_fit = n_channels == 1 || epsilon == 0.0 || (1e-150..1e150).contains(&epsilon);
        if squares_fit { Ok(()) } else { Err(Error::OutOfScale { largest: epsilon }) }
    }

    fn distance(&self, total: f64, [n, m]: [usize; 2]) -> f64 {
        (total - n.abs_diff(m) as f64) / (2 * n.min(m)) as f64
    }

    fn total_at(&self, distance: f64, [n, m]: [usize; 2]) -> f64 {
        distance * (2 * n.min(m)) as f64 + n.abs_diff(m) as f64
    }
}
