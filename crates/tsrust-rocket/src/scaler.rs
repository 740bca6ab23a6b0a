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
    /// Standardises a table from [`write_features`](crate::write_features) by its own centers and
    /// gains, and returns them. Each strip of columns is finished while it is in the cache.
    ///
    /// # Errors
    /// If the table has no whole rows, memory runs out, or the job is cancelled.
    pub fn fit_and_apply(
        transforms: &[&Transform],
        table: &mut [f32],
        job: &Job<'_>,
    ) -> Result<(Vec<f32>, Vec<f32>), Error> {
        let width = n_columns(transforms)?;
        check_size(table.len(), [(table.len() / width).max(1), width])?;
        let (mut centers, mut gains) = (memory::zeros(&[width])?, memory::zeros(&[width])?);
        let (mut tasks, mut rest) = (Vec::new(), (&mut centers[..], &mut gains[..]));
        let mut rest_of_rows = memory::collect(table.chunks_exact_mut(width))?;
        for (columns, is_count) in strips(transforms) {
            let rows = rest_of_rows.iter_mut().map(|rest| split_off(rest, columns.len()));
            let centers = split_off(&mut rest.0, columns.len());
            let gains = split_off(&mut rest.1, columns.len());
            tasks.push((memory::collect(rows)?, is_count, centers, gains));
        }
        job.for_each(
            tasks.into_iter(),
            || (),
            |(), (mut rows, is_count, centers, gains)| {
                dispatch!(_ => {
                    if is_count {
                        for row in &mut rows {
                            take_roots(row);
                        }
                    }
                    measure(&rows, centers, gains);
                    for row in &mut rows {
                        standardize(row, centers, gains);
                    }
                });
                Ok::<_, Error>(())
            },
        )?;
        Ok((centers, gains))
    }

    /// Borrows the result of [`Scaler::fit_and_apply`].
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
            let (centers, gains) = (&self.centers[columns.clone()], &self.gains[columns.clone()]);
            let features = &mut row[columns];
            dispatch!(_ => {
                if is_count {
                    take_roots(features);
                }
                standardize(features, centers, gains);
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

fn split_off<'a>(rest: &mut &'a mut [f32], len: usize) -> &'a mut [f32] {
    rest.split_off_mut(..len).expect("the strips cover a row")
}

#[inline(always)]
fn standardize(features: &mut [f32], centers: &[f32], gains: &[f32]) {
    for ((feature, center), gain) in features.iter_mut().zip(centers).zip(gains) {
        *feature = ((*feature - center) * gain).clamp(-LIMIT, LIMIT);
    }
}

#[inline(always)]
fn measure(rows: &[&mut [f32]], centers: &mut [f32], gains: &mut [f32]) {
    let [mut sums, mut squares] = [[0.0; STRIP]; 2];
    let (sums, squares) = (&mut sums[..centers.len()], &mut squares[..centers.len()]);
    // Several rows at a time are fetched from memory side by side.
    let (groups, rest) = rows.as_chunks::<4>();
    for group in groups {
        add_moments(group, sums, squares);
    }
    for row in rest {
        add_moments(std::array::from_ref(row), sums, squares);
    }
    let n_rows = rows.len() as f64;
    for ((center, gain), (sum, square)) in
        centers.iter_mut().zip(gains).zip(sums.iter().zip(squares))
    {
        let mean = sum / n_rows;
        let deviation = (*square / n_rows - mean * mean).sqrt();
        let varies = deviation > LEAST_VARIATION * mean.abs() && deviation > 1e-30;
        (*center, *gain) = (mean as f32, if varies { deviation.recip() as f32 } else { 0.0 });
    }
}

#[inline(always)]
fn add_moments<const N: usize>(rows: &[&mut [f32]; N], sums: &mut [f64], squares: &mut [f64]) {
    let width = sums.len();
    let (rows, squares) = (rows.each_ref().map(|row| &row[..width]), &mut squares[..width]);
    for column in 0..width {
        let (mut sum, mut square) = (sums[column], squares[column]);
        for row in rows {
            let value = f64::from(row[column]);
            sum += value;
            square += value * value;
        }
        (sums[column], squares[column]) = (sum, square);
    }
}
