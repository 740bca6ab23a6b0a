//! What can go wrong.

use crate::Feature;

/// Bad input, or a job that could not finish.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the fields")]
pub enum Error {
    #[error("{0}")]
    Core(#[from] tsrust_core::Error),
    #[error(
        "{name:?} is not a catch22 feature; use a long name, or one of {}",
        Feature::CATCH24.map(Feature::short_name).join(", ")
    )]
    UnknownFeature { name: String },
}
