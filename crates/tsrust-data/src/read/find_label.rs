//! Telling the label of delimited text from its content.
//!
//! A column can be the label if it holds words, or whole numbers that are unlike the values beside
//! them. The first column is tried, then the last. Row numbers are neither labels nor values.

use std::borrow::Cow;
use std::collections::HashSet;

use super::Label;
use super::layout::{Layout, Place, are_numbered, has_digit, names_rows};
use super::numbers::{Notation, loose_number};
use super::text::{first_field, last_field};
use crate::Fault;

/// Enough to judge a column by, and few enough to cost nothing beside the reading.
const ROWS_TO_JUDGE: usize = 128;
/// In fewer rows, labels that all differ or count up are nothing unusual.
const ROWS_FOR_A_PATTERN: usize = 5;
/// More whole numbers than this are classes only if the values are much more varied.
const FEW_CLASSES: usize = 10;

/// What some of the cells in one column are like.
#[derive(Default)]
struct Column {
    n_cells: usize,
    n_distinct: usize,
    n_words: usize,
    n_missing: usize,
    numbers: Vec<f64>,
}

impl Column {
    fn of<'a>(cells: impl Iterator<Item = Cow<'a, str>>) -> Self {
        let (mut column, mut distinct) = (Self::default(), HashSet::new());
        for cell in cells {
            match loose_number(&cell) {
                Some(number) if number.is_nan() => column.n_missing += 1,
                Some(number) => column.numbers.push(number),
                None => column.n_words += 1,
            }
            column.n_cells += 1;
            distinct.insert(cell);
        }
        Self { n_distinct: distinct.len(), ..column }
    }

    fn has_words(&self) -> bool {
        // Some labels may look like numbers, but the odd word among numbers is damage.
        self.n_words > self.numbers.len()
            || (self.n_words > 2.max(self.n_cells / 5) && !self.has_fractions())
    }

    fn has_fractions(&self) -> bool {
        self.numbers.iter().any(|number| number.fract() != 0.0)
    }

    fn all_differ(&self) -> bool {
        self.n_distinct == self.n_cells
    }

    /// Whether the cells count the rows from 0 or 1, given that they are `stride` rows apart.
    fn counts_rows(&self, stride: usize) -> bool {
        let is_count = |start| {
            (0..self.n_cells)
                .map(|at| (start + at * stride) as f64)
                .eq(self.numbers.iter().copied())
        };
        is_count(0) || is_count(1)
    }

    /// Whether the numbers mostly rise by about the same step, as a clock does.
    fn ticks(&self) -> bool {
        let mut steps: Vec<f64> = self.numbers.array_windows().map(|[a, b]| b - a).collect();
        steps.sort_by(f64::total_cmp);
        let usual = steps.get(steps.len() / 2).copied().unwrap_or(0.0);
        let n_usual = steps.iter().filter(|&&step| (step - usual).abs() < usual / 2.0).count();
        n_usual > ROWS_FOR_A_PATTERN && 4 * n_usual >= 3 * self.n_cells
    }
}

/// How well a column would do as the label.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Fit {
    No,
    /// Whole numbers that may as well be values.
    Possible,
    /// Whole numbers with fewer kinds than the values, which are whole too.
    Likely,
    /// Whole numbers that repeat, beside fractions.
    Clear,
    Words,
}

