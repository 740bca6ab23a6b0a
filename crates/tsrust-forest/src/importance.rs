//! Temporal importance curves (Deng et al., 2013): where in the series the splits gained.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use tsrust_core::memory;

use crate::{Error, Interval, Layout, Plan, View};

/// What the sum of the gains at a point is divided by.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scaling {
    /// The number of drawn intervals that cover the point, over the mean of that number. Random
    /// intervals cover the middle of a series most often, which would make noise there look useful.
    ByCoverage,
    /// The number of splits that cover the point, which gives their mean gain.
    BySplits,
}

/// The importance of each point. Only what some split uses is present.
#[derive(Debug, Clone, PartialEq)]
pub struct Curves {
    /// By view, channel and the attribute's name.
    pub of_intervals: BTreeMap<(View, usize, &'static str), Vec<f64>>,
    /// The importance of the series' length, which belongs to every point alike.
    pub of_length: Option<f64>,
}

/// The gains of the splits, added up tree by tree.
pub struct Importance<'a> {
    layout: &'a Layout,
    scaling: Scaling,
    /// At each point, the gains of the splits that cover it.
    gains: BTreeMap<(View, usize, &'static str), Vec<f64>>,
    /// The number of those splits, if the scaling needs it.
    n_splits: BTreeMap<(View, usize, &'static str), Vec<f64>>,
    /// At each point, the intervals that start there less those that have just ended.
    coverage_steps: BTreeMap<(View, usize), Vec<f64>>,
    /// The gains of the splits on the length, and their number.
    of_length: Option<(f64, f64)>,
}

impl<'a> Importance<'a> {
    /// Starts with no trees.
    pub fn new(layout: &'a Layout, scaling: Scaling) -> Self {
        let (gains, n_splits, coverage_steps) = Default::default();
        Self { layout, scaling, gains, n_splits, coverage_steps, of_length: None }
    }

    /// Adds a tree's `splits`, each a column of its `plan` with a gain.
    ///
    /// # Errors
    /// If the curves do not fit in memory.
    pub fn add(
        &mut self,
        plan: &Plan,
        splits: impl Iterator<Item = (usize, f64)>,
    ) -> Result<(), Error> {
        let Layout { views, n_timepoints, .. } = self.layout;
        for (set, &view) in plan.sets.iter().zip(views) {
            let length = view.length(*n_timepoints);
            for &Interval { channel, start, end } in &set.intervals {
                let steps = curve(&mut self.coverage_steps, (view, channel), length + 1)?;
                steps[start] += 1.0;
                steps[end] -= 1.0;
            }
        }
        for (column, gain) in splits {
            let Some((view, Interval { channel, start, end }, attribute)) = plan.source(column)
            else {
                let (sum, count) = self.of_length.unwrap_or_default();
                self.of_length = Some((sum + gain, count + 1.0));
                continue;
            };
            let key = (views[view], channel, attribute.name());
            let add = |curves, term| {
                let sums = curve(curves, key, key.0.length(*n_timepoints))?;
                sums[start..end].iter_mut().for_each(|sum| *sum += term);
                Ok::<_, Error>(())
            };
            add(&mut self.gains, gain)?;
            if self.scaling == Scaling::BySplits {
                add(&mut self.n_splits, 1.0)?;
            }
        }
        Ok(())
    }

    /// The curves of the trees so far. They are 0 where no split reached.
    pub fn curves(self) -> Curves {
        let Self { scaling, mut gains, n_splits, coverage_steps: mut coverage, of_length, .. } =
            self;
        for counts in coverage.values_mut() {
            counts.pop();
            (1..counts.len()).for_each(|point| counts[point] += counts[point - 1]);
            let mean = counts.iter().sum::<f64>() / counts.len() as f64;
            counts.iter_mut().for_each(|count| *count /= mean);
        }
        for (key @ &(view, channel, _), sums) in &mut gains {
            let divisors = match scaling {
                Scaling::ByCoverage => &coverage[&(view, channel)],
                Scaling::BySplits => &n_splits[key],
            };
            for (sum, divisor) in sums.iter_mut().zip(divisors) {
                *sum /= divisor.max(f64::MIN_POSITIVE);
            }
        }
        let of_length = of_length.map(|(sum, count)| match scaling {
            Scaling::ByCoverage => sum,
            Scaling::BySplits => sum / count,
        });
        Curves { of_intervals: gains, of_length }
    }
}

/// The curve of `key`, which starts as zeros.
fn curve<Key: Ord>(
    curves: &mut BTreeMap<Key, Vec<f64>>,
    key: Key,
    length: usize,
) -> Result<&mut [f64], Error> {
    Ok(match curves.entry(key) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => entry.insert(memory::zeros(&[length])?),
    })
}
