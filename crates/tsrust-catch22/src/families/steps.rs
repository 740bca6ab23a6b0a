//! Features of a few neighbouring points, each one pass over the z-scores.

use crate::rows::Rows;
use crate::shape::Shape;

/// `high_fluctuation`: the share of steps larger than 0.04.
#[inline(always)]
pub(super) fn high_fluctuation<V: Shape>(z: Rows<'_, V>) -> V {
    let mut large = z.splat(0.0);
    for (from, to) in z.zip(z.after(1)) {
        large = large.count(((to - from).abs() * 1000.0).simd_gt(40.0));
    }
    large / (z.len() - 1) as f64
}

/// `trev`: the mean cubed step.
#[inline(always)]
pub(super) fn trev<V: Shape>(z: Rows<'_, V>) -> V {
    let mut cubes = z.splat(0.0);
    for (from, to) in z.zip(z.after(1)) {
        cubes += (to - from).square() * (to - from);
    }
    cubes / (z.len() - 1) as f64
}

/// `stretch_high`: the longest run above the mean.
#[inline(always)]
pub(super) fn stretch_high<V: Shape>(z: Rows<'_, V>) -> V {
    // Rounding keeps the mean from being 0, and decides for the points that lie on it.
    let mean = z.mean();
    let mut runs = Runs::new(z.splat(0.0));
    for value in z {
        runs.push(value.simd_gt(mean));
    }
    runs.longest
}

/// `stretch_decreasing`: the longest run of steps that do not rise.
#[inline(always)]
pub(super) fn stretch_decreasing<V: Shape>(z: Rows<'_, V>) -> V {
    let mut runs = Runs::new(z.splat(0.0));
    for (from, to) in z.zip(z.after(1)) {
        runs.push(to.simd_le(from));
    }
    runs.longest
}

/// Tracks the last break rather than the run's length, which would wait on each addition.
struct Runs<V> {
    position: f64,
    last_break: V,
    longest: V,
}

impl<V: Shape> Runs<V> {
    #[inline(always)]
    fn new(zero: V) -> Self {
        Self { position: 0.0, last_break: zero, longest: zero }
    }

    #[inline(always)]
    fn push(&mut self, continues: V::Mask) {
        self.position += 1.0;
        let here = V::splat(self.longest.token(), self.position);
        self.last_break = self.last_break.max(here.only(!continues));
        self.longest = self.longest.max(here - self.last_break);
    }
}

/// `forecast_error`: the standard deviation of each point less the mean of the three before it.
#[inline(always)]
pub(super) fn forecast_error<V: Shape>(z: Rows<'_, V>) -> V {
    let n = z.len();
    if n <= 4 {
        return z.splat(f64::NAN);
    }
    // The errors are tripled until the end. They telescope, so their sum needs only the ends.
    let mut total = z.splat(0.0);
    for t in 0..3 {
        total += (z.at(n - 3 + t) - z.at(t)) * (t + 1) as f64;
    }
    let mean = total / (n - 3) as f64;
    let (mut squares, mut recent) = (z.splat(0.0), [z.at(0), z.at(1), z.at(2)]);
    for value in z.after(3) {
        squares += (value * 3.0 - (recent[0] + recent[1] + recent[2]) - mean).square();
        recent = [recent[1], recent[2], value];
    }
    (squares / (n - 4) as f64).sqrt() / 3.0
}
