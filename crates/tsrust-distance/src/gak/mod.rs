//! The global alignment kernel (Cuturi, Vert, Birkenes and Matsui, 2007; Cuturi, 2011).
//!
//! ```text
//! g(i,j) = weight(i - j) * exp(-|x[i] - y[j]|^2 / (2 sigma^2))
//! M(i,j) = g / (2 - g) * (M(i-1,j-1) + M(i-1,j) + M(i,j-1))
//! ```
//!
//! The last cell is `K(x,y)`, and the normalised kernel is `K(x,y) / sqrt(K(x,x) K(y,y))`.
//!
//! `M` leaves the range of a double after a few hundred points, so each cell is divided by the
//! self-kernels of its two prefixes. A pair whose kernel is too small even so is computed again in
//! log space. Both scale by powers of two only, so neither changes the rounding.

mod kernel;
mod lags;
mod lanes;
mod local;
mod matrix;
mod pair;
mod prefix;
mod sigma;
pub mod svm;
mod wide;

pub use self::kernel::{Form, Gak};
pub use self::lags::Lags;
pub use self::matrix::Prepared;
pub use self::sigma::{content_ranks, suggest_sigma};

#[cfg(test)]
mod tests;
