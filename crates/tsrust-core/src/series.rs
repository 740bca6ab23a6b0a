//! One series: its channels lie one after another in a single slice.

use crate::Error;

/// A borrowed series with at least one channel and one time point.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Series<'a> {
    pub(crate) values: &'a [f64],
    pub(crate) n_channels: usize,
    pub(crate) n_timepoints: usize,
}

impl<'a> Series<'a> {
    /// Reads `values` as `n_channels` channels of equal length.
    ///
    /// # Errors
    /// If the series is empty, does not divide into channels, or holds NaN or infinity.
    pub fn new(values: &'a [f64], n_channels: usize) -> Result<Self, Error> {
        let n_timepoints = count_timepoints(values.len(), n_channels)?;
        if n_timepoints == 0 {
            return Err(Error::EmptySeries { case: 0 });
        }
        let series = Self { values, n_channels, n_timepoints };
        series.check_finite(0)?;
        Ok(series)
    }

    /// All values, channel after channel.
    #[inline]
    pub fn values(self) -> &'a [f64] {
        self.values
    }

    /// The number of channels.
    #[inline]
    pub fn n_channels(self) -> usize {
        self.n_channels
    }

    /// The length of each channel.
    #[inline]
    pub fn n_timepoints(self) -> usize {
        self.n_timepoints
    }

    /// The values of one channel.
    #[inline]
    pub fn channel(self, channel: usize) -> &'a [f64] {
        &self.values[channel * self.n_timepoints..][..self.n_timepoints]
    }

    /// One channel, as a series of its own.
    #[inline]
    pub fn only_channel(self, channel: usize) -> Self {
        Self { values: self.channel(channel), n_channels: 1, ..self }
    }

    /// The channels, in order.
    #[inline]
    pub fn channels(self) -> std::slice::ChunksExact<'a, f64> {
        self.values.chunks_exact(self.n_timepoints)
    }

    pub(crate) fn check_finite(self, case: usize) -> Result<(), Error> {
        first_non_finite(self.values).map_or(Ok(()), |at| {
            Err(Error::NonFinite {
                case,
                channel: at / self.n_timepoints,
                position: at % self.n_timepoints,
                value: self.values[at],
            })
        })
    }
}

pub(crate) fn count_timepoints(n_values: usize, n_channels: usize) -> Result<usize, Error> {
    match n_values.checked_rem(n_channels) {
        None => Err(Error::NoChannels),
        Some(0) => Ok(n_values / n_channels),
        Some(_) => Err(Error::UnevenChannels { n_values, n_channels }),
    }
}

pub(crate) fn first_non_finite(values: &[f64]) -> Option<usize> {
    // The first pass has no early exit, so that it vectorises.
    let clean = crate::dispatch!(_ => values.iter().fold(true, |clean, v| clean & v.is_finite()));
    if clean { None } else { values.iter().position(|v| !v.is_finite()) }
}
