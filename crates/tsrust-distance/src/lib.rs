//! Dynamic time warping, exact neighbour search and the global alignment kernel.
