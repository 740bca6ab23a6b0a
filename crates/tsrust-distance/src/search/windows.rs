//! Leave-one-out neighbours at many windows, for choosing among them.
//!
//! A distance never rises as the band widens (Tan et al., 2018). So between two windows, the only
//! *contenders* are the candidates that are as near at the wider one as the `k`-th nearest is at
//! the narrower one. The whole training set is searched at a few ever wider windows, and
//! the gaps are halved, among ever fewer contenders, until nothing of interest can change in them.

use std::ops::Range;

use tsrust_core::{Collection, Job, memory};

use super::index::{Index, check_k};
use super::neighbor::{Neighbor, forget_distances};
use super::query::Query;
use super::shortlist::Shortlist;
use super::stages::{BATCHES_PER_BLOCK, Stages};
use crate::{Band, Error, Warping};

/// How much wider each search of the whole training set is than the last (benchmark `search`).
const GROWTH: usize = 4;

/// A search at the windows 0, `1 / n_steps`, ..., 1.
#[derive(Debug, Clone)]
pub struct WindowGrid<'a> {
    /// How many neighbours each case gets.
    pub k: usize,
    /// How series are compared, but for the band.
    pub warping: Warping,
    /// The number of steps from window 0 to window 1.
    pub n_steps: usize,
    /// What the neighbours are for.
    pub interest: Interest<'a>,
}

/// What the caller will do with the neighbours. The less that is, the sooner a gap is settled.
#[derive(Debug, Clone, Copy)]
pub enum Interest<'a> {
    /// Read their distances.
    Distances,
    /// Read their labels, of which this is one for each case. Where all the contenders have one
    /// label, any `k` of them stand for the neighbours.
    Labels(&'a [usize]),
}

/// The neighbours that a case has at consecutive windows.
#[derive(Debug, Clone, PartialEq)]
pub struct WindowRun {
    /// How many windows it covers.
    pub n_windows: usize,
    /// As from [`Index::search`], with distances if they are of interest.
    pub neighbors: Vec<Neighbor>,
}

impl Index {
    /// For each of `cases`, its `k` nearest among the other cases, as runs that cover the
    /// windows in order. Progress is counted in cases.
    ///
    /// # Errors
    /// As [`Index::search`], or if there is not one label for each case.
    pub fn leave_one_out(
        &self,
        training: Collection<'_>,
        cases: Range<usize>,
        &WindowGrid { k, ref warping, n_steps, interest }: &WindowGrid<'_>,
        job: &Job<'_>,
    ) -> Result<Vec<Vec<WindowRun>>, Error> {
        let n_cases = training.n_cases();
        self.0.check_is_copy_of(training)?;
        if cases.end > n_cases {
            return Err(Error::NotIndexed);
        }
        check_k(k, n_cases - 1)?;
        if let Interest::Labels(labels) = interest
            && labels.len() != n_cases
        {
            return Err(Error::LabelCount { n_labels: labels.len(), n_cases });
        }
        let bands = &distinct_bands(training, n_steps)?;
        let mut slots = memory::zeros(&[n_cases])?;
        self.0.cases.iter().enumerate().for_each(|(slot, &case)| slots[case] = slot);
        let batches = memory::collect(0..self.0.batches.len())?;
        let stages = || Stages::new(&self.0, training, job);
        job.map(cases, stages, |stages, case| {
            let mut query = Query::new(&self.0, training.series(case), k, warping.clone())?;
            query.left_out = Some(slots[case]);
            let cases = &self.0.cases;
            let search = WindowSearch { stages, query, bands, interest, cases, runs: Vec::new() };
            let runs = search.run(&batches);
            job.advance(1);
            runs
        })
    }
}

/// A band, and how many consecutive windows give it for every length in the training set.
struct DistinctBand {
    band: Band,
    n_windows: usize,
}

fn distinct_bands(training: Collection<'_>, n_steps: usize) -> Result<Vec<DistinctBand>, Error> {
    let mut lengths = memory::collect(training.lengths())?;
    lengths.sort_unstable();
    lengths.dedup();
    let mut bands: Vec<DistinctBand> = Vec::new();
    for step in 0..=n_steps {
        let band = Band::from_fraction(step as f64 / n_steps as f64)?;
        let is_same =
            |other: Band| lengths.iter().all(|&n| band.radius(n, n) == other.radius(n, n));
        match bands.last_mut() {
            Some(last) if is_same(last.band) => last.n_windows += 1,
            _ => bands.push(DistinctBand { band, n_windows: 1 }),
        }
    }
    Ok(bands)
}

