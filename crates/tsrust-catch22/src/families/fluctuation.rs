//! Fluctuation analysis: where the growth of a walk's detrended spread with the window changes.
//!
//! Each window's line is fitted from its own points, because running sums over the whole walk
//! cancel badly on long smooth series.

use fearless_simd::f64x8;

use crate::cache::LengthCache;
use crate::logarithm::ln;
use crate::rows::{Buffer, Rows};
use crate::shape::{LANES, Shape};
use crate::shared::Shared;

const MOST_SCALES: usize = 50;
const FEWEST_SCALES: usize = 16;
const SMALLEST_WINDOW: usize = 5;
/// Fewer windows than this are faster one at a time (bench `one_feature`).
const FEWEST_WINDOWS_IN_LANES: usize = 5;

#[derive(Default)]
pub(super) struct Workspace {
    scales: LengthCache<Vec<Scale>, 1024>,
    windows: Buffer,
}

struct Scale {
    window: usize,
    log_window: f64,
}

/// With `RANGES`, `rs_range`: the spread of a window is the range of its residuals. Without, `dfa`:
/// the spread is their root mean square, and every other point is dropped.
#[inline(always)]
pub(super) fn scaling_break<V: Shape, const RANGES: bool>(
    shared: &mut Shared<'_, V>,
    own: &mut Workspace,
) -> V {
    let (simd, zero, stride) = (shared.simd, shared.splat(0.0), if RANGES { 1 } else { 2 });
    let (length, memory) = (shared.len().div_ceil(stride), &mut *shared.memory);
    let scales = own.scales.get(length / 2, scales_up_to);
    if scales.len() < FEWEST_SCALES {
        return V::splat(simd, f64::NAN);
    }
    let (z, mut sum) = (memory.z.rows::<V>(simd), zero);
    for (t, row) in memory.spare.reset::<V>(length).iter_mut().enumerate() {
        sum += z.at(t * stride);
        *row = sum.to_row();
    }
    let walk = memory.spare.rows::<V>(simd);
    let mut spreads = [zero; MOST_SCALES];
    for (spread, scale) in spreads.iter_mut().zip(scales) {
        *spread = mean_square_spread::<V, RANGES>(walk, scale.window, &mut own.windows);
    }
    best_break(scales, &mut spreads[..scales.len()])
}

/// Distinct window sizes, evenly spaced in the logarithm.
fn scales_up_to(largest: usize) -> Vec<Scale> {
    if largest < SMALLEST_WINDOW {
        return Vec::new();
    }
    let (first, last) = ((SMALLEST_WINDOW as f64).ln(), (largest as f64).ln());
    let step = (last - first) / (MOST_SCALES - 1) as f64;
    let mut windows: Vec<f64> =
        (0..MOST_SCALES).map(|i| (first + i as f64 * step).exp().round()).collect();
    windows.dedup();
    windows
        .iter()
        .map(|&window| Scale { window: window as usize, log_window: window.ln() })
        .collect()
}

/// The mean, over the walk's whole windows of `size` points, of their squared spread.
#[inline(always)]
fn mean_square_spread<V: Shape, const RANGES: bool>(
    walk: Rows<'_, V>,
    size: usize,
    spare: &mut Buffer,
) -> V {
    let (simd, window) = (walk.simd, Window::new(size));
    let (mut total, mut n_windows, mut rest) = (walk.splat(0.0), 0, walk);
    // A lone series fills the lanes with its own windows.
    while V::WIDTH == 1 && rest.len() >= FEWEST_WINDOWS_IN_LANES * size {
        let mut windows = [&rest.values()[..size]; LANES];
        let mut n_lanes = 0;
        while n_lanes < LANES && rest.len() >= size {
            (windows[n_lanes], rest, n_lanes) =
                (rest.before(size).values(), rest.after(size), n_lanes + 1);
        }
        let spreads = window.square_spread::<f64x8<_>, RANGES>(spare.interleave(simd, windows));
        for &spread in &spreads.to_lanes()[..n_lanes] {
            total += spread;
        }
        n_windows += n_lanes;
    }
    while rest.len() >= size {
        total += window.square_spread::<V, RANGES>(rest.before(size));
        (rest, n_windows) = (rest.after(size), n_windows + 1);
    }
    total * (1.0 / n_windows as f64)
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

/// The share of the scales up to the point at which two lines, on logarithmic axes, fit best.
#[inline(always)]
fn best_break<V: Shape>(scales: &[Scale], spreads: &mut [V]) -> V {
    let (simd, n_scales) = (spreads[0].token(), scales.len());
    let fewest = ((n_scales + 2) / 4).max(8);
    let vanishes = spreads
        .iter()
        .fold(
            spreads[0],
            #[inline(always)]
            |least, &spread| least.min(spread),
        )
        .simd_lt(f64::MIN_POSITIVE);
    for spread in spreads.iter_mut() {
        *spread = ln(*spread);
    }
    // Measuring from the middle keeps the sums of squares small.
    let origin = (scales[n_scales / 2].log_window, spreads[n_scales / 2]);
    let mut costs = [V::splat(simd, 0.0); MOST_SCALES];
    let breaks = fewest - 1..n_scales - fewest;
    let (mut left, mut right) = (LineFit::new(origin), LineFit::new(origin));
    for i in 0..breaks.end {
        left.add(scales[i].log_window, spreads[i]);
        if i >= breaks.start {
            costs[i] = left.squared_error();
        }
    }
    let mut least = V::splat(simd, f64::INFINITY);
    for i in (breaks.start..n_scales).rev() {
        right.add(scales[i].log_window, spreads[i]);
        if i < breaks.end {
            costs[i] += right.squared_error();
            least = least.min(costs[i]);
        }
    }
    let (good_enough, mut best) = (least.max(0.0) * (1.0 + 1e-9), V::splat(simd, fewest as f64));
    for i in breaks.rev() {
        best = best.unless(costs[i].simd_le(good_enough) & !vanishes, (i + 1) as f64);
    }
    best / n_scales as f64
}

/// The sums of a least-squares line, with the same abscissae in every lane.
struct LineFit<V> {
    origin: (f64, V),
    count: f64,
    x: f64,
    xx: f64,
    y: V,
    xy: V,
    yy: V,
}

impl<V: Shape> LineFit<V> {
    #[inline(always)]
    fn new(origin: (f64, V)) -> Self {
        let zero = V::splat(origin.1.token(), 0.0);
        Self { origin, count: 0.0, x: 0.0, xx: 0.0, y: zero, xy: zero, yy: zero }
    }

    #[inline(always)]
    fn add(&mut self, x: f64, y: V) {
        let (x, y) = (x - self.origin.0, y - self.origin.1);
        (self.count, self.x, self.xx) = (self.count + 1.0, self.x + x, self.xx + x * x);
        (self.y, self.xy, self.yy) = (self.y + y, self.xy + y * x, self.yy + y * y);
    }

    #[inline(always)]
    fn squared_error(&self) -> V {
        let per_point = 1.0 / self.count;
        let (mean_x, per_spread) =
            (self.x * per_point, 1.0 / (self.xx - self.x * self.x * per_point));
        self.yy - self.y.square() * per_point - (self.xy - self.y * mean_x).square() * per_spread
    }
}
