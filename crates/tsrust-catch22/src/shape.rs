//! The two shapes that every feature is compiled for: a block of series, and a lone series.
//!
//! A feature is written once, over [`Shape`]. A block has one series in each lane of a full
//! vector. A lone series is in both lanes of the narrowest one, which costs what a number does.
//! Both do the same operations in the same order, so a series gets the same bits in either.

use fearless_simd::{f64x2, f64x4, f64x8, prelude::*};
use tsrust_core::lanes::{Float, LaneSet, Vector};

/// The number of series in a block.
pub const LANES: usize = <f64 as Float>::LANES;

/// One value for each series of a block.
pub type Lanes = [f64; LANES];

/// From here to twice this, a float's low bits count whole numbers.
pub(crate) const INTEGERS: f64 = (1_u64 << 52) as f64;
pub(crate) const FRACTION_BITS: u64 = (1 << 52) - 1;

/// The index that a whole number from 0 to 2⁵² stands for. `as` would pay to saturate.
#[inline(always)]
pub(crate) fn index(whole: f64) -> usize {
    ((whole + INTEGERS).to_bits() & FRACTION_BITS) as usize
}

/// Names a vector's instruction set. The compiler cannot resolve this as a part of [`Shape`].
pub(crate) trait HasSimd {
    type Simd: Simd;
}

/// A vector with one number for each series, and how it lies in memory.
pub(crate) trait Shape: HasSimd + Vector<<Self as HasSimd>::Simd, Element = f64> {
    /// One point of each series, in memory.
    type Row: Copy + AsRef<[f64]> + AsMut<[f64]> + 'static;
    /// The number of series.
    const WIDTH: usize;
    /// Whether a register holds a full vector. If not, fewer vectors can be in flight.
    const FITS_A_REGISTER: bool = <Self::Simd as Simd>::f64s::LEN == LANES;

    fn as_rows(values: &[f64]) -> &[Self::Row];
    fn as_rows_mut(values: &mut [f64]) -> &mut [Self::Row];
    fn flatten(rows: &[Self::Row]) -> &[f64];
    fn load(simd: Self::Simd, row: &Self::Row) -> Self;
    fn to_row(self) -> Self::Row;

    /// The vector, repeated to fill [`LANES`] lanes.
    #[inline(always)]
    fn repeated(self) -> f64x8<Self::Simd> {
        match Self::WIDTH {
            1 => f64x8::splat(self.token(), self[0]),
            LANES => f64x8::from_slice(self.token(), self.as_slice()),
            width => f64x8::from_fn(self.token(), |lane| self[lane % width]),
        }
    }

    /// The series for which `mask` is set.
    #[inline(always)]
    fn lanes(mask: Self::Mask) -> LaneSet {
        LaneSet(mask.to_bitmask() & ((1 << Self::WIDTH) - 1))
    }

    #[inline(always)]
    fn mask(simd: Self::Simd, lanes: LaneSet) -> Self::Mask {
        Self::Mask::from_bitmask(simd, if Self::WIDTH == 1 { lanes.0 * 0b11 } else { lanes.0 })
    }

    #[inline(always)]
    fn from_lanes(simd: Self::Simd, lanes: &Lanes) -> Self {
        Self::load(simd, &Self::as_rows(lanes)[0])
    }

    #[inline(always)]
    fn to_lanes(self) -> Lanes {
        *self.repeated()
    }

    /// Applies a scalar function to each series' number.
    #[inline(always)]
    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let mut row = self.to_row();
        for value in row.as_mut() {
            *value = function(*value);
        }
        Self::load(self.token(), &row)
    }
}

macro_rules! impl_shape {
    ($vector:ident, $width:expr) => {
        impl<S: Simd> HasSimd for $vector<S> {
            type Simd = S;
        }

        impl<S: Simd> Shape for $vector<S> {
            type Row = [f64; $width];
            const WIDTH: usize = $width;

            #[inline(always)]
            fn as_rows(values: &[f64]) -> &[Self::Row] {
                values.as_chunks().0
            }

            #[inline(always)]
            fn as_rows_mut(values: &mut [f64]) -> &mut [Self::Row] {
                values.as_chunks_mut().0
            }

            #[inline(always)]
            fn flatten(rows: &[Self::Row]) -> &[f64] {
                rows.as_flattened()
            }

            #[inline(always)]
            fn load(simd: S, row: &Self::Row) -> Self {
                if $width == 1 { Self::splat(simd, row[0]) } else { Self::from_slice(simd, row) }
            }

            #[inline(always)]
            fn to_row(self) -> Self::Row {
                self.as_slice().as_chunks().0[0]
            }
        }
    };
}
impl_shape!(f64x8, LANES);
impl_shape!(f64x2, 1);
// Half a row at a time, for a kernel that would otherwise run out of registers.
impl_shape!(f64x4, 4);
