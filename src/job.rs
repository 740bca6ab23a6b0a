//! Running a crate's function without the GIL, while Python can still see Ctrl-C and progress.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use pyo3::prelude::*;
use tsrust_core::Job;

use crate::error::to_python;

/// A `tsrust._runtime.threads.Run`: the thread count, and a function that is told the units done so far.
#[derive(FromPyObject)]
pub struct Run(usize, Option<Py<PyAny>>);

impl Run {
    /// One thread and no progress, for calls on a single pair or series.
    pub const SERIAL: Self = Self(1, None);

    /// Calls `work` detached from Python. An exception from a signal handler or from the progress
    /// function cancels the job, and is raised in place of its result.
    pub fn detached<T: Send, E: std::error::Error + Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Job<'_>) -> Result<T, E> + Send,
    ) -> PyResult<T> {
        let Self(n_threads, progress) = self;
        let raised = OnceLock::new();
        let report = |py: Python<'_>, done: u64| {
            py.check_signals()?;
            progress.as_ref().map_or(Ok(()), |progress| progress.call1(py, (done,)).map(drop))
        };
        // A daemon thread cannot attach while the interpreter shuts down, and need not go on.
        let watcher = |done| match Python::try_attach(|py| report(py, done)) {
            Some(Ok(())) => ControlFlow::Continue(()),
            Some(Err(exception)) => {
                raised.get_or_init(|| exception);
                ControlFlow::Break(())
            }
            None => ControlFlow::Break(()),
        };
        let outcome = py.detach(|| work(&Job::new(*n_threads).watched_by(&watcher)));
        raised.into_inner().map_or_else(|| outcome.map_err(to_python), Err)
    }
}
