//! The failures that every algorithm can meet.

use crate::memory::Bytes;

/// Bad input, or a job that could not finish.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the fields")]
pub enum Error {
    #[error("a series needs at least one channel")]
    NoChannels,
    #[error("case {case} is empty: a series needs at least one time point")]
    EmptySeries { case: usize },
    #[error("{n_values} values do not divide into {n_channels} channels of one length")]
    UnevenChannels { n_values: usize, n_channels: usize },
    #[error("the offsets of the cases do not rise from the first value to the last")]
    BadOffsets,
    #[error(
        "case {case}, channel {channel} has {value} at position {position}; \
         fill gaps first, with tsrust.preprocessing.Interpolate"
    )]
    NonFinite { case: usize, channel: usize, position: usize, value: f64 },
    #[error("series with {found} channels cannot be compared with series with {expected}")]
    ChannelMismatch { expected: usize, found: usize },
    #[error("{what} would take {needed}, which does not fit in memory")]
    TooLarge { what: String, needed: Bytes },
    #[error("TSRUST_SIMD must be avx512, avx2, neon or baseline, not {name:?}")]
    UnknownInstructionSet { name: String },
    #[error("the job was cancelled")]
    Cancelled,
}
