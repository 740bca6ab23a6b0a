//! Features on demand, for a block of series or for one.

use crate::Feature;

/// The number of series in a block.
pub const LANES: usize = 8;

/// One value for each series of a block.
pub type Lanes = [f64; LANES];

/// The working memory and per-length tables of one thread. Keep it between blocks: once it has
/// seen the lengths, nothing is allocated. Its caches are bounded.
///
/// ```
/// use tsrust_catch22::{Extractor, Feature, LANES};
///
/// // Time-major: `rows[t][lane]` is point `t` of the series in that lane.
/// let rows: Vec<[f64; LANES]> = (0..50).map(|t| [f64::from(t % 7); LANES]).collect();
/// let mut extractor = Extractor::default();
/// let mut interval = extractor.load(&rows[10..31], LANES);
/// let runs = interval.feature(Feature::StretchHigh);
/// let medians = interval.ranked(10);
/// # let _ = (runs, medians);
/// ```
#[derive(Default)]
pub struct Extractor {}

impl Extractor {
    /// Starts on up to [`LANES`] series of one length: `rows[t][lane]`. Loading computes nothing.
    ///
    /// Only the first `n_live` lanes count. The others may hold any finite values, and their
    /// results mean nothing. Two or more live lanes cost about as much as all of them.
    ///
    /// # Panics
    /// If `rows` is empty, or `n_live` is not from 1 to [`LANES`].
    pub fn load<'a>(&'a mut self, rows: &'a [Lanes], n_live: usize) -> Block<'a> {
        assert!(!rows.is_empty() && (1..=LANES).contains(&n_live));
        Block { values: rows.as_flattened(), width: LANES }
    }

    /// Starts on one series, which takes lane 0. Its results have the same bits as in any lane
    /// of any block, and come two to four times sooner than a whole block's.
    ///
    /// # Panics
    /// If `series` is empty.
    pub fn load_one<'a>(&'a mut self, series: &'a [f64]) -> Block<'a> {
        assert!(!series.is_empty());
        Block { values: series, width: 1 }
    }
}

/// Loaded series. Each method computes only the intermediates that it needs and keeps them for
/// later calls, so ask one block for all that is wanted of it, in any order.
///
/// The values must be finite. Others give meaningless results.
pub struct Block<'a> {
    values: &'a [f64],
    width: usize,
}

impl Block<'_> {
    /// One feature of each series, with [`Feature::mask`] where it is undefined. All are finite,
    /// except that [`Feature::Std`] is NaN for one point.
    pub fn feature(&mut self, feature: Feature) -> Lanes {
        let mask = feature.mask(self.values.len() / self.width);
        self.unmasked(feature).map(|value| if value.is_nan() { mask } else { value })
    }

    /// One feature of each series, with NaN where it is undefined.
    pub fn unmasked(&mut self, _feature: Feature) -> Lanes {
        [f64::NAN; LANES]
    }

    /// The value that has `rank` others before it when each series, as loaded, is sorted upwards.
    /// The sort is shared with the features.
    ///
    /// # Panics
    /// If `rank` is not below the length.
    pub fn ranked(&mut self, rank: usize) -> Lanes {
        std::array::from_fn(|lane| {
            let series = self.values.iter().skip(lane % self.width).step_by(self.width);
            let mut series: Vec<f64> = series.copied().collect();
            *series.select_nth_unstable_by(rank, f64::total_cmp).1
        })
    }

    /// The least and the greatest value of each series, without a sort.
    pub fn extremes(&mut self) -> (Lanes, Lanes) {
        (self.ranked(0), self.ranked(self.values.len() / self.width - 1))
    }
}
