//! Many series in one buffer.
//!
//! Case `i` covers time points `offsets[i]..offsets[i + 1]`, and its channels lie one after
//! another. With equal lengths that is a C-order `(n_cases, n_channels, n_timepoints)` array.

use std::ops::Range;

use crate::series::{count_timepoints, first_non_finite};
use crate::{Error, Series};

/// Borrowed series that share a channel count. Their lengths may differ, and none is empty.
#[derive(Debug, Clone, Copy)]
pub struct Collection<'a> {
    values: &'a [f64],
    offsets: &'a [usize],
    n_channels: usize,
}

impl<'a> Collection<'a> {
    /// Reads `values` as the cases that `offsets` marks out, in time points.
    ///
    /// # Errors
    /// If the shape is inconsistent, a series is empty, or a value is NaN or infinite.
    pub fn new(values: &'a [f64], offsets: &'a [usize], n_channels: usize) -> Result<Self, Error> {
        let collection = Self::with_any_values(values, offsets, n_channels)?;
        collection.check_finite()?;
        Ok(collection)
    }

    /// Like [`Collection::new`] without reading the values: for series whose gaps are still to be
    /// filled, or that are known to be finite.
    ///
    /// # Errors
    /// If the shape is inconsistent or a series is empty.
    pub fn with_any_values(
        values: &'a [f64],
        offsets: &'a [usize],
        n_channels: usize,
    ) -> Result<Self, Error> {
        let total = count_timepoints(values.len(), n_channels)?;
        if offsets.first() != Some(&0) || offsets.last() != Some(&total) {
            return Err(Error::BadOffsets);
        }
        match offsets.windows(2).position(|ends| ends[0] >= ends[1]) {
            None => Ok(Self { values, offsets, n_channels }),
            Some(case) if offsets[case] == offsets[case + 1] => Err(Error::EmptySeries { case }),
            Some(_) => Err(Error::BadOffsets),
        }
    }

    /// Checks that there is no NaN or infinity.
    ///
    /// # Errors
    /// [`Error::NonFinite`], for the first one.
    pub fn check_finite(self) -> Result<(), Error> {
        if first_non_finite(self.values()).is_none() {
            return Ok(());
        }
        self.iter().enumerate().try_for_each(|(case, series)| series.check_finite(case))
    }

    /// The number of series.
    #[inline]
    pub fn n_cases(self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of channels in every series.
    #[inline]
    pub fn n_channels(self) -> usize {
        self.n_channels
    }

    /// All values, case after case.
    #[inline]
    pub fn values(self) -> &'a [f64] {
        self.values_of(0..self.n_cases())
    }

    /// One series.
    #[inline]
    pub fn series(self, case: usize) -> Series<'a> {
        Series {
            values: self.values_of(case..case + 1),
            n_channels: self.n_channels,
            n_timepoints: self.offsets[case + 1] - self.offsets[case],
        }
    }

    /// The series, in order.
    #[inline]
    pub fn iter(self) -> impl ExactSizeIterator<Item = Series<'a>> + Clone + Send {
        (0..self.n_cases()).map(move |case| self.series(case))
    }

    /// The length of each series, in order.
    #[inline]
    pub fn lengths(self) -> impl ExactSizeIterator<Item = usize> + Clone + 'a {
        self.offsets.windows(2).map(|ends| ends[1] - ends[0])
    }

    /// The length that all series have, if they have one.
    pub fn common_length(self) -> Option<usize> {
        let first = self.lengths().next()?;
        self.lengths().all(|length| length == first).then_some(first)
    }

    /// A run of cases, renumbered from 0.
    #[inline]
    pub fn slice(self, cases: Range<usize>) -> Self {
        Self { offsets: &self.offsets[cases.start..=cases.end], ..self }
    }

    /// A copy that owns its values.
    pub fn to_buf(self) -> CollectionBuf {
        CollectionBuf {
            values: self.values().to_vec(),
            offsets: self.offsets.iter().map(|offset| offset - self.offsets[0]).collect(),
            n_channels: self.n_channels,
        }
    }

    #[inline]
    fn values_of(self, cases: Range<usize>) -> &'a [f64] {
        let (start, end) = (self.offsets[cases.start], self.offsets[cases.end]);
        &self.values[start * self.n_channels..end * self.n_channels]
    }
}

/// A [`Collection`] that owns its values.
#[derive(Debug, Clone, PartialEq)]
pub struct CollectionBuf {
    values: Vec<f64>,
    offsets: Vec<usize>,
    n_channels: usize,
}

impl CollectionBuf {
    /// Copies series whose `n_channels` channels lie one after another.
    ///
    /// # Errors
    /// As [`Collection::new`].
    pub fn from_series(
        n_channels: usize,
        series: impl IntoIterator<Item = impl AsRef<[f64]>>,
    ) -> Result<Self, Error> {
        let (mut values, mut offsets) = (Vec::new(), vec![0]);
        for one in series {
            count_timepoints(one.as_ref().len(), n_channels)?;
            values.extend_from_slice(one.as_ref());
            offsets.push(values.len() / n_channels);
        }
        let collection = Self::from_parts(values, offsets, n_channels)?;
        collection.view().check_finite()?;
        Ok(collection)
    }

    /// Takes over a buffer and its offsets, without reading the values.
    ///
    /// # Errors
    /// As [`Collection::with_any_values`].
    pub fn from_parts(
        values: Vec<f64>,
        offsets: Vec<usize>,
        n_channels: usize,
    ) -> Result<Self, Error> {
        Collection::with_any_values(&values, &offsets, n_channels)?;
        Ok(Self { values, offsets, n_channels })
    }

    /// Gives back the values, the offsets and the channel count.
    pub fn into_parts(self) -> (Vec<f64>, Vec<usize>, usize) {
        (self.values, self.offsets, self.n_channels)
    }

    /// Lends the series out.
    #[inline]
    pub fn view(&self) -> Collection<'_> {
        Collection { values: &self.values, offsets: &self.offsets, n_channels: self.n_channels }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slice_renumbers_its_cases() {
        let all = CollectionBuf::from_series(2, [vec![1., 2.], vec![3., 4., 5., 6.]]).unwrap();
        let tail = all.view().slice(1..2);
        assert_eq!(tail.series(0).channel(1), [5., 6.]);
        assert_eq!(tail.to_buf().into_parts(), (vec![3., 4., 5., 6.], vec![0, 2], 2));
    }

    #[test]
    fn infinity_is_reported_with_its_place() {
        let value = f64::INFINITY;
        let error = CollectionBuf::from_series(2, [vec![1., 2.], vec![3., 4., value, 6.]]);
        assert_eq!(error, Err(Error::NonFinite { case: 1, channel: 1, position: 0, value }));
    }

    #[test]
    fn inconsistent_shapes_are_refused() {
        let error = |offsets, n_channels| Collection::new(&[0.; 4], offsets, n_channels).err();
        assert_eq!(error(&[0, 4], 0), Some(Error::NoChannels));
        assert_eq!(error(&[0, 3], 1), Some(Error::BadOffsets));
        assert_eq!(error(&[0, 9, 4], 1), Some(Error::BadOffsets));
        assert_eq!(error(&[0, 4, 4], 1), Some(Error::EmptySeries { case: 1 }));
    }
}
