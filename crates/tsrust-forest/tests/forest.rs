//! What Rust callers rely on, and the checks that Python's own would otherwise hide.

use std::ops::Range;

use tsrust_core::{CollectionBuf, Job, Rng};
use tsrust_forest::{
    Attribute, Draws, Error, Forest, Interval, IntervalSet, Layout, Plan, Scheme, Splitter,
    Targets, Training, Tree, View,
};

const N_CASES: usize = 21;

fn layout() -> Layout {
    Layout::new(2, 30, vec![View::Base, View::Differences, View::Periodogram], false).unwrap()
}

fn pool() -> Vec<Attribute> {
    Attribute::all().map(|(attribute, _)| attribute).collect()
}

fn noise(n_channels: usize) -> CollectionBuf {
    let mut rng = Rng::new(1, 0);
    let one = |_| (0..30 * n_channels).map(|_| rng.uniform()).collect::<Vec<_>>();
    CollectionBuf::from_series(n_channels, (0..N_CASES).map(one)).unwrap()
}

fn fit(series: &CollectionBuf, n_targets: usize, trees: Range<usize>) -> Result<Forest, Error> {
    let draws = vec![Draws { n_intervals: 3, min_length: 3, max_length: 15 }; 3];
    let training = Training {
        scheme: &Scheme::new(layout(), draws, pool(), 10, 7)?,
        targets: &Targets::values((0..n_targets).map(|case| case as f64).collect())?,
        splitter: Splitter::Midpoints,
        time_limit: None,
        out_of_bag: false,
    };
    Ok(training.fit(series.view(), trees, &Job::new(3))?.0)
}

#[test]
fn a_tree_depends_on_its_number_and_not_on_its_range() {
    let [all, tail] = [0..6, 4..6].map(|trees| fit(&noise(2), N_CASES, trees).unwrap());
    assert!(all.trees().skip(4).eq(tail.trees()));
}

#[test]
fn features_measured_on_demand_route_every_training_case_to_its_own_leaf() {
    let (forest, mut out) = (fit(&noise(2), N_CASES, 0..8).unwrap(), [0.0; N_CASES]);
    forest.predict(noise(2).view(), &mut out, &Job::new(2)).unwrap();
    assert_eq!(out, std::array::from_fn(|case| case as f64));
}

#[test]
fn tables_give_back_the_forest_unless_a_path_loops() {
    let forest = fit(&noise(2), N_CASES, 0..3).unwrap();
    let (plans, mut trees) = forest.to_tables().unwrap();
    assert_eq!(Forest::from_tables(layout(), pool(), 1, &plans, &trees), Ok(forest));
    trees.nodes[0][1..].copy_from_slice(&[0, 2]);
    let looping = Forest::from_tables(layout(), pool(), 1, &plans, &trees);
    assert_eq!(looping, Err(Error::Damaged { what: "trees" }));
}

#[test]
fn shapes_that_do_not_match_are_refused() {
    let mismatch = |what, expected, found| Err(Error::CountMismatch { what, expected, found });
    assert_eq!(fit(&noise(1), N_CASES, 0..1), mismatch("channels", 2, 1));
    assert_eq!(fit(&noise(2), 5, 0..1), mismatch("targets", N_CASES, 5));
    assert_eq!(fit(&noise(2), N_CASES, 0..0), Err(Error::BadCount { what: "trees", found: 0 }));
    let intervals = vec![Interval { channel: 0, start: 10, end: 17 }];
    let sets = vec![IntervalSet { intervals, attributes: vec![Attribute::Mean] }; 3];
    assert_eq!(Plan::new(&layout(), sets), Err(Error::BadInterval));
}

#[test]
fn bad_targets_weights_and_features_are_refused() {
    assert_eq!(Targets::classes(vec![0, 2], 2).err(), Some(Error::BadTarget { case: 1 }));
    assert_eq!(Targets::values(vec![f64::NAN]).err(), Some(Error::BadTarget { case: 0 }));
    let targets = Targets::classes(vec![0, 1], 2).unwrap();
    for weights in [[0.0, 0.0], [1.0, -1.0], [1.0, f64::INFINITY]] {
        assert_eq!(targets.clone().weighted(weights.to_vec()).err(), Some(Error::BadWeights));
    }
    let tree = Tree::fit(&[0.0, f64::NAN], &targets, Splitter::Midpoints, 0, &Job::new(1));
    assert!(matches!(tree, Err(Error::BadFeature { case: 1, column: 0, .. })));
}
