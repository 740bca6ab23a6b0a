//! The band of the triangular kernel (Cuturi, 2011).

use crate::Diagonals;

/// Which time points may be matched. The band is not widened for series of unequal lengths.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Lags {
    /// Any two.
    #[default]
    All,
    /// Those at most this far apart, at full weight. The kernel is not positive semidefinite.
    Flat(usize),
    /// Those at most this far apart, with a weight that falls linearly to zero one step further.
    Tapered(usize),
}

impl Lags {
    /// The band of Cuturi's parameter `T`, for which zero means no band.
    pub fn from_triangular(triangular: usize, taper: bool) -> Self {
        match triangular.checked_sub(1) {
            None => Self::All,
            Some(radius) if taper => Self::Tapered(radius),
            Some(radius) => Self::Flat(radius),
        }
    }

    pub(super) fn diagonals(self) -> Diagonals {
        Diagonals::within(self.radius())
    }

    /// The weight of two points that are `lag` steps apart.
    pub(super) fn weight(self, lag: usize) -> f64 {
        if lag <= self.radius() { lag as f64 * -self.slope() + 1.0 } else { 0.0 }
    }

    pub(super) fn radius(self) -> usize {
        match self {
            Self::All => usize::MAX,
            Self::Flat(radius) | Self::Tapered(radius) => radius,
        }
    }

    /// The weight that is lost with each step away from the diagonal.
    pub(super) fn slope(self) -> f64 {
        if let Self::Tapered(radius) = self { 1.0 / (radius as f64 + 1.0) } else { 0.0 }
    }
}
