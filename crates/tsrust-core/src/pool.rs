//! Private rayon pools, kept between calls.
//!
//! rayon's global pool has no workers in a forked child, so it is never used. A job borrows a
//! whole pool: concurrent jobs get one each, and a short job never queues behind a long one.

use std::sync::Mutex;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::memory::{Bytes, ensure_fits};

/// What the standard library gives a thread.
const STACK_SIZE: f64 = 2.1e6;

/// The pool that was used last, with the process that owns its threads. It is only ever taken
/// with `try_lock`, because a child can inherit the lock from a thread that it does not have.
static IDLE: Mutex<Option<(u32, ThreadPool)>> = Mutex::new(None);

/// A pool of at least `n_threads`, or `None` if the system refuses to start them.
pub(crate) fn borrow(n_threads: usize) -> Option<ThreadPool> {
    match IDLE.try_lock().ok().and_then(|mut idle| idle.take()) {
        // Dropping an inherited pool would take locks that its lost threads may hold.
        Some((owner, inherited)) if owner != std::process::id() => std::mem::forget(inherited),
        Some((_, pool)) if pool.current_num_threads() >= n_threads => return Some(pool),
        _ => {}
    }
    // A thread that starts, and then finds no memory for its own variables, ends the process.
    ensure_fits(Bytes(STACK_SIZE * n_threads as f64), String::new).ok()?;
    let builder = ThreadPoolBuilder::new().num_threads(n_threads);
    builder.thread_name(|index| format!("tsrust-{index}")).build().ok()
}

/// Keeps the pool for the next job, unless one is waiting already.
pub(crate) fn give_back(pool: ThreadPool) {
    if let Ok(mut idle) = IDLE.try_lock() {
        idle.get_or_insert((std::process::id(), pool));
    }
}
