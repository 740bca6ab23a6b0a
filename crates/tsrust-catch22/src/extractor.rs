//! Features on demand, for a block of series or for one.

use fearless_simd::{Level, f64x2, f64x8, prelude::*};
use tsrust_core::lanes::{LaneSet, Vector};
use tsrust_core::{Error, dispatch};

use crate::families::{self, Workspaces};
use crate::feature::Feature;
use crate::rows::Buffer;
use crate::shape::{LANES, Lanes, Shape};
use crate::shared::{Memory, Shared};

/// Longer series go one at a time, because a block of them falls out of the cache.
pub(crate) const LONGEST_IN_BLOCKS: usize = 16_384;
/// Fewer series of one length than this are faster one at a time (bench `all_features`).
const FEWEST_IN_BLOCK: usize = 3;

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
/// assert_eq!(interval.feature(Feature::StretchDecreasing)?, [1.0; LANES]);
/// assert_eq!(interval.ranked(10)?, [3.0; LANES]);
/// # Ok::<(), tsrust_core::Error>(())
/// ```
#[derive(Default)]
pub struct Extractor {
    // Made on first use, so that an extractor is cheap to make and to move.
    memory: Option<Box<(Memory, Workspaces)>>,
    interleaved: Buffer,
}

impl Extractor {
    /// The most points that a series may have: sums of four positions are counted in 32 bits.
    pub const LONGEST: usize = 1_000_000_000;

    /// How many to load next, of `n_series` that have one `length`: a block, or a lone series.
    pub fn block_size(n_series: usize, length: usize) -> usize {
        if n_series < FEWEST_IN_BLOCK || length > LONGEST_IN_BLOCKS {
            1
        } else {
            n_series.min(LANES)
        }
    }

    /// Starts on up to [`LANES`] series of one length: `rows[t][lane]`. Loading computes nothing.
    ///
    /// Only the first `n_live` lanes count, and the others' results mean nothing. A block costs
    /// about as much as three lone series, however many of its lanes are live.
    ///
    /// # Panics
    /// If `rows` is empty or longer than [`Self::LONGEST`], or `n_live` is not from 1 to [`LANES`].
    pub fn load<'a>(&'a mut self, rows: &'a [Lanes], n_live: usize) -> Block<'a> {
        Block::new(rows.as_flattened(), rows.len(), n_live, self.memory.get_or_insert_default())
    }

    /// Starts on one series, which takes lane 0. Its results have the same bits as in any lane
    /// of any block.
    ///
    /// # Panics
    /// If `series` is empty or longer than [`Self::LONGEST`].
    pub fn load_one<'a>(&'a mut self, series: &'a [f64]) -> Block<'a> {
        Block::new(series, series.len(), 1, self.memory.get_or_insert_default())
    }

    /// Starts on up to [`LANES`] series that lie apart, which take the lanes in order. They are
    /// read once, so it does no harm if another thread changes them.
    ///
    /// # Errors
    /// If the copy does not fit in memory.
    ///
    /// # Panics
    /// If their lengths differ, or as [`Self::load`].
    pub fn load_each<'a>(
        &'a mut self,
        series: impl IntoIterator<Item = &'a [f64]>,
    ) -> Result<Block<'a>, Error> {
        let mut series = series.into_iter();
        let first = series.next().expect("a block holds at least one series");
        let (mut lanes, mut n_live) = ([first; LANES], 1);
        for other in series {
            assert_eq!(other.len(), first.len(), "the series of a block have one length");
            (lanes[n_live], n_live) = (other, n_live + 1);
        }
        self.load_copies(lanes, n_live)
    }

    fn load_copies(&mut self, lanes: [&[f64]; LANES], n_live: usize) -> Result<Block<'_>, Error> {
        let copies = &mut self.interleaved;
        dispatch!(simd => match n_live {
            1 => copies.interleave::<f64x2<_>>(simd, lanes),
            _ => copies.interleave::<f64x8<_>>(simd, lanes),
        })?;
        Ok(Block::new(copies.values(), lanes[0].len(), n_live, self.memory.get_or_insert_default()))
    }
}

/// Loaded series. Each method computes only the intermediates that it needs and keeps them for
/// later calls, so ask one block for all that is wanted of it, in any order.
///
/// The values must be finite. Others give meaningless results.
pub struct Block<'a> {
    values: &'a [f64],
    n_timepoints: usize,
    live: LaneSet,
    level: Level,
    memory: &'a mut Memory,
    workspaces: &'a mut Workspaces,
}

/// Evaluates an expression on the block's intermediates, for its width and the instruction set.
macro_rules! with_shared {
    ($block:expr, $shared:ident => $body:expr) => {
        if $block.values.len() == $block.n_timepoints {
            fearless_simd::dispatch!($block.level, simd => {
                let $shared = &mut Shared::<f64x2<_>>::new(simd, $block.values, $block.live, $block.memory);
                $body
            })
        } else {
            fearless_simd::dispatch!($block.level, simd => {
                let $shared = &mut Shared::<f64x8<_>>::new(simd, $block.values, $block.live, $block.memory);
                $body
            })
        }
    };
}

impl<'a> Block<'a> {
    fn new(
        values: &'a [f64],
        n_timepoints: usize,
        n_live: usize,
        (memory, workspaces): &'a mut (Memory, Workspaces),
    ) -> Self {
        assert!((1..=Extractor::LONGEST).contains(&n_timepoints) && (1..=LANES).contains(&n_live));
        memory.forget();
        Self {
            values,
            n_timepoints,
            live: LaneSet((1 << n_live) - 1),
            level: tsrust_core::simd::level(),
            memory,
            workspaces,
        }
    }

    /// One feature of each series, with [`Feature::mask`] where it is undefined. All are finite,
    /// except that [`Feature::Std`] is NaN for one point and can overflow.
    ///
    /// # Errors
    /// If the work does not fit in memory.
    #[inline]
    pub fn feature(&mut self, feature: Feature) -> Result<Lanes, Error> {
        self.feature_or(feature, feature.mask(self.n_timepoints))
    }

    /// One feature of each series, with NaN where it is undefined.
    ///
    /// # Errors
    /// If the work does not fit in memory.
    #[inline]
    pub fn unmasked(&mut self, feature: Feature) -> Result<Lanes, Error> {
        self.feature_or(feature, f64::NAN)
    }

    fn feature_or(&mut self, feature: Feature, mask: f64) -> Result<Lanes, Error> {
        let values = with_shared!(self, shared => {
            let values = families::compute(shared, self.workspaces, feature)?;
            Ok(values.unless(values.is_nan(), mask).to_lanes())
        });
        if values.is_err() {
            // An intermediate may be half made.
            self.memory.forget();
        }
        values
    }

    /// The value that has `rank` others before it when each series, as loaded, is sorted upwards.
    /// The sort is shared with the features.
    ///
    /// # Errors
    /// If the work does not fit in memory.
    ///
    /// # Panics
    /// If `rank` is not below the length.
    pub fn ranked(&mut self, rank: usize) -> Result<Lanes, Error> {
        assert!(rank < self.n_timepoints);
        with_shared!(self, shared => Ok(shared.ranked(rank)?.to_lanes()))
            .inspect_err(|_| self.memory.forget())
    }

    /// The least and the greatest value of each series, without a sort.
    pub fn extremes(&mut self) -> (Lanes, Lanes) {
        with_shared!(self, shared => {
            let (low, high) = shared.extremes();
            (low.to_lanes(), high.to_lanes())
        })
    }
}
