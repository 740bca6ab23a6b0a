//! A bandwidth that suits the data: Cuturi's rule, made deterministic.

use tsrust_core::reduce::peak;
use tsrust_core::signal::power_of_two_near;
use tsrust_core::{Collection, Rng, Series, memory};

use crate::Error;

/// Enough for the median to be within about 1.5%.
const N_PAIRS: usize = 1 << 13;

/// A series and a time point in it.
type Point<'a> = (Series<'a>, usize);

/// The median distance between time points of different series, times the root of the median
/// length.
///
/// The pairs of points are a fixed pseudo-random sample, or all of them if they are few. The order
/// of the series does not matter, and copies count once. A lone series is compared with itself. If
/// most distances are zero the median is that of the others, and if all are, it is taken to be one.
///
/// # Errors
/// If the result is out of the range of a double.
pub fn suggest_sigma(collection: Collection<'_>) -> Result<f64, Error> {
    let in_order = sorted(collection)?.into_iter().map(|case| collection.series(case));
    let mut series = memory::collect(in_order)?;
    series.dedup();
    let points = series.iter().flat_map(|&one| (0..one.n_timepoints()).map(move |t| (one, t)));
    let mut distances = if points.clone().nth((2 * N_PAIRS).isqrt()).is_some() {
        sampled_distances(&series)
    } else {
        all_distances(&points.clone().collect::<Vec<_>>(), series.len())
    };
    if median(&mut distances) == Some(0.0) {
        distances.retain(|&distance| distance > 0.0);
        if distances.is_empty() {
            // A sample can miss rare spikes.
            memory::reserve(&mut distances, points.clone().count())?;
            let from_first = points.map(|point| distance((series[0], 0), point));
            distances.extend(from_first.filter(|&distance| distance > 0.0));
        }
    }
    let mut lengths = memory::collect(series.iter().map(|one| one.n_timepoints() as f64))?;
    let sigma = median(&mut distances).unwrap_or(1.0) * median(&mut lengths).unwrap_or(1.0).sqrt();
    Some(sigma)
        .filter(|sigma| sigma.is_finite())
        .ok_or_else(|| Error::OutOfScale { largest: peak(collection.values()) })
}

/// For each series, how many distinct ones come before it when they are sorted by their values.
///
/// # Errors
/// If the work does not fit in memory.
pub fn content_ranks(collection: Collection<'_>) -> Result<Vec<usize>, Error> {
    let cases = sorted(collection)?;
    let mut ranks = memory::zeros(&[cases.len()])?;
    let copies = cases.chunk_by(|&a, &b| collection.series(a) == collection.series(b));
    for (rank, cases) in copies.enumerate() {
        cases.iter().for_each(|&case| ranks[case] = rank);
    }
    Ok(ranks)
}

/// The cases in an order that depends on their values alone, with equal series side by side.
fn sorted(collection: Collection<'_>) -> Result<Vec<usize>, Error> {
    // Each value is read once, into a key: a sort may panic if another thread changes its input.
    let mut keys = memory::collect((0..collection.n_cases()).map(|case| (0, case)))?;
    let mut ties = vec![(0..keys.len(), 0)];
    while let Some((places, depth)) = ties.pop() {
        let (mut start, keys) = (places.start, &mut keys[places]);
        for (key, case) in keys.iter_mut() {
            *key = sort_key(collection.series(*case).values(), depth);
        }
        keys.sort_unstable();
        for equal in keys.chunk_by(|a, b| a.0 == b.0) {
            if equal.len() > 1 && equal[0].0 != i64::MIN {
                memory::reserve(&mut ties, 1)?;
                ties.push((start..start + equal.len(), depth + 1));
            }
            start += equal.len();
        }
    }
    Ok(memory::collect(keys.iter().map(|&(_, case)| case))?)
}

/// A series' last value, which settles most comparisons; then each from the first; then `i64::MIN`.
fn sort_key(values: &[f64], depth: usize) -> i64 {
    let value = depth.checked_sub(1).map_or(values.last(), |index| values.get(index));
    value.map_or(i64::MIN, |&value| {
        let size = value.abs().to_bits().cast_signed();
        if value < 0.0 { -size } else { size }
    })
}

fn sampled_distances(series: &[Series<'_>]) -> Vec<f64> {
    let mut rng = Rng::new(0, 0);
    let pairs = (0..N_PAIRS).map(|_| {
        let first = rng.below(series.len());
        let second = (first + 1 + rng.below((series.len() - 1).max(1))) % series.len();
        [series[first], series[second]].map(|one| (one, rng.below(one.n_timepoints())))
    });
    pairs.map(|[a, b]| distance(a, b)).collect()
}

fn all_distances(points: &[Point<'_>], n_series: usize) -> Vec<f64> {
    let mut distances = Vec::new();
    for (index, &(one, time)) in points.iter().enumerate() {
        let others = index + if n_series == 1 { 1 } else { one.n_timepoints() - time };
        distances.extend(points[others..].iter().map(|&other| distance((one, time), other)));
    }
    distances
}

/// The Euclidean distance, without squaring anything extreme.
fn distance((a, i): Point<'_>, (b, j): Point<'_>) -> f64 {
    let gaps = (0..a.n_channels()).map(|c| (a.channel(c)[i] - b.channel(c)[j]).abs());
    let unit = power_of_two_near(gaps.clone().fold(0.0, f64::max));
    let scale = unit.recip();
    gaps.map(|gap| (gap * scale).powi(2)).sum::<f64>().sqrt() * unit
}

/// The median of values that are not negative.
fn median(values: &mut [f64]) -> Option<f64> {
    let count = std::num::NonZero::new(values.len())?.get();
    let (below, &mut middle, _) = values.select_nth_unstable_by_key(count / 2, |v| v.to_bits());
    Some(if count % 2 == 1 {
        middle
    } else {
        middle.midpoint(below.iter().copied().fold(0.0, f64::max))
    })
}
