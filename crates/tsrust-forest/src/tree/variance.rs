//! The fall in squared error.
//!
//! With targets centred on the node's mean, a cut whose left side has weight l and weighted sum s
//! gains s² w / (l (w - l)), where w is the node's weight.

use tsrust_core::{Error, memory};

use super::criterion::{Criterion, Summary};
use super::nodes::Output;
use super::ranks::Entry;

/// The right side's weight is found by subtraction, so a smaller share than this is rounding noise.
const LEAST_SHARE: f64 = 1e-13;

pub(super) struct Variance<'a> {
    values: &'a [f64],
    unit: f64,
    weights: &'a [f64],
    mean: f64,
    weight: f64,
    /// For each case of the node, its weighted deviation from the mean and its share of the weight.
    terms: Vec<(f64, f64)>,
}

impl<'a> Variance<'a> {
    pub fn new(values: &'a [f64], unit: f64, weights: &'a [f64]) -> Result<Self, Error> {
        let terms = memory::filled((0.0, 0.0), &[values.len()])?;
        Ok(Self { values, unit, weights, mean: 0.0, weight: 0.0, terms })
    }
}

impl Criterion for Variance<'_> {
    fn open(&mut self, cases: &[u32]) -> Summary {
        let cases = cases.iter().map(|&case| case as usize);
        // Summing deviations from one of the targets makes the mean of equal targets exact.
        let pivot = cases.clone().next().map_or(0.0, |case| self.values[case]);
        let weight: f64 = cases.clone().map(|case| self.weights[case]).sum();
        let deviations = cases.clone().map(|case| self.weights[case] * (self.values[case] - pivot));
        let shift = deviations.sum::<f64>() / weight;
        let mut impurity = 0.0;
        for case in cases {
            let deviation = self.values[case] - pivot - shift;
            self.terms[case] = (self.weights[case] * deviation, self.weights[case] / weight);
            impurity += self.weights[case] * deviation * deviation;
        }
        (self.mean, self.weight) = (pivot + shift, weight);
        Summary { weight, impurity, greatest_gain: impurity, is_pure: impurity == 0.0 }
    }

    #[inline]
    fn scan(&mut self, column: &[Entry], floor: f64, mut found: impl FnMut(usize, f64) -> f64) {
        let (mut sum, mut share, mut bar) = (0.0, 0.0, floor * self.weight);
        for (at, pair) in column.windows(2).enumerate() {
            let (deviation, own_share) = self.terms[pair[0].case as usize];
            (sum, share) = (sum + deviation, share + own_share);
            let balance = share * (1.0 + LEAST_SHARE - share);
            if sum * sum > bar * balance && pair[0].rank != pair[1].rank {
                bar = found(at + 1, sum * sum / (balance * self.weight)) * self.weight;
            }
        }
    }

    fn predict(&self, outputs: &mut Vec<Output>) {
        outputs.push((0, self.mean * self.unit));
    }

    fn in_user_units(&self, gain: f64) -> f64 {
        gain * self.unit * self.unit
    }
}
