//! The UCR archive's layout: a label and then the values, between tabs, semicolons, commas or spaces.
//!
//! Nothing in such a file declares its form, so each guess either has one answer or is refused.

use std::borrow::Cow;

use tsrust_core::Job;

use super::cases::Cases;
use super::numbers::{Decimal, Notation, is_value};
use super::text::{Line, Quoting, fields, first_field};
use super::{Dataset, ReadOptions};
use crate::error::excerpt;
use crate::{Error, Fault};

/// In order of precedence: a file of semicolons may hold commas, and any file may hold spaces.
const SEPARATORS: [char; 4] = ['\t', ';', ',', ' '];
const LABEL_HEADINGS: [&str; 5] = ["label", "labels", "class", "target", "classlabel"];
/// A first row that counts this far is more likely to number the columns than to be data.
const SUSPICIOUS_COUNT: usize = 8;

pub fn read<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    options: ReadOptions,
    job: &Job<'_>,
) -> Result<Dataset, Error> {
    let has_content = |line: &Line<'_>| line.bytes.iter().any(|byte| !b"\t;, \"".contains(byte));
    let lines: Vec<Line<'_>> = lines.filter(has_content).collect();
    let last_row = lines.iter().rfind(|line| line.bytes.iter().any(u8::is_ascii_digit));
    let separator = find_separator(last_row.or(lines.last()).ok_or(Error::NoCases)?.bytes);
    let rows = skip_headings(&lines, separator, options.header)?;
    refuse_notes(rows, separator)?;
    let decimal = options.decimal.map_or_else(|| find_decimal(rows, separator), Ok)?;
    let notation = Notation { separator: separator as u8, decimal, empty_is_missing: true };
    Cases::default().read(rows.iter().copied(), job, |cases, text| {
        let (label, values) = first_field(text, separator, Quoting::Csv)?;
        cases.add_channel(values.ok_or(Fault::NoValues)?, notation)?;
        cases.drop_padding();
        cases.add_label(&label)
    })
}

/// Looks at the last row, since the first may be a title, and past its label if that is in quotes.
fn find_separator(row: &[u8]) -> char {
    let row = row.trim_ascii();
    let label_end = row.strip_prefix(b"\"").and_then(|inner| memchr::memchr(b'"', inner));
    let values = &row[label_end.unwrap_or(0)..];
    SEPARATORS.into_iter().find(|&separator| values.contains(&(separator as u8))).unwrap_or('\t')
}

fn find_decimal(rows: &[Line<'_>], separator: char) -> Result<Decimal, Error> {
    // Semicolons are the custom where a point separates thousands.
    let doubt_points = separator == ';';
    let has_commas = || rows.iter().any(|row| memchr::memchr(b',', row.bytes).is_some());
    if separator == ',' || !(doubt_points || has_commas()) {
        return Ok(Decimal::Point);
    }
    let cells = rows.iter().flat_map(|row| {
        let values = row.parse(|text| Ok(first_field(text, separator, Quoting::Csv)?.1));
        values.ok().flatten().unwrap_or("").split(separator).map(|cell| (row.number, cell))
    });
    Decimal::infer(cells, doubt_points).map_err(|(line, fault)| fault.at(line))
}

/// Passes over titles and column names, to the first case.
fn skip_headings<'l, 'a>(
    mut lines: &'l [Line<'a>],
    separator: char,
    mut header: Option<bool>,
) -> Result<&'l [Line<'a>], Error> {
    while let [line, rest @ ..] = lines {
        let cells = line.parse(|text| fields(text.trim_end(), separator, Quoting::Csv))?;
        let is_header = match header {
            Some(false) if !is_words(&cells) => false,
            _ if is_words(&cells) || is_label_heading(&cells[0]) => true,
            None if could_be_header(&cells, rest, separator) => {
                return Err(Fault::MaybeHeader.at(line.number));
            }
            _ => header == Some(true),
        };
        if !is_header {
            break;
        }
        if let Some(column) = cells.iter().skip(1).position(|cell| is_label_heading(cell))
            && separator != ' '
        {
            let name = cells[column + 1].to_string();
            return Err(Fault::LabelNotFirst { name, column: column + 2 }.at(line.number));
        }
        if cells.len() > 1 && header == Some(true) {
            header = Some(false);
        }
        lines = rest;
    }
    Ok(lines)
}

fn is_label_heading(cell: &str) -> bool {
    let name = cell.trim_start_matches(['#', ' ']);
    LABEL_HEADINGS.iter().any(|heading| heading.eq_ignore_ascii_case(name))
}

/// Whether a line is a title or names, and not a case that is damaged or has another separator.
fn is_words(cells: &[Cow<'_, str>]) -> bool {
    let mut pieces = cells[0].split(SEPARATORS).filter(|piece| !piece.is_empty());
    let is_other_row = pieces.clone().count() > 2 && pieces.by_ref().skip(1).all(is_value);
    let starts_like_a_number = |cell: &str| cell.starts_with(|c: char| c.is_ascii_digit());
    let has_values = cells[1..].iter().any(|cell| is_value(cell));
    !is_other_row && !has_values && !(starts_like_a_number(&cells[0]) && is_value(&cells[0]))
}

/// Column numbers, or the times of the columns under a word when the labels are numbers.
fn could_be_header(cells: &[Cow<'_, str>], later: &[Line<'_>], separator: char) -> bool {
    let counts_from = |first: usize, cells: &[Cow<'_, str>]| {
        cells.iter().zip(first..).all(|(cell, count)| cell.parse() == Ok(count))
    };
    let has_numeric_label = |line: &Line<'_>| {
        let label = line.parse(|text| first_field(text, separator, Quoting::Csv));
        label.is_ok_and(|(label, _)| is_value(&label))
    };
    if cells.len() < SUSPICIOUS_COUNT || later.is_empty() {
        return false;
    }
    match is_value(&cells[0]) {
        true => counts_from(0, cells),
        false => {
            counts_from(0, &cells[1..]) || (later.len() > 2 && later.iter().all(has_numeric_label))
        }
    }
}

/// Refuses a `name,number` line above longer rows, and a row of totals below them.
fn refuse_notes(rows: &[Line<'_>], separator: char) -> Result<(), Error> {
    let [first, .., last] = rows else { return Ok(()) };
    let filled_cells = |row: &Line<'_>| {
        let cells = row.parse(|text| fields(text, separator, Quoting::Csv))?;
        let label = excerpt(&cells[0]);
        Ok::<_, Error>((label, cells.iter().filter(|cell| !cell.is_empty()).count()))
    };
    let ((first_label, n_first), (last_label, n_last)) =
        (filled_cells(first)?, filled_cells(last)?);
    let n_labelled = |label: &str| {
        let start = |row: &&Line<'_>| {
            row.parse(|text| first_field(text, separator, Quoting::Csv))
                .is_ok_and(|(own, _)| own == label)
        };
        rows.iter().filter(start).count()
    };
    if n_first == 2 && n_last > 2 && !is_value(&first_label) && n_labelled(&first_label) <= 1 {
        return Err(Fault::NotACase { label: first_label }.at(first.number));
    }
    if last_label.eq_ignore_ascii_case("total") && n_labelled(&last_label) == 1 {
        return Err(Fault::NotACase { label: last_label }.at(last.number));
    }
    Ok(())
}
