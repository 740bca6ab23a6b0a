//! A metric and its band, as Python gives them.

use pyo3::prelude::*;
use pyo3::types::PyTuple;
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
pub struct WarpingArg(#[pyo3(from_py_with = metric)] Metric, BandArg, bool);

impl WarpingArg {
    pub fn warping(&self) -> PyResult<Warping> {
        let &Self(ref metric, ref band, independent) = self;
        Ok(Warping { metric: metric.clone(), band: band.band()?, independent })
    }
}

/// Reading the tuple as any sequence would add a tenth to the time of a short pair.
fn metric(given: &Bound<'_, PyAny>) -> PyResult<Metric> {
    let (name, parameters): (&str, Bound<'_, PyTuple>) = given.extract()?;
    let parameters = parameters.iter_borrowed().map(|value| value.extract());
    Metric::new(name, &parameters.collect::<PyResult<Vec<f64>>>()?).map_err(to_python)
}
