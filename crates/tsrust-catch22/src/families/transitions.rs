//! Transitions between terciles, after decimating the series to its own timescale.

use std::f64::consts::PI;

use fearless_simd::{f64x8, prelude::*};
use tsrust_core::{Error, memory};

use crate::cache::LengthCache;
use crate::pairs::pair_table;
use crate::rows::transpose;
use crate::shape::{LANES, Shape, index};
use crate::shared::Shared;

/// The low-pass filter reaches this many decimated points to each side.
const REACH: usize = 10;
/// The shape parameter of its Kaiser window.
const BETA: f64 = 5.0;

/// The filter of each stride.
pub(super) type Filters = LengthCache<Vec<f64>, 64>;

/// `transition_variance`: the summed variances of the columns of the transition matrix.
#[inline(always)]
pub(super) fn variance<V: Shape>(
    shared: &mut Shared<'_, V>,
    filters: &mut Filters,
) -> Result<V, Error> {
    let n = shared.len();
    let strides = shared.first_lag_below(0.0, n / 50)?;
    let (decimated, mut variance) = (shared.varying() & strides.simd_gt(1.0), shared.splat(0.0));
    if (shared.varying() & !decimated).any_true() {
        variance = column_variances(shared.tercile_pairs()?, shared.splat((n - 1) as f64));
    }
    if decimated.any_true() {
        let lengths = (shared.splat(n as f64) / strides).ceil();
        let table = decimated_pairs(shared, filters, strides, lengths, decimated)?;
        variance = variance.unless(decimated, column_variances(table, lengths - 1.0));
    }
    Ok(variance)
}

#[inline(always)]
fn column_variances<V: Shape>(table: [[V; 3]; 3], n_pairs: V) -> V {
    let mut gaps = V::splat(n_pairs.token(), 0.0);
    for [a, b, c] in table {
        gaps += (a - b).square() + (b - c).square() + (c - a).square();
    }
    gaps / (n_pairs.square() * 6.0)
}

#[inline(always)]
fn decimated_pairs<V: Shape>(
    shared: &mut Shared<'_, V>,
    filters: &mut Filters,
    strides: V,
    lengths: V,
    wanted: V::Mask,
) -> Result<[[V; 3]; 3], Error> {
    let (simd, n, memory) = (shared.simd, shared.len(), &mut *shared.memory);
    // Each series lies between enough zeros for the longest filter, and for a last vector of outputs.
    let margin = (REACH + LANES) * index(strides.only(wanted).reduce_max()) + LANES;
    memory.separated.reset::<V>(n + 2 * margin)?;
    let padded = memory.separated.values_mut();
    memory.z.rows::<V>(simd).separate(&mut padded[margin..], n + 2 * margin);

    let rows = memory.spare.reset::<V>(index(lengths.only(wanted).reduce_max()))?;
    rows.fill(V::splat(simd, f64::INFINITY).to_row());
    for lane in V::lanes(wanted) {
        let (stride, length) = (index(strides[lane]), index(lengths[lane]));
        let (filter, padded) =
            (filters.get(stride, low_pass)?, &mut padded[lane * (n + 2 * margin)..]);
        padded[..margin].fill(0.0);
        padded[margin + n..][..margin].fill(0.0);
        for (i, rows) in rows[..length].chunks_mut(LANES).enumerate() {
            let values = &padded[margin - REACH * stride + i * LANES * stride..];
            for (row, output) in rows.iter_mut().zip(*filtered(simd, filter, values, stride)) {
                row.as_mut()[lane % V::WIDTH] = output;
            }
        }
    }
    let (series, order) = (memory.spare.rows::<V>(simd), &mut memory.spare_order);
    let (mut low, mut high) = (series.at(0), series.at(0));
    for value in series {
        (low, high) = (low.min(value), high.max(value.when(value.is_finite(), high)));
    }
    order.reset(series, low, high)?;
    let lower = order.quantile(series, 1.0 / 3.0, lengths)?;
    Ok(pair_table(series, [lower, lower, order.quantile(series, 2.0 / 3.0, lengths)?], 1))
}

/// The filter's next eight outputs, `stride` apart. It is a whole number of vectors long.
#[inline(always)]
fn filtered<S: Simd>(simd: S, filter: &[f64], values: &[f64], stride: usize) -> f64x8<S> {
    let filter = filter.as_chunks::<LANES>().0;
    let mut windows = [filter; LANES];
    for (k, window) in windows.iter_mut().enumerate() {
        *window = &values[k * stride..].as_chunks().0[..filter.len()];
    }
    let mut sums = [f64x8::splat(simd, 0.0); LANES];
    for i in 0..filter.len() {
        let taps = f64x8::load_array_ref(simd, &filter[i]);
        for k in 0..LANES {
            sums[k] += taps * f64x8::load_array_ref(simd, &windows[k][i]);
        }
    }
    let [a, b, c, d, e, f, g, h] = transpose(sums);
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// A windowed sinc that keeps what a series can hold once all but every `stride`th point is
/// dropped, padded to whole vectors. Its gain is left as it falls: terciles do not depend on it.
#[inline(always)]
fn low_pass(stride: usize) -> Result<Vec<f64>, Error> {
    let reach = REACH * stride;
    let angle = PI / stride as f64;
    let mut filter = memory::zeros(&[(2 * reach + 1).next_multiple_of(LANES)])?;
    let (left, right) = filter[..=2 * reach].split_at_mut(reach);
    for (offset, tap) in (0..).zip(right.iter_mut()) {
        let from_centre = f64::from(offset) / reach as f64;
        *tap = bessel_i0(BETA * BETA * (1.0 - from_centre * from_centre))
            / (angle * f64::from(offset));
    }
    for phase in 0..stride {
        let mut sine = (angle * phase as f64).sin();
        for tap in right[phase..].iter_mut().step_by(stride) {
            (*tap, sine) = (*tap * sine, -sine);
        }
    }
    right[0] = bessel_i0(BETA * BETA);
    for (tap, mirror) in left.iter_mut().rev().zip(&right[1..]) {
        *tap = *mirror;
    }
    Ok(filter)
}

/// I₀(x), given x² of at most `BETA`².
#[inline(always)]
fn bessel_i0(square: f64) -> f64 {
    (1..18).rev().fold(1.0, |sum, k| 1.0 + sum * (square * (0.25 / f64::from(k * k))))
}
