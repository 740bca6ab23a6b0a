//! A fitted transform, and the features of many series.

use std::str::FromStr;

use tsrust_core::{Collection, Job, Pace, Rng, Series, dispatch, memory};

use crate::bank::{Bank, MAX_CHANNELS, N_KERNELS};
use crate::error::{Error, check_size};
use crate::kernels::Kernels;
use crate::signal::{N_TAPS, Signal, View};
use crate::tile::{Instant, N_VECTORS, Tile};
use crate::units::Unit;
use crate::{biases, hydra, minirocket, multirocket};

/// Enough work to be worth handing to a thread, even for short series.
pub(crate) const CASES_PER_TASK: usize = 4;

/// Which kernels are drawn, and how their outputs are pooled.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// The share of outputs above each bias.
    MiniRocket,
    /// Four poolings for each bias, of the series and of its differences.
    MultiRocket,
    /// How often each kernel of a group wins, on the series and on its differences.
    Hydra,
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "minirocket" => Ok(Self::MiniRocket),
            "multirocket" => Ok(Self::MultiRocket),
            "hydra" => Ok(Self::Hydra),
            _ => Err(Error::UnknownMethod { name: name.to_owned() }),
        }
    }
}

/// Turns a series of any length into a row of features.
#[derive(Debug, Clone)]
pub struct Transform {
    method: Method,
    units: Vec<Unit>,
    stages: Vec<Stage>,
}

/// The kernels of one view, ready to run.
#[derive(Debug, Clone)]
struct Stage {
    kernels: Kernels,
    banks: Vec<Bank>,
    n_features: usize,
}

#[derive(Default)]
pub(crate) struct Scratch {
    signal: Signal,
    pace: Pace,
    tile: Tile,
    counts: Vec<Instant>,
    tallies: Vec<[multirocket::Tally; N_VECTORS]>,
    hydra: hydra::Scratch,
}

impl Transform {
    /// Draws kernels that suit the training series.
    ///
    /// `n_kernels` is the number of biases for each view, rounded down to a multiple of 84; or, for
    /// Hydra, the size of a group. Only Hydra reads `n_groups`, which its two views share.
    ///
    /// # Errors
    /// If there is no case, memory runs out, or the job is cancelled.
    pub fn fit(
        method: Method,
        n_kernels: usize,
        n_groups: usize,
        series: Collection<'_>,
        seed: u64,
        job: &Job<'_>,
    ) -> Result<Self, Error> {
        let length = typical_length(series)?;
        let units = Unit::of_channels(series, job)?;
        let n_views = match method {
            Method::MiniRocket => 1,
            Method::MultiRocket => 2,
            Method::Hydra => n_groups.min(2),
        };
        let rng = &mut Rng::new(seed, method as u64);
        let views = View::ALL[..n_views].iter().map(|&view| match method {
            Method::Hydra => {
                hydra::fit([n_groups / n_views, n_kernels], series.n_channels(), length, rng)
            }
            _ => biases::fit(n_kernels, series, &units, (view, length), rng, job),
        });
        let kernels = views.collect::<Result<_, _>>()?;
        Self::new(method, units, kernels)
    }

    /// Rebuilds a transform from its [`units`](Self::units) and [`kernels`](Self::kernels).
    ///
    /// # Errors
    /// [`Error::InconsistentKernels`], or if memory runs out.
    pub fn new(method: Method, units: Vec<Unit>, kernels: Vec<Kernels>) -> Result<Self, Error> {
        if !(1..=View::ALL.len()).contains(&kernels.len()) {
            return Err(Error::InconsistentKernels);
        }
        let stages = kernels.into_iter().map(|kernels| Stage::new(method, kernels, units.len()));
        Ok(Self { method, stages: stages.collect::<Result<_, _>>()?, units })
    }

    /// The method.
    pub fn method(&self) -> Method {
        self.method
    }

    /// How each channel is measured.
    pub fn units(&self) -> &[Unit] {
        &self.units
    }

    /// The kernels for the series, then those for its differences.
    pub fn kernels(&self) -> impl Iterator<Item = &Kernels> {
        self.stages.iter().map(|stage| &stage.kernels)
    }

    /// The length of a row.
    pub fn n_features(&self) -> usize {
        self.stages.iter().map(|stage| stage.n_features).sum()
    }

