//! Distances whose squares leave the range of a double.
//!
//! Kernels work on the values as given, and their result says whether that was safe: a total that
//! is finite and not tiny lost nothing to overflow or underflow. Any other pair is computed again,
//! multiplied by a power of two, which is exact. The decision rests on the pair alone.

use tsrust_core::Series;

use crate::Error;

/// Above this total, whatever underflowed on the way is far below the last bit.
const SMALLEST_SAFE_TOTAL: f64 = power_of_two(-920);
/// Values that are zero or at least this large differ by zero or by a safe amount.
const SMALLEST_SAFE_VALUE: f64 = power_of_two(-400);
/// Brings the square of any difference that underflowed, or overflowed, well into range.
const RESCUE_FACTOR: f64 = power_of_two(600);

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// Whether the root of this total of squares is the distance, whatever the series were.
#[inline]
pub fn is_safe(total: f64) -> bool {
    (SMALLEST_SAFE_TOTAL..f64::INFINITY).contains(&total)
}

/// Two series multiplied by one power of two, so that their total of squares is in range.
#[derive(Debug)]
pub struct Rescaled {
    values: [Vec<f64>; 2],
    n_channels: usize,
    factor: f64,
    largest: f64,
}

impl Rescaled {
    /// The pair to compute again, or `None` if `total`, which a kernel gave for it, is right.
    #[inline]
    pub fn if_needed(total: f64, x: Series<'_>, y: Series<'_>) -> Option<Self> {
        if is_safe(total) {
            return None;
        }
        let magnitudes = || x.values().iter().chain(y.values()).map(|value| value.abs());
        let factor = if total.is_finite() { RESCUE_FACTOR } else { RESCUE_FACTOR.recip() };
        let is_tiny = |magnitude| 0.0 < magnitude && magnitude < SMALLEST_SAFE_VALUE;
        (total.is_infinite() || magnitudes().any(is_tiny)).then(|| Self {
            values: [x, y].map(|series| series.values().iter().map(|v| v * factor).collect()),
            n_channels: x.n_channels(),
            factor,
            largest: magnitudes().fold(0.0, f64::max),
        })
    }

    /// The two series.
    ///
    /// # Errors
    /// [`Error::OutOfScale`], if they hold huge values and differ only in tiny ones.
    pub fn pair(&self) -> Result<(Series<'_>, Series<'_>), Error> {
        let series = |values| Series::new(values, self.n_channels).map_err(|_| self.error());
        Ok((series(&self.values[0])?, series(&self.values[1])?))
    }

    /// The distance of the original series, given a kernel's total for [`Rescaled::pair`].
    ///
    /// # Errors
    /// [`Error::OutOfScale`], if the distance itself overflows.
    pub fn distance(&self, total: f64) -> Result<f64, Error> {
        Some(total.sqrt() / self.factor).filter(|root| root.is_finite()).ok_or(self.error())
    }

    fn error(&self) -> Error {
        Error::OutOfScale { largest: self.largest }
    }
}

/// The distance of `x` and `y`, for which a kernel gave `total`. If that cannot be trusted,
/// `kernel` is asked for the total of a rescaled pair.
///
/// # Errors
/// [`Error::OutOfScale`], or the kernel's.
#[inline]
pub fn root(
    total: f64,
    x: Series<'_>,
    y: Series<'_>,
    kernel: impl FnOnce(Series<'_>, Series<'_>) -> Result<f64, Error>,
) -> Result<f64, Error> {
    let Some(rescaled) = Rescaled::if_needed(total, x, y) else { return Ok(total.sqrt()) };
    let (x, y) = rescaled.pair()?;
    rescaled.distance(kernel(x, y)?)
}

/// Adds the distance of one channel to that of the channels before it, for independent warping.
///
/// # Errors
/// [`Error::OutOfScale`], if the sum overflows.
#[inline]
pub fn add_distances(sum: f64, channel: f64) -> Result<f64, Error> {
    let largest = sum.max(channel);
    Some(sum + channel).filter(|sum| sum.is_finite()).ok_or(Error::OutOfScale { largest })
}
