//! The band of each lane, as a table that a kernel can apply with one instruction.

use fearless_simd::{Select, Simd, SimdBase};
use tsrust_core::lanes::{Float, Lanes};

use super::comparison::MARGIN;
use crate::{Band, Diagonals};

/// For each diagonal, zero in the lanes whose band includes it and infinity in the others.
#[derive(Debug)]
pub(super) struct BandMask<T: Float> {
    /// Starts [`MARGIN`] diagonals below the lowest one of `any`.
    pub table: Vec<Lanes<T>>,
    /// The diagonals that some lane includes.
    pub any: Diagonals,
    /// The diagonals that every lane includes, where the table is not needed.
    pub all: Diagonals,
    built_for: (Band, usize, Vec<usize>),
}

impl<T: Float> Default for BandMask<T> {
    fn default() -> Self {
        let none = Diagonals::within(0);
        Self { table: Vec::new(), any: none, all: none, built_for: Default::default() }
    }
}

impl<T: Float> BandMask<T> {
    /// Sets up the mask for a query of `n_rows` points and series of these lengths.
    #[inline(always)]
    pub fn prepare<S: Simd>(&mut self, simd: S, band: Band, n_rows: usize, lengths: &[usize]) {
        let (last_band, last_rows, last_lengths) = &mut self.built_for;
        if (*last_band, *last_rows) == (band, n_rows) && last_lengths == lengths {
            return;
        }
        (*last_band, *last_rows) = (band, n_rows);
        lengths.clone_into(last_lengths);

        (self.any, self.all) = (Diagonals::within(0), Diagonals::within(usize::MAX));
        let [mut lowest, mut highest] = [T::default().in_every_lane(); 2];
        for (lane, &length) in lengths.iter().enumerate() {
            let own = band.diagonals(n_rows, length);
            let inside = own.clipped(n_rows, length);
            self.any.below = self.any.below.max(inside.below);
            self.any.above = self.any.above.max(inside.above);
            self.all.below = self.all.below.min(own.below);
            self.all.above = self.all.above.min(own.above);
            lowest.0.as_mut()[lane] = T::nearest(-(own.below as f64));
            highest.0.as_mut()[lane] = T::nearest(own.above as f64);
        }
        let (lowest, highest) = (lowest.load(simd), highest.load(simd));
        let open = T::Vector::splat(simd, T::default());
        let closed = T::Vector::splat(simd, T::INFINITY);
        let mut diagonal = open - T::nearest((self.any.below + MARGIN) as f64);
        self.table.resize(self.any.below + self.any.above + 2 * MARGIN, Lanes::of(open));
        for entry in &mut self.table {
            let is_inside = diagonal.simd_ge(lowest) & diagonal.simd_le(highest);
            *entry = Lanes::of(is_inside.select(open, closed));
            diagonal += T::nearest(1.0);
        }
    }
}
