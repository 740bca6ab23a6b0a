//! Lower bounds on the matches of any length that end in each tile of the series.
//!
//! This is their recurrence in single precision and without the starts, with one segment of the
//! series in each vector lane. A lane begins a little before its segment, with a path of no cost
//! into every cell, so it never overrates a match that began earlier still.

use std::ops::Range;

use fearless_simd::{f32x16, prelude::*};
use tsrust_core::lanes::{Float, Lanes};
use tsrust_core::{Job, Pace, Series, dispatch, memory};

use crate::Error;
use crate::batch::Batch;
use crate::cell::{self, Gap};
use crate::metric::{Dtw, Elastic, Terms};

/// The time points that share a bound.
pub(super) const TILE: usize = 64;
/// The time points that cross the query together, in registers.
const STRIP: usize = 4;
/// Values are clamped to this many spreads of the query, which only brings them nearer to it.
const FURTHEST: f64 = 1e12;
/// Keeps the margin for rounding above whatever underflows in the exact search.
const LEAST_SPREAD: f64 = 1e-100;

/// How many time points it usually takes until paths from an unknown past have lost.
pub(super) fn run_up(query: Series<'_>) -> usize {
    (2 * query.n_timepoints()).next_multiple_of(TILE)
}

/// A bound on the distances in each tile of `times`, which start at a tile. The query has been
/// multiplied by `factor`, and so are the bounds.
pub(super) fn lower_bounds(
    query: Series<'_>,
    series: Series<'_>,
    factor: f64,
    times: Range<usize>,
    job: &Job<'_>,
) -> Result<Vec<f64>, Error> {
    let (length, n_channels) = (query.n_timepoints(), query.n_channels());
    // Values are measured from the query's first, in units that keep the query within 1.
    let spreads = query.channels().flat_map(|all| all.iter().map(|value| (value - all[0]).abs()));
    let spread = spreads.fold(LEAST_SPREAD, f64::max);
    let zoom = spread.recip();
    let single =
        |value: f64, origin: f64| ((value - origin) * zoom).clamp(-FURTHEST, FURTHEST) as f32;
    let mut pattern = memory::with_capacity(&[length, n_channels])?;
    for time in 0..length {
        pattern.extend(query.channels().map(|values| single(values[time], values[0])));
    }

    let (segment, run_up) =
        (times.len().div_ceil(f32::LANES).next_multiple_of(TILE), run_up(query));
    // Each cell of a path rounds its two values, and the total so far.
    let (n_cells, epsilon) = ((run_up + segment + length) as f64, f64::from(f32::EPSILON));
    let slack = 2.0 * epsilon * (n_cells * n_channels as f64).sqrt();
    let shrink = (-epsilon * (n_cells + n_channels as f64)).exp();

    let mut bounds: Vec<f64> = memory::zeros(&[f32::LANES, segment / TILE])?;
    let mut row = memory::filled(0.0_f32.in_every_lane(), &[length])?;
    let mut tiles = memory::filled([0.0_f32; TILE], &[f32::LANES, n_channels])?;
    let (mut batch, mut pace) = (Batch::<f32>::default(), Pace::default());
    for step in (0..run_up + segment).step_by(TILE) {
        // What a lane holds beyond the ends of the series can only lower its bounds.
        dispatch!(_simd => for (lane, tiles) in tiles.chunks_mut(n_channels).enumerate() {
            let time = (times.start + lane * segment + step).saturating_sub(run_up).min(times.end);
            let channels = series.channels().zip(query.channels());
            for (tile, (values, own)) in tiles.iter_mut().zip(channels) {
                let origin = own[0];
                for (slot, value) in tile.iter_mut().zip(&values[time..]) {
                    *slot = single(value * factor, origin);
                }
            }
        });
        let lanes = tiles.chunks(n_channels).map(<[_]>::as_flattened);
        batch.refill_from_quads(1, lanes.map(|values| (values.as_chunks().0, values.len())))?;
        let points = batch.points().as_chunks().0;
        let totals = if n_channels == 1 {
            dispatch!(simd => least_totals::<_, false>(simd, &pattern, points, &mut row))
        } else {
            dispatch!(simd => least_totals::<_, true>(simd, &pattern, points, &mut row))
        };
        if let Some(time) = step.checked_sub(run_up) {
            for (bounds, total) in bounds.chunks_mut(segment / TILE).zip(totals.0) {
                bounds[time / TILE] = (f64::from(total).sqrt() * shrink - slack) * spread;
            }
        }
        pace.worked(f32::LANES * TILE * pattern.len(), job)?;
    }
    bounds.truncate(times.len().div_ceil(TILE));
    Ok(bounds)
}

/// Moves `row` through a tile of each channel, and returns the least that its last cell was.
#[inline(always)]
fn least_totals<S: Simd, const MANY_CHANNELS: bool>(
    simd: S,
    pattern: &[f32],
    channels: &[[Lanes<f32>; TILE]],
    row: &mut [Lanes<f32>],
) -> Lanes<f32> {
    let channels = if MANY_CHANNELS { channels } else { &channels[..1] };
    let (zero, mut least) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, f32::INFINITY));
    for strip in 0..TILE / STRIP {
        let (mut cells, mut corner) = ([zero; STRIP], zero);
        for (stored, point) in row.iter_mut().zip(pattern.chunks_exact(channels.len())) {
            let mut sums = [zero; STRIP];
            for (tile, &value) in channels.iter().zip(point) {
                for (sum, values) in sums.iter_mut().zip(&tile[strip * STRIP..][..STRIP]) {
                    let difference = values.load(simd) - value;
                    *sum = if MANY_CHANNELS {
                        cell::add_channel(difference, *sum)
                    } else {
                        difference
                    };
                }
            }
            let mut up = stored.load(simd);
            let mut diagonal = std::mem::replace(&mut corner, up);
            for (cell, sum) in cells.iter_mut().zip(sums) {
                let gap = if MANY_CHANNELS { Gap::Squares(sum) } else { Gap::Difference(sum) };
                up = Dtw::cell(Terms::plain(gap, zero), [diagonal, up, *cell]);
                diagonal = std::mem::replace(cell, up);
            }
            *stored = Lanes::of::<S>(up);
        }
        least = least.min(cell::least(cells));
    }
    Lanes::of::<S>(least)
}