/// The result of a search in one band.
struct Searched {
    /// Its position among the distinct bands.
    at: usize,
    /// Holds the contenders for the gap below.
    shortlist: Shortlist,
    nearest: Vec<Neighbor>,
}

/// One case's search through the bands, from the narrowest to the widest.
struct WindowSearch<'a, 'b> {
    stages: &'a mut Stages<'b>,
    query: Query<'a>,
    bands: &'a [DistinctBand],
    interest: Interest<'a>,
    cases: &'a [usize],
    runs: Vec<WindowRun>,
}

impl WindowSearch<'_, '_> {
    fn run(mut self, batches: &[usize]) -> Result<Vec<WindowRun>, Error> {
        let mut below: Option<Searched> = None;
        let top = self.bands.len() - 1;
        loop {
            let at = below.as_ref().map_or(0, |below| GROWTH * below.at.max(1));
            let at = if 2 * at > top { top } else { at };
            self.move_to(at, below.as_ref());
            for block in batches.chunks(BATCHES_PER_BLOCK) {
                self.stages.screener.screen_batches(&mut self.query, block)?;
            }
            let wider = self.conclude(at)?;
            if let Some(below) = &below {
                self.fill_gap(below, &wider)?;
            }
            self.record(&wider.nearest, at..at + 1)?;
            if at == top {
                return Ok(self.runs);
            }
            below = Some(wider);
        }
    }

    /// Records the neighbours in the bands strictly between two that were searched.
    fn fill_gap(&mut self, narrow: &Searched, wide: &Searched) -> Result<(), Error> {
        let gap = narrow.at + 1..wide.at;
        let contenders = wide.shortlist.within(narrow.shortlist.tightest_cutoff());
        let slots = contenders.map(|contender| contender.slot);
        // Unknown distances are NaN, and so never equal.
        if gap.is_empty() || narrow.nearest == wide.nearest || self.are_alike(slots.clone()) {
            return self.record(&wide.nearest, gap);
        }
        let at = gap.start.midpoint(gap.end - 1);
        self.move_to(at, Some(narrow));
        self.stages.screener.screen_slots(&mut self.query, slots)?;
        let middle = self.conclude(at)?;
        self.fill_gap(narrow, &middle)?;
        self.record(&middle.nearest, at..at + 1)?;
        self.fill_gap(&middle, wide)
    }

    /// Whether it makes no difference which `k` of these contenders are the nearest.
    fn are_alike(&self, slots: impl Iterator<Item = usize> + Clone) -> bool {
        let Interest::Labels(labels) = self.interest else { return false };
        let mut found = slots.clone().map(|slot| labels[self.cases[slot]]);
        let first = found.next();
        found.all(|label| Some(label) == first) || slots.count() == self.query.shortlist.k()
    }

    fn move_to(&mut self, at: usize, narrower: Option<&Searched>) {
        self.query.set_band(self.bands[at].band);
        if let Some(narrower) = narrower {
            self.query.shortlist = narrower.shortlist.with_same_cutoff();
        }
    }

    fn conclude(&mut self, at: usize) -> Result<Searched, Error> {
        let with_distances = matches!(self.interest, Interest::Distances);
        self.stages.refiner.conclude(&mut self.query, with_distances)?;
        let nearest = std::mem::take(&mut self.query.nearest);
        Ok(Searched { at, shortlist: self.query.shortlist.clone(), nearest })
    }

    fn record(&mut self, nearest: &[Neighbor], bands: Range<usize>) -> Result<(), Error> {
        let n_windows = self.bands[bands].iter().map(|band| band.n_windows).sum();
        let mut neighbors = memory::collect(nearest.iter().copied())?;
        if let Interest::Labels(_) = self.interest {
            forget_distances(&mut neighbors);
        }
        let key = |neighbor: &Neighbor| (neighbor.case, neighbor.distance.to_bits());
        match self.runs.last_mut() {
            Some(last) if last.neighbors.iter().map(key).eq(neighbors.iter().map(key)) => {
                last.n_windows += n_windows;
            }
            _ => self.runs.push(WindowRun { n_windows, neighbors }),
        }
        Ok(())
    }
}
