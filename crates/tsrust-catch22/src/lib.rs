//! The catch22 time series features.

mod error;
mod extractor;
mod feature;

pub use error::Error;
pub use extractor::{Block, Extractor, LANES, Lanes};
pub use feature::Feature;
