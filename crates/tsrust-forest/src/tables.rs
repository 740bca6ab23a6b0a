//! Trees and forests as flat tables, which is how they are stored.
//!
//! Tables hold one tree after another and count from each tree's own start, so the tables of two
//! forests join end to end. Reading them checks every index.

use crate::error::check_count;
use crate::forest::Member;
use crate::tree::Node;
use crate::{Attribute, Error, Forest, Interval, IntervalSet, Layout, Plan, Tree};

/// The plans of some trees.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PlanTables {
    /// For each view of each tree, its numbers of intervals and of attributes.
    pub set_sizes: Vec<[u32; 2]>,
    /// The channel, start and end of each interval.
    pub intervals: Vec<[u32; 3]>,
    /// Each attribute's position in [`Attribute::all`].
    pub attributes: Vec<u32>,
}

/// Some trees.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TreeTables {
    /// For each tree, its numbers of nodes and of outputs.
    pub tree_sizes: Vec<[u32; 2]>,
    /// For a split, its column and the range of its children. For a leaf, `u32::MAX` and the
    /// range of its outputs.
    pub nodes: Vec<[u32; 3]>,
    /// The threshold and the gain of each node that is a split.
    pub splits: Vec<[f64; 2]>,
    /// The class of each output, or 0 in regression.
    pub outputs: Vec<u32>,
    /// The value of each output.
    pub values: Vec<f64>,
}

impl Forest {
    /// The forest as tables.
    pub fn to_tables(&self) -> (PlanTables, TreeTables) {
        let (mut plans, mut trees) = (PlanTables::default(), TreeTables::default());
        for (plan, tree) in self.trees() {
            plan.sets.iter().for_each(|set| plans.push(set));
            trees.push(tree);
        }
        (plans, trees)
    }

    /// The inverse of [`Forest::to_tables`].
    ///
    /// # Errors
    /// If the tables do not describe a forest with this layout and these outputs.
    pub fn from_tables(
        layout: Layout,
        n_outputs: usize,
        plans: &PlanTables,
        trees: &TreeTables,
    ) -> Result<Self, Error> {
        let plans = plans.read(&layout)?;
        let trees = trees.read(plans.iter().map(Plan::n_columns), n_outputs)?;
        let members = plans.into_iter().zip(trees).map(|(plan, tree)| Member { plan, tree });
        Self::new(layout, n_outputs, members.collect())
    }
}

impl Tree {
    /// The tree as tables.
    pub fn to_tables(&self) -> TreeTables {
        let mut tables = TreeTables::default();
        tables.push(self);
        tables
    }

    /// The inverse of [`Tree::to_tables`].
    ///
    /// # Errors
    /// If the tables do not describe one tree with these columns and outputs.
    pub fn from_tables(
        n_columns: usize,
        n_outputs: usize,
        tables: &TreeTables,
    ) -> Result<Self, Error> {
        Ok(tables.read([n_columns].into_iter(), n_outputs)?.remove(0))
    }
}

impl PlanTables {
    fn push(&mut self, IntervalSet { intervals, attributes }: &IntervalSet) {
        self.set_sizes.push([intervals.len() as u32, attributes.len() as u32]);
        let row = |at: &Interval| [at.channel as u32, at.start as u32, at.end as u32];
        self.intervals.extend(intervals.iter().map(row));
        let position = |one: &Attribute| one.position().expect("a scheme checks its pool") as u32;
        self.attributes.extend(attributes.iter().map(position));
    }

    fn read(&self, layout: &Layout) -> Result<Vec<Plan>, Error> {
        const DAMAGED: Error = Error::Damaged { what: "intervals" };
        let known: Vec<Attribute> = Attribute::all().map(|(attribute, _)| attribute).collect();
        let (mut intervals, mut attributes) = (&self.intervals[..], &self.attributes[..]);
        let mut read_set = |&[n_intervals, n_attributes]: &[u32; 2]| {
            let rows = intervals.split_off(..n_intervals as usize)?.iter();
            let rows = rows.map(|row| row.map(|number| number as usize));
            let positions = attributes.split_off(..n_attributes as usize)?.iter();
            Some(IntervalSet {
                intervals: rows
                    .map(|[channel, start, end]| Interval { channel, start, end })
                    .collect(),
                attributes: positions
                    .map(|&at| known.get(at as usize).copied())
                    .collect::<Option<_>>()?,
            })
        };
        let mut plans = Vec::new();
        for sizes in self.set_sizes.chunks(layout.views.len()) {
            let sets = sizes.iter().map(&mut read_set).collect::<Option<_>>();
            plans.push(Plan::new(layout, sets.ok_or(DAMAGED)?)?);
        }
        if intervals.is_empty() && attributes.is_empty() { Ok(plans) } else { Err(DAMAGED) }
    }
}

impl TreeTables {
    fn push(&mut self, tree: &Tree) {
        self.tree_sizes.push([tree.nodes.len() as u32, tree.outputs.len() as u32]);
        self.nodes.extend(tree.nodes.iter().map(|node| [node.column, node.start, node.end]));
        let splits = tree.nodes.iter().filter(|node| !node.is_leaf());
        self.splits.extend(splits.map(|node| [node.threshold, node.gain]));
        self.outputs.extend(tree.outputs.iter().map(|&(output, _)| output));
        self.values.extend(tree.outputs.iter().map(|&(_, value)| value));
    }

    /// Reads one tree for each of `column_counts`.
    fn read(
        &self,
        column_counts: impl ExactSizeIterator<Item = usize>,
        n_outputs: usize,
    ) -> Result<Vec<Tree>, Error> {
        check_count("outputs", n_outputs)?;
        let is_one_each = column_counts.len() == self.tree_sizes.len();
        let (mut rows, mut splits) = (&self.nodes[..], self.splits.iter());
        let (mut outputs, mut values) = (&self.outputs[..], &self.values[..]);
        let read_tree = |(&[n_nodes, n_values], n_columns): (&[u32; 2], usize)| {
            let read_node = |&[column, start, end]: &[u32; 3]| {
                let is_leaf = column == Node::LEAF;
                let &[threshold, gain] = if is_leaf { &[0.0; 2] } else { splits.next()? };
                Some(Node { column, start, end, threshold, gain })
            };
            let nodes = rows.split_off(..n_nodes as usize)?.iter().map(read_node);
            let outputs = outputs.split_off(..n_values as usize)?.iter().copied();
            let outputs = outputs.zip(values.split_off(..n_values as usize)?.iter().copied());
            let nodes = nodes.collect::<Option<_>>()?;
            Some(Tree { nodes, outputs: outputs.collect(), n_columns, n_outputs })
                .filter(Tree::is_sound)
        };
        let trees: Option<_> = self.tree_sizes.iter().zip(column_counts).map(read_tree).collect();
        let n_unread = rows.len() + splits.len() + outputs.len() + values.len();
        trees.filter(|_| is_one_each && n_unread == 0).ok_or(Error::Damaged { what: "trees" })
    }
}
