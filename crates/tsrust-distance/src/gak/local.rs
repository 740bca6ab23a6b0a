//! The local kernel `κ = g / (2 − g)`, where `g = weight · 2^(−rate · cost)`.
//!
//! The exponent splits into a whole number and a rest `r` of at most one half. `2^r` is the Padé
//! approximant `P(r) / P(−r)` of degree 5, within 1e-15, whose division merges with that of `κ`.

use std::f64::consts::LN_2;

use fearless_simd::prelude::*;

use super::lags::Lags;

/// Adding this rounds a number to a whole one `n`, and leaves the exponent field of `2^(n + 1)` in
/// the low bits of the sum.
const ROUNDER: f64 = ((3_u64 << 51) + 1024) as f64;

/// Beyond this many halvings a tapered `g` might not be a normal number.
const MAX_HALVINGS: f64 = 990.0;

/// Beyond this many halvings a float has no fraction left to speak of.
const MAX_EXACT_HALVINGS: f64 = (1_u64 << 50) as f64;

const LN_2_SQUARED: f64 = LN_2 * LN_2;

/// The coefficients of `r^0` and `r^2` in `P`, scaled so that `r^4` needs none.
const EVEN: [f64; 2] = [1008.0 / (LN_2_SQUARED * LN_2_SQUARED), 112.0 / LN_2_SQUARED];

/// The coefficients of `r^1`, `r^3` and `r^5`.
const ODD: [f64; 3] = [504.0 / (LN_2_SQUARED * LN_2), 14.0 / LN_2, LN_2 / 30.0];

/// The local kernel of one bandwidth and band.
#[derive(Debug, Clone, Copy)]
pub(super) struct Local {
    pub lags: Lags,
    /// The halvings of `g` for each unit of squared distance.
    rate: f64,
    max_cost: f64,
    max_exact_cost: f64,
}

impl Local {
    pub(super) fn new(sigma: f64, lags: Lags) -> Self {
        let rate = 0.5 / (LN_2 * sigma * sigma);
        Self {
            lags,
            rate,
            max_cost: MAX_HALVINGS / rate,
            max_exact_cost: MAX_EXACT_HALVINGS / rate,
        }
    }

    /// The first half of the work on `κ`, which a kernel may do ahead of time.
    #[inline(always)]
    pub(super) fn split<S: Simd, V: SimdFloat<S, Element = f64>>(self, cost: V) -> Exponent<V> {
        self.split_any(cost.min(self.max_cost))
    }

    /// Whether `cost`, even if rounded up a little, has an exponent with no whole part.
    #[inline(always)]
    pub(super) fn is_near(self, cost: f64) -> bool {
        cost * self.rate < 0.499
    }

    /// [`Self::split`] for a cost that [`Self::is_near`]: the same bits from four operations fewer.
    #[inline(always)]
    pub(super) fn split_near<S: Simd, V: SimdFloat<S, Element = f64>>(
        self,
        cost: V,
    ) -> Exponent<V> {
        Exponent { rounded: V::splat(cost.token(), ROUNDER), rest: cost * -self.rate }
    }

    /// `κ`, or about 1e-298 if it is smaller.
    #[inline(always)]
    pub(super) fn value<S: Simd, V: SimdFloat<S, Element = f64>>(
        self,
        exponent: Exponent<V>,
        weight: Option<V>,
    ) -> V {
        let (above, below) = pade(exponent.rest);
        let above = if let Some(weight) = weight { above * weight } else { above };
        above / below.mul_sub(power_of_two(exponent.rounded), above)
    }

    /// `κ` of any size, as a factor and a power of two. Their product has the bits of `value`.
    #[inline(always)]
    pub(super) fn factor_and_exponent<S: Simd, V: SimdFloat<S, Element = f64>>(
        self,
        cost: V,
        weight: V,
    ) -> (V, V) {
        let Exponent { rounded, rest } = self.split_any(cost.min(self.max_exact_cost));
        let (above, below) = pade(rest);
        let above = above * weight;
        let power = power_of_two(rounded.min(ROUNDER + MAX_HALVINGS));
        let factor = above * power / below.mul_sub(power, above);
        // The second operand is the smaller only where the cost was capped.
        (factor, (-rounded + (ROUNDER - 1.0)).min(cost * -self.rate))
    }

    #[inline(always)]
    fn split_any<S: Simd, V: SimdFloat<S, Element = f64>>(self, cost: V) -> Exponent<V> {
        let rounded = cost.mul_add(self.rate, ROUNDER);
        Exponent { rounded, rest: cost.mul_add(-self.rate, rounded - ROUNDER) }
    }
}

/// The binary logarithm of `g` before weighting, as `rest - n`.
#[derive(Clone, Copy)]
pub(super) struct Exponent<V> {
    /// [`ROUNDER`] plus the whole number `n`.
    rounded: V,
    rest: V,
}

/// The numerator and denominator of `2^rest`.
#[inline(always)]
fn pade<S: Simd, V: SimdFloat<S, Element = f64>>(rest: V) -> (V, V) {
    let square = rest * rest;
    let even = (square + EVEN[1]).mul_add(square, EVEN[0]);
    let odd = square.mul_add(ODD[2], ODD[1]).mul_add(square, ODD[0]);
    (odd.mul_add(rest, even), odd.mul_add(-rest, even))
}

/// `2^(n + 1)`, given `ROUNDER + n`.
#[inline(always)]
fn power_of_two<S: Simd, V: SimdFloat<S, Element = f64>>(rounded: V) -> V {
    V::from_bits(rounded.to_bits() << 52)
}

#[cfg(test)]
mod tests {
    use fearless_simd::f64x8;

    use super::*;

    #[test]
    fn both_forms_agree_with_the_standard_exponential() {
        let local = Local::new(1.0, Lags::All);
        for cost in (0..13_000).map(|step| f64::from(step) / 10.0) {
            let (value, factor, exponent) = tsrust_core::dispatch!(simd => {
                let (cost, weight) = (f64x8::splat(simd, cost), f64x8::splat(simd, 0.75));
                let (factor, exponent) = local.factor_and_exponent(cost, weight);
                (local.value(local.split(cost), Some(weight))[7], factor[7], exponent[7])
            });
            let gaussian = 0.75 * (-cost / 2.0).exp();
            // One rounding of the exponent's argument costs more, the larger that is.
            let tolerance = (12.0 + cost) * f64::EPSILON;
            assert!((value * (2.0 - gaussian) / gaussian - 1.0).abs() < tolerance, "{cost}");
            assert_eq!(value, factor * exponent.exp2());
        }
    }
}
