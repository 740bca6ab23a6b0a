//! The kernel's parameters, and the forms in which its value is returned.

use tsrust_core::signal::power_of_two_near;
use tsrust_core::{Job, Series, memory};

use super::lags::Lags;
use super::local::Local;
use super::pair::PairGak;
use super::prefix::Scaled;
use super::wide::Wide;
use crate::Error;

/// With a bandwidth in this range, no squared distance that matters overflows or underflows.
const PLAIN_SIGMAS: std::ops::Range<f64> = 1e-30..1e30;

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
    pub(super) local: Local,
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
        Ok(Self { sigma, unit, local: Local::new(sigma / unit.unwrap_or(1.0), lags), form })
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
        pair.push_record(self.local, x, &mut records, job)?;
        pair.push_record(self.local, y, &mut records, job)?;
        let records = records.split_at(Scaled::record_size(x.n_timepoints()));
        let (x, y) =
            (Scaled { series: x, record: records.0 }, Scaled { series: y, record: records.1 });
        self.finish(pair.kernel(self.local, x, y, job)?, x, y)
    }

    /// Whether the band holds a path.
    pub(super) fn aligns(&self, x: Series<'_>, y: Series<'_>) -> bool {
        x.n_timepoints().abs_diff(y.n_timepoints()) <= self.local.lags.radius()
    }

    /// The values in the kernel's unit, if it has one.
    pub(super) fn rescale(&self, values: &[f64]) -> Result<Option<Vec<f64>>, Error> {
        let Some(unit) = self.unit else { return Ok(None) };
        let rescaled = memory::collect(values.iter().map(|value| value / unit))?;
        let is_finite = rescaled.iter().all(|value| value.is_finite());
        if is_finite {
            Ok(Some(rescaled))
        } else {
            Err(Error::SigmaOutOfScale { sigma: self.sigma })
        }
    }

    /// The result for series that the band cannot align.
    pub(super) fn zero(&self) -> f64 {
        if self.form.log { f64::NEG_INFINITY } else { 0.0 }
    }

    /// Puts the kernel of `x` and `y` into the form that was asked for.
    #[inline]
    pub(super) fn finish(
        &self,
        mut kernel: Wide,
        x: Scaled<'_>,
        y: Scaled<'_>,
    ) -> Result<f64, Error> {
        if self.form.normalize {
            kernel = kernel.over_geometric_mean([x.self_kernel(), y.self_kernel()]);
        }
        // Only rounding can lift a positive semidefinite kernel above one.
        let is_bounded = self.form.normalize && !matches!(self.local.lags, Lags::Flat(_));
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
