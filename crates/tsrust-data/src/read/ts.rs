//! The `.ts` format of aeon and sktime: tags, then rows like `1,2,3:4,5,6:label`.

use tsrust_core::{Job, memory};

use super::cases::{Cases, expect_count};
use super::numbers::Notation;
use super::text::{Line, bad_tag, first_word, read_header};
use super::{Dataset, push};
use crate::error::excerpt;
use crate::{Error, Fault};

/// As a share of the shortest step. Months differ by a tenth, and so do rounded times.
const STEP_TOLERANCE: f64 = 0.15;
/// A longer gap suggests that the shortest step is not the step at all.
const MAX_STEPS_IN_A_GAP: f64 = 1000.0;

#[derive(Default)]
struct Header<'a> {
    timestamps: bool,
    univariate: bool,
    n_channels: Option<usize>,
    equal_length: Option<bool>,
    length: Option<usize>,
    /// The declared labels, if there are labels.
    labels: Option<&'a str>,
    regression: bool,
}

pub fn read<'a>(
    mut lines: impl Iterator<Item = Line<'a>>,
    job: &Job<'_>,
) -> Result<Dataset, Error> {
    let mut header = Header::default();
    read_header(&mut lines, |tag, text| header.set(tag, text))?;
    let mut cases = Cases::with_labels(header.labels.unwrap_or("").split_whitespace());
    for line in lines.filter(|line| !line.is_comment()) {
        cases.read_line(line, job, |cases, text| header.read_row(cases, text.trim()))?;
    }
    cases.finish()
}

impl<'a> Header<'a> {
    fn set(&mut self, tag: &str, text: &'a str) -> Result<(), Fault> {
        let (word, rest) = first_word(text);
        let flag = || word.to_lowercase().parse().map_err(|_| bad_tag(tag, "true or false", word));
        let count = || word.parse().map_err(|_| bad_tag(tag, "a whole number", word));
        match tag {
            "@timestamps" => self.timestamps = flag()?,
            "@univariate" => self.univariate = flag()?,
            "@dimension" | "@dimensions" => self.n_channels = Some(count()?),
            "@equallength" => self.equal_length = Some(flag()?),
            // Some writers give 0 or -1 when lengths differ.
            "@serieslength" if word == "0" || word == "-1" => {}
            "@serieslength" => self.length = Some(count()?),
            "@classlabel" | "@classlabels" => self.labels = flag()?.then_some(rest),
            "@targetlabel" => self.regression = flag()?,
            _ => {}
        }
        Ok(())
    }

    fn read_row(&mut self, cases: &mut Cases, text: &str) -> Result<(), Fault> {
        let has_target = self.regression || self.labels.is_some();
        let (channels, target) = match has_target {
            true => text.rsplit_once(':').ok_or(Fault::NoLabel)?,
            false => (text.strip_suffix(':').unwrap_or(text), ""),
        };
        if self.timestamps {
            read_stamped_channels(cases, channels)?;
        } else {
            channels
                .split(':')
                .try_for_each(|values| cases.add_channel([values], Notation::STRICT))?;
        }
        let row = cases.row();
        expect_count("channels", row.n_channels, self.univariate.then_some(1), "@univariate")?;
        expect_count("channels", row.n_channels, self.n_channels, "@dimensions")?;
        if self.equal_length == Some(true) {
            let length = *self.length.get_or_insert(row.n_timepoints);
            expect_count("time points", row.n_timepoints, Some(length), "@equalLength")?;
        }
        match (self.regression, has_target) {
            (true, _) => cases.add_target(target),
            (false, true) => cases.add_label(target.trim()),
            (false, false) => Ok(()),
        }
    }
}

/// Reads `(t,v),(t,v):(t,v),(t,v)`. Where the times skip steps, the values are missing.
fn read_stamped_channels(cases: &mut Cases, mut text: &str) -> Result<(), Fault> {
    let (mut first_times, mut pairs) = (Vec::new(), Vec::<(f64, f64)>::new());
    loop {
        let bad_pair = || Fault::BadPair { text: excerpt(text) };
        let opened = text.trim_start().strip_prefix('(');
        let (pair, rest) = opened.and_then(|text| text.split_once(')')).ok_or_else(bad_pair)?;
        let (stamp, value) = pair.rsplit_once(',').ok_or_else(bad_pair)?;
        let time = seconds(stamp.trim()).filter(|time| time.is_finite()).ok_or_else(bad_pair)?;
        if pairs.last().is_some_and(|&(before, _)| time <= before) {
            return Err(Fault::TimeGoesBack { text: excerpt(stamp.trim()) });
        }
        push(&mut pairs, (time, Notation::STRICT.number(value)?))?;

        let mut rest = rest.trim_start().chars();
        let next = rest.next();
        if matches!(next, None | Some(':')) {
            let times = memory::collect(pairs.iter().map(|&(time, _)| time))?;
            match cases.row().n_channels {
                0 => first_times = times,
                _ if times == first_times => {}
                channel => return Err(Fault::OtherTimestamps { channel }),
            }
            add_at_even_steps(cases, &std::mem::take(&mut pairs))?;
        }
        match next {
            None => return Ok(()),
            Some(',' | ':') => text = rest.as_str(),
            Some(_) => return Err(bad_pair()),
        }
    }
}

fn add_at_even_steps(cases: &mut Cases, pairs: &[(f64, f64)]) -> Result<(), Fault> {
    let gaps = pairs.array_windows().map(|[before, after]| after.0 - before.0);
    let step = gaps.clone().fold(f64::INFINITY, f64::min);
    for (&(_, value), n_steps) in
        pairs.iter().zip([1.0].into_iter().chain(gaps.map(|gap| gap / step)))
    {
        if !((n_steps - n_steps.round()).abs() <= STEP_TOLERANCE && n_steps <= MAX_STEPS_IN_A_GAP) {
            return Err(Fault::UnevenTimestamps);
        }
        let length = cases.values.len() + n_steps.round() as usize - 1;
        memory::resize(&mut cases.values, length, f64::NAN)?;
        push(&mut cases.values, value)?;
    }
    cases.end_channel()
}

/// A timestamp as a number: itself, or the seconds in a date and time written as in ISO 8601.
fn seconds(stamp: &str) -> Option<f64> {
    if let Ok(number) = stamp.parse() {
        return Some(number);
    }
    let (date, rest) = match stamp.as_bytes() {
        [_, _, _, _, b'-' | b'/', ..] => stamp.split_once([' ', 'T']).unwrap_or((stamp, "0")),
        _ => ("1-1-1", stamp),
    };
    let mut parts = date.split(['-', '/']).map(|part| part.parse::<u16>().ok().map(i64::from));
    let (year, month, day) = (parts.next()??, parts.next()??, parts.next()??);
    // Counted from March, a year has its leap day last.
    let (year, month) = if month < 3 { (year - 1, month + 9) } else { (year, month - 3) };
    let days =
        365 * (year - 2000) + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
    let clock = |text: &str| -> Option<f64> {
        let parts = text.trim().split(':').zip([3600.0, 60.0, 1.0]);
        parts.map(|(part, unit)| Some(part.parse::<f64>().ok()? * unit)).sum()
    };
    let rest = rest.trim_end_matches('Z');
    let offset = match rest.split_once(['+', '-']) {
        Some((time, zone)) if rest.contains('+') => clock(time)? - clock(zone)?,
        Some((time, zone)) => clock(time)? + clock(zone)?,
        None => clock(rest)?,
    };
    Some(86_400.0 * days as f64 + offset)
}
