//! Weka's ARFF: an attribute for each time point, or a relational one with a row for each channel.

use std::borrow::Cow;

use tsrust_core::{Job, memory};

use super::cases::{Cases, expect_count};
use super::layout::{Layout, Place, are_numbered, has_digit, names_rows};
use super::numbers::Notation;
use super::text::{Line, Quoting, bad_tag, fields, first_field, first_word, read_header, unquote};
use super::{Dataset, Label, Targets, push};
use crate::{Error, Fault};

#[derive(PartialEq)]
enum Kind<'a> {
    Numeric,
    /// Text, with the values that it may take if they are listed.
    Text(Vec<Cow<'a, str>>),
    Relational,
}

/// The outer attributes, and the number of those inside a relational one.
#[derive(Default)]
struct Attributes<'a> {
    names: Vec<Cow<'a, str>>,
    kinds: Vec<Kind<'a>>,
    n_inner: usize,
    inside: bool,
}

pub fn read<'a>(
    mut lines: impl Iterator<Item = Line<'a>>,
    label: Label<'_>,
    job: &Job<'_>,
) -> Result<Dataset, Error> {
    let mut attributes = Attributes::default();
    let data_line = read_header(&mut lines, |tag, text| attributes.add(tag, text))?;
    let (layout, n_values) = attributes.layout(label).map_err(|fault| fault.at(data_line))?;
    let target = layout.label.column(attributes.kinds.len()).map(|at| &attributes.kinds[at]);
    let mut cases = match target {
        Some(Kind::Text(declared)) => Cases::with_labels(declared),
        _ => Cases::default(),
    };
    // A label that comes first may start with '#', so only ARFF's own comments are skipped.
    for line in lines.filter(|line| !line.bytes.trim_ascii_start().starts_with(b"%")) {
        cases.read_line(line, job, |cases, text| {
            let (row, notation) = attributes.plain(without_weight(without_comment(text)))?;
            let parts = layout.split(&row, notation)?;
            let mut values = parts.before.into_iter().chain(parts.after);
            if attributes.n_inner == 0 {
                cases.add_channel(values, notation)?;
            } else if let (channels, None) =
                first_field(values.next().unwrap_or(""), b',', Quoting::Arff)?
                && values.next().is_none()
            {
                let mut channels = channels.lines().map(without_weight);
                channels.try_for_each(|values| cases.add_channel([values], Notation::STRICT))?;
            }
            expect_count(
                "time points",
                cases.row().n_timepoints,
                Some(n_values),
                "the attributes",
            )?;
            match target {
                Some(Kind::Text(_)) if parts.label == "?" => cases.add_unknown_label(),
                Some(Kind::Text(_)) => cases.add_label(&parts.label),
                Some(_) => cases.add_target(&parts.label),
                None => Ok(()),
            }
        })?;
    }
    let mut dataset = cases.without_padding().finish()?;
    let are_unknown = match &dataset.targets {
        Targets::Classes { names, .. } => names == &[""],
        Targets::Numbers(numbers) => numbers.iter().all(|number| number.is_nan()),
        Targets::None => true,
    };
    if are_unknown || label == Label::None {
        dataset.targets = Targets::None;
    }
    Ok(dataset)
}

/// The text before the first `%` that is not in quotes.
fn without_comment(text: &str) -> &str {
    let mut rest = text;
    while let Some(at) = memchr::memchr3(b'%', b'\'', b'"', rest.as_bytes())
        && rest[at..].contains('%')
    {
        rest = match rest.as_bytes()[at] {
            b'%' => return text[..text.len() - rest.len() + at].trim(),
            quote => unquote(&rest[at + 1..], quote, Quoting::Arff).map_or("", |(_, after)| after),
        };
    }
    text.trim()
}

/// A row without the `,{0.5}` that gives its weight.
fn without_weight(row: &str) -> &str {
    match row.strip_suffix('}').and_then(|row| row.rsplit_once('{')) {
        Some((values, weight)) if !values.is_empty() && weight.trim().parse::<f64>().is_ok() => {
            values.trim_end_matches([',', ' ', '\t'])
        }
        _ => row,
    }
}

impl<'a> Attributes<'a> {
    fn add(&mut self, tag: &str, text: &'a str) -> Result<(), Fault> {
        self.inside &= tag != "@end";
        if tag != "@attribute" {
            return Ok(());
        }
        let expected = "a name and numeric, relational, string or {...}";
        let (name, kind) =
            attribute(without_comment(text)).ok_or_else(|| bad_tag(tag, expected, text))?;
        match (self.inside, kind) {
            (true, Kind::Numeric) => self.n_inner += 1,
            (true, _) => return Err(Fault::UnsupportedAttributes),
            (false, kind) => {
                self.inside = kind == Kind::Relational;
                push(&mut self.names, name)?;
                push(&mut self.kinds, kind)?;
            }
        }
        Ok(())
    }

