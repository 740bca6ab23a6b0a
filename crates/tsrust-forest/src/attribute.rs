//! What can be measured on an interval. A new attribute needs only this file.

use std::str::FromStr;

use fearless_simd::Simd;
use tsrust_catch22::{Block, Feature, Lanes};
use tsrust_core::moments::{Interval, extremes};
use tsrust_core::signal::interpolate;

use crate::Error;

/// One number that describes an interval.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attribute {
    /// A catch22 feature, with its mask where it is undefined.
    Catch22(Feature),
    /// The mean.
    Mean,
    /// The standard deviation, with divisor n.
    Std,
    /// The slope of the least-squares line, per time point.
    Slope,
    /// The median.
    Median,
    /// The distance between the quartiles.
    Iqr,
    /// The least value.
    Min,
    /// The greatest value.
    Max,
}

/// The attributes after catch22's. Saved models refer to them by name.
const STATISTICS: [(Attribute, &str); 7] = [
    (Attribute::Mean, "mean"),
    (Attribute::Std, "std"),
    (Attribute::Slope, "slope"),
    (Attribute::Median, "median"),
    (Attribute::Iqr, "iqr"),
    (Attribute::Min, "min"),
    (Attribute::Max, "max"),
];

impl Attribute {
    /// Every attribute with its name: the 22 of catch22, then the statistics.
    pub fn all() -> impl Iterator<Item = (Self, &'static str)> {
        let named = |feature: Feature| (Self::Catch22(feature), feature.short_name());
        Feature::CATCH22.into_iter().map(named).chain(STATISTICS)
    }

    /// The name, which is the short one for a catch22 feature.
    pub fn name(self) -> &'static str {
        Self::all().find(|&(attribute, _)| attribute == self).map_or("unknown", |(_, name)| name)
    }

    /// Whether it is measured by [`Attribute::of_block`]. The others are cheaper than filling a
    /// block would be, and are measured by [`Attribute::in_place`].
    #[inline]
    pub(crate) fn needs_block(self) -> bool {
        matches!(self, Self::Catch22(_) | Self::Median | Self::Iqr)
    }

    /// Measures a block of intervals of `length` points, one in each lane.
    #[inline(always)]
    pub(crate) fn of_block(
        self,
        block: &mut Block<'_>,
        length: usize,
    ) -> Result<Lanes, tsrust_core::Error> {
        match self {
            Self::Catch22(feature) => block.feature(feature),
            Self::Median => quartile(block, length, 2),
            Self::Iqr => {
                let (low, high) = (quartile(block, length, 1)?, quartile(block, length, 3)?);
                Ok(std::array::from_fn(|lane| high[lane] - low[lane]))
            }
            _ => unreachable!("{self:?} needs no block"),
        }
    }

    /// Measures the interval of each of `cases` where it lies, into `out[case]`.
    #[inline(always)]
    pub(crate) fn in_place<'a, S: Simd>(
        self,
        simd: S,
        cases: &[u32],
        interval_of: impl Fn(u32) -> &'a [f64],
        out: &mut [f64],
    ) {
        // With a loop for each attribute, what depends only on the length is worked out once.
        macro_rules! each {
            ($values:ident => $measure:expr) => {
                for &case in cases {
                    let $values = interval_of(case);
                    out[case as usize] = $measure;
                }
            };
        }
        match self {
            Self::Mean => each!(values => Interval::new(simd, values).mean()),
            Self::Std => each!(values => Interval::new(simd, values).deviation()),
            Self::Slope => each!(values => Interval::new(simd, values).slope()),
            Self::Min => each!(values => extremes(simd, values).0),
            Self::Max => each!(values => extremes(simd, values).1),
            _ => unreachable!("{self:?} needs a block"),
        }
    }
}

/// Interpolates linearly between ranks, as NumPy's `quantile` does by default.
fn quartile(
    block: &mut Block<'_>,
    length: usize,
    quarters: usize,
) -> Result<Lanes, tsrust_core::Error> {
    let (rank, rest) = ((length - 1) * quarters / 4, (length - 1) * quarters % 4);
    let below = block.ranked(rank)?;
    if rest == 0 {
        return Ok(below);
    }
    let above = block.ranked(rank + 1)?;
    Ok(std::array::from_fn(|lane| interpolate(below[lane], above[lane], rest as f64 / 4.0)))
}

impl FromStr for Attribute {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::all().find(|&(_, known)| known == name).map(|(attribute, _)| attribute);
        found.ok_or_else(|| Error::UnknownName { kind: "attribute", name: name.to_owned() })
    }
}
