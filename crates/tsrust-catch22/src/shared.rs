//! The intermediates that features share, each computed when it is first needed.

use fearless_simd::{f64x8, prelude::*};
use tsrust_core::lanes::LaneSet;
use tsrust_core::moments::Moments;
use tsrust_core::signal::power_of_two_near;
use tsrust_core::{Error, kernel};

use crate::fourier::Fourier;
use crate::lags::Lags;
use crate::order::Order;
use crate::pairs::pair_table;
use crate::rows::{Buffer, Rows};
use crate::shape::{Lanes, Shape};

/// What is kept from one feature to the next.
#[derive(Clone, Copy)]
pub(crate) enum Intermediate {
    Extremes,
    Moments,
    ZScores,
    Autocorrelation,
    Order,
    Terciles,
    Spectrum,
    OutlierOrder,
}

/// The memory of the intermediates. A field means something only once it has been prepared.
#[derive(Default)]
pub(crate) struct Memory {
    prepared: u8,
    extremes: [Lanes; 2],
    moments: ScaledMoments,
    tercile_pairs: [[Lanes; 3]; 3],
    pub z: Buffer,
    /// Of the z-scores, centred once more.
    pub lags: Lags,
    /// Of the values as loaded.
    pub order: Order,
    pub fourier: Fourier,
    // These are lent to one feature at a time.
    pub spare: Buffer,
    pub separated: Buffer,
    pub spare_lags: Lags,
    pub spare_order: Order,
}

impl Memory {
    pub fn forget(&mut self) {
        self.prepared = 0;
    }
}

/// The mean and standard deviation in a `unit` near the largest value, so that no square leaves
/// the range of a float. The unit is a power of two, and so changes no rounding.
#[derive(Default)]
struct ScaledMoments {
    unit: Lanes,
    mean: Lanes,
    deviation: Lanes,
    /// The live lanes that are not constant.
    varying: LaneSet,
}

/// Loaded series and their intermediates.
pub(crate) struct Shared<'a, V: Shape> {
    pub simd: V::Simd,
    pub raw: Rows<'a, V>,
    pub live: LaneSet,
    pub memory: &'a mut Memory,
}

impl<'a, V: Shape> Shared<'a, V> {
    #[inline(always)]
    pub fn new(simd: V::Simd, values: &'a [f64], live: LaneSet, memory: &'a mut Memory) -> Self {
        Self { simd, raw: Rows::new(simd, V::as_rows(values)), live, memory }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.raw.len()
    }

    #[inline(always)]
    pub fn splat(&self, value: f64) -> V {
        V::splat(self.simd, value)
    }

    #[inline(always)]
    pub fn load(&self, lanes: &Lanes) -> V {
        V::from_lanes(self.simd, lanes)
    }

    /// Whether the caller must compute this intermediate, which from now on counts as prepared.
    #[inline(always)]
    pub fn lacks(&mut self, intermediate: Intermediate) -> bool {
        let (before, bit) = (self.memory.prepared, 1 << intermediate as u8);
        self.memory.prepared |= bit;
        before & bit == 0
    }

    #[inline(always)]
    pub fn extremes(&mut self) -> (V, V) {
        if self.lacks(Intermediate::Extremes) {
            let (low, high) = self.raw.extremes();
            self.memory.extremes = [low.to_lanes(), high.to_lanes()];
        }
        (self.load(&self.memory.extremes[0]), self.load(&self.memory.extremes[1]))
    }

    #[inline(always)]
    pub fn ranked(&mut self, rank: usize) -> Result<V, Error> {
        self.prepare_order()?;
        self.memory.order.ranked(self.raw, rank)
    }

