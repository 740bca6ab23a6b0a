//! Information gain, in bits.
//!
//! With f(x) = x log x, a group of weight w and class weights c has impurity f(w) - Σ f(c).
//! Moving one case across a cut changes only its own class's terms, so a scan costs the same
//! for any number of classes.

use tsrust_core::{Error, memory};

use super::criterion::{Criterion, Summary};
use super::nodes::Output;
use super::ranks::Entry;

fn x_log_x(x: f64) -> f64 {
    if x > 0.0 { x * x.log2() } else { 0.0 }
}

/// Extends a table of f(0), f(1), ... to cover nodes of `n_cases`.
pub(super) fn extend_table(table: &mut Vec<f64>, n_cases: usize) -> Result<(), Error> {
    memory::reserve(table, (n_cases + 1).saturating_sub(table.len()))?;
    table.extend((table.len()..=n_cases).map(|count| x_log_x(count as f64)));
    Ok(())
}

/// The weight of each class in a node.
struct ClassTotals<'a> {
    labels: &'a [u32],
    totals: Vec<f64>,
    present: Vec<u32>,
    weight: f64,
}

impl<'a> ClassTotals<'a> {
    fn new(labels: &'a [u32], n_classes: usize) -> Result<Self, Error> {
        let (totals, present) =
            (memory::zeros(&[n_classes])?, memory::with_capacity(&[n_classes])?);
        Ok(Self { labels, totals, present, weight: 0.0 })
    }

    fn open(
        &mut self,
        cases: &[u32],
        weight_of: impl Fn(usize) -> f64,
        x_log_x: impl Fn(f64) -> f64,
    ) -> Summary {
        self.present.drain(..).for_each(|class| self.totals[class as usize] = 0.0);
        for &case in cases {
            let class = self.labels[case as usize];
            if self.totals[class as usize] == 0.0 {
                self.present.push(class);
            }
            self.totals[class as usize] += weight_of(case as usize);
        }
        let totals = self.present.iter().map(|&class| self.totals[class as usize]);
        let (weight, largest) = (totals.clone().sum(), totals.clone().fold(0.0, f64::max));
        self.weight = weight;
        // The best cut keeps classes whole, and gains the entropy of its two sides' sizes.
        let greatest_gain = match self.present.len() <= 3 || 2.0 * largest >= weight {
            true => x_log_x(weight) - x_log_x(largest) - x_log_x(weight - largest),
            false => weight,
        };
        let impurity = x_log_x(weight) - totals.map(&x_log_x).sum::<f64>();
        Summary { weight, impurity, greatest_gain, is_pure: self.present.len() == 1 }
    }

    fn predict(&self, outputs: &mut Vec<Output>) {
        let share = |&class: &u32| (class, self.totals[class as usize] / self.weight);
        outputs.extend(self.present.iter().map(share));
    }
}

/// Entropy when all cases weigh the same. Counts are whole, so every term comes from a table.
pub(super) struct Entropy<'a> {
    classes: ClassTotals<'a>,
    /// f(0), f(1), ...
    table: &'a [f64],
    /// The part of each cut's gain that depends only on the sizes of its sides.
    size_gains: Vec<f64>,
    /// Class after class, what moving its first, second, ... case to the left adds to the gain.
    class_steps: Vec<f64>,
    /// Each class's place in `class_steps`.
    next_step: Vec<u32>,
    first_steps: Vec<(u32, u32)>,
}

impl<'a> Entropy<'a> {
    /// `table` is from [`extend_table`].
    pub fn new(labels: &'a [u32], n_classes: usize, table: &'a [f64]) -> Result<Self, Error> {
        Ok(Self {
            classes: ClassTotals::new(labels, n_classes)?,
            table,
            size_gains: memory::with_capacity(&[table.len()])?,
            class_steps: memory::with_capacity(&[table.len()])?,
            next_step: memory::zeros(&[n_classes])?,
            first_steps: memory::with_capacity(&[n_classes])?,
        })
    }
}

