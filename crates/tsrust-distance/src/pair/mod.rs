//! DTW between two series: the distance, and the path that has it.
//!
//! Memory is linear in the length, and time is in proportion to the area of the band.

mod kernel;
mod path;

pub use self::kernel::PairDtw;
pub use self::path::{Alignment, dtw_path};

#[cfg(test)]
mod tests;
