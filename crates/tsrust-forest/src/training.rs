//! Fitting a forest: one task for each tree.

use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tsrust_core::memory::{self, Bytes};
use tsrust_core::{Collection, Job, Rng};

use crate::error::check_match;
use crate::forest::Member;
use crate::tree::{Grower, Matrix, Router};
use crate::view::Views;
use crate::workspace::Workspace;
use crate::{Error, Forest, Scheme, Splitter, Targets};

/// What to fit, and how.
#[derive(Debug, Clone, Copy)]
pub struct Training<'a> {
    /// How each tree's columns are drawn.
    pub scheme: &'a Scheme,
    /// What the trees learn to predict.
    pub targets: &'a Targets,
    /// How the trees split.
    pub splitter: Splitter,
    /// No tree but the first is started after this long.
    pub time_limit: Option<Duration>,
    /// Whether to estimate the training cases too. For each tree, a second one is then grown on a
    /// bootstrap sample, and votes on the cases that the sample left out.
    pub out_of_bag: bool,
}

/// One tree's out-of-bag estimate of one output for one training case.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Vote {
    /// The case.
    pub case: u32,
    /// The class, or 0 in regression.
    pub output: u32,
    /// The class's probability, which is never 0, or the predicted target.
    pub value: f64,
}

/// Why no more trees are started.
enum Stop {
    TimeIsUp,
    Failed(Error),
}

impl From<tsrust_core::Error> for Stop {
    fn from(error: tsrust_core::Error) -> Self {
        Self::Failed(error.into())
    }
}

/// What one thread reuses from tree to tree.
struct Scratch {
    workspace: Workspace,
    columns: Vec<f64>,
    grower: Grower,
}

impl Training<'_> {
    /// Fits the trees with these numbers, and returns them with their out-of-bag votes. Both are
    /// in the order of the trees, and each tree is one unit of the job's progress.
    ///
    /// # Errors
    /// If the series, scheme and targets do not match, the forest would not fit in memory, or the
    /// job is cancelled.
    pub fn fit(
        &self,
        series: Collection<'_>,
        trees: Range<usize>,
        job: &Job<'_>,
    ) -> Result<(Forest, Vec<Vote>), Error> {
        let started = Instant::now();
        check_match("targets", series.n_cases(), self.targets.n_cases())?;
        self.splitter.check()?;
        let layout = &self.scheme.layout;
        let views = Views::new(layout, series, job)?;
        let scratch = || Scratch {
            workspace: Workspace::borrow(layout.n_timepoints),
            columns: Vec::new(),
            grower: Grower::default(),
        };
        let n_certain = if self.time_limit.is_some() { 1 } else { trees.len() };
        let finished = Mutex::new(memory::with_capacity(&[n_certain])?);
        let outcome = job.for_each(trees.clone(), scratch, |scratch, tree| {
            if tree > trees.start && self.time_limit.is_some_and(|time| started.elapsed() >= time) {
                return Err(Stop::TimeIsUp);
            }
            let fitted = self.fit_one(tree, &views, scratch, job).map_err(Stop::Failed)?;
            let mut finished = finished.lock().expect("pushing does not panic");
            memory::reserve(&mut finished, 1)?;
            if finished.is_empty() {
                // Trees are much alike, so a forest that cannot fit is refused after its first.
                let needed = Bytes::of::<u8>(&[n_certain, fitted.0.size()]);
                memory::ensure_fits(needed, || format!("{n_certain} trees"))?;
            }
            finished.push((tree, fitted));
            job.advance(1);
            Ok(())
        });
        if let Err(Stop::Failed(error)) = outcome {
            return Err(error);
        }
        let mut finished = finished.into_inner().expect("pushing does not panic");
        finished.sort_unstable_by_key(|&(tree, _)| tree);
        let n_finished = finished.len();
        // A thread can see the time run out just after another has started a later tree.
        let unbroken = finished.into_iter().zip(trees).take_while(|((tree, _), next)| tree == next);
        let (mut members, mut votes) = (memory::with_capacity(&[n_finished])?, Vec::new());
        for ((_, (member, own_votes)), _) in unbroken {
            members.push(member);
            memory::reserve(&mut votes, own_votes.len())?;
            votes.extend(own_votes);
        }
        let pool = self.scheme.pool.clone();
        Ok((Forest::new(layout.clone(), pool, self.targets.n_outputs(), members)?, votes))
    }

    fn fit_one(
        &self,
        tree: usize,
        views: &Views<'_>,
        scratch: &mut Scratch,
        job: &Job<'_>,
    ) -> Result<(Member, Vec<Vote>), Error> {
        let Scratch { workspace, columns, grower } = scratch;
        let n_cases = self.targets.n_cases();
        if columns.is_empty() {
            *columns = memory::zeros(&[self.scheme.most_columns(), n_cases])?;
        }
        let (plan, mut rng) = self.scheme.draw(tree)?;
        let columns = &mut columns[..plan.n_columns() * n_cases];
        plan.measure_all(views, columns, workspace, job)?;
        let matrix = Matrix { columns, n_cases };
        let cases = self.targets.cases_with_weight();
        let tree = grower.grow(matrix, self.targets, cases, self.splitter, rng.bits(), job)?;
        let votes = match self.out_of_bag {
            true => self.vote_out_of_bag(matrix, grower, &mut rng, job)?,
            false => Vec::new(),
        };
        Ok((Member { plan, tree }, votes))
    }

    fn vote_out_of_bag(
        &self,
        matrix: Matrix<'_>,
        grower: &mut Grower,
        rng: &mut Rng,
        job: &Job<'_>,
    ) -> Result<Vec<Vote>, Error> {
        let cases = self.targets.cases_with_weight();
        let sample = memory::collect(cases.iter().map(|_| cases[rng.below(cases.len())]))?;
        let tree = grower.grow(matrix, self.targets, &sample, self.splitter, rng.bits(), job)?;
        let mut leaves = memory::zeros(&[matrix.n_cases])?;
        Router::default().route(&tree, &mut leaves, job, |column, cases, out| {
            let values = matrix.column(column);
            cases.iter().for_each(|&case| out[case as usize] = values[case as usize]);
            Ok(())
        })?;
        let mut left_out = memory::filled(true, &[matrix.n_cases])?;
        sample.iter().for_each(|&case| left_out[case as usize] = false);
        let mut votes = Vec::new();
        for (case, leaf) in (0..).zip(leaves).filter(|&(case, _)| left_out[case as usize]) {
            let outputs = tree.outputs(leaf);
            memory::reserve(&mut votes, outputs.len())?;
            votes.extend(outputs.iter().map(|&(output, value)| Vote { case, output, value }));
        }
        Ok(votes)
    }
}
