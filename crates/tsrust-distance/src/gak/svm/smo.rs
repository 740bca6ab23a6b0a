//! Sequential minimal optimisation, with the second-order choice of pairs of Fan, Chen and Lin (2005).
//!
//! Classification and regression are one problem in the signed coefficients `b`:
//!
//! ```text
//! maximise    t.b - b.Kb / 2 - epsilon * sum |b|
//! subject to  sum b = 0,  C * lower <= b <= C * upper
//! ```
//!
//! The residual `t - Kb`, moved by `epsilon`, is the slope of the objective. Each step raises the
//! coefficient with the steepest slope and lowers another by as much. A case whose bounds are both
//! zero is left out of training, and its residual gives its prediction at no further cost.

use fearless_simd::{f64x8, prelude::*, u64x8};
use tsrust_core::lanes::{Float, Lanes, Vector};
use tsrust_core::{Error, Job, Pace, dispatch, memory};

const LANES: usize = f64::LANES;
/// Added to a slope, this keeps a coefficient that is at its bound from being chosen.
const BLOCKED: f64 = 1e100;
/// Stands in for the curvature between two cases that the kernel cannot tell apart.
const MIN_CURVATURE: f64 = 1e-12;
/// A thread keeps this many vectors (128 MB) of the problem's kernel rows.
const MAX_CACHED: usize = 1 << 21;
/// The low bits of a score that give way to its position. No kernel matrix has more rows.
const POSITION_BITS: u64 = (1 << 20) - 1;

/// One case of a problem.
#[derive(Debug, Clone, Copy)]
pub(super) struct Variable {
    /// Its row in the kernel matrix.
    pub case: usize,
    pub target: f64,
    /// The bounds on its coefficient, in units of `C`.
    pub lower: f64,
    pub upper: f64,
}

/// When to stop.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stop {
    /// The largest difference of slopes that counts as optimal.
    pub tolerance: f64,
    pub max_steps: usize,
}

/// The solver and its scratch space, for a square kernel matrix with ones on its diagonal.
#[derive(Debug)]
pub(super) struct Smo<'a> {
    gram: &'a [f64],
    n_cases: usize,
    epsilon: f64,
    variables: Vec<Variable>,
    coefficients: Vec<f64>,
    residuals: Vec<Lanes<f64>>,
    /// What turns a residual into the slope for raising, or for lowering, its coefficient.
    rise: Vec<Lanes<f64>>,
    fall: Vec<Lanes<f64>>,
    /// The kernel rows that were needed so far, and where each variable's starts.
    rows: Vec<Lanes<f64>>,
    row_starts: Vec<Option<usize>>,
    intercept: f64,
    pace: Pace,
}

impl<'a> Smo<'a> {
    pub fn new(gram: &'a [f64], n_cases: usize, epsilon: f64) -> Self {
        Self {
            gram,
            n_cases,
            epsilon,
            variables: Vec::new(),
            coefficients: Vec::new(),
            residuals: Vec::new(),
            rise: Vec::new(),
            fall: Vec::new(),
            rows: Vec::new(),
            row_starts: Vec::new(),
            intercept: 0.0,
            pace: Pace::default(),
        }
    }

    /// Starts on a problem, with all coefficients at zero.
    pub fn start(&mut self, variables: impl Iterator<Item = Variable>) -> Result<(), Error> {
        let mut is_same = true;
        let mut count = 0;
        for variable in variables {
            is_same &= self.variables.get(count).is_some_and(|old| old.case == variable.case);
            if count == self.variables.len() {
                memory::resize(&mut self.variables, count + 1, variable)?;
            }
            self.variables[count] = variable;
            count += 1;
        }
        // The folds of one problem share their rows.
        if !is_same || count < self.variables.len() {
            self.variables.truncate(count);
            self.rows.clear();
            refill(&mut self.row_starts, count, None)?;
        }
        refill(&mut self.coefficients, count, 0.0)?;
        refill(&mut self.residuals, count.div_ceil(LANES), 0.0.in_every_lane())?;
        refill(&mut self.rise, count.div_ceil(LANES), (-BLOCKED).in_every_lane())?;
        refill(&mut self.fall, count.div_ceil(LANES), BLOCKED.in_every_lane())?;
        for (index, variable) in self.variables.iter().enumerate() {
            self.residuals[index / LANES].0[index % LANES] = variable.target;
        }
        Ok(())
    }

