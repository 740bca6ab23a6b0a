//! Reading, writing and preprocessing collections of series.
//!
//! ```
//! use tsrust_core::Job;
//! use tsrust_data::{ReadOptions, Transform, read};
//!
//! let job = Job::new(1);
//! let file = read(b"up,1,?,5\ndown,4,2\n", ReadOptions::default(), &job)?;
//! let series = file.series.view();
//! assert!(series.lengths().eq([3, 2]));
//!
//! let mut filled = vec![0.0; series.values().len()];
//! Transform::FillGaps.apply(series, &mut filled, &job)?;
//! assert_eq!(filled, [1.0, 3.0, 5.0, 4.0, 2.0]);
//! # Ok::<(), tsrust_data::Error>(())
//! ```

mod error;
mod read;
mod scale;
mod transform;
mod write;

pub use error::{Error, Fault};
pub use read::{
    Dataset, Decimal, Label, ReadOptions, TableStart, Targets, TextColumn, read, read_columns,
};
pub use scale::{Rounding, Scaling, channel_extremes, channel_moments};
pub use transform::Transform;
pub use write::write_ts_rows;
