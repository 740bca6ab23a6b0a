//! Values a second, for reading, writing and each transform.

use criterion::{Criterion, Throughput};
use tsrust_core::{CollectionBuf, Job};
use tsrust_data::{ReadOptions, Rounding, Transform, read, write_ts_rows};

fn main() {
    let wave = |case: usize| (0..3 * (20 + case)).map(|t| (t as f64).sin()).collect::<Vec<_>>();
    let series = CollectionBuf::from_series(3, (0..300).map(wave)).unwrap();
    let (series, job) = (series.view(), Job::new(1));
    let labels = vec!["a"; series.n_cases()];

    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("data");
    group.throughput(Throughput::Elements(series.values().len() as u64));
    let write = || write_ts_rows(series, &labels, &job).unwrap();
    let file = [b"@classLabel true a\n@data\n".to_vec(), write()].concat();
    group.bench_function("write", |b| b.iter(write));
    group.bench_function("read", |b| b.iter(|| read(&file, ReadOptions::default(), &job).unwrap()));
    for transform in [
        Transform::Standardize(Rounding::Ignore),
        Transform::MinMax((0.0, 1.0), Rounding::Ignore),
        Transform::Resample(170),
        Transform::FillGaps,
        Transform::Differences(1, Rounding::Ignore),
        Transform::Periodogram { center: true },
    ] {
        let mut out = vec![0.0; 3 * transform.offsets(series).unwrap()[series.n_cases()]];
        group.bench_function(format!("{transform:?}"), |b| {
            b.iter(|| transform.apply(series, &mut out, &job).unwrap());
        });
    }
    group.finish();
    criterion.final_summary();
}
