//! The representations of a series that intervals are drawn from.

use std::borrow::Cow;
use std::ops::Range;
use std::str::FromStr;

use tsrust_catch22::Extractor;
use tsrust_core::memory;
use tsrust_core::reduce::peak;
use tsrust_core::signal::{Periodogram, differences, resample};
use tsrust_core::{Collection, Job, dispatch};

use crate::error::{Error, check_count, check_match};
use crate::workspace::Workspace;

/// Leaves room for a slope's sum over the periodogram of the longest series.
const LARGEST_VALUE: f64 = 1e275;

/// Views are computed in tasks of about this many values, so that a task outlasts its hand-off.
const VALUES_PER_TASK: usize = 1 << 13;

/// One representation of each channel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum View {
    /// The values as given.
    Base,
    /// The steps from each point to the next.
    Differences,
    /// The magnitudes of the Fourier transform.
    Periodogram,
}

impl View {
    /// The name that [`FromStr`] takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Base => "base",
            Self::Differences => "differences",
            Self::Periodogram => "periodogram",
        }
    }

    /// The length of this view of a series.
    pub fn length(self, n_timepoints: usize) -> usize {
        match self {
            Self::Base => n_timepoints,
            Self::Differences => n_timepoints.saturating_sub(1),
            Self::Periodogram => Periodogram::n_bins(n_timepoints),
        }
    }
}

impl FromStr for View {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let all = [Self::Base, Self::Differences, Self::Periodogram];
        let found = all.into_iter().find(|view| view.name() == name);
        found.ok_or_else(|| Error::UnknownName { kind: "view", name: name.to_owned() })
    }
}

/// How a forest sees its series: at one length, through its views.
#[derive(Debug, Clone, PartialEq)]
pub struct Layout {
    pub(crate) n_channels: usize,
    pub(crate) n_timepoints: usize,
    pub(crate) views: Vec<View>,
    pub(crate) length_is_feature: bool,
    centers_spectra: bool,
}

impl Layout {
    /// Series of any other length are resampled to `n_timepoints`. With `length_is_feature`,
    /// their own length is every tree's last column.
    ///
    /// # Errors
    /// If a count is zero, or too large.
    pub fn new(
        n_channels: usize,
        n_timepoints: usize,
        views: Vec<View>,
        length_is_feature: bool,
    ) -> Result<Self, Error> {
        check_count("channels", n_channels)?;
        check_count("time points", n_timepoints)?;
        check_count("views", views.len())?;
        if n_timepoints > Extractor::LONGEST {
            return Err(Error::TooLong { n_timepoints });
        }
        Ok(Self { n_channels, n_timepoints, views, length_is_feature, centers_spectra: true })
    }

    /// Sets whether a series' mean is taken out of its periodogram, as it is by default.
    pub fn centering_spectra(self, centers_spectra: bool) -> Self {
        Self { centers_spectra, ..self }
    }

    /// The length of each view.
    pub fn view_lengths(&self) -> impl Iterator<Item = usize> {
        self.views.iter().map(|view| view.length(self.n_timepoints))
    }

    /// Each view of `series`, as a C-order `(n_cases, n_channels, length)` array.
    ///
    /// # Errors
    /// If the channels differ from the layout's, the values are so large that sums of them would
    /// overflow, the views do not fit in memory, or the job is cancelled.
    pub fn representations(
        &self,
        series: Collection<'_>,
        job: &Job<'_>,
    ) -> Result<Vec<Vec<f64>>, Error> {
        let views = Views::new(self, series, job)?.views;
        let owned = |view: ViewValues<'_>| match view.values {
            Cow::Borrowed(values) => Ok(memory::collect(values.iter().copied())?),
            Cow::Owned(values) => Ok(values),
        };
        views.into_iter().map(owned).collect()
    }

    /// The number of values in all views of one case.
    pub(crate) fn values_per_case(&self) -> usize {
        self.n_channels.saturating_mul(self.view_lengths().sum::<usize>().max(1))
    }
}

/// All views of some cases.
pub(crate) struct Views<'a> {
    pub series: Collection<'a>,
    pub views: Vec<ViewValues<'a>>,
}

/// One view of some cases, as a C-order `(n_cases, n_channels, length)` array.
pub(crate) struct ViewValues<'a> {
    pub values: Cow<'a, [f64]>,
    pub n_channels: usize,
    pub length: usize,
}

impl ViewValues<'_> {
    /// From a case to its `points` of one channel.
    #[inline]
    pub fn interval<'v>(
        &'v self,
        channel: usize,
        points: Range<usize>,
    ) -> impl Fn(u32) -> &'v [f64] + Copy {
        let values = &self.values[channel * self.length + points.start..];
        let (stride, length) = (self.n_channels * self.length, points.len());
        move |case| &values[case as usize * stride..][..length]
    }
}

impl<'a> Views<'a> {
    pub fn new(layout: &Layout, series: Collection<'a>, job: &Job<'_>) -> Result<Self, Error> {
        check_match("channels", layout.n_channels, series.n_channels())?;
        check_count("cases", series.n_cases())?;
        check_scale(series.values())?;
        let has_the_length = series.common_length() == Some(layout.n_timepoints);
        let views = layout.views.iter().map(|&view| {
            let values = match view {
                View::Base if has_the_length => Cow::Borrowed(series.values()),
                _ => Cow::Owned(compute(view, layout, series, job)?),
            };
            let length = view.length(layout.n_timepoints);
            Ok(ViewValues { values, n_channels: layout.n_channels, length })
        });
        Ok(Self { series, views: views.collect::<Result<_, Error>>()? })
    }
}

fn check_scale(values: &[f64]) -> Result<(), Error> {
    if dispatch!(_ => values.iter().fold(true, |ok, value| ok & (value.abs() <= LARGEST_VALUE))) {
        return Ok(());
    }
    let largest = peak(values);
    Err(Error::ScaleTooLarge { largest, limit: LARGEST_VALUE })
}

fn compute(
    view: View,
    layout: &Layout,
    series: Collection<'_>,
    job: &Job<'_>,
) -> Result<Vec<f64>, Error> {
    let &Layout { n_channels, n_timepoints, centers_spectra, .. } = layout;
    let length = view.length(n_timepoints);
    if length == 0 {
        return Ok(Vec::new());
    }

    let mut values = memory::zeros(&[series.n_cases(), n_channels, length])?;
    let rows_per_task = VALUES_PER_TASK.div_ceil(length);
    job.for_each(
        values.chunks_mut(rows_per_task * length).enumerate(),
        || (Workspace::borrow(n_timepoints), Vec::new()),
        |(workspace, resampled), (task, rows)| {
            for (row, out) in (task * rows_per_task..).zip(rows.chunks_exact_mut(length)) {
                let mut channel = series.series(row / n_channels).channel(row % n_channels);
                if channel.len() != n_timepoints {
                    memory::resize(resampled, n_timepoints, 0.0)?;
                    resample(channel, resampled);
                    channel = resampled;
                }
                match view {
                    View::Base => out.copy_from_slice(channel),
                    View::Differences => differences(channel, out),
                    View::Periodogram => {
                        workspace.periodogram().compute(channel, centers_spectra, out)?
                    }
                }
            }
            Ok::<_, Error>(())
        },
    )?;
    Ok(values)
}
