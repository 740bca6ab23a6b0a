//! The vocabulary of kernels that put one series in each vector lane.
//!
//! Arithmetic, comparisons and masks are those of [`fearless_simd`]. This module adds the choice of
//! precision ([`Float`]), a vector in memory ([`Lanes`]) and masked arithmetic ([`Vector`]).
//! A full vector is 64 bytes on every instruction set; narrower ones use several registers for it.
//!
//! ```
//! use fearless_simd::prelude::*;
//! use tsrust_core::lanes::{Float, Lanes, Vector};
//!
//! let values = Lanes::<f64>([1.0, -2.0, 3.0, -4.0, 0.0, 0.0, 0.0, 0.0]);
//! let total = tsrust_core::dispatch!(simd => {
//!     let values = values.load(simd);
//!     values.square().only(values.simd_gt(0.0)).reduce_sum()
//! });
//! assert_eq!((total, f32::LANES), (10.0, 16));
//! ```

use std::fmt::Debug;

use fearless_simd::{SimdFloatElement, f32x16, f64x8, prelude::*};

/// A precision that vectors come in.
pub trait Float: SimdFloatElement + Send + Sync + Into<f64> + 'static {
    /// The number of lanes in a full vector.
    const LANES: usize;
    /// Positive infinity.
    const INFINITY: Self;
    /// The largest finite value.
    const MAX: Self;
    /// One value for each lane, in memory.
    type Array: Copy + Debug + Send + Sync + AsRef<[Self]> + AsMut<[Self]>;
    /// One value for each lane, in registers.
    type Vector<S: Simd>: Vector<S, Element = Self, Array = Self::Array>;

    /// The nearest value of this precision.
    fn nearest(value: f64) -> Self;
    /// This value in every lane.
    fn in_every_lane(self) -> Lanes<Self>;
}

macro_rules! impl_float {
    ($float:ident, $lanes:literal, $vector:ident) => {
        impl Float for $float {
            const LANES: usize = $lanes;
            const INFINITY: Self = $float::INFINITY;
            const MAX: Self = $float::MAX;
            type Array = [Self; $lanes];
            type Vector<S: Simd> = $vector<S>;

            #[inline(always)]
            fn nearest(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn in_every_lane(self) -> Lanes<Self> {
                Lanes([self; $lanes])
            }
        }
    };
}
impl_float!(f64, 8, f64x8);
impl_float!(f32, 16, f32x16);

/// One value for each lane, filling a cache line.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub struct Lanes<T: Float>(pub T::Array);

impl<T: Float> Lanes<T> {
    /// The values as a vector.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> T::Vector<S> {
        SimdBase::load_array_ref(simd, &self.0)
    }

    /// The values of a vector.
    #[inline(always)]
    pub fn of<S: Simd>(vector: T::Vector<S>) -> Self {
        Self(vector.to_array())
    }
}

/// A vector of either precision and any width.
pub trait Vector<S: Simd>: SimdFloat<S, Element: Float> {
    /// `self` where `mask` is set, and 0 elsewhere.
    #[inline(always)]
    fn only(self, mask: Self::Mask) -> Self {
        self.when(mask, Self::Element::default())
    }

    /// `self` where `mask` is set, and `other` elsewhere.
    #[inline(always)]
    fn when(self, mask: Self::Mask, other: impl SimdInto<Self, S>) -> Self {
        mask.select(self, other.simd_into(self.token()))
    }

    /// `other` where `mask` is set, and `self` elsewhere.
    #[inline(always)]
    fn unless(self, mask: Self::Mask, other: impl SimdInto<Self, S>) -> Self {
        mask.select(other.simd_into(self.token()), self)
    }

    /// One more where `mask` is set.
    #[inline(always)]
    fn count(self, mask: Self::Mask) -> Self {
        self + Self::splat(self.token(), Float::nearest(1.0)).only(mask)
    }

    /// Each lane times itself.
    #[inline(always)]
    fn square(self) -> Self {
        self * self
    }
}

impl<S: Simd, V: SimdFloat<S, Element: Float>> Vector<S> for V {}

/// A set of lanes, as bits. It iterates over their numbers.
#[derive(Debug, Clone, Copy, Default)]
pub struct LaneSet(pub u64);

impl Iterator for LaneSet {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lane = (self.0 != 0).then_some(self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        lane
    }
}

/// Compiles an expression as a function of its own, for the instruction set of the token `$simd`.
/// It keeps a large kernel from being copied into each of its callers.
#[macro_export]
macro_rules! kernel {
    ($simd:expr, $body:expr) => {
        $crate::lanes::outlined(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}

#[doc(hidden)]
#[inline(never)]
pub fn outlined<R>(simd: impl Simd, body: impl FnOnce() -> R) -> R {
    simd.vectorize(body)
}
