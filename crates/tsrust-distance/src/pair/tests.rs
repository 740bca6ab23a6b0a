use tsrust_core::{CollectionBuf, Job, Rng};

use super::*;
use crate::batch::Batch;
use crate::lanes::LaneKernel;
use crate::metric::every_metric;
use crate::{Band, Warping};

/// Two random walks and a band.
fn random_pair(rng: &mut Rng, longest: usize) -> (CollectionBuf, Band) {
    let n_channels = 1 + rng.below(2);
    let walks = [(); 2].map(|()| {
        let steps = 0..n_channels * (1 + rng.below(longest));
        let walk = steps.scan(0.0, |level, _| {
            *level += rng.uniform() - 0.5;
            Some(*level)
        });
        walk.collect::<Vec<_>>()
    });
    let radius = [usize::MAX, rng.below(4), rng.below(longest)][rng.below(3)];
    (CollectionBuf::from_series(n_channels, walks).unwrap(), Band::from_radius(radius))
}

#[test]
fn a_pair_has_the_bits_of_the_lane_kernel_under_every_metric() {
    let (mut rng, job) = (Rng::new(0, 0), &Job::new(1));
    let (mut kernel, mut lanes) = (PairKernel::default(), LaneKernel::default());
    for metric in every_metric().into_iter().cycle().take(210) {
        let (pair, band) = random_pair(&mut rng, 100);
        let (x, y) = (pair.view().series(0), pair.view().series(1));
        let batch = Batch::of(pair.view(), &[1]).unwrap();
        let warping = &Warping { metric, band, independent: false };
        let expected = lanes.distances(x, &batch, warping, job).unwrap()[0];
        assert_eq!(kernel.distance(x, y, warping, job), Ok(expected));
    }
}

#[test]
fn a_path_is_connected_and_has_the_distance() {
    let (mut rng, job) = (Rng::new(1, 0), &Job::new(1));
    for _ in 0..200 {
        let (pair, band) = random_pair(&mut rng, 700);
        let (x, y) = (pair.view().series(0), pair.view().series(1));
        let warping = &Warping { band, ..Warping::default() };
        let Alignment { path, distance } = PairKernel::default().path(x, y, warping, job).unwrap();
        assert_eq!(PairKernel::default().distance(x, y, warping, job), Ok(distance));
        assert_eq!(path[0], [0, 0]);
        assert_eq!(path[path.len() - 1], [x.n_timepoints() - 1, y.n_timepoints() - 1]);
        for step in path.windows(2) {
            assert!(matches!([0, 1].map(|s| step[1][s] - step[0][s]), [0, 1] | [1, 0 | 1]));
        }
        let channels = || x.channels().zip(y.channels());
        let squares = path.iter().flat_map(|&[i, j]| channels().map(move |(x, y)| x[i] - y[j]));
        let total: f64 = squares.map(|difference| difference * difference).sum();
        assert!((total.sqrt() / distance - 1.0).abs() < 1e-13);
    }
}
