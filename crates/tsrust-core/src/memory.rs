//! Allocation that fails with an error, where the standard library's would end the process.
//!
//! Every buffer whose size depends on the input comes from here, so no caller has to predict its
//! memory. Small buffers cost no system call. Large ones are first checked against the memory that
//! is left, because an operating system that overcommits would grant them and kill us later.

use std::fmt;

use bytemuck::Zeroable;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::Error;

/// From this size on, a buffer must leave [`HEADROOM`] of address space.
const CHECK_ADDRESS_SPACE_FROM: f64 = 1e6;
/// From this size on, reading the system's limits takes less time than filling the buffer.
const CHECK_MEMORY_FROM: f64 = 64e6;
/// For stacks and small allocations, which cannot report a failure.
const HEADROOM: f64 = 40e6;

/// A size in bytes. It is a float so that products of counts cannot overflow.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bytes(pub f64);

impl Bytes {
    /// The size of an array of `T` with this shape.
    pub fn of<T>(shape: &[usize]) -> Self {
        Self(shape.iter().fold(size_of::<T>() as f64, |size, &count| size * count as f64))
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let larger_units = [("PB", 1e15), ("TB", 1e12), ("GB", 1e9)];
        let (unit, size) =
            larger_units.into_iter().find(|&(_, size)| self.0 >= size).unwrap_or(("MB", 1e6));
        write!(f, "{:.1} {unit}", self.0 / size)
    }
}

/// A buffer of zeros, as many as the product of `shape`. Its pages cost nothing until they are used.
///
/// # Errors
/// [`Error::TooLarge`], with the size.
pub fn zeros<T: Zeroable>(shape: &[usize]) -> Result<Vec<T>, Error> {
    allocate::<T, _>(shape, |len| bytemuck::try_zeroed_vec(len).ok())
}

/// A buffer of copies of `value`, as many as the product of `shape`.
///
/// # Errors
/// [`Error::TooLarge`], with the size.
pub fn filled<T: Clone>(value: T, shape: &[usize]) -> Result<Vec<T>, Error> {
    let mut buffer = with_capacity(shape)?;
    buffer.resize(shape.iter().product(), value);
    Ok(buffer)
}

/// An empty buffer with room for as many items as the product of `shape`.
///
/// # Errors
/// [`Error::TooLarge`], with the size.
pub fn with_capacity<T>(shape: &[usize]) -> Result<Vec<T>, Error> {
    let mut buffer = Vec::new();
    allocate::<T, _>(shape, |len| buffer.try_reserve_exact(len).ok())?;
    Ok(buffer)
}

/// The items of an iterator.
///
/// # Errors
/// [`Error::TooLarge`], with the size.
#[inline]
pub fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, Error> {
    let mut buffer = with_capacity(&[items.len()])?;
    buffer.extend(items);
    Ok(buffer)
}

/// As [`Vec::reserve`]: after it, `additional` items can be pushed.
///
/// # Errors
/// [`Error::TooLarge`], with the size.
#[inline]
pub fn reserve<T>(buffer: &mut Vec<T>, additional: usize) -> Result<(), Error> {
    if additional <= buffer.capacity() - buffer.len() {
        return Ok(());
    }
    let growth = additional.max(buffer.len());
    allocate::<T, _>(&[growth], |growth| buffer.try_reserve_exact(growth).ok())
}

/// As [`Vec::resize`], for scratch space that is used again.
///
/// # Errors
/// [`Error::TooLarge`], with the size.
#[inline]
pub fn resize<T: Clone>(buffer: &mut Vec<T>, len: usize, value: T) -> Result<(), Error> {
    reserve(buffer, len.saturating_sub(buffer.len()))?;
    buffer.resize(len, value);
    Ok(())
}

/// Checks a buffer that another library will allocate, such as NumPy or an FFT planner. `what`
/// names it for the error, as in "a 10 x 10 matrix".
///
/// # Errors
/// [`Error::TooLarge`], with the size.
pub fn ensure_fits(needed: Bytes, what: impl FnOnce() -> String) -> Result<(), Error> {
    if fits(needed) { Ok(()) } else { Err(Error::TooLarge { what: what(), needed }) }
}

fn allocate<T, Buffer>(
    shape: &[usize],
    request: impl FnOnce(usize) -> Option<Buffer>,
) -> Result<Buffer, Error> {
    let needed = Bytes::of::<T>(shape);
    fits(needed).then(|| request(shape.iter().product())).flatten().ok_or_else(|| {
        let counts: Vec<_> = shape.iter().map(usize::to_string).collect();
        Error::TooLarge { what: format!("a working array of {} items", counts.join(" x ")), needed }
    })
}

fn fits(Bytes(needed): Bytes) -> bool {
    (needed < CHECK_MEMORY_FROM || memory_left().is_none_or(|left| needed <= left as f64))
        && (needed < CHECK_ADDRESS_SPACE_FROM || can_reserve((needed + HEADROOM) as usize))
}

/// What the machine has left or, if it is less, the process's control group, as containers, Slurm
/// and systemd set them. `None` where the platform does not say.
fn memory_left() -> Option<u64> {
    let (mut system, pid) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_memory();
    let only_the_process = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, only_the_process);
    let on_machine = system.available_memory() + system.free_swap();
    let in_group = (system.process(pid).and_then(sysinfo::Process::cgroup_limits))
        .filter(|group| group.total_memory < system.total_memory())
        .map_or(u64::MAX, |group| group.total_memory.saturating_sub(group.rss));
    (system.total_memory() > 0).then_some(on_machine.min(in_group))
}

/// Reserves address space without touching it, which is what `ulimit -v` limits.
fn can_reserve(bytes: usize) -> bool {
    let mut probe = Vec::<u8>::new();
    let reserved = probe.try_reserve_exact(bytes).is_ok();
    // Otherwise the optimiser drops the allocation and assumes that it succeeded.
    std::hint::black_box(&probe);
    reserved
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    #[test]
    fn a_huge_request_is_refused_with_its_size() {
        let error = ensure_fits(Bytes::of::<f64>(&[1 << 30, 1 << 20]), || "a matrix".into());
        let message = "a matrix would take 9.0 PB, which does not fit in memory";
        assert_eq!(error.unwrap_err().to_string(), message);
        assert_eq!(ensure_fits(Bytes(1e8), String::new), Ok(()));
    }

    #[test]
    fn every_way_to_allocate_refuses_what_cannot_fit() {
        let huge = [usize::MAX, 3];
        assert_matches!(zeros::<f64>(&huge), Err(Error::TooLarge { .. }));
        assert_matches!(filled(1_u8, &huge), Err(Error::TooLarge { .. }));
        assert_matches!(collect(0..usize::MAX), Err(Error::TooLarge { .. }));
        assert_matches!(resize(&mut vec![1], usize::MAX, 0), Err(Error::TooLarge { .. }));
    }

    #[test]
    fn buffers_hold_what_was_asked_for() {
        assert_eq!(zeros(&[2, 2]), Ok(vec![0; 4]));
        assert_eq!(filled(7, &[3, 1]), Ok(vec![7; 3]));
        let mut buffer = collect(1..3).unwrap();
        resize(&mut buffer, 4, 9).unwrap();
        assert_eq!(buffer, [1, 2, 9, 9]);
    }
}
