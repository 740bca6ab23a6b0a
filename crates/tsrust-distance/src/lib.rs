//! Elastic distances, exact neighbour search and the global alignment kernel.
//!
//! | For | Use |
//! |---|---|
//! | the choice of distance | [`Metric`], in a [`Warping`] |
//! | one distance, or its path | [`pair`] |
//! | a matrix of distances | [`distance_matrix`] |
//! | nearest neighbours, and the best window for them | [`search`] |
//! | a pattern in a long series | [`find`] |
//! | the average of series | [`averages`] |
//! | the global alignment kernel | [`gak`] |
//!
//! Matrices and searches put one series in each vector lane ([`batch`], [`lanes`]). All the kernels
//! take their cells from [`metric`], and so give the same bits for the same pair.
//!
//! ```
//! use tsrust_core::{Job, Series};
//! use tsrust_distance::{Band, Metric, Warping, pair::PairKernel};
//!
//! let (x, y) = (Series::new(&[0.0, 3.0, 0.0, 0.0], 1)?, Series::new(&[0.0, 0.0, 4.0, 0.0], 1)?);
//! let (mut kernel, job, dtw) = (PairKernel::default(), Job::new(1), Warping::default());
//! let unwarped = Warping { band: Band::from_radius(0), ..dtw.clone() };
//! let amerced = Warping { metric: Metric::new("adtw", &[1.5])?, ..dtw.clone() };
//! assert_eq!(kernel.distance(x, y, &dtw, &job)?, 1.0);
//! assert_eq!(kernel.distance(x, y, &amerced, &job)?, 2.0);
//! assert_eq!(kernel.distance(x, y, &unwarped, &job)?, 5.0);
//! # Ok::<(), tsrust_distance::Error>(())
//! ```

mod average;
mod band;
pub mod batch;
pub mod cell;
mod distances;
mod error;
pub mod find;
pub mod gak;
pub mod lanes;
mod matrix;
pub mod metric;
mod narrow;
pub mod pair;
mod scale;
pub mod search;
mod stripes;

pub use average::{Groups, averages};
pub use band::{Band, Diagonals};
pub use distances::distance_matrix;
pub use error::Error;
pub use metric::{Metric, Warping};
