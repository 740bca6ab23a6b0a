//! Delimited text with one row for each time point, cut into columns.
//!
//! The cells stay text until the caller knows what a column is for: "007" may be an id or a number.

use std::collections::HashMap;
use std::hash::Hash;

use tsrust_core::{Job, memory};

use super::numbers::{Decimal, Notation};
use super::text::{Quoting, fields, find_separator, first_field, rows};
use super::{push, reserve_entry};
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
            let text = String::from_utf8_lossy(row.bytes);
            let cells = fields(without_ending(&text), separator, Quoting::Csv);
            cells.unwrap_or_default().into_iter().map(String::from).collect()
        });
        Self { separator, rows: rows.collect() }
    }
}

/// Some loggers end each row with a semicolon, whatever they put between its fields.
fn without_ending(row: &str) -> &str {
    &row[..row.bytes().rposition(|byte| byte != b' ' && byte != b';').map_or(0, |last| last + 1)]
}

/// Cuts the rows after the first `n_skipped` into `width` columns, and gives each row's line number.
///
/// A short row is filled up with empty cells.
///
/// # Errors
/// [`Error::AtLine`] for a row that is not UTF-8 text, with a stray quote, or with values past the last column.
pub fn read_columns(
    file: &[u8],
    separator: u8,
    n_skipped: usize,
    width: usize,
    job: &Job<'_>,
) -> Result<(Vec<TextColumn>, Vec<usize>), Error> {
    if let Some(row) = memchr::memchr(0, file).and_then(|at| rows(&file[..=at]).last()) {
        return Err(Fault::Nul.at(row.number));
    }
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
                rest = column.push_first_field(rest, separator)?;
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
    /// Adds a cell.
    ///
    /// # Errors
    /// If it does not fit in memory.
    #[inline]
    pub fn push(&mut self, cell: &str) -> Result<(), tsrust_core::Error> {
        memory::reserve(&mut self.bytes, cell.len() + 1)?;
        self.bytes.extend_from_slice(cell.as_bytes());
        self.bytes.push(0);
        self.len += 1;
        Ok(())
    }

    /// Adds the first field of `text`, and returns the fields after it.
    #[inline]
    fn push_first_field<'a>(&mut self, text: &'a str, separator: u8) -> Result<&'a str, Fault> {
        let end = position(text.as_bytes(), separator);
        // Most fields have neither quotes nor spaces around them.
        let is_plain = |byte: Option<&u8>| byte.is_some_and(|byte| (b'#'..=b'~').contains(byte));
        let field = &text.as_bytes()[..end];
        if is_plain(field.first()) && is_plain(field.last()) {
            self.push(&text[..end])?;
            return Ok(text.get(end + 1..).unwrap_or(""));
        }
        let (cell, rest) = first_field(text, separator, Quoting::Csv)?;
        self.push(cell.trim())?;
        Ok(rest.unwrap_or(""))
    }

    /// The cells, in order.
    pub fn cells(&self) -> impl ExactSizeIterator<Item = &str> {
        let mut rest = str::from_utf8(&self.bytes).unwrap_or_default();
        (0..self.len).map(move |_| {
            let end = position(rest.as_bytes(), 0);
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

    /// Writes the cells to `out` as numbers, NaN where they are missing.
    ///
    /// # Errors
    /// [`Error::InCell`] for the first that is no number, or whose mark is ambiguous.
    pub fn numbers(
        &self,
        decimal: Option<Decimal>,
        separator: u8,
        out: &mut [f64],
    ) -> Result<(), Error> {
        let inferred = || Decimal::infer(self.cells().enumerate(), separator);
        let in_cell = |(row, fault)| Error::InCell { row, fault };
        let decimal = decimal.map_or_else(inferred, Ok).map_err(in_cell)?;
        let notation = Notation { decimal, separator, quoting: Quoting::Csv };
        for (row, (cell, number)) in self.cells().zip(out).enumerate() {
            *number = notation.number(cell).map_err(|fault| in_cell((row, fault)))?;
        }
        Ok(())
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

    /// The distinct cells in order of appearance. Each cell's position among them goes to `codes`.
    ///
    /// # Errors
    /// If they do not fit in memory.
    pub fn words(&self, codes: &mut [isize]) -> Result<Vec<&str>, Error> {
        distinct(self.cells(), codes)
    }

    /// As [`Self::words`], with "9:41:07.5" as "9:00:00" and the rest in `nanoseconds`.
    ///
    /// A long log has few distinct hours, so a slow and thorough parser can read them.
    ///
    /// # Errors
    /// If they do not fit in memory.
    pub fn hours(&self, codes: &mut [isize], nanoseconds: &mut [i64]) -> Result<Self, Error> {
        let around_the_minutes = self.cells().zip(nanoseconds).map(|(cell, nanoseconds)| {
            let (before, rest) = cell.split_at(position(cell.as_bytes(), b':'));
            let past = past_the_hour(rest.as_bytes());
            *nanoseconds = past.map_or(0, |(nanoseconds, _)| nanoseconds);
            past.map_or((cell, None), |(_, length)| (before, Some(&rest[length..])))
        });
        let mut hours = Self::default();
        for (before, after) in distinct(around_the_minutes, codes)? {
            hours.push(
                &after.map_or_else(|| before.into(), |after| format!("{before}:00:00{after}")),
            )?;
        }
        Ok(hours)
    }
}

fn distinct<T: Copy + Eq + Hash>(
    items: impl Iterator<Item = T>,
    codes: &mut [isize],
) -> Result<Vec<T>, Error> {
    let (mut found, mut known, mut code) = (Vec::new(), HashMap::new(), 0);
    for (item, out) in items.zip(codes) {
        // Most cells repeat the one above.
        if found.get(code) != Some(&item) {
            reserve_entry(&mut known)?;
            code = *known.entry(item).or_insert(found.len());
            if code == found.len() {
                push(&mut found, item)?;
            }
        }
        *out = code.cast_signed();
    }
    Ok(found)
}

/// Where `byte` first is, or the length. Cells are too short for `memchr` to pay.
#[inline]
fn position(text: &[u8], byte: u8) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let (words, tail) = text.as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        // Subtracting 1 sets the high bit of the first byte that has become 0.
        let others = u64::from_le_bytes(word) ^ (ONES * u64::from(byte));
        let found = others.wrapping_sub(ONES) & !others & (ONES << 7);
        if found != 0 {
            return 8 * index + found.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + tail.iter().position(|&other| other == byte).unwrap_or(tail.len())
}

/// The nanoseconds in a leading ":41:07.5", and its length.
fn past_the_hour(text: &[u8]) -> Option<(i64, usize)> {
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
        cells.iter().for_each(|&cell| column.push(cell).unwrap());
        column
    }

    #[test]
    fn one_clear_number_settles_the_decimal_mark() {
        let numbers = |cells, separator| {
            let mut out = vec![0.0; 2];
            column(cells).numbers(None, separator, &mut out).map(|()| out)
        };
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
        let mut rests = [0; 4];
        let hours = times.hours(&mut [0; 4], &mut rests).unwrap();
        assert!(hours.cells().eq(["1 May 9:00:00 PM", "9:00:00+01:00", "9:61:00", "9:30"]));
        assert_eq!(rests, [67_500_000_000, 1_000_000_001, 0, 0]);
    }
}
