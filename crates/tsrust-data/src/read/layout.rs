//! Which fields of a row are the series and which is its label, in ARFF and delimited text.

use std::borrow::Cow;

use super::Label;
use super::numbers::Notation;
use super::text::{first_field, last_field};
use crate::Fault;
use crate::error::excerpt;

const LABEL_NAMES: [&str; 5] = ["label", "labels", "class", "target", "classlabel"];
const ROW_NAMES: [&str; 4] = ["", "id", "index", "unnamed: 0"];
const CLOCK_NAMES: [&str; 6] = ["t", "time", "timestamp", "seconds", "date", "datetime"];

/// Where the label is. Rows may differ in length, so the last field has no one position.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Place {
    Nowhere,
    At(usize),
    Last,
}

impl Place {
    /// The place of a column, in rows of `width` fields.
    pub fn of(column: usize, width: usize) -> Self {
        if column + 1 == width && column > 0 { Self::Last } else { Self::At(column) }
    }

    pub fn column(self, width: usize) -> Option<usize> {
        match self {
            Self::Nowhere => None,
            Self::At(column) => Some(column),
            Self::Last => width.checked_sub(1),
        }
    }

    /// The place that the caller chose or a column's name gives away, if any.
    pub fn told(
        label: Label<'_>,
        names: &[Cow<'_, str>],
        width: usize,
    ) -> Result<Option<Self>, Fault> {
        let (column, wanted) = match label {
            Label::None => return Ok(Some(Self::Nowhere)),
            Label::Auto => {
                let column = names.iter().position(|name| is_label_name(name));
                return Ok(column.map(|column| Self::of(column, width)));
            }
            Label::Name(wanted) => {
                let loosely =
                    || names.iter().position(|name| name.to_lowercase() == wanted.to_lowercase());
                (
                    names.iter().position(|name| name == wanted).or_else(loosely),
                    format!("{wanted:?}"),
                )
            }
            Label::Position(at) => {
                let column = (if at < 0 { width } else { 0 }).checked_add_signed(at);
                (column.filter(|&column| column < width), at.to_string())
            }
        };
        column.map(|column| Some(Self::of(column, width))).ok_or(Fault::NoSuchColumn { wanted })
    }
}

/// A row's name or number, if it has one, comes first. All other fields but the label are values.
#[derive(Clone, Copy)]
pub struct Layout {
    pub has_row_names: bool,
    pub label: Place,
}

/// The fields of a row. The values `before` and `after` the label still have their separators.
#[derive(Default)]
pub struct Parts<'a> {
    pub before: Option<&'a str>,
    pub label: Cow<'a, str>,
    pub after: Option<&'a str>,
}

impl Layout {
    pub fn split(self, row: &str, notation: Notation) -> Result<Parts<'_>, Fault> {
        let Notation { separator, quoting, .. } = notation;
        let skip = |text, count| {
            (0..count).try_fold(text, |text, _| {
                first_field(text, separator, quoting)?.1.ok_or(Fault::NoLabel)
            })
        };
        let text = skip(row, self.has_row_names.into())?;
        let rest = match self.label {
            Place::Nowhere => return Ok(Parts { after: Some(text), ..Parts::default() }),
            Place::At(column) => skip(text, column - usize::from(self.has_row_names))?,
            Place::Last => last_field(text, separator, quoting)?,
        };
        let before =
            (text.len() - rest.len()).checked_sub(1).map(|end| text[..end].trim_end_matches(' '));
        let (label, after) = first_field(rest, separator, quoting)?;
        Ok(Parts { before, label, after })
    }

    /// The columns of a numbered series in order of time, unless that is how the rows have them.
    ///
    /// A table may have notes beside "t1", "t2" and so on, or have had its names sorted as text.
    pub fn picked_columns(self, names: &[Cow<'_, str>]) -> Option<Vec<usize>> {
        let start = usize::from(self.has_row_names);
        let others = (start..names.len()).filter(|&at| self.label.column(names.len()) != Some(at));
        let mut columns: Vec<usize> = others.clone().filter(|&at| has_digit(&names[at])).collect();
        let stem = |at: usize| names[at].trim_end_matches(|c: char| c.is_ascii_digit());
        let first = stem(*columns.first().filter(|_| are_numbered(names))?);
        // "lag3" and "t-3" count backwards, and bare numbers may be wavenumbers.
        let counts_forwards =
            !(first.is_empty() || first.ends_with('-') || first.to_lowercase().contains("lag"));
        if counts_forwards && columns.iter().all(|&at| stem(at) == first) {
            columns.sort_by_key(|&at| names[at][first.len()..].parse::<u64>().ok());
        }
        (!columns.iter().copied().eq(others)).then_some(columns)
    }

    /// Refuses columns whose names show that they are not the time points of one series.
    pub fn check_names(self, names: &[Cow<'_, str>]) -> Result<(), Fault> {
        let is_value = |&(at, name): &(usize, &Cow<'_, str>)| {
            !(name.is_empty() || self.label.column(names.len()) == Some(at))
        };
        let mut values = names.iter().enumerate().skip(self.has_row_names.into()).filter(is_value);
        if are_numbered(names) {
            let stray = values.find(|(_, name)| !has_digit(name));
            stray.map_or(Ok(()), |(_, name)| Err(Fault::StrayColumn { name: excerpt(name) }))
        } else {
            let is_clock = |name: &str| {
                name.split(['_', ' ', '(', '[']).any(|word| is_among(word, &CLOCK_NAMES))
            };
            let clock = values.find(|(_, name)| is_clock(name));
            clock.map_or(Ok(()), |(at, _)| Err(Fault::Clock { column: at }))
        }
    }
}

fn is_among(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(name))
}

pub fn is_label_name(name: &str) -> bool {
    is_among(name, &LABEL_NAMES)
}

pub fn names_rows(name: &str) -> bool {
    is_among(name, &ROW_NAMES)
}

pub fn has_digit(name: &str) -> bool {
    name.bytes().any(|byte| byte.is_ascii_digit())
}

/// Whether most names are like "t7", "2001" or "400nm", as those of time points are.
pub fn are_numbered(names: &[Cow<'_, str>]) -> bool {
    let n_numbered = names.iter().filter(|name| has_digit(name)).count();
    n_numbered > 1 && 2 * n_numbered >= names.len()
}
