//! Series in single precision, and how far a distance between them can be from the true one.
//!
//! Values are first centred and brought near 1, which changes all distances by one factor. Let `u`
//! be 2^-24. Rounding then moves a value `v` by at most `u |v|`. A candidate's value is at most the
//! query's plus their difference, so along a path of at most `n + m` cells the root of the total
//! moves by at most `u` of itself plus `2 u sqrt(n + m)` times the query's peak (Minkowski's
//! inequality). The arithmetic adds `u / 2` of the root for each term. What holds for every path
//! holds for the best one, and for lower bounds. [`Margin`] allows at least twice all that.

use tsrust_core::lanes::Float;
use tsrust_core::memory::{Bytes, ensure_fits};
use tsrust_core::reduce::peak;
use tsrust_core::signal::power_of_two_near;
use tsrust_core::{Collection, Job, Series};

use crate::Error;
use crate::batch::{Batch, Quad, cases_by_length};

const EPSILON: f64 = f32::EPSILON as f64;
/// Covers whatever underflows, in either precision.
const UNDERFLOW_ALLOWANCE: f64 = 1e-15;
/// With a query this much larger than the training data, totals could overflow.
const LARGEST_PEAK: f64 = 1e9;
/// With a relative error this large, which takes millions of time points, screening is no use.
const LARGEST_RELATIVE_ERROR: f64 = 0.1;
/// A case, a start, a length, padding to a quad, and a share of a batch, with room to grow.
const BYTES_PER_SLOT: f64 = 80.0;
/// Keeps the tasks that build the batches well above the cost of handing them out.
const BATCHES_PER_TASK: usize = 64;

/// The training series in single precision. A *slot* is a position in their order of length.
#[derive(Debug)]
pub(super) struct Store {
    /// The case in each slot.
    pub cases: Vec<usize>,
    /// Consecutive slots side by side, for the lower bounds.
    pub batches: Vec<Batch<f32>>,
    shortest: usize,
    pub longest: usize,
    /// Each series on its own, from which new batches are gathered.
    quads: Vec<Quad>,
    starts: Vec<usize>,
    lengths: Vec<usize>,
    factor: f64,
    centres: Vec<f64>,
}

impl Store {
    /// Converts a collection of at least one series.
    pub fn new(training: Collection<'_>, job: &Job<'_>) -> Result<Self, Error> {
        let (n_cases, n_channels) = (training.n_cases(), training.n_channels());
        let (shortest, longest) = training
            .lengths()
            .fold((usize::MAX, 0), |(least, most), length| (least.min(length), most.max(length)));
        // Each copy is half the size of the data, and padding adds at most one batch.
        let n_values = 2 * training.values().len() + f32::LANES * longest * n_channels;
        let size = Bytes(Bytes::of::<f32>(&[n_values]).0 + BYTES_PER_SLOT * n_cases as f64);
        ensure_fits(size, || format!("an index of {n_cases} series"))?;

        let cases = cases_by_length(training);
        let lengths: Vec<usize> =
            cases.iter().map(|&c| training.series(c).n_timepoints()).collect();
        let factor = power_of_two_near(peak(training.values())).recip();
        let centres = (0..n_channels).map(|c| typical_value(training, c) * factor).collect();
        let mut starts = vec![0];
        for length in &lengths {
            starts.push(starts[starts.len() - 1] + (length * n_channels).div_ceil(4));
        }
        let (quads, batches) = (Vec::new(), Vec::new());
        let mut store =
            Self { cases, batches, shortest, longest, quads, starts, lengths, factor, centres };
        store.quads = store.convert_all(training, job)?;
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
        let mut quads = vec![[f32::INFINITY; 4]; self.starts[self.cases.len()]];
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
        let mut batches = vec![Batch::default(); self.cases.len().div_ceil(f32::LANES)];
        let fill = |(): &mut (), (task, batches): (usize, &mut [Batch<f32>])| {
            for (index, batch) in (task * BATCHES_PER_TASK..).zip(batches) {
                job.checkpoint()?;
                self.gather((index * f32::LANES..self.cases.len()).take(f32::LANES), batch);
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
    pub fn gather(&self, slots: impl Iterator<Item = usize>, batch: &mut Batch<f32>) {
        let series = |slot: usize| {
            (&self.quads[self.starts[slot]..self.starts[slot + 1]], self.lengths[slot])
        };
        batch.refill_from_quads(self.centres.len(), slots.map(series));
    }

    /// Converts a query, channel after channel. The margin is `None` if it cannot be screened.
    pub fn convert_query(&self, query: Series<'_>, converted: &mut Vec<f32>) -> Option<Margin> {
        converted.clear();
        let mut peaks = 0.0;
        for (channel, values) in query.channels().enumerate() {
            converted.extend(values.iter().map(|&value| self.convert(value, channel)));
            let own = &converted[channel * values.len()..];
            peaks += f64::from(own.iter().fold(0.0, |peak, value| value.abs().max(peak)));
        }
        let n_cells = (query.n_timepoints() + self.longest) as f64;
        let n_channels = query.n_channels() as f64;
        let margin = Margin {
            relative: EPSILON * (n_cells + 4.0 * n_channels + 16.0),
            absolute: (2.0 * EPSILON * peaks + UNDERFLOW_ALLOWANCE * n_channels) * n_cells.sqrt(),
            factor: self.factor,
        };
        let is_usable = peaks < LARGEST_PEAK && margin.relative < LARGEST_RELATIVE_ERROR;
        is_usable.then_some(margin)
    }
}

/// A value that outliers do not move: the median of the middle points of a channel.
fn typical_value(training: Collection<'_>, channel: usize) -> f64 {
    let middle = |series: Series<'_>| series.channel(channel)[series.n_timepoints() / 2];
    let mut values: Vec<f64> = training.iter().map(middle).collect();
    *values.select_nth_unstable_by(training.n_cases() / 2, f64::total_cmp).1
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
        (f64::from(estimate) + self.absolute) / (1.0 - self.relative) / self.factor
    }

    /// The largest estimate, or bound, of a candidate that may truly be as near as this one.
    pub fn cutoff(self, estimate: f32) -> f32 {
        let ceiling = (f64::from(estimate) + self.absolute) / (1.0 - self.relative);
        (ceiling * (1.0 + self.relative) + self.absolute) as f32
    }
}
