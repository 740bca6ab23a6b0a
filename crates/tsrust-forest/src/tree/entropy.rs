//! Information gain, in bits.
//!
//! With f(x) = x log x, a group of weight w and class weights c has impurity f(w) - Σ f(c).
//! Moving one case across a cut changes only its own class's terms, so a scan costs the same
//! for any number of classes.
//!
//! Most of a column holds no good cut, and a large node with few classes skips such stretches. A
//! cut's gain is a concave function of the left side's size, plus a convex one of each class's count
//! there. Put a tangent in place of the first, and the whole is greatest where each count is at one
//! end of its range. So counting the classes of a stretch bounds the gain of every cut in it.

use std::ops::Range;

use tsrust_core::reduce::higher;
use tsrust_core::{Error, memory};

use super::criterion::{Criterion, Summary};
use super::nodes::Output;
use super::ranks::Entry;

/// The classes of a stretch are counted in the bytes of one integer.
const MOST_COUNTED_CLASSES: usize = size_of::<u128>();
const ONE_OF_CLASS: [u128; MOST_COUNTED_CLASSES] = {
    let (mut ones, mut position) = ([1; MOST_COUNTED_CLASSES], 0);
    while position < MOST_COUNTED_CLASSES {
        ones[position] <<= 8 * position;
        position += 1;
    }
    ones
};

/// How many entries of a node to bound together, if that pays. A bound costs something for each
/// class, and loosens with the length. Timings of `fit` were flat around this one.
fn stretch_length(n_cases: usize, n_classes: usize) -> Option<usize> {
    let length = (n_cases.isqrt() + 2 * n_classes + 4).next_multiple_of(4).min(u8::MAX.into());
    (n_classes <= MOST_COUNTED_CLASSES && n_cases >= 3 * length).then_some(length)
}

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
    /// For each size of the left side, the part of the gain that depends only on that.
    size_gains: Vec<f64>,
    /// Class after class, the part of the gain from 0, 1, ... of its cases being on the left.
    class_gains: Vec<f64>,
    /// The differences between those.
    class_steps: Vec<f64>,
    /// Each class's position among those of the node.
    position_of_class: Vec<u32>,
    /// The same for each case of the node.
    position_of_case: Vec<u32>,
    /// Where each of the node's classes starts in `class_gains`.
    firsts: Vec<u32>,
    /// How far a scan has come in each.
    places: Vec<u32>,
    /// The length of the stretches that are bounded together, if any are.
    stretch: Option<usize>,
}

impl<'a> Entropy<'a> {
    /// `table` is from [`extend_table`].
    pub fn new(labels: &'a [u32], n_classes: usize, table: &'a [f64]) -> Result<Self, Error> {
        Ok(Self {
            classes: ClassTotals::new(labels, n_classes)?,
            table,
            size_gains: memory::with_capacity(&[table.len()])?,
            class_gains: memory::with_capacity(&[table.len() + n_classes])?,
            class_steps: memory::with_capacity(&[table.len() + n_classes])?,
            position_of_class: memory::zeros(&[n_classes])?,
            position_of_case: memory::zeros(&[labels.len()])?,
            firsts: memory::with_capacity(&[n_classes])?,
            places: memory::with_capacity(&[n_classes])?,
            stretch: None,
        })
    }

    /// Tries the cut after each of the entries `range`, moving them to the left one by one.
    /// `class_gain` is that before the first. Returns the new floor.
    #[inline]
    fn try_cuts(
        &mut self,
        column: &[Entry],
        range: Range<usize>,
        mut class_gain: f64,
        mut floor: f64,
        found: &mut impl FnMut(usize, f64) -> f64,
    ) -> f64 {
        let (positions, steps) = (&self.position_of_case[..], &self.class_steps[..]);
        let (places, size_gains) = (&mut self.places[..], &self.size_gains[range.start + 1..]);
        for ((at, entry), size_gain) in range.clone().zip(&column[range]).zip(size_gains) {
            let place = &mut places[positions[entry.case as usize] as usize];
            class_gain += steps[*place as usize];
            *place += 1;
            let gain = class_gain + size_gain;
            if gain > floor && entry.rank != column[at + 1].rank {
                floor = found(at + 1, gain);
            }
        }
        floor
    }

    /// How many of `entries` each of the node's classes has.
    #[inline]
    fn count(&self, entries: &[Entry]) -> [u8; MOST_COUNTED_CLASSES] {
        let position = |entry: &Entry| self.position_of_case[entry.case as usize] as usize;
        let one = |entry: &Entry| ONE_OF_CLASS[position(entry) % MOST_COUNTED_CLASSES];
        let (groups, rest) = entries.as_chunks::<4>();
        let sums = groups.iter().map(|[a, b, c, d]| one(a) + one(b) + one(c) + one(d));
        (sums.sum::<u128>() + rest.iter().map(one).sum::<u128>()).to_le_bytes()
    }

    /// No cut in the stretch `range`, which has these class `counts`, gains more than this.
    #[inline]
    fn bound(&self, range: Range<usize>, counts: &[u8]) -> f64 {
        let middle = range.start + range.len() / 2;
        let slope = self.size_gains[middle + 1] - self.size_gains[middle];
        let mut bound = self.size_gains[middle] - slope * (range.len() / 2) as f64;
        for (&place, &count) in self.places.iter().zip(counts) {
            let gains = &self.class_gains[place as usize..];
            let moved = gains[usize::from(count)] + slope * f64::from(count);
            bound += higher(gains[0], moved);
        }
        bound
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
        self.size_gains.extend((0..=n).map(|n_left| f[n] - f[n_left] - f[n - n_left]));
        self.class_gains.clear();
        self.firsts.clear();
        for (position, &class) in (0..).zip(&self.classes.present) {
            let total = self.classes.totals[class as usize] as usize;
            self.position_of_class[class as usize] = position;
            self.firsts.push(self.class_gains.len() as u32);
            self.class_gains.extend((0..=total).map(|k| f[k] + f[total - k] - f[total]));
        }
        self.class_steps.clear();
        self.class_steps.extend(self.class_gains.array_windows().map(|[from, to]| to - from));
        for &case in cases {
            let position = self.position_of_class[self.classes.labels[case as usize] as usize];
            self.position_of_case[case as usize] = position;
        }
        self.stretch = stretch_length(n, self.firsts.len());
        summary
    }

    #[inline]
    fn scan(&mut self, column: &[Entry], mut floor: f64, mut found: impl FnMut(usize, f64) -> f64) {
        self.places.clone_from(&self.firsts);
        let n_cuts = column.len() - 1;
        let Some(stretch) = self.stretch else {
            self.try_cuts(column, 0..n_cuts, 0.0, floor, &mut found);
            return;
        };
        let mut start = 0;
        while start < n_cuts {
            let range = start..n_cuts.min(start + stretch);
            start = range.end;
            let counts = self.count(&column[range.clone()]);
            let has_cut = column[range.start].rank != column[range.end].rank;
            if has_cut && self.bound(range.clone(), &counts) > floor {
                let gain = self.places.iter().map(|&place| self.class_gains[place as usize]).sum();
                floor = self.try_cuts(column, range, gain, floor, &mut found);
            } else {
                self.places.iter_mut().zip(counts).for_each(|(place, n)| *place += u32::from(n));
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
