//! What a splitter needs to know about impurity.

use super::nodes::Output;
use super::ranks::Entry;

/// Gains closer than this share of the node's impurity are tied: rounding must not choose.
const TIE: f64 = 1e-9;

/// The cases of one node, summed up. Impurities and gains are multiplied by the weight.
#[derive(Debug, Clone, Copy)]
pub(super) struct Summary {
    pub weight: f64,
    pub impurity: f64,
    /// No cut in two can gain more than this.
    pub greatest_gain: f64,
    pub is_pure: bool,
}

impl Summary {
    /// The least difference between two gains that are not tied.
    pub fn tolerance(self) -> f64 {
        TIE * self.impurity.abs()
    }
}

/// A measure of impurity, which works on one node at a time.
pub(super) trait Criterion {
    /// Starts on the node with these cases. There is at least one.
    fn open(&mut self, cases: &[u32]) -> Summary;

    /// Tries every cut of the node's sorted `column` that falls between two ranks, from the left.
    /// Where the gain exceeds `floor`, calls `found(n_left, gain)`, which returns the new floor.
    fn scan(&mut self, column: &[Entry], floor: f64, found: impl FnMut(usize, f64) -> f64);

    /// Appends what a leaf with the node's cases predicts.
    fn predict(&self, outputs: &mut Vec<Output>);

    /// Converts a gain for each unit of weight to the units that the user knows.
    fn in_user_units(&self, gain: f64) -> f64 {
        gain
    }
}
