//! What a caller of the extractor may rely on, whatever shares a block with its series.

use tsrust_catch22::{Error, Extractor, Feature, LANES, Lanes, Transform};
use tsrust_core::{CollectionBuf, Job, Rng};

/// Lengths on both sides of every change of method.
fn lengths() -> impl Iterator<Item = usize> {
    (1..=131).chain([255, 384, 385, 513, 768, 769, 1024, 1025, 1026, 1200, 3300])
}

/// Lanes that end their searches at very different lags: noise, walks, waves, ties and a constant.
fn mixed_rows(length: usize, rng: &mut Rng) -> Vec<Lanes> {
    let mut walk = 0.0;
    let row = |t: usize| {
        let (noise, time) = (rng.uniform() - 0.5, t as f64);
        walk += noise;
        let (tied, spike) = (rng.below(3) as f64, f64::from(t == length / 2));
        [walk, noise, (time / 7.0).sin() + noise, 4.0, tied, spike, time, 1e9 + walk * noise]
    };
    (0..length).map(row).collect()
}

fn lane_of(rows: &[Lanes], lane: usize) -> Vec<f64> {
    rows.iter().map(|row| row[lane]).collect()
}

#[test]
fn a_feature_has_the_same_bits_in_a_block_as_alone_in_any_order() {
    let (mut rng, mut wide, mut narrow) =
        (Rng::new(1, 0), Extractor::default(), Extractor::default());
    for length in lengths() {
        let (rows, n_live) = (mixed_rows(length, &mut rng), LANES - length % 3);
        let mut block = wide.load(&rows, n_live);
        let mut order = Feature::CATCH24;
        order.rotate_left(length % 24);
        for feature in order {
            for (lane, together) in
                block.feature(feature).unwrap().into_iter().enumerate().take(n_live)
            {
                let alone = narrow.load_one(&lane_of(&rows, lane)).feature(feature).unwrap()[0];
                let same =
                    together.to_bits() == alone.to_bits() || together.is_nan() && alone.is_nan();
                assert!(same, "{feature:?}, length {length}, lane {lane}: {together} and {alone}");
                assert!(alone.is_finite() || (feature, length) == (Feature::Std, 1));
            }
        }
    }
}

#[test]
fn ranks_are_those_of_a_plain_sort() {
    let (mut rng, mut wide, mut narrow) =
        (Rng::new(2, 0), Extractor::default(), Extractor::default());
    for length in lengths() {
        let rows = mixed_rows(length, &mut rng);
        let mut block = wide.load(&rows, LANES);
        for lane in 0..LANES {
            let series = lane_of(&rows, lane);
            let (mut alone, mut sorted) = (narrow.load_one(&series), series.clone());
            sorted.sort_by(f64::total_cmp);
            for rank in (0..length.min(200)).map(|i| (i * 7919 + lane) % length) {
                assert_eq!(
                    [block.ranked(rank).unwrap()[lane], alone.ranked(rank).unwrap()[0]],
                    [sorted[rank]; 2]
                );
            }
        }
    }
}

#[test]
fn values_that_are_not_finite_leave_the_other_lanes_alone() {
    let (mut rng, mut extractor) = (Rng::new(3, 0), Extractor::default());
    for length in [2, 30, 200, 1100] {
        let mut rows = mixed_rows(length, &mut rng);
        let mut first_lane = |rows: &[Lanes]| {
            let mut block = extractor.load(rows, LANES);
            Feature::CATCH24.map(|feature| block.feature(feature).unwrap()[0])
        };
        let clean = first_lane(&rows);
        rows[1][1..4].copy_from_slice(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
        assert_eq!(first_lane(&rows), clean);
    }
}

#[test]
fn a_transform_refuses_what_it_cannot_do() {
    let series = CollectionBuf::from_series(1, [[1.0, 2.0]]).unwrap();
    let job = Job::new(1);
    let write = |features, table: &mut [f64]| {
        Transform { features, mask_nans: true }.write(series.view(), table, &job)
    };
    assert_eq!(write(&[], &mut []), Err(Error::NoFeatures));
    assert_eq!(
        write(&[Feature::Dfa], &mut []),
        Err(Error::WrongTableSize { expected: 1, found: 0 })
    );
    job.cancel();
    assert_eq!(write(&[Feature::Dfa], &mut [0.0]), Err(tsrust_core::Error::Cancelled.into()));
}
