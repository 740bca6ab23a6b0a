//! Random interval forests: TSF (Deng et al., 2013), CIF (Middlehurst et al., 2020) and DrCIF
//! (Middlehurst et al., 2021), as one engine.
//!
//! Each series is seen through one or more [`View`]s. A [`Scheme`] draws a [`Plan`] for every
//! tree: random [`Interval`]s of each view, and the [`Attribute`]s to measure on them. Fitting
//! measures all of a plan's columns and grows a [`Tree`] on them. Prediction measures a column
//! only for the cases that reach a node which asks for it.
//!
//! ```
//! use tsrust_core::{CollectionBuf, Job};
//! use tsrust_forest::{Attribute, Draws, Layout, Scheme, Splitter, Targets, Training, View};
//!
//! let ramp = |slope: f64| (0..20).map(|t| slope * f64::from(t)).collect::<Vec<_>>();
//! let train = CollectionBuf::from_series(1, [1.0, 2.0, -1.0, -2.0].map(ramp))?;
//! let layout = Layout::new(1, 20, vec![View::Base], false)?;
//! let draws = vec![Draws { n_intervals: 4, min_length: 3, max_length: 20 }];
//! let pool = vec![Attribute::Mean, Attribute::Std, Attribute::Slope];
//! let training = Training {
//!     scheme: &Scheme::new(layout, draws, pool, 3, 42)?,
//!     targets: &Targets::classes(vec![0, 0, 1, 1], 2)?,
//!     splitter: Splitter::Midpoints,
//!     time_limit: None,
//!     out_of_bag: false,
//! };
//! let job = Job::new(2);
//! let (forest, _) = training.fit(train.view(), 0..50, &job)?;
//!
//! let test = CollectionBuf::from_series(1, [ramp(-1.5)])?;
//! let mut probabilities = [0.0; 2];
//! forest.predict(test.view(), &mut probabilities, &job)?;
//! assert_eq!(probabilities, [0.0, 1.0]);
//! # Ok::<(), tsrust_forest::Error>(())
//! ```

mod attribute;
mod error;
mod forest;
pub mod importance;
mod plan;
mod scheme;
mod tables;
mod training;
mod tree;
mod view;
mod workspace;

pub use attribute::Attribute;
pub use error::Error;
pub use forest::Forest;
pub use plan::{Interval, IntervalSet, Plan};
pub use scheme::{Draws, Scheme};
pub use tables::{PlanTables, TreeTables};
pub use training::{Training, Vote};
pub use tree::{Splitter, Targets, Tree};
pub use view::{Layout, View};