    /// The layout of the rows, and the number of time points in each.
    fn layout(&self, label: Label<'_>) -> Result<(Layout, usize), Fault> {
        let Self { names, kinds, .. } = self;
        let (width, is_text) = (kinds.len(), |kind: &Kind<'_>| matches!(kind, Kind::Text(_)));
        let is_id = names.first().is_some_and(|name| names_rows(name));
        let text = kinds.iter().rposition(is_text).filter(|&at| at > 0 || !is_id);
        let place = match (label, text) {
            (Label::Auto | Label::None, Some(column)) => Place::of(column, width),
            _ => {
                Place::told(label, names, width)?.map_or_else(|| self.numeric_target(is_id), Ok)?
            }
        };
        let has_row_names = place != Place::At(0) && (is_id || kinds.first().is_some_and(is_text));
        let layout = Layout { has_row_names, label: place };
        let values = (has_row_names.into()..width).filter(|&at| Some(at) != place.column(width));
        let n_values = match values.clone().count() {
            1 if self.n_inner > 0 && values.clone().all(|at| kinds[at] == Kind::Relational) => {
                self.n_inner
            }
            count @ 1..
                if self.n_inner == 0 && values.clone().all(|at| kinds[at] == Kind::Numeric) =>
            {
                count
            }
            _ => return Err(Fault::UnsupportedAttributes),
        };
        layout.check_names(names).map(|()| (layout, n_values))
    }

    /// After "att149", "att150" is one more time point and "price" is a target.
    fn numeric_target(&self, is_id: bool) -> Result<Place, Fault> {
        let (start, width) = (usize::from(is_id), self.names.len());
        let is_series = |at: usize| match self.n_inner {
            0 => has_digit(&self.names[at]),
            _ => self.kinds[at] == Kind::Relational,
        };
        let others: Vec<usize> = (start..width).filter(|&at| !is_series(at)).take(2).collect();
        match others[..] {
            [] if self.n_inner > 0 || are_numbered(&self.names) || width == 1 => Ok(Place::Nowhere),
            [column] if column == start || column + 1 == width => Ok(Place::of(column, width)),
            _ => Err(Fault::NoLabelColumn),
        }
    }

    /// A row with all of its values, and how they are separated.
    fn plain<'r>(&self, row: &'r str) -> Result<(Cow<'r, str>, Notation), Fault> {
        let Some(sparse) = row.strip_prefix('{') else {
            return Ok(match row.contains(',') {
                true => (row.into(), Notation::STRICT),
                false => (
                    row.replace('\t', " ").into(),
                    Notation { separator: b' ', ..Notation::STRICT },
                ),
            });
        };
        // A sparse row lists "position value". What it leaves out is 0, or the first label.
        let mut cells = memory::collect(self.kinds.iter().map(|kind| match kind {
            Kind::Text(labels) => format!("{:?}", labels.first().map_or("?", AsRef::as_ref)).into(),
            _ => Cow::from("0"),
        }))?;
        let mut rest = sparse.strip_suffix('}').ok_or(Fault::BadSparseRow)?.trim();
        while !rest.is_empty() {
            let (position, text) = first_word(rest);
            let cell = position.parse().ok().and_then(|at: usize| cells.get_mut(at));
            let after = first_field(text, b',', Quoting::Arff)?.1;
            let end = after.map_or(text.len(), |after| text.len() - after.len() - 1);
            *cell.ok_or(Fault::BadSparseRow)? = text[..end].into();
            rest = after.unwrap_or("");
        }
        Ok((cells.join(",").into(), Notation::STRICT))
    }
}

/// Reads the `name type` that follows `@attribute`.
fn attribute(text: &str) -> Option<(Cow<'_, str>, Kind<'_>)> {
    let (name, rest) = match text.as_bytes().first()? {
        &quote @ (b'\'' | b'"') => unquote(&text[1..], quote, Quoting::Arff)?,
        _ => text.find([' ', '\t', '{']).map(|end| (text[..end].into(), &text[end..]))?,
    };
    let kind = match rest.trim_start().strip_prefix('{') {
        Some(labels) => {
            let labels = without_weight(labels).strip_suffix('}')?;
            let separator = if labels.contains(',') { b',' } else { b' ' };
            Kind::Text(fields(labels, separator, Quoting::Arff).ok()?)
        }
        None => match first_word(rest).0.to_ascii_lowercase().as_str() {
            "numeric" | "real" | "integer" => Kind::Numeric,
            "relational" => Kind::Relational,
            "string" => Kind::Text(Vec::new()),
            _ => return None,
        },
    };
    Some((name, kind))
}
