//! Growing a tree, depth first.

use std::ops::Range;

use tsrust_core::{Job, Pace, Rng, memory};

use super::columns::{Cut, Matrix, NodeRange, SlotOrder, SortedColumns};
use super::criterion::Criterion;
use super::entropy::{Entropy, WeightedEntropy, extend_table};
use super::grid::Grids;
use super::leaf_limit::LeafLimit;
use super::nodes::{Node, Tree};
use super::search::Search;
use super::targets::{Kind, Targets};
use super::variance::Variance;
use crate::error::{Error, check_count, check_match};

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

impl Tree {
    /// Grows a tree on features that lie column after column. `seed` decides ties between columns.
    ///
    /// # Errors
    /// If the columns do not match the targets, a feature is infinite or is NaN without a grid,
    /// the work does not fit in memory, or the job is cancelled.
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
        matrix.check_values(splitter != Splitter::Midpoints)?;
        Grower::default().grow(matrix, targets, targets.cases_with_weight(), splitter, seed, job)
    }
}

/// The working memory for growing, which one thread reuses from tree to tree.
#[derive(Default)]
pub(crate) struct Grower {
    sorted: SortedColumns,
    entropy_table: Vec<f64>,
}

impl Grower {
    /// Grows a tree on `cases`, which may repeat and must all have weight.
    pub fn grow(
        &mut self,
        matrix: Matrix<'_>,
        targets: &Targets,
        cases: &[u32],
        splitter: Splitter,
        seed: u64,
        job: &Job<'_>,
    ) -> Result<Tree, Error> {
        self.sorted.sort(matrix, cases, job)?;
        let (n_columns, n_outputs) = (matrix.n_columns(), targets.n_outputs());
        let tree = Tree { nodes: vec![Node::default()], outputs: Vec::new(), n_columns, n_outputs };
        let limit = LeafLimit::new(targets, cases)?;
        let (sorted, order) = (&mut self.sorted, SlotOrder::with_room_for(n_columns)?);
        let growth = Growth { tree, matrix, sorted, limit, order, splitter, seed };
        match &targets.kind {
            Kind::Classes { labels, .. } if targets.is_even => {
                extend_table(&mut self.entropy_table, cases.len())?;
                growth.run(|| Entropy::new(labels, n_outputs, &self.entropy_table), job)
            }
            Kind::Classes { labels, .. } => {
                growth.run(|| WeightedEntropy::new(labels, n_outputs, &targets.weights), job)
            }
            Kind::Values { values, unit } => {
                growth.run(|| Variance::new(values, *unit, &targets.weights), job)
            }
        }
    }
}

/// A tree while it grows.
struct Growth<'a> {
    tree: Tree,
    matrix: Matrix<'a>,
    sorted: &'a mut SortedColumns,
    limit: LeafLimit<'a>,
    order: SlotOrder,
    splitter: Splitter,
    seed: u64,
}

impl Growth<'_> {
    fn run<C: Criterion>(
        mut self,
        new_criterion: impl Fn() -> Result<C, tsrust_core::Error>,
        job: &Job<'_>,
    ) -> Result<Tree, Error> {
        let mut criterion = new_criterion()?;
        let (mut grids, max_depth, n_branches) = match self.splitter {
            Splitter::Midpoints => (None, usize::MAX, 2),
            Splitter::Grid { n_thresholds, max_depth } => {
                let grids = Grids::new(self.matrix, self.sorted, n_thresholds, new_criterion()?)?;
                (Some(grids), max_depth, 3)
            }
        };
        let pace = &mut Pace::default();
        let mut waiting = vec![(0, NodeRange { range: 0..self.sorted.cases.len(), depth: 0 })];
        while let Some((index, node)) = waiting.pop() {
            let summary = criterion.open(&self.sorted.cases[node.range.clone()]);
            let mut best = None;
            if !summary.is_pure && node.depth < max_depth {
                self.sorted.prepare(&node, job)?;
                // A stream for each node keeps the tree the same however early a search stops.
                let rng = Rng::new(self.seed, index as u64);
                let Self { matrix, ref sorted, ref mut limit, ref mut order, .. } = self;
                let slots = order.draw(sorted.columns.len(), rng);
                let search = Search { matrix, sorted, node: &node, summary, limit, pace, job };
                best = match &mut grids {
                    None => search.best_midpoint(slots, &mut criterion)?,
                    Some(grids) => grids.best_cut(search, slots, &mut criterion)?,
                };
            }
            let Some(cut) = best else {
                self.make_leaf(index, &criterion)?;
                continue;
            };
            let gain = criterion.in_user_units((cut.gain / summary.weight).max(0.0));
            let children = self.make_split(index, Cut { gain, ..cut }, n_branches)?;
            for (child, place) in children.zip(self.sorted.divide(node, cut)) {
                match place.range.is_empty() {
                    // The criterion is still on the parent, whose prediction an empty branch takes.
                    true => self.make_leaf(child, &criterion)?,
                    false => waiting.push((child, place)),
                }
            }
        }
        self.tree.nodes.shrink_to_fit();
        self.tree.outputs.shrink_to_fit();
        Ok(self.tree)
    }

    fn make_leaf(&mut self, index: usize, criterion: &impl Criterion) -> Result<(), Error> {
        memory::reserve(&mut self.tree.outputs, self.tree.n_outputs)?;
        let start = self.tree.outputs.len() as u32;
        criterion.predict(&mut self.tree.outputs);
        let end = self.tree.outputs.len() as u32;
        self.tree.nodes[index] = Node { column: Node::LEAF, start, end, ..Node::default() };
        Ok(())
    }

    /// Returns the places of the children, which are still to be filled.
    fn make_split(
        &mut self,
        index: usize,
        cut: Cut,
        n_branches: usize,
    ) -> Result<Range<usize>, Error> {
        let (column, Cut { threshold, gain, .. }) = (self.sorted.columns[cut.slot] as u32, cut);
        let children = self.tree.nodes.len()..self.tree.nodes.len() + n_branches;
        let (start, end) = (children.start as u32, children.end as u32);
        memory::resize(&mut self.tree.nodes, children.end, Node::default())?;
        self.tree.nodes[index] = Node { column, start, end, threshold, gain };
        Ok(children)
    }
}
