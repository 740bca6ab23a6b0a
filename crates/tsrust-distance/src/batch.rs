//! Series side by side, one in each vector lane.
//!
//! A batch is time-major: all channels of the first time point, then of the second, each as one
//! 64-byte vector. That is 8 series in `f64` and 16 in `f32` on every instruction set; narrower
//! ones use several registers for a vector. Past the end of its series a lane holds infinity, so
//! that it is infinitely far from any value there.

use std::fmt::Debug;

use fearless_simd::{Simd, SimdBase, SimdFloat, SimdFloatElement, f32x16, f64x8};
use tsrust_core::{Collection, Series};

/// The most series that a batch of any precision holds.
pub const MAX_LANES: usize = 16;

/// A precision that batches come in.
pub trait Float: SimdFloatElement + Send + Sync + Into<f64> + 'static {
    /// The number of series in a full batch.
    const LANES: usize;
    /// Positive infinity.
    const INFINITY: Self;
    /// The largest finite value.
    const MAX: Self;
    /// One value for each lane, in memory.
    type Array: Copy + Debug + Send + Sync + AsRef<[Self]> + AsMut<[Self]>;
    /// One value for each lane, in registers.
    type Vector<S: Simd>: SimdFloat<S, Element = Self, Array = Self::Array>;

    /// The nearest value of this precision.
    fn nearest(value: f64) -> Self;
    /// This value in every lane.
    fn in_every_lane(self) -> Lanes<Self>;
}

macro_rules! impl_float {
    ($float:ident, $lanes:literal, $vector:ident) => {
        impl Float for $float {
            const LANES: usize = $lanes;
            const INFINITY: Self = $float::INFINITY;
            const MAX: Self = $float::MAX;
            type Array = [Self; $lanes];
            type Vector<S: Simd> = $vector<S>;

            #[inline(always)]
            fn nearest(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn in_every_lane(self) -> Lanes<Self> {
                Lanes([self; $lanes])
            }
        }
    };
}
impl_float!(f64, 8, f64x8);
impl_float!(f32, 16, f32x16);

/// One value for each lane, filling a cache line.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
pub struct Lanes<T: Float>(pub T::Array);

impl<T: Float> Lanes<T> {
    /// The values as a vector.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> T::Vector<S> {
        SimdBase::load_array_ref(simd, &self.0)
    }

    /// The values of a vector.
    #[inline(always)]
    pub fn of<S: Simd>(vector: T::Vector<S>) -> Self {
        Self(vector.to_array())
    }
}

/// Up to [`Float::LANES`] series with one channel count and any lengths.
#[derive(Debug, Clone, Default)]
pub struct Batch<T: Float = f64> {
    points: Vec<Lanes<T>>,
    lengths: [usize; MAX_LANES],
    n_series: usize,
    n_channels: usize,
}

impl Batch {
    /// A batch of the given cases, of which there must be 1 to 8.
    pub fn of(collection: Collection<'_>, cases: &[usize]) -> Self {
        let mut batch = Self::default();
        batch.refill(cases.iter().map(|&case| collection.series(case)));
        batch
    }

    /// Replaces the contents with 1 to 8 series that have one channel count, reusing the memory.
    pub fn refill<'a>(&mut self, series: impl Iterator<Item = Series<'a>> + Clone) {
        let n_channels = series.clone().next().map_or(1, Series::n_channels);
        self.reset(n_channels, series.clone().map(Series::n_timepoints));
        for (lane, one) in series.enumerate() {
            for (channel, values) in one.channels().enumerate() {
                self.write(lane, channel, values.iter().copied());
            }
        }
    }
}

impl<T: Float> Batch<T> {
    /// Makes room for series of these lengths, all infinite until they are written.
    pub(crate) fn reset(&mut self, n_channels: usize, lengths: impl Iterator<Item = usize>) {
        (self.lengths, self.n_series, self.n_channels) = ([0; MAX_LANES], 0, n_channels);
        for length in lengths {
            self.lengths[..T::LANES][self.n_series] = length;
            self.n_series += 1;
        }
        let longest = self.lengths.into_iter().max().unwrap_or(0);
        self.points.clear();
        self.points.resize(longest * n_channels, T::INFINITY.in_every_lane());
    }

    /// Sets one channel of one series.
    #[inline]
    pub(crate) fn write(&mut self, lane: usize, channel: usize, values: impl Iterator<Item = T>) {
        assert!(lane < T::LANES && channel < self.n_channels);
        for (point, value) in self.points.chunks_exact_mut(self.n_channels).zip(values) {
            point[channel].0.as_mut()[lane] = value;
        }
    }

    /// The values: entry `time * n_channels + channel` holds that value of every series.
    #[inline(always)]
    pub fn points(&self) -> &[Lanes<T>] {
        &self.points
    }

    /// The length of each series, one for each lane in use.
    #[inline(always)]
    pub fn lengths(&self) -> &[usize] {
        &self.lengths[..self.n_series]
    }

    /// The length of the longest series.
    #[inline(always)]
    pub fn longest(&self) -> usize {
        self.points.len() / self.n_channels.max(1)
    }

    /// The number of channels in every series.
    #[inline(always)]
    pub fn n_channels(&self) -> usize {
        self.n_channels
    }

    /// One channel of one series.
    #[inline]
    pub fn channel(&self, lane: usize, channel: usize) -> impl Iterator<Item = T> {
        let points = self.points.chunks_exact(self.n_channels).take(self.lengths[lane]);
        points.map(move |point| point[channel].0.as_ref()[lane])
    }
}

/// The cases from shortest to longest, equal lengths in their own order. Batches cut from this
/// order waste few lanes on padding.
pub fn cases_by_length(collection: Collection<'_>) -> Vec<usize> {
    let mut cases: Vec<usize> = (0..collection.n_cases()).collect();
    cases.sort_by_key(|&case| collection.series(case).n_timepoints());
    cases
}
