//! What can go wrong.

/// Bad input, or a job that could not finish.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the fields")]
pub enum Error {
    #[error("{0}")]
    Core(#[from] tsrust_core::Error),
    #[error("{name:?} is not minirocket, multirocket or hydra")]
    UnknownMethod { name: String },
    #[error("fitting needs at least one case")]
    NoCases,
    #[error("the kernels, their channels and their dilations do not fit together")]
    InconsistentKernels,
    #[error("an array has {found} values, where the features call for {expected}")]
    WrongSize { expected: usize, found: usize },
}

pub(crate) fn check_size(found: usize, shape: [usize; 2]) -> Result<(), Error> {
    let expected = shape[0].saturating_mul(shape[1]);
    if found == expected { Ok(()) } else { Err(Error::WrongSize { expected, found }) }
}
