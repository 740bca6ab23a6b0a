//! Support vector machines on a normalised kernel matrix: training, cross-validation and scores.
//!
//! A search for `C` solves hundreds of small problems that share one matrix. The solver here
//! carries each solution on to the next `C`, runs on the job's threads, and can be cancelled.

mod predict;
mod smo;
mod train;

pub use self::predict::Svm;
pub use self::train::{Solution, Targets, Training};
