//! DTW's band, as Python gives it.

use pyo3::prelude::*;
use tsrust_distance::Band;

use crate::error::to_python;

/// The result of `tsrust._distance.band.check_band`: a fraction, and a radius that replaces it.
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
