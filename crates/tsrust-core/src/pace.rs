//! Checkpoints at a steady rate, for loops whose rounds range from nanoseconds to milliseconds.

use crate::{Error, Job};

/// Enough of the cheapest steps (a DTW cell) to hide the cost of reading the clock, and few enough
/// of the dearest (a point of a catch22 feature) to take only milliseconds.
const STEPS_PER_CHECKPOINT: usize = 1 << 18;

/// Counts the steps of work since the last checkpoint. It belongs in a task's scratch space, so
/// that many short pieces of work add up.
#[derive(Debug, Default, Clone)]
pub struct Pace {
    unchecked_steps: usize,
}

impl Pace {
    /// Records work, and visits a checkpoint when enough of it has gathered.
    ///
    /// # Errors
    /// [`Error::Cancelled`].
    #[inline]
    pub fn worked(&mut self, steps: usize, job: &Job<'_>) -> Result<(), Error> {
        self.unchecked_steps += steps;
        if self.unchecked_steps < STEPS_PER_CHECKPOINT {
            return Ok(());
        }
        self.unchecked_steps = 0;
        job.checkpoint()
    }
}
