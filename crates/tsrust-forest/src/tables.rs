//! Trees and forests as flat tables, which is how they are stored.
//!
//! Tables hold one tree after another and count from each tree's own start, so the tables of two
//! forests join end to end. Reading them checks every index.

use tsrust_core::memory;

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
    /// Each attribute's position in the forest's pool. Store the pool's names beside them.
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

const DAMAGED_PLANS: Error = Error::Damaged { what: "intervals" };
const DAMAGED_TREES: Error = Error::Damaged { what: "trees" };

impl Forest {
    /// The forest as tables.
    ///
    /// # Errors
    /// If they do not fit in memory.
    pub fn to_tables(&self) -> Result<(PlanTables, TreeTables), Error> {
        let (mut plans, mut trees) = (PlanTables::default(), TreeTables::default());
        for (plan, tree) in self.trees() {
            plan.sets.iter().try_for_each(|set| plans.push(set, &self.pool))?;
            trees.push(tree)?;
        }
        Ok((plans, trees))
    }

    /// The inverse of [`Forest::to_tables`]. `pool` is that of the forest's [`Scheme`](crate::Scheme).
    ///
    /// # Errors
    /// If the tables do not describe such a forest, or it does not fit in memory.
    pub fn from_tables(
        layout: Layout,
        pool: Vec<Attribute>,
        n_outputs: usize,
        plans: &PlanTables,
        trees: &TreeTables,
    ) -> Result<Self, Error> {
        let plans = plans.read(&layout, &pool)?;
        let trees = trees.read(plans.iter().map(Plan::n_columns), n_outputs)?;
        let members = plans.into_iter().zip(trees).map(|(plan, tree)| Member { plan, tree });
        Self::new(layout, pool, n_outputs, memory::collect(members)?)
    }
}

impl Tree {
    /// The tree as tables.
    ///
    /// # Errors
    /// If they do not fit in memory.
    pub fn to_tables(&self) -> Result<TreeTables, Error> {
        let mut tables = TreeTables::default();
        tables.push(self)?;
        Ok(tables)
    }

    /// The inverse of [`Tree::to_tables`].
    ///
    /// # Errors
    /// If the tables do not describe one tree with these columns and outputs, or it does not fit
    /// in memory.
    pub fn from_tables(
        n_columns: usize,
        n_outputs: usize,
        tables: &TreeTables,
    ) -> Result<Self, Error> {
        Ok(tables.read([n_columns].into_iter(), n_outputs)?.remove(0))
    }
}

impl PlanTables {
    fn push(&mut self, set: &IntervalSet, pool: &[Attribute]) -> Result<(), Error> {
        let IntervalSet { intervals, attributes } = set;
        let row = |at: &Interval| [at.channel as u32, at.start as u32, at.end as u32];
        let position =
            |one| pool.iter().position(|known| known == one).expect("drawn from it") as u32;
        append(&mut self.set_sizes, [[intervals.len() as u32, attributes.len() as u32]])?;
        append(&mut self.intervals, intervals.iter().map(row))?;
        append(&mut self.attributes, attributes.iter().map(position))
    }

    fn read(&self, layout: &Layout, pool: &[Attribute]) -> Result<Vec<Plan>, Error> {
        if self.attributes.iter().any(|&position| position as usize >= pool.len()) {
            return Err(DAMAGED_PLANS);
        }
        let (mut intervals, mut attributes) = (&self.intervals[..], &self.attributes[..]);
        let mut plans = memory::with_capacity(&[self.set_sizes.len() / layout.views.len()])?;
        for sizes in self.set_sizes.chunks(layout.views.len()) {
            let mut sets = memory::with_capacity(&[sizes.len()])?;
            for &[n_intervals, n_attributes] in sizes {
                let rows = intervals.split_off(..n_intervals as usize).ok_or(DAMAGED_PLANS)?;
                let rows = rows.iter().map(|row| row.map(|number| number as usize));
                let positions =
                    attributes.split_off(..n_attributes as usize).ok_or(DAMAGED_PLANS)?;
                sets.push(IntervalSet {
                    intervals: memory::collect(rows.map(|[channel, start, end]| Interval {
                        channel,
                        start,
                        end,
                    }))?,
                    attributes: memory::collect(positions.iter().map(|&at| pool[at as usize]))?,
                });
            }
            plans.push(Plan::new(layout, sets)?);
        }
        if intervals.is_empty() && attributes.is_empty() { Ok(plans) } else { Err(DAMAGED_PLANS) }
    }
}

impl TreeTables {
    fn push(&mut self, Tree { nodes, outputs, .. }: &Tree) -> Result<(), Error> {
        let splits = nodes.iter().filter(|node| !node.is_leaf());
        append(&mut self.tree_sizes, [[nodes.len() as u32, outputs.len() as u32]])?;
        append(&mut self.nodes, nodes.iter().map(|node| [node.column, node.start, node.end]))?;
        append(&mut self.splits, splits.map(|node| [node.threshold, node.gain]))?;
        append(&mut self.outputs, outputs.iter().map(|&(output, _)| output))?;
        append(&mut self.values, outputs.iter().map(|&(_, value)| value))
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
        let mut trees = memory::with_capacity(&[column_counts.len()])?;
        for (&[n_nodes, n_values], n_columns) in self.tree_sizes.iter().zip(column_counts) {
            let read_node = |&[column, start, end]: &[u32; 3]| {
                // A split that lacks its row gets a threshold that is not sound.
                let &[threshold, gain] = match column {
                    Node::LEAF => &[0.0; 2],
                    _ => splits.next().unwrap_or(&[f64::NAN; 2]),
                };
                Node { column, start, end, threshold, gain }
            };
            let rows = rows.split_off(..n_nodes as usize).ok_or(DAMAGED_TREES)?;
            let outputs = outputs.split_off(..n_values as usize).ok_or(DAMAGED_TREES)?;
            let values = values.split_off(..n_values as usize).ok_or(DAMAGED_TREES)?;
            let nodes = memory::collect(rows.iter().map(read_node))?;
            let outputs = memory::collect(outputs.iter().copied().zip(values.iter().copied()))?;
            trees.push(Tree { nodes, outputs, n_columns, n_outputs });
        }
        let n_unread = rows.len() + splits.len() + outputs.len() + values.len();
        let is_whole = is_one_each && n_unread == 0 && trees.iter().all(Tree::is_sound);
        if is_whole { Ok(trees) } else { Err(DAMAGED_TREES) }
    }
}

fn append<T>(table: &mut Vec<T>, rows: impl IntoIterator<Item = T>) -> Result<(), Error> {
    let rows = rows.into_iter();
    memory::reserve(table, rows.size_hint().1.unwrap_or_default())?;
    table.extend(rows);
    Ok(())
}
