//! Sums of lagged products, Σ v[t]·v[t + k], computed when they are first read.
//!
//! Most searches end within a few lags, so early lags are summed directly. Later ones come from
//! an FFT, which keeps the worst case at O(n log n). The lag and the length alone decide which way
//! a sum is made, so its bits do not depend on the other lanes or on earlier questions.

use fearless_simd::{f64x8, prelude::*};
use tsrust_core::kernel;
use tsrust_core::lanes::LaneSet;

use crate::fourier::Fourier;
use crate::rows::{Buffer, Rows};
use crate::shape::{LANES, Shape};

/// Vectors of sums in flight in one pass over the series: 4 lags of a block, 32 of a lone series.
const VECTORS_PER_PASS: usize = 4;
const SUMS_PER_PASS: usize = VECTORS_PER_PASS * LANES;

/// Up to this many lags in all are cheaper summed than transformed (bench `all_features`).
const ALL_DIRECT: usize = 384;
/// Where there are more, this many are summed first: whole passes, in either shape.
const FIRST_DIRECT: usize = 2 * SUMS_PER_PASS;

#[derive(Default)]
pub(crate) struct Lags {
    /// The series, then enough zeros for a pass to read past its end.
    padded: Buffer,
    sums: Buffer,
    n_points: usize,
    n_lags: usize,
    n_summed: usize,
    transformed: LaneSet,
}

impl Lags {
    /// Starts on series that the caller writes to the result. Lags below `n_lags` may be read.
    #[inline(always)]
    pub fn reset<V: Shape>(&mut self, n_points: usize, n_lags: usize) -> &mut [V::Row] {
        (self.n_points, self.n_lags, self.n_summed) = (n_points, n_lags, 0);
        self.transformed = LaneSet::default();
        let per_pass = SUMS_PER_PASS / V::WIDTH;
        self.sums.reset::<V>(n_lags.next_multiple_of(per_pass));
        self.padded.reset::<V>(n_points + per_pass);
        let (series, padding) = self.padded.values_mut().split_at_mut(n_points * V::WIDTH);
        padding[..SUMS_PER_PASS].fill(0.0);
        V::as_rows_mut(series)
    }

    /// Starts on `series` less its mean, with every lag.
    #[inline(always)]
    pub fn reset_centred<V: Shape>(&mut self, series: Rows<'_, V>) {
        let mean = series.mean();
        for (row, value) in self.reset::<V>(series.len(), series.len()).iter_mut().zip(series) {
            *row = (value - mean).to_row();
        }
    }

    #[inline(always)]
    pub fn series<V: Shape>(&self, simd: V::Simd) -> Rows<'_, V> {
        self.padded.rows(simd).before(self.n_points)
    }

    #[inline(always)]
    pub fn n_lags(&self) -> usize {
        self.n_lags
    }

    /// The sums at `lag`. Only those of the `wanted` lanes are sure to be right.
    #[inline(always)]
    pub fn at<V: Shape>(
        &mut self,
        simd: V::Simd,
        lag: usize,
        wanted: V::Mask,
        fourier: &mut Fourier,
    ) -> V {
        if lag >= self.n_summed {
            let missing = LaneSet(V::lanes(wanted).0 & !self.transformed.0);
            if lag < self.n_direct() {
                kernel!(simd, self.sum_up_to::<V>(simd, lag));
            } else if missing.0 != 0 {
                kernel!(simd, self.transform::<V>(simd, missing, fourier));
            }
        }
        self.sums.rows(simd).at(lag)
    }

    #[inline(always)]
    fn n_direct(&self) -> usize {
        if self.n_lags <= ALL_DIRECT { self.n_lags } else { FIRST_DIRECT }
    }

    #[inline(always)]
    fn sum_up_to<V: Shape>(&mut self, simd: V::Simd, lag: usize) {
        while self.n_summed <= lag {
            let first = self.n_summed * V::WIDTH;
            let mut sums = [f64x8::splat(simd, 0.0); VECTORS_PER_PASS];
            let mut later = &self.padded.values()[first..];
            for value in self.series::<V>(simd).before(self.n_points - self.n_summed) {
                let window = later[..SUMS_PER_PASS].as_chunks().0;
                for (sum, partners) in sums.iter_mut().zip(window) {
                    *sum += value.repeated() * f64x8::load_array_ref(simd, partners);
                }
                later = &later[V::WIDTH..];
            }
            let stored = self.sums.values_mut()[first..][..SUMS_PER_PASS].as_chunks_mut().0;
            for (row, sum) in stored.iter_mut().zip(sums) {
                sum.store_array(row);
            }
            self.n_summed += SUMS_PER_PASS / V::WIDTH;
        }
    }

    #[inline(always)]
    fn transform<V: Shape>(&mut self, simd: V::Simd, lanes: LaneSet, fourier: &mut Fourier) {
        for lane in lanes {
            let sums = fourier.lag_sums(self.series::<V>(simd).lane(lane), self.n_lags);
            let rows = &mut V::as_rows_mut(self.sums.values_mut())[FIRST_DIRECT..];
            for (row, &sum) in rows.iter_mut().zip(&sums[FIRST_DIRECT..]) {
                row.as_mut()[lane % V::WIDTH] = sum;
            }
        }
        self.transformed.0 |= lanes.0;
    }
}
