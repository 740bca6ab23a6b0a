//! A label and values between tabs, semicolons, commas, bars or spaces, as in the UCR archive.
//!
//! Nothing in such a file declares its form, so each guess either has one answer or is refused.

use std::borrow::Cow;

use tsrust_core::{Job, memory};

use super::cases::{Cases, expect_count};
use super::find_label::find_layout;
use super::layout::{Place, is_label_name};
use super::numbers::{Decimal, Notation, loose_number};
use super::text::{Line, Quoting, SEPARATORS, fields, find_separator, first_field, last_field};
use super::{Dataset, Label, ReadOptions, push};
use crate::error::excerpt;
use crate::{Error, Fault};

/// Bounds the work for each line of text, of which a damaged file may have any number.
const ROWS_TO_COMPARE: usize = 20;
/// This many numbers do not all rise, or all fall, by chance.
const LONG_RUN: usize = 6;

type Cells<'a> = Vec<Cow<'a, str>>;

pub fn read<'a>(
    mut all_lines: impl Iterator<Item = Line<'a>>,
    options: ReadOptions<'_>,
    job: &Job<'_>,
) -> Result<Dataset, Error> {
    let mut lines = Vec::new();
    all_lines.try_for_each(|line| push(&mut lines, line))?;
    let separator = find_separator(&lines, options.decimal);
    let (headings, lines) = lines.split_at(count_headings(&lines, separator, options, job)?);
    let first_line = *lines.first().ok_or(Error::NoCases)?;
    refuse_notes(lines, separator)?;

    // Separators that end every row are no fields.
    let is_ending = |byte: &&u8| **byte == separator || **byte == b' ';
    let n_ending = |line: &Line<'_>| {
        line.bytes.iter().rev().take_while(is_ending).filter(|&&byte| byte != b' ').count()
    };
    let n_spare = lines.iter().map(n_ending).min().unwrap_or(0);
    let mut rows = memory::with_capacity(&[lines.len()])?;
    for line in lines {
        let row = line.parse(|text| Ok(text.rsplitn(n_spare + 1, char::from(separator)).last()))?;
        rows.push(row.unwrap_or("").trim_end_matches(' '));
    }

    let n_fields = first_line.parse(|_| fields(rows[0], separator, Quoting::Csv))?.len();
    let mut named = headings.iter().map(|&line| names_in(line, separator));
    let names = named.find(|names| names.len() >= n_fields).unwrap_or_default();
    let width = n_fields.max(names.len());
    let notation = Notation { separator, decimal: Decimal::Point, quoting: Quoting::Csv };
    let layout =
        first_line.parse(|_| find_layout(&rows, &names, width, notation, options.label))?;
    let n_leading = usize::from(layout.has_row_names || layout.label == Place::At(0));
    let decimal = options.decimal.map_or_else(|| find_decimal(lines, separator, n_leading), Ok)?;
    let notation = Notation { decimal, ..notation };

    // Under a header, a short row has lost its label, and its last value must not stand in.
    let n_values = (layout.label == Place::Last && !names.is_empty())
        .then(|| width.saturating_sub(1 + usize::from(layout.has_row_names)));
    let (mut cases, picked) = (Cases::default(), layout.picked_columns(&names));
    for (line, row) in lines.iter().zip(rows) {
        cases.read_line(*line, job, |cases, _| {
            let parts = layout.split(row, notation)?;
            if let Some(columns) = &picked {
                let cells = fields(row, separator, Quoting::Csv)?;
                expect_count(
                    "fields",
                    cells.len(),
                    (cells.len() > width || n_values.is_some()).then_some(width),
                    "the header",
                )?;
                let values = columns.iter().map(|&at| cells.get(at).map_or("", AsRef::as_ref));
                cases.add_channel(values, Notation { separator: b'\n', ..notation })?;
            } else {
                cases.add_channel(parts.before.into_iter().chain(parts.after), notation)?;
                expect_count("values", cases.row().n_timepoints, n_values, "the header")?;
            }
            if layout.label == Place::Nowhere { Ok(()) } else { cases.add_label(&parts.label) }
        })?;
    }
    cases.without_padding().finish()
}

