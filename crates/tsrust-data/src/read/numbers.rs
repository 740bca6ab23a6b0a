//! Numbers as people write them. Every value is rounded correctly, so files round-trip exactly.

use tsrust_core::memory;

use super::text::Quoting;
use crate::Fault;
use crate::error::excerpt;

/// Spellings of a missing value, in any letter case. "NaN" is parsed as a number.
const MISSING: [&str; 6] = ["?", "NA", "N/A", "#N/A", "null", "None"];

/// The mark between the whole part of a number and its fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decimal {
    /// 1.5
    Point,
    /// 1,5
    Comma,
}

impl Decimal {
    /// Finds the mark from the first number that can be read in only one way.
    ///
    /// If there is none, the point in "1.234" is a decimal mark, unless the `separator` is a
    /// semicolon: those are the custom where a point separates thousands.
    ///
    /// The error has the place of the first number that is ambiguous.
    pub(crate) fn infer<'a, Place>(
        cells: impl Iterator<Item = (Place, &'a str)>,
        separator: u8,
    ) -> Result<Self, (Place, Fault)> {
        let mut doubt = None;
        for (place, cell) in cells {
            let cell = bare(cell);
            let Some(at) = cell.rfind(['.', ',']).filter(|_| loose_number(cell).is_some()) else {
                continue;
            };
            let mark = if cell[at..].starts_with('.') { Self::Point } else { Self::Comma };
            if !could_group_thousands(&cell[..at], &cell[at + 1..]) {
                return Ok(mark);
            }
            if doubt.is_none() && (mark == Self::Comma || separator == b';') {
                doubt = Some((place, Fault::AmbiguousMark { text: excerpt(cell) }));
            }
        }
        doubt.map_or(Ok(Self::Point), Err)
    }
}

fn could_group_thousands(before: &str, after: &str) -> bool {
    let leading = before.trim_start_matches(['-', '+', '\u{2212}']);
    matches!((leading.len(), after.len()), (1..=3, 3))
        && !leading.starts_with('0')
        && leading.bytes().chain(after.bytes()).all(|byte| byte.is_ascii_digit())
}

/// A field without the spaces and quotes around it.
fn bare(field: &str) -> &str {
    let field = field.trim();
    let inside = |quote| field.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).map_or(field, str::trim)
}

/// How a file writes a run of values.
#[derive(Clone, Copy)]
pub struct Notation {
    pub separator: u8,
    pub decimal: Decimal,
    /// An empty field is a missing value only in CSV.
    pub quoting: Quoting,
}

impl Notation {
    /// That of `.ts` and ARFF.
    pub const STRICT: Self =
        Self { separator: b',', decimal: Decimal::Point, quoting: Quoting::Arff };

    /// Appends the values in `text` to `values`.
    pub fn extend(self, values: &mut Vec<f64>, text: &str) -> Result<(), Fault> {
        // A text holds no more values than bytes.
        memory::reserve(values, text.len() + 1)?;
        let mut start = 0;
        while start <= text.len() {
            start += text.as_bytes()[start..].iter().take_while(|&&byte| byte == b' ').count();
            let (value, length) = match self.plain_number(&text.as_bytes()[start..]) {
                Some(found) => found,
                None => {
                    let field = self.first_field(&text[start..]);
                    (self.number(field)?, field.len())
                }
            };
            values.push(value);
            start += length + 1;
        }
        Ok(())
    }

    /// The text up to the first separator that is not in quotes.
    fn first_field(self, text: &str) -> &str {
        let closing_quote = text.strip_prefix('"').and_then(|inner| inner.find('"')).unwrap_or(0);
        let mut rest = text.bytes().skip(closing_quote);
        let length = rest.position(|byte| byte == self.separator);
        length.map_or(text, |length| &text[..closing_quote + length])
    }

    /// The usual case, in one pass: a number that reaches to the separator. Also gives its length.
    #[inline]
    fn plain_number(self, bytes: &[u8]) -> Option<(f64, usize)> {
        let (value, length) = fast_float2::parse_partial::<f64, _>(bytes).ok()?;
        let fills_field = bytes.get(length).is_none_or(|&next| next == self.separator);
        (fills_field && self.decimal == Decimal::Point && !value.is_infinite())
            .then_some((value, length))
    }

    /// The value of one field, NaN if it is missing.
    #[inline]
    pub fn number(self, field: &str) -> Result<f64, Fault> {
        let (mut bytes, mut swapped) = (field.as_bytes(), [0; 32]);
        if self.decimal == Decimal::Comma {
            for (new, &old) in swapped.iter_mut().zip(bytes) {
                *new = match old {
                    b',' => b'.',
                    b'.' => b',',
                    _ => old,
                };
            }
            bytes = swapped.get(..bytes.len()).unwrap_or_default();
        }
        match fast_float2::parse::<f64, _>(bytes) {
            Ok(value) if !value.is_infinite() => Ok(value),
            _ => self.unusual_number(field),
        }
    }

    fn unusual_number(self, field: &str) -> Result<f64, Fault> {
        let field = bare(field);
        if (field.is_empty() && self.quoting == Quoting::Csv)
            || MISSING.iter().any(|word| word.eq_ignore_ascii_case(field))
        {
            return Ok(f64::NAN);
        }
        let (mark, other) = if self.decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
        let parsed = fast_float2::parse::<f64, _>(field).or_else(|_| {
            let plain = |c| match c {
                ',' => '.',
                '\u{2212}' => '-',
                _ => c,
            };
            fast_float2::parse(field.chars().map(plain).collect::<String>())
        });
        let is_digits = || field.chars().all(|c| c.is_ascii_digit() || "+-.,".contains(c));
        if field.contains(other) && (parsed.is_ok() || (field.contains(mark) && is_digits())) {
            return Err(Fault::WrongMark { text: excerpt(field), mark });
        }
        match parsed {
            Ok(value) if value.is_infinite() => Err(Fault::Infinite { text: excerpt(field) }),
            Ok(value) => Ok(value),
            Err(_) => Err(Fault::NotANumber { text: excerpt(field) }),
        }
    }
}

/// The value of a field with either decimal mark: NaN if it is missing, and `None` for a word.
pub fn loose_number(field: &str) -> Option<f64> {
    let with =
        |decimal| Notation { decimal, quoting: Quoting::Csv, ..Notation::STRICT }.number(field);
    match with(Decimal::Point) {
        Err(Fault::NotANumber { .. }) => None,
        // What is damaged, but a number, counts as a fraction.
        value => Some(value.or_else(|_| with(Decimal::Comma)).unwrap_or(0.5)),
    }
}
