//! Positive numbers of any size: a mantissa, and the whole part of the binary logarithm.

use std::f64::consts::LN_2;

use fearless_simd::prelude::*;

const BIAS: f64 = 1023.0;
const MANTISSA_BITS: u64 = (1 << 52) - 1;
/// A whole number from 0 to 2^52 that is added to this appears in the low bits of the sum.
const SHIFTER: f64 = (1_u64 << 52) as f64;

/// `mantissa * 2^exponent`. The exponent is a whole number.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Wide {
    pub mantissa: f64,
    pub exponent: f64,
}

impl Wide {
    pub const ONE: Self = Self { mantissa: 1.0, exponent: 0.0 };
    /// Stands for zero. Unlike minus infinity, its exponent can be subtracted from another.
    pub const NEGLIGIBLE: Self = Self { mantissa: 1.0, exponent: f64::MIN };

    /// `value * 2^exponent` with a mantissa from 1 to 2. `value` must be a positive normal number.
    #[inline]
    pub fn new(value: f64, exponent: f64) -> Self {
        let bits = value.to_bits();
        Self {
            mantissa: f64::from_bits(bits & MANTISSA_BITS | 1.0_f64.to_bits()),
            exponent: exponent + (f64::from((bits >> 52) as u16) - BIAS),
        }
    }

    /// The quotient by the root of `a * b`. It is exactly one if all three are equal.
    #[inline]
    pub fn over_geometric_mean(self, [a, b]: [Self; 2]) -> Self {
        let exponent = (a.exponent + b.exponent) as i64;
        let root = (a.mantissa * b.mantissa * (1 + (exponent & 1)) as f64).sqrt();
        Self { mantissa: self.mantissa / root, exponent: self.exponent - (exponent >> 1) as f64 }
    }

    /// The natural logarithm, unless that too is out of range.
    #[inline]
    pub fn ln(self) -> Option<f64> {
        (self.exponent > f64::MIN).then(|| self.mantissa.ln() + self.exponent * LN_2)
    }

    /// The nearest float, which may be zero or infinite.
    #[inline]
    pub fn to_float(self) -> f64 {
        // In two steps, as the power alone may be out of range when the product is not.
        let exponent = self.exponent.clamp(-2000.0, 2000.0) as i64;
        let half = exponent / 2;
        self.mantissa * power_of_two(half) * power_of_two(exponent - half)
    }
}

/// `2^exponent`, for the exponents of normal numbers.
#[inline]
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + BIAS as i64) as u64) << 52)
}

/// `2^exponent` in each lane, or zero if that is not a normal number. None may be above 1023.
#[inline(always)]
pub(super) fn powers_of_two<S: Simd, V: SimdFloat<S, Element = f64>>(exponent: V) -> V {
    V::from_bits((exponent.max(-BIAS) + (SHIFTER + BIAS)).to_bits() << 52)
}

/// [`Wide::new`] in each lane.
#[inline(always)]
pub(super) fn widen<S: Simd, V: SimdFloat<S, Element = f64>>(value: V, exponent: V) -> [V; 2] {
    let bits = value.to_bits();
    let own_exponent = V::from_bits((bits >> 52) | SHIFTER.to_bits()) - (SHIFTER + BIAS);
    [V::from_bits(bits & MANTISSA_BITS | 1.0_f64.to_bits()), exponent + own_exponent]
}
