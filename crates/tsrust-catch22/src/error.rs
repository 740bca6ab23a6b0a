//! What can go wrong.

/// Bad input, or a job that could not finish.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the fields")]
pub enum Error {
    #[error("{0}")]
    Core(#[from] tsrust_core::Error),
    #[error("{name:?} is not a catch22 feature; use a long name, or one of {short_names}")]
    UnknownFeature { name: String, short_names: String },
    #[error("features is empty: name at least one")]
    NoFeatures,
    #[error("the table has room for {found} values, not {expected}")]
    WrongTableSize { expected: usize, found: usize },
    #[error("catch22 takes series of up to {limit} points, not {n_timepoints}")]
    TooLong { n_timepoints: usize, limit: usize },
}