    /// Goes on from the last solution, whose `cost` (C) must not have been larger. Returns whether
    /// it reached the tolerance.
    pub fn solve(&mut self, cost: f64, stop: Stop, job: &Job<'_>) -> Result<bool, Error> {
        for index in 0..self.variables.len() {
            self.set(index, self.coefficients[index], cost);
        }
        Ok(self.variables.is_empty() || dispatch!(simd => self.iterate(simd, cost, stop, job))?)
    }

    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    pub fn coefficients(&self) -> &[f64] {
        &self.coefficients
    }

    pub fn intercept(&self) -> f64 {
        self.intercept
    }

    /// The decision function at one of the variables.
    pub fn prediction(&self, index: usize) -> f64 {
        self.variables[index].target - at(&self.residuals, index) + self.intercept
    }

    #[inline(always)]
    fn iterate<S: Simd>(
        &mut self,
        simd: S,
        cost: f64,
        stop: Stop,
        job: &Job<'_>,
    ) -> Result<bool, Error> {
        let (width, last) = (self.residuals.len(), self.variables.len() - 1);
        let mut steepest = ArgMax::new(simd);
        for (residuals, rise) in self.residuals.iter().zip(&self.rise) {
            steepest.offer(residuals.load(simd) + rise.load(simd));
        }
        for _ in 0..stop.max_steps {
            if self.rows.len() > MAX_CACHED {
                self.rows.clear();
                self.row_starts.fill(None);
            }
            let raised = steepest.position().min(last);
            let top = at(&self.residuals, raised) + at(&self.rise, raised);
            let raised_row = self.row(raised)?;
            let (lowered, bottom) = self.best_partner(simd, raised_row, top);
            let lowered = lowered.min(last);
            // With one side blocked, as when a fold has a single class, the other decides.
            self.intercept = match (top > -BLOCKED / 2.0, bottom < BLOCKED / 2.0) {
                (true, false) => top,
                (false, true) => bottom,
                _ => top.midpoint(bottom),
            };
            if top - bottom < stop.tolerance || self.intercept.is_nan() {
                return Ok(true);
            }
            let gap = top - (at(&self.residuals, lowered) + at(&self.fall, lowered));
            let curvature = 2.0 - 2.0 * at(&self.rows[raised_row..], lowered);
            let step = self.step(raised, lowered, gap / curvature.max(MIN_CURVATURE), cost);
            let lowered_row = self.row(lowered)?;
            let rows = self.rows[raised_row..][..width].iter().zip(&self.rows[lowered_row..]);
            steepest = ArgMax::new(simd);
            for ((residuals, rise), (a, b)) in self.residuals.iter_mut().zip(&self.rise).zip(rows) {
                let updated = residuals.load(simd) - (a.load(simd) - b.load(simd)) * step;
                *residuals = Lanes::of(updated);
                steepest.offer(updated + rise.load(simd));
            }
            self.pace.worked(LANES * width, job)?;
        }
        Ok(false)
    }

    /// The coefficient whose lowering gains most beside raising one with this row and slope; and
    /// the least slope of any that can be lowered.
    #[inline(always)]
    fn best_partner<S: Simd>(&self, simd: S, row: usize, top: f64) -> (usize, f64) {
        let (mut best, mut bottom) = (ArgMax::new(simd), f64x8::splat(simd, BLOCKED));
        let slopes = self.residuals.iter().zip(&self.fall);
        for ((residuals, fall), kernel) in slopes.zip(&self.rows[row..]) {
            let slope = residuals.load(simd) + fall.load(simd);
            bottom = bottom.min(slope);
            let curvature = (-kernel.load(simd) + 1.0).max(MIN_CURVATURE / 2.0);
            best.offer((-slope + top).max(0.0).square() / curvature);
        }
        (best.position(), bottom.reduce_min())
    }

