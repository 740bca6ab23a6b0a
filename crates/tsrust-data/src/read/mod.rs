//! Files with one series on each line (`.ts`, ARFF and delimited text), and long tables.
//!
//! The format is told from the content, since archive files often have no extension.

mod arff;
mod cases;
mod delimited;
mod numbers;
mod table;
mod text;
mod ts;

use std::collections::HashMap;
use std::hash::Hash;

use tsrust_core::memory::Bytes;
use tsrust_core::{CollectionBuf, Job};

use crate::Error;
pub use numbers::Decimal;
pub use table::{TableStart, TextColumn, read_columns};

/// The content of a file.
#[derive(Debug, Clone, PartialEq)]
pub struct Dataset {
    /// The series, with NaN for missing values.
    pub series: CollectionBuf,
    /// What there is to predict.
    pub targets: Targets,
}

/// The label or number that goes with each case.
#[derive(Debug, Clone, PartialEq)]
pub enum Targets {
    /// The file has series only.
    None,
    /// Class labels.
    Classes {
        /// The distinct labels as they are spelled, in order of appearance.
        names: Vec<String>,
        /// Each case's position in `names`.
        codes: Vec<usize>,
    },
    /// Regression targets.
    Numbers(Vec<f64>),
}

/// Answers for delimited text that can be read in two ways. `None` leaves it to the content.
#[derive(Debug, Clone, Copy, Default)]
pub struct ReadOptions {
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether the first row of numbers names the columns.
    pub header: Option<bool>,
}

/// Parses a whole file. It is UTF-8, though comments may hold any bytes.
///
/// # Errors
/// [`Error::AtLine`] for the first line that is damaged or ambiguous, or [`Error::NoCases`].
pub fn read(file: &[u8], options: ReadOptions, job: &Job<'_>) -> Result<Dataset, Error> {
    let lines = text::lines(file);
    let has_any =
        |tags: &[&str]| lines.clone().any(|line| tags.iter().any(|tag| line.has_tag(tag)));
    if has_any(&["@attribute"]) {
        arff::read(lines, job)
    } else if has_any(&["@data", "@problemName", "@relation"]) {
        ts::read(lines, job)
    } else {
        delimited::read(text::rows(file), options, job)
    }
}

/// As `memory::reserve`, for one more entry of a map.
fn reserve_entry<K: Eq + Hash, V>(map: &mut HashMap<K, V>) -> Result<(), tsrust_core::Error> {
    map.try_reserve(1).map_err(|_| tsrust_core::Error::TooLarge {
        what: "the distinct labels".into(),
        needed: Bytes::of::<(K, V)>(&[2, map.len()]),
    })
}
