//! A fitted forest, and prediction.
//!
//! Cases go through the forest in batches. Each tree routes a whole batch at once, so a node
//! measures its column for all the cases that reach it, and for no other.

use tsrust_core::{Collection, Job, memory};

use crate::error::{check_count, check_match};
use crate::importance::{Curves, Importance, Scaling};
use crate::tree::Router;
use crate::view::Views;
use crate::workspace::Workspace;
use crate::{Attribute, Error, Layout, Plan, Tree};

/// Large batches keep the lanes full in deep nodes; small ones keep the views in the cache.
/// A batch has about this many values in its views. Timings of `predict`, at 250 and 2,000 points,
/// were flat from 2^17 to 2^20.
const VALUES_PER_BATCH: usize = 1 << 19;
const CASES_PER_BATCH: std::ops::RangeInclusive<usize> = 32..=8192;

/// A task must outlast its hand-off. It takes at least this many pairs of a tree and a case to
/// route with catch22, to route without it, or to average.
const COSTLY_ROUTES_PER_TASK: usize = 32;
const CHEAP_ROUTES_PER_TASK: usize = 512;
const LEAVES_PER_TASK: usize = 1 << 14;

/// One tree, with the plan of its columns.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Member {
    pub plan: Plan,
    pub tree: Tree,
}

impl Member {
    /// The bytes of its intervals, nodes and leaves.
    pub fn size(&self) -> usize {
        let intervals: usize = self.plan.sets.iter().map(|set| size_of_val(&*set.intervals)).sum();
        intervals + size_of_val(&*self.tree.nodes) + size_of_val(&*self.tree.outputs)
    }
}

/// Fitted trees, with the intervals that they read.
#[derive(Debug, Clone, PartialEq)]
pub struct Forest {
    layout: Layout,
    /// The attributes that the trees drew from.
    pub(crate) pool: Vec<Attribute>,
    n_outputs: usize,
    members: Vec<Member>,
}

impl Forest {
    pub(crate) fn new(
        layout: Layout,
        pool: Vec<Attribute>,
        n_outputs: usize,
        members: Vec<Member>,
    ) -> Result<Self, Error> {
        check_count("trees", members.len())?;
        Ok(Self { layout, pool, n_outputs, members })
    }

    /// The number of classes, or 1 in regression.
    pub fn n_outputs(&self) -> usize {
        self.n_outputs
    }

    /// Each tree, with the plan of its columns.
    pub fn trees(&self) -> impl ExactSizeIterator<Item = (&Plan, &Tree)> {
        self.members.iter().map(|member| (&member.plan, &member.tree))
    }

    /// Where in the series the trees found their information.
    ///
    /// # Errors
    /// If the curves do not fit in memory.
    pub fn importance(&self, scaling: Scaling) -> Result<Curves, Error> {
        let mut importance = Importance::new(&self.layout, scaling);
        for (plan, tree) in self.trees() {
            importance.add(plan, tree.splits().map(|(column, _, gain)| (column, gain)))?;
        }
        Ok(importance.curves())
    }

    /// Writes the mean of the trees' outputs to `out`, a C-order `(n_cases, n_outputs)` array:
    /// class probabilities, or the predicted target. Each case is one unit of the job's progress.
    ///
    /// # Errors
    /// As [`Layout::representations`], or if `out` has another size.
    pub fn predict(
        &self,
        series: Collection<'_>,
        out: &mut [f64],
        job: &Job<'_>,
    ) -> Result<(), Error> {
        check_count("cases", series.n_cases())?;
        check_match("outputs", series.n_cases() * self.n_outputs, out.len())?;
        let batch_size = self.batch_size(series.n_cases(), job.n_threads());
        let batches = out.chunks_mut(batch_size * self.n_outputs).enumerate();
        // A single batch runs on this thread, and then shares out its trees instead.
        job.for_each(
            batches,
            || (),
            |(), (batch, out)| {
                let (start, n_cases) = (batch * batch_size, out.len() / self.n_outputs);
                let leaves = self.find_leaves(series.slice(start..start + n_cases), job)?;
                self.average(&leaves, out, job)?;
                job.advance(n_cases);
                Ok(())
            },
        )
    }

    /// One batch, or as many for each thread.
    fn batch_size(&self, n_cases: usize, n_threads: usize) -> usize {
        // Leaves are small, and count only in a forest of very many trees.
        let per_case = self.layout.values_per_case().saturating_add(self.members.len() / 8);
        let most =
            (VALUES_PER_BATCH / per_case).clamp(*CASES_PER_BATCH.start(), *CASES_PER_BATCH.end());
        match n_cases.div_ceil(most) {
            1 => n_cases,
            n_batches => n_cases.div_ceil(n_batches.next_multiple_of(n_threads)),
        }
    }

    /// The leaf of every case, tree after tree.
    fn find_leaves(&self, series: Collection<'_>, job: &Job<'_>) -> Result<Vec<u32>, Error> {
        let (n_trees, n_cases) = (self.members.len(), series.n_cases());
        let views = Views::new(&self.layout, series, job)?;
        let mut leaves = memory::zeros(&[n_trees, n_cases])?;
        let mut attributes = self.members[0].plan.sets.iter().flat_map(|set| &set.attributes);
        let trees_per_task = match attributes.any(|attribute| attribute.needs_block()) {
            true => COSTLY_ROUTES_PER_TASK.div_ceil(n_cases),
            false => CHEAP_ROUTES_PER_TASK.div_ceil(n_cases),
        };
        job.for_each(
            self.members.chunks(trees_per_task).zip(leaves.chunks_mut(trees_per_task * n_cases)),
            || (Workspace::borrow(self.layout.n_timepoints), Router::default()),
            |(workspace, router), (members, leaves)| {
                for (Member { plan, tree }, leaves) in
                    members.iter().zip(leaves.chunks_mut(n_cases))
                {
                    router.route(tree, leaves, job, |column, cases, out| {
                        plan.measure_one(column, &views, cases, out, workspace, job)
                    })?;
                }
                Ok::<_, Error>(())
            },
        )?;
        Ok(leaves)
    }

    /// Sums in the order of the trees, so that neither threads nor batches change a bit.
    fn average(&self, leaves: &[u32], out: &mut [f64], job: &Job<'_>) -> Result<(), Error> {
        let (n_trees, n_cases) = (self.members.len(), out.len() / self.n_outputs);
        // A power of two rounds nothing, and keeps the sum of huge targets finite.
        let share = (n_trees.next_power_of_two() as f64).recip();
        let cases_per_task =
            LEAVES_PER_TASK.div_ceil(n_trees).max(n_cases.div_ceil(job.n_threads()));
        job.for_each(
            out.chunks_mut(cases_per_task * self.n_outputs).enumerate(),
            || (),
            |(), (task, out)| {
                out.fill(0.0);
                for (member, leaves) in self.members.iter().zip(leaves.chunks(n_cases)) {
                    let own = &leaves[task * cases_per_task..];
                    for (&leaf, sums) in own.iter().zip(out.chunks_exact_mut(self.n_outputs)) {
                        for &(output, value) in member.tree.outputs(leaf) {
                            sums[output as usize] += value * share;
                        }
                    }
                }
                out.iter_mut().for_each(|sum| *sum /= n_trees as f64 * share);
                Ok(())
            },
        )
    }
}
