//! Lines, header tags and quoted fields.

use std::borrow::Cow;

use crate::{Error, Fault};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A line that is not blank, and its number from 1.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub number: usize,
    pub bytes: &'a [u8],
}

/// The lines that are not blank. They may end in LF, CRLF or CR.
pub fn lines(file: &[u8]) -> impl Iterator<Item = Line<'_>> + Clone {
    let mut rest = file;
    let all = std::iter::from_fn(move || {
        let end = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let (line, ending) = rest.split_at(end);
        rest = ending.strip_prefix(b"\r\n").or(ending.get(1..)).unwrap_or_default();
        // Files that were joined have a mark where each began.
        let text = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        (!line.is_empty() || !ending.is_empty()).then_some(text)
    });
    all.zip(1..)
        .map(|(bytes, number)| Line { number, bytes })
        .filter(|line| !line.bytes.trim_ascii().is_empty())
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
pub fn first_field(
    text: &str,
    separator: char,
    quoting: Quoting,
) -> Result<(Cow<'_, str>, Option<&str>), Fault> {
    let text = text.trim_start_matches(' ');
    let quote = match (text.chars().next(), quoting) {
        (Some(quote @ '"'), _) | (Some(quote @ '\''), Quoting::Arff) => quote,
        _ => {
            let (field, rest) = text.split_once(separator).unzip();
            return Ok((field.unwrap_or(text).trim().into(), rest));
        }
    };
    let (field, after) = unquote(&text[1..], quote, quoting).ok_or(Fault::BadQuote)?;
    let (gap, rest) = after.split_once(separator).unzip();
    if gap.unwrap_or(after).trim().is_empty() {
        Ok((field.into(), rest))
    } else {
        Err(Fault::BadQuote)
    }
}

/// The text up to the closing quote, and the text after it.
fn unquote(mut text: &str, quote: char, quoting: Quoting) -> Option<(String, &str)> {
    let escape = if quoting == Quoting::Arff { '\\' } else { quote };
    let mut field = String::new();
    loop {
        let at = memchr::memchr2(quote as u8, escape as u8, text.as_bytes())?;
        field.push_str(&text[..at]);
        let mut after = text[at + 1..].chars();
        field.push(match (text[at..].starts_with(quote), after.next()) {
            (true, Some('"')) if quoting == Quoting::Csv => '"',
            (true, _) => return Some((field, &text[at + 1..])),
            (false, Some('n')) => '\n',
            (false, Some('r')) => '\r',
            (false, Some('t')) => '\t',
            (false, escaped) => escaped?,
        });
        text = after.as_str();
    }
}

/// All the fields of a line.
pub fn fields(text: &str, separator: char, quoting: Quoting) -> Result<Vec<Cow<'_, str>>, Fault> {
    let (mut fields, mut rest) = (Vec::new(), Some(text));
    while let Some(text) = rest {
        let field;
        (field, rest) = first_field(text, separator, quoting)?;
        fields.push(field);
    }
    Ok(fields)
}
