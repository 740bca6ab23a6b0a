//! The `.ts` format of aeon and sktime: tags, then rows like `1,2,3:4,5,6:label`.

use tsrust_core::Job;

use super::Dataset;
use super::cases::{Cases, expect_count};
use super::numbers::Notation;
use super::text::{Line, bad_tag, first_word, read_header};
use crate::error::excerpt;
use crate::{Error, Fault};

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
    let cases = Cases::with_labels(header.labels.unwrap_or("").split_whitespace());
    let rows = lines.filter(|line| !line.is_comment());
    cases.read(rows, job, |cases, text| header.read_row(cases, text.trim()))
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
                .try_for_each(|values| cases.add_channel(values, Notation::STRICT))?;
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

/// Reads `(t,v),(t,v):(t,v),(t,v)`. Timestamps may hold colons; they are checked and dropped.
fn read_stamped_channels(cases: &mut Cases, mut text: &str) -> Result<(), Fault> {
    let (mut first_stamps, mut stamps) = (Vec::new(), Vec::<&str>::new());
    loop {
        let bad_pair = || Fault::BadPair { text: excerpt(text) };
        let opened = text.trim_start().strip_prefix('(');
        let (pair, rest) = opened.and_then(|text| text.split_once(')')).ok_or_else(bad_pair)?;
        let (stamp, value) = pair.rsplit_once(',').ok_or_else(bad_pair)?;
        let stamp = stamp.trim();
        if stamps.last().is_some_and(|before| is_earlier(stamp, before)) {
            return Err(Fault::TimeGoesBack { text: excerpt(stamp) });
        }
        stamps.push(stamp);
        cases.values.push(Notation::STRICT.number(value)?);

        let mut rest = rest.trim_start().chars();
        let next = rest.next();
        if matches!(next, None | Some(':')) {
            cases.end_channel()?;
            match cases.row().n_channels - 1 {
                0 => first_stamps = std::mem::take(&mut stamps),
                _ if stamps == first_stamps => stamps.clear(),
                channel => return Err(Fault::OtherTimestamps { channel }),
            }
        }
        match next {
            None => return Ok(()),
            Some(',' | ':') => text = rest.as_str(),
            Some(_) => return Err(bad_pair()),
        }
    }
}

/// Numbers and ISO dates in one time zone can be compared. Other timestamps are taken on trust.
fn is_earlier(stamp: &str, before: &str) -> bool {
    if let (Ok(stamp), Ok(before)) = (stamp.parse::<f64>(), before.parse::<f64>()) {
        return stamp < before;
    }
    let is_iso = |text: &str| matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', ..]);
    let has_zone = |text: &str| text.get(10..).is_some_and(|time| time.contains(['+', '-']));
    stamp.len() == before.len() && is_iso(stamp) && !has_zone(stamp) && stamp < before
}
