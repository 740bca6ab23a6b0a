//! The three costs of a forest: measuring features, growing a tree, and both together.

#![allow(missing_docs, reason = "criterion's macros make undocumented functions")]

use criterion::{Criterion, criterion_group, criterion_main};
use tsrust_core::{CollectionBuf, Job, Rng};
use tsrust_forest::{Attribute, Draws, Layout, Scheme, Splitter, Targets, Training, Tree, View};

/// Noisy waves whose frequency depends on their class, `case % n_classes`.
fn waves(n_cases: usize, length: usize, n_classes: usize) -> CollectionBuf {
    let mut rng = Rng::new(0, 0);
    let wave = |case: usize| {
        let (step, phase) = (0.1 + 0.01 * (case % n_classes) as f64, rng.uniform());
        (0..length).map(|t| (step * t as f64 + phase).sin() + rng.uniform()).collect::<Vec<_>>()
    };
    CollectionBuf::from_series(1, (0..n_cases).map(wave)).unwrap()
}

fn classes(n_cases: usize, n_classes: usize) -> Targets {
    let labels = (0..n_cases).map(|case| (case % n_classes) as u32).collect();
    Targets::classes(labels, n_classes).unwrap()
}

fn scheme(layout: &Layout, pool: Vec<Attribute>, n_intervals: usize) -> Scheme {
    let draws = |length| Draws { n_intervals, min_length: 3, max_length: length / 2 };
    Scheme::new(layout.clone(), layout.view_lengths().map(draws).collect(), pool, 10, 0).unwrap()
}

/// Each attribute alone, on the intervals that a forest draws from series of 250 points.
fn features(criterion: &mut Criterion) {
    let (series, job) = (waves(200, 250, 5), Job::new(1));
    let layout = Layout::new(1, 250, vec![View::Base], false).unwrap();
    let mut group = criterion.benchmark_group("features");
    for (attribute, name) in Attribute::all() {
        let plan = scheme(&layout, vec![attribute], 25).plan(0).unwrap();
        group.bench_function(name, |b| b.iter(|| plan.transform(&layout, series.view(), &job)));
    }
}

fn tree(criterion: &mut Criterion) {
    let (layout, job) = (Layout::new(1, 100, vec![View::Base], false).unwrap(), Job::new(1));
    let plan = scheme(&layout, Attribute::all().map(|(attribute, _)| attribute).collect(), 20)
        .plan(0)
        .unwrap();
    let grid = Splitter::Grid { n_thresholds: 20, max_depth: usize::MAX };
    let mut group = criterion.benchmark_group("tree");
    for (n_cases, n_classes) in [(40, 3), (400, 50), (4000, 2)] {
        let columns = plan.transform(&layout, waves(n_cases, 100, n_classes).view(), &job).unwrap();
        let numbers = || (0..n_cases).map(|case| 1.0 + (case % n_classes) as f64).collect();
        let labels = classes(n_cases, n_classes);
        for (name, targets, splitter) in [
            ("entropy", &labels, Splitter::Midpoints),
            ("weighted", &labels.clone().weighted(numbers()).unwrap(), Splitter::Midpoints),
            ("variance", &Targets::values(numbers()).unwrap(), Splitter::Midpoints),
            ("grid", &labels, grid),
        ] {
            group.bench_function(format!("{name}/{n_cases} cases/{n_classes} classes"), |b| {
                b.iter(|| Tree::fit(&columns, targets, splitter, 0, &job));
            });
        }
    }
}

fn forest(criterion: &mut Criterion) {
    let (series, job) = (waves(4000, 250, 5), Job::new(1));
    let (train, targets) = (series.view().slice(0..100), classes(100, 5));
    let all = Attribute::all().map(|(attribute, _)| attribute).collect();
    let mut group = criterion.benchmark_group("forest");
    for (name, views, pool, n_intervals) in [
        ("tsf", vec![View::Base], vec![Attribute::Mean, Attribute::Std, Attribute::Slope], 15),
        ("drcif", vec![View::Base, View::Differences, View::Periodogram], all, 9),
    ] {
        let training = Training {
            scheme: &scheme(&Layout::new(1, 250, views, false).unwrap(), pool, n_intervals),
            targets: &targets,
            splitter: Splitter::Midpoints,
            time_limit: None,
            out_of_bag: false,
        };
        group
            .bench_function(format!("{name}/fit"), |b| b.iter(|| training.fit(train, 0..20, &job)));
        let (forest, _) = training.fit(train, 0..20, &job).unwrap();
        for n_cases in [1, 100, 3900] {
            let (test, mut out) = (series.view().slice(100..100 + n_cases), vec![0.0; 5 * n_cases]);
            group.bench_function(format!("{name}/predict {n_cases}"), |b| {
                b.iter(|| forest.predict(test, &mut out, &job));
            });
        }
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10);
    targets = features, tree, forest
}
criterion_main!(benches);
