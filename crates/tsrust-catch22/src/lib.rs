//! The catch22 time series features: Lubba et al., "catch22: CAnonical Time-series
//! CHaracteristics", Data Mining and Knowledge Discovery 33, 2019, as revised in version 1.1 of
//! the authors' library.
//!
//! [`Transform`] computes features for a whole collection. [`Extractor`] computes them on demand
//! for a block of equal-length series, one to a vector lane, as an interval forest needs. Either
//! way a feature pays only for its own intermediates, takes O(n log n) time at worst, and has the
//! same bits whatever else is computed beside it.
//!
//! ```
//! use tsrust_catch22::{Extractor, Feature};
//!
//! let wave: Vec<f64> = (0..200).map(|t| (f64::from(t) / 4.0).sin()).collect();
//! let mut extractor = Extractor::default();
//! let period = extractor.load_one(&wave).feature(Feature::Periodicity)?[0];
//! assert_eq!(period, 25.0);
//! # Ok::<(), tsrust_core::Error>(())
//! ```

mod cache;
mod error;
mod extractor;
mod families;
mod feature;
mod fourier;
mod lags;
mod logarithm;
mod order;
mod pairs;
mod rows;
mod shape;
mod shared;
mod transform;

pub use error::Error;
pub use extractor::{Block, Extractor};
pub use feature::Feature;
pub use shape::{LANES, Lanes};
pub use transform::Transform;
