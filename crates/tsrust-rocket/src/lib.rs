//! Random convolutions of time series: MiniRocket, MultiRocket and Hydra.
//!
//! Each method slides kernels of nine weights over a series, at several dilations, and pools their
//! outputs into features. All three read the series through the same taps. A vector holds time
//! points or kernels of one series, so a single series runs as fast as a batch, and gets the same
//! bits in any batch and on any instruction set.
//!
//! ```
//! use tsrust_core::{CollectionBuf, Job};
//! use tsrust_rocket::{Method, Transform, write_features};
//!
//! let wave = |step: f64| (0..50).map(|t| (step * f64::from(t)).sin()).collect::<Vec<_>>();
//! let (series, job) = (CollectionBuf::from_series(1, [wave(0.2), wave(0.7)])?, Job::new(1));
//! let transform = Transform::fit(Method::MiniRocket, 840, 1, series.view(), 0, &job)?;
//! let mut table = vec![0.0; 2 * transform.n_features()];
//! write_features(&[&transform], series.view(), &mut table, &job)?;
//! assert!(table.iter().all(|share| (0.0..=1.0).contains(share)));
//! # Ok::<(), tsrust_rocket::Error>(())
//! ```

mod bank;
mod biases;
mod error;
mod hydra;
mod kernels;
mod linear;
mod minirocket;
mod multirocket;
mod scaler;
mod select;
mod signal;
mod square;
mod tile;
mod transform;
mod units;

pub use error::Error;
pub use kernels::Kernels;
pub use linear::write_scores;
pub use scaler::Scaler;
pub use transform::{Method, Transform, write_features};
pub use units::Unit;
