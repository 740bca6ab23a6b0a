//! Refusing requests that cannot fit, before anything is allocated.

use std::fmt;

use crate::Error;

/// Requests below this size are not worth the system calls that a check takes.
const ALWAYS_FITS: f64 = 64e6;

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

/// Checks a request against the machine's memory, the container's limit and the address space
/// that is left. `what` names it for the error, as in "a 10 x 10 matrix".
///
/// # Errors
/// [`Error::TooLarge`], with the size.
pub fn ensure_fits(needed: Bytes, what: impl FnOnce() -> String) -> Result<(), Error> {
    if needed.0 < ALWAYS_FITS || (needed.0 <= capacity() && can_reserve(needed.0 as usize)) {
        Ok(())
    } else {
        Err(Error::TooLarge { what: what(), needed })
    }
}

fn capacity() -> f64 {
    let Ok(mut system) = sysinfo::System::new() else { return f64::INFINITY };
    system.refresh_memory();
    let memory = system.cgroup_limits().map_or(system.total_memory(), |limit| limit.total_memory);
    // Zero means that the platform does not say.
    if memory == 0 { f64::INFINITY } else { memory as f64 + system.total_swap() as f64 }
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
    use super::*;

    #[test]
    fn a_huge_request_is_refused_with_its_size() {
        let error = ensure_fits(Bytes::of::<f64>(&[1 << 30, 1 << 20]), || "a matrix".into());
        let message = "a matrix would take 9.0 PB, which does not fit in memory";
        assert_eq!(error.unwrap_err().to_string(), message);
        assert_eq!(ensure_fits(Bytes(1e8), String::new), Ok(()));
    }
}
