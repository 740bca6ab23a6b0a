//! Collecting the rows of any format into a [`Dataset`], with the checks that all formats share.

use std::collections::{HashMap, HashSet};

use tsrust_core::{CollectionBuf, Job, memory};

use super::numbers::Notation;
use super::text::Line;
use super::{Dataset, Targets, push};
use crate::error::excerpt;
use crate::{Error, Fault};

/// The cases read so far, and the one in progress.
#[derive(Default)]
pub struct Cases {
    pub values: Vec<f64>,
    /// Where each finished case ends, in time points.
    ends: Vec<usize>,
    n_channels: Option<usize>,
    row: Row,
    declared: HashSet<String>,
    classes: HashMap<String, usize>,
    codes: Vec<usize>,
    numbers: Vec<f64>,
}

/// The shape of the case in progress, and where its values start.
#[derive(Default, Clone, Copy)]
pub struct Row {
    start: usize,
    pub n_channels: usize,
    pub n_timepoints: usize,
}

impl Cases {
    /// Cases whose labels must be among `declared`, unless there are none.
    pub fn with_labels(declared: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let declared = declared.into_iter().map(|label| loosely(label.as_ref())).collect();
        Self { declared, ..Self::default() }
    }

    /// Makes a case of a line: `read_row` adds its channels and its target.
    pub fn read_line<'a>(
        &mut self,
        line: Line<'a>,
        job: &Job<'_>,
        read_row: impl FnOnce(&mut Self, &'a str) -> Result<(), Fault>,
    ) -> Result<(), Error> {
        job.checkpoint()?;
        line.parse(|text| read_row(self, text).and_then(|()| self.end_case()))
    }

    pub fn row(&self) -> Row {
        self.row
    }

    /// Closes the channel whose values have just been appended.
    pub fn end_channel(&mut self) -> Result<(), Fault> {
        let Row { start, n_channels, n_timepoints } = self.row;
        let found = self.values.len() - start - n_channels * n_timepoints;
        if n_channels > 0 && found != n_timepoints {
            return Err(Fault::UnevenChannels {
                channel: n_channels,
                found,
                expected: n_timepoints,
            });
        }
        self.row = Row { start, n_channels: n_channels + 1, n_timepoints: found };
        Ok(())
    }

    /// Adds a channel whose values are in these pieces of text.
    pub fn add_channel<'a>(
        &mut self,
        pieces: impl IntoIterator<Item = &'a str>,
        notation: Notation,
    ) -> Result<(), Fault> {
        pieces.into_iter().try_for_each(|text| notation.extend(&mut self.values, text))?;
        self.end_channel()
    }

    /// Drops the time points that all channels lack at the end of a case, if no others are missing.
    ///
    /// Where series have gaps, a missing last value is one more gap.
    pub fn without_padding(mut self) -> Self {
        let n_channels = self.n_channels.unwrap_or(1);
        let length_of = |case: &[f64]| {
            let channels = case.chunks_exact(case.len() / n_channels);
            let last_known =
                channels.filter_map(|channel| channel.iter().rposition(|v| !v.is_nan()));
            last_known.max().map_or(case.len() / n_channels, |last| last + 1)
        };
        let starts = std::iter::once(&0).chain(&self.ends);
        let cases = starts
            .zip(&self.ends)
            .map(|(start, end)| &self.values[start * n_channels..end * n_channels]);
        let n_padding = self.values.len() - n_channels * cases.map(length_of).sum::<usize>();
        if n_padding == 0 || n_padding < self.values.iter().filter(|value| value.is_nan()).count() {
            return self;
        }
        let (mut start, mut new_end) = (0, 0);
        for end in &mut self.ends {
            new_end += length_of(&self.values[start * n_channels..*end * n_channels]);
            start = std::mem::replace(end, new_end);
        }
        self.values.retain(|value| !value.is_nan());
        self
    }

    pub fn add_label(&mut self, label: &str) -> Result<(), Fault> {
        if label.is_empty() && self.row.n_timepoints > 0 {
            return Err(Fault::NoLabel);
        }
        if !self.classes.contains_key(label) && !self.is_declared(label) {
            return Err(Fault::UndeclaredLabel { label: excerpt(label) });
        }
        self.add_class(label)
    }

    pub fn add_unknown_label(&mut self) -> Result<(), Fault> {
        self.add_class("")
    }

    fn add_class(&mut self, label: &str) -> Result<(), Fault> {
        let code = self.classes.get(label).copied().unwrap_or(self.classes.len());
        if code == self.classes.len() {
            super::reserve_entry(&mut self.classes)?;
            self.classes.insert(label.to_owned(), code);
        }
        Ok(push(&mut self.codes, code)?)
    }

    pub fn add_target(&mut self, text: &str) -> Result<(), Fault> {
        Ok(push(&mut self.numbers, Notation::STRICT.number(text)?)?)
    }

    /// A `.ts` header lists its labels between spaces, so one with spaces is declared in parts.
    fn is_declared(&self, label: &str) -> bool {
        let is_listed = |word| self.declared.contains(&loosely(word));
        self.declared.is_empty() || is_listed(label) || label.split_whitespace().all(is_listed)
    }

    fn end_case(&mut self) -> Result<(), Fault> {
        let Row { n_channels, n_timepoints, .. } = self.row;
        if n_timepoints == 0 {
            return Err(Fault::NoValues);
        }
        let expected = *self.n_channels.get_or_insert(n_channels);
        expect_count("channels", n_channels, Some(expected), "the first row")?;
        push(&mut self.ends, self.values.len() / n_channels)?;
        self.row = Row { start: self.values.len(), ..Row::default() };
        Ok(())
    }

    pub fn finish(mut self) -> Result<Dataset, Error> {
        let n_channels = self.n_channels.ok_or(Error::NoCases)?;
        let targets = if !self.codes.is_empty() {
            let mut names = memory::filled(String::new(), &[self.classes.len()])?;
            for (name, code) in self.classes {
                names[code] = name;
            }
            Targets::Classes { names, codes: self.codes }
        } else if !self.numbers.is_empty() {
            Targets::Numbers(self.numbers)
        } else {
            Targets::None
        };
        self.values.shrink_to_fit();
        memory::reserve(&mut self.ends, 1)?;
        self.ends.insert(0, 0);
        Ok(Dataset {
            series: CollectionBuf::from_parts(self.values, self.ends, n_channels)?,
            targets,
        })
    }
}

/// Headers and rows do not always agree on letter case, or on "1" against "1.0".
fn loosely(label: &str) -> String {
    label.parse::<f64>().map_or_else(|_| label.to_lowercase(), |number| format!("{number:e}"))
}

/// Checks a count against the one that `basis` gives, if it gives one.
pub fn expect_count(
    what: &'static str,
    found: usize,
    expected: Option<usize>,
    basis: &'static str,
) -> Result<(), Fault> {
    match expected {
        Some(expected) if expected != found => {
            Err(Fault::WrongCount { what, found, expected, basis })
        }
        _ => Ok(()),
    }
}
