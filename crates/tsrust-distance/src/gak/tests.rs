use tsrust_core::{CollectionBuf, Job, Rng};

use super::*;
use crate::Error;

#[test]
fn a_matrix_has_the_bits_of_single_pairs() {
    let (mut rng, job) = (Rng::new(0, 0), &Job::new(2));
    let lengths = [1, 2, 20, 250, 256, 257, 270, 280, 290, 300, 310, 513, 530];
    let noise = lengths.map(|length| (0..length).map(|_| rng.uniform()).collect::<Vec<_>>());
    let series = CollectionBuf::from_series(1, noise).unwrap();
    let bands = [Lags::All, Lags::Flat(30), Lags::Tapered(0), Lags::Tapered(300)];
    for (lags, sigma) in bands.into_iter().flat_map(|lags| [(lags, 0.05), (lags, 5.0)]) {
        let gak = Gak::new(sigma, lags, Form { normalize: true, log: true }).unwrap();
        let mut gram = vec![f64::NAN; lengths.len().pow(2)];
        gak.matrix(&gak.prepare(series.view(), None, job).unwrap(), None, &mut gram, job).unwrap();
        let pairs = series.view().iter().flat_map(|x| series.view().iter().map(move |y| (x, y)));
        assert_eq!(gram, pairs.map(|(x, y)| gak.value(x, y, job).unwrap()).collect::<Vec<_>>());
    }
}

#[test]
fn bad_input_is_refused() {
    for sigma in [0.0, -1.0, f64::INFINITY, f64::NAN] {
        assert!(Gak::new(sigma, Lags::All, Form::default()).is_err());
    }
    let (gak, job) = (Gak::new(1.0, Lags::All, Form::default()).unwrap(), &Job::new(1));
    let series = CollectionBuf::from_series(1, [[0.0], [1.0]]).unwrap();
    let prepare = |known| gak.prepare(series.view(), known, job);
    assert_eq!(prepare(Some(&[1.0, 0.0])).unwrap_err(), Error::ForeignSelfKernels);
    let filled = gak.matrix(&prepare(None).unwrap(), None, &mut [0.0; 3], job);
    assert_eq!(filled, Err(Error::BadMatrixSize { n_rows: 2, n_columns: 2, found: 3 }));
}
