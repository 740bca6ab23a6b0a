//! A metric and its band, as Python gives them.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use tsrust_distance::{Band, Metric, Warping};

use crate::error::to_python;

/// The result of `tsrust._distance.warping.check_band`: a fraction, and a radius that replaces it.
#[derive(FromPyObject)]
pub struct BandArg(f64, Option<usize>);

impl BandArg {
    pub fn band(&self) -> PyResult<Band> {
        match *self {
            Self(_, Some(radius)) => Ok(Band::from_radius(radius)),
            Self(window, None) => Band::from_fraction(window).map_err(to_python),
        }
    }
}

/// A `tsrust._distance.warping.Warping`: a metric's name and parameters, the band, and whether
/// channels are independent.
#[derive(FromPyObject)]
pub struct WarpingArg((PyBackedStr, Vec<f64>), BandArg, bool);

impl WarpingArg {
    pub fn warping(&self) -> PyResult<Warping> {
        let &Self((ref name, ref parameters), ref band, independent) = self;
        let metric = Metric::new(name, parameters).map_err(to_python)?;
        Ok(Warping { metric, band: band.band()?, independent })
    }
}