    /// Writes the features at the start of `row`, and returns the rest of it.
    fn write<'a>(
        &self,
        series: Series<'_>,
        mut row: &'a mut [f32],
        scratch: &mut Scratch,
        job: &Job<'_>,
    ) -> Result<&'a mut [f32], Error> {
        if series.n_channels() != self.units.len() {
            let (expected, found) = (self.units.len(), series.n_channels());
            return Err(tsrust_core::Error::ChannelMismatch { expected, found }.into());
        }
        let Scratch { signal, pace, tile, counts, tallies, hydra } = scratch;
        for (Stage { kernels, banks, n_features }, view) in self.stages.iter().zip(View::ALL) {
            let own;
            (own, row) = row.split_at_mut(*n_features);
            let (channels, widest) = (0..self.units.len(), kernels.widest_dilation());
            dispatch!(_ => signal.load(series, channels, &self.units, view, widest))?;
            match self.method {
                Method::MiniRocket => banks.iter().try_for_each(|bank| {
                    dispatch!(simd => minirocket::pool(simd, bank, signal, own, (tile, counts), (pace, job)))
                }),
                Method::MultiRocket => banks.iter().try_for_each(|bank| {
                    dispatch!(simd => multirocket::pool(simd, bank, signal, own, (tile, tallies), (pace, job)))
                }),
                Method::Hydra => {
                    dispatch!(simd => hydra::pool(simd, kernels, signal, own, hydra, (pace, job)))
                }
            }?;
        }
        Ok(row)
    }
}

impl Stage {
    fn new(method: Method, kernels: Kernels, n_channels: usize) -> Result<Self, Error> {
        if method == Method::Hydra {
            let n_features = 2 * kernels.check(n_channels, N_TAPS)?;
            return Ok(Self { kernels, banks: Vec::new(), n_features });
        }
        let n_biases = kernels.check(n_channels, 1)?;
        if kernels.n_groups() != N_KERNELS
            || kernels.channel_counts.iter().any(|&n| n > MAX_CHANNELS)
        {
            return Err(Error::InconsistentKernels);
        }
        let n_poolings = if method == Method::MultiRocket { multirocket::N_POOLINGS } else { 1 };
        Ok(Self { banks: Bank::all_of(&kernels)?, kernels, n_features: n_biases * n_poolings })
    }
}

/// The length that the widest kernels span: one that only a tenth of the series exceed, so that the
/// longer ones are seen whole and an outlier spoils nothing.
fn typical_length(series: Collection<'_>) -> Result<usize, Error> {
    let mut lengths = memory::collect(series.lengths())?;
    let last = lengths.len().checked_sub(1).ok_or(Error::NoCases)?;
    Ok(*lengths.select_nth_unstable(last - last / 10).1)
}

/// The length of a row that holds the features of all `transforms`.
pub(crate) fn n_columns(transforms: &[&Transform]) -> Result<usize, Error> {
    let widths = transforms.iter().map(|transform| transform.n_features());
    widths.reduce(|a, b| a + b).ok_or(Error::InconsistentKernels)
}

pub(crate) fn write_row(
    transforms: &[&Transform],
    series: Series<'_>,
    row: &mut [f32],
    scratch: &mut Scratch,
    job: &Job<'_>,
) -> Result<(), Error> {
    transforms
        .iter()
        .try_fold(row, |rest, transform| transform.write(series, rest, scratch, job))?;
    job.advance(1);
    Ok(())
}

/// Fills `table` with a row for each case: the features of the transforms, side by side.
/// Progress is counted in cases.
///
/// # Errors
/// If the table has another size, the channels differ, memory runs out, or the job is cancelled.
pub fn write_features(
    transforms: &[&Transform],
    series: Collection<'_>,
    table: &mut [f32],
    job: &Job<'_>,
) -> Result<(), Error> {
    let width = n_columns(transforms)?;
    check_size(table.len(), [series.n_cases(), width])?;
    let tasks = table.chunks_mut(CASES_PER_TASK * width).enumerate();
    job.for_each(tasks, Scratch::default, |scratch, (task, rows)| {
        (rows.chunks_exact_mut(width).zip(task * CASES_PER_TASK..)).try_for_each(|(row, case)| {
            write_row(transforms, series.series(case), row, scratch, job)
        })
    })
}
