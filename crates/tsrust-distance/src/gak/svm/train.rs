//! Training and cross-validation: one problem for a regressor, and one for each pair of classes.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use tsrust_core::{Job, memory};

use super::smo::{Smo, Stop, Variable};
use crate::Error;

/// A tenth of LIBSVM's tolerance, and its limit on steps.
const FINAL: Stop = Stop { tolerance: 1e-4, max_steps: 10_000_000 };
/// Ranking the candidates for `C` takes less precision than the model does.
const SEARCH_TOLERANCE: f64 = 1e-2;
const SEARCH_STEPS_PER_CASE: usize = 10;

/// What a machine is to learn.
#[derive(Debug, Clone, Copy)]
pub enum Targets<'a> {
    /// The number of cases in each class. The cases are grouped by class.
    Classes(&'a [usize]),
    /// A number for each case, on a scale of about one, and the error that costs nothing.
    Values(&'a [f64], f64),
}

/// The arrays of an [`Svm`](super::Svm), with a row of coefficients for every training case.
#[derive(Debug, Clone, PartialEq)]
pub struct Solution {
    /// For each case, its weight against each other class; a single one for a regressor.
    pub coefficients: Vec<f64>,
    /// The constant term for each pair of classes.
    pub intercepts: Vec<f64>,
    /// Whether every problem was solved within the limit on steps.
    pub converged: bool,
}

/// Training cases, known by their kernel matrix.
///
/// ```
/// use tsrust_core::Job;
/// use tsrust_distance::gak::svm::{Targets, Training};
///
/// let training = Training::new(&[1.0, 0.5, 0.5, 1.0], &[1.0, 1.0], Targets::Classes(&[1, 1]))?;
/// assert_eq!(training.solve(10.0, &Job::new(1))?.coefficients, [-2.0, 2.0]);
/// # Ok::<(), tsrust_distance::Error>(())
/// ```
#[derive(Debug)]
pub struct Training<'a> {
    gram: &'a [f64],
    weights: &'a [f64],
    targets: Targets<'a>,
    /// The cases of each class. A regressor has all in the first of two.
    classes: Vec<Range<usize>>,
    pairs: Vec<[usize; 2]>,
}

impl<'a> Training<'a> {
    /// `gram` has ones on its diagonal, and `weights` a factor on `C` for each case.
    ///
    /// # Errors
    /// If the sizes do not agree, or there are fewer than two classes.
    pub fn new(gram: &'a [f64], weights: &'a [f64], targets: Targets<'a>) -> Result<Self, Error> {
        let sizes = match targets {
            Targets::Classes(sizes) => sizes,
            Targets::Values(values, _) => &[values.len(), 0],
        };
        let (mut end, n_classes) = (0_usize, sizes.len());
        let classes = memory::collect(sizes.iter().map(|&size| {
            let start = end;
            end = end.saturating_add(size);
            start..end
        }))?;
        if n_classes < 2 || end != weights.len() || end.checked_mul(end) != Some(gram.len()) {
            return Err(Error::BadMachine);
        }
        let mut pairs = memory::with_capacity(&[n_classes, n_classes / 2])?;
        pairs.extend((0..n_classes).flat_map(|a| (a + 1..n_classes).map(move |b| [a, b])));
        Ok(Self { gram, weights, targets, classes, pairs })
    }

