//! Threads, cancellation and progress for one call.
//!
//! The calling thread works too, so a job starts at once and a job of one task costs no hand-off.
//! That thread alone calls the [`Watcher`], from its checkpoints and while it waits for the
//! others, which is what Python needs in order to see Ctrl-C.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::{Error, pool};

/// Often enough for Ctrl-C and a progress bar; rare enough that waiting for a lock is no cost.
const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// Is told how many units of work are done, and may cancel the job by breaking.
pub type Watcher<'a> = &'a (dyn Fn(u64) -> ControlFlow<()> + Sync);

/// The threads, cancel flag and progress count that an algorithm runs with.
pub struct Job<'a> {
    n_threads: usize,
    caller: ThreadId,
    watcher: Option<Watcher<'a>>,
    last_watched: Mutex<Instant>,
    done: AtomicU64,
    cancelled: AtomicBool,
    threads_in_use: AtomicBool,
}

impl<'a> Job<'a> {
    /// A job on up to `n_threads` threads, the calling one included.
    pub fn new(n_threads: usize) -> Self {
        Self {
            n_threads: n_threads.max(1),
            caller: thread::current().id(),
            watcher: None,
            last_watched: Mutex::new(Instant::now()),
            done: AtomicU64::new(0),
            cancelled: AtomicBool::new(false),
            threads_in_use: AtomicBool::new(false),
        }
    }

    /// Has `watcher` called about every 50 ms, on the thread that made the job.
    pub fn watched_by(self, watcher: Watcher<'a>) -> Self {
        Self { watcher: Some(watcher), ..self }
    }

    /// The most threads that the job uses. Results must not depend on it.
    pub fn n_threads(&self) -> usize {
        self.n_threads
    }

    /// Makes every later checkpoint fail.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Records finished work, in the units that the algorithm documents.
    pub fn advance(&self, units: usize) {
        self.done.fetch_add(units as u64, Relaxed);
    }

    /// A place where the job can stop. It reads the clock, so call it every millisecond or so of
    /// work rather than in an inner loop. There is one before every task.
    ///
    /// # Errors
    /// [`Error::Cancelled`].
    pub fn checkpoint(&self) -> Result<(), Error> {
        if let Some(watcher) = self.watcher
            && thread::current().id() == self.caller
            && !self.cancelled.load(Relaxed)
        {
            let mut last_watched = lock(&self.last_watched);
            if last_watched.elapsed() >= WATCH_INTERVAL {
                if watcher(self.done.load(Relaxed)).is_break() {
                    self.cancel();
                }
                *last_watched = Instant::now();
            }
        }
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Runs `work` on every task. Threads take tasks in order, and each makes one `scratch`.
    ///
    /// A single task, or a call from inside another task, runs on the current thread. Waking a
    /// thread takes tens of microseconds, so tasks should be longer than that.
    ///
    /// # Errors
    /// That of the earliest task to fail, or [`Error::Cancelled`].
    pub fn for_each<Task, Scratch, E: From<Error> + Send>(
        &self,
        tasks: impl ExactSizeIterator<Item = Task> + Send,
        scratch: impl Fn() -> Scratch + Sync,
        work: impl Fn(&mut Scratch, Task) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let n_threads = self.n_threads.min(tasks.len());
        let queue = Mutex::new(Some(tasks.enumerate()));
        let failures = Mutex::new(Vec::new());
        let next_task = || lock(&queue).as_mut()?.next();
        self.on_threads(n_threads, &|| {
            let mut own = None;
            while let Some((index, task)) = next_task() {
                let started = self.checkpoint().map_err(E::from);
                if let Err(error) =
                    started.and_then(|()| work(own.get_or_insert_with(&scratch), task))
                {
                    *lock(&queue) = None;
                    lock(&failures).push((index, error));
                }
            }
        });
        let earliest = lock(&failures).drain(..).min_by_key(|&(index, _)| index);
        earliest.map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Like [`Job::for_each`], and returns the results in the order of the tasks.
    ///
    /// # Errors
    /// That of the earliest task to fail, or [`Error::Cancelled`].
    pub fn map<Task, Scratch, Output: Send, E: From<Error> + Send>(
        &self,
        tasks: impl ExactSizeIterator<Item = Task> + Send,
        scratch: impl Fn() -> Scratch + Sync,
        work: impl Fn(&mut Scratch, Task) -> Result<Output, E> + Sync,
    ) -> Result<Vec<Output>, E> {
        let mut slots: Vec<Option<Output>> = (0..tasks.len()).map(|_| None).collect();
        self.for_each(tasks.zip(&mut slots), scratch, |scratch, (task, slot)| {
            work(scratch, task).map(|output| *slot = Some(output))
        })?;
        Ok(slots.into_iter().flatten().collect())
    }

    fn on_threads(&self, n_threads: usize, worker: &(dyn Fn() + Sync)) {
        if n_threads <= 1 || self.threads_in_use.swap(true, Relaxed) {
            return worker();
        }
        if let Some(pool) = pool::borrow(n_threads - 1) {
            // Nothing is sent: the channel closes when the last helper has finished or panicked.
            let (working, all_finished) = mpsc::channel::<()>();
            pool.in_place_scope(|scope| {
                for working in std::iter::repeat_n(working, n_threads - 1) {
                    scope.spawn(move |_| {
                        worker();
                        drop(working);
                    });
                }
                worker();
                while all_finished.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    // The helpers report a cancellation, from their own checkpoints.
                    self.checkpoint().ok();
                }
            });
            pool::give_back(pool);
        } else {
            worker();
        }
        self.threads_in_use.store(false, Relaxed);
    }
}

/// A panic in one task reaches the caller through the scope; the others need not repeat it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order_and_jobs_may_nest() {
        let job = Job::new(4);
        let sums = job.map(
            0..100_usize,
            || (),
            |(), n| {
                job.map(0..n, || (), |(), i| Ok::<_, Error>(i)).map(|all| all.iter().sum::<usize>())
            },
        );
        assert_eq!(sums, Ok((0..100).map(|n| (0..n).sum()).collect()));
    }

    #[test]
    fn the_earliest_failure_is_reported() {
        let fail_late = |(): &mut (), case| match case {
            ..50 => Ok(()),
            _ => Err(Error::EmptySeries { case }),
        };
        let outcome = Job::new(4).for_each(0..100, || (), fail_late);
        assert_eq!(outcome, Err(Error::EmptySeries { case: 50 }));
    }

    #[test]
    fn the_watcher_stops_tasks_that_would_never_end() {
        let watcher =
            |done| if done > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        let job = Job::new(3).watched_by(&watcher);
        let outcome = job.for_each(
            0..3,
            || (),
            |(), _| loop {
                job.advance(1);
                job.checkpoint()?;
            },
        );
        assert_eq!(outcome, Err(Error::Cancelled));
    }
}
