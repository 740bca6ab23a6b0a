//! The two shapes that every feature is compiled for: a block of series, and one series.
//!
//! A feature is written once, over [`Vector`]. Each operation rounds as the same operation on
//! `f64` does, and none is fused, so a series gets the same bits in either shape.

use std::ops::{Add, AddAssign, BitAnd, BitOr, Div, Mul, Not, Sub};

use fearless_simd::{Select, Simd, SimdBase, SimdFloat, SimdInt, SimdMask, f64x8, mask64x8};

use crate::{LANES, Lanes};

const FRACTION_BITS: u64 = (1 << 52) - 1;
/// From here to twice this, a float's low bits count whole numbers.
const INTEGERS: f64 = (1_u64 << 52) as f64;

/// The index that a whole number from 0 to 2⁵² stands for. `as` would pay to saturate.
#[inline(always)]
pub(crate) fn index(whole: f64) -> usize {
    ((whole + INTEGERS).to_bits() & FRACTION_BITS) as usize
}

/// Compiles an expression as a function of its own, for the token's instruction set. Without it,
/// an intermediate would be inlined into every feature that needs it.
macro_rules! kernel {
    ($simd:expr, $body:expr) => {
        $crate::vector::outlined(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use kernel;

#[inline(never)]
pub(crate) fn outlined<R>(simd: impl Simd, body: impl FnOnce() -> R) -> R {
    simd.vectorize(body)
}

/// Arithmetic with a right-hand side of type `T`.
pub(crate) trait Arithmetic<T>:
    Add<T, Output = Self>
    + Sub<T, Output = Self>
    + Mul<T, Output = Self>
    + Div<T, Output = Self>
    + Sized
{
}

impl<V, T> Arithmetic<T> for V where
    V: Add<T, Output = V> + Sub<T, Output = V> + Mul<T, Output = V> + Div<T, Output = V>
{
}

/// A vector, or a number that stands for itself in every lane.
pub(crate) trait Operand<V: Vector>: Copy {
    fn to_vector(self, simd: V::Simd) -> V;
}

impl<V: Vector> Operand<V> for V {
    #[inline(always)]
    fn to_vector(self, _: V::Simd) -> V {
        self
    }
}

impl<V: Vector> Operand<V> for f64 {
    #[inline(always)]
    fn to_vector(self, simd: V::Simd) -> V {
        V::splat(simd, self)
    }
}

/// One truth value for each series.
pub(crate) trait Mask:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self>
{
    fn any(self) -> bool;
    fn lanes(self) -> LaneSet;
}

/// Lanes as bits. It iterates over their numbers.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct LaneSet(pub u8);

impl Iterator for LaneSet {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lane = (self.0 != 0).then_some(self.0.trailing_zeros() as usize);
        self.0 &= self.0.wrapping_sub(1);
        lane
    }
}

/// One number for each series.
pub(crate) trait Vector: Copy + Arithmetic<Self> + Arithmetic<f64> + AddAssign {
    type Simd: Simd;
    type Mask: Mask;
    /// A vector in memory.
    type Row: Copy + AsRef<[f64]> + AsMut<[f64]> + 'static;
    const WIDTH: usize;

    fn as_rows(values: &[f64]) -> &[Self::Row];
    fn as_rows_mut(values: &mut [f64]) -> &mut [Self::Row];
    fn flatten(rows: &[Self::Row]) -> &[f64];
    fn load(simd: Self::Simd, row: &Self::Row) -> Self;
    fn to_row(self) -> Self::Row;
    fn splat(simd: Self::Simd, value: f64) -> Self;
    fn mask(simd: Self::Simd, lanes: LaneSet) -> Self::Mask;
    fn simd(self) -> Self::Simd;
    /// The vector, repeated to fill [`LANES`] lanes.
    fn repeated(self) -> f64x8<Self::Simd>;

    fn lt(self, other: impl Operand<Self>) -> Self::Mask;
    fn le(self, other: impl Operand<Self>) -> Self::Mask;
    /// `self` where `mask` is set, and `other` elsewhere.
    fn when(self, mask: Self::Mask, other: impl Operand<Self>) -> Self;
    /// `self` where `mask` is set, and 0 elsewhere.
    fn only(self, mask: Self::Mask) -> Self;
    fn min(self, other: impl Operand<Self>) -> Self;
    fn max(self, other: impl Operand<Self>) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    /// For positive normal numbers, `(e, m)` with `self` = 2ᵉ·m and `m` in `low..2 * low`.
    /// `low` must be in `0.5..1`.
    fn split_exponent(self, low: f64) -> (Self, Self);

    #[inline(always)]
    fn gt(self, other: impl Operand<Self>) -> Self::Mask {
        other.to_vector(self.simd()).lt(self)
    }

    #[inline(always)]
    fn ge(self, other: impl Operand<Self>) -> Self::Mask {
        other.to_vector(self.simd()).le(self)
    }

    /// `other` where `mask` is set, and `self` elsewhere.
    #[inline(always)]
    fn unless(self, mask: Self::Mask, other: impl Operand<Self>) -> Self {
        other.to_vector(self.simd()).when(mask, self)
    }

    /// One more where `mask` is set.
    #[inline(always)]
    fn count(self, mask: Self::Mask) -> Self {
        self + Self::splat(self.simd(), 1.0).only(mask)
    }

    #[inline(always)]
    fn square(self) -> Self {
        self * self
    }

    #[inline(always)]
    fn ceil(self) -> Self {
        let floor = self.floor();
        floor.count(floor.lt(self))
    }

    #[inline(always)]
    fn from_lanes(simd: Self::Simd, lanes: &Lanes) -> Self {
        Self::load(simd, &Self::as_rows(lanes)[0])
    }

    #[inline(always)]
    fn to_lanes(self) -> Lanes {
        *self.repeated()
    }

    /// The greatest of the lanes.
    #[inline(always)]
    fn greatest(self) -> f64 {
        self.repeated().reduce_max()
    }

    /// Applies a scalar function to each lane.
    #[inline(always)]
    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let mut row = self.to_row();
        for value in row.as_mut() {
            *value = function(*value);
        }
        Self::load(self.simd(), &row)
    }
}

impl<S: Simd> Mask for mask64x8<S> {
    #[inline(always)]
    fn any(self) -> bool {
        self.any_true()
    }

    #[inline(always)]
    fn lanes(self) -> LaneSet {
        LaneSet(self.to_bitmask() as u8)
    }
}

impl Mask for bool {
    #[inline(always)]
    fn any(self) -> bool {
        self
    }

    #[inline(always)]
    fn lanes(self) -> LaneSet {
        LaneSet(u8::from(self))
    }
}

/// Defines inlined methods, one to a line.
macro_rules! inlined {
    ($(fn $name:ident($($arguments:tt)*) $(-> $output:ty)? = $body:expr;)*) => {
        $(#[inline(always)] fn $name($($arguments)*) $(-> $output)? { $body })*
    };
}

impl<S: Simd> Vector for f64x8<S> {
    type Simd = S;
    type Mask = mask64x8<S>;
    type Row = Lanes;
    const WIDTH: usize = LANES;

    inlined! {
        fn as_rows(values: &[f64]) -> &[Lanes] = values.as_chunks().0;
        fn as_rows_mut(values: &mut [f64]) -> &mut [Lanes] = values.as_chunks_mut().0;
        fn flatten(rows: &[Lanes]) -> &[f64] = rows.as_flattened();
        fn load(simd: S, row: &Lanes) -> Self = Self::load_array_ref(simd, row);
        fn to_row(self) -> Lanes = *self;
        fn splat(simd: S, value: f64) -> Self = SimdBase::splat(simd, value);
        fn mask(simd: S, lanes: LaneSet) -> mask64x8<S> =
            mask64x8::from_bitmask(simd, lanes.0.into());
        fn simd(self) -> S = self.simd;
        fn repeated(self) -> Self = self;
        fn lt(self, other: impl Operand<Self>) -> mask64x8<S> =
            self.simd_lt(other.to_vector(self.simd));
        fn le(self, other: impl Operand<Self>) -> mask64x8<S> =
            self.simd_le(other.to_vector(self.simd));
        fn when(self, mask: mask64x8<S>, other: impl Operand<Self>) -> Self =
            mask.select(self, other.to_vector(self.simd));
        fn only(self, mask: mask64x8<S>) -> Self =
            Self::from_bits(self.to_bits() & mask.to_vector().cast_unsigned());
        fn min(self, other: impl Operand<Self>) -> Self =
            SimdBase::min(self, other.to_vector(self.simd));
        fn max(self, other: impl Operand<Self>) -> Self =
            SimdBase::max(self, other.to_vector(self.simd));
        fn abs(self) -> Self = SimdBase::abs(self);
        fn sqrt(self) -> Self = SimdFloat::sqrt(self);
        fn floor(self) -> Self = SimdFloat::floor(self);
    }

    #[inline(always)]
    fn split_exponent(self, low: f64) -> (Self, Self) {
        let shifted = self.to_bits() + (1.0_f64.to_bits() - low.to_bits());
        let exponent = Self::from_bits(shifted >> 52 | INTEGERS.to_bits()) - (INTEGERS + 1023.0);
        (exponent, Self::from_bits((shifted & FRACTION_BITS) + low.to_bits()))
    }
}

/// The number of a lone series. The compiler may still vectorise loops along the series.
#[derive(Clone, Copy)]
pub(crate) struct Scalar<S>(f64, S);

macro_rules! scalar_operators {
    ($($trait:ident $method:ident),*) => {$(
        impl<S: Simd, T: Operand<Self>> $trait<T> for Scalar<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                Self(self.0.$method(other.to_vector(self.1).0), self.1)
            }
        }
    )*};
}
scalar_operators!(Add add, Sub sub, Mul mul, Div div);

