//! Which cells a warping path may visit (Sakoe and Chiba, 1978).
//!
//! Rows are the time points of the first series, and columns those of the second.

use std::ops::Range;

use crate::Error;

/// Lifts products such as 0.29 * 100, which is just under 29 in binary, to the intended integer.
const ROUNDING_ALLOWANCE: f64 = 1e-9;

/// A band around the diagonal, widened by the difference in length so that it always holds a path.
///
/// ```
/// use tsrust_distance::{Band, Diagonals};
///
/// let band = Band::from_fraction(0.29)?;
/// assert_eq!(band.diagonals(90, 100), Diagonals { below: 29, above: 39 });
/// # Ok::<(), tsrust_distance::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Band(Width);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Width {
    Fraction(f64),
    Radius(usize),
}

impl Default for Band {
    fn default() -> Self {
        Self::FULL
    }
}

impl Band {
    /// No constraint.
    pub const FULL: Self = Self::from_radius(usize::MAX);

    /// A radius that is this fraction of the longer series, rounded down.
    ///
    /// # Errors
    /// If `window` is not from 0 to 1.
    pub fn from_fraction(window: f64) -> Result<Self, Error> {
        if (0.0..=1.0).contains(&window) {
            Ok(Self(Width::Fraction(window)))
        } else {
            Err(Error::BadWindow { window })
        }
    }

    /// A radius in time points.
    pub const fn from_radius(radius: usize) -> Self {
        Self(Width::Radius(radius))
    }

    /// The radius for series of these lengths: at most the longer length.
    #[inline]
    pub fn radius(self, n_rows: usize, n_columns: usize) -> usize {
        let longest = n_rows.max(n_columns);
        match self.0 {
            Width::Fraction(window) => (window * longest as f64 + ROUNDING_ALLOWANCE) as usize,
            Width::Radius(radius) => radius.min(longest),
        }
    }

    /// The cells that the band admits for series of these lengths.
    #[inline]
    pub fn diagonals(self, n_rows: usize, n_columns: usize) -> Diagonals {
        let radius = self.radius(n_rows, n_columns);
        Diagonals {
            below: radius + n_rows.saturating_sub(n_columns),
            above: radius + n_columns.saturating_sub(n_rows),
        }
    }
}

/// The cells with `-below <= column - row <= above`. Either limit may lie outside the matrix.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Diagonals {
    /// How many diagonals below the main one are included.
    pub below: usize,
    /// How many diagonals above the main one are included.
    pub above: usize,
}

impl Diagonals {
    /// The cells at most `radius` from the main diagonal, whatever the lengths.
    #[inline]
    pub const fn within(radius: usize) -> Self {
        Self { below: radius, above: radius }
    }

    /// The same cells, with both limits inside a matrix of this shape.
    #[inline]
    pub fn clipped(self, n_rows: usize, n_columns: usize) -> Self {
        Self { below: self.below.min(n_rows - 1), above: self.above.min(n_columns - 1) }
    }

    /// The number of diagonals.
    #[inline]
    pub fn count(self) -> usize {
        self.below + self.above + 1
    }

    /// The same cells when the two series change places.
    #[inline]
    pub fn transposed(self) -> Self {
        Self { below: self.above, above: self.below }
    }

    /// The columns that are included in `row`.
    #[inline]
    pub fn columns(self, row: usize, n_columns: usize) -> Range<usize> {
        let end = row.saturating_add(self.above).saturating_add(1).min(n_columns);
        row.saturating_sub(self.below).min(end)..end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_whole_percentage_of_a_hundred_points_is_that_radius() {
        for percent in 0..=100 {
            let band = Band::from_fraction(percent as f64 / 100.0).unwrap();
            assert_eq!(band.radius(100, 7), percent);
        }
    }

    #[test]
    fn the_narrowest_band_reaches_the_last_cell() {
        assert_eq!(Band::from_radius(0).diagonals(3, 8).columns(2, 8), 2..8);
        assert_eq!(Band::from_radius(0).diagonals(8, 3).columns(7, 3), 2..3);
    }

    #[test]
    fn a_window_outside_the_unit_interval_is_refused() {
        for window in [-0.1, 1.5, f64::NAN] {
            assert!(Band::from_fraction(window).is_err());
        }
    }
}
