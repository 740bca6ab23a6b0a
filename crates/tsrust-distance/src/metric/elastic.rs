//! What the kernels need to know of an elastic distance.
//!
//! ```text
//! D(i,j) = min(D(i-1,j-1) + a match, D(i-1,j) + a step in x, D(i,j-1) + a step in y)
//! ```
//!
//! The kernels rely on three laws. No cost is negative, so a cell that is too large can be pruned.
//! Exchanging the series changes no bit. And an infinite gap or step, which stands for a point past
//! the end of a series, gives an infinite cell and never NaN.

use fearless_simd::Simd;
use tsrust_core::lanes::{Float, Vector};

use crate::Error;
use crate::cell::Gap;

/// What the cells of a metric add up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Total {
    /// Squared distances between points. The metric is the root of their sum.
    Squares,
    /// Distances between points.
    Lengths,
    /// Points. Rounding a value can change a count by any amount, so single precision is no guide.
    Count,
}

/// What is known of a vector of cells before they are computed.
#[derive(Clone, Copy)]
pub(crate) struct Terms<V> {
    /// From `y[j]` to `x[i]`.
    pub gap: Gap<V>,
    /// From `y[j-1]` to `x[i-1]`, if the metric [looks back](Elastic::LOOKS_BACK).
    pub previous_gap: Gap<V>,
    /// [`Elastic::step`] of `x[i]` and of `y[j]`, if the metric has [steps](Elastic::STEPS).
    pub steps: [V; 2],
    /// [`Elastic::lag_term`] of `|i - j|`, if the metric has [lags](Elastic::LAGS).
    pub lag: V,
    /// [`Elastic::parameter`].
    pub parameter: V,
}

impl<V: Copy> Terms<V> {
    /// The terms of a [plain](Elastic::IS_PLAIN) metric. The others hold no meaning.
    #[inline(always)]
    pub fn plain(gap: Gap<V>, parameter: V) -> Self {
        Self { gap, previous_gap: gap, steps: [parameter; 2], lag: parameter, parameter }
    }
}

/// An elastic distance. The constants say which [`Terms`] it reads, and it pays for no others.
pub(crate) trait Elastic: Clone {
    const TOTAL: Total;
    /// Whether a step has a cost that depends on the point that it leads to.
    const STEPS: bool = false;
    /// Whether a cost depends on the distance from the diagonal.
    const LAGS: bool = false;
    /// Whether a cost depends on the two points before. Before the first, both series are 0.
    const LOOKS_BACK: bool = false;
    /// Whether a step drops its point, so that a path may start along the border. The kernels then
    /// put a 0 before both series, whose row and column are that border.
    const DROPS: bool = false;
    /// Whether the metric is defined for one channel only, and is summed over several.
    const BY_CHANNEL: bool = false;
    /// Whether a cell needs only its gap. A step must then cost no less than a match.
    const IS_PLAIN: bool = !(Self::STEPS || Self::LAGS || Self::LOOKS_BACK);

    /// The cells that follow from their predecessors. `up` is the last of them to be ready.
    fn cell<S: Simd, V: Vector<S>>(at: Terms<V>, diagonal_up_left: [V; 3]) -> V;

    /// The same metric for data that have been multiplied by `factor`.
    fn scaled(&self, factor: f64) -> Self;

    /// The number that every cell is given.
    fn parameter(&self) -> f64 {
        0.0
    }

    /// The least that any path pays in a column, for a lower bound. `at.gap` is from the column's
    /// point to the range of the points that it may meet, and `at.lag` is that of the diagonal.
    #[inline(always)]
    fn least_cost<S: Simd, V: Vector<S>>(at: Terms<V>) -> V {
        constant(at.parameter.token(), 0.0)
    }

    /// The least that a step costs more than a match, if that is known.
    fn least_step(&self) -> f64 {
        0.0
    }

    /// The cells that only a match leads to.
    #[inline(always)]
    fn matched<S: Simd, V: Vector<S>>(at: Terms<V>, diagonal: V) -> V {
        let infinity = constant(diagonal.token(), f64::INFINITY);
        Self::cell(at, [diagonal, infinity, infinity])
    }

    /// What a cell needs to know of a step to a point that is `gap` from its [`Elastic::anchor`].
    #[inline(always)]
    fn step<S: Simd, V: Vector<S>>(gap: Gap<V>, _parameter: V) -> V {
        gap.norm()
    }

    /// The value that steps are measured from, if it is not that of the point before.
    fn anchor(&self, _channel: usize) -> Option<f64> {
        None
    }

    /// The term of the cells that are `lag` from the diagonal, where the longer series has
    /// `longest` points.
    fn lag_term(&self, _lag: usize, _longest: usize) -> f64 {
        0.0
    }

    /// The same metric for data from whose channels `centres` have been subtracted.
    fn centred(&self, _centres: &[f64]) -> Self {
        self.clone()
    }

    /// The same metric for one channel of the data.
    fn of_channel(&self, _channel: usize) -> Self {
        self.clone()
    }

    /// Refuses series that the parameters do not suit.
    fn check(&self, _n_channels: usize, _longest: usize) -> Result<(), Error> {
        Ok(())
    }

    /// The distance between series of these lengths whose last cell is `total`.
    fn distance(&self, total: f64, _lengths: [usize; 2]) -> f64 {
        if Self::TOTAL == Total::Squares { total.sqrt() } else { total }
    }

    /// The inverse of [`Elastic::distance`].
    fn total_at(&self, distance: f64, _lengths: [usize; 2]) -> f64 {
        if Self::TOTAL == Total::Squares { distance * distance } else { distance }
    }
}

/// `value` in every lane.
#[inline(always)]
pub(crate) fn constant<S: Simd, V: Vector<S>>(simd: S, value: f64) -> V {
    V::splat(simd, Float::nearest(value))
}

/// [`Elastic::step`] of the point whose values are `value(channel, 0)`, and which follows the one
/// whose values are `value(channel, 1)`.
#[inline(always)]
pub(crate) fn step_to<S: Simd, V: Vector<S>, M: Elastic>(
    simd: S,
    metric: &M,
    n_channels: usize,
    value: impl Fn(usize, usize) -> V,
) -> V {
    let gap = Gap::over(
        n_channels,
        #[inline(always)]
        |channel| match metric.anchor(channel) {
            Some(anchor) => value(channel, 0) - constant::<S, V>(simd, anchor),
            None => value(channel, 0) - value(channel, 1),
        },
    );
    M::step(gap, constant(simd, metric.parameter()))
}
