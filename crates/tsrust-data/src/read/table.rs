//! Delimited text with one row for each time point, cut into columns.
//!
//! The cells stay text until the caller knows what a column is for: "007" may be an id or a number.

use std::collections::HashMap;

use tsrust_core::{Job, memory};

use super::numbers::{Decimal, Notation};
use super::text::{Quoting, fields, find_separator, first_field, rows};
use crate::{Error, Fault};

/// The header must be among this many rows.
const FIRST_ROWS: usize = 200;
const ROWS_PER_CHECKPOINT: usize = 1024;

/// The top of a file, in which to look for its header.
#[derive(Debug, Clone, PartialEq)]
pub struct TableStart {
    /// The byte between the fields.
    pub separator: u8,
    /// The fields of the first rows that are not empty. A row with a stray quote has none.
    pub rows: Vec<Vec<String>>,
}

impl TableStart {
    /// Finds the separator, and splits the first rows at it.
    pub fn of(file: &[u8], decimal: Option<Decimal>) -> Self {
        let first_rows: Vec<_> = rows(file).take(FIRST_ROWS).collect();
        let separator = find_separator(&first_rows, decimal);
        let rows = first_rows.iter().map(|row| {
            let cells = row.parse(|text| fields(without_ending(text), separator, Quoting::Csv));
            cells.unwrap_or_default().into_iter().map(String::from).collect()
        });
        Self { separator, rows: rows.collect() }
    }
}

/// Some loggers end each row with a semicolon, whatever they put between its fields.
fn without_ending(row: &str) -> &str {
    row.trim_end_matches([' ', ';'])
}

/// Cuts the rows after the first `n_skipped` into `width` columns, and gives each row's line number.
///
/// A short row is filled up with empty cells.
///
/// # Errors
/// [`Error::AtLine`] for a row with a stray quote, or with values past the last column.
pub fn read_columns(
    file: &[u8],
    separator: u8,
    n_skipped: usize,
    width: usize,
    job: &Job<'_>,
) -> Result<(Vec<TextColumn>, Vec<usize>), Error> {
    let (mut columns, mut lines) = (memory::filled(TextColumn::default(), &[width])?, Vec::new());
    for row in rows(file).skip(n_skipped) {
        if lines.len() % ROWS_PER_CHECKPOINT == 0 {
            job.checkpoint()?;
            memory::reserve(&mut lines, ROWS_PER_CHECKPOINT)?;
        }
        lines.push(row.number);
        row.parse(|text| {
            let mut rest = without_ending(text);
            for column in &mut columns {
                let (cell, after) = first_field(rest, separator, Quoting::Csv)?;
                column.push(&[cell.trim_ascii()])?;
                rest = after.unwrap_or("");
            }
            match rest.bytes().all(|byte| byte == separator || b" \"".contains(&byte)) {
                true => Ok(()),
                false => Err(Fault::TooManyFields { separator: separator.into() }),
            }
        })?;
    }
    Ok((columns, lines))
}

/// Cells of text, each followed by a NUL. A cell that holds one would count as two.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TextColumn {
    bytes: Vec<u8>,
    len: usize,
}

impl TextColumn {
    /// Adds a cell that is made of these pieces.
    ///
    /// # Errors
    /// If it does not fit in memory.
    #[inline]
    pub fn push(&mut self, pieces: &[&str]) -> Result<(), tsrust_core::Error> {
        memory::reserve(
            &mut self.bytes,
            pieces.iter().map(|piece| piece.len()).sum::<usize>() + 1,
        )?;
        pieces.iter().for_each(|piece| self.bytes.extend_from_slice(piece.as_bytes()));
        self.bytes.push(0);
        self.len += 1;
        Ok(())
    }

