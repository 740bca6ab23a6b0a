//! The features' names, order and masks.

use std::f64::consts::SQRT_2;
use std::str::FromStr;

use crate::Error;

macro_rules! features {
    ($($(#[$doc:meta])* $variant:ident: $short:literal, $long:literal;)*) => {
        /// One feature, as version 1.1 of the catch22 library defines it.
        ///
        /// All but [`Mean`](Self::Mean) and [`Std`](Self::Std) are computed on the z-scored series.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Feature {
            $($(#[$doc])* $variant,)*
        }

        impl Feature {
            /// The 22 features in their usual order, then the mean and the standard deviation.
            /// `feature as usize` is a feature's position here.
            pub const CATCH24: [Self; 24] = [$(Self::$variant),*];

            /// The short name, such as `mode_5`.
            pub const fn short_name(self) -> &'static str {
                [$($short),*][self as usize]
            }

            /// The name in hctsa, such as `DN_HistogramMode_5`.
            pub const fn long_name(self) -> &'static str {
                [$($long),*][self as usize]
            }
        }
    };
}

features! {
    /// The mode of a histogram with 5 bins.
    Mode5: "mode_5", "DN_HistogramMode_5";
    /// The mode of a histogram with 10 bins.
    Mode10: "mode_10", "DN_HistogramMode_10";
    /// Where the high values lie, from -1 (the start) to 1 (the end).
    OutlierTimingPos: "outlier_timing_pos", "DN_OutlierInclude_p_001_mdrmd";
    /// Where the low values lie.
    OutlierTimingNeg: "outlier_timing_neg", "DN_OutlierInclude_n_001_mdrmd";
    /// The lag at which the autocorrelation falls through 1/e.
    AcfTimescale: "acf_timescale", "CO_FirstCrossing_acf_1e_pointOfCrossing";
    /// The lag of the autocorrelation's first minimum.
    AcfFirstMin: "acf_first_min", "CO_FirstMin_ac";
    /// The power in the lowest fifth of the frequencies.
    LowFreqPower: "low_freq_power", "SP_Summaries_fft_area_5_1";
    /// The frequency that halves the power.
    MedianFreq: "median_freq", "SP_Summaries_fft_wq_50";
    /// The error of forecasting each point by the mean of the three before it.
    ForecastError: "forecast_error", "FC_LocalSimple_mean3_stde";
    /// How much differencing shortens the autocorrelation's first zero crossing.
    WhitenTimescale: "whiten_timescale", "FC_LocalSimple_mean1_taurat";
    /// The share of steps larger than 0.04 standard deviations.
    HighFluctuation: "high_fluctuation", "MD_pNN_pnn40";
    /// The longest run above the mean.
    StretchHigh: "stretch_high", "SB_BinaryStats_mean_longstretch1";
    /// The longest run of steps that do not rise.
    StretchDecreasing: "stretch_decreasing", "SB_BinaryStats_diff_longstretch0";
    /// The entropy of successive pairs of terciles.
    EntropyPairs: "entropy_pairs", "SB_MotifThree_quantile_hh";
    /// The mutual information at lag 2, over 5 bins.
    Ami2: "ami2", "CO_HistogramAMI_even_5bin_ami2";
    /// Time reversal asymmetry: the mean cubed step.
    Trev: "trev", "CO_trev_1_num";
    /// The lag of the first minimum of the Gaussian mutual information.
    AmiTimescale: "ami_timescale", "IN_AutoMutualInfoStats_40_gaussian_fmmi";
    /// How uneven the transitions between terciles are, at the series' own timescale.
    TransitionVariance: "transition_variance", "SB_TransitionMatrix_quantile_3_ac_sumdiagcov";
    /// The lag of the first clear peak of the detrended autocovariance.
    Periodicity: "periodicity", "PD_PeriodicityWang_th0_01";
    /// How far the steps in a delay embedding are from an exponential distribution.
    EmbeddingDist: "embedding_dist", "CO_Embed2_Dist_tau_d_expfit_meandiff";
    /// Where the scaling of the rescaled range changes, as a share of the scales.
    RsRange: "rs_range", "SC_FluctAnal_2_rsrangefit_50_1_logi_prop_r1";
    /// Where the scaling of the detrended fluctuation changes, as a share of the scales.
    Dfa: "dfa", "SC_FluctAnal_2_dfa_50_1_2_logi_prop_r1";
    /// The mean.
    Mean: "mean", "DN_mean";
    /// The standard deviation, with divisor n - 1.
    Std: "std", "DN_Spread_std";
}

impl Feature {
    /// The 22 features in their usual order.
    pub const CATCH22: [Self; 22] = *Self::CATCH24.first_chunk().unwrap();

    /// What stands in for the feature where a series is too short or too flat to have it.
    /// The mean and the standard deviation have no mask, and give NaN.
    pub fn mask(self, n_timepoints: usize) -> f64 {
        let n = n_timepoints as f64;
        match self {
            Self::AcfTimescale => n - 1.0,
            Self::AcfFirstMin => n,
            Self::LowFreqPower | Self::RsRange | Self::Dfa => 1.0,
            Self::AmiTimescale => n_timepoints.div_ceil(2).min(40) as f64,
            Self::TransitionVariance => 1.0 / 9.0,
            Self::EmbeddingDist if n_timepoints <= 2 => 1000.0 / SQRT_2,
            Self::EmbeddingDist => 1000.0 / SQRT_2 + (n - 2.0) / (2.0 * (n - 1.0) / n).sqrt(),
            Self::Mean | Self::Std => f64::NAN,
            _ => 0.0,
        }
    }
}

impl FromStr for Feature {
    type Err = Error;

    /// Reads a short or a long name.
    fn from_str(name: &str) -> Result<Self, Error> {
        let named = |feature: &Self| [feature.short_name(), feature.long_name()].contains(&name);
        let found = Self::CATCH24.into_iter().find(named);
        found.ok_or_else(|| Error::UnknownFeature {
            name: name.to_owned(),
            short_names: Self::CATCH24.map(Self::short_name).join(", "),
        })
    }
}
