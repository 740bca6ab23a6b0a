//! Weka's ARFF: an attribute for each time point, or a relational one with a row for each channel.

use std::borrow::Cow;

use tsrust_core::Job;

use super::Dataset;
use super::cases::{Cases, expect_count};
use super::numbers::Notation;
use super::text::{Line, Quoting, bad_tag, fields, first_field, read_header};
use crate::{Error, Fault};

enum Kind<'a> {
    Numeric,
    /// Text, with the values that it may take if they are listed.
    Label(Vec<Cow<'a, str>>),
    Relational,
}

/// The outer attributes, and the number of those inside a relational one.
#[derive(Default)]
struct Attributes<'a> {
    outer: Vec<(Cow<'a, str>, Kind<'a>)>,
    n_inner: usize,
    inside: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    None,
    LabelFirst,
    LabelLast,
    NumberFirst,
    NumberLast,
}

struct Layout {
    target: Target,
    relational: bool,
    n_timepoints: usize,
}

pub fn read<'a>(
    mut lines: impl Iterator<Item = Line<'a>>,
    job: &Job<'_>,
) -> Result<Dataset, Error> {
    let mut attributes = Attributes::default();
    let data_line = read_header(&mut lines, |tag, text| attributes.add(tag, text))?;
    let layout = attributes.layout().map_err(|fault| fault.at(data_line))?;
    let declared = attributes.outer.iter().flat_map(|(_, kind)| match kind {
        Kind::Label(values) => values.as_slice(),
        _ => &[],
    });
    // A label that comes first may start with '#', so only ARFF's own comments are skipped.
    let rows = lines.filter(|line| !line.bytes.trim_ascii_start().starts_with(b"%"));
    Cases::with_labels(declared).read(rows, job, |cases, text| layout.read_row(cases, &plain(text)))
}

/// A row without a comment at its end, and with commas if it has tabs in their place.
fn plain(row: &str) -> Cow<'_, str> {
    let bytes = row.as_bytes();
    let unquoted = memchr::memrchr2(b'\'', b'"', bytes).unwrap_or(0);
    let starts_comment = |&at: &usize| at > unquoted && bytes[at - 1].is_ascii_whitespace();
    let end = memchr::memchr_iter(b'%', bytes).find(starts_comment).unwrap_or(row.len());
    let row = row[..end].trim();
    if row.contains(',') { row.into() } else { row.replace('\t', ",").into() }
}

impl<'a> Attributes<'a> {
    fn add(&mut self, tag: &str, text: &'a str) -> Result<(), Fault> {
        self.inside &= tag != "@end";
        if tag != "@attribute" {
            return Ok(());
        }
        let (name, kind) = attribute(text)?;
        match (self.inside, kind) {
            (true, Kind::Numeric) => self.n_inner += 1,
            (true, _) => return Err(Fault::UnsupportedAttributes),
            (false, kind) => {
                self.inside = matches!(kind, Kind::Relational);
                self.outer.push((name, kind));
            }
        }
        Ok(())
    }

    fn layout(&self) -> Result<Layout, Fault> {
        let stem = |name: &str| name.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
        let (target, series) = match self.outer.as_slice() {
            [series @ .., (_, Kind::Label(_))] => (Target::LabelLast, series),
            [(_, Kind::Label(_)), series @ ..] => (Target::LabelFirst, series),
            // After "att149", "att150" is one more time point and "price" is a target.
            [series @ .., (last, Kind::Numeric)]
                if series.last().is_some_and(|(name, _)| stem(name) != stem(last)) =>
            {
                (Target::NumberLast, series)
            }
            [(first, Kind::Numeric), series @ ..]
                if series.first().is_some_and(|(name, _)| stem(name) != stem(first)) =>
            {
                (Target::NumberFirst, series)
            }
            series => (Target::None, series),
        };
        match series {
            [(_, Kind::Relational)] => {
                Ok(Layout { target, relational: true, n_timepoints: self.n_inner })
            }
            [_, ..] if series.iter().all(|(_, kind)| matches!(kind, Kind::Numeric)) => {
                Ok(Layout { target, relational: false, n_timepoints: series.len() })
            }
            _ => Err(Fault::UnsupportedAttributes),
        }
    }
}

/// Reads the `name type` that follows `@attribute`.
fn attribute(text: &str) -> Result<(Cow<'_, str>, Kind<'_>), Fault> {
    let gap = text.chars().rfind(|c| c.is_ascii_whitespace()).unwrap_or(' ');
    let (name, kind) = match text.split_once('{') {
        Some((name, values)) if values.contains('}') => {
            let values = values.rsplit_once('}').map_or(values, |(values, _)| values);
            return Ok((name.trim().into(), Kind::Label(fields(values, b',', Quoting::Arff)?)));
        }
        _ => text.rsplit_once(gap).unwrap_or((text, "")),
    };
    let is = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(kind));
    let kind = if is(&["numeric", "real", "integer"]) {
        Kind::Numeric
    } else if is(&["relational"]) {
        Kind::Relational
    } else if is(&["string"]) {
        Kind::Label(Vec::new())
    } else {
        return Err(bad_tag("@attribute", "a name and numeric, relational, string or {...}", text));
    };
    Ok((name.trim().trim_matches(['\'', '"']).into(), kind))
}

impl Layout {
    fn read_row(&self, cases: &mut Cases, text: &str) -> Result<(), Fault> {
        if text.starts_with('{') {
            return Err(Fault::SparseRow);
        }
        let (series, target) = match self.target {
            Target::None => (text, Cow::from("")),
            Target::LabelFirst | Target::NumberFirst => {
                let (label, series) = first_field(text, b',', Quoting::Arff)?;
                (series.ok_or(Fault::NoValues)?, label)
            }
            Target::LabelLast | Target::NumberLast => self.split_off_last(text)?,
        };
        if self.relational {
            let channels = only_field(series)?;
            channels.lines().try_for_each(|values| cases.add_channel(values, Notation::STRICT))?;
        } else {
            cases.add_channel(series, Notation::STRICT)?;
        }
        let found = cases.row().n_timepoints;
        if found == 0 {
            return Err(Fault::NoValues);
        }
        expect_count("time points", found, Some(self.n_timepoints), "the attributes")?;
        cases.drop_padding();
        match self.target {
            Target::None => Ok(()),
            Target::NumberFirst | Target::NumberLast => cases.add_target(&target),
            Target::LabelFirst | Target::LabelLast => cases.add_label(&target),
        }
    }

    /// Splits before the last field, which may be in quotes and hold commas.
    fn split_off_last<'a>(&self, text: &'a str) -> Result<(&'a str, Cow<'a, str>), Fault> {
        let next_quote = |from: usize| {
            memchr::memchr2(b'\'', b'"', &text.as_bytes()[from..]).map(|at| from + at)
        };
        // A relational value has two quotes of its own, and only numbers between them.
        let series_end = match self.relational {
            true => next_quote(0).and_then(|at| next_quote(at + 1)).ok_or(Fault::BadQuote)? + 1,
            false => 0,
        };
        let before_label = &text[..next_quote(series_end).unwrap_or(text.len())];
        let comma = before_label.rfind(',').filter(|&at| at >= series_end).ok_or(Fault::NoLabel)?;
        Ok((&text[..comma], only_field(&text[comma + 1..])?))
    }
}

fn only_field(text: &str) -> Result<Cow<'_, str>, Fault> {
    match first_field(text, b',', Quoting::Arff)? {
        (field, None) => Ok(field),
        (_, Some(_)) => Err(Fault::BadQuote),
    }
}
