//! The global alignment kernel (Cuturi, Vert, Birkenes and Matsui, 2007; Cuturi, 2011).
//!
//! ```text
//! g(i,j) = weight(i - j) * exp(-|x[i] - y[j]|^2 / (2 sigma^2))
//! M(i,j) = g / (2 - g) * (M(i-1,j-1) + M(i-1,j) + M(i,j-1))
//! ```
//!
//! The last cell is `K(x,y)`, and the normalised kernel is `K(x,y) / sqrt(K(x,x) K(y,y))`.
//!
//! `M` leaves the range of a double after a few hundred points, so each cell is divided by the
//! self-kernels of its two prefixes. A pair whose kernel is too small even so is computed again in
//! log space. Both scale by powers of two only, so neither changes the rounding.

mod lanes;
mod local;
mod matrix;
mod pair;
mod prefix;
mod sigma;
mod svm;
mod wide;

use tsrust_core::memory::{Bytes, ensure_fits};
use tsrust_core::signal::power_of_two_near;
use tsrust_core::{Job, Series};

use self::local::Local;
pub use self::matrix::Prepared;
use self::pair::PairGak;
use self::prefix::Scaled;
pub use self::sigma::{content_ranks, suggest_sigma};
pub use self::svm::Machine;
use self::wide::Wide;
use crate::{Diagonals, Error};

/// With a bandwidth in this range, no squared distance that matters overflows or underflows.
const PLAIN_SIGMAS: std::ops::Range<f64> = 1e-30..1e30;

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

    fn radius(self) -> usize {
        match self {
            Self::All => usize::MAX,
            Self::Flat(radius) | Self::Tapered(radius) => radius,
        }
    }

    /// The weight that is lost with each step away from the diagonal.
    fn slope(self) -> f64 {
        if let Self::Tapered(radius) = self { 1.0 / (radius as f64 + 1.0) } else { 0.0 }
    }
}

/// The form in which a kernel value is returned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Form {
    /// Whether it is divided by the geometric mean of the two self-kernels.
    pub normalize: bool,
    /// Whether it is the natural logarithm.
    pub log: bool,
}

impl Default for Form {
    fn default() -> Self {
        Self { normalize: true, log: false }
    }
}

/// The kernel of one bandwidth and band.
///
/// ```
/// use tsrust_core::{Job, Series};
/// use tsrust_distance::gak::{Form, Gak, Lags};
///
/// // Two equal constant series count their alignments.
/// let gak = Gak::new(1.0, Lags::All, Form { normalize: false, log: false })?;
/// let flat = Series::new(&[0.0; 3], 1)?;
/// assert_eq!(gak.value(flat, flat, &Job::new(1))?, 13.0);
/// # Ok::<(), tsrust_distance::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Gak {
    sigma: f64,
    /// The power of two that the series are divided by, if the bandwidth is extreme.
    unit: Option<f64>,
    local: Local,
    lags: Lags,
    form: Form,
}

impl Gak {
    /// The kernel whose local Gaussian has the bandwidth `sigma`.
    ///
    /// # Errors
    /// If `sigma` is not positive and finite.
    pub fn new(sigma: f64, lags: Lags, form: Form) -> Result<Self, Error> {
        if !(sigma > 0.0 && sigma.is_finite()) {
            return Err(Error::BadSigma { sigma });
        }
        let unit = (!PLAIN_SIGMAS.contains(&sigma)).then(|| power_of_two_near(sigma));
        Ok(Self { sigma, unit, local: Local::new(sigma / unit.unwrap_or(1.0)), lags, form })
    }

    /// The kernel of `x` and `y`, in linear memory.
    ///
    /// # Errors
    /// If the channel counts differ, the value is out of range, or the job is cancelled.
    pub fn value(&self, x: Series<'_>, y: Series<'_>, job: &Job<'_>) -> Result<f64, Error> {
        Error::check_channels(x.n_channels(), y.n_channels())?;
        let (x_values, y_values) = (self.rescale(x.values())?, self.rescale(y.values())?);
        let x = x_values.as_ref().map_or(Ok(x), |values| Series::new(values, x.n_channels()))?;
        let y = y_values.as_ref().map_or(Ok(y), |values| Series::new(values, y.n_channels()))?;
        if !self.aligns(x, y) {
            return Ok(self.zero());
        }
        let (mut pair, mut records) = (PairGak::default(), Vec::new());
        pair.push_record(self, x, &mut records, job)?;
        pair.push_record(self, y, &mut records, job)?;
        let records = records.split_at(Scaled::record_size(x.n_timepoints()));
        let (x, y) =
            (Scaled { series: x, record: records.0 }, Scaled { series: y, record: records.1 });
        self.finish(pair.kernel(self, x, y, job)?, x, y)
    }

    fn diagonals(&self) -> Diagonals {
        Diagonals::within(self.lags.radius())
    }

    /// Whether the band holds a path.
    fn aligns(&self, x: Series<'_>, y: Series<'_>) -> bool {
        x.n_timepoints().abs_diff(y.n_timepoints()) <= self.lags.radius()
    }

    /// The values in the kernel's unit, if it has one.
    fn rescale(&self, values: &[f64]) -> Result<Option<Vec<f64>>, Error> {
        let Some(unit) = self.unit else { return Ok(None) };
        ensure_fits(Bytes::of::<f64>(&[2, values.len()]), || "the rescaled series".into())?;
        let rescaled: Vec<f64> = values.iter().map(|value| value / unit).collect();
        let is_finite = rescaled.iter().all(|value| value.is_finite());
        if is_finite {
            Ok(Some(rescaled))
        } else {
            Err(Error::SigmaOutOfScale { sigma: self.sigma })
        }
    }

    /// The result for series that the band cannot align.
    fn zero(&self) -> f64 {
        if self.form.log { f64::NEG_INFINITY } else { 0.0 }
    }

    /// Puts the kernel of `x` and `y` into the form that was asked for.
    #[inline]
    fn finish(&self, mut kernel: Wide, x: Scaled<'_>, y: Scaled<'_>) -> Result<f64, Error> {
        if self.form.normalize {
            kernel = kernel.over_geometric_mean([x.self_kernel(), y.self_kernel()]);
        }
        // Only rounding can lift a positive semidefinite kernel above one.
        let is_bounded = self.form.normalize && !matches!(self.lags, Lags::Flat(_));
        if self.form.log {
            let log = kernel.ln().ok_or(Error::SigmaOutOfScale { sigma: self.sigma })?;
            Ok(if is_bounded { log.min(0.0) } else { log })
        } else {
            match kernel.to_float() {
                f64::INFINITY => {
                    Err(Error::KernelOverflow { log: kernel.ln().unwrap_or_default() })
                }
                value => Ok(if is_bounded { value.min(1.0) } else { value }),
            }
        }
    }
}

#[cfg(test)]
mod tests;
