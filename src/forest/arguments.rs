//! The plain tuples of `tsrust._forest.scheme`, on their way to the crate's checked types.

use std::str::FromStr;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use tsrust_forest::{
    Attribute, Draws, Error, Interval, IntervalSet, Layout, Plan, Scheme, Splitter, Targets,
};

use crate::arrays::CollectionArg;
use crate::error::to_python;

fn parse_all<T: FromStr<Err = Error>>(names: &[String]) -> PyResult<Vec<T>> {
    names.iter().map(|name| name.parse().map_err(to_python)).collect()
}

#[derive(FromPyObject)]
pub struct LayoutArg {
    n_channels: usize,
    n_timepoints: usize,
    views: Vec<String>,
    length_is_feature: bool,
}

impl LayoutArg {
    pub fn build(&self) -> PyResult<Layout> {
        let views = parse_all(&self.views)?;
        Layout::new(self.n_channels, self.n_timepoints, views, self.length_is_feature)
            .map_err(to_python)
    }
}

#[derive(FromPyObject)]
pub struct SchemeArg {
    layout: LayoutArg,
    draws: Vec<[usize; 3]>,
    pool: Vec<String>,
    n_attributes: usize,
    seed: u64,
}

impl SchemeArg {
    pub fn build(&self) -> PyResult<Scheme> {
        let draws = |&[n_intervals, min_length, max_length]: &[usize; 3]| Draws {
            n_intervals,
            min_length,
            max_length,
        };
        let (layout, draws) = (self.layout.build()?, self.draws.iter().map(draws).collect());
        Scheme::new(layout, draws, parse_all(&self.pool)?, self.n_attributes, self.seed)
            .map_err(to_python)
    }
}

#[derive(FromPyObject)]
pub struct TargetsArg<'py> {
    values: PyReadonlyArray1<'py, f64>,
    n_classes: Option<usize>,
    weights: Option<PyReadonlyArray1<'py, f64>>,
    least_leaf_share: f64,
}

impl TargetsArg<'_> {
    pub fn build(&self) -> PyResult<Targets> {
        let values = self.values.as_array();
        let targets = match self.n_classes {
            Some(n_classes) => {
                Targets::classes(values.iter().map(|&v| v as u32).collect(), n_classes)
            }
            None => Targets::values(values.to_vec()),
        };
        match &self.weights {
            Some(weights) => {
                targets.and_then(|targets| targets.weighted(weights.as_array().to_vec()))
            }
            None => targets,
        }
        .and_then(|targets| targets.with_least_leaf_share(self.least_leaf_share))
        .map_err(to_python)
    }
}

#[derive(FromPyObject)]
pub struct TrainingArg<'py> {
    pub scheme: SchemeArg,
    pub series: CollectionArg<'py>,
    pub targets: TargetsArg<'py>,
    pub seconds: Option<f64>,
    pub out_of_bag: bool,
}

/// The thresholds and the depth limit of a grid, or nothing for midpoints.
#[derive(FromPyObject)]
pub struct SplitterArg(Option<(usize, usize)>);

impl SplitterArg {
    pub fn build(&self) -> Splitter {
        let grid = |(n_thresholds, max_depth)| Splitter::Grid { n_thresholds, max_depth };
        self.0.map_or(Splitter::Midpoints, grid)
    }
}

/// The intervals of one view as (channel, start, end), and the names of its attributes.
#[derive(FromPyObject, IntoPyObject)]
pub struct SetParts(Vec<(usize, usize, usize)>, Vec<String>);

impl SetParts {
    pub fn of_plan(plan: &Plan) -> Vec<Self> {
        let name = |attribute: &Attribute| attribute.name().to_owned();
        let parts = |set: &IntervalSet| {
            let intervals = set.intervals.iter().map(|at| (at.channel, at.start, at.end));
            Self(intervals.collect(), set.attributes.iter().map(name).collect())
        };
        plan.sets().iter().map(parts).collect()
    }

    pub fn build(self) -> PyResult<IntervalSet> {
        let intervals =
            self.0.into_iter().map(|(channel, start, end)| Interval { channel, start, end });
        Ok(IntervalSet { intervals: intervals.collect(), attributes: parse_all(&self.1)? })
    }
}
