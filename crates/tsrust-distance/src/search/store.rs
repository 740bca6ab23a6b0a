//! Series in single precision, and how far a distance between them can be from the true one.
//!
//! Values are first centred and brought near 1, which changes all distances by one factor. Let `u`
//! be 2^-24. Rounding then moves a value `v` by at most `u |v|`. A candidate's value is at most the
//! query's plus their difference, so along a path of at most `n + m` cells the root of the total
//! moves by at most `u` of itself plus `2 u sqrt(n + m)` times the query's peak (Minkowski's
//! inequality). The arithmetic adds `u / 2` of the root for each term. What holds for every path
//! holds for the best one, and for lower bounds.
//!
//! Where a total adds up distances, not squares, a cell reads at most four points. It moves by at
//! most `4 u` times the largest of them, and the arithmetic adds `2 u` of the total.
//!
//! [`Margin`] allows at least twice all that.

use tsrust_core::lanes::Float;
use tsrust_core::reduce::peak;
use tsrust_core::signal::power_of_two_near;
use tsrust_core::{Collection, Job, Series, memory};

use crate::batch::{Batch, Quad, cases_by_length};
use crate::metric::Total;
use crate::{Error, Metric};

const EPSILON: f64 = f32::EPSILON as f64;
/// Covers whatever underflows, in either precision.
const UNDERFLOW_ALLOWANCE: f64 = 1e-15;
/// With a query this much larger than the training data, totals could overflow.
const LARGEST_PEAK: f64 = 1e9;
/// With a relative error this large, which takes millions of time points, screening is no use.
const LARGEST_RELATIVE_ERROR: f64 = 0.1;
/// A larger estimate may have overflowed, as with a huge penalty. It tells only that much.
pub(super) const LARGEST_ESTIMATE: f32 = 1e18;
/// Keeps the tasks that build the batches well above the cost of handing them out.
const BATCHES_PER_TASK: usize = 64;

/// The training series in single precision. A *slot* is a position in their order of length.
#[derive(Debug)]
pub(super) struct Store {
    /// The case in each slot.
    pub cases: Vec<usize>,
    /// Consecutive slots side by side, for the lower bounds.
    pub batches: Vec<Batch<f32>>,
    pub shortest: usize,
    pub longest: usize,
    /// Each series on its own, from which new batches are gathered.
    quads: Vec<Quad>,
    starts: Vec<usize>,
    lengths: Vec<usize>,
    factor: f64,
    centres: Vec<f64>,
    /// The largest magnitude after conversion.
    peak: f32,
}

impl Store {
    /// Converts a collection of at least one series.
    pub fn new(training: Collection<'_>, job: &Job<'_>) -> Result<Self, Error> {
        let (n_cases, n_channels) = (training.n_cases(), training.n_channels());
        let (shortest, longest) = training
            .lengths()
            .fold((usize::MAX, 0), |(least, most), length| (least.min(length), most.max(length)));
        let cases = cases_by_length(training)?;
        let lengths = memory::collect(cases.iter().map(|&c| training.series(c).n_timepoints()))?;
        let factor = power_of_two_near(peak(training.values())).recip();
        let centre = |channel| typical_value(training, channel).map(|value| value * factor);
        let centres = (0..n_channels).map(centre).collect::<Result<_, _>>()?;
        let mut starts = memory::zeros::<usize>(&[n_cases + 1])?;
        for (slot, length) in lengths.iter().enumerate() {
            starts[slot + 1] = starts[slot] + (length * n_channels).div_ceil(4);
        }
        let (quads, batches, peak) = Default::default();
        let mut store = Self {
            cases,
            batches,
            shortest,
            longest,
            quads,
            starts,
            lengths,
            factor,
            centres,
            peak,
        };
        store.quads = store.convert_all(training, job)?;
        let values = store.quads.as_flattened().iter();
        store.peak = largest(values.map(|&value| if value == f32::INFINITY { 0.0 } else { value }));
        store.batches = store.batch_all(job)?;
        Ok(store)
    }

    /// Checks the shape of `training`. Its values would take too long.
    pub fn check_is_copy_of(&self, training: Collection<'_>) -> Result<(), Error> {
        let shape = (training.n_cases(), training.n_channels());
        (shape == (self.cases.len(), self.centres.len())).then_some(()).ok_or(Error::NotIndexed)
    }

    /// Whether every series is as long as `query`.
    pub fn has_one_length(&self, query: Series<'_>) -> bool {
        (self.shortest, self.longest) == (query.n_timepoints(), query.n_timepoints())
    }

    fn convert_all(&self, training: Collection<'_>, job: &Job<'_>) -> Result<Vec<Quad>, Error> {
        let mut quads = memory::filled([f32::INFINITY; 4], &[self.starts[self.cases.len()]])?;
        for (slot, &case) in self.cases.iter().enumerate() {
            if slot % f32::LANES == 0 {
                job.checkpoint()?;
            }
            let row = quads[self.starts[slot]..].as_flattened_mut();
            for (channel, values) in training.series(case).channels().enumerate() {
                for (point, &value) in row.chunks_exact_mut(self.centres.len()).zip(values) {
                    point[channel] = self.convert(value, channel);
                }
            }
        }
        Ok(quads)
    }

