//! Transforms that treat each channel of each series on its own.

use std::iter::once;
use std::ops::Range;

use tsrust_core::memory::{self, Bytes};
use tsrust_core::signal::{self, Periodogram};
use tsrust_core::{Collection, Job, dispatch};

use crate::Error;
use crate::scale::{Rounding, Scaling};

/// About 100 µs of the lightest transform, which is a few times the cost of waking a thread.
const VALUES_PER_TASK: usize = 1 << 16;

/// What to do to each channel. Only [`Transform::FillGaps`] takes NaN.
#[derive(Debug, Clone, PartialEq)]
pub enum Transform {
    /// Gives it mean 0 and variance 1, or zeros if it is flat.
    Standardize(Rounding),
    /// Stretches it from the first number to the second, or gives the first if it is flat.
    MinMax((f64, f64), Rounding),
    /// Applies that channel's scaling, and then takes 0 and 1 to the two numbers.
    Scale(Vec<Scaling>, (f64, f64)),
    /// Interpolates it linearly at this many evenly spaced places.
    Resample(usize),
    /// Replaces NaN by linear interpolation, and by the nearest value at either end.
    FillGaps,
    /// Takes the differences between neighbours, this many times over.
    Differences(usize, Rounding),
    /// Takes the magnitudes of its Fourier transform, as [`Periodogram`] does.
    Periodogram {
        /// Whether to take out the mean first.
        center: bool,
    },
}

#[derive(Default)]
struct Scratch {
    periodogram: Option<Periodogram>,
    steps: [Vec<f64>; 2],
}

impl Transform {
    /// The offsets of the result, as [`Collection::new`] takes them.
    ///
    /// # Errors
    /// If a series is too short, or the result would not fit in memory.
    pub fn offsets(&self, series: Collection<'_>) -> Result<Vec<usize>, Error> {
        let n_timepoints: f64 = series.lengths().map(|length| self.length(length) as f64).sum();
        let size = Bytes(Bytes::of::<f64>(&[series.n_channels()]).0 * n_timepoints);
        // The caller allocates the result, and NumPy would not check it.
        memory::ensure_fits(size, || "the transformed series".into())?;
        let mut offsets = memory::zeros(&[series.n_cases() + 1])?;
        for (case, length) in series.lengths().enumerate() {
            match (self.length(length), self) {
                (0, &Self::Differences(order, _)) => {
                    return Err(Error::TooShort { case, length, order });
                }
                (0, _) => return Err(tsrust_core::Error::EmptySeries { case }.into()),
                (length, _) => offsets[case + 1] = offsets[case] + length,
            }
        }
        Ok(offsets)
    }

    /// Writes the transformed series to `out`, laid out by [`Transform::offsets`].
    /// Progress is counted in cases.
    ///
    /// # Errors
    /// As [`Transform::offsets`]; if a channel is all NaN; or if a result overflows.
    pub fn apply(
        &self,
        series: Collection<'_>,
        out: &mut [f64],
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let (offsets, n_channels) = (self.offsets(series)?, series.n_channels());
        let expected = offsets[series.n_cases()] * n_channels;
        if out.len() != expected {
            return Err(Error::WrongSize { what: "output values", expected, found: out.len() });
        }
        if let Self::Scale(scalings, _) = self
            && scalings.len() != n_channels
        {
            let (expected, found) = (scalings.len(), n_channels);
            return Err(Error::WrongSize { what: "channels", expected, found });
        }
        let tasks = split(&offsets, n_channels, out).into_iter();
        job.for_each(tasks, Scratch::default, |scratch, (cases, out)| {
            self.apply_to_cases(series, cases, out, scratch, job)
        })
    }

    fn length(&self, n_timepoints: usize) -> usize {
        match *self {
            Self::Resample(length) => length,
            Self::Differences(order, _) => n_timepoints.saturating_sub(order),
            Self::Periodogram { .. } => Periodogram::n_bins(n_timepoints),
            _ => n_timepoints,
        }
    }

