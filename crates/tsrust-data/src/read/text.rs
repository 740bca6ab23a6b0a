//! Lines, separators, header tags and quoted fields.

use std::borrow::Cow;

use super::{Decimal, push};
use crate::{Error, Fault};

/// In order of precedence: a file of semicolons may hold commas, and any file may hold spaces.
pub const SEPARATORS: [u8; 5] = *b"\t;,| ";
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A line that is not blank, and its number from 1.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: usize,
    pub bytes: &'a [u8],
}

/// The lines that are not blank. They may end in LF, CRLF or CR.
pub fn lines(file: &[u8]) -> impl Iterator<Item = Line<'_>> + Clone {
    split_lines(file, |text| (memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len()), 1))
}

/// The rows of delimited text that hold more than separators. A line break in quotes ends no row.
pub fn rows(file: &[u8]) -> impl Iterator<Item = Line<'_>> + Clone {
    let is_filler = |byte: &u8| SEPARATORS.contains(byte) || *byte == b'"';
    let measure = move |text: &[u8]| {
        let (mut from, mut n_lines) = (0, 1);
        while let Some(at) = memchr::memchr3(b'\n', b'\r', b'"', &text[from..]).map(|at| from + at)
        {
            if text[at] != b'"' {
                return (at, n_lines);
            }
            from = at + 1;
            if text[..at].last().is_none_or(is_filler)
                && let Some(length) = memchr::memchr(b'"', &text[from..])
            {
                n_lines += text[from..from + length].iter().filter(|&&byte| byte == b'\n').count();
                from += length + 1;
            }
        }
        (text.len(), n_lines)
    };
    split_lines(file, measure).filter(move |row| !row.bytes.iter().all(is_filler))
}

/// `measure` gives the length of the first line of a text, in bytes and in lines of the file.
fn split_lines(
    mut rest: &[u8],
    measure: impl Fn(&[u8]) -> (usize, usize) + Clone,
) -> impl Iterator<Item = Line<'_>> + Clone {
    let mut number = 1;
    let all = std::iter::from_fn(move || {
        // Files that were joined have a mark where each began.
        rest = rest.strip_prefix(BYTE_ORDER_MARK).unwrap_or(rest);
        let (length, n_lines) = measure(rest);
        let (bytes, ending) = rest.split_at(length);
        let line = (!rest.is_empty()).then_some(Line { number, bytes });
        rest = ending.strip_prefix(b"\r\n").or(ending.get(1..)).unwrap_or_default();
        number += n_lines;
        line
    });
    all.filter(|line| !line.bytes.trim_ascii().is_empty())
}

/// The first of [`SEPARATORS`] that stands between values, outside quotes, in most of these rows.
///
/// With decimal commas, a comma separates only rows that have quotes to protect their numbers.
pub fn find_separator(rows: &[Line<'_>], decimal: Option<Decimal>) -> u8 {
    // The first rows may be titles, and the very last a footer.
    let has_digits = |row: &&Line<'_>| row.bytes.iter().any(u8::is_ascii_digit);
    let last_rows = || rows.iter().rev().filter(has_digits).chain(rows.last()).take(9);
    let splits = |row: &Line<'_>, separator: u8| {
        let end = row.bytes.iter().rposition(|byte| !SEPARATORS.contains(byte)).unwrap_or(0);
        let mut unquoted =
            row.bytes[..end].trim_ascii_start().split(|&byte| byte == b'"').step_by(2);
        let is_mark = separator == b',' && decimal == Some(Decimal::Comma);
        (!is_mark || row.bytes.contains(&b'"')) && unquoted.any(|text| text.contains(&separator))
    };
    let n_split = |separator| last_rows().filter(|row| splits(row, separator)).count();
    let in_most = SEPARATORS.into_iter().find(|&one| 2 * n_split(one) > last_rows().count());
    in_most.or_else(|| SEPARATORS.into_iter().find(|&one| n_split(one) > 0)).unwrap_or(b'\t')
}

