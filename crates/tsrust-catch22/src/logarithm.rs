//! The natural logarithm in lanes.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use crate::shape::{FRACTION_BITS, INTEGERS, Shape};

/// The logarithm of positive normal numbers, to a few units in the last place.
#[inline(always)]
pub(crate) fn ln<V: Shape>(x: V) -> V {
    // x = 2^exponent · m with m from √½ to √2, and ln m = 2 artanh s.
    let (exponent, m) = split_exponent(x, FRAC_1_SQRT_2);
    let s = (m - 1.0) / (m + 1.0);
    let (s2, s4) = (s.square(), s.square().square());
    let mut series = s2 * (2.0 / 19.0) + 2.0 / 17.0;
    for power in [13.0, 9.0, 5.0, 1.0] {
        series = series * s4 + (s2 * (2.0 / (power + 2.0)) + 2.0 / power);
    }
    exponent * LN_2 + s * series
}

/// For positive normal numbers, `(e, m)` with `x` = 2ᵉ·m and `m` in `low..2 * low`.
/// `low` must be in `0.5..1`.
#[inline(always)]
pub(crate) fn split_exponent<V: Shape>(x: V, low: f64) -> (V, V) {
    let shifted = x.to_bits() + (1.0_f64.to_bits() - low.to_bits());
    let exponent = V::from_bits(shifted >> 52 | INTEGERS.to_bits()) - (INTEGERS + 1023.0);
    (exponent, V::from_bits((shifted & FRACTION_BITS) + low.to_bits()))
}

#[cfg(test)]
mod tests {
    use fearless_simd::{f64x8, prelude::*};
    use tsrust_core::dispatch;

    use super::*;

    #[test]
    fn it_agrees_with_the_standard_logarithm() {
        for x in (-3000..3000).map(|i| 1.23_f64.powi(i)).chain([FRAC_1_SQRT_2, 1.0 + 1e-9]) {
            let found = dispatch!(simd => ln(f64x8::splat(simd, x))[0]);
            assert!((found - x.ln()).abs() <= 1e-15 * x.ln().abs(), "ln {x} is not {found}");
        }
    }
}
