//! The ways in which a distance, a kernel or a search can be refused.

/// Bad input, or a job that could not finish.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages document the fields")]
pub enum Error {
    #[error("{0}")]
    Core(#[from] tsrust_core::Error),
    #[error("a {n_rows} x {n_columns} matrix cannot be written to {found} values")]
    BadMatrixSize { n_rows: usize, n_columns: usize, found: usize },
    #[error("sigma must be a finite number above 0, not {sigma}")]
    BadSigma { sigma: f64 },
    #[error(
        "the series are on so much larger a scale than sigma = {sigma:e} that the kernel is out of \
         the range of float64; rescale the data or raise sigma"
    )]
    SigmaOutOfScale { sigma: f64 },
    #[error("the kernel is exp({log:.1}), which is too large for float64; use log=True")]
    KernelOverflow { log: f64 },
    #[error("the self-kernels belong to other series")]
    ForeignSelfKernels,
    #[error("the arrays of the support vector machine do not fit together")]
    BadMachine,
    #[error("window must be a fraction from 0 to 1, not {window}")]
    BadWindow { window: f64 },
    #[error(
        "a distance between series with values on the scale of {largest:.0e} is out of the range \
         of float64; rescale the data"
    )]
    OutOfScale { largest: f64 },
    #[error("there is no metric {name:?} with the parameters {parameters:?}")]
    BadMetric { name: String, parameters: Vec<f64> },
    #[error(
        "with g = {g}, the weights of series of {longest} points are too small for float64; g must \
         suit the length, and be at most {most}"
    )]
    WeightsUnderflow { g: f64, longest: usize, most: f64 },
    #[error("g_arr must have a value for each of the {n_channels} channels, but has {found}")]
    GapValueCount { found: usize, n_channels: usize },
    #[error("each channel is aligned alone, so there is no one path; pass one channel at a time")]
    NoSinglePath,
    #[error(
        "a match must be as long as the query, but the query has {query} time points and the \
         series has {series}"
    )]
    QueryTooLong { query: usize, series: usize },
    #[error("a metric that drops points has no average")]
    NoAverage,
    #[error("each group needs a start and a run of the series, and each series a weight")]
    BadGroups,
    #[error("k must be from 1 to the number of candidates, {n_candidates}, not {k}")]
    BadNeighborCount { k: usize, n_candidates: usize },
    #[error("there are {n_labels} labels for {n_cases} cases")]
    LabelCount { n_labels: usize, n_cases: usize },
    #[error("these series are not the ones that were indexed")]
    NotIndexed,
}

impl Error {
    /// Checks that series with `found` channels can be compared with series with `expected`.
    pub(crate) fn check_channels(expected: usize, found: usize) -> Result<(), Self> {
        if expected == found {
            Ok(())
        } else {
            Err(tsrust_core::Error::ChannelMismatch { expected, found }.into())
        }
    }
}
