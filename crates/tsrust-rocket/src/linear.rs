//! Linear scores, straight from the series.
//!
//! Only a few rows of features exist at a time. Each score is summed in one fixed order, so it is
//! the same in any batch, which a matrix product from BLAS does not promise.

use fearless_simd::{f32x16, prelude::*};
use tsrust_core::{Collection, Job, dispatch, memory};

use crate::error::{Error, check_size};
use crate::scaler::Scaler;
use crate::signal::{BLOCK, stretches};
use crate::transform::{CASES_PER_TASK, Scratch, write_row};

/// The columns that are summed in `f32`. A strip of each row stays in the first-level cache.
const STRIP: usize = 1024;
/// Two vectors at a time, so that an addition need not wait for the one before it.
const STEP: usize = 2 * BLOCK;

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
    job.for_each(tasks, <(Scratch, Vec<f32>)>::default, |(scratch, buffer), (task, scores)| {
        let len = scores.len() / n_outputs * width;
        memory::resize(buffer, len + BLOCK, 0.0)?;
        // A vector that straddles two cache lines takes twice as long to load.
        let start = buffer.as_ptr().align_offset(size_of::<[f32; BLOCK]>()).min(BLOCK);
        let rows = &mut buffer[start..][..len];
        for (row, case) in rows.chunks_exact_mut(width).zip(task * CASES_PER_TASK..) {
            write_row(scaler.transforms, series.series(case), row, scratch, job)?;
            scaler.apply_to_row(row);
        }
        scores.fill(0.0);
        if scores.len() == CASES_PER_TASK * n_outputs {
            dispatch!(simd => add_products::<_, CASES_PER_TASK>(simd, rows, coefficients, scores));
        } else {
            for (row, scores) in rows.chunks_exact(width).zip(scores.chunks_exact_mut(n_outputs)) {
                dispatch!(simd => add_products::<_, 1>(simd, row, coefficients, scores));
            }
        }
        Ok(())
    })
}

/// Adds the scores of `N` rows, which share each load of the coefficients.
#[inline(always)]
fn add_products<S: Simd, const N: usize>(
    simd: S,
    rows: &[f32],
    coefficients: &[f32],
    scores: &mut [f64],
) {
    let (width, n_outputs) = (rows.len() / N, scores.len() / N);
    for strip in stretches(0..width, STRIP) {
        let rows: [_; N] =
            std::array::from_fn(|row| rows[row * width..][strip.clone()].as_chunks::<STEP>());
        for (output, weights) in coefficients.chunks_exact(width).enumerate() {
            let (steps, rest) = weights[strip.clone()].as_chunks::<STEP>();
            let mut sums = [[f32x16::splat(simd, 0.0); STEP / BLOCK]; N];
            for (step, weights) in steps.iter().enumerate() {
                for part in 0..STEP / BLOCK {
                    let weights = f32x16::from_slice(simd, &weights[part * BLOCK..][..BLOCK]);
                    for row in 0..N {
                        sums[row][part] += weights
                            * f32x16::from_slice(simd, &rows[row].0[step][part * BLOCK..][..BLOCK]);
                    }
                }
            }
            for (row, [even, odd]) in sums.into_iter().enumerate() {
                let last: f32 = rest.iter().zip(rows[row].1).map(|(a, b)| a * b).sum();
                scores[row * n_outputs + output] += f64::from((even + odd).reduce_sum() + last);
            }
        }
    }
}
