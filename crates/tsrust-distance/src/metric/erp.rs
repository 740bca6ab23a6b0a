//! Edit distance with real penalty (Chen and Ng, 2004).

use fearless_simd::Simd;
use tsrust_core::lanes::Vector;

use super::elastic::{Elastic, Terms, Total};
use crate::Error;

/// An edit distance in which dropping a point costs its distance from a fixed one.
#[derive(Debug, Clone, PartialEq)]
pub struct Erp {
    /// That point: a value for each channel, or one for all.
    pub(super) gap_value: Vec<f64>,
}

impl Erp {
    fn value(&self, channel: usize) -> f64 {
        *self.gap_value.get(channel).unwrap_or(&self.gap_value[0])
    }
}

impl Elastic for Erp {
    const TOTAL: Total = Total::Lengths;
    const STEPS: bool = true;
    const DROPS: bool = true;

    #[inline(always)]
    fn cell<S: Simd, V: Vector<S>>(at: Terms<V>, [diagonal, up, left]: [V; 3]) -> V {
        (diagonal + at.gap.norm()).min(left + at.steps[1]).min(up + at.steps[0])
    }

    #[inline(always)]
    fn anchor(&self, channel: usize) -> Option<f64> {
        Some(self.value(channel))
    }

    fn scaled(&self, factor: f64) -> Self {
        Self { gap_value: self.gap_value.iter().map(|value| value * factor).collect() }
    }

    fn centred(&self, centres: &[f64]) -> Self {
        let centred = centres.iter().enumerate().map(|(c, centre)| self.value(c) - centre);
        Self { gap_value: centred.collect() }
    }

    fn of_channel(&self, channel: usize) -> Self {
        Self { gap_value: vec![self.value(channel)] }
    }

    fn check(&self, n_channels: usize, _: usize) -> Result<(), Error> {
        match self.gap_value.len() {
            found if found == 1 || found == n_channels => Ok(()),
            found => Err(Error::GapValueCount { found, n_channels }),
        }
    }
}
