//! Averages of series that are out of step (Petitjean, Ketterlin and Gançarski, 2011).
//!
//! ```text
//! for each round:
//!     align every member with the centre
//!     move each point of the centre to the mean of the points that it is matched with
//! ```
//!
//! Where the cost is a sum of squares along one path, the mean is the best move and no round can
//! raise the cost. MSM and TWE add up plain distances, and move to the median. That overlooks what
//! their other steps cost, so a move that does not help is taken back.

mod paths;
mod tally;

use std::ops::Range;

use tsrust_core::lanes::Float;
use tsrust_core::reduce::peak;
use tsrust_core::{Collection, CollectionBuf, Job, Series, memory};

use self::tally::{Kernels, Tally};
use crate::metric::Total;
use crate::{Error, Warping};

/// A group is summed in at most this many parts. They do not depend on the threads.
const MOST_PARTS: usize = 32;
/// Cells that repay a task of their own.
const CELLS_PER_PART: usize = 300_000;

/// Weighted series, in groups that are averaged apart.
#[derive(Debug, Clone, Copy)]
pub struct Groups<'a> {
    /// The members of the first group, then those of the second, and so on.
    pub series: Collection<'a>,
    /// A positive weight for each series.
    pub weights: &'a [f64],
    /// The first case of each group, and the end of the last.
    pub bounds: &'a [usize],
}

/// The average of each group after at most `max_rounds`, as long as its series in `starts`.
///
/// Progress is counted in rounds, `max_rounds` for each group.
///
/// ```
/// use tsrust_core::{CollectionBuf, Job};
/// use tsrust_distance::{Groups, Warping, averages};
///
/// let series = CollectionBuf::from_series(1, [&[3.0, 4.0, 1.0][..], &[1.0, 3.0, 4.0, 2.0]])?;
/// let groups = Groups { series: series.view(), weights: &[1.0; 2], bounds: &[0, 2] };
/// let found = averages(groups, series.view().slice(0..1), &Warping::default(), 1, &Job::new(1))?;
/// assert_eq!(found.view().values(), [7.0 / 3.0, 4.0, 1.5]);
/// # Ok::<(), tsrust_distance::Error>(())
/// ```
///
/// # Errors
/// If the metric drops points, the arguments do not suit each other, a value is out of range,
/// memory runs out, or the job is cancelled.
pub fn averages(
    groups: Groups<'_>,
    starts: Collection<'_>,
    warping: &Warping,
    max_rounds: usize,
    job: &Job<'_>,
) -> Result<CollectionBuf, Error> {
    let (Groups { series, weights, bounds }, traits) = (groups, warping.metric.traits());
    Error::check_channels(series.n_channels(), starts.n_channels())?;
    if traits.drops {
        return Err(Error::NoAverage);
    }
    let has_members = bounds.is_sorted() && bounds.last() <= Some(&series.n_cases());
    if !has_members || bounds.len() != starts.n_cases() + 1 || weights.len() != series.n_cases() {
        return Err(Error::BadGroups);
    }
    let always_helps =
        traits.total == Total::Squares && !warping.is_by_channel(series.n_channels());

    let mut centres = memory::with_capacity(&[starts.n_cases()])?;
    for (start, &[first, end]) in starts.iter().zip(bounds.array_windows()) {
        centres.push(Centre::new(start, first..end)?);
    }
    let mut moving = memory::collect(centres.iter_mut())?;
    for round in 0..=max_rounds {
        if moving.is_empty() || (round == max_rounds && always_helps) {
            break;
        }
        let mut parts = memory::with_capacity(&[moving.len(), MOST_PARTS])?;
        parts.extend(moving.iter().flat_map(|one| one.parts().map(|part| (&one.values, part))));
        let tallies =
            job.map(parts.into_iter(), Kernels::default, |kernels, (centre, cases)| {
                let centre = Series::new(centre, series.n_channels())?;
                Tally::of(
                    kernels,
                    centre,
                    series.slice(cases.clone()),
                    &weights[cases],
                    warping,
                    job,
                )
            })?;
        let mut tallies = tallies.into_iter();
        for centre in &mut moving {
            let own = tallies.by_ref().take(centre.parts().len());
            centre.is_moving = centre.follow(own, round < max_rounds, job)?;
            job.advance(if centre.is_moving { 1 } else { max_rounds - round });
        }
        moving.retain(|centre| centre.is_moving);
    }

    let mut values = memory::with_capacity(&[starts.values().len()])?;
    let mut offsets = memory::with_capacity(&[centres.len() + 1])?;
    offsets.push(0);
    for centre in &centres {
        values.extend_from_slice(&centre.values);
        offsets.push(values.len() / series.n_channels());
    }
    Ok(CollectionBuf::from_parts(values, offsets, series.n_channels())?)
}

/// The average of one group, so far.
struct Centre {
    members: Range<usize>,
    members_per_part: usize,
    values: Vec<f64>,
    /// The values before the last move, and their cost.
    previous: Vec<f64>,
    previous_cost: f64,
    is_moving: bool,
}

impl Centre {
    fn new(start: Series<'_>, members: Range<usize>) -> Result<Self, Error> {
        let values = memory::collect(start.values().iter().copied())?;
        let n_cells = values.len().saturating_mul(start.n_timepoints());
        let size = members.len().div_ceil(MOST_PARTS).max(CELLS_PER_PART.div_ceil(n_cells));
        let lanes = if n_cells <= paths::MOST_CELLS { f64::LANES } else { 1 };
        Ok(Self {
            members_per_part: size.next_multiple_of(lanes),
            members,
            previous: memory::collect(values.iter().copied())?,
            previous_cost: f64::INFINITY,
            values,
            is_moving: true,
        })
    }

    fn parts(&self) -> impl ExactSizeIterator<Item = Range<usize>> + use<> {
        let (end, size) = (self.members.end, self.members_per_part);
        self.members.clone().step_by(size).map(move |first| first..end.min(first + size))
    }

    /// Takes back the last move if it did not help, or makes the next. Tells whether it made one.
    fn follow(
        &mut self,
        mut parts: impl Iterator<Item = Tally>,
        may_move: bool,
        job: &Job<'_>,
    ) -> Result<bool, Error> {
        let Some(mut tally) = parts.next() else { return Ok(false) };
        parts.try_for_each(|part| tally.add(&part))?;
        if tally.cost.is_infinite() {
            return Err(Error::OutOfScale { largest: peak(&self.values) });
        }
        if tally.cost >= self.previous_cost {
            self.values.copy_from_slice(&self.previous);
            return Ok(false);
        }
        if !may_move || tally.cost == 0.0 {
            return Ok(false);
        }
        self.previous.copy_from_slice(&self.values);
        self.previous_cost = tally.cost;
        tally.move_centre(&mut self.values, job)?;
        if !self.values.iter().all(|value| value.is_finite()) {
            return Err(Error::OutOfScale { largest: peak(&self.previous) });
        }
        Ok(self.values != self.previous)
    }
}
