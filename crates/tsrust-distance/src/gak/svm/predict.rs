//! The decisions of a fitted support vector machine, given kernel values.
//!
//! Sums run in one fixed order, so a series' scores do not depend on the batch that it is in.

use tsrust_core::memory;

use crate::Error;

/// A fitted SVM in the layout of LIBSVM (Chang and Lin, 2011): a decision for each pair of classes, with the
/// support series grouped by class. A regressor has the layout of two classes.
///
/// ```
/// use tsrust_distance::gak::svm::Svm;
///
/// let svm = Svm::new(&[1, 1], &[-2.0, 2.0], &[0.5])?;
/// let mut scores = [0.0];
/// svm.score(&[0.25, 1.0], &mut scores)?;
/// assert_eq!(scores, [2.0]);
/// # Ok::<(), tsrust_distance::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Svm<'a> {
    class_sizes: &'a [usize],
    coefficients: &'a [f64],
    intercepts: &'a [f64],
    n_support: usize,
}

impl<'a> Svm<'a> {
    /// `coefficients` has a row for each support series, and in it a weight against each other class.
    ///
    /// # Errors
    /// If the sizes do not agree.
    pub fn new(
        class_sizes: &'a [usize],
        coefficients: &'a [f64],
        intercepts: &'a [f64],
    ) -> Result<Self, Error> {
        let n_support = class_sizes.iter().fold(0, |sum: usize, &size| sum.saturating_add(size));
        let n_others = class_sizes.len().saturating_sub(1);
        let fits = n_others > 0
            && n_support.checked_mul(n_others) == Some(coefficients.len())
            && n_others.checked_mul(n_others + 1) == Some(2 * intercepts.len());
        fits.then_some(Self { class_sizes, coefficients, intercepts, n_support })
            .ok_or(Error::BadMachine)
    }

    /// The scores of one series: a single one for two classes, and otherwise one for each class.
    pub fn n_scores(&self) -> usize {
        if self.class_sizes.len() == 2 { 1 } else { self.class_sizes.len() }
    }

    /// Writes a row of `scores` for each row of `kernel`, which has a column for each support series.
    ///
    /// With more than two classes, a score is the class's votes, plus less than a third either way
    /// for its margins, as in scikit-learn.
    ///
    /// # Errors
    /// If the sizes do not agree.
    pub fn score(&self, kernel: &[f64], scores: &mut [f64]) -> Result<(), Error> {
        let n_rows = scores.len() / self.n_scores();
        if n_rows * self.n_scores() != scores.len()
            || n_rows.checked_mul(self.n_support) != Some(kernel.len())
        {
            return Err(Error::BadMachine);
        }
        let mut sums = memory::zeros(&[2, self.intercepts.len()])?;
        for (row, scores) in scores.chunks_exact_mut(self.n_scores()).enumerate() {
            self.sum_by_class(&kernel[row * self.n_support..][..self.n_support], &mut sums);
            match scores {
                [score] => *score = sums[0] + sums[1] + self.intercepts[0],
                _ => self.vote(&sums, scores),
            }
        }
        Ok(())
    }

    /// For each class, what its support series add to its margin against each other class.
    fn sum_by_class(&self, kernel: &[f64], sums: &mut [f64]) {
        let n_others = self.class_sizes.len() - 1;
        let mut support = kernel.iter().zip(self.coefficients.chunks_exact(n_others));
        sums.fill(0.0);
        for (sums, &size) in sums.chunks_exact_mut(n_others).zip(self.class_sizes) {
            for (value, coefficients) in support.by_ref().take(size) {
                for (sum, coefficient) in sums.iter_mut().zip(coefficients) {
                    *sum += value * coefficient;
                }
            }
        }
    }

    fn vote(&self, sums: &[f64], scores: &mut [f64]) {
        let n_classes = scores.len();
        let mut votes = vec![0_u32; n_classes];
        let pairs = (0..n_classes).flat_map(|a| (a + 1..n_classes).map(move |b| (a, b)));
        scores.fill(0.0);
        for ((a, b), intercept) in pairs.zip(self.intercepts) {
            let margin =
                sums[a * (n_classes - 1) + b - 1] + sums[b * (n_classes - 1) + a] + intercept;
            votes[if margin < 0.0 { b } else { a }] += 1;
            scores[a] += margin;
            scores[b] -= margin;
        }
        for (score, votes) in scores.iter_mut().zip(votes) {
            *score = f64::from(votes) + *score / (3.0 * (score.abs() + 1.0));
        }
    }
}
