use tsrust_core::{Collection, CollectionBuf, Job, Rng};

use super::*;
use crate::metric::every_metric;
use crate::{Band, Error, Warping, distance_matrix};

fn random_walks(rng: &mut Rng, n_cases: usize) -> CollectionBuf {
    let (n_channels, shortest, spread) = (1 + rng.below(3), 1 + rng.below(20), rng.below(2) * 9);
    let walks = (0..n_cases).map(|_| {
        let mut level = 0.0;
        let steps = 0..n_channels * (shortest + rng.below(spread + 1));
        let step = |_| {
            level += rng.below(5) as f64 * 0.1 - 0.2;
            level
        };
        steps.map(step).collect::<Vec<_>>()
    });
    CollectionBuf::from_series(n_channels, walks).unwrap()
}

fn brute_force(
    all: Collection<'_>,
    query: usize,
    n_cases: usize,
    warping: &Warping,
) -> Vec<Neighbor> {
    let (query, training) = (all.slice(query..query + 1), all.slice(0..n_cases));
    let mut distances = vec![0.0; n_cases];
    distance_matrix(query, Some(training), warping, &mut distances, &Job::new(1)).unwrap();
    let neighbor = |(case, distance)| Neighbor { case, distance };
    let mut neighbors: Vec<_> = distances.into_iter().enumerate().map(neighbor).collect();
    neighbors.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    neighbors
}

#[test]
fn pruned_search_finds_the_same_neighbours_as_brute_force() {
    let (mut rng, job) = (Rng::new(0, 0), &Job::new(1));
    for metric in every_metric().into_iter().cycle().take(420) {
        let n_cases = 1 + rng.below(80);
        let all = random_walks(&mut rng, n_cases + 1);
        let (training, query) =
            (all.view().slice(0..n_cases), all.view().slice(n_cases..n_cases + 1));
        let band = Band::from_fraction(rng.uniform().powi(2)).unwrap();
        let warping = Warping { metric, band, independent: rng.below(2) == 0 };
        let request = &Request { k: 1 + rng.below(n_cases.min(4)), warping, with_distances: true };
        let found = Index::new(training, job).unwrap().search(training, query, request, job);
        assert_eq!(
            found.unwrap(),
            brute_force(all.view(), n_cases, n_cases, &request.warping)[..request.k]
        );
    }
}

#[test]
fn runs_hold_the_neighbours_of_every_window() {
    let (mut rng, job) = (Rng::new(1, 0), &Job::new(1));
    for metric in every_metric().into_iter().cycle().take(42) {
        let (all, independent) = (random_walks(&mut rng, 40), rng.below(2) == 0);
        let warping = Warping { metric, band: Band::FULL, independent };
        let grid = &WindowGrid { k: 2, warping, n_steps: 20, interest: Interest::Distances };
        let index = Index::new(all.view(), job).unwrap();
        let runs = index.leave_one_out(all.view(), 39..40, grid, job).unwrap().remove(0);
        let found = runs.iter().flat_map(|one| vec![one.neighbors.clone(); one.n_windows]);
        let expected = (0..=20).map(|step| {
            let band = Band::from_fraction(f64::from(step) / 20.0).unwrap();
            brute_force(all.view(), 39, 39, &Warping { band, ..grid.warping.clone() })[..2].to_vec()
        });
        assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    }
}

#[test]
fn requests_that_do_not_suit_the_index_are_refused() {
    let (all, job) = (random_walks(&mut Rng::new(2, 0), 3), &Job::new(1));
    let index = Index::new(all.view(), job).unwrap();
    let search = |training, k| {
        let request = &Request { k, warping: Warping::default(), with_distances: true };
        index.search(training, all.view(), request, job).unwrap_err()
    };
    assert_eq!(search(all.view(), 4), Error::BadNeighborCount { k: 4, n_candidates: 3 });
    assert_eq!(search(all.view().slice(0..2), 1), Error::NotIndexed);
}
