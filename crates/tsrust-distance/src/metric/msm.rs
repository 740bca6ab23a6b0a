//! Move-split-merge (Stefan, Athitsos and Das, 2013).

use fearless_simd::Simd;
use tsrust_core::lanes::Vector;

use super::elastic::{Elastic, Terms, Total, constant};
use crate::cell::Gap;

/// An edit distance. Moving a point costs how far it goes, and splitting or merging one is `cost`.
#[derive(Debug, Clone, PartialEq)]
pub struct Msm {
    pub(super) cost: f64,
}

impl Elastic for Msm {
    const TOTAL: Total = Total::Lengths;
    const STEPS: bool = true;
    const BY_CHANNEL: bool = true;

    #[inline(always)]
    fn cell<S: Simd, V: Vector<S>>(at: Terms<V>, [diagonal, up, left]: [V; 3]) -> V {
        let (gap, [x_rise, y_rise]) = (at.gap.signed(), at.steps);
        let stepped = (left + overshoot(y_rise, -gap)).min(up + overshoot(x_rise, gap));
        (diagonal + gap.abs()).min(stepped + at.parameter)
    }

    #[inline(always)]
    fn step<S: Simd, V: Vector<S>>(rise: Gap<V>, _: V) -> V {
        rise.signed()
    }

    #[inline(always)]
    fn least_cost<S: Simd, V: Vector<S>>(at: Terms<V>) -> V {
        at.gap.norm().min(at.parameter)
    }

    fn parameter(&self) -> f64 {
        self.cost
    }

    fn scaled(&self, factor: f64) -> Self {
        Self { cost: self.cost * factor }
    }
}

/// How far a point lies outside the interval between two others, which it exceeds by `a` and `b`.
#[inline(always)]
fn overshoot<S: Simd, V: Vector<S>>(a: V, b: V) -> V {
    let sign = a.to_bits() & constant::<S, V>(a.token(), -0.0).to_bits();
    let toward_a = V::from_bits(b.to_bits() ^ sign);
    toward_a.min(a.abs()).max(constant::<S, V>(a.token(), 0.0))
}
