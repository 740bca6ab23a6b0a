//! Prefix normalisation, which keeps the recurrence in linear space.
//!
//! With `a(i)` the self-kernel of the first `i` points of one series and `b(j)` that of the other,
//! `M(i,j) / sqrt(a(i) b(j))` is the normalised kernel of two prefixes, and so at most one. An error
//! in such a cell moves the last one by at most three times as much (by Cauchy-Schwarz on the
//! suffixes), so tiny cells need not be right. No single scale for a row has these properties.
//!
//! The divisors are rounded down to powers of two and change once in a [`BLOCK`] of rows or
//! columns, which leaves the plain recurrence in the inner loops.

use tsrust_core::Series;

use super::wide::Wide;
use crate::stripes::MAX_HEIGHT;

/// The self-kernel of a constant series grows by 2^650 over this many points, which still fits.
pub(super) const BLOCK: usize = 8 * MAX_HEIGHT;

/// Is added to every cell, so that none becomes subnormal, which would be slow.
pub(super) const FLOOR: f64 = 1e-290;

/// A normalised kernel above `2^this` (1e-250) owes no bit to the [`FLOOR`].
const SMALLEST_SAFE_EXPONENT: f64 = -830.0;

/// A series with what its self-kernel has shown.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scaled<'a> {
    pub series: Series<'a>,
    /// The self-kernel's mantissa and exponent; then, for each block after the first, the exponent
    /// of the power of two that divides its cells.
    pub record: &'a [f64],
}

impl Scaled<'_> {
    /// The size of the record of a series of this length.
    pub fn record_size(n_timepoints: usize) -> usize {
        2 + (n_timepoints - 1) / BLOCK
    }

    /// The exponent for the block that follows a prefix with this self-kernel.
    pub fn scale_after(prefix: Wide) -> f64 {
        (prefix.exponent / 2.0).floor()
    }

    #[inline]
    pub fn self_kernel(self) -> Wide {
        Wide { mantissa: self.record[0], exponent: self.record[1] }
    }

    /// What the cells are multiplied by on entering each block after the first.
    #[inline]
    pub fn factors(self) -> impl Iterator<Item = f64> {
        let scales = &self.record[2..];
        [0.0].iter().chain(scales).zip(scales).map(|(&from, &to)| factor_between(from, to))
    }

    /// The kernel with `other`, given their last cell, unless that cannot be trusted.
    #[inline]
    pub fn unscale(self, other: Self, last_cell: f64) -> Option<Wide> {
        let scale = |one: Self| one.record[2..].last().copied().unwrap_or(0.0);
        let kernel = Wide::new(last_cell, scale(self) + scale(other));
        let selves = self.self_kernel().exponent + other.self_kernel().exponent;
        let is_safe = kernel.exponent - selves / 2.0 > SMALLEST_SAFE_EXPONENT;
        (last_cell.is_finite() && is_safe).then_some(kernel)
    }
}

/// What turns cells that were divided by `2^from` into cells divided by `2^to`.
#[inline]
pub(super) fn factor_between(from: f64, to: f64) -> f64 {
    // A factor that underflows would lose cells without a trace. NaN reaches the last one.
    let factor = Wide { mantissa: 1.0, exponent: from - to }.to_float();
    if factor.is_normal() { factor } else { f64::NAN }
}