impl<'a> Line<'a> {
    /// Hands the text to `parse`, and adds the line number to its fault.
    pub fn parse<T>(self, parse: impl FnOnce(&'a str) -> Result<T, Fault>) -> Result<T, Error> {
        let text = str::from_utf8(self.bytes).map_err(|_| Fault::NotUtf8);
        text.and_then(parse).map_err(|fault| fault.at(self.number))
    }

    pub fn is_comment(self) -> bool {
        matches!(self.bytes.trim_ascii_start(), [b'#' | b'%', ..])
    }

    /// Whether the first word is `tag`, in any letter case.
    pub fn has_tag(self, tag: &str) -> bool {
        self.bytes.trim_ascii_start().split_at_checked(tag.len()).is_some_and(|(word, rest)| {
            word.eq_ignore_ascii_case(tag.as_bytes())
                && rest.first().is_none_or(u8::is_ascii_whitespace)
        })
    }
}

/// Gives each tag, in lower case, and the rest of its line to `on_tag`. Returns the number of the
/// `@data` line. Text above the first tag is a title.
pub fn read_header<'a>(
    lines: &mut impl Iterator<Item = Line<'a>>,
    mut on_tag: impl FnMut(&str, &'a str) -> Result<(), Fault>,
) -> Result<usize, Error> {
    let mut last = 1;
    let is_title = |line: &Line<'_>| !line.bytes.trim_ascii_start().starts_with(b"@");
    for line in lines.filter(|line| !line.is_comment()).skip_while(is_title) {
        last = line.number;
        let (tag, rest) = line.parse(|text| Ok(first_word(text)))?;
        match tag.to_ascii_lowercase().as_str() {
            "@data" if rest.is_empty() || rest.starts_with(['%', '#']) => return Ok(last),
            "@data" => return Err(bad_tag(tag, "a new line", rest).at(last)),
            tag if tag.starts_with('@') => on_tag(tag, rest).map_err(|fault| fault.at(last))?,
            _ => break,
        }
    }
    Err(Fault::NoDataTag.at(last))
}

pub fn bad_tag(tag: &str, expected: &'static str, text: &str) -> Fault {
    Fault::BadTag { tag: tag.to_owned(), expected, text: crate::error::excerpt(text) }
}

/// The first word and what follows it, both trimmed.
pub fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// How a format puts separators inside a field.
#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    /// Double quotes, with `""` for one of them.
    Csv,
    /// Single or double quotes, with backslash escapes.
    Arff,
}

/// The first field, trimmed and unquoted, and the text after its separator if it has one.
#[inline]
pub fn first_field(
    text: &str,
    separator: u8,
    quoting: Quoting,
) -> Result<(Cow<'_, str>, Option<&str>), Fault> {
    let text = &text[text.bytes().take_while(|&byte| byte == b' ').count()..];
    let (quoted, text) = match (text.as_bytes().first(), quoting) {
        (Some(&quote @ b'"'), _) | (Some(&quote @ b'\''), Quoting::Arff) => {
            let (field, after) = unquote(&text[1..], quote, quoting).ok_or(Fault::BadQuote)?;
            (Some(field), after)
        }
        _ => (None, text),
    };
    let end = text.bytes().position(|byte| byte == separator).unwrap_or(text.len());
    let (bare, rest) = (text[..end].trim(), text.get(end + 1..));
    match quoted {
        None => Ok((bare.into(), rest)),
        Some(field) if bare.is_empty() => Ok((field, rest)),
        Some(_) => Err(Fault::BadQuote),
    }
}

/// The text from the start of the last field.
pub fn last_field(text: &str, separator: u8, quoting: Quoting) -> Result<&str, Fault> {
    let first_quote = memchr::memchr2(b'"', b'\'', text.as_bytes()).unwrap_or(text.len());
    let start = memchr::memrchr(separator, &text.as_bytes()[..first_quote]).map_or(0, |at| at + 1);
    let mut last = &text[start..];
    while let (_, Some(rest)) = first_field(last, separator, quoting)? {
        last = rest;
    }
    Ok(last)
}

/// The text up to the closing quote, and the text after it.
pub fn unquote(mut text: &str, quote: u8, quoting: Quoting) -> Option<(Cow<'_, str>, &str)> {
    let escape = if quoting == Quoting::Arff { b'\\' } else { quote };
    let mut field = Cow::from("");
    loop {
        let at = memchr::memchr2(quote, escape, text.as_bytes())?;
        field += &text[..at];
        let mut after = text[at + 1..].chars();
        let escaped = match (text.as_bytes()[at] == quote, after.next()) {
            (true, Some('"')) if quoting == Quoting::Csv => '"',
            (true, _) => return Some((field, &text[at + 1..])),
            (false, Some('n')) => '\n',
            (false, Some('r')) => '\r',
            (false, Some('t')) => '\t',
            (false, escaped) => escaped?,
        };
        field.to_mut().push(escaped);
        text = after.as_str();
    }
}

/// All the fields of a line.
pub fn fields(text: &str, separator: u8, quoting: Quoting) -> Result<Vec<Cow<'_, str>>, Fault> {
    let (mut fields, mut rest) = (Vec::new(), Some(text));
    while let Some(text) = rest {
        let field;
        (field, rest) = first_field(text, separator, quoting)?;
        push(&mut fields, field)?;
    }
    Ok(fields)
}
