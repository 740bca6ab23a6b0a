//! Transitions between terciles, after decimating the series to its own timescale.

use std::f64::consts::PI;

use fearless_simd::{f64x8, prelude::*};

use crate::cache::LengthCache;
use crate::pairs::pair_table;
use crate::shape::{LANES, Shape, index};
use crate::shared::Shared;

/// The low-pass filter reaches this many decimated points to each side.
const REACH: usize = 10;
/// The shape parameter of its Kaiser window.
const BETA: f64 = 5.0;

#[derive(Default)]
pub(super) struct Filters {
    by_stride: LengthCache<Vec<f64>, 64>,
    /// One series, between enough zeros for the filter.
    padded: Vec<f64>,
}

/// `transition_variance`: the summed variances of the columns of the transition matrix.
#[inline(always)]
pub(super) fn variance<V: Shape>(shared: &mut Shared<'_, V>, filters: &mut Filters) -> V {
    let n = shared.len();
    let strides = shared.first_lag_below(0.0, n / 50);
    let (decimated, mut variance) = (shared.varying() & strides.simd_gt(1.0), shared.splat(0.0));
    if (shared.varying() & !decimated).any_true() {
        variance = column_variances(shared.tercile_pairs(), shared.splat((n - 1) as f64));
    }
    if decimated.any_true() {
        let lengths = (shared.splat(n as f64) / strides).ceil();
        let table = decimated_pairs(shared, filters, strides, lengths, decimated);
        variance = variance.unless(decimated, column_variances(table, lengths - 1.0));
    }
    variance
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
    Filters { by_stride, padded }: &mut Filters,
    strides: V,
    lengths: V,
    wanted: V::Mask,
) -> [[V; 3]; 3] {
    let (simd, lanes, memory) = (shared.simd, V::lanes(wanted), &mut *shared.memory);
    let longest = lengths.only(wanted).reduce_max();
    let rows = memory.spare.reset::<V>(index(longest));
    rows.fill(V::splat(simd, f64::INFINITY).to_row());
    for lane in lanes {
        let stride = index(strides.to_lanes()[lane]);
        let filter = by_stride.get(stride, low_pass);
        padded.clear();
        padded.resize(REACH * stride, 0.0);
        padded.extend(memory.z.rows::<V>(simd).lane(lane));
        padded.resize(padded.len() + REACH * stride + LANES, 0.0);
        for (i, row) in rows[..index(lengths.to_lanes()[lane])].iter_mut().enumerate() {
            row.as_mut()[lane % V::WIDTH] = dot(simd, filter, &padded[i * stride..]);
        }
    }
    let series = memory.spare.rows::<V>(simd);
    let order = &mut memory.spare_order;
    order.reset(series, lanes);
    let lower = order.quantile(1.0 / 3.0, lengths, lanes);
    pair_table(series, [lower, lower, order.quantile(2.0 / 3.0, lengths, lanes)], 1)
}

/// `filter` is a whole number of vectors, and `values` is no shorter.
#[inline(always)]
fn dot<S: Simd>(simd: S, filter: &[f64], values: &[f64]) -> f64 {
    let mut sums = f64x8::splat(simd, 0.0);
    for (taps, values) in filter.as_chunks().0.iter().zip(values.as_chunks().0) {
        sums += f64x8::load_array_ref(simd, taps) * f64x8::load_array_ref(simd, values);
    }
    let [a, b, c, d, e, f, g, h] = *sums;
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}

/// A windowed sinc that keeps what a series can hold once all but every `stride`th point is
/// dropped, padded to whole vectors. Its gain is left as it falls: terciles do not depend on it.
#[inline(always)]
fn low_pass(stride: usize) -> Vec<f64> {
    let reach = REACH * stride;
    let angle = PI / stride as f64;
    let mut filter = vec![0.0; (2 * reach + 1).next_multiple_of(LANES)];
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
    filter
}

/// I₀(x), given x² of at most `BETA`².
#[inline(always)]
fn bessel_i0(square: f64) -> f64 {
    (1..18).rev().fold(1.0, |sum, k| 1.0 + sum * (square * (0.25 / f64::from(k * k))))
}
