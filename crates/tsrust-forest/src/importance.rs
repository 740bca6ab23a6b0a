//! Temporal importance curves (Deng et al., 2013): where in the series the splits gained.

use std::collections::BTreeMap;

use crate::{Layout, Plan, View};

/// What the splits on one attribute of one channel of a view add up to, point by point.
#[derive(Debug, Clone, PartialEq)]
pub struct Curve {
    /// The gains of the splits whose interval covers each point.
    pub gains: Vec<f64>,
    /// The number of those splits.
    pub n_splits: Vec<u32>,
}

impl Curve {
    /// The mean gain at each point, which is 0 where no split reached.
    pub fn mean_gains(&self) -> Vec<f64> {
        let mean = |(gain, &count): (&f64, &u32)| gain / f64::from(count.max(1));
        self.gains.iter().zip(&self.n_splits).map(mean).collect()
    }
}

/// Curves by view, channel and the attribute's name. Only those that some split uses are present.
pub type Curves = BTreeMap<(View, usize, &'static str), Curve>;

/// Adds the gain of each of a tree's `splits`, given with its column, to the points of its interval.
pub fn add_splits(
    curves: &mut Curves,
    layout: &Layout,
    plan: &Plan,
    splits: impl Iterator<Item = (usize, f64)>,
) {
    for (column, gain) in splits {
        // The series' length has no place in time.
        let Some((view, interval, attribute)) = plan.source(column) else { continue };
        let view = layout.views[view];
        let length = view.length(layout.n_timepoints);
        let curve = curves
            .entry((view, interval.channel, attribute.name()))
            .or_insert_with(|| Curve { gains: vec![0.0; length], n_splits: vec![0; length] });
        curve.gains[interval.start..interval.end].iter_mut().for_each(|sum| *sum += gain);
        curve.n_splits[interval.start..interval.end].iter_mut().for_each(|count| *count += 1);
    }
}
