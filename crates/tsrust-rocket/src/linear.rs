//! Linear scores, straight from the series.
//!
//! Only a few rows of features exist at a time. Each score is summed in one fixed order, so it is
//! the same in any batch, which a matrix product from BLAS does not promise.

use fearless_simd::{f32x16, prelude::*};
use tsrust_core::{Collection, Job, dispatch, memory};

use crate::error::{Error, check_size};
use crate::scaler::Scaler;
use crate::signal::BLOCK;
use crate::transform::{CASES_PER_TASK, Scratch, write_row};

/// The columns that are summed in `f32`. A strip of each row stays in the first-level cache.
const STRIP: usize = 1024;

/// Fills `scores` with each case's standardised features times each row of `coefficients`.
/// Progress is counted in cases.
///
/// # Errors
/// If an array has another size, the channels differ, memory runs out, or the job is cancelled.
pub fn write_scores(
    scaler: Scaler<'_>,
    coefficients: &[f32],
    series: Collection<'_>,
    scores: &mut [f64],
    job: &Job<'_>,
) -> Result<(), Error> {
    let width = scaler.width();
    let n_outputs = (coefficients.len() / width).max(1);
    check_size(coefficients.len(), [n_outputs, width])?;
    check_size(scores.len(), [series.n_cases(), n_outputs])?;
    let tasks = scores.chunks_mut(CASES_PER_TASK * n_outputs).enumerate();
    job.for_each(tasks, <(Scratch, Vec<f32>)>::default, |(scratch, rows), (task, scores)| {
        memory::resize(rows, scores.len() / n_outputs * width, 0.0)?;
        for (row, case) in rows.chunks_exact_mut(width).zip(task * CASES_PER_TASK..) {
            write_row(scaler.transforms, series.series(case), row, scratch, job)?;
            scaler.apply_to_row(row);
        }
        scores.fill(0.0);
        dispatch!(simd => for start in (0..width).step_by(STRIP) {
            let strip = start..width.min(start + STRIP);
            for (output, weights) in coefficients.chunks_exact(width).enumerate() {
                for (case, row) in rows.chunks_exact(width).enumerate() {
                    let part = dot(simd, &row[strip.clone()], &weights[strip.clone()]);
                    scores[case * n_outputs + output] += f64::from(part);
                }
            }
        });
        Ok(())
    })
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f32 {
    let ((a, a_rest), (b, b_rest)) =
        (a.as_chunks::<{ 4 * BLOCK }>(), b.as_chunks::<{ 4 * BLOCK }>());
    let mut sums = [f32x16::splat(simd, 0.0); 4];
    for (a, b) in a.iter().zip(b) {
        for (part, sum) in sums.iter_mut().enumerate() {
            let lanes = part * BLOCK..(part + 1) * BLOCK;
            *sum +=
                f32x16::from_slice(simd, &a[lanes.clone()]) * f32x16::from_slice(simd, &b[lanes]);
        }
    }
    let rest: f32 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum() + rest
}