    #[inline(always)]
    fn prepare_order(&mut self) -> Result<(), Error> {
        if self.lacks(Intermediate::Order) {
            let (low, high) = self.extremes();
            self.memory.order.reset(self.raw, low, high)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn mean_and_deviation(&mut self) -> (V, V) {
        self.prepare_moments();
        let ScaledMoments { unit, mean, deviation, .. } = &self.memory.moments;
        (self.load(mean) * self.load(unit), self.load(deviation) * self.load(unit))
    }

    #[inline(always)]
    fn prepare_moments(&mut self) {
        if self.lacks(Intermediate::Moments) {
            kernel!(self.simd, self.compute_moments());
        }
    }

    #[inline(always)]
    fn compute_moments(&mut self) {
        let (low, high) = self.extremes();
        let unit = low.abs().max(high.abs()).map(power_of_two_near);
        let per_unit = self.splat(1.0) / unit;
        // The sum of equal values need not be an exact multiple of them.
        let origin = (low * per_unit).only(low.simd_ge(high));
        let Moments { offset, variance } = Moments::of(self.raw, per_unit, origin, 1);
        let (mean, deviation) = (origin + offset, variance.sqrt());
        self.memory.moments = ScaledMoments {
            unit: unit.to_lanes(),
            mean: mean.to_lanes(),
            deviation: deviation.to_lanes(),
            varying: LaneSet(V::lanes(deviation.simd_gt(0.0)).0 & self.live.0),
        };
    }

    /// Prepares the z-scores, which all that follows needs. They are 0 outside `varying`.
    #[inline(always)]
    pub fn prepare_z(&mut self) -> Result<(), Error> {
        if self.lacks(Intermediate::ZScores) {
            self.prepare_moments();
            kernel!(self.simd, self.compute_z())?;
        }
        Ok(())
    }

    #[inline(always)]
    fn compute_z(&mut self) -> Result<(), Error> {
        let (scorer, raw) = (self.scorer().repeated(), self.raw);
        for (i, row) in self.memory.z.reset_to_full_vectors::<V>(raw.len())?.iter_mut().enumerate()
        {
            scorer.of(raw.full_vector(i, 0.0)).store_array(row);
        }
        Ok(())
    }

    #[inline(always)]
    fn scorer(&self) -> ZScorer<V> {
        let ScaledMoments { unit, mean, deviation, .. } = &self.memory.moments;
        ZScorer {
            per_unit: self.splat(1.0) / self.load(unit),
            mean: self.load(mean),
            deviation: self.load(deviation),
            varying: self.varying(),
        }
    }

    /// The live lanes that are not constant: the only ones whose features exist.
    #[inline(always)]
    pub fn varying(&self) -> V::Mask {
        V::mask(self.simd, self.memory.moments.varying)
    }

    #[inline(always)]
    pub fn z(&self) -> Rows<'_, V> {
        self.memory.z.rows(self.simd)
    }

    #[inline(always)]
    pub fn z_extremes(&self) -> (V, V) {
        let (scorer, [low, high]) = (self.scorer(), &self.memory.extremes);
        (scorer.of(self.load(low)), scorer.of(self.load(high)))
    }

    #[inline(always)]
    pub fn prepare_lags(&mut self) -> Result<(), Error> {
        if self.lacks(Intermediate::Autocorrelation) {
            kernel!(self.simd, self.memory.lags.reset_centred::<V>(self.memory.z.rows(self.simd)))?;
        }
        Ok(())
    }

    /// The sums of products of the centred z-scores at `lag`.
    #[inline(always)]
    pub fn lag_sum(&mut self, lag: usize) -> Result<V, Error> {
        self.memory.lags.at(self.simd, lag, &mut self.memory.fourier)
    }

    /// The first lag whose sum is below `limit`, or `cap` if that is less.
    #[inline(always)]
    pub fn first_lag_below(&mut self, limit: f64, cap: usize) -> Result<V, Error> {
        let (mut first, mut pending) = (self.splat(cap as f64), self.varying());
        for lag in 1..cap {
            self.prepare_lags()?;
            let found = pending & self.lag_sum(lag)?.simd_lt(limit);
            (first, pending) = (first.unless(found, lag as f64), pending & !found);
            if !pending.any_true() {
                break;
            }
        }
        Ok(first)
    }

    /// The pair table of the z-scores' terciles, at lag 1.
    #[inline(always)]
    pub fn tercile_pairs(&mut self) -> Result<[[V; 3]; 3], Error> {
        if self.lacks(Intermediate::Terciles) {
            kernel!(self.simd, self.compute_tercile_pairs())?;
        }
        let mut table = [[self.splat(0.0); 3]; 3];
        for (count, lanes) in
            table.as_flattened_mut().iter_mut().zip(self.memory.tercile_pairs.as_flattened())
        {
            *count = self.load(lanes);
        }
        Ok(table)
    }

    #[inline(always)]
    fn compute_tercile_pairs(&mut self) -> Result<(), Error> {
        self.prepare_order()?;
        let (scorer, length) = (self.scorer(), self.splat(self.len() as f64));
        let mut floors = [length; 3];
        for (third, floor) in floors.iter_mut().enumerate().skip(1) {
            // Scaling keeps the order, so the z-scores need no sort of their own.
            let [below, above, fraction] =
                self.memory.order.around_quantile(self.raw, third as f64 / 3.0, length)?;
            let (below, above) = (scorer.of(below), scorer.of(above));
            *floor = below + (above - below) * fraction;
        }
        let table = pair_table(self.z(), floors, 1);
        for (lanes, count) in
            self.memory.tercile_pairs.as_flattened_mut().iter_mut().zip(table.as_flattened())
        {
            *lanes = count.to_lanes();
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct ZScorer<V: Shape> {
    per_unit: V,
    mean: V,
    deviation: V,
    varying: V::Mask,
}

impl<V: Shape> ZScorer<V> {
    #[inline(always)]
    fn repeated(self) -> ZScorer<f64x8<V::Simd>> {
        let Self { per_unit, mean, deviation, varying } = self;
        let varying = V::splat(mean.token(), 1.0).only(varying).repeated().simd_gt(0.0);
        ZScorer {
            per_unit: per_unit.repeated(),
            mean: mean.repeated(),
            deviation: deviation.repeated(),
            varying,
        }
    }

    #[inline(always)]
    fn of(self, value: V) -> V {
        ((value * self.per_unit - self.mean) / self.deviation).only(self.varying)
    }
}
