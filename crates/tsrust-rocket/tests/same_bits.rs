//! Every CPU gives the same features. Python's tests hold them against their definitions, and the
//! fingerprints here carry that to the machines that run only the Rust tests.

use tsrust_core::simd::InstructionSet;
use tsrust_core::{CollectionBuf, Job, Rng};
use tsrust_rocket::{Method, Transform, write_features};

/// Noise, ties and a flat stretch, in series both shorter than a kernel and longer than a tile.
fn series() -> CollectionBuf {
    let mut rng = Rng::new(0, 0);
    let cases = [1, 5, 64, 129, 700].map(|length| {
        let value = |place: usize| match place / length {
            0 => rng.uniform(),
            1 => rng.below(3) as f64,
            _ => (place % length).min(40) as f64,
        };
        (0..3 * length).map(value).collect::<Vec<_>>()
    });
    CollectionBuf::from_series(3, cases).unwrap()
}

fn fingerprint(method: Method, n_kernels: usize) -> u64 {
    let (series, job) = (series(), Job::new(2));
    let transform = Transform::fit(method, n_kernels, 4, series.view(), 0, &job).unwrap();
    let mut table = vec![0.0; series.view().n_cases() * transform.n_features()];
    write_features(&[&transform], series.view(), &mut table, &job).unwrap();
    let bits = table.iter().map(|feature| u64::from(feature.to_bits()));
    bits.fold(0, |print, bits| print.wrapping_mul(1_000_003).wrapping_add(bits))
}

#[test]
fn every_instruction_set_gives_the_features_of_x86() {
    for set in InstructionSet::supported() {
        set.cap();
        let found = [
            fingerprint(Method::MiniRocket, 2520),
            fingerprint(Method::MultiRocket, 840),
            fingerprint(Method::Hydra, 8),
            fingerprint(Method::Hydra, 3),
        ];
        let expected =
            [5340087143445558111, 17583020518799791887, 1795472721364235200, 6112814943131619885];
        assert_eq!(found, expected, "{set:?}");
    }
}
