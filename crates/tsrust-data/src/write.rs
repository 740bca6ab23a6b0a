//! The rows of a `.ts` file.

use tsrust_core::memory::{Bytes, ensure_fits};
use tsrust_core::{Collection, Job};

use crate::Error;

/// The longest number, "-1.2345678901234567e-308", and its separator.
const MAX_BYTES_PER_VALUE: usize = 25;

/// Formats each series as a line, with the shortest digits that read back as the same value.
///
/// `targets` is empty or has one entry for each case, with no colon or line end in it.
///
/// # Errors
/// If the number of targets is wrong, or the text would not fit in memory.
pub fn write_ts_rows(
    series: Collection<'_>,
    targets: &[impl AsRef<str>],
    job: &Job<'_>,
) -> Result<Vec<u8>, Error> {
    if !targets.is_empty() && targets.len() != series.n_cases() {
        let (expected, found) = (series.n_cases(), targets.len());
        return Err(Error::WrongSize { what: "targets", expected, found });
    }
    let n_values = series.values().len();
    ensure_fits(Bytes::of::<u8>(&[n_values, MAX_BYTES_PER_VALUE]), || "the file's text".into())?;
    let mut text = Vec::with_capacity(n_values * MAX_BYTES_PER_VALUE);
    let mut digits = ryu::Buffer::new();
    for (case, one) in series.iter().enumerate() {
        for channel in one.channels() {
            job.checkpoint()?;
            for &value in channel {
                text.extend(if value.is_nan() { "?" } else { digits.format(value) }.as_bytes());
                text.push(b',');
            }
            text.pop();
            text.push(b':');
        }
        match targets.get(case) {
            Some(target) => text.extend(target.as_ref().as_bytes()),
            None => drop(text.pop()),
        }
        text.push(b'\n');
    }
    Ok(text)
}
