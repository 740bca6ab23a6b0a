//! The features, one file to a family.
//!
//! Each takes the shared intermediates of at least two points, with the z-scores prepared, and
//! returns NaN where it is undefined. What it returns for a constant series is not used.

mod autocorrelation;
mod distribution;
mod embedding;
mod fluctuation;
mod outliers;
mod periodicity;
mod spectrum;
mod steps;
mod symbols;
mod transitions;

use fearless_simd::prelude::*;
use tsrust_core::{Error, kernel};

use crate::feature::Feature;
use crate::rows::Buffer;
use crate::shape::Shape;
use crate::shared::Shared;

/// The memory and tables that each family keeps for itself.
#[derive(Default)]
pub(crate) struct Workspaces {
    filters: transitions::Filters,
    fluctuation: fluctuation::Workspace,
    histogram: Buffer,
    outliers: outliers::Workspace,
    spectrum: spectrum::Workspace,
    splines: periodicity::SplineCache,
}

#[inline(always)]
pub(crate) fn compute<V: Shape>(
    shared: &mut Shared<'_, V>,
    own: &mut Workspaces,
    feature: Feature,
) -> Result<V, Error> {
    // Each arm is compiled apart, which keeps the build short and the stack frames small.
    macro_rules! on_z_scores {
        ($body:expr) => {{
            shared.prepare_z()?;
            let (undefined, varying) = (shared.splat(f64::NAN), shared.varying());
            if varying.any_true() {
                let values: Result<V, Error> = kernel!(shared.simd, $body);
                Ok(values?.when(varying, undefined))
            } else {
                Ok(undefined)
            }
        }};
    }
    match feature {
        Feature::Mode5 => on_z_scores!(Ok(distribution::mode::<V, 5>(shared))),
        Feature::Mode10 => on_z_scores!(Ok(distribution::mode::<V, 10>(shared))),
        Feature::OutlierTimingPos => {
            on_z_scores!(outliers::timing::<V, true>(shared, &mut own.outliers))
        }
        Feature::OutlierTimingNeg => {
            on_z_scores!(outliers::timing::<V, false>(shared, &mut own.outliers))
        }
        Feature::AcfTimescale => on_z_scores!(autocorrelation::timescale(shared)),
        Feature::AcfFirstMin => on_z_scores!(autocorrelation::first_minimum(shared)),
        Feature::LowFreqPower => {
            on_z_scores!(spectrum::low_frequency_power(shared, &mut own.spectrum))
        }
        Feature::MedianFreq => on_z_scores!(spectrum::median_frequency(shared, &mut own.spectrum)),
        Feature::ForecastError => on_z_scores!(Ok(steps::forecast_error(shared.z()))),
        Feature::WhitenTimescale => on_z_scores!(autocorrelation::whiten_timescale(shared)),
        Feature::HighFluctuation => on_z_scores!(Ok(steps::high_fluctuation(shared.z()))),
        Feature::StretchHigh => on_z_scores!(Ok(steps::stretch_high(shared.z()))),
        Feature::StretchDecreasing => on_z_scores!(Ok(steps::stretch_decreasing(shared.z()))),
        Feature::EntropyPairs => on_z_scores!(symbols::entropy_pairs(shared)),
        Feature::Ami2 => on_z_scores!(Ok(symbols::ami2(shared))),
        Feature::Trev => on_z_scores!(Ok(steps::trev(shared.z()))),
        Feature::AmiTimescale => on_z_scores!(autocorrelation::ami_timescale(shared)),
        Feature::TransitionVariance => {
            on_z_scores!(transitions::variance(shared, &mut own.filters))
        }
        Feature::Periodicity => on_z_scores!(periodicity::periodicity(shared, &mut own.splines)),
        Feature::EmbeddingDist => on_z_scores!(embedding::distance_fit(shared, &mut own.histogram)),
        Feature::RsRange => {
            on_z_scores!(fluctuation::scaling_break::<V, true>(shared, &mut own.fluctuation))
        }
        Feature::Dfa => {
            on_z_scores!(fluctuation::scaling_break::<V, false>(shared, &mut own.fluctuation))
        }
        Feature::Mean => Ok(shared.mean_and_deviation().0),
        Feature::Std => Ok(shared.mean_and_deviation().1),
    }
}
