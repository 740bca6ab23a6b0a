//! What can be wrong with a file, or with the input of a transform.

/// A file that cannot be read, or series that cannot be transformed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the fields")]
pub enum Error {
    #[error("{0}")]
    Core(#[from] tsrust_core::Error),
    #[error("line {line}: {fault}")]
    AtLine { line: usize, fault: Fault },
    #[error("{fault}")]
    InCell { row: usize, fault: Fault },
    #[error("a .ts file has no columns; its header says where the labels are, so pass no label")]
    NoColumns,
    #[error("there are no rows of numbers")]
    NoCases,
    #[error("case {case}, channel {channel} has no values to interpolate between")]
    NothingKnown { case: usize, channel: usize },
    #[error("case {case} has length {length}, but differences of order {order} need longer series")]
    TooShort { case: usize, length: usize, order: usize },
    #[error("the result for case {case} exceeds 1.8e308, the largest float64; scale the data down")]
    Overflow { case: usize },
    #[error("expected {expected} {what}, but found {found}")]
    WrongSize { what: &'static str, expected: usize, found: usize },
}

/// What is wrong with one line of a file.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the fields")]
pub enum Fault {
    #[error("{0}")]
    Core(#[from] tsrust_core::Error),
    #[error("this is not UTF-8 text; save the file as UTF-8")]
    NotUtf8,
    #[error("there is a NUL byte, which text does not have")]
    Nul,
    #[error("{text:?} is not a number")]
    NotANumber { text: String },
    #[error("{text:?} is infinite, or too large for float64")]
    Infinite { text: String },
    #[error(
        "the mark in {text:?} could be a decimal mark or separate thousands; \
         pass decimal=\".\" or decimal=\",\", and save numbers without thousands separators"
    )]
    AmbiguousMark { text: String },
    #[error(
        "{text:?} is not a number with the decimal mark {mark:?}; \
         use one mark throughout, and no thousands separators"
    )]
    WrongMark { text: String, mark: char },
    #[error("a quote is not closed on this line, or text follows it")]
    BadQuote,
    #[error(
        "the row has more fields than the header; put a value that holds {separator:?} in quotes, \
         or pass header=False if the file has no header"
    )]
    TooManyFields { separator: char },
    #[error("the row has no label")]
    NoLabel,
    #[error("the label {label:?} is not among those that the header declares")]
    UndeclaredLabel { label: String },
    #[error("the row has no values, or another separator than the rest")]
    NoValues,
    #[error("the row has {found} {what}, but {expected} were expected from {basis}")]
    WrongCount { what: &'static str, found: usize, expected: usize, basis: &'static str },
    #[error("channel {channel} has {found} values, but channel 0 has {expected}")]
    UnevenChannels { channel: usize, found: usize, expected: usize },
    #[error("{tag} must be followed by {expected}, not {text:?}")]
    BadTag { tag: String, expected: &'static str, text: String },
    #[error("the header has not ended with @data")]
    NoDataTag,
    #[error("expected (timestamp,value) at {text:?}, with a number or a date like 2024-01-31")]
    BadPair { text: String },
    #[error("the timestamp {text:?} is not later than the one before it; sort the values by time")]
    TimeGoesBack { text: String },
    #[error(
        "the timestamps are not evenly spaced; save the values as a long table, and read it with \
         from_table(..., sampling=\"grid\")"
    )]
    UnevenTimestamps,
    #[error("channel {channel} has other timestamps than channel 0")]
    OtherTimestamps { channel: usize },
    #[error(
        "the attributes must be numeric ones, or a single relational one, \
         with at most one label, and perhaps an id first"
    )]
    UnsupportedAttributes,
    #[error("a sparse row must be like {{0 1.5, 7 up}}, with the positions of attributes")]
    BadSparseRow,
    #[error("there is no column {wanted} to be the label")]
    NoSuchColumn { wanted: String },
    #[error(
        "no one column is clearly the label; pass its name or position, as in label=0 or \
         label=-1, or label=None if there is none"
    )]
    NoLabelColumn,
    #[error(
        "the column {name:?} is neither the label nor named like the time points; say which \
         column is the label, as in label=0, or remove it"
    )]
    StrayColumn { name: String },
    #[error(
        "column {column} (counted from 0) is a clock, so the rows are time points and not series; \
         use read_logs, or from_table if each recording has one label"
    )]
    Clock { column: usize },
    #[error(
        "the columns are named like channels, not time points; use read_logs or from_table for a \
         sensor log, or pass the label's name or position if each row is a series"
    )]
    MaybeChannels,
    #[error("this could be a header or a series; pass header=True or header=False")]
    MaybeHeader,
    #[error("{label:?} looks like a note or a total, not a series; delete the line")]
    NotACase { label: String },
}

impl Fault {
    pub(crate) fn at(self, line: usize) -> Error {
        match self {
            Self::Core(error) => error.into(),
            fault => Error::AtLine { line, fault },
        }
    }
}

/// As much of a field as a message should quote.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
