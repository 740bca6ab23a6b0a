//! Drawing each tree's intervals and attributes.

use tsrust_core::{Rng, memory};

use crate::error::{check_count, check_match};
use crate::{Attribute, Error, Interval, IntervalSet, Layout, Plan};

/// How many intervals a tree draws from one view, and how long they may be.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Draws {
    /// The number of draws. Duplicates are dropped, so a tree may keep fewer.
    pub n_intervals: usize,
    /// The shortest interval.
    pub min_length: usize,
    /// The longest interval.
    pub max_length: usize,
}

impl Draws {
    /// Either end is drawn first, by a coin, and the other one then within reach of it.
    fn interval(self, n_channels: usize, view_length: usize, rng: &mut Rng) -> Interval {
        let channel = rng.below(n_channels);
        let margin = rng.below(view_length - self.min_length + 1);
        let longest = self.max_length.min(view_length - margin);
        let length = self.min_length + rng.below(longest - self.min_length + 1);
        let start = if rng.below(2) == 0 { margin } else { view_length - margin - length };
        Interval { channel, start, end: start + length }
    }
}

/// The rules that a forest draws its [`Plan`]s by. Plan `i` depends on the scheme and `i` alone.
#[derive(Debug, Clone, PartialEq)]
pub struct Scheme {
    pub(crate) layout: Layout,
    draws: Vec<Draws>,
    pub(crate) pool: Vec<Attribute>,
    n_attributes: usize,
    seed: u64,
}

impl Scheme {
    /// For each view of `layout`, a tree makes that view's `draws` and takes `n_attributes` of the
    /// `pool`, or all of it if it is smaller.
    ///
    /// # Errors
    /// If a view has no draws, a view cannot hold its intervals, or there is no attribute.
    pub fn new(
        layout: Layout,
        draws: Vec<Draws>,
        pool: Vec<Attribute>,
        n_attributes: usize,
        seed: u64,
    ) -> Result<Self, Error> {
        check_match("kinds of draws", layout.views.len(), draws.len())?;
        for (&Draws { n_intervals, min_length, max_length }, length) in
            draws.iter().zip(layout.view_lengths())
        {
            if n_intervals > 0 && !(1..=max_length.min(length)).contains(&min_length) {
                return Err(Error::BadInterval);
            }
        }
        if let Some(stranger) = pool.iter().find(|&&one| one.name().parse() != Ok(one)) {
            return Err(Error::UnknownName { kind: "attribute", name: format!("{stranger:?}") });
        }
        let scheme = Self { layout, draws, n_attributes: n_attributes.min(pool.len()), pool, seed };
        check_count("attributes", scheme.n_attributes)?;
        check_count("columns", scheme.most_columns())?;
        Ok(scheme)
    }

    /// How the forest sees its series.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The plan of tree number `tree`.
    ///
    /// # Errors
    /// If it does not fit in memory.
    pub fn plan(&self, tree: usize) -> Result<Plan, Error> {
        Ok(self.draw(tree)?.0)
    }

    /// A tree's plan, and the rest of its random stream.
    pub(crate) fn draw(&self, tree: usize) -> Result<(Plan, Rng), Error> {
        let mut rng = Rng::new(self.seed, tree as u64);
        let views = self.draws.iter().zip(self.layout.view_lengths());
        let sets = views.map(|(&draws, length)| self.draw_set(draws, length, &mut rng));
        let sets = sets.collect::<Result<_, _>>()?;
        Ok((Plan { sets, length_is_feature: self.layout.length_is_feature }, rng))
    }

    /// No plan has more columns than this.
    pub(crate) fn most_columns(&self) -> usize {
        let n_intervals: usize = self.draws.iter().map(|draws| draws.n_intervals).sum();
        n_intervals.saturating_mul(self.n_attributes).saturating_add(1)
    }

    fn draw_set(
        &self,
        draws: Draws,
        view_length: usize,
        rng: &mut Rng,
    ) -> Result<IntervalSet, Error> {
        let mut chosen: Vec<usize> = (0..self.pool.len()).collect();
        rng.shuffle(&mut chosen);
        chosen.truncate(self.n_attributes);
        chosen.sort_unstable();
        let draw = |_| draws.interval(self.layout.n_channels, view_length, rng);
        let mut intervals = memory::collect((0..draws.n_intervals).map(draw))?;
        intervals.sort_unstable();
        intervals.dedup();
        Ok(IntervalSet { intervals, attributes: chosen.iter().map(|&at| self.pool[at]).collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::View;

    fn scheme(n_intervals: usize, min_length: usize, max_length: usize) -> Result<Scheme, Error> {
        let layout = Layout::new(2, 7, vec![View::Base], false)?;
        let draws = vec![Draws { n_intervals, min_length, max_length }];
        Scheme::new(layout, draws, vec![Attribute::Mean], 1, 0)
    }

    #[test]
    fn every_position_and_length_is_reachable() {
        let mut expected = Vec::new();
        for (channel, start) in (0..2).flat_map(|c| (0..7).map(move |start| (c, start))) {
            let ends = start + 3..=7.min(start + 6);
            expected.extend(ends.map(|end| Interval { channel, start, end }));
        }
        assert_eq!(scheme(2000, 3, 6).unwrap().plan(0).unwrap().sets[0].intervals, expected);
    }

    #[test]
    fn impossible_lengths_are_refused() {
        for (min_length, max_length) in [(0, 3), (4, 3), (8, 9)] {
            assert_eq!(scheme(1, min_length, max_length), Err(Error::BadInterval));
        }
    }
}
