//! Checkpoints at a steady rate, for loops whose steps range from nanoseconds to milliseconds.

use tsrust_core::{Error, Job};

/// At most a few milliseconds of work, and enough to hide the cost of reading the clock.
const VALUES_PER_CHECKPOINT: usize = 100_000;

/// Counts the values that a task has worked through since its last checkpoint.
pub(crate) struct Pace<'a> {
    job: &'a Job<'a>,
    n_values: usize,
}

impl<'a> Pace<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        Self { job, n_values: 0 }
    }

    #[inline]
    pub fn worked(&mut self, n_values: usize) -> Result<(), Error> {
        self.n_values += n_values;
        if self.n_values < VALUES_PER_CHECKPOINT {
            return Ok(());
        }
        self.n_values = 0;
        self.job.checkpoint()
    }
}
