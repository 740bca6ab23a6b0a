//! What a tree learns to predict.

use tsrust_core::memory;
use tsrust_core::reduce::peak;
use tsrust_core::signal::power_of_two_near;

use crate::error::{Error, check_count, check_match};

/// Weights further than this below the largest count as zero, so that products of two stay normal.
const LEAST_WEIGHT: f64 = 1e-150;

#[derive(Debug, Clone)]
pub(super) enum Kind {
    Classes {
        labels: Vec<u32>,
        n_classes: usize,
    },
    /// `values` are in multiples of `unit`, which keeps their squares in range.
    Values {
        values: Vec<f64>,
        unit: f64,
    },
}

/// The class or the target value of each training case, and its weight.
#[derive(Debug, Clone)]
pub struct Targets {
    pub(super) kind: Kind,
    pub(super) weights: Vec<f64>,
    /// Whether all weights that are not zero are the same.
    pub(super) is_even: bool,
    pub(super) least_leaf_share: f64,
    /// What the cases weigh in that share, if not `weights`.
    pub(super) leaf_weights: Option<Vec<f64>>,
    cases_with_weight: Vec<u32>,
}

impl Targets {
    /// Class labels, from 0 up to `n_classes`.
    ///
    /// # Errors
    /// If there is no case, or a label is out of range.
    pub fn classes(labels: Vec<u32>, n_classes: usize) -> Result<Self, Error> {
        check_count("classes", n_classes)?;
        match labels.iter().position(|&label| label as usize >= n_classes) {
            Some(case) => Err(Error::BadTarget { case }),
            None => Self::unweighted(labels.len(), Kind::Classes { labels, n_classes }),
        }
    }

    /// Regression targets.
    ///
    /// # Errors
    /// If there is no case, or a target is NaN or infinite.
    pub fn values(mut values: Vec<f64>) -> Result<Self, Error> {
        if let Some(case) = values.iter().position(|value| !value.is_finite()) {
            return Err(Error::BadTarget { case });
        }
        let unit = bring_near_one(&mut values);
        Self::unweighted(values.len(), Kind::Values { values, unit })
    }

    /// Gives each case a weight. A weight of 2 counts as two copies, and one of 0 as none.
    ///
    /// # Errors
    /// If there is not one for each case, one is negative or not finite, or all are zero.
    pub fn weighted(self, mut weights: Vec<f64>) -> Result<Self, Error> {
        check_match("weights", self.n_cases(), weights.len())?;
        let are_valid = weights.iter().all(|weight| (0.0..f64::INFINITY).contains(weight));
        bring_near_one(&mut weights);
        let mut cases_with_weight = memory::collect(0..weights.len() as u32)?;
        cases_with_weight.retain(|&case| weights[case as usize] > LEAST_WEIGHT);
        let &first = cases_with_weight.first().filter(|_| are_valid).ok_or(Error::BadWeights)?;
        let is_even =
            cases_with_weight.iter().all(|&case| weights[case as usize] == weights[first as usize]);
        Ok(Self { weights, is_even, cases_with_weight, ..self })
    }

    /// Allows only splits that leave this share of the total weight on both sides, or of the total
    /// of `leaf_weights` if they are given. The branch for NaN is exempt.
    ///
    /// # Errors
    /// If the share is not from 0 to 0.5, or there is not one leaf weight for each case.
    pub fn with_least_leaf_share(
        self,
        share: f64,
        mut leaf_weights: Option<Vec<f64>>,
    ) -> Result<Self, Error> {
        if let Some(weights) = &mut leaf_weights {
            check_match("weights", self.n_cases(), weights.len())?;
            bring_near_one(weights);
        }
        match (0.0..=0.5).contains(&share) {
            true => Ok(Self { least_leaf_share: share, leaf_weights, ..self }),
            false => Err(Error::BadLeafShare { share }),
        }
    }

    /// The number of cases.
    pub fn n_cases(&self) -> usize {
        self.weights.len()
    }

    /// The number of classes, or 1 in regression.
    pub fn n_outputs(&self) -> usize {
        match self.kind {
            Kind::Classes { n_classes, .. } => n_classes,
            Kind::Values { .. } => 1,
        }
    }

    /// The cases whose weight is not zero.
    pub(crate) fn cases_with_weight(&self) -> &[u32] {
        &self.cases_with_weight
    }

    fn unweighted(n_cases: usize, kind: Kind) -> Result<Self, Error> {
        check_count("cases", n_cases)?;
        let cases_with_weight = memory::collect(0..n_cases as u32)?;
        Ok(Self {
            kind,
            weights: memory::filled(1.0, &[n_cases])?,
            is_even: true,
            least_leaf_share: 0.0,
            leaf_weights: None,
            cases_with_weight,
        })
    }
}

/// Divides `values` by a power of two near the largest of them, and returns it.
fn bring_near_one(values: &mut [f64]) -> f64 {
    let unit = power_of_two_near(peak(values));
    values.iter_mut().for_each(|value| *value /= unit);
    unit
}
