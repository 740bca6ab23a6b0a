//! The plain tuples of `tsrust._forest.scheme`, on their way to the crate's checked types.

use std::str::FromStr;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use tsrust_core::memory;
use tsrust_forest::{
    Attribute, Draws, Error, Interval, IntervalSet, Layout, Plan, Scheme, Splitter, Targets,
};

use crate::arrays::CollectionArg;
use crate::error::to_python;

pub fn parse_all<T: FromStr<Err = Error>>(names: &[String]) -> PyResult<Vec<T>> {
    names.iter().map(|name| name.parse().map_err(to_python)).collect()
}

#[derive(FromPyObject)]
pub struct LayoutArg {
    n_channels: usize,
    n_timepoints: usize,
    views: Vec<String>,
    length_is_feature: bool,
    centers_spectra: bool,
}

impl LayoutArg {
    pub fn build(&self) -> PyResult<Layout> {
        let views = parse_all(&self.views)?;
        Layout::new(self.n_channels, self.n_timepoints, views, self.length_is_feature)
            .map(|layout| layout.centering_spectra(self.centers_spectra))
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
    leaf_weights: Option<PyReadonlyArray1<'py, f64>>,
}

impl TargetsArg<'_> {
    pub fn build(&self) -> Result<Targets, Error> {
        let copy =
            |array: &PyReadonlyArray1<'_, f64>| memory::collect(array.as_array().iter().copied());
        let mut targets = match self.n_classes {
            Some(n_classes) => {
                let labels = memory::collect(self.values.as_array().iter().map(|&v| v as u32))?;
                Targets::classes(labels, n_classes)?
            }
            None => Targets::values(copy(&self.values)?)?,
        };
        if let Some(weights) = &self.weights {
            targets = targets.weighted(copy(weights)?)?;
        }
        let leaf_weights = self.leaf_weights.as_ref().map(copy).transpose()?;
        targets.with_least_leaf_share(self.least_leaf_share, leaf_weights)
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
