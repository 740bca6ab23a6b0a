//! The periodicity measure of Wang, Wirth and Wang (2007).

use fearless_simd::prelude::*;
use tsrust_core::Error;

use crate::cache::LengthCache;
use crate::rows::Rows;
use crate::shape::Shape;
use crate::shared::Shared;

/// How far a peak of the autocovariance must rise above the trough before it.
const PROMINENCE: f64 = 0.01;

/// Of a long series, this many lags are summed before an FFT, which settles most noisy ones.
const FIRST_DIRECT: usize = 16;

pub(super) type SplineCache = LengthCache<Spline, 1024>;

/// `periodicity`: the first clear peak in the autocovariance of the detrended series, or 0.
#[inline(always)]
pub(super) fn periodicity<V: Shape>(
    shared: &mut Shared<'_, V>,
    splines: &mut SplineCache,
) -> Result<V, Error> {
    let (simd, n, varying) = (shared.simd, shared.len(), shared.varying());
    let (last_lag, mut period) = (n.div_ceil(3), shared.splat(0.0));
    if last_lag < 4 {
        return Ok(period);
    }
    let memory = &mut *shared.memory;
    let (lags, fourier) = (&mut memory.spare_lags, &mut memory.fourier);
    let spline = splines.get(n, |n| Ok(Spline::new(n)))?;
    let energy =
        spline.detrend(memory.z.rows::<V>(simd), lags.reset::<V>(n, last_lag + 1, FIRST_DIRECT)?);
    // No autocovariance is larger than this, so a faint residual needs no search.
    let largest = energy / (n - last_lag) as f64;
    let mut pending = varying & largest.simd_gt(PROMINENCE / 2.0);
    let [mut before, mut here, mut trough] = [V::splat(simd, f64::NAN); 3];
    for lag in 1..=last_lag {
        if !pending.any_true() {
            break;
        }
        let after = lags.at::<V>(simd, lag, fourier)? * (1.0 / (n - lag) as f64);
        trough = trough.unless(here.simd_lt(before) & here.simd_lt(after), here);
        let peak = here.simd_gt(before) & here.simd_gt(after);
        let found = pending & peak & (here - trough).simd_ge(PROMINENCE) & here.simd_ge(0.0);
        (period, pending) = (period.unless(found, (lag - 1) as f64), pending & !found);
        (before, here) = (here, after);
    }
    Ok(period)
}

const TERMS: usize = 5;

/// The least-squares fit of a cubic spline with one knot, for series of one length.
pub(super) struct Spline {
    knot: f64,
    step: f64,
    /// The inverse of the matrix of the normal equations.
    solver: [[f64; TERMS]; TERMS],
}

impl Spline {
    fn new(n: usize) -> Self {
        let mut spline =
            Self { knot: (n / 2 - 1) as f64, step: 2.0 / n as f64, solver: Default::default() };
        let mut normal = [[0.0; TERMS]; TERMS];
        for t in 0..n {
            let basis = spline.basis(t as f64);
            for (row, left) in normal.iter_mut().zip(basis) {
                for (entry, right) in row.iter_mut().zip(basis) {
                    *entry += left * right;
                }
            }
        }
        spline.solver = invert(normal);
        spline
    }

    /// Time runs from about -1 to 1 with the knot at 0, which keeps the equations well conditioned.
    #[inline(always)]
    fn basis(&self, t: f64) -> [f64; TERMS] {
        let u = (t - self.knot) * self.step;
        [1.0, u, u * u, u * u * u, (u * u * u).abs()]
    }

    /// Writes what the fit leaves of `series`, and returns its sum of squares.
    #[inline(always)]
    fn detrend<V: Shape>(&self, series: Rows<'_, V>, residuals: &mut [V::Row]) -> V {
        let zero = series.splat(0.0);
        let (mut moments, mut t) = ([zero; TERMS], 0.0);
        for value in series {
            for (moment, term) in moments.iter_mut().zip(self.basis(t)) {
                *moment += value * term;
            }
            t += 1.0;
        }
        let mut coefficients = [zero; TERMS];
        for (coefficient, row) in coefficients.iter_mut().zip(&self.solver) {
            for (&moment, &weight) in moments.iter().zip(row) {
                *coefficient += moment * weight;
            }
        }
        let (mut energy, mut t) = (zero, 0.0);
        for (row, mut residual) in residuals.iter_mut().zip(series) {
            for (&coefficient, term) in coefficients.iter().zip(self.basis(t)) {
                residual -= coefficient * term;
            }
            *row = residual.to_row();
            (energy, t) = (energy + residual.square(), t + 1.0);
        }
        energy
    }
}

/// Gauss-Jordan elimination in place. A positive definite matrix needs no pivoting.
fn invert(mut matrix: [[f64; TERMS]; TERMS]) -> [[f64; TERMS]; TERMS] {
    for k in 0..TERMS {
        let pivot = std::mem::replace(&mut matrix[k][k], 1.0);
        let pivot_row = matrix[k].map(|entry| entry / pivot);
        for row in &mut matrix {
            let factor = std::mem::replace(&mut row[k], 0.0);
            for (entry, above) in row.iter_mut().zip(pivot_row) {
                *entry -= factor * above;
            }
        }
        matrix[k] = pivot_row;
    }
    matrix
}
