//! The places where a pattern occurs in a long series, under DTW.
//!
//! Each time point ends at most one *candidate*: the best match that ends there. The result takes
//! the candidates nearest first, and skips any that overlaps one already taken. Candidates are
//! exact wherever the series is cut up, so the result does not depend on the threads.
//!
//! ```
//! use tsrust_core::{Job, Series};
//! use tsrust_distance::find::{Form, Match, Search, choose};
//!
//! let query = Series::new(&[3.0, 4.0, 1.0], 1)?;
//! let series = Series::new(&[0.0, 1.0, 3.0, 4.0, 4.0, 2.0, 0.0], 1)?;
//! let search = Search { query, series, form: Form::AnyLength, k: 1, max_distance: f64::INFINITY };
//! let mut candidates = search.candidates(0..7, &Job::new(1))?;
//! assert_eq!(choose(&mut candidates, 1)?, [Match { start: 2, end: 6, distance: 1.0 }]);
//! # Ok::<(), tsrust_distance::Error>(())
//! ```

mod any_length;
mod matches;
mod query_length;
mod screen;
mod stretch;
mod z_scores;

use std::ops::Range;

use tsrust_core::{Job, Series};

use self::matches::Shortlist;
pub use self::matches::{Match, choose};
use crate::{Band, Error};

/// Which stretches of the series may match.
#[derive(Debug, Clone, Copy)]
pub enum Form {
    /// All of them, with no band.
    AnyLength,
    /// Those as long as the query.
    QueryLength {
        /// How far a path may stray from the diagonal.
        band: Band,
        /// Whether each channel of the query and of each stretch is z-scored.
        standardize: bool,
    },
}

/// What to look for, and where.
#[derive(Debug, Clone, Copy)]
pub struct Search<'a> {
    /// The pattern.
    pub query: Series<'a>,
    /// The long series.
    pub series: Series<'a>,
    /// Which stretches may match.
    pub form: Form,
    /// The most matches that are wanted.
    pub k: usize,
    /// The largest distance of a match.
    pub max_distance: f64,
}

impl Search<'_> {
    /// The candidates of one share of the time points that may be in the result. Give [`choose`]
    /// those of shares that cover the series. Progress is counted in time points.
    ///
    /// # Errors
    /// If the channel counts differ, the form needs a longer series, memory runs out, or the job is
    /// cancelled.
    pub fn candidates(&self, share: Range<usize>, job: &Job<'_>) -> Result<Vec<Match>, Error> {
        let &Self { query, series, .. } = self;
        Error::check_channels(query.n_channels(), series.n_channels())?;
        let shortlist = Shortlist::new(self.k, self.max_distance);
        match self.form {
            Form::AnyLength => any_length::search(query, series, share, &shortlist, job)?,
            Form::QueryLength { band, standardize } => {
                query_length::Pattern::new(query, series, band, standardize, job)?
                    .search(share, &shortlist, job)?;
            }
        }
        Ok(shortlist.into_candidates())
    }
}
