//! A fitted tree, as a flat array of nodes.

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

    /// Whether every leaf holds probabilities, as those of a classifier must.
    pub fn holds_probabilities(&self) -> bool {
        let mut leaves = (0..).zip(&self.nodes).filter(|(_, node)| node.is_leaf());
        let total = |leaf| self.outputs(leaf).iter().map(|&(_, value)| value).sum::<f64>();
        self.outputs.iter().all(|&(_, value)| value >= 0.0)
            && leaves.all(|(leaf, _)| (total(leaf) - 1.0).abs() < 1e-9)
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