    /// The cells, in order.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = &str> {
        let mut rest = str::from_utf8(&self.bytes).unwrap_or_default();
        (0..self.len).map(move |_| {
            let end = rest.bytes().position(|byte| byte == 0).unwrap_or(0);
            let cell = &rest[..end];
            rest = rest.get(end + 1..).unwrap_or_default();
            cell
        })
    }

    /// The decimal mark that these columns share, if any of their numbers settles it.
    pub fn decimal_mark<'a>(
        columns: impl Iterator<Item = &'a Self>,
        separator: u8,
    ) -> Option<Decimal> {
        let has_marks = |column: &&Self| memchr::memchr2(b'.', b',', &column.bytes).is_some();
        Decimal::infer(columns.filter(has_marks).flat_map(Self::cells).enumerate(), separator).ok()
    }

    /// The cells as numbers, NaN where they are missing.
    ///
    /// # Errors
    /// [`Error::InCell`] for the first that is no number, or whose mark is ambiguous.
    pub fn numbers(&self, decimal: Option<Decimal>, separator: u8) -> Result<Vec<f64>, Error> {
        let inferred = || Decimal::infer(self.cells().enumerate(), separator);
        let in_cell = |(row, fault)| Error::InCell { row, fault };
        let decimal = decimal.map_or_else(inferred, Ok).map_err(in_cell)?;
        let notation = Notation { decimal, separator, quoting: Quoting::Csv };
        let mut numbers = memory::with_capacity(&[self.len])?;
        for (row, cell) in self.cells().enumerate() {
            numbers.push(notation.number(cell).map_err(|fault| in_cell((row, fault)))?);
        }
        Ok(numbers)
    }

    /// The cells as integers, if they all are. A float would round nanoseconds since 1970.
    ///
    /// # Errors
    /// If they do not fit in memory.
    pub fn integers(&self) -> Result<Option<Vec<i64>>, Error> {
        let mut integers = memory::with_capacity(&[self.len])?;
        integers.extend(self.cells().map_while(|cell| cell.parse::<i64>().ok()));
        Ok((integers.len() == self.len).then_some(integers))
    }

    /// Each cell's position among the distinct cells, and those in order of appearance.
    ///
    /// # Errors
    /// If they do not fit in memory.
    pub fn words(&self) -> Result<(Vec<isize>, Vec<&str>), Error> {
        let (mut codes, mut words) = (memory::with_capacity(&[self.len])?, Vec::new());
        let (mut known, mut code) = (HashMap::new(), 0);
        for cell in self.cells() {
            // Most cells repeat the one above.
            if words.get(code) != Some(&cell) {
                super::reserve_entry(&mut known)?;
                code = *known.entry(cell).or_insert(words.len());
                if code == words.len() {
                    super::push(&mut words, cell)?;
                }
            }
            codes.push(code.cast_signed());
        }
        Ok((codes, words))
    }

    /// Turns each "9:41:07.5" into "9:00:00", and gives the nanoseconds that were taken off.
    ///
    /// A long log then has few distinct dates, so a slow and thorough parser can read them.
    ///
    /// # Errors
    /// If the result does not fit in memory.
    pub fn split_at_hours(&self) -> Result<(Self, Vec<i64>), Error> {
        let (mut hours, mut rests) = (Self::default(), memory::with_capacity(&[self.len])?);
        memory::reserve(&mut hours.bytes, self.bytes.len())?;
        for cell in self.cells() {
            let colon = cell.bytes().position(|byte| byte == b':').unwrap_or(0);
            let past = past_the_hour(&cell.as_bytes()[colon..]);
            match past {
                Some((_, length)) => {
                    hours.push(&[&cell[..colon], ":00:00", &cell[colon + length..]])?
                }
                None => hours.push(&[cell])?,
            }
            rests.push(past.map_or(0, |(nanoseconds, _)| nanoseconds));
        }
        Ok((hours, rests))
    }
}

/// The nanoseconds in a leading ":41:07.5", and its length.
pub fn past_the_hour(text: &[u8]) -> Option<(i64, usize)> {
    let [b':', b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', rest @ ..] = text else {
        return None;
    };
    let value =
        |digits: &[u8]| digits.iter().fold(0, |sum, digit| 10 * sum + i64::from(digit - b'0'));
    let n_digits = match rest {
        [b'.' | b',', after @ ..] => after.iter().take_while(|byte| byte.is_ascii_digit()).count(),
        _ => 0,
    };
    let fraction = rest.get(1..=n_digits.min(9)).unwrap_or_default();
    let seconds = 60 * value(&text[1..3]) + value(&text[4..6]);
    let nanoseconds =
        seconds * 1_000_000_000 + value(fraction) * 10_i64.pow(9 - fraction.len() as u32);
    Some((nanoseconds, 6 + n_digits + usize::from(n_digits > 0)))
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    fn column(cells: &[&str]) -> TextColumn {
        let mut column = TextColumn::default();
        cells.iter().for_each(|&cell| column.push(&[cell]).unwrap());
        column
    }

    #[test]
    fn one_clear_number_settles_the_decimal_mark() {
        let numbers = |cells, separator| column(cells).numbers(None, separator);
        assert_eq!(numbers(&["1,234", "0,5"], b';'), Ok(vec![1.234, 0.5]));
        assert_eq!(numbers(&["1.234", "7"], b','), Ok(vec![1.234, 7.0]));
        assert_matches!(
            numbers(&["7", "1,234"], b','),
            Err(Error::InCell { row: 1, fault: Fault::AmbiguousMark { .. } })
        );
        assert_matches!(
            numbers(&["0,5", "1.234"], b','),
            Err(Error::InCell { row: 1, fault: Fault::WrongMark { mark: ',', .. } })
        );
    }

    #[test]
    fn minutes_and_seconds_come_off_whatever_surrounds_them() {
        let times = column(&["1 May 9:01:07,5 PM", "9:00:01.0000000019+01:00", "9:61:00", "9:30"]);
        let (hours, rests) = times.split_at_hours().unwrap();
        assert!(hours.cells().eq(["1 May 9:00:00 PM", "9:00:00+01:00", "9:61:00", "9:30"]));
        assert_eq!(rests, [67_500_000_000, 1_000_000_001, 0, 0]);
    }
}
