//! The elastic distances. Each is one file that implements `Elastic`, and a variant of [`Metric`].

mod adtw;
mod dtw;
mod elastic;
mod erp;
mod lcss;
mod msm;
mod twe;
mod wdtw;

pub(crate) use self::elastic::{Elastic, Terms, Total, constant, step_to};
pub use self::{adtw::Adtw, dtw::Dtw, erp::Erp, lcss::Lcss, msm::Msm, twe::Twe, wdtw::Wdtw};
use crate::{Band, Error};

/// An elastic distance with its parameters. The default is DTW.
#[derive(Debug, Clone, PartialEq)]
#[allow(missing_docs, reason = "each variant's type is documented")]
pub enum Metric {
    Dtw(Dtw),
    Adtw(Adtw),
    Wdtw(Wdtw),
    Msm(Msm),
    Twe(Twe),
    Erp(Erp),
    Lcss(Lcss),
}

/// Compiles `$body` for each metric, with `$one` as the [`Elastic`] inside. With `map`, the body
/// gives another of its kind, and the result is a [`Metric`].
macro_rules! with_metric {
    (@each $($name:ident)*: map $metric:expr, $one:ident => $body:expr) => {
        match $metric { $($crate::Metric::$name($one) => $crate::Metric::$name($body),)* }
    };
    (@each $($name:ident)*: $metric:expr, $one:ident => $body:expr) => {
        match $metric { $($crate::Metric::$name($one) => $body,)* }
    };
    ($($arguments:tt)*) => { with_metric!(@each Dtw Adtw Wdtw Msm Twe Erp Lcss: $($arguments)*) };
}
pub(crate) use with_metric;

impl Default for Metric {
    fn default() -> Self {
        Self::Dtw(Dtw)
    }
}

/// The constants of an [`Elastic`] that matter outside the kernels.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Traits {
    pub total: Total,
    pub drops: bool,
    pub by_channel: bool,
    pub is_plain: bool,
}

impl Metric {
    /// The metric of this name.
    ///
    /// | Name | Parameters |
    /// |---|---|
    /// | `dtw` | none |
    /// | `adtw` | the penalty for warping |
    /// | `wdtw` | the steepness of the weights |
    /// | `msm` | the cost of a split or merge |
    /// | `twe` | the stiffness, and the penalty for deleting |
    /// | `erp` | the gap value: one, or one for each channel |
    /// | `lcss` | the largest distance between points that match |
    ///
    /// # Errors
    /// If the parameters are not these, are not finite or, except for ERP, are negative.
    pub fn new(name: &str, parameters: &[f64]) -> Result<Self, Error> {
        let is_valid = |value: &f64| value.is_finite() && (*value >= 0.0 || name == "erp");
        let error = || Error::BadMetric { name: name.into(), parameters: parameters.into() };
        Ok(match (name, parameters) {
            _ if !parameters.iter().all(is_valid) => return Err(error()),
            ("dtw", []) => Self::Dtw(Dtw),
            ("adtw", &[penalty]) => Self::Adtw(Adtw { penalty }),
            ("wdtw", &[steepness]) => Self::Wdtw(Wdtw { steepness }),
            ("msm", &[cost]) => Self::Msm(Msm { cost }),
            ("twe", &[stiffness, penalty]) => Self::Twe(Twe { stiffness, penalty }),
            ("erp", [_, ..]) => Self::Erp(Erp { gap_value: parameters.into() }),
            ("lcss", &[epsilon]) => Self::Lcss(Lcss { epsilon }),
            _ => return Err(error()),
        })
    }

    #[inline]
    pub(crate) fn traits(&self) -> Traits {
        fn of<M: Elastic>(_: &M) -> Traits {
            Traits {
                total: M::TOTAL,
                drops: M::DROPS,
                by_channel: M::BY_CHANNEL,
                is_plain: M::IS_PLAIN,
            }
        }
        with_metric!(self, one => of(one))
    }

    #[inline]
    pub(crate) fn check(&self, n_channels: usize, longest: usize) -> Result<(), Error> {
        with_metric!(self, one => one.check(n_channels, longest))
    }

    #[inline]
    pub(crate) fn distance(&self, total: f64, lengths: [usize; 2]) -> f64 {
        with_metric!(self, one => one.distance(total, lengths))
    }

    #[inline]
    pub(crate) fn total_at(&self, distance: f64, lengths: [usize; 2]) -> f64 {
        with_metric!(self, one => one.total_at(distance, lengths))
    }

    pub(crate) fn least_step(&self) -> f64 {
        with_metric!(self, one => one.least_step())
    }

    pub(crate) fn scaled(&self, factor: f64) -> Self {
        with_metric!(map self, one => one.scaled(factor))
    }

    pub(crate) fn centred(&self, centres: &[f64]) -> Self {
        with_metric!(map self, one => one.centred(centres))
    }

    pub(crate) fn of_channel(&self, channel: usize) -> Self {
        with_metric!(map self, one => one.of_channel(channel))
    }
}

/// How two series are compared. The default is DTW with no band, and the channels together.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Warping {
    /// The distance.
    pub metric: Metric,
    /// How far a path may stray from the diagonal.
    pub band: Band,
    /// Whether each channel is aligned alone, as it always is under MSM. The distance is then the
    /// sum of the channels'.
    pub independent: bool,
}

impl Warping {
    /// Whether the distance between series of `n_channels` is a sum over several alignments.
    #[inline]
    pub fn is_by_channel(&self, n_channels: usize) -> bool {
        n_channels > 1 && (self.independent || self.metric.traits().by_channel)
    }
}

#[cfg(test)]
pub(crate) fn every_metric() -> [Metric; 7] {
    let all: [(&str, &[f64]); 7] = [
        ("dtw", &[]),
        ("adtw", &[0.1]),
        ("wdtw", &[0.1]),
        ("msm", &[0.2]),
        ("twe", &[0.01, 0.2]),
        ("erp", &[-0.3]),
        ("lcss", &[0.25]),
    ];
    all.map(|(name, parameters)| Metric::new(name, parameters).unwrap())
}
