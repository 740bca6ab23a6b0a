//! The features of every channel of a collection.
//!
//! Each thread takes a run of channels, and packs those of equal length into blocks.

use std::cell::Cell;
use std::ops::Range;

use tsrust_core::memory::{Bytes, ensure_fits};
use tsrust_core::{Collection, Job};

use crate::{Block, Error, Extractor, Feature, LANES, Lanes};

/// Longer series go one at a time, because a block of them falls out of the cache.
const LONGEST_IN_BLOCKS: usize = 16_384;
/// Fewer series of one length than this are faster one at a time (bench `all_features`).
const FEWEST_IN_BLOCK: usize = 3;
/// Tasks are short enough to end together, and long enough to find series of equal length.
const TASKS_PER_THREAD: usize = 32;
const POINTS_PER_TASK: Range<usize> = 2_048..262_144;
/// The most working memory that a series takes, in floats for each of its points.
const FLOATS_PER_POINT: usize = 32;

/// A choice of features, to be computed for many series.
///
/// ```
/// use tsrust_catch22::{Feature, Transform};
/// use tsrust_core::{CollectionBuf, Job};
///
/// let series = CollectionBuf::from_series(1, [[0.0, 1.0, 5.0, 4.0, 0.0], [2.0; 5]])?;
/// let transform = Transform { features: &[Feature::StretchHigh, Feature::Mean], mask_nans: true };
/// let mut table = [0.0; 4];
/// transform.write(series.view(), &mut table, &Job::new(1))?;
/// assert_eq!(table, [2.0, 2.0, 0.0, 2.0]);
/// # Ok::<(), tsrust_catch22::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Transform<'a> {
    /// The features, in the order of their columns.
    pub features: &'a [Feature],
    /// Whether [`Feature::mask`] replaces NaN.
    pub mask_nans: bool,
}

/// One channel of one case, and where its features go.
type Item<'a> = (&'a [f64], &'a mut [f64]);

impl Transform<'_> {
    /// Fills `table`, of shape `(n_cases, n_channels, n_features)`. Progress is counted in cases.
    ///
    /// # Errors
    /// If there are no features, `table` has the wrong size, a series is too long for the memory,
    /// or the job is cancelled.
    pub fn write(
        self,
        series: Collection<'_>,
        table: &mut [f64],
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let (n_channels, n_features) = (series.n_channels(), self.features.len());
        let expected = series.n_cases() * n_channels * n_features;
        if n_features == 0 {
            return Err(Error::NoFeatures);
        } else if table.len() != expected {
            return Err(Error::WrongTableSize { expected, found: table.len() });
        }
        let longest = series.lengths().max().unwrap_or(0);
        if longest > Extractor::LONGEST {
            return Err(Error::TooLong { n_timepoints: longest });
        }
        let at_once = job.n_threads().min(series.values().len() / longest.max(1));
        ensure_fits(Bytes::of::<f64>(&[at_once, longest, FLOATS_PER_POINT]), || {
            format!("the features of a series of {longest} points")
        })?;

        let mut rest = table;
        let tasks = plan(series, job.n_threads()).into_iter().map(|channels| {
            let part = rest.split_off_mut(..channels.len() * n_features);
            (channels, part.expect("the table has a row for every channel"))
        });
        job.for_each(tasks, Worker::take, |worker, (channels, part)| {
            let n_cases = channels.end / n_channels - channels.start / n_channels;
            let values = channels.map(|i| series.series(i / n_channels).channel(i % n_channels));
            let mut items: Vec<Item<'_>> = values.zip(part.chunks_exact_mut(n_features)).collect();
            items.sort_by_key(|(values, _)| values.len());
            for equal in items.chunk_by_mut(|a, b| a.0.len() == b.0.len()) {
                equal
                    .chunks_mut(LANES)
                    .try_for_each(|items| self.write_equal(items, worker, job))?;
            }
            job.advance(n_cases);
            Ok(())
        })
    }

    /// Does up to [`LANES`] series of one length.
    fn write_equal(
        self,
        items: &mut [Item<'_>],
        worker: &mut Worker,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let length = items[0].0.len();
        worker.longest = worker.longest.max(length);
        let Kit { extractor, rows } = &mut worker.kit;
        if items.len() < FEWEST_IN_BLOCK || length > LONGEST_IN_BLOCKS {
            let mut alone = items.chunks_mut(1);
            return alone
                .try_for_each(|item| self.write_block(extractor.load_one(item[0].0), item, job));
        }
        let columns: [&[f64]; LANES] =
            std::array::from_fn(|lane| &items[lane % items.len()].0[..length]);
        rows.clear();
        rows.extend((0..length).map(|t| columns.map(|column| column[t])));
        self.write_block(extractor.load(rows, items.len()), items, job)
    }

    fn write_block(
        self,
        mut block: Block<'_>,
        items: &mut [Item<'_>],
        job: &Job<'_>,
    ) -> Result<(), Error> {
        for (column, &feature) in self.features.iter().enumerate() {
            if items[0].0.len() > LONGEST_IN_BLOCKS {
                job.checkpoint()?;
            }
            let values =
                if self.mask_nans { block.feature(feature) } else { block.unmasked(feature) };
            for ((_, row), value) in items.iter_mut().zip(values) {
                row[column] = value;
            }
        }
        Ok(())
    }
}

/// Cuts the channels of all cases, counted in order, into runs of about equal work.
fn plan(series: Collection<'_>, n_threads: usize) -> Vec<Range<usize>> {
    let share =
        series.values().len() / if n_threads > 1 { n_threads * TASKS_PER_THREAD } else { 1 };
    let target = share.clamp(POINTS_PER_TASK.start, POINTS_PER_TASK.end);
    let lengths =
        series.lengths().flat_map(|length| std::iter::repeat_n(length, series.n_channels()));
    let (mut tasks, mut task, mut points) = (Vec::new(), 0..0, 0);
    let mut previous = 0;
    for length in lengths {
        let shares_block =
            length == previous && length <= LONGEST_IN_BLOCKS && task.len() % LANES != 0;
        if points >= target && !shares_block {
            tasks.push(task.clone());
            (task.start, points) = (task.end, 0);
        }
        (task.end, points, previous) = (task.end + 1, points + length, length);
    }
    tasks.push(task);
    tasks
}

/// What a thread works with.
#[derive(Default)]
struct Kit {
    extractor: Extractor,
    rows: Vec<Lanes>,
}

thread_local! {
    /// Kept between calls: for one short series, tables and plans cost more than the features.
    static IDLE: Cell<Option<Kit>> = const { Cell::new(None) };
}

/// This thread's kit, which it keeps afterwards unless long series have made it large.
struct Worker {
    kit: Kit,
    longest: usize,
}

impl Worker {
    fn take() -> Self {
        Self { kit: IDLE.take().unwrap_or_default(), longest: 0 }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if self.longest <= LONGEST_IN_BLOCKS {
            IDLE.set(Some(std::mem::take(&mut self.kit)));
        }
    }
}