    fn apply_to_cases(
        &self,
        series: Collection<'_>,
        cases: Range<usize>,
        mut rest: &mut [f64],
        scratch: &mut Scratch,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        for case in cases.clone() {
            for (channel, values) in series.series(case).channels().enumerate() {
                let out;
                (out, rest) = rest.split_at_mut(self.length(values.len()));
                if values.len() >= VALUES_PER_TASK {
                    job.checkpoint()?;
                }
                self.apply_to_channel(channel, values, out, scratch, job)?;
                self.check_result(out, case, channel)?;
            }
        }
        job.advance(cases.len());
        Ok(())
    }

    fn check_result(&self, out: &[f64], case: usize, channel: usize) -> Result<(), Error> {
        match self {
            Self::FillGaps if out[0].is_nan() => Err(Error::NothingKnown { case, channel }),
            // These cannot leave the range of a double.
            Self::FillGaps | Self::Standardize(_) | Self::Resample(_) => Ok(()),
            // No early exit, so that the check vectorises.
            _ if dispatch!(_ => out.iter().fold(true, |all, v| all & v.is_finite())) => Ok(()),
            _ => Err(Error::Overflow { case }),
        }
    }

    fn apply_to_channel(
        &self,
        channel: usize,
        values: &[f64],
        out: &mut [f64],
        scratch: &mut Scratch,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        match self {
            Self::Standardize(rounding) => {
                Scaling::standardizing(once(values), *rounding).apply(values, (0.0, 1.0), out)
            }
            Self::MinMax(range, rounding) => {
                Scaling::spanning(values, *rounding).apply(values, *range, out)
            }
            Self::Scale(scalings, range) => scalings[channel].apply(values, *range, out),
            Self::Resample(_) => signal::resample(values, out),
            Self::FillGaps => {
                out.copy_from_slice(values);
                fill_gaps(out);
            }
            Self::Differences(0, _) => out.copy_from_slice(values),
            Self::Differences(order, rounding) => {
                match order {
                    1 => signal::differences(values, out),
                    _ => repeated_differences(values, out, &mut scratch.steps, job)?,
                }
                rounding.level_steps(values, out);
            }
            Self::Periodogram { center } => {
                scratch.periodogram.get_or_insert_default().compute(values, *center, out)?
            }
        }
        Ok(())
    }
}

/// Runs of cases with about [`VALUES_PER_TASK`] results each, and their parts of `out`.
fn split<'o>(
    offsets: &[usize],
    n_channels: usize,
    mut rest: &'o mut [f64],
) -> Vec<(Range<usize>, &'o mut [f64])> {
    let (mut tasks, mut start) = (Vec::new(), 0);
    for end in 1..offsets.len() {
        let n_values = (offsets[end] - offsets[start]) * n_channels;
        if n_values >= VALUES_PER_TASK || end == offsets.len() - 1 {
            let part;
            (part, rest) = rest.split_at_mut(n_values);
            tasks.push((start..end, part));
            start = end;
        }
    }
    tasks
}

/// Takes differences until they are as short as `out`.
fn repeated_differences(
    values: &[f64],
    out: &mut [f64],
    [current, next]: &mut [Vec<f64>; 2],
    job: &Job<'_>,
) -> Result<(), Error> {
    memory::resize(current, values.len(), 0.0)?;
    current.copy_from_slice(values);
    while current.len() > out.len() {
        if (values.len() - out.len()).saturating_mul(values.len()) >= VALUES_PER_TASK {
            job.checkpoint()?;
        }
        memory::resize(next, current.len() - 1, 0.0)?;
        signal::differences(current, next);
        std::mem::swap(current, next);
    }
    out.copy_from_slice(current);
    Ok(())
}

/// Leaves the NaN in place if there is nothing else.
fn fill_gaps(values: &mut [f64]) {
    let mut done = 0;
    while let Some(to_gap) = values[done..].iter().position(|value| value.is_nan()) {
        let start = done + to_gap;
        let width = values[start..].iter().take_while(|value| value.is_nan()).count();
        done = start + width;
        let (before, after) = (values[..start].last(), values.get(done));
        let (Some(&from), Some(&to)) = (before.or(after), after.or(before)) else { return };
        for (step, out) in values[start..done].iter_mut().enumerate() {
            *out = signal::interpolate(from, to, (step + 1) as f64 / (width + 1) as f64);
        }
    }
}