/// Finds the layout of `rows`, which have `width` fields and perhaps the column `names`.
pub fn find_layout(
    rows: &[&str],
    names: &[Cow<'_, str>],
    width: usize,
    notation: Notation,
    label: Label<'_>,
) -> Result<Layout, Fault> {
    let Notation { separator, quoting, .. } = notation;
    // Damage is reported when the row is read.
    let field = |text, index| {
        let next = |text| first_field(text, separator, quoting).unwrap_or_default();
        next((0..index).fold(text, |text, _| next(text).1.unwrap_or(""))).0
    };
    let stride = rows.len().div_ceil(ROWS_TO_JUDGE);
    let sample = || rows.iter().copied().step_by(stride);
    let [first, second] = [0, 1].map(|index| Column::of(sample().map(|row| field(row, index))));
    let last =
        Column::of(sample().map(|row| field(last_field(row, separator, quoting).unwrap_or(""), 0)));
    let middle =
        Column::of(sample().map(|row| field(&row[row.floor_char_boundary(row.len() / 3)..], 1)));

    let n_kinds_of_values = middle.n_distinct.max(second.n_distinct);
    let fit = |column: &Column, at: usize| {
        let is_numbered =
            |at: usize| are_numbered(names) && names.get(at).is_some_and(|name| has_digit(name));
        let n_classes = column.n_distinct;
        if column.has_words() {
            Fit::Words
        } else if column.has_fractions()
            || (at > 0 && column.n_missing > 0)
            || (is_numbered(at) && !is_numbered(width - 1))
        {
            Fit::No
        } else if middle.has_fractions() || second.has_fractions() {
            if n_classes > 1 && !column.all_differ() { Fit::Clear } else { Fit::Possible }
        } else if n_classes > 1 && 2 * n_classes <= n_kinds_of_values {
            Fit::Likely
        } else if n_classes <= FEW_CLASSES.min(rows.len() / 2).max(ROWS_FOR_A_PATTERN) {
            Fit::Possible
        } else {
            Fit::No
        }
    };
    let (second_fit, last_fit) = (fit(&second, 1), fit(&last, width - 1));

    let told = Place::told(label, names, width)?;
    let is_named = names.first().is_some_and(|name| names_rows(name));
    let is_many = rows.len() >= ROWS_FOR_A_PATTERN;
    let enough = if is_named { Fit::Likely } else { Fit::Clear };
    let has_other_label = told.is_some() || second_fit >= enough || last_fit >= enough;
    let has_row_names = told != Some(Place::At(0))
        && first.all_differ()
        && (first.counts_rows(stride) && (is_many || is_named)
            || has_other_label && (is_named || first.has_words() && (is_many || told.is_some())));

    let (start, start_fit) = if has_row_names { (1, second_fit) } else { (0, fit(&first, 0)) };
    let place = told.or(match (start_fit, last_fit) {
        (Fit::No, Fit::No) | (Fit::Possible, Fit::Likely) => None,
        // Numbers that count the rows may still be the labels, so the others must be beyond doubt.
        (Fit::No | Fit::Possible, Fit::No | Fit::Possible) if has_row_names && !is_named => None,
        _ if start_fit >= last_fit => Some(Place::At(start)),
        _ => Some(Place::Last),
    });
    let layout = Layout { has_row_names, label: place.unwrap_or(Place::Nowhere) };

    // A sensor log has more rows than columns, and a clock or the names of its channels.
    if rows.len() > width && !are_numbered(names) {
        for column in (0..3).filter(|&column| told != Some(Place::At(column))) {
            let cells = || rows.iter().take(32).map(|row| field(row, column));
            let is_time =
                |cell: Cow<'_, str>| cell.contains(':') && cell.starts_with(char::is_numeric);
            let counts_rows = column == 0 && first.counts_rows(stride);
            if !counts_rows && (cells().all(is_time) || Column::of(cells()).ticks()) {
                return Err(Fault::Clock { column });
            }
        }
    }
    if (place.is_some() && told.is_none()) || !are_numbered(names) {
        // A last column that says the same in every row is a note, and no rival for the label.
        let has_note = last.has_words() && last.n_distinct == 1 && layout.label == Place::At(start);
        layout.check_names(&names[..names.len().saturating_sub(has_note.into())])?;
    }
    if label == Label::Auto && !names.is_empty() && !are_numbered(names) && rows.len() > 2 * width {
        return Err(Fault::MaybeChannels);
    }
    place.map(|_| layout).ok_or(Fault::NoLabelColumn)
}
