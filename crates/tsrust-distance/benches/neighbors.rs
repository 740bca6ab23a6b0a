//! The lane kernel and the neighbour search, on one thread.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_main};
use fearless_simd::prelude::*;
use tsrust_core::{CollectionBuf, Job, Rng, dispatch};
use tsrust_distance::batch::Batch;
use tsrust_distance::lanes::LaneKernel;
use tsrust_distance::search::{Index, Interest, Request, WindowGrid};
use tsrust_distance::{Band, Metric, Warping, cell};

/// Random walks if `memory` is 1, which bounds prune well, and noise if it is 0, which they do not.
fn series(n_cases: usize, n_channels: usize, length: usize, memory: f64) -> CollectionBuf {
    let mut rng = Rng::new(0, 0);
    let one = |_| {
        let step = |level: &mut f64, _| {
            *level = memory * *level + rng.uniform() - 0.5;
            Some(*level)
        };
        (0..n_channels * length).scan(0.0, step).collect::<Vec<_>>()
    };
    CollectionBuf::from_series(n_channels, (0..n_cases).map(one)).unwrap()
}

fn warping(window: f64) -> Warping {
    Warping { band: Band::from_fraction(window).unwrap(), ..Warping::default() }
}

/// Throughput is in cells.
fn lanes(criterion: &mut Criterion) {
    let (mut group, job) = (criterion.benchmark_group("lanes"), &Job::new(1));
    for (n_channels, length, window) in [
        (1, 24, 1.0),
        (1, 24, 0.1),
        (1, 150, 0.1),
        (1, 160, 0.1),
        (3, 60, 0.04),
        (3, 60, 0.05),
        (1, 400, 1.0),
        (1, 400, 0.1),
        (1, 400, 0.0),
        (3, 150, 1.0),
        (24, 50, 1.0),
    ] {
        // Between noise, nothing is pruned.
        let all = series(9, n_channels, length, 0.0);
        let batch = Batch::of(all.view(), &[1, 2, 3, 4, 5, 6, 7, 8]).unwrap();
        let (mut kernel, warping) = (LaneKernel::default(), &warping(window));
        let band = warping.band.diagonals(length, length);
        let n_cells: usize = (0..length).map(|row| band.columns(row, length).len()).sum();
        group.throughput(Throughput::Elements(8 * n_cells as u64));
        group.bench_function(format!("{n_channels}x{length}/{window}"), |b| {
            b.iter(|| kernel.distances(all.view().series(0), &batch, warping, job));
        });
    }
}

/// Throughput is in cells.
fn metrics(criterion: &mut Criterion) {
    let (mut group, job) = (criterion.benchmark_group("lanes"), &Job::new(1));
    let all = series(9, 1, 400, 0.0);
    let batch = Batch::of(all.view(), &[1, 2, 3, 4, 5, 6, 7, 8]).unwrap();
    group.throughput(Throughput::Elements(8 * 400 * 400));
    for name in ["adtw", "wdtw", "msm", "twe", "erp", "lcss"] {
        let metric = Metric::new(name, &[0.01; 2][..1 + usize::from(name == "twe")]).unwrap();
        let (mut kernel, warping) = (LaneKernel::default(), &Warping { metric, ..warping(1.0) });
        group.bench_function(name, |b| {
            b.iter(|| kernel.distances(all.view().series(0), &batch, warping, job));
        });
    }
}

/// A cell's four operations alone, on registers, with no chain long enough to wait for.
#[inline(always)]
fn bare_cells<S: Simd, const CHAINS: usize>(simd: S, n_rounds: usize) -> f64 {
    let mut cells = [S::f64s::splat(simd, 0.0); CHAINS];
    for cell in &mut cells {
        *cell += black_box(1.0);
    }
    let (value, above) = (cells[0] * black_box(0.5), cells[0] * black_box(2.0));
    for _ in 0..n_rounds {
        for cell in &mut cells {
            *cell = cell::add_channel(*cell - value, cell.min(above).min(value));
        }
    }
    cells.into_iter().map(|cell| cell[0]).sum()
}

/// The most that the lane kernel could reach on this CPU. Throughput is in cells.
fn limit(criterion: &mut Criterion) {
    const CHAINS: usize = 12;
    const ROUNDS: usize = 10_000;
    fn width<S: Simd>(_: S) -> usize {
        S::f64s::LEN
    }
    let mut group = criterion.benchmark_group("lanes");
    group.throughput(Throughput::Elements(
        (ROUNDS * CHAINS * dispatch!(simd => width(simd))) as u64,
    ));
    group.bench_function("arithmetic limit", |b| {
        b.iter(|| dispatch!(simd => bare_cells::<_, CHAINS>(simd, black_box(ROUNDS))));
    });
}

/// Throughput is in queries.
fn search(criterion: &mut Criterion) {
    const N_QUERIES: usize = 8;
    let job = &Job::new(1);
    for (n_cases, n_channels, length, memory) in [
        (4, 1, 2000, 1.0),
        (4, 1, 40, 1.0),
        (8, 1, 40, 1.0),
        (9, 1, 40, 1.0),
        (64, 1, 24, 1.0),
        (200, 1, 400, 1.0),
        (200, 1, 400, 0.0),
        (2000, 13, 20, 1.0),
        (100_000, 1, 32, 1.0),
    ] {
        let all = series(n_cases + N_QUERIES, n_channels, length, memory);
        let training = all.view().slice(0..n_cases);
        let queries = all.view().slice(n_cases..n_cases + N_QUERIES);
        let index = Index::new(training, job).unwrap();
        let kind = if memory == 0.0 { "noise" } else { "walks" };
        let mut group =
            criterion.benchmark_group(format!("search/{n_cases} {kind} {n_channels}x{length}"));
        group.throughput(Throughput::Elements(N_QUERIES as u64));
        for (k, window) in [(1, 1.0), (1, 0.1), (3, 1.0)] {
            let request = &Request { k, warping: warping(window), with_distances: k > 1 };
            group.bench_function(format!("k={k}/{window}"), |b| {
                b.iter(|| index.search(training, queries, request, job));
            });
        }
        let labels: Vec<usize> = (0..n_cases).map(|case| case % 5).collect();
        let interest = Interest::Labels(&labels);
        let grid = &WindowGrid { k: 1, warping: warping(1.0), n_steps: 100, interest };
        let cases = 0..N_QUERIES.min(n_cases);
        group.throughput(Throughput::Elements(cases.len() as u64));
        group.bench_function("every window", |b| {
            b.iter(|| index.leave_one_out(training, cases.clone(), grid, job));
        });
    }
}

fn benches() {
    let criterion = &mut Criterion::default().configure_from_args();
    lanes(criterion);
    metrics(criterion);
    limit(criterion);
    search(criterion);
}

criterion_main!(benches);
