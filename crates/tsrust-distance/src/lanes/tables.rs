//! What depends on a cell's diagonal, as tables with a value for each lane.

use fearless_simd::{Select, Simd, SimdBase};
use tsrust_core::lanes::{Float, Lanes};
use tsrust_core::memory;

use super::comparison::{Comparison, MARGIN};
use crate::metric::Elastic;
use crate::{Band, Diagonals, Error, Metric};

/// For each diagonal, zero in the lanes whose band includes it and infinity in the others.
#[derive(Debug, Default)]
pub(super) struct BandMask<T: Float> {
    /// Starts [`MARGIN`] diagonals below the lowest one of `any`.
    pub table: Vec<Lanes<T>>,
    /// The diagonals that some lane includes.
    pub any: Diagonals,
    /// The diagonals that every lane includes, where the table is not needed.
    pub all: Diagonals,
    built_for: ((Band, usize, usize), Vec<usize>),
}

impl<T: Float> BandMask<T> {
    /// Sets up the mask for a matrix that has `border` rows and columns before those of the series.
    #[inline(always)]
    pub fn prepare<S: Simd>(
        &mut self,
        simd: S,
        comparison: &Comparison<'_, T>,
        border: usize,
    ) -> Result<(), Error> {
        let (shape, lengths) =
            ((comparison.band, comparison.n_rows(), border), comparison.batch.lengths());
        if self.built_for.0 == shape && self.built_for.1 == lengths {
            return Ok(());
        }
        tsrust_core::kernel!(simd, self.rebuild(simd, shape, lengths))
    }

    #[inline(always)]
    fn rebuild<S: Simd>(
        &mut self,
        simd: S,
        shape @ (band, n_rows, border): (Band, usize, usize),
        lengths: &[usize],
    ) -> Result<(), Error> {
        self.built_for.1.clear();
        (self.any, self.all) = (Diagonals::within(0), Diagonals::within(usize::MAX));
        let [mut lowest, mut highest] = [T::default().in_every_lane(); 2];
        for (lane, &length) in lengths.iter().enumerate() {
            let own = band.diagonals(n_rows, length);
            let inside = own.clipped(border + n_rows, border + length);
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
        memory::resize(&mut self.table, self.any.count() + 2 * MARGIN, Lanes::of(open))?;
        for entry in &mut self.table {
            let is_inside = diagonal.simd_ge(lowest) & diagonal.simd_le(highest);
            *entry = Lanes::of(is_inside.select(open, closed));
            diagonal += T::nearest(1.0);
        }
        self.built_for.0 = shape;
        self.built_for.1.extend_from_slice(lengths);
        Ok(())
    }
}

/// [`Elastic::lag_term`] for each diagonal. The main one is in the middle.
#[derive(Debug, Default)]
pub(super) struct LagTerms<T: Float> {
    table: Vec<Lanes<T>>,
    /// The metric, and the length of the longer series in each lane.
    built_for: (Metric, Vec<usize>),
}

impl<T: Float> LagTerms<T> {
    /// The terms of the diagonals that [`BandMask::table`] has, if its band is `any`.
    pub fn of<M: Elastic>(
        &mut self,
        metric: &M,
        comparison: &Comparison<'_, T>,
        any: Diagonals,
    ) -> Result<&[Lanes<T>], Error> {
        let (n_rows, lengths) = (comparison.n_rows(), comparison.batch.lengths());
        let longest = (0..T::LANES).map(|lane| n_rows.max(lengths[lane.min(lengths.len() - 1)]));
        let (last_metric, last_longest) = &mut self.built_for;
        let reach = any.below.max(any.above) + MARGIN;
        let is_same =
            last_metric == comparison.metric && longest.clone().eq(last_longest.iter().copied());
        if !is_same || self.table.len() <= 2 * reach {
            memory::resize(&mut self.table, 2 * reach + 1, T::default().in_every_lane())?;
            (*last_metric, *last_longest) = (comparison.metric.clone(), longest.collect());
            for lag in 0..=reach {
                let mut terms = self.table[0];
                let mut slots = terms.0.as_mut().iter_mut();
                for same in last_longest.chunk_by(usize::eq) {
                    let term = positive_if_so(metric.lag_term(lag, same[0]));
                    slots.by_ref().take(same.len()).for_each(|slot| *slot = term);
                }
                (self.table[reach - lag], self.table[reach + lag]) = (terms, terms);
            }
        }
        Ok(&self.table[self.table.len() / 2 - any.below - MARGIN..])
    }
}

/// A weight that underflowed in single precision would turn an infinite gap into NaN.
fn positive_if_so<T: Float>(term: f64) -> T {
    let is_lost = term > 0.0 && T::nearest(term).into() == 0.0;
    T::nearest(if is_lost { f32::MIN_POSITIVE.into() } else { term })
}
