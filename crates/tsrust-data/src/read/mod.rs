//! Files with one series on each line (`.ts`, ARFF and delimited text), and long tables.
//!
//! The format is told from the content, since archive files often have no extension.

mod arff;
mod cases;
mod delimited;
mod find_label;
mod layout;
mod numbers;
mod table;
mod text;
mod ts;

use std::collections::HashMap;
use std::hash::Hash;

use tsrust_core::memory::{self, Bytes};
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
        /// The distinct labels as they are spelled, in order of appearance. An empty one stands
        /// for a class that is not known.
        names: Vec<String>,
        /// Each case's position in `names`.
        codes: Vec<usize>,
    },
    /// Regression targets.
    Numbers(Vec<f64>),
}

/// Which column of delimited text or ARFF holds the label.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Label<'a> {
    /// The one that its name or its content points to.
    #[default]
    Auto,
    /// There is none.
    None,
    /// The one with this name, in any letter case.
    Name(&'a str),
    /// The one at this position, from 0; or from the end, if it is negative.
    Position(isize),
}

/// Answers for delimited text that can be read in two ways. `None` leaves it to the content.
#[derive(Debug, Clone, Copy, Default)]
pub struct ReadOptions<'a> {
    /// Where the label is.
    pub label: Label<'a>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether the first row of numbers names the columns.
    pub header: Option<bool>,
}

/// Parses a whole file. It is UTF-8, though comments may hold any bytes.
///
/// # Errors
/// [`Error::AtLine`] for the first line that is damaged or ambiguous, or [`Error::NoCases`].
pub fn read(file: &[u8], options: ReadOptions<'_>, job: &Job<'_>) -> Result<Dataset, Error> {
    let lines = text::lines(file);
    let has_any =
        |tags: &[&str]| lines.clone().any(|line| tags.iter().any(|tag| line.has_tag(tag)));
    if has_any(&["@attribute"]) {
        arff::read(lines, options.label, job)
    } else if has_any(&["@data", "@problemName", "@relation"]) {
        let dataset = ts::read(lines, job)?;
        match options.label {
            Label::Auto => Ok(dataset),
            Label::None => Ok(Dataset { targets: Targets::None, ..dataset }),
            Label::Name(_) | Label::Position(_) => Err(Error::NoColumns),
        }
    } else {
        delimited::read(text::rows(file), options, job)
    }
}

/// As `Vec::push`, with an error if memory runs out.
#[inline]
fn push<T>(items: &mut Vec<T>, item: T) -> Result<(), tsrust_core::Error> {
    memory::reserve(items, 1)?;
    items.push(item);
    Ok(())
}

/// As `memory::reserve`, for one more entry of a map.
fn reserve_entry<K: Eq + Hash, V>(map: &mut HashMap<K, V>) -> Result<(), tsrust_core::Error> {
    map.try_reserve(1).map_err(|_| tsrust_core::Error::TooLarge {
        what: "the distinct labels".into(),
        needed: Bytes::of::<(K, V)>(&[2, map.len()]),
    })
}
