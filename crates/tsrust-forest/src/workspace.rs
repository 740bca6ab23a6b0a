//! Measuring attributes on one interval of many cases.
//!
//! The interval has the same place and length in every case, so the costly attributes run on
//! blocks that hold one case in each vector lane.

use std::cell::Cell;
use std::mem::take;

use tsrust_catch22::Extractor;
use tsrust_core::moments::Interval;
use tsrust_core::signal::Periodogram;
use tsrust_core::{Job, Pace, dispatch};

use crate::{Attribute, Error};

/// A thread keeps its workspace between calls for series up to this long, which bounds its size.
const LONGEST_KEPT: usize = 16_384;

thread_local! {
    /// Predicting one series would otherwise spend most of its time on rebuilding tables.
    static KEPT: Cell<(Extractor, Option<Periodogram>)> = Cell::default();
}

/// The working memory of one thread, which goes back to that thread when it is dropped.
pub(crate) struct Workspace {
    extractor: Extractor,
    periodogram: Option<Periodogram>,
    n_timepoints: usize,
    pace: Pace,
}

impl Workspace {
    pub fn borrow(n_timepoints: usize) -> Self {
        let (extractor, periodogram) = KEPT.take();
        Self { extractor, periodogram, n_timepoints, pace: Pace::default() }
    }

    pub fn periodogram(&mut self) -> &mut Periodogram {
        self.periodogram.get_or_insert_default()
    }

    /// Fills one of `columns` for each of `attributes`, at the rows of `cases`.
    #[inline(always)]
    pub fn measure<'v>(
        &mut self,
        interval_of: impl Fn(u32) -> &'v [f64] + Copy,
        attributes: &[Attribute],
        mut cases: &[u32],
        columns: &mut [f64],
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let (n_cases, length) = (columns.len() / attributes.len(), interval_of(0).len());
        if attributes == [Attribute::Mean, Attribute::Std, Attribute::Slope] {
            // These are all that TSF measures, and one pass gives the three of them.
            dispatch!(simd => for &case in cases {
                let (moments, at) = (Interval::new(simd, interval_of(case)), case as usize);
                columns[at] = moments.mean();
                columns[n_cases + at] = moments.deviation();
                columns[2 * n_cases + at] = moments.slope();
            });
            return Ok(self.pace.worked(cases.len() * length, job)?);
        }
        let with_starts = || (0..).step_by(n_cases).zip(attributes);
        for (start, attribute) in with_starts().filter(|(_, one)| !one.needs_block()) {
            dispatch!(simd => attribute.in_place(simd, cases, interval_of, &mut columns[start..]));
            self.pace.worked(cases.len() * length, job)?;
        }
        let needs_blocks = attributes.iter().any(|one| one.needs_block());
        while needs_blocks
            && let Some(lanes) = cases.split_off(..Extractor::block_size(cases.len(), length))
        {
            let mut block =
                self.extractor.load_each(lanes.iter().map(|&case| interval_of(case)))?;
            for (start, attribute) in with_starts().filter(|(_, one)| one.needs_block()) {
                for (&case, value) in lanes.iter().zip(attribute.of_block(&mut block, length)?) {
                    columns[start + case as usize] = value;
                }
                self.pace.worked(lanes.len() * length, job)?;
            }
        }
        Ok(())
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        if self.n_timepoints <= LONGEST_KEPT {
            KEPT.set((take(&mut self.extractor), self.periodogram.take()));
        }
    }
}
