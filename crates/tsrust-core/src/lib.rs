//! What every tsrust algorithm shares: collections of series, the choice of instruction set,
//! threads that can be cancelled, memory checks and reproducible random numbers.
//!
//! ```
//! use tsrust_core::{CollectionBuf, Error, Job};
//!
//! let series = CollectionBuf::from_series(1, [&[1.0, 2.0, 3.0][..], &[4.0, 5.0][..]])?;
//! let sums = Job::new(2).map(series.view().iter(), || (), |(), one| {
//!     Ok::<_, Error>(one.channel(0).iter().sum::<f64>())
//! })?;
//! assert_eq!(sums, [6.0, 9.0]);
//! # Ok::<(), Error>(())
//! ```

mod collection;
mod error;
mod job;
pub mod lanes;
pub mod memory;
pub mod moments;
mod pace;
mod pool;
mod random;
pub mod reduce;
mod series;
pub mod signal;
pub mod simd;
pub mod sort;

pub use collection::{Collection, CollectionBuf};
pub use error::Error;
pub use job::{Job, Watcher};
pub use pace::Pace;
pub use random::Rng;
pub use series::Series;