impl<S: Simd> AddAssign for Scalar<S> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl<S: Simd> Vector for Scalar<S> {
    type Simd = S;
    type Mask = bool;
    type Row = [f64; 1];
    const WIDTH: usize = 1;

    inlined! {
        fn as_rows(values: &[f64]) -> &[[f64; 1]] = values.as_chunks().0;
        fn as_rows_mut(values: &mut [f64]) -> &mut [[f64; 1]] = values.as_chunks_mut().0;
        fn flatten(rows: &[[f64; 1]]) -> &[f64] = rows.as_flattened();
        fn load(simd: S, row: &[f64; 1]) -> Self = Self(row[0], simd);
        fn to_row(self) -> [f64; 1] = [self.0];
        fn splat(simd: S, value: f64) -> Self = Self(value, simd);
        fn mask(_simd: S, lanes: LaneSet) -> bool = lanes.0 & 1 == 1;
        fn simd(self) -> S = self.1;
        fn repeated(self) -> f64x8<S> = SimdBase::splat(self.1, self.0);
        fn lt(self, other: impl Operand<Self>) -> bool = self.0 < other.to_vector(self.1).0;
        fn le(self, other: impl Operand<Self>) -> bool = self.0 <= other.to_vector(self.1).0;
        fn when(self, mask: bool, other: impl Operand<Self>) -> Self =
            Self(std::hint::select_unpredictable(mask, self.0, other.to_vector(self.1).0), self.1);
        fn only(self, mask: bool) -> Self = self.when(mask, 0.0);
        fn min(self, other: impl Operand<Self>) -> Self = self.when(self.lt(other), other);
        fn max(self, other: impl Operand<Self>) -> Self = self.when(self.gt(other), other);
        fn abs(self) -> Self = Self(self.0.abs(), self.1);
        fn sqrt(self) -> Self = Self(self.0.sqrt(), self.1);
        fn floor(self) -> Self = Self(self.0.floor(), self.1);
    }

    #[inline(always)]
    fn split_exponent(self, low: f64) -> (Self, Self) {
        let shifted = self.0.to_bits().wrapping_add(1.0_f64.to_bits() - low.to_bits());
        let fraction = f64::from_bits((shifted & FRACTION_BITS) + low.to_bits());
        (Self(f64::from((shifted >> 52) as i32 - 1023), self.1), Self(fraction, self.1))
    }
}
