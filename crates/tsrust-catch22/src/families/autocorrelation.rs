//! Timescales: lags at which the autocorrelation first does something.

use std::f64::consts::E;

use fearless_simd::prelude::*;
use tsrust_core::{Error, kernel};

use crate::fourier::Fourier;
use crate::lags::Lags;
use crate::rows::Rows;
use crate::shape::Shape;
use crate::shared::Shared;

/// `acf_timescale`: where the autocorrelation falls through 1/e.
#[inline(always)]
pub(super) fn timescale<V: Shape>(shared: &mut Shared<'_, V>) -> Result<V, Error> {
    shared.prepare_lags()?;
    let (simd, varying) = (shared.simd, shared.varying());
    crossing(simd, &mut shared.memory.lags, E.recip(), varying, &mut shared.memory.fourier)
}

/// `whiten_timescale`: the first zero crossing of the steps over that of the series.
#[inline(always)]
pub(super) fn whiten_timescale<V: Shape>(shared: &mut Shared<'_, V>) -> Result<V, Error> {
    shared.prepare_lags()?;
    let (simd, varying, memory) = (shared.simd, shared.varying(), &mut *shared.memory);
    let z = memory.z.rows::<V>(simd);
    for (row, (from, to)) in memory.spare.reset::<V>(z.len() - 1)?.iter_mut().zip(z.zip(z.after(1)))
    {
        *row = (to - from).to_row();
    }
    let steps = memory.spare.rows::<V>(simd);
    let (least, greatest) = steps.extremes();
    let uneven = varying & least.simd_lt(greatest);
    memory.spare_lags.reset_centred(steps)?;
    let whitened: V = crossing(simd, &mut memory.spare_lags, 0.0, uneven, &mut memory.fourier)?;
    let original: V = crossing(simd, &mut memory.lags, 0.0, uneven, &mut memory.fourier)?;
    Ok((whitened / original).when(uneven, f64::NAN))
}

/// The interpolated lag at which the autocorrelation first falls below `level`.
#[inline(always)]
fn crossing<V: Shape>(
    simd: V::Simd,
    lags: &mut Lags,
    level: f64,
    mut pending: V::Mask,
    fourier: &mut Fourier,
) -> Result<V, Error> {
    let mut previous: V = lags.at(simd, 0, fourier)?;
    let limit = previous * level;
    let (mut above, mut below) = (previous, limit);
    let mut whole = V::splat(simd, lags.n_lags() as f64 - 2.0);
    for lag in 1..lags.n_lags() {
        if !pending.any_true() {
            break;
        }
        let sum: V = lags.at(simd, lag, fourier)?;
        let found = pending & sum.simd_lt(limit);
        (above, below) = (above.unless(found, previous), below.unless(found, sum));
        whole = whole.unless(found, (lag - 1) as f64);
        (previous, pending) = (sum, pending & !found);
    }
    Ok(whole + (above - limit) / (above - below))
}

/// `acf_first_min`: the first lag whose autocorrelation is below both its neighbours'.
#[inline(always)]
pub(super) fn first_minimum<V: Shape>(shared: &mut Shared<'_, V>) -> Result<V, Error> {
    let n = shared.len();
    if n < 3 {
        return Ok(shared.splat(f64::NAN));
    }
    shared.prepare_lags()?;
    let mut search = FirstMinimum::new(shared, n);
    for lag in 0..n {
        if search.push(lag, shared.lag_sum(lag)?) {
            break;
        }
    }
    Ok(search.lag)
}

/// Looks for the first value that is strictly below both its neighbours.
struct FirstMinimum<V: Shape> {
    lag: V,
    pending: V::Mask,
    previous: V,
    fell: V::Mask,
}

impl<V: Shape> FirstMinimum<V> {
    #[inline(always)]
    fn new(shared: &Shared<'_, V>, otherwise: usize) -> Self {
        let (pending, previous) = (shared.varying(), shared.splat(f64::NEG_INFINITY));
        Self { lag: shared.splat(otherwise as f64), pending, previous, fell: pending & !pending }
    }

    /// Takes the next value, and tells whether every lane has its answer.
    #[inline(always)]
    fn push(&mut self, lag: usize, value: V) -> bool {
        let found = self.pending & self.fell & self.previous.simd_lt(value);
        (self.lag, self.pending) =
            (self.lag.unless(found, lag as f64 - 1.0), self.pending & !found);
        (self.fell, self.previous) = (value.simd_lt(self.previous), value);
        !self.pending.any_true()
    }
}

/// A part of the series with less than this share of its variance is measured afresh, because
/// subtracting from the totals would leave too few digits.
const FAINT_PART: f64 = 1e-4;

/// `ami_timescale`: the first minimum of -½ log(1 - ρ²), where ρ correlates the series less its
/// last points with the series less its first. That rises with ρ², so no logarithm is taken.
#[inline(always)]
pub(super) fn ami_timescale<V: Shape>(shared: &mut Shared<'_, V>) -> Result<V, Error> {
    let (simd, n) = (shared.simd, shared.len());
    let last_lag = n.div_ceil(2).min(40);
    let mut search = FirstMinimum::new(shared, last_lag);
    if last_lag < 3 {
        return Ok(search.lag);
    }
    shared.prepare_lags()?;
    let total = shared.lag_sum(0)?;
    let (mut sums, mut squares) = ([shared.splat(0.0); 2], [total; 2]);
    for lag in 1..=last_lag {
        let products = shared.lag_sum(lag)?;
        let centred = shared.memory.lags.series::<V>(simd);
        let per_point = 1.0 / (n - lag) as f64;
        let mut spreads = squares;
        for (part, dropped) in [centred.at(n - lag), centred.at(lag - 1)].into_iter().enumerate() {
            (sums[part], squares[part]) = (sums[part] - dropped, squares[part] - dropped.square());
            spreads[part] = squares[part] - sums[part].square() * per_point;
        }
        let covariance = products - sums[0] * sums[1] * per_point;
        let mut explained = covariance.square() / (spreads[0] * spreads[1]);
        let faint = search.pending & spreads[0].min(spreads[1]).simd_lt(total * FAINT_PART);
        if faint.any_true() {
            let z = shared.z();
            let exact = kernel!(simd, squared_correlation(z.before(n - lag), z.after(lag)));
            explained = explained.unless(faint, exact);
        }
        if search.push(lag, (explained - 1.0).min(-1e-12)) {
            break;
        }
    }
    Ok(search.lag)
}

/// Pearson's correlation, squared; 1 where it is undefined.
#[inline(always)]
fn squared_correlation<V: Shape>(x: Rows<'_, V>, y: Rows<'_, V>) -> V {
    let (mean_x, mean_y) = (x.mean(), y.mean());
    let [mut xx, mut xy, mut yy] = [x.splat(0.0); 3];
    for (x, y) in x.zip(y) {
        let (x, y) = (x - mean_x, y - mean_y);
        (xx, xy, yy) = (xx + x * x, xy + x * y, yy + y * y);
    }
    (xy.square() / (xx * yy)).when((xx * yy).simd_gt(0.0), 1.0)
}
