//! Exact nearest neighbours under an elastic distance.
//!
//! ```text
//! for each block of the training set:
//!     bound every candidate from below, 16 at a time, in single precision
//!     gather those within the cutoff into new batches, the most promising first
//!     align each batch in single precision, pruning with the cutoff, which then falls
//! compute the few candidates that are within a proven margin of the k-th in double precision
//! ```
//!
//! The result is that of computing every distance and sorting by distance, then case. The order of
//! the filters follows Rakthanmanon et al. (2012).

mod bounds;
mod exhaustive;
mod filter;
mod index;
mod neighbor;
mod query;
mod refine;
mod screening;
mod shortlist;
mod stages;
mod store;
mod templates;
mod windows;

pub use self::index::Index;
pub use self::neighbor::{Neighbor, Request};
pub use self::windows::{Interest, WindowGrid, WindowRun};

#[cfg(test)]
mod tests;
