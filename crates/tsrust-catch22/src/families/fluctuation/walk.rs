//! The spread of a walk about straight lines, in windows of one size.
//!
//! Running sums give each window's line in a few operations, but cancel badly in the small windows
//! of a long or smooth walk. There the line is fitted from the window's own points.

use fearless_simd::{f64x8, prelude::*};
use tsrust_core::{Error, memory};

use crate::rows::{Buffer, Rows};
use crate::shape::{LANES, Shape};

/// The relative error that running sums may leave in a spread, by a pessimistic estimate.
const TOLERANCE: f64 = 1e-7;
const ROUNDING: f64 = f64::EPSILON / 2.0;

#[derive(Default)]
pub(super) struct Storage {
    points: Buffer,
    sums: Buffer,
    areas: Buffer,
    squares: Buffer,
    times: Vec<f64>,
}

/// With `RANGES` a window's spread is the range of its residuals, and else their root mean square.
pub(super) struct Walk<'a, V: Shape, const RANGES: bool> {
    points: Rows<'a, V>,
    /// Row `t` is the sum of the points before `t`.
    sums: Rows<'a, V>,
    /// Twice the area under `sums` up to `t`, by the trapezoid rule.
    areas: Rows<'a, V>,
    largest_area: V,
    /// The sum of the squares of the points before `t`. Ranges do not need it.
    squares: Rows<'a, V>,
    /// 0, 1, 2, ...
    times: &'a [f64],
}

impl<'a, V: Shape, const RANGES: bool> Walk<'a, V, RANGES> {
    /// The walk whose steps are every `stride`th row of `z`.
    #[inline(always)]
    pub fn new(z: Rows<'_, V>, stride: usize, storage: &'a mut Storage) -> Result<Self, Error> {
        let (simd, length) = (z.simd, z.len().div_ceil(stride));
        let Storage { points, sums, areas, squares, times } = storage;
        let n_times = times.len();
        memory::reserve(times, (length / 2).saturating_sub(n_times))?;
        times.extend((n_times..length / 2).map(|t| t as f64));
        let (points, sums, areas) = (
            points.reset::<V>(length)?,
            sums.reset::<V>(length + 1)?,
            areas.reset::<V>(length + 1)?,
        );
        let squares = squares.reset::<V>(if RANGES { 1 } else { length + 1 })?;
        let [mut point, mut sum, mut area, mut largest_area, mut square] = [z.splat(0.0); 5];
        [sums[0], areas[0], squares[0]] = [sum.to_row(); 3];
        for t in 0..length {
            point += z.at(t * stride);
            (area, sum) = (area + (sum + (sum + point)), sum + point);
            largest_area = largest_area.max(area.abs());
            (points[t], sums[t + 1], areas[t + 1]) = (point.to_row(), sum.to_row(), area.to_row());
            if !RANGES {
                square += point.square();
                squares[t + 1] = square.to_row();
            }
        }
        let [points, sums, areas, squares] =
            [points, sums, areas, squares].map(|rows| Rows::new(simd, rows));
        Ok(Self { points, sums, areas, largest_area, squares, times })
    }

    /// The mean squared spread of the whole windows of `size` points, from the running sums, and
    /// the lanes in which it is precise.
    #[inline(always)]
    pub fn by_running_sums(&self, size: usize) -> (V, V::Mask) {
        let (window, points, zero) = (Window::new(size), size as f64, self.points.splat(0.0));
        let (mut levels, mut tilts, mut ranges) = (zero, zero, zero);
        let (mut start, mut n_windows, mut sum_before, mut area_before) = (0, 0.0, zero, zero);
        while start + size < self.sums.len() {
            let (sum, area) = (self.sums.at(start + size), self.areas.at(start + size));
            let doubled_moment = (sum + sum_before) * points - (area - area_before);
            if RANGES {
                let fall = doubled_moment * (-0.5 * window.per_moment);
                ranges += self.range(self.points.after(start).before(size), fall).square();
            } else {
                levels += (sum - sum_before).square();
                tilts += doubled_moment.square();
            }
            (start, n_windows, sum_before, area_before) =
                (start + size, n_windows + 1.0, sum, area);
        }
        if RANGES {
            let error = self.largest_area * (6.0 * ROUNDING / TOLERANCE);
            return (ranges / n_windows, (ranges * points.powi(3)).simd_gt(error.square()));
        }
        let squares = self.squares.at(start);
        let residual = squares - levels * window.per_point - tilts * (0.25 * window.per_moment);
        let error = (squares + self.largest_area) * ((start as f64).sqrt() * ROUNDING);
        (residual / start as f64, (residual * TOLERANCE).simd_gt(error))
    }

