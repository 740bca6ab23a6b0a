//! The rows of a `.ts` file.

use tsrust_core::{Collection, Job, memory};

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
    let target_bytes: usize = targets.iter().map(|target| target.as_ref().len() + 1).sum();
    let mut text =
        memory::with_capacity(&[series.values().len() * MAX_BYTES_PER_VALUE + target_bytes])?;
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
