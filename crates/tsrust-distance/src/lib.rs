//! Dynamic time warping, exact neighbour search and the global alignment kernel.

mod band;
pub mod batch;
pub mod cell;
mod error;
pub mod gak;
pub mod lanes;
mod matrix;
pub mod pair;
pub mod scale;
pub mod search;
mod stripes;

pub use band::{Band, Diagonals, Warping};
pub use error::Error;
pub use matrix::dtw_matrix;
