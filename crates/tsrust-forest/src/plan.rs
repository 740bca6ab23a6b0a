//! The columns of one tree: which attributes it measures on which intervals.

use tsrust_catch22::LANES;
use tsrust_core::memory;
use tsrust_core::{Collection, Job};

use crate::error::check_match;
use crate::view::Views;
use crate::workspace::Workspace;
use crate::{Attribute, Error, Layout};

/// Cases are measured in runs of about this many values, which stay in the second-level cache
/// while all intervals visit them. Timings of `fit` were flat from 2^12 to 2^15, then rose.
const VALUES_PER_RUN: usize = 1 << 15;

/// The points `start..end` of one channel of a view.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interval {
    /// The channel.
    pub channel: usize,
    /// The first point.
    pub start: usize,
    /// One past the last point.
    pub end: usize,
}

/// The intervals of one view, and the attributes that are measured on each of them.
#[derive(Debug, Clone, PartialEq)]
pub struct IntervalSet {
    /// The intervals.
    pub intervals: Vec<Interval>,
    /// The attributes.
    pub attributes: Vec<Attribute>,
}

impl IntervalSet {
    fn n_columns(&self) -> usize {
        self.intervals.len() * self.attributes.len()
    }
}

/// A tree's columns, ordered by view, then interval, then attribute. The series' length comes
/// last, if the layout makes it a feature.
#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    pub(crate) sets: Vec<IntervalSet>,
    pub(crate) length_is_feature: bool,
}

impl Plan {
    /// A plan with one set for each view of `layout`.
    ///
    /// # Errors
    /// If a set is missing or has no attribute, or an interval does not lie in its view.
    pub fn new(layout: &Layout, sets: Vec<IntervalSet>) -> Result<Self, Error> {
        check_match("interval sets", layout.views.len(), sets.len())?;
        for (set, length) in sets.iter().zip(layout.view_lengths()) {
            let lies_inside = |&Interval { channel, start, end }: &Interval| {
                channel < layout.n_channels && start < end && end <= length
            };
            if set.attributes.is_empty() || !set.intervals.iter().all(lies_inside) {
                return Err(Error::BadInterval);
            }
        }
        Ok(Self { sets, length_is_feature: layout.length_is_feature })
    }

    /// The intervals and attributes of each view.
    pub fn sets(&self) -> &[IntervalSet] {
        &self.sets
    }

    /// The number of columns.
    pub fn n_columns(&self) -> usize {
        let measured: usize = self.sets.iter().map(IntervalSet::n_columns).sum();
        measured + usize::from(self.length_is_feature)
    }

    /// The features of `series`, column after column.
    ///
    /// # Errors
    /// As [`Layout::representations`], or if the plan does not fit the layout.
    pub fn transform(
        &self,
        layout: &Layout,
        series: Collection<'_>,
        job: &Job<'_>,
    ) -> Result<Vec<f64>, Error> {
        let plan = Self::new(layout, self.sets.clone())?;
        let mut columns = memory::zeros(&[plan.n_columns(), series.n_cases()])?;
        let mut workspace = Workspace::borrow(layout.n_timepoints);
        plan.measure_all(&Views::new(layout, series, job)?, &mut columns, &mut workspace, job)?;
        Ok(columns)
    }

    /// Fills `columns` with every column of every case.
    pub(crate) fn measure_all(
        &self,
        views: &Views<'_>,
        columns: &mut [f64],
        workspace: &mut Workspace,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let n_cases = views.series.n_cases();
        let cases = memory::collect(0..n_cases as u32)?;
        let mut rest = columns;
        for (set, view) in self.sets.iter().zip(&views.views) {
            let own = rest.split_off_mut(..set.n_columns() * n_cases).expect("they were counted");
            let cases_per_run = VALUES_PER_RUN.div_ceil(view.length.max(1)).next_multiple_of(LANES);
            for run in cases.chunks(cases_per_run) {
                let groups = own.chunks_exact_mut(set.attributes.len() * n_cases);
                for (at, group) in set.intervals.iter().zip(groups) {
                    let interval = view.interval(at.channel, at.start..at.end);
                    workspace.measure(interval, &set.attributes, run, group, job)?;
                }
            }
        }
        measure_lengths(views, &cases[..rest.len()], rest);
        Ok(())
    }

    /// Writes one column of each of `cases` to `out[case]`.
    pub(crate) fn measure_one(
        &self,
        column: usize,
        views: &Views<'_>,
        cases: &[u32],
        out: &mut [f64],
        workspace: &mut Workspace,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let Some((view, at, attribute)) = self.source(column) else {
            measure_lengths(views, cases, out);
            return Ok(());
        };
        let interval = views.views[view].interval(at.channel, at.start..at.end);
        workspace.measure(interval, &[attribute], cases, out, job)
    }

    /// The position of a column's view, its interval and its attribute; `None` for the length.
    #[inline]
    pub(crate) fn source(&self, mut column: usize) -> Option<(usize, Interval, Attribute)> {
        for (view, set) in self.sets.iter().enumerate() {
            if column < set.n_columns() {
                let width = set.attributes.len();
                return Some((view, set.intervals[column / width], set.attributes[column % width]));
            }
            column -= set.n_columns();
        }
        None
    }
}

fn measure_lengths(views: &Views<'_>, cases: &[u32], out: &mut [f64]) {
    for &case in cases {
        out[case as usize] = views.series.series(case as usize).n_timepoints() as f64;
    }
}
