//! Fluctuation analysis: where the growth of a walk's detrended spread with the window changes.

mod walk;

use fearless_simd::prelude::*;
use tsrust_core::Error;

use self::walk::{Storage, Walk};
use crate::cache::LengthCache;
use crate::logarithm::ln;
use crate::shape::Shape;
use crate::shared::Shared;

const MOST_SCALES: usize = 50;
const FEWEST_SCALES: usize = 16;
const SMALLEST_WINDOW: usize = 5;

#[derive(Default)]
pub(super) struct Workspace {
    scales: LengthCache<Vec<Scale>, 1024>,
    walk: Storage,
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
) -> Result<V, Error> {
    let (zero, stride) = (shared.splat(0.0), if RANGES { 1 } else { 2 });
    let largest = shared.len().div_ceil(stride) / 2;
    let scales = own.scales.get(largest, |largest| Ok(scales_up_to(largest)))?;
    if scales.len() < FEWEST_SCALES {
        return Ok(shared.splat(f64::NAN));
    }
    let walk = Walk::<V, RANGES>::new(shared.z(), stride, &mut own.walk)?;
    let spreads = &mut [zero; MOST_SCALES][..scales.len()];
    // Once the running sums have failed a series, they are not tried in its smaller windows.
    let mut precise = shared.varying();
    for (spread, scale) in spreads.iter_mut().zip(scales).rev() {
        if precise.any_true() {
            let (quick, is_precise) = walk.by_running_sums(scale.window);
            (*spread, precise) = (quick, precise & is_precise);
        }
        if (shared.varying() & !precise).any_true() {
            *spread = spread.when(precise, walk.by_own_points(scale.window));
        }
    }
    Ok(best_break(scales, spreads))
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
