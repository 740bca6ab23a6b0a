//! Collecting the rows of any format into a [`Dataset`], with the checks that all formats share.

use std::collections::{HashMap, HashSet};

use tsrust_core::memory::Bytes;
use tsrust_core::{CollectionBuf, Job};

use super::numbers::Notation;
use super::text::Line;
use super::{Dataset, Targets};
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

    /// Makes a case of each line: `read_row` adds its channels and its target.
    pub fn read<'a>(
        mut self,
        lines: impl Iterator<Item = Line<'a>>,
        job: &Job<'_>,
        mut read_row: impl FnMut(&mut Self, &'a str) -> Result<(), Fault>,
    ) -> Result<Dataset, Error> {
        for line in lines {
            job.checkpoint()?;
            self.reserve(line.bytes.len())?;
            line.parse(|text| read_row(&mut self, text).and_then(|()| self.end_case()))?;
        }
        self.finish()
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

    pub fn add_channel(&mut self, text: &str, notation: Notation) -> Result<(), Fault> {
        notation.extend(&mut self.values, text)?;
        self.end_channel()
    }

    /// Drops the last time points of the row if every channel lacks them, unless that is all.
    pub fn drop_padding(&mut self) {
        let Row { start, n_channels, n_timepoints } = self.row;
        let channels = self.values[start..].chunks_exact(n_timepoints);
        let last_known = channels.filter_map(|channel| channel.iter().rposition(|v| !v.is_nan()));
        let length = last_known.max().map_or(n_timepoints, |last| last + 1);
        for channel in 1..n_channels {
            let from = start + channel * n_timepoints;
            self.values.copy_within(from..from + length, start + channel * length);
        }
        self.values.truncate(start + n_channels * length);
        self.row.n_timepoints = length;
    }

    pub fn add_label(&mut self, label: &str) -> Result<(), Fault> {
        let code = match self.classes.get(label) {
            Some(&code) => code,
            None if label.is_empty() => return Err(Fault::NoLabel),
            None if !self.is_declared(label) => {
                return Err(Fault::UndeclaredLabel { label: excerpt(label) });
            }
            None => {
                self.classes.insert(label.to_owned(), self.classes.len());
                self.classes.len() - 1
            }
        };
        self.codes.push(code);
        Ok(())
    }

    pub fn add_target(&mut self, text: &str) -> Result<(), Fault> {
        self.numbers.push(Notation::STRICT.number(text)?);
        Ok(())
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
        self.ends.push(self.values.len() / n_channels);
        self.row = Row { start: self.values.len(), ..Row::default() };
        Ok(())
    }

    /// A line holds no more values than bytes, so after this its values cannot fail to fit.
    fn reserve(&mut self, line_length: usize) -> Result<(), tsrust_core::Error> {
        self.values.try_reserve(line_length + 1).map_err(|_| tsrust_core::Error::TooLarge {
            what: "reading the series".into(),
            needed: Bytes::of::<f64>(&[2, self.values.len() + line_length]),
        })
    }

    fn finish(mut self) -> Result<Dataset, Error> {
        let n_channels = self.n_channels.ok_or(Error::NoCases)?;
        let targets = if !self.codes.is_empty() {
            let mut names = vec![String::new(); self.classes.len()];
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
