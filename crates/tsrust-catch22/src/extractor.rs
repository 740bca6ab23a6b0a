//! Features on demand, for a block of series or for one.

use fearless_simd::{Level, f64x2, f64x8};
use tsrust_core::lanes::{self, Float, LaneSet};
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

    #[inline]
    fn load_copies(&mut self, lanes: [&[f64]; LANES], n_live: usize) -> Result<Block<'_>, Error> {
        let copies = &mut self.interleaved;
        match n_live {
            1 => copies.copy(lanes[0]),
            _ => dispatch!(simd => copies.interleave::<f64x8<_>>(simd, lanes)),
        }?;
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
    // Passed as an argument and a result, these stall the CPU for as long as a short feature takes.
    question: Question,
    answer: lanes::Lanes<f64>,
    memory: &'a mut Memory,
    workspaces: &'a mut Workspaces,
}

/// What a block is asked about each of its series.
#[derive(Clone, Copy)]
enum Question {
    /// A feature, and what stands in for it where it is undefined.
    Feature(Feature, f64),
    Ranked(usize),
}

impl<'a> Block<'a> {
    #[inline]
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
            question: Question::Ranked(0),
            answer: 0.0.in_every_lane(),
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
        self.ask(Question::Feature(feature, feature.mask(self.n_timepoints)))
    }

    /// One feature of each series, with NaN where it is undefined.
    ///
    /// # Errors
    /// If the work does not fit in memory.
    #[inline]
    pub fn unmasked(&mut self, feature: Feature) -> Result<Lanes, Error> {
        self.ask(Question::Feature(feature, f64::NAN))
    }

    /// The value that has `rank` others before it when each series, as loaded, is sorted upwards.
    /// The sort is shared with the features.
    ///
    /// # Errors
    /// If the work does not fit in memory.
    ///
    /// # Panics
    /// If `rank` is not below the length.
    #[inline]
    pub fn ranked(&mut self, rank: usize) -> Result<Lanes, Error> {
        assert!(rank < self.n_timepoints);
        self.ask(Question::Ranked(rank))
    }

    #[inline]
    fn ask(&mut self, question: Question) -> Result<Lanes, Error> {
        self.question = question;
        // After a failure, an intermediate may be half made.
        self.dispatch().inspect_err(|_| self.memory.forget())?;
        Ok(self.answer.0)
    }

    fn dispatch(&mut self) -> Result<(), Error> {
        if self.values.len() == self.n_timepoints {
            fearless_simd::dispatch!(self.level, simd => self.compute::<f64x2<_>>(simd))
        } else {
            fearless_simd::dispatch!(self.level, simd => self.compute::<f64x8<_>>(simd))
        }
    }

    #[inline(always)]
    fn compute<V: Shape>(&mut self, simd: V::Simd) -> Result<(), Error> {
        let shared = &mut Shared::<V>::new(simd, self.values, self.live, self.memory);
        let answer = match self.question {
            Question::Ranked(rank) => shared.ranked(rank)?,
            Question::Feature(feature, mask) => {
                let values = families::compute(shared, self.workspaces, feature)?;
                values.unless(values.is_nan(), mask)
            }
        };
        self.answer.0 = answer.to_lanes();
        Ok(())
    }
}
