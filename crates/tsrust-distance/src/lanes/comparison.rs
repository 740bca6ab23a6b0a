//! The input of the lane kernels.

use std::ops::Range;

use tsrust_core::Series;
use tsrust_core::lanes::{Float, Lanes};

use crate::batch::Batch;
use crate::{Band, Metric};

/// Padding around rows and tables, enough for the overhang of the tallest strip.
pub(super) const MARGIN: usize = 12;

/// What one run of the kernel compares.
#[derive(Clone)]
pub(crate) struct Comparison<'a, T: Float> {
    /// The query's values in `channels`, one channel after another.
    pub query: &'a [T],
    pub batch: &'a Batch<T>,
    /// One channel of the batch, or all of them.
    pub channels: Range<usize>,
    /// The metric of those channels.
    pub metric: &'a Metric,
    pub band: Band,
    /// A total above its lane's limit may come out too large, up to infinity.
    pub limit: Lanes<T>,
}

impl<T: Float> Comparison<'_, T> {
    #[inline(always)]
    pub fn n_rows(&self) -> usize {
        match self.channels.len() {
            1 => self.query.len(),
            n_channels => self.query.len() / n_channels,
        }
    }
}

impl<'a> Comparison<'a, f64> {
    /// `query` against as many of the batch's first channels, with nothing pruned.
    pub fn in_full(query: Series<'a>, batch: &'a Batch, metric: &'a Metric, band: Band) -> Self {
        let (channels, limit) = (0..query.n_channels(), f64::MAX.in_every_lane());
        Self { query: query.values(), batch, channels, metric, band, limit }
    }
}
