//! Dynamic time warping, exact neighbour search and the global alignment kernel.

mod band;
pub mod batch;
pub mod cell;
mod error;
pub mod lanes;
pub mod scale;

pub use band::{Band, Diagonals, Warping};
pub use error::Error;
