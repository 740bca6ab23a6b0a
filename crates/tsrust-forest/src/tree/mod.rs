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
mod midpoints;
mod ranks;
mod route;
mod targets;
mod variance;

use tsrust_core::Job;
use tsrust_core::memory::{Bytes, ensure_fits};

pub(crate) use grow::Grower;
pub(crate) use route::Router;
pub use targets::Targets;

use crate::Error;
use crate::error::{check_count, check_match};

/// Where a tree looks for splits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Splitter {
    /// Halfway between any two neighbouring values, until the leaves are pure. This is CART
    /// (Breiman et al., 1984).
    Midpoints,
    /// At evenly spaced thresholds, with ties going to the widest margin and a third branch for
    /// NaN. This is the time series tree of Deng et al. (2013).
    Grid {
        /// The number of thresholds, from each column's least value to its greatest.
        n_thresholds: usize,
        /// The most splits on the way to a leaf.
        max_depth: usize,
    },
}

impl Splitter {
    pub(crate) fn check(self) -> Result<(), Error> {
        match self {
            Self::Midpoints => Ok(()),
            Self::Grid { n_thresholds, .. } => check_count("thresholds", n_thresholds),
        }
    }
}

/// Features, column after column.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a> {
    pub columns: &'a [f64],
    pub n_cases: usize,
}

impl<'a> Matrix<'a> {
    pub fn n_columns(self) -> usize {
        self.columns.len() / self.n_cases
    }

    pub fn column(self, column: usize) -> &'a [f64] {
        &self.columns[column * self.n_cases..][..self.n_cases]
    }

    fn check_values(self, allow_nan: bool) -> Result<(), Error> {
        let is_bad = |value: &f64| value.is_infinite() || (value.is_nan() && !allow_nan);
        self.columns.iter().position(is_bad).map_or(Ok(()), |at| {
            let (column, case) = (at / self.n_cases, at % self.n_cases);
            Err(Error::BadFeature { case, column, value: self.columns[at] })
        })
    }
}

/// A split, whose children are nodes `start..end`; or a leaf, with outputs `start..end`.
///
/// Children come after their parent. The first takes values up to the threshold, the second
/// those above it, and the third, if there is one, NaN.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Node {
    pub column: u32,
    pub start: u32,
    pub end: u32,
    pub threshold: f64,
    /// The node's impurity less the weighted mean of its children's.
    pub gain: f64,
}

impl Node {
    pub const LEAF: u32 = u32::MAX;

    pub fn is_leaf(&self) -> bool {
        self.column == Self::LEAF
    }
}

/// A class with its probability, or 0 with a predicted target.
pub(crate) type Output = (u32, f64);

/// A fitted decision tree.
///
/// ```
/// use tsrust_core::Job;
/// use tsrust_forest::{Splitter, Targets, Tree};
///
/// let (job, targets) = (Job::new(1), Targets::values(vec![10.0, 10.0, 30.0])?);
/// let tree = Tree::fit(&[1.0, 2.0, 4.0], &targets, Splitter::Midpoints, 0, &job)?;
/// let mut predicted = [0.0; 2];
/// tree.predict(&[2.9, 3.1], &mut predicted, &job)?;
/// assert_eq!(predicted, [10.0, 30.0]);
/// # Ok::<(), tsrust_forest::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Tree {
    pub(crate) nodes: Vec<Node>,
    pub(crate) outputs: Vec<Output>,
    pub(crate) n_columns: usize,
    pub(crate) n_outputs: usize,
}

impl Tree {
    /// Grows a tree on features that lie column after column. `seed` decides ties between columns.
    ///
    /// # Errors
    /// If the columns do not match the targets, a feature is infinite or is NaN without a grid
    /// or with a least leaf share, the work does not fit in memory, or the job is cancelled.
    pub fn fit(
        columns: &[f64],
        targets: &Targets,
        splitter: Splitter,
        seed: u64,
        job: &Job<'_>,
    ) -> Result<Self, Error> {
        let matrix = Matrix { columns, n_cases: targets.n_cases() };
        check_count("columns", matrix.n_columns())?;
        check_match("features", matrix.n_columns() * matrix.n_cases, columns.len())?;
        splitter.check()?;
        matrix.check_values(splitter != Splitter::Midpoints && targets.least_leaf_share == 0.0)?;
        ensure_fits(Bytes::of::<f64>(&[columns.len()]), || "sorting the features".into())?;
        Grower::default().grow(matrix, targets, targets.weighty_cases(), splitter, seed, job)
    }

    /// The number of columns that the tree was fitted on.
    pub fn n_columns(&self) -> usize {
        self.n_columns
    }

    /// The number of classes, or 1 in regression.
    pub fn n_outputs(&self) -> usize {
        self.n_outputs
    }

    /// The column, threshold and gain of each split. A gain is the node's impurity less the
    /// weighted mean of its children's: entropy in bits, or variance.
    pub fn splits(&self) -> impl Iterator<Item = (usize, f64, f64)> {
        let splits = self.nodes.iter().filter(|node| !node.is_leaf());
        splits.map(|node| (node.column as usize, node.threshold, node.gain))
    }

    /// Reads `rows`, a C-order `(n_cases, n_columns)` array, and writes each case's outputs to
    /// `out`, a C-order `(n_cases, n_outputs)` array.
    ///
    /// # Errors
    /// If the sizes do not match, a split with no branch for NaN meets one, or the job is
    /// cancelled.
    pub fn predict(&self, rows: &[f64], out: &mut [f64], job: &Job<'_>) -> Result<(), Error> {
        let n_cases = out.len() / self.n_outputs;
        check_count("cases", n_cases)?;
        check_match("features", n_cases.saturating_mul(self.n_columns), rows.len())?;
        let mut leaves = vec![0; n_cases];
        Router::default().route(self, &mut leaves, job, |column, cases, values| {
            for &case in cases {
                values[case as usize] = rows[case as usize * self.n_columns + column];
            }
            Ok(())
        })?;
        out.fill(0.0);
        for (leaf, out) in leaves.into_iter().zip(out.chunks_exact_mut(self.n_outputs)) {
            self.outputs(leaf).iter().for_each(|&(output, value)| out[output as usize] = value);
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn outputs(&self, leaf: u32) -> &[Output] {
        let Node { start, end, .. } = self.nodes[leaf as usize];
        &self.outputs[start as usize..end as usize]
    }

    /// Whether every index is in range, and every path ends in a leaf.
    pub(crate) fn is_sound(&self) -> bool {
        let node_is_sound = |(index, node): (usize, &Node)| {
            let (start, end) = (node.start as usize, node.end as usize);
            if node.is_leaf() {
                return start < end && end <= self.outputs.len();
            }
            let has_children = index < start && (start + 2..=start + 3).contains(&end);
            let has_test = (node.column as usize) < self.n_columns && !node.threshold.is_nan();
            has_children && end <= self.nodes.len() && has_test && node.gain >= 0.0
        };
        let output_is_sound =
            |&(output, value): &Output| (output as usize) < self.n_outputs && value.is_finite();
        !self.nodes.is_empty()
            && self.nodes.iter().enumerate().all(node_is_sound)
            && self.outputs.iter().all(output_is_sound)
    }
}