    /// Trains on all the cases, with `cost` for `C`. Progress is counted in pairs of classes.
    ///
    /// # Errors
    /// If the work does not fit in memory, or the job is cancelled.
    pub fn solve(&self, cost: f64, job: &Job<'_>) -> Result<Solution, Error> {
        let n_others = self.classes.len() - 1;
        let solution = Mutex::new(Solution {
            coefficients: memory::zeros(&[self.weights.len(), n_others])?,
            intercepts: memory::zeros(&[self.pairs.len()])?,
            converged: true,
        });
        let solve_pair = |smo: &mut Smo<'_>, (pair, &[a, b]): (usize, &[usize; 2])| {
            smo.start(self.variables([a, b], |_| false))?;
            let converged = smo.solve(cost, FINAL, job)?;
            let mut solution = solution.lock().unwrap_or_else(PoisonError::into_inner);
            for (variable, &coefficient) in smo.variables().iter().zip(smo.coefficients()) {
                let other = if self.classes[a].contains(&variable.case) { b - 1 } else { a };
                solution.coefficients[variable.case * n_others + other] = coefficient;
            }
            solution.intercepts[pair] = smo.intercept();
            solution.converged &= converged;
            job.advance(1);
            Ok::<_, Error>(())
        };
        job.for_each(self.pairs.iter().enumerate(), || self.solver(), solve_pair)?;
        Ok(solution.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// For each of `costs`, which must ascend, a row of what each case gets while it is held out:
    /// a regressor's prediction, or its least margin against any other class.
    ///
    /// `folds` gives each case's fold. One that is in none of the `n_folds` is never held out, and
    /// gets its least result in training.
    ///
    /// # Errors
    /// If `folds` has another size, the work does not fit in memory, or the job is cancelled.
    pub fn cross_validate(
        &self,
        costs: &[f64],
        folds: &[usize],
        n_folds: usize,
        job: &Job<'_>,
    ) -> Result<Vec<f64>, Error> {
        if folds.len() != self.weights.len() {
            return Err(Error::BadMachine);
        }
        let held_out = Mutex::new(memory::filled(f64::INFINITY, &[costs.len(), folds.len()])?);
        let solve_fold = |smo: &mut Smo<'_>, task: usize| {
            let is_held_out = |case: usize| folds[case] == task % n_folds;
            let is_scored = |case: usize| is_held_out(case) || folds[case] >= n_folds;
            smo.start(self.variables(self.pairs[task / n_folds], is_held_out))?;
            if !smo.variables().iter().any(|variable| is_scored(variable.case)) {
                return Ok(());
            }
            let max_steps = SEARCH_STEPS_PER_CASE * smo.variables().len();
            for (row, &cost) in costs.iter().enumerate() {
                smo.solve(cost, Stop { tolerance: SEARCH_TOLERANCE, max_steps }, job)?;
                let mut held_out = held_out.lock().unwrap_or_else(PoisonError::into_inner);
                for (index, &Variable { case, target, .. }) in smo.variables().iter().enumerate() {
                    if is_scored(case) {
                        let sign =
                            if let Targets::Classes(_) = self.targets { target } else { 1.0 };
                        let least = &mut held_out[row * folds.len() + case];
                        *least = least.min(sign * smo.prediction(index));
                    }
                }
            }
            Ok::<_, Error>(())
        };
        job.for_each(0..self.pairs.len().saturating_mul(n_folds), || self.solver(), solve_fold)?;
        Ok(held_out.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn solver(&self) -> Smo<'a> {
        let epsilon = if let Targets::Values(_, epsilon) = self.targets { epsilon } else { 0.0 };
        Smo::new(self.gram, self.weights.len(), epsilon)
    }

    /// The cases of two classes. As in scikit-learn, a decision is positive for the first of them,
    /// unless they are the only two.
    fn variables(
        &self,
        [a, b]: [usize; 2],
        is_held_out: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = Variable> {
        let positive = &self.classes[if self.classes.len() == 2 { b } else { a }];
        self.classes[a].clone().chain(self.classes[b].clone()).map(move |case| {
            let weight = if is_held_out(case) { 0.0 } else { self.weights[case] };
            let (target, lower, upper) = match self.targets {
                Targets::Values(values, _) => (values[case], -weight, weight),
                Targets::Classes(_) if positive.contains(&case) => (1.0, 0.0, weight),
                Targets::Classes(_) => (-1.0, -weight, 0.0),
            };
            Variable { case, target, lower, upper }
        })
    }
}
