//! A pace tied to its job, so that one argument carries both down a tree.

use tsrust_core::{Error, Job};

/// Counts the values that a task has worked through since its last checkpoint.
pub(crate) struct Pace<'a>(tsrust_core::Pace, &'a Job<'a>);

impl<'a> Pace<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        Self(tsrust_core::Pace::default(), job)
    }

    #[inline]
    pub fn worked(&mut self, n_values: usize) -> Result<(), Error> {
        self.0.worked(n_values, self.1)
    }
}
