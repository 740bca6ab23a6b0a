use fearless_simd::{f64x2, f64x4, f64x8};
use tsrust_core::{CollectionBuf, Job, Rng, dispatch};

use super::kernel::{Dtw, VECTORS};
use super::*;
use crate::batch::Batch;
use crate::lanes::LaneDtw;
use crate::stripes::{Block, Stripes};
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
fn stripes_of_every_vector_width_give_the_bits_of_the_lane_kernel() {
    let (mut rng, mut stripes, job) = (Rng::new(0, 0), Stripes::default(), &Job::new(1));
    for _ in 0..300 {
        let (pair, band) = random_pair(&mut rng, 150);
        let (x, y) = (pair.view().series(0), pair.view().series(1));
        let (batch, warping) = (Batch::of(pair.view(), &[1]), Warping { band, independent: false });
        let expected = LaneDtw::default().distances(x, &batch, warping, job).unwrap()[0];
        let block = Block::whole(x, y, band.diagonals(x.n_timepoints(), y.n_timepoints()));
        macro_rules! check {
            ($($vector:ident),*) => {$(
                stripes.start::<Dtw>(y).unwrap();
                let total = dispatch!(simd => {
                    stripes.sweep::<_, $vector<_>, _, VECTORS>(simd, &mut Dtw, x, &block, job)
                });
                assert_eq!(total.unwrap()[0].sqrt(), expected);
            )*};
        }
        check!(f64x2, f64x4, f64x8);
    }
}

#[test]
fn a_path_is_connected_and_has_the_distance() {
    let (mut rng, job) = (Rng::new(1, 0), &Job::new(1));
    for _ in 0..200 {
        let (pair, band) = random_pair(&mut rng, 700);
        let (x, y) = (pair.view().series(0), pair.view().series(1));
        let Alignment { path, distance } = dtw_path(x, y, band, job).unwrap();
        let warping = Warping { band, independent: false };
        assert_eq!(PairDtw::default().distance(x, y, warping, job), Ok(distance));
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
