//! Decision trees on a matrix of features.
//!
//! Every column is sorted once, and stays sorted as the cases are partitioned down the tree, so
//! a node finds its best split in one pass over each column. Every tolerance is relative: a
//! change of units changes no split.

mod columns;
mod criterion;
mod entropy;
mod grid;
mod grow;
mod leaf_limit;
mod nodes;
mod ranks;
mod route;
mod search;
mod targets;
mod variance;

pub(crate) use columns::Matrix;
pub(crate) use grow::Grower;
pub use grow::Splitter;
pub(crate) use nodes::Node;
pub use nodes::Tree;
pub(crate) use route::Router;
pub use targets::Targets;
