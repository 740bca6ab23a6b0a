//! A search finds what comparing the query with every stretch would, on each instruction set.

use std::ops::Range;

use tsrust_core::simd::InstructionSet;
use tsrust_core::{Job, Rng, Series};
use tsrust_distance::find::{Form, Match, Search, choose};
use tsrust_distance::{Band, Warping, pair::PairKernel};

const K: usize = 3;

fn z_scores(values: &[f64]) -> Vec<f64> {
    let n = values.len() as f64;
    let mean = values.iter().sum::<f64>() / n;
    let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / n).sqrt();
    values.iter().map(|value| (value - mean) / deviation).collect()
}

fn brute_force(query: &[f64], values: &[f64], form: Form) -> Vec<Match> {
    let (band, standardize, lengths) = match form {
        Form::AnyLength => (Warping::default().band, false, 1..=values.len()),
        Form::QueryLength { band, standardize } => (band, standardize, query.len()..=query.len()),
    };
    let (mut kernel, warping) = (PairKernel::default(), Warping { band, ..Warping::default() });
    let prepare = |values: &[f64]| if standardize { z_scores(values) } else { values.to_vec() };
    let (query, job) = (prepare(query), Job::new(1));
    let mut compare = |Range { start, end }| {
        let stretch = prepare(&values[start..end]);
        let [x, y] = [&query, &stretch].map(|values| Series::new(values, 1).unwrap());
        Match { start, end, distance: kernel.distance(x, y, &warping, &job).unwrap() }
    };
    let best_ending_at = |end: usize| {
        let stretches = lengths.clone().filter_map(|length| Some(end.checked_sub(length)?..end));
        stretches.map(&mut compare).min_by(|a, b| a.distance.total_cmp(&b.distance))
    };
    choose(&mut (1..=values.len()).filter_map(best_ending_at).collect::<Vec<_>>(), K).unwrap()
}

#[test]
fn matches_are_those_of_brute_force() {
    let (mut rng, band) = (Rng::new(0, 0), Band::from_radius(2));
    let windows = |standardize| Form::QueryLength { band, standardize };
    for (form, length) in [(Form::AnyLength, 131), (windows(false), 4500), (windows(true), 4500)] {
        let [query, values] = [19, length].map(|n| Vec::from_iter((0..n).map(|_| rng.uniform())));
        let expected = brute_force(&query, &values, form);
        let [query, series] = [&query, &values].map(|values| Series::new(values, 1).unwrap());
        let search = Search { query, series, form, k: K, max_distance: f64::INFINITY };
        for set in InstructionSet::supported() {
            set.cap();
            let found =
                choose(&mut search.candidates(0..length, &Job::new(2)).unwrap(), K).unwrap();
            assert_eq!(found.len(), K);
            for (found, expected) in found.iter().zip(&expected) {
                assert_eq!(
                    found.start..found.end,
                    expected.start..expected.end,
                    "{form:?} {set:?}"
                );
                assert!((found.distance - expected.distance).abs() < 1e-9, "{form:?} {set:?}");
            }
        }
    }
}