    /// The range of `points[t] + fall * t`.
    #[inline(always)]
    fn range(&self, points: Rows<'_, V>, fall: V) -> V {
        let (simd, size, times) = (points.simd, points.len(), &self.times[..points.len()]);
        if V::WIDTH == 1 && size >= LANES {
            let (values, fall) = (points.values(), fall.repeated());
            let (mut low, mut high) =
                (f64x8::splat(simd, f64::INFINITY), f64x8::splat(simd, f64::NEG_INFINITY));
            for t in (0..size).step_by(LANES).map(|t| t.min(size - LANES)) {
                let times = f64x8::from_slice(simd, &times[t..][..LANES]);
                let residuals = fall.mul_add(times, f64x8::from_slice(simd, &values[t..][..LANES]));
                (low, high) = (low.min(residuals), high.max(residuals));
            }
            return points.splat(high.reduce_max() - low.reduce_min());
        }
        let [mut low, mut high] = [fall.mul_add(times[size - 1], points.at(size - 1)); 2];
        for (pair, times) in
            V::as_rows(points.values()).as_chunks::<2>().0.iter().zip(times.as_chunks::<2>().0)
        {
            let a = fall.mul_add(times[0], V::load(simd, &pair[0]));
            let b = fall.mul_add(times[1], V::load(simd, &pair[1]));
            (low, high) = (low.min(a.min(b)), high.max(a.max(b)));
        }
        high - low
    }

    /// The mean squared spread of the whole windows of `size` points, from their own points.
    #[inline(always)]
    pub fn by_own_points(&self, size: usize) -> V {
        let (window, mut rest) = (Window::new(size), self.points);
        let (mut total, mut n_windows) = (rest.splat(0.0), 0.0);
        while rest.len() >= size {
            total += window.square_spread::<V, RANGES>(rest.before(size));
            (rest, n_windows) = (rest.after(size), n_windows + 1.0);
        }
        total * (1.0 / n_windows)
    }
}

/// What fitting a line to windows of one size needs.
struct Window {
    /// From the centre to either end.
    reach: f64,
    per_point: f64,
    per_moment: f64,
}

impl Window {
    #[inline(always)]
    fn new(size: usize) -> Self {
        let points = size as f64;
        let per_moment = 12.0 / (points * (points * points - 1.0));
        Self { reach: (points - 1.0) / 2.0, per_point: 1.0 / points, per_moment }
    }

    /// Points are taken in pairs that mirror each other about the centre, which halves the
    /// multiplications and the chains of additions.
    #[inline(always)]
    fn square_spread<V: Shape, const RANGES: bool>(&self, points: Rows<'_, V>) -> V {
        let (zero, half, is_odd) = (points.splat(0.0), points.len() / 2, points.len() % 2 == 1);
        let (early, late) = (points.before(half), points.after(points.len() - half));
        let middle = points.at(half);
        let (mut moment, mut sum) = (zero, if is_odd { middle } else { zero });
        let mut arm = points.splat(self.reach);
        for (a, b) in early.zip(late.rev()) {
            (moment, sum, arm) = (moment + (b - a) * arm, sum + (a + b), arm - 1.0);
        }
        let (slope, mean) = (moment * self.per_moment, sum * self.per_point);
        let mut rise = slope * self.reach;
        if RANGES {
            let [mut low, mut high] = [if is_odd { middle } else { points.at(0) + rise }; 2];
            for (a, b) in early.zip(late.rev()) {
                let (a, b) = (a + rise, b - rise);
                (low, high, rise) = (low.min(a.min(b)), high.max(a.max(b)), rise - slope);
            }
            (high - low).square()
        } else {
            let mut squares = if is_odd { (middle - mean).square() } else { zero };
            for (a, b) in early.zip(late.rev()) {
                squares += (a - mean + rise).square() + (b - mean - rise).square();
                rise -= slope;
            }
            squares * self.per_point
        }
    }
}
