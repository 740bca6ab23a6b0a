//! Series side by side, one in each vector lane.
//!
//! A batch is time-major: all channels of the first time point, then of the second, each as one
//! 64-byte vector. That is 8 series in `f64` and 16 in `f32` on every instruction set; narrower
//! ones use several registers for a vector. Past the end of its series a lane holds infinity, so
//! that it is infinitely far from any value there.

use fearless_simd::{Simd, SimdBase, f32x4};
use tsrust_core::lanes::{Float, Lanes};
use tsrust_core::{Collection, Error, Series, dispatch, memory};

/// The most series that a batch of any precision holds.
const MAX_LANES: usize = 16;

/// Up to [`Float::LANES`] series with one channel count and any lengths.
#[derive(Debug, Clone, Default)]
pub struct Batch<T: Float = f64> {
    points: Vec<Lanes<T>>,
    lengths: [usize; MAX_LANES],
    n_series: usize,
    shortest: usize,
    longest: usize,
    n_channels: usize,
}

impl Batch {
    /// A batch of the given cases, of which there must be 1 to 8.
    ///
    /// # Errors
    /// If it does not fit in memory.
    pub fn of(collection: Collection<'_>, cases: &[usize]) -> Result<Self, Error> {
        let mut batch = Self::default();
        batch.refill(cases.iter().map(|&case| collection.series(case)))?;
        Ok(batch)
    }

    /// Replaces the contents with 1 to 8 series that have one channel count, reusing the memory.
    ///
    /// # Errors
    /// If they do not fit in memory.
    pub fn refill<'a>(
        &mut self,
        series: impl Iterator<Item = Series<'a>> + Clone,
    ) -> Result<(), Error> {
        let n_channels = series.clone().next().map_or(1, Series::n_channels);
        let n_points = self.set_shape(n_channels, series.clone().map(Series::n_timepoints));
        self.points.clear();
        memory::resize(&mut self.points, n_points, f64::INFINITY.in_every_lane())?;
        for (lane, one) in series.enumerate() {
            for (channel, values) in one.channels().enumerate() {
                for (point, &value) in self.points.chunks_exact_mut(n_channels).zip(values) {
                    point[channel].0[lane] = value;
                }
            }
        }
        Ok(())
    }

    /// Takes this shape, and lends the points to be written, those of unused lanes included.
    pub(crate) fn refill_by_hand(
        &mut self,
        n_series: usize,
        n_channels: usize,
        length: usize,
    ) -> Result<&mut [Lanes<f64>], Error> {
        let n_points = self.set_shape(n_channels, std::iter::repeat_n(length, n_series));
        memory::resize(&mut self.points, n_points, f64::INFINITY.in_every_lane())?;
        Ok(&mut self.points)
    }
}

/// Four consecutive values of a time-major series, the last of which is padded with infinity.
pub(crate) type Quad = [f32; 4];

impl Batch<f32> {
    /// Replaces the contents with 1 to 16 series, each given with its length.
    ///
    /// A search does this for most candidates, so it transposes four series at a time in vectors.
    pub(crate) fn refill_from_quads<'a>(
        &mut self,
        n_channels: usize,
        series: impl Iterator<Item = (&'a [Quad], usize)>,
    ) -> Result<(), Error> {
        let mut rows: [&[Quad]; f32::LANES] = Default::default();
        let lengths = series.zip(&mut rows).map(|((quads, length), row)| {
            *row = quads;
            length
        });
        let n_points = self.set_shape(n_channels, lengths);
        memory::resize(
            &mut self.points,
            n_points.next_multiple_of(4),
            f32::INFINITY.in_every_lane(),
        )?;
        dispatch!(simd => transpose(simd, &rows, &mut self.points));
        self.points.truncate(n_points);
        Ok(())
    }
}

#[inline(always)]
fn transpose<S: Simd>(simd: S, rows: &[&[Quad]; f32::LANES], points: &mut [Lanes<f32>]) {
    for (group, rows) in rows.as_chunks::<4>().0.iter().enumerate() {
        for (index, points) in points.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let mut quads = [f32x4::splat(simd, f32::INFINITY); 4];
            for (quad, row) in quads.iter_mut().zip(rows) {
                if let Some(values) = row.get(index) {
                    *quad = f32x4::load_array_ref(simd, values);
                }
            }
            let (early_even, late_even) = quads[0].interleave(quads[2]);
            let (early_odd, late_odd) = quads[1].interleave(quads[3]);
            let (first, second) = early_even.interleave(early_odd);
            let (third, fourth) = late_even.interleave(late_odd);
            for (point, values) in points.iter_mut().zip([first, second, third, fourth]) {
                values.store_slice(&mut point.0[4 * group..][..4]);
            }
        }
    }
}

impl<T: Float> Batch<T> {
    /// Records the shape of the next contents, and returns the number of points that they take.
    fn set_shape(&mut self, n_channels: usize, lengths: impl Iterator<Item = usize>) -> usize {
        let (mut n_series, mut shortest, mut longest) = (0, usize::MAX, 0);
        for length in lengths {
            self.lengths[..T::LANES][n_series] = length;
            (n_series, shortest, longest) =
                (n_series + 1, shortest.min(length), longest.max(length));
        }
        (self.n_series, self.shortest, self.longest) = (n_series, shortest, longest);
        self.n_channels = n_channels;
        self.longest * n_channels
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

    /// The length of the shortest series.
    #[inline(always)]
    pub fn shortest(&self) -> usize {
        self.shortest
    }

    /// The length of the longest series.
    #[inline(always)]
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// The number of channels in every series.
    #[inline(always)]
    pub fn n_channels(&self) -> usize {
        self.n_channels
    }

    /// Each lane of `cell(time)` at the last time point of that lane's series.
    #[inline(always)]
    pub(crate) fn at_ends<'a>(&self, cell: impl Fn(usize) -> &'a Lanes<T>) -> Lanes<T> {
        let mut cells = *cell(self.longest - 1);
        if self.shortest < self.longest {
            for (lane, length) in self.lengths().iter().enumerate() {
                cells.0.as_mut()[lane] = cell(length - 1).0.as_ref()[lane];
            }
        }
        cells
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
///
/// # Errors
/// If they do not fit in memory.
pub fn cases_by_length(collection: Collection<'_>) -> Result<Vec<usize>, Error> {
    let mut cases = memory::collect(0..collection.n_cases())?;
    cases.sort_unstable_by_key(|&case| (collection.series(case).n_timepoints(), case));
    Ok(cases)
}
