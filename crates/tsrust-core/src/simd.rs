//! The choice of instruction set, made at run time.
//!
//! A kernel is written once, generic over [`fearless_simd::Simd`], and entered through
//! [`dispatch!`](crate::dispatch). Everything it calls must be `#[inline(always)]`, or that part
//! is compiled for the baseline. The environment variable `TSRUST_SIMD` caps the choice.

use std::str::FromStr;
use std::sync::atomic::{AtomicU8, Ordering};

#[doc(hidden)]
pub use fearless_simd;
use fearless_simd::Level;

use crate::Error;

/// Runs an expression with a token for the instruction set in use.
///
/// ```
/// use fearless_simd::{f64x4, prelude::*};
///
/// let sum = tsrust_core::dispatch!(simd => f64x4::splat(simd, 0.5).reduce_sum());
/// assert_eq!(sum, 2.0);
/// ```
#[macro_export]
macro_rules! dispatch {
    ($simd:pat => $kernel:expr) => {
        $crate::simd::fearless_simd::dispatch!($crate::simd::level(), $simd => $kernel)
    };
}

/// The instruction sets that kernels are compiled for, narrowest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum InstructionSet {
    /// What every CPU of the architecture has: SSE2 on x86-64.
    Baseline,
    /// The 128-bit vectors of 64-bit Arm, which are also its baseline.
    Neon,
    /// 256-bit vectors with fused multiply-add.
    Avx2,
    /// 512-bit vectors, on Ice Lake, Zen 4 and later.
    Avx512,
}

const ALL: [InstructionSet; 4] =
    [InstructionSet::Baseline, InstructionSet::Neon, InstructionSet::Avx2, InstructionSet::Avx512];

/// The position in `ALL` of the set in use, or a larger number until it is first chosen.
static ACTIVE: AtomicU8 = AtomicU8::new(u8::MAX);

impl InstructionSet {
    /// The name that `TSRUST_SIMD` takes.
    pub fn name(self) -> &'static str {
        ["baseline", "neon", "avx2", "avx512"][self as usize]
    }

    /// The sets that this CPU has, narrowest first.
    pub fn supported() -> impl Iterator<Item = Self> {
        ALL.into_iter().filter(|set| set.level().is_some())
    }

    /// The set that kernels run with.
    #[inline]
    pub fn active() -> Self {
        let chosen = ALL.get(usize::from(ACTIVE.load(Ordering::Relaxed)));
        chosen
            .copied()
            .unwrap_or_else(|| Self::cap_from_environment().unwrap_or(Self::Avx512).cap())
    }

    /// Makes this the widest set that the process may use, and returns the set now in use.
    pub fn cap(self) -> Self {
        let set = Self::supported().filter(|&set| set <= self).last().unwrap_or(Self::Baseline);
        ACTIVE.store(set as u8, Ordering::Relaxed);
        set
    }

    /// The cap that `TSRUST_SIMD` asks for: the widest set if it is unset or empty.
    ///
    /// # Errors
    /// If it names no instruction set.
    pub fn cap_from_environment() -> Result<Self, Error> {
        match std::env::var("TSRUST_SIMD") {
            Ok(name) if !name.is_empty() => name.parse(),
            _ => Ok(Self::Avx512),
        }
    }

    #[inline]
    fn level(self) -> Option<Level> {
        match self {
            Self::Baseline => Some(Level::baseline()),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => Level::new().as_neon().map(Level::Neon),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => Level::new().as_avx2().map(Level::Avx2),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => Level::new().as_avx512().map(Level::Avx512),
            _ => None,
        }
    }
}

impl FromStr for InstructionSet {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = ALL.into_iter().find(|set| set.name().eq_ignore_ascii_case(name));
        known.ok_or_else(|| Error::UnknownInstructionSet { name: name.to_owned() })
    }
}

/// The token of the instruction set in use.
#[inline]
pub fn level() -> Level {
    InstructionSet::active().level().unwrap_or(Level::baseline())
}