    /// Moves up to `wanted` from one coefficient to another, and returns how much. A move ends at
    /// a bound or at zero, where the slope jumps.
    #[inline(always)]
    fn step(&mut self, raised: usize, lowered: usize, wanted: f64, cost: f64) -> f64 {
        let (low, high) = (self.coefficients[raised], self.coefficients[lowered]);
        let ceiling = if low < 0.0 { 0.0 } else { cost * self.variables[raised].upper };
        let floor = if high > 0.0 { 0.0 } else { cost * self.variables[lowered].lower };
        let step = wanted.min(ceiling - low).min(high - floor);
        // A coefficient that rounding left a hair from its bound would count as free.
        let reaches = |room: f64| room <= step * (1.0 + 1e-10);
        self.set(raised, if reaches(ceiling - low) { ceiling } else { low + step }, cost);
        self.set(lowered, if reaches(high - floor) { floor } else { high - step }, cost);
        step
    }

    #[inline(always)]
    fn set(&mut self, index: usize, coefficient: f64, cost: f64) {
        let Variable { lower, upper, .. } = self.variables[index];
        let rise = if coefficient < 0.0 { self.epsilon } else { -self.epsilon };
        let fall = if coefficient > 0.0 { -self.epsilon } else { self.epsilon };
        let (vector, lane) = (index / LANES, index % LANES);
        self.rise[vector].0[lane] = if coefficient < cost * upper { rise } else { -BLOCKED };
        self.fall[vector].0[lane] = if coefficient > cost * lower { fall } else { BLOCKED };
        self.coefficients[index] = coefficient;
    }

    /// Where a variable's kernel values with all the others start in `rows`.
    #[inline(always)]
    fn row(&mut self, index: usize) -> Result<usize, Error> {
        self.row_starts[index].map_or_else(|| self.gather_row(index), Ok)
    }

    #[inline(never)]
    fn gather_row(&mut self, index: usize) -> Result<usize, Error> {
        let start = self.rows.len();
        memory::resize(&mut self.rows, start + self.residuals.len(), 0.0.in_every_lane())?;
        let source = &self.gram[self.variables[index].case * self.n_cases..];
        for (vector, variables) in self.rows[start..].iter_mut().zip(self.variables.chunks(LANES)) {
            for (value, variable) in vector.0.iter_mut().zip(variables) {
                *value = source[variable.case];
            }
        }
        self.row_starts[index] = Some(start);
        Ok(start)
    }
}

/// The position of the largest of some scores.
///
/// A score carries its position in its lowest bits. One instruction then compares both, and scores
/// that differ only by rounding tie, so a change of units does not change the solver's path.
struct ArgMax<S: Simd> {
    best: f64x8<S>,
    positions: u64x8<S>,
}

impl<S: Simd> ArgMax<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let positions = u64x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
        Self { best: f64x8::splat(simd, f64::MIN), positions }
    }

    #[inline(always)]
    fn offer(&mut self, scores: f64x8<S>) {
        // Half a step is added first, or rounding would scatter scores of exactly 1 over two steps.
        let rounded = (scores.to_bits() + POSITION_BITS / 2) & !POSITION_BITS;
        self.best = self.best.max(f64x8::from_bits(rounded | self.positions));
        self.positions += LANES as u64;
    }

    #[inline(always)]
    fn position(&self) -> usize {
        (self.best.reduce_max().to_bits() & POSITION_BITS) as usize
    }
}

#[inline(always)]
fn at(vectors: &[Lanes<f64>], index: usize) -> f64 {
    vectors[index / LANES].0[index % LANES]
}

fn refill<T: Clone>(buffer: &mut Vec<T>, len: usize, value: T) -> Result<(), Error> {
    buffer.clear();
    memory::resize(buffer, len, value)
}
