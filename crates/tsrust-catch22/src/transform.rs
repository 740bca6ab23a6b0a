//! The features of every channel of a collection.
//!
//! Channels are put in order of length, so that those of equal length can share a block.

use std::cell::Cell;
use std::cmp::Reverse;
use std::ops::Range;

use tsrust_core::memory::{Bytes, ensure_fits};
use tsrust_core::{Collection, Job, Series, dispatch};

use crate::rows::Buffer;
use crate::{Block, Error, Extractor, Feature, LANES};

/// Longer series go one at a time, because a block of them falls out of the cache.
const LONGEST_IN_BLOCKS: usize = 16_384;
/// Fewer series of one length than this are faster one at a time (bench `all_features`).
const FEWEST_IN_BLOCK: usize = 3;
/// Tasks are short enough to end together and to be interrupted, and long enough to hand over.
const TASKS_PER_THREAD: usize = 32;
const POINTS_PER_TASK: Range<usize> = 2_048..65_536;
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
        let working = Bytes::of::<f64>(&[at_once, longest, FLOATS_PER_POINT]);
        let index = Bytes::of::<Item<'_>>(&[series.n_cases(), n_channels]);
        ensure_fits(Bytes(working.0 + index.0), || {
            format!("the work on {} series of up to {longest} points", series.n_cases())
        })?;

        let mut items: Vec<Item<'_>> = Vec::with_capacity(table.len() / n_features);
        items.extend(
            series.iter().flat_map(Series::channels).zip(table.chunks_exact_mut(n_features)),
        );
        items.sort_by_key(|(values, _)| Reverse(values.len()));
        let share = series.values().len() / (job.n_threads() * TASKS_PER_THREAD);
        let tasks = split(&mut items, share.clamp(POINTS_PER_TASK.start, POINTS_PER_TASK.end));
        job.for_each(tasks.into_iter(), Worker::take, |worker, (first, items)| {
            for equal in items.chunk_by_mut(|a, b| a.0.len() == b.0.len()) {
                equal
                    .chunks_mut(LANES)
                    .try_for_each(|items| self.write_equal(items, worker, job))?;
            }
            job.advance((first + items.len()) / n_channels - first / n_channels);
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
        let lanes = std::array::from_fn(|lane| items.get(lane).unwrap_or(&items[0]).0);
        let rows = dispatch!(simd => rows.interleave(simd, lanes).values());
        self.write_block(extractor.load(rows.as_chunks().0, items.len()), items, job)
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

/// Cuts items into runs of about `points`, each with the number of items before it. No cut
/// divides a block.
fn split<'a, 'b>(mut items: &'a mut [Item<'b>], points: usize) -> Vec<(usize, &'a mut [Item<'b>])> {
    let (mut tasks, mut first) = (Vec::new(), 0);
    while let Some(length) = items.first().map(|(values, _)| values.len()) {
        let at_once = if length > LONGEST_IN_BLOCKS { 1 } else { LANES };
        let wanted = points.div_ceil(length).next_multiple_of(at_once).min(items.len());
        // The last length may have begun anywhere in the run, so its block may be unfinished.
        let last = items[wanted - 1].0.len();
        let n_last = wanted - items[..wanted].partition_point(|(values, _)| values.len() > last);
        let missing = n_last.next_multiple_of(at_once) - n_last;
        let extra = items[wanted..].iter().take(missing).filter(|(values, _)| values.len() == last);
        let (task, rest) = items.split_at_mut(wanted + extra.count());
        (items, first) = (rest, first + task.len());
        tasks.push((first - task.len(), task));
    }
    tasks
}

/// What a thread works with.
#[derive(Default)]
struct Kit {
    extractor: Extractor,
    rows: Buffer,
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
