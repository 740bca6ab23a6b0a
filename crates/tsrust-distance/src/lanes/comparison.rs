//! The input of the lane kernels.

use std::ops::Range;

use tsrust_core::Series;
use tsrust_core::lanes::{Float, Lanes};

use crate::Band;
use crate::batch::Batch;

/// Padding around rows and tables, enough for the overhang of the tallest strip.
pub(super) const MARGIN: usize = 12;

/// What one run of the kernel compares.
pub(crate) struct Comparison<'a, T: Float> {
    /// The query's values in `channels`, one channel after another.
    pub query: &'a [T],
    pub batch: &'a Batch<T>,
    /// One channel of the batch, or all of them.
    pub channels: Range<usize>,
    pub band: Band,
    /// A total above its lane's limit may come out too large, up to infinity.
    pub limit: Lanes<T>,
}

impl<T: Float> Comparison<'_, T> {
    #[inline(always)]
    pub fn n_rows(&self) -> usize {
        self.query.len() / self.channels.len()
    }
}

impl<'a> Comparison<'a, f64> {
    /// `query` against as many channels of the batch, from `first_channel`, with nothing pruned.
    pub fn in_full(query: Series<'a>, batch: &'a Batch, first_channel: usize, band: Band) -> Self {
        let channels = first_channel..first_channel + query.n_channels();
        let limit = f64::MAX.in_every_lane();
        Self { query: query.values(), batch, channels, band, limit }
    }
}
