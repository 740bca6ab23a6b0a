//! The UCR archive's layout: a label, then values, between tabs, semicolons, commas, bars or
//! spaces.
//!
//! Nothing in such a file declares its form, so each guess either has one answer or is refused.

use std::borrow::Cow;

use tsrust_core::Job;

use super::cases::Cases;
use super::numbers::{Decimal, Notation, is_value};
use super::text::{Line, Quoting, SEPARATORS, fields, find_separator, first_field};
use super::{Dataset, ReadOptions};
use crate::error::excerpt;
use crate::{Error, Fault};

const LABEL_HEADINGS: [&str; 5] = ["label", "labels", "class", "target", "classlabel"];
/// A first row that counts this far is more likely to number the columns than to be data.
const SUSPICIOUS_COUNT: usize = 8;
/// Bounds the work for each line of text, of which a damaged file may have any number.
const ROWS_TO_COMPARE: usize = 100;

pub fn read<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    options: ReadOptions,
    job: &Job<'_>,
) -> Result<Dataset, Error> {
    let lines: Vec<Line<'_>> = lines.collect();
    let separator = find_separator(&lines, options.decimal);
    let rows = skip_headings(&lines, separator, options.header)?;
    refuse_notes(rows, separator)?;
    let decimal = options.decimal.map_or_else(|| find_decimal(rows, separator), Ok)?;
    let notation = Notation { separator, decimal, empty_is_missing: true };
    Cases::default().read(rows.iter().copied(), job, |cases, text| {
        let (label, values) = first_field(text, separator, Quoting::Csv)?;
        cases.add_channel(values.ok_or(Fault::NoValues)?, notation)?;
        cases.drop_padding();
        cases.add_label(&label)
    })
}

fn find_decimal(rows: &[Line<'_>], separator: u8) -> Result<Decimal, Error> {
    let doubt_points = separator == b';';
    let has_commas = || rows.iter().any(|row| memchr::memchr(b',', row.bytes).is_some());
    if separator == b',' || !(doubt_points || has_commas()) {
        return Ok(Decimal::Point);
    }
    let cells = rows.iter().flat_map(|row| {
        let values = row.parse(|text| Ok(first_field(text, separator, Quoting::Csv)?.1));
        values
            .ok()
            .flatten()
            .unwrap_or("")
            .split(char::from(separator))
            .map(|cell| (row.number, cell))
    });
    Decimal::infer(cells, separator).map_err(|(line, fault)| fault.at(line))
}

/// Passes over titles and column names, to the first case.
fn skip_headings<'l, 'a>(
    mut lines: &'l [Line<'a>],
    separator: u8,
    mut header: Option<bool>,
) -> Result<&'l [Line<'a>], Error> {
    while let [line, rest @ ..] = lines {
        let cells = line.parse(|text| fields(text.trim_end(), separator, Quoting::Csv))?;
        // A word that labels a row of numbers is no title: its own values are damaged.
        let is_label = || {
            rest.iter().rev().take(ROWS_TO_COMPARE).any(|&row| label_of(row, separator) == cells[0])
        };
        let is_comment = line.bytes.starts_with(b"# ");
        let is_header = match header {
            _ if is_comment || (is_words(&cells) && (cells[0].is_empty() || !is_label())) => true,
            Some(is_header) => is_header,
            // "Target" may also be a class, as it is in brain-computer interfaces.
            None if is_label_heading(&cells[0]) => match (is_axis(&cells[1..]), is_label()) {
                (true, false) => true,
                (false, true) => false,
                _ => return Err(Fault::MaybeHeader.at(line.number)),
            },
            None if could_be_header(&cells, rest, separator) => {
                return Err(Fault::MaybeHeader.at(line.number));
            }
            None => false,
        };
        if !is_header {
            break;
        }
        if let Some(column) = cells.iter().skip(1).position(|cell| is_label_heading(cell))
            && separator != b' '
        {
            let name = cells[column + 1].to_string();
            return Err(Fault::LabelNotFirst { name, column: column + 2 }.at(line.number));
        }
        if header == Some(true) && cells.iter().filter(|cell| !cell.is_empty()).count() > 1 {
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

/// Whether cells could name columns: some are words, or they rise evenly or for a long way.
fn is_axis(cells: &[Cow<'_, str>]) -> bool {
    let filled = cells.iter().filter(|cell| !cell.is_empty());
    if !filled.clone().all(|cell| is_value(cell)) {
        return true;
    }
    let numbers: Vec<f64> =
        filled.map(|cell| cell.replace(',', ".").parse().unwrap_or(f64::NAN)).collect();
    let steps: Vec<f64> = numbers.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let is_long = numbers.len() >= SUSPICIOUS_COUNT;
    steps.iter().all(|&step| step > 0.0 && (is_long || (step / steps[0] - 1.0).abs() < 0.05))
}

/// Whether a line is a title or names, and not a case that is damaged or has another separator.
fn is_words(cells: &[Cow<'_, str>]) -> bool {
    let pieces = cells[0].split(SEPARATORS.map(char::from)).filter(|piece| !piece.is_empty());
    let is_other_row = pieces.clone().count() > 2 && pieces.skip(1).all(is_value);
    let starts_with_digit =
        |cell: &str| cell.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
    // What a spreadsheet leaves in place of a number, as in "#DIV/0!".
    let is_stand_in =
        |cell: &str| cell == "-" || (cell.starts_with('#') && cell.ends_with(['!', '?']));
    let has_values = cells[1..]
        .iter()
        .any(|cell| is_value(cell) || starts_with_digit(cell) || is_stand_in(cell));
    !(is_other_row || has_values || is_value(&cells[0]))
}

/// Column numbers, or the times of the columns under a word when the labels are numbers.
fn could_be_header(cells: &[Cow<'_, str>], later: &[Line<'_>], separator: u8) -> bool {
    let counts_up = |cells: &[Cow<'_, str>]| {
        cells.iter().enumerate().all(|(count, cell)| cell.parse() == Ok(count))
    };
    if cells.len() < SUSPICIOUS_COUNT || later.is_empty() {
        return false;
    }
    if is_value(&cells[0]) {
        return counts_up(cells);
    }
    counts_up(&cells[1..])
        || (later.len() > 2 && later.iter().all(|&row| is_value(&label_of(row, separator))))
}

/// Refuses a `name,number` line above longer rows, and a row of totals below them.
fn refuse_notes(rows: &[Line<'_>], separator: u8) -> Result<(), Error> {
    let &[first, .., last] = rows else { return Ok(()) };
    let n_filled = |row: Line<'_>| {
        let cells = row.parse(|text| fields(text, separator, Quoting::Csv)).unwrap_or_default();
        cells.iter().filter(|cell| !cell.is_empty()).count()
    };
    let is_note = !is_value(&label_of(first, separator)) && n_filled(first) == 2;
    let is_total = label_of(last, separator).eq_ignore_ascii_case("total");
    for (row, is_suspect) in [(first, is_note && n_filled(last) > 2), (last, is_total)] {
        let label = label_of(row, separator);
        let namesakes = rows.iter().filter(|&&other| label_of(other, separator) == label);
        if is_suspect && !label.is_empty() && namesakes.count() == 1 {
            return Err(Fault::NotACase { label: excerpt(&label) }.at(row.number));
        }
    }
    Ok(())
}

/// Empty if the row is damaged, which is reported when it is read.
fn label_of(row: Line<'_>, separator: u8) -> Cow<'_, str> {
    row.parse(|text| first_field(text, separator, Quoting::Csv)).unwrap_or_default().0
}