impl Criterion for Entropy<'_> {
    fn open(&mut self, cases: &[u32]) -> Summary {
        let (f, n) = (self.table, cases.len());
        let mut summary = self.classes.open(cases, |_| 1.0, |count| f[count as usize]);
        if summary.is_pure {
            return summary;
        }
        summary.greatest_gain = summary.greatest_gain.min(f[n] - f[n / 2] - f[n - n / 2]);
        self.size_gains.clear();
        self.size_gains.extend((1..n).map(|n_left| f[n] - f[n_left] - f[n - n_left]));
        self.class_steps.clear();
        self.first_steps.clear();
        for &class in &self.classes.present {
            let total = self.classes.totals[class as usize] as usize;
            let step = |k: usize| (f[k + 1] - f[k]) - (f[total - k] - f[total - k - 1]);
            self.first_steps.push((class, self.class_steps.len() as u32));
            self.class_steps.extend((0..total).map(step));
        }
        summary
    }

    #[inline]
    fn scan(&mut self, column: &[Entry], mut floor: f64, mut found: impl FnMut(usize, f64) -> f64) {
        let (labels, steps) = (self.classes.labels, &self.class_steps[..]);
        let next_step = &mut self.next_step[..];
        self.first_steps.iter().for_each(|&(class, first)| next_step[class as usize] = first);
        let mut class_gain = 0.0;
        for (at, (entry, size_gain)) in column.iter().zip(&self.size_gains).enumerate() {
            let next = &mut next_step[labels[entry.case as usize] as usize];
            class_gain += steps[*next as usize];
            *next += 1;
            let gain = class_gain + size_gain;
            if gain > floor && entry.rank != column[at + 1].rank {
                floor = found(at + 1, gain);
            }
        }
    }

    fn predict(&self, outputs: &mut Vec<Output>) {
        self.classes.predict(outputs);
    }
}

/// Entropy with any weights. Logarithms are costly, so it takes them only where the class changes:
/// the best cut never lies inside a run of one class (Fayyad and Irani, 1992).
pub(super) struct WeightedEntropy<'a> {
    classes: ClassTotals<'a>,
    weights: &'a [f64],
    /// For each class, its weight left of the cut and the sum of its two terms.
    sides: Vec<(f64, f64)>,
    whole_terms: Vec<(u32, f64)>,
}

impl<'a> WeightedEntropy<'a> {
    pub fn new(labels: &'a [u32], n_classes: usize, weights: &'a [f64]) -> Result<Self, Error> {
        Ok(Self {
            classes: ClassTotals::new(labels, n_classes)?,
            weights,
            sides: memory::filled((0.0, 0.0), &[n_classes])?,
            whole_terms: memory::with_capacity(&[n_classes])?,
        })
    }
}

impl Criterion for WeightedEntropy<'_> {
    fn open(&mut self, cases: &[u32]) -> Summary {
        let summary = self.classes.open(cases, |case| self.weights[case], x_log_x);
        let term = |&class: &u32| (class, x_log_x(self.classes.totals[class as usize]));
        self.whole_terms.clear();
        self.whole_terms.extend(self.classes.present.iter().map(term));
        summary
    }

    fn scan(&mut self, column: &[Entry], mut floor: f64, mut found: impl FnMut(usize, f64) -> f64) {
        let ClassTotals { labels, ref totals, weight, .. } = self.classes;
        self.whole_terms.iter().for_each(|&(class, term)| self.sides[class as usize] = (0.0, term));
        let is_tied =
            |at: usize| column.get(at + 1).is_some_and(|next| next.rank == column[at].rank);
        let (mut left_weight, mut class_gain) = (0.0, x_log_x(weight));
        let mut follows_tie = false;
        for (at, pair) in column.windows(2).enumerate() {
            let (case, next_case) = (pair[0].case as usize, pair[1].case as usize);
            let class = labels[case] as usize;
            let (left, term) = &mut self.sides[class];
            *left += self.weights[case];
            left_weight += self.weights[case];
            let class_changes = labels[next_case] != labels[case];
            let is_cut = !is_tied(at) && (class_changes || follows_tie || is_tied(at + 1));
            follows_tie = is_tied(at);
            if class_changes || is_cut {
                let new_term = x_log_x(*left) + x_log_x(totals[class] - *left);
                class_gain += new_term - std::mem::replace(term, new_term);
            }
            if is_cut {
                let gain = class_gain - x_log_x(left_weight) - x_log_x(weight - left_weight);
                if gain > floor {
                    floor = found(at + 1, gain);
                }
            }
        }
    }

    fn predict(&self, outputs: &mut Vec<Output>) {
        self.classes.predict(outputs);
    }
}
