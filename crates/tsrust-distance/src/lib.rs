//! Dynamic time warping, exact neighbour search and the global alignment kernel.
//!
//! | For | Use |
//! |---|---|
//! | one DTW distance, or its path | [`pair`] |
//! | a matrix of distances | [`dtw_matrix`] |
//! | nearest neighbours, and the best window for them | [`search`] |
//! | the global alignment kernel | [`gak`] |
//!
//! Matrices and searches put one series in each vector lane ([`batch`], [`lanes`]). All the DTW
//! kernels share [`cell`] and [`scale`], and so give the same bits for the same pair.
//!
//! ```
//! use tsrust_core::{Job, Series};
//! use tsrust_distance::{Band, Warping, pair::PairDtw};
//!
//! let (x, y) = (Series::new(&[0.0, 3.0, 0.0, 0.0], 1)?, Series::new(&[0.0, 0.0, 4.0, 0.0], 1)?);
//! let (mut dtw, job) = (PairDtw::default(), Job::new(1));
//! let unwarped = Warping { band: Band::from_radius(0), independent: false };
//! assert_eq!(dtw.distance(x, y, unwarped, &job)?, 5.0);
//! assert_eq!(dtw.distance(x, y, Warping::default(), &job)?, 1.0);
//! # Ok::<(), tsrust_distance::Error>(())
//! ```

mod band;
pub mod batch;
pub mod cell;
mod distances;
mod error;
pub mod gak;
pub mod lanes;
mod matrix;
mod narrow;
pub mod pair;
pub mod scale;
pub mod search;
mod stripes;

pub use band::{Band, Diagonals, Warping};
pub use distances::dtw_matrix;
pub use error::Error;
