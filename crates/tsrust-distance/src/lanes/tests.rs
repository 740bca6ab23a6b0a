use fearless_simd::Level;
use tsrust_core::{CollectionBuf, Rng};

use super::*;
use crate::Metric;
use crate::metric::Dtw;

/// The recurrence as it is defined, on the whole matrix.
fn plain_total(x: Series<'_>, y: Series<'_>, band: Band) -> f64 {
    let (n, m) = (x.n_timepoints(), y.n_timepoints());
    let mut table = vec![vec![f64::INFINITY; m + 1]; n + 1];
    table[0][0] = 0.0;
    for i in 0..n {
        for j in band.diagonals(n, m).columns(i, m) {
            let cost: f64 =
                x.channels().zip(y.channels()).map(|(x, y)| (x[i] - y[j]).powi(2)).sum();
            table[i + 1][j + 1] = cost + table[i][j].min(table[i][j + 1]).min(table[i + 1][j]);
        }
    }
    table[n][m]
}

/// Whole numbers, so that every total is exact.
fn random_series(rng: &mut Rng, n_cases: usize) -> CollectionBuf {
    let (n_channels, shortest, spread) = (1 + rng.below(3), 1 + rng.below(30), rng.below(3) * 9);
    let series = (0..n_cases).map(|_| {
        let length = shortest + rng.below(spread + 1);
        (0..n_channels * length).map(|_| rng.below(9) as f64).collect::<Vec<_>>()
    });
    CollectionBuf::from_series(n_channels, series).unwrap()
}

/// Runs `totals` on random batches, and compares those within the limit with the definition.
fn check_kernel(totals: impl Fn(&mut LaneKernel, &Comparison<'_, f64>, &Job<'_>) -> Lanes<f64>) {
    let (mut rng, mut kernel, job) = (Rng::new(1, 0), LaneKernel::default(), Job::new(1));
    let dtw = Metric::default();
    for _ in 0..2000 {
        let cases: Vec<usize> = (1..2 + rng.below(8)).collect();
        let series = random_series(&mut rng, cases.len() + 1);
        let (query, batch) = (series.view().series(0), &Batch::of(series.view(), &cases).unwrap());
        let fraction = Band::from_fraction(rng.uniform()).unwrap();
        let band = [Band::FULL, Band::from_radius(rng.below(4)), fraction][rng.below(3)];
        let plain = |&case| plain_total(query, series.view().series(case), band);
        let expected: Vec<f64> = cases.iter().map(plain).collect();
        for limit in [f64::MAX, expected[0], expected[0] - 1.0, expected[0] / 3.0] {
            let in_full = Comparison::in_full(query, batch, &dtw, band);
            let found =
                totals(&mut kernel, &Comparison { limit: Lanes([limit; 8]), ..in_full }, &job);
            for (&total, &expected) in found.0.iter().zip(&expected) {
                assert!(total == expected || (total > expected && expected > limit));
            }
        }
    }
}

fn check_strips_of<const ROWS: usize>() {
    check_kernel(|kernel, comparison, job| {
        fearless_simd::dispatch!(Level::baseline(), simd => match comparison.channels.len() {
            1 => kernel.in_strips::<_, _, false, ROWS>(simd, &Dtw, comparison, job),
            _ => kernel.in_strips::<_, _, true, ROWS>(simd, &Dtw, comparison, job),
        })
        .unwrap()
    });
}

#[test]
fn strips_of_every_height_give_the_totals_that_are_within_the_limit() {
    check_strips_of::<1>();
    check_strips_of::<2>();
    check_strips_of::<3>();
    check_strips_of::<6>();
}

#[test]
fn the_kernel_that_is_chosen_for_a_band_gives_them_too() {
    check_kernel(|kernel, comparison, job| kernel.totals(comparison, job).unwrap());
}

#[test]
fn distances_are_right_at_any_scale() {
    let distance = |scale: f64| {
        let series = CollectionBuf::from_series(1, [[0.0; 4], [scale; 4]]).unwrap();
        let (query, batch) = (series.view().series(0), Batch::of(series.view(), &[1]).unwrap());
        LaneKernel::default()
            .distances(query, &batch, &Warping::default(), &Job::new(1))
            .map(|d| d[0])
    };
    for scale in [0.0, 5e-324, 1e-200, 1.0, 1e200, 1e307] {
        assert_eq!(distance(scale), Ok(2.0 * scale));
    }
    assert_eq!(distance(1e308), Err(Error::OutOfScale { largest: 1e308 }));
}
