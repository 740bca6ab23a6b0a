//! Sums of lagged products, Σ v[t]·v[t + k], computed when they are first read.
//!
//! Most searches end within a few lags, so early lags are summed directly. Later ones come from
//! an FFT, which keeps the worst case at O(n log n). The lag and the length alone decide which way
//! a sum is made, so its bits do not depend on the other lanes or on earlier questions.

use fearless_simd::{f64x8, prelude::*};
use tsrust_core::{Error, kernel};

use crate::fourier::Fourier;
use crate::rows::{Buffer, Rows};
use crate::shape::{LANES, Shape};

/// The most sums in flight in one pass over the series: 8 lags of a block.
const SUMS_PER_PASS: usize = 8 * LANES;
/// Where the registers allow, a pass takes this many rows at a time, which share their partners.
const ROWS_PER_STEP: usize = 4;

/// Up to this length every lag is summed directly (bench `all_features`).
const LONGEST_ALL_DIRECT: usize = 384;
/// Of a longer autocorrelation, these lags are: about an FFT's worth, and all that `ami_timescale` reads.
const FIRST_DIRECT: usize = 48;

#[derive(Default)]
pub(crate) struct Lags {
    /// The series, then enough zeros for a pass to read past its end.
    padded: Buffer,
    sums: Buffer,
    n_points: usize,
    n_lags: usize,
    n_direct: usize,
    n_known: usize,
}

impl Lags {
    /// Starts on series that the caller writes to the result. Lags below `n_lags` may be read.
    /// Of a long series, the first `n_direct` are summed directly.
    #[inline(always)]
    pub fn reset<V: Shape>(
        &mut self,
        n_points: usize,
        n_lags: usize,
        n_direct: usize,
    ) -> Result<&mut [V::Row], Error> {
        let n_direct = if n_points <= LONGEST_ALL_DIRECT { n_lags } else { n_direct };
        (self.n_points, self.n_lags, self.n_direct, self.n_known) = (n_points, n_lags, n_direct, 0);
        self.sums.reset::<V>(n_lags + SUMS_PER_PASS / V::WIDTH)?;
        let n_zeros = SUMS_PER_PASS / V::WIDTH + if V::WIDTH == 1 { 0 } else { ROWS_PER_STEP };
        self.padded.reset::<V>(n_points + n_zeros)?;
        let (series, padding) = self.padded.values_mut().split_at_mut(n_points * V::WIDTH);
        padding[..n_zeros * V::WIDTH].fill(0.0);
        Ok(V::as_rows_mut(series))
    }

    /// Starts on `series` less its mean, with every lag.
    #[inline(always)]
    pub fn reset_centred<V: Shape>(&mut self, series: Rows<'_, V>) -> Result<(), Error> {
        let (n, mean) = (series.len(), series.mean());
        for (row, value) in self.reset::<V>(n, n, FIRST_DIRECT)?.iter_mut().zip(series) {
            *row = (value - mean).to_row();
        }
        Ok(())
    }

    #[inline(always)]
    pub fn series<V: Shape>(&self, simd: V::Simd) -> Rows<'_, V> {
        self.padded.rows(simd).before(self.n_points)
    }

    #[inline(always)]
    pub fn n_lags(&self) -> usize {
        self.n_lags
    }

    /// The sums at `lag`.
    #[inline(always)]
    pub fn at<V: Shape>(
        &mut self,
        simd: V::Simd,
        lag: usize,
        fourier: &mut Fourier,
    ) -> Result<V, Error> {
        while lag >= self.n_known {
            if self.n_known >= self.n_direct {
                kernel!(simd, self.transform::<V>(simd, fourier))?;
            } else if V::WIDTH == 1 || !V::FITS_A_REGISTER {
                kernel!(simd, self.sum_next::<V, 4, 1>(simd));
            } else {
                kernel!(simd, self.sum_next::<V, 8, ROWS_PER_STEP>(simd));
            }
        }
        Ok(self.sums.rows(simd).at(lag))
    }

    /// Sums as many more lags as fill this number of vectors. Rows past the end add zeros.
    #[inline(always)]
    fn sum_next<V: Shape, const VECTORS: usize, const ROWS: usize>(&mut self, simd: V::Simd) {
        let first = self.n_known * V::WIDTH;
        let mut sums = [f64x8::splat(simd, 0.0); VECTORS];
        let mut later = &self.padded.values()[first..];
        let steps = V::as_rows(self.padded.values()).as_chunks::<ROWS>().0;
        for rows in &steps[..(self.n_points - self.n_known).div_ceil(ROWS)] {
            let window = &later[..(ROWS - 1) * V::WIDTH + VECTORS * LANES];
            for (k, row) in rows.iter().enumerate() {
                let value = V::load(simd, row).repeated();
                for (sum, partners) in sums.iter_mut().zip(window[k * V::WIDTH..].as_chunks().0) {
                    *sum += value * f64x8::load_array_ref(simd, partners);
                }
            }
            later = &later[ROWS * V::WIDTH..];
        }
        let stored = self.sums.values_mut()[first..][..VECTORS * LANES].as_chunks_mut().0;
        for (row, sum) in stored.iter_mut().zip(sums) {
            sum.store_array(row);
        }
        self.n_known = self.n_direct.min(self.n_known + VECTORS * LANES / V::WIDTH);
    }

    /// Few searches pass a third of the length, so only those pay for the padding of later lags.
    #[inline(always)]
    fn transform<V: Shape>(&mut self, simd: V::Simd, fourier: &mut Fourier) -> Result<(), Error> {
        let n = self.n_points;
        let size = (n + self.n_known.max(n.div_ceil(3))).next_power_of_two();
        let end = self.n_lags.min(size - n + 1);
        let (new, sums) = (
            self.n_known * V::WIDTH..end * V::WIDTH,
            fourier.lag_sums(self.series::<V>(simd), size)?,
        );
        self.sums.values_mut()[new.clone()].copy_from_slice(&sums[new]);
        self.n_known = end;
        Ok(())
    }
}
