//! Two series: their distance, and the path that has it.
//!
//! Memory is linear in the length, and time is in proportion to the area of the band.

mod aligner;
mod kernel;
mod path;

pub use self::kernel::{Alignment, PairKernel};

#[cfg(test)]
mod tests;
