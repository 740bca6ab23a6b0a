//! What can go wrong.

/// Bad input, or a job that could not finish.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the fields")]
pub enum Error {
    #[error("{0}")]
    Core(#[from] tsrust_core::Error),
    #[error("there is no {kind} called {name:?}")]
    UnknownName { kind: &'static str, name: String },
    #[error("the number of {what} must be from 1 to {}, not {found}", u32::MAX - 1)]
    BadCount { what: &'static str, found: usize },
    #[error("expected {expected} {what}, but found {found}")]
    CountMismatch { what: &'static str, expected: usize, found: usize },
    #[error("case {case} has a class out of range, or a target that is not finite")]
    BadTarget { case: usize },
    #[error("weights must be finite, none negative and not all zero")]
    BadWeights,
    #[error("the least share of the weight in a leaf must be from 0 to 0.5, not {share}")]
    BadLeafShare { share: f64 },
    #[error("case {case} has {value} in column {column}, which this tree cannot use")]
    BadFeature { case: usize, column: usize, value: f64 },
    #[error(
        "the series reach {largest:e}, and sums over intervals would overflow above a scale of \
         {limit:e}; divide the data by a constant"
    )]
    ScaleTooLarge { largest: f64, limit: f64 },
    #[error(
        "series may have at most {} points, not {n_timepoints}",
        tsrust_catch22::Extractor::LONGEST
    )]
    TooLong { n_timepoints: usize },
    #[error("an interval is empty, or lies outside the series")]
    BadInterval,
    #[error("the stored {what} are inconsistent")]
    Damaged { what: &'static str },
}

/// Counts are stored in 32 bits, with the largest value kept as a marker.
pub(crate) fn check_count(what: &'static str, found: usize) -> Result<(), Error> {
    let fits = (1..u32::MAX as usize).contains(&found);
    if fits { Ok(()) } else { Err(Error::BadCount { what, found }) }
}

pub(crate) fn check_match(what: &'static str, expected: usize, found: usize) -> Result<(), Error> {
    if expected == found { Ok(()) } else { Err(Error::CountMismatch { what, expected, found }) }
}
