//! Standardising features for a linear model.
//!
//! Hydra's counts are skewed, so it is their square roots that are standardised, as in its paper.

use std::ops::Range;

use tsrust_core::reduce::higher;
use tsrust_core::{Job, dispatch, memory};

use crate::error::{Error, check_size};
use crate::signal::stretches;
use crate::transform::{CASES_PER_TASK, Method, Transform, n_columns};

/// The columns that are summed together. Their sums stay in the first-level cache.
const STRIP: usize = 1024;
/// A column that varies by less than this share of its size holds only rounding errors.
const LEAST_VARIATION: f64 = 1e-5;
/// No feature counts for more than this many standard deviations. Otherwise one that hardly varied
/// in training could outvote all the others.
const LIMIT: f32 = 3.0;

/// What is subtracted from each column, and what it is then multiplied by.
#[derive(Debug, Clone, Copy)]
pub struct Scaler<'a> {
    pub(crate) transforms: &'a [&'a Transform],
    centers: &'a [f32],
    gains: &'a [f32],
}

impl<'a> Scaler<'a> {
    /// Measures the centers and gains on a table from [`write_features`](crate::write_features).
    ///
    /// # Errors
    /// If the table has no whole rows, memory runs out, or the job is cancelled.
    pub fn measure(
        transforms: &[&Transform],
        table: &[f32],
        job: &Job<'_>,
    ) -> Result<(Vec<f32>, Vec<f32>), Error> {
        let width = n_columns(transforms)?;
        check_size(table.len(), [(table.len() / width).max(1), width])?;
        let (mut centers, mut gains) = (memory::zeros(&[width])?, memory::zeros(&[width])?);
        let (mut tasks, mut rest) = (Vec::new(), (&mut centers[..], &mut gains[..]));
        for (columns, is_count) in strips(transforms) {
            let (centers, gains);
            (centers, rest.0) = rest.0.split_at_mut(columns.len());
            (gains, rest.1) = rest.1.split_at_mut(columns.len());
            tasks.push((columns, is_count, centers, gains));
        }
        job.for_each(
            tasks.into_iter(),
            || (),
            |(), (columns, is_count, centers, gains)| {
                let rows = table.chunks_exact(width).map(|row| &row[columns.clone()]);
                dispatch!(_ => measure_strip(rows, is_count, centers, gains));
                Ok::<_, Error>(())
            },
        )?;
        Ok((centers, gains))
    }

    /// Borrows the result of [`Scaler::measure`].
    ///
    /// # Errors
    /// If there is not one center and one gain for each feature.
    pub fn new(
        transforms: &'a [&'a Transform],
        centers: &'a [f32],
        gains: &'a [f32],
    ) -> Result<Self, Error> {
        check_size(centers.len(), [1, n_columns(transforms)?])?;
        check_size(gains.len(), [1, centers.len()])?;
        Ok(Self { transforms, centers, gains })
    }

    /// Standardises a table in place.
    ///
    /// # Errors
    /// If the table has no whole rows, or the job is cancelled.
    pub fn apply(self, table: &mut [f32], job: &Job<'_>) -> Result<(), Error> {
        let width = self.width();
        check_size(table.len(), [table.len() / width, width])?;
        job.for_each(
            table.chunks_mut(CASES_PER_TASK * width),
            || (),
            |(), rows| {
                rows.chunks_exact_mut(width).for_each(|row| self.apply_to_row(row));
                Ok(())
            },
        )
    }

    pub(crate) fn width(self) -> usize {
        self.centers.len()
    }

    pub(crate) fn apply_to_row(self, row: &mut [f32]) {
        for (columns, is_count) in strips(self.transforms) {
            let scales = self.centers[columns.clone()].iter().zip(&self.gains[columns.clone()]);
            let features = &mut row[columns];
            dispatch!(_ => {
                if is_count {
                    take_roots(features);
                }
                for (feature, (center, gain)) in features.iter_mut().zip(scales) {
                    *feature = ((*feature - center) * gain).clamp(-LIMIT, LIMIT);
                }
            });
        }
    }
}

/// Runs of columns, and whether each holds Hydra's counts.
fn strips(transforms: &[&Transform]) -> impl Iterator<Item = (Range<usize>, bool)> {
    let mut end = 0;
    transforms.iter().flat_map(move |transform| {
        let start = end;
        end += transform.n_features();
        let is_count = transform.method() == Method::Hydra;
        stretches(start..end, STRIP).map(move |columns| (columns, is_count))
    })
}

/// A soft count can be negative, and is then taken as 0.
#[inline(always)]
fn take_roots(counts: &mut [f32]) {
    for count in counts {
        *count = higher(*count, 0.0).sqrt();
    }
}

#[inline(always)]
fn measure_strip<'a>(
    rows: impl ExactSizeIterator<Item = &'a [f32]>,
    is_count: bool,
    centers: &mut [f32],
    gains: &mut [f32],
) {
    let n_rows = rows.len() as f64;
    let [mut sums, mut squares] = [[0.0; STRIP]; 2];
    let roots = &mut [0.0; STRIP][..centers.len()];
    for row in rows {
        let row = if is_count {
            roots.copy_from_slice(row);
            take_roots(roots);
            &*roots
        } else {
            row
        };
        for ((sum, square), &feature) in sums.iter_mut().zip(&mut squares).zip(row) {
            let value = f64::from(feature);
            *sum += value;
            *square += value * value;
        }
    }
    for (column, (center, gain)) in centers.iter_mut().zip(gains).enumerate() {
        let mean = sums[column] / n_rows;
        let deviation = (squares[column] / n_rows - mean * mean).sqrt();
        let varies = deviation > LEAST_VARIATION * mean.abs() && deviation > 1e-30;
        (*center, *gain) = (mean as f32, if varies { deviation.recip() as f32 } else { 0.0 });
    }
}
