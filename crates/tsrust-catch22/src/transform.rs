//! The features of every channel of a collection.
//!
//! Channels are put in order of length, so that those of equal length can share a block.

use std::cell::Cell;
use std::cmp::Reverse;
use std::ops::Range;

use tsrust_core::{Collection, Job, Series, memory};

use crate::extractor::LONGEST_IN_BLOCKS;
use crate::{Error, Extractor, Feature, LANES};

/// Tasks are short enough to end together and to be interrupted, and long enough to hand over.
const TASKS_PER_THREAD: usize = 32;
const POINTS_PER_TASK: Range<usize> = 2_048..65_536;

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
        self.check(series, table.len())?;
        let n_channels = series.n_channels();
        let rows = table.chunks_exact_mut(self.features.len());
        let mut items = memory::with_capacity(&[rows.len()])?;
        items.extend(series.iter().flat_map(Series::channels).zip(rows));
        items.sort_unstable_by_key(|(values, _)| Reverse(values.len()));
        let share = series.values().len() / (job.n_threads() * TASKS_PER_THREAD);
        let tasks = split(&mut items, share.clamp(POINTS_PER_TASK.start, POINTS_PER_TASK.end))?;
        let worker = || Worker { extractor: IDLE.take(), longest: 0 };
        job.for_each(tasks.into_iter(), worker, |worker, (before, mut items)| {
            let n_cases = (before + items.len()) / n_channels - before / n_channels;
            worker.longest = worker.longest.max(items[0].0.len());
            while !items.is_empty() {
                let block;
                (block, items) = items.split_at_mut(block_size(items));
                self.write_block(block, &mut worker.extractor, job)?;
            }
            job.advance(n_cases);
            Ok(())
        })
    }

    /// Does up to [`LANES`] series of one length.
    fn write_block(
        self,
        items: &mut [Item<'_>],
        extractor: &mut Extractor,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let is_long = items[0].0.len() > LONGEST_IN_BLOCKS;
        let mut block = extractor.load_each(items.iter().map(|&(values, _)| values))?;
        for (column, &feature) in self.features.iter().enumerate() {
            if is_long {
                job.checkpoint()?;
            }
            let values =
                if self.mask_nans { block.feature(feature)? } else { block.unmasked(feature)? };
            for ((_, row), value) in items.iter_mut().zip(values) {
                row[column] = value;
            }
        }
        Ok(())
    }

    fn check(self, series: Collection<'_>, found: usize) -> Result<(), Error> {
        let expected = series.n_cases() * series.n_channels() * self.features.len();
        let longest = series.lengths().max().unwrap_or(1);
        if self.features.is_empty() {
            return Err(Error::NoFeatures);
        } else if found != expected {
            return Err(Error::WrongTableSize { expected, found });
        } else if longest > Extractor::LONGEST {
            return Err(Error::TooLong { n_timepoints: longest, limit: Extractor::LONGEST });
        }
        Ok(())
    }
}

/// How many of the first items go together. They must be in order of length.
fn block_size(items: &[Item<'_>]) -> usize {
    let length = items[0].0.len();
    let equal = items.iter().take(LANES).take_while(|(values, _)| values.len() == length).count();
    Extractor::block_size(equal, length)
}

/// Cuts items into runs of whole blocks and about `points`, each with the number before it.
fn split<'a, 'b>(
    mut items: &'a mut [Item<'b>],
    points: usize,
) -> Result<Vec<(usize, &'a mut [Item<'b>])>, Error> {
    let (mut tasks, mut before) = (Vec::new(), 0);
    while !items.is_empty() {
        let (mut count, mut taken) = (0, 0);
        while count < items.len() && taken < points {
            let size = block_size(&items[count..]);
            (count, taken) = (count + size, taken + size * items[count].0.len());
        }
        let task;
        (task, items) = items.split_at_mut(count);
        memory::reserve(&mut tasks, 1)?;
        tasks.push((before, task));
        before += count;
    }
    Ok(tasks)
}

thread_local! {
    /// Kept between calls: for one short series, tables and plans cost more than the features.
    static IDLE: Cell<Extractor> = Cell::default();
}

/// This thread's extractor, which it keeps afterwards unless long series have made it large.
struct Worker {
    extractor: Extractor,
    longest: usize,
}

impl Drop for Worker {
    fn drop(&mut self) {
        if self.longest <= LONGEST_IN_BLOCKS {
            IDLE.set(std::mem::take(&mut self.extractor));
        }
    }
}