    fn batch_all(&self, job: &Job<'_>) -> Result<Vec<Batch<f32>>, Error> {
        let mut batches =
            memory::filled(Batch::default(), &[self.cases.len().div_ceil(f32::LANES)])?;
        let fill = |(): &mut (), (task, batches): (usize, &mut [Batch<f32>])| {
            for (index, batch) in (task * BATCHES_PER_TASK..).zip(batches) {
                job.checkpoint()?;
                self.gather((index * f32::LANES..self.cases.len()).take(f32::LANES), batch)?;
            }
            Ok::<_, Error>(())
        };
        job.for_each(batches.chunks_mut(BATCHES_PER_TASK).enumerate(), || (), fill)?;
        Ok(batches)
    }

    #[inline]
    fn convert(&self, value: f64, channel: usize) -> f32 {
        (value * self.factor - self.centres[channel]) as f32
    }

    /// Fills `batch` with 1 to 16 slots.
    pub fn gather(
        &self,
        slots: impl Iterator<Item = usize>,
        batch: &mut Batch<f32>,
    ) -> Result<(), Error> {
        let series = |slot: usize| {
            (&self.quads[self.starts[slot]..self.starts[slot + 1]], self.lengths[slot])
        };
        Ok(batch.refill_from_quads(self.centres.len(), slots.map(series))?)
    }

    /// The metric that gives the converted series their distances.
    pub fn convert_metric(&self, metric: &Metric) -> Metric {
        metric.scaled(self.factor).centred(&self.centres)
    }

    /// Converts a query, channel after channel. The margin is `None` if it cannot be screened.
    pub fn convert_query(
        &self,
        query: Series<'_>,
        kind: Total,
        converted: &mut Vec<f32>,
    ) -> Result<Option<Margin>, Error> {
        converted.clear();
        memory::reserve(converted, query.values().len())?;
        let mut peaks = 0.0;
        for (channel, values) in query.channels().enumerate() {
            converted.extend(values.iter().map(|&value| self.convert(value, channel)));
            peaks += f64::from(largest(converted[channel * values.len()..].iter().copied()));
        }
        let n_cells = (query.n_timepoints() + self.longest) as f64;
        let n_channels = query.n_channels() as f64;
        let (relative, underflow) =
            (EPSILON * (n_cells + 4.0 * n_channels + 16.0), UNDERFLOW_ALLOWANCE * n_channels);
        let (relative, absolute) = match kind {
            Total::Squares => (relative, (2.0 * EPSILON * peaks + underflow) * n_cells.sqrt()),
            Total::Lengths => {
                let point = peaks.max(f64::from(self.peak) * n_channels.sqrt());
                (2.0 * relative, (4.0 * EPSILON * point + underflow) * n_cells)
            }
            Total::Count => return Ok(None),
        };
        let is_usable = peaks < LARGEST_PEAK && relative < LARGEST_RELATIVE_ERROR;
        Ok(is_usable.then_some(Margin { relative, absolute, factor: self.factor }))
    }
}

/// The largest magnitude, or NaN if there is one. Bits order as magnitudes do, and vectorise.
#[inline]
fn largest(values: impl Iterator<Item = f32>) -> f32 {
    f32::from_bits(values.fold(0, |peak, value| value.abs().to_bits().max(peak)))
}

/// A value that outliers do not move: the median of the middle points of a channel.
fn typical_value(training: Collection<'_>, channel: usize) -> Result<f64, Error> {
    let middle = |series: Series<'_>| series.channel(channel)[series.n_timepoints() / 2];
    let mut values = memory::collect(training.iter().map(middle))?;
    Ok(*values.select_nth_unstable_by(training.n_cases() / 2, f64::total_cmp).1)
}

/// How far an *estimate*, a distance in single precision from one query, can be from the truth.
#[derive(Debug, Clone, Copy)]
pub(super) struct Margin {
    relative: f64,
    absolute: f64,
    factor: f64,
}

impl Margin {
    /// The most that the true distance can be, in the units of the data.
    pub fn ceiling(self, estimate: f32) -> f64 {
        self.converted_ceiling(estimate) / self.factor
    }

    /// The largest estimate, or bound, of a candidate that may truly be as near as this one.
    pub fn cutoff(self, estimate: f32) -> f32 {
        (self.converted_ceiling(estimate) * (1.0 + self.relative) + self.absolute) as f32
    }

    fn converted_ceiling(self, estimate: f32) -> f64 {
        let ceiling = (f64::from(estimate) + self.absolute) / (1.0 - self.relative);
        if estimate < LARGEST_ESTIMATE { ceiling } else { f64::INFINITY }
    }
}