fn find_decimal(rows: &[Line<'_>], separator: u8, n_leading: usize) -> Result<Decimal, Error> {
    let has_commas = || rows.iter().any(|row| memchr::memchr(b',', row.bytes).is_some());
    if separator == b',' || !(separator == b';' || has_commas()) {
        return Ok(Decimal::Point);
    }
    let cells = rows.iter().flat_map(|row| {
        let text = str::from_utf8(row.bytes).unwrap_or("").trim_start_matches(' ');
        text.split(char::from(separator)).skip(n_leading).map(|cell| (row.number, cell))
    });
    Decimal::infer(cells, separator).map_err(|(line, fault)| fault.at(line))
}

/// The cells of a line up to its last filled one, or none if it is damaged.
fn cells_in(line: Line<'_>, separator: u8) -> Cells<'_> {
    let mut cells = line.parse(|text| fields(text, separator, Quoting::Csv)).unwrap_or_default();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

/// NumPy writes the names of the columns as a comment.
fn names_in(line: Line<'_>, separator: u8) -> Cells<'_> {
    cells_in(Line { bytes: line.bytes.strip_prefix(b"#").unwrap_or(line.bytes), ..line }, separator)
}

/// The first and the last cell of a line, where a label would be.
fn ends_of(line: Line<'_>, separator: u8) -> [Cow<'_, str>; 2] {
    let text =
        str::from_utf8(line.bytes).unwrap_or("").trim_end_matches([' ', char::from(separator)]);
    [text, last_field(text, separator, Quoting::Csv).unwrap_or("")]
        .map(|text| first_field(text, separator, Quoting::Csv).unwrap_or_default().0)
}

/// The number of titles and rows of names above the first case.
fn count_headings(
    lines: &[Line<'_>],
    separator: u8,
    options: ReadOptions<'_>,
    job: &Job<'_>,
) -> Result<usize, Error> {
    let mut header = options.header.or(matches!(options.label, Label::Name(_)).then_some(true));
    for (count, &line) in lines.iter().enumerate() {
        job.checkpoint()?;
        line.parse(Ok)?;
        let (cells, later) = (names_in(line, separator), &lines[count + 1..]);
        let later = &later[..later.len().min(ROWS_TO_COMPARE)];
        // A word that labels a row of numbers is no title: its own values are damaged.
        let is_class = |cell: &str| {
            let mut rows =
                later.iter().chain(lines[count + 1..].iter().rev().take(ROWS_TO_COMPARE));
            !cell.is_empty()
                && rows.any(|&row| ends_of(row, separator).iter().any(|end| end == cell))
        };
        let is_heading = match header {
            _ if line.bytes.starts_with(b"# ") || (is_words(&cells) && !is_class(&cells[0])) => {
                true
            }
            Some(is_header) => is_header,
            None => is_header_of_numbers(&cells, later, separator, is_class)
                .ok_or_else(|| Fault::MaybeHeader.at(line.number))?,
        };
        if !is_heading {
            return Ok(count);
        }
        let is_wide =
            || later.first().is_some_and(|&next| cells.len() >= cells_in(next, separator).len());
        if header == Some(true) && cells.len() > 1 && is_wide() {
            header = Some(false);
        }
    }
    Ok(lines.len())
}

/// Whether a line is a title or names, and not a case that is damaged or has another separator.
fn is_words(cells: &[Cow<'_, str>]) -> bool {
    let [first, rest @ ..] = cells else { return false };
    let is_value = |cell: &str| !cell.is_empty() && loose_number(cell).is_some();
    let pieces = first.split(SEPARATORS.map(char::from)).filter(|piece| !piece.is_empty());
    let is_other_row = pieces.clone().count() > 2 && pieces.skip(1).all(is_value);
    // A spreadsheet leaves "-" or "#DIV/0!" in place of a number.
    let is_meant_as_value = |cell: &Cow<'_, str>| {
        is_value(cell)
            || cell.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
            || cell == "-"
            || (cell.starts_with('#') && cell.ends_with(['!', '?']))
    };
    !(is_other_row || is_value(first) || rest.iter().any(is_meant_as_value))
}

/// Whether a line with numbers names the columns, as in "class,0,1,2", or `None` if it may.
fn is_header_of_numbers(
    cells: &[Cow<'_, str>],
    later: &[Line<'_>],
    separator: u8,
    is_class: impl Fn(&str) -> bool,
) -> Option<bool> {
    let ([first, .., last], [next, ..]) = (cells, later) else { return Some(false) };
    let is_word = |cell: &str| loose_number(cell).is_none();
    let run = Run::of(cells);
    let is_axis = run > Run::None || cells[1..cells.len() - 1].iter().any(|cell| is_word(cell));
    // "Target" may also be a class, as it is in brain-computer interfaces.
    if let Some(name) = cells.iter().find(|cell| is_label_name(cell)) {
        let is_axis = is_axis || cells.len() == 2 || is_word(first) && is_word(last);
        return (is_axis != is_class(name)).then_some(is_axis);
    }
    let words = [first, last].map(|cell| is_word(cell));
    if (words[0] && is_class(first)) || (words[1] && is_class(last)) {
        return Some(false);
    }
    let is_above_numbers = |end: usize| {
        words[end]
            && later.len() > 2
            && later.iter().all(|&row| !is_word(&ends_of(row, separator)[end]))
    };
    let is_named = first.is_empty() || is_above_numbers(0) || is_above_numbers(1);
    if run == Run::None {
        return (!is_above_numbers(0) || cells.len() <= LONG_RUN).then_some(false);
    }
    // In a few small numbers, such as 1, 2, 3, a run means nothing.
    let is_large = loose_number(&cells[1]).is_some_and(|number| number >= 100.0);
    let is_toy = cells.len() < 4 || (cells.len() + later.len() <= LONG_RUN + 1 && !is_large);
    let has_run = |&row: &Line<'_>| Run::of(&cells_in(row, separator)) >= run;
    match is_toy
        || has_run(next)
        || later.iter().filter(|row| has_run(row)).count() > later.len() / 4
    {
        true => Some(false),
        false => is_named.then_some(true),
    }
}

/// Whether the numbers in a row all rise or all fall, as column numbers, years and wavelengths do.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Run {
    None,
    Long,
    Even,
}

impl Run {
    fn of(cells: &[Cow<'_, str>]) -> Self {
        // The first cell is a label or its heading.
        let numbers = || cells.iter().skip(1).filter_map(|cell| loose_number(cell));
        let steps = || numbers().zip(numbers().skip(1)).map(|(a, b)| b - a);
        let first = steps().next().unwrap_or(f64::NAN);
        if first.abs() > 0.0 && steps().all(|step| (step / first - 1.0).abs() < 0.05) {
            Self::Even
        } else if cells.len() > 2 * LONG_RUN
            && steps().all(|step| step / first > 0.0)
            && first.abs() > 0.0
        {
            Self::Long
        } else {
            Self::None
        }
    }
}

/// Refuses a `name,number` line above longer rows, and a row of totals below them.
fn refuse_notes(rows: &[Line<'_>], separator: u8) -> Result<(), Error> {
    let &[first, .., last] = rows else { return Ok(()) };
    let label_of = |row| ends_of(row, separator).into_iter().next().unwrap_or_default();
    let is_note = loose_number(&label_of(first)).is_none()
        && cells_in(first, separator).len() == 2
        && cells_in(last, separator).len() > 2;
    for (row, is_suspect) in
        [(first, is_note), (last, label_of(last).eq_ignore_ascii_case("total"))]
    {
        let label = label_of(row);
        if is_suspect && rows.iter().filter(|&&other| label_of(other) == label).count() == 1 {
            return Err(Fault::NotACase { label: excerpt(&label) }.at(row.number));
        }
    }
    Ok(())
}
