//! DTW and GAK on one thread, for one pair and for matrices. Throughput is in cells.

use criterion::{Criterion, Throughput, criterion_main};
use tsrust_core::{CollectionBuf, Job, Rng};
use tsrust_distance::gak::{Form, Gak, Lags};
use tsrust_distance::pair::PairKernel;
use tsrust_distance::{Band, Warping, distance_matrix};

fn noise(n_cases: usize, n_channels: usize, n_timepoints: usize) -> CollectionBuf {
    let mut rng = Rng::new(0, 0);
    let one = |_| (0..n_channels * n_timepoints).map(|_| rng.uniform()).collect::<Vec<_>>();
    CollectionBuf::from_series(n_channels, (0..n_cases).map(one)).unwrap()
}

fn pairs(criterion: &mut Criterion) {
    let job = &Job::new(1);
    for (n_channels, length, radius) in [
        (1, 100, 100),
        (1, 2000, 2000),
        (12, 500, 500),
        (1, 50_000, 11),
        (1, 50_000, 12),
        (6, 5000, 3),
        (6, 5000, 4),
    ] {
        let series = noise(2, n_channels, length);
        let (x, y) = (series.view().series(0), series.view().series(1));
        let warping = &Warping { band: Band::from_radius(radius), ..Warping::default() };
        let mut group = criterion.benchmark_group(format!("pair/{n_channels}x{length}/{radius}"));
        group.throughput(Throughput::Elements((length * length.min(2 * radius + 1)) as u64));
        group.bench_function("dtw", |b| {
            b.iter(|| PairKernel::default().distance(x, y, warping, job))
        });
        group.bench_function("path", |b| b.iter(|| PairKernel::default().path(x, y, warping, job)));
        for (name, sigma) in [("gak", 100.0), ("gak in log space", 0.01)] {
            let gak = Gak::new(sigma, Lags::Tapered(radius), Form::default()).unwrap();
            group.bench_function(name, |b| b.iter(|| gak.value(x, y, job)));
        }
    }
}

fn matrices(criterion: &mut Criterion) {
    let (job, gak) = (&Job::new(1), Gak::new(10.0, Lags::All, Form::default()).unwrap());
    for (n_rows, n_columns, length) in [
        (16, 16, 400),
        (200, 200, 8),
        (200, 200, 47),
        (200, 200, 48),
        (3, 500, 24),
        (4, 500, 24),
        (1, 2000, 50),
        (3, 3, 1000),
        (5, 5, 1000),
        (7, 7, 1000),
    ] {
        let series = noise(n_rows + n_columns, 1, length);
        let rows = series.view().slice(0..n_rows);
        let columns = series.view().slice(n_rows..n_rows + n_columns);
        let out = &mut vec![0.0; n_rows * n_columns];
        let mut group = criterion.benchmark_group(format!("matrix/{n_rows}x{n_columns}/{length}"));
        group.throughput(Throughput::Elements((out.len() * length * length) as u64));
        group.bench_function("dtw", |b| {
            b.iter(|| distance_matrix(rows, Some(columns), &Warping::default(), out, job));
        });
        let [rows, columns] = [rows, columns].map(|side| gak.prepare(side, None, job).unwrap());
        group.bench_function("gak", |b| b.iter(|| gak.matrix(&rows, Some(&columns), out, job)));
    }
}

fn benches() {
    let criterion = &mut Criterion::default().configure_from_args();
    pairs(criterion);
    matrices(criterion);
}

criterion_main!(benches);
