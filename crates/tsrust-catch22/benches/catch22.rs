//! Each feature alone, at the lengths of a forest's intervals, and all 22 at any length.
#![allow(missing_docs, reason = "criterion's macros define public functions")]

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use tsrust_catch22::{Extractor, Feature, LANES};
use tsrust_core::Rng;

/// Enough different walks that the branch predictor cannot learn them.
fn walks(length: usize) -> Vec<Vec<f64>> {
    let mut rng = Rng::new(0, 0);
    let count = (32_000 / length).next_multiple_of(LANES);
    let mut level = 0.0;
    let mut step = || {
        level += rng.uniform() - 0.5;
        level
    };
    (0..count).map(|_| (0..length).map(|_| step()).collect()).collect()
}

fn time(criterion: &mut Criterion, name: &str, features: &[Feature], lengths: &[usize]) {
    let mut group = criterion.benchmark_group(name);
    let mut extractor = Extractor::default();
    for &length in lengths {
        let series = walks(length);
        group.throughput(Throughput::Elements(series.len() as u64));
        for (shape, width) in [("block", LANES), ("lone", 1)] {
            group.bench_function(format!("{shape}/{length}"), |bencher| {
                bencher.iter(|| {
                    for lanes in series.chunks(width) {
                        let mut block =
                            extractor.load_each(lanes.iter().map(Vec::as_slice)).unwrap();
                        for &feature in features {
                            black_box(block.feature(feature).unwrap());
                        }
                    }
                });
            });
        }
    }
}

fn one_feature(criterion: &mut Criterion) {
    for feature in Feature::CATCH22 {
        time(criterion, &format!("one_feature/{}", feature.short_name()), &[feature], &[20, 150]);
    }
}

fn all_features(criterion: &mut Criterion) {
    time(criterion, "all_features", &Feature::CATCH22, &[10, 30, 150, 1_000, 10_000]);
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(std::time::Duration::from_millis(50))
        .measurement_time(std::time::Duration::from_millis(300));
    targets = one_feature, all_features
}
criterion_main!(benches);
