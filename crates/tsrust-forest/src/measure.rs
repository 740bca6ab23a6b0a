//! Measuring attributes on one interval of many cases.
//!
//! The interval has the same place and length in every case, so the costly attributes run on
//! blocks that hold one case in each vector lane.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};

use tsrust_catch22::{Extractor, LANES, Lanes};
use tsrust_core::dispatch;
use tsrust_core::signal::Periodogram;

use crate::pace::Pace;
use crate::statistics::Moments;
use crate::view::ViewValues;
use crate::{Attribute, Error, Interval};

/// A thread keeps its workspace between calls for series up to this long, which bounds its size.
const LONGEST_KEPT: usize = 4096;

thread_local! {
    /// Predicting one series would otherwise spend most of its time on rebuilding tables.
    static KEPT: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

/// The working memory of one thread.
#[derive(Default)]
pub(crate) struct Workspace {
    extractor: Extractor,
    block: Vec<Lanes>,
    periodogram: Option<Periodogram>,
}

impl Workspace {
    pub fn borrow(n_timepoints: usize) -> Borrowed {
        Borrowed {
            workspace: Some(KEPT.take().unwrap_or_default()),
            keep: n_timepoints <= LONGEST_KEPT,
        }
    }

    pub fn periodogram(&mut self) -> &mut Periodogram {
        self.periodogram.get_or_insert_default()
    }

    /// Writes attribute `a` of each of `cases` to `columns[a * n_cases + case]`.
    pub fn measure(
        &mut self,
        view: &ViewValues<'_>,
        interval: Interval,
        attributes: &[Attribute],
        cases: &[u32],
        columns: &mut [f64],
        pace: &mut Pace<'_>,
    ) -> Result<(), Error> {
        let (n_cases, length) = (view.n_cases, interval.length());
        let stride = view.n_channels * view.length;
        let values = &view.values[interval.channel * view.length + interval.start..];
        let interval_of = move |case: u32| &values[case as usize * stride..][..length];

        if attributes == [Attribute::Mean, Attribute::Std, Attribute::Slope] {
            // These are all that TSF measures, and one pass gives the three of them.
            dispatch!(simd => for &case in cases {
                let (moments, at) = (Moments::new(simd, interval_of(case)), case as usize);
                columns[at] = moments.mean();
                columns[n_cases + at] = moments.deviation();
                columns[2 * n_cases + at] = moments.slope();
            });
            return Ok(pace.worked(cases.len() * length)?);
        }
        for (a, attribute) in attributes.iter().enumerate() {
            if !attribute.needs_block() {
                let column = &mut columns[a * n_cases..];
                dispatch!(simd => attribute.in_place(simd, cases, interval_of, column));
                pace.worked(cases.len() * length)?;
            }
        }
        if !attributes.iter().any(|attribute| attribute.needs_block()) {
            return Ok(());
        }
        for lanes in cases.chunks(LANES) {
            let mut block = if let &[case] = lanes {
                self.extractor.load_one(interval_of(case))
            } else {
                let case_in = |lane: usize| lanes[lane.min(lanes.len() - 1)];
                transpose(std::array::from_fn(|lane| interval_of(case_in(lane))), &mut self.block);
                self.extractor.load(&self.block, lanes.len())
            };
            for (a, attribute) in attributes.iter().enumerate().filter(|(_, a)| a.needs_block()) {
                for (&case, value) in lanes.iter().zip(attribute.of_block(&mut block, length)) {
                    columns[a * n_cases + case as usize] = value;
                }
                pace.worked(LANES * length)?;
            }
        }
        Ok(())
    }
}

fn transpose(intervals: [&[f64]; LANES], block: &mut Vec<Lanes>) {
    let length = intervals[0].len();
    let intervals = intervals.map(|values| &values[..length]);
    block.clear();
    block.extend((0..length).map(|time| intervals.map(|values| values[time])));
}

/// A [`Workspace`] that goes back to its thread when dropped.
pub(crate) struct Borrowed {
    workspace: Option<Box<Workspace>>,
    keep: bool,
}

impl Deref for Borrowed {
    type Target = Workspace;

    fn deref(&self) -> &Workspace {
        self.workspace.as_ref().expect("only dropping takes it")
    }
}

impl DerefMut for Borrowed {
    fn deref_mut(&mut self) -> &mut Workspace {
        self.workspace.as_mut().expect("only dropping takes it")
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        KEPT.set(self.workspace.take().filter(|_| self.keep));
    }
}
