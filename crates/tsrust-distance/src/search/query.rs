//! One query, on its way through a search.

use tsrust_core::Series;

use super::bounds::Envelope;
use super::neighbor::Neighbor;
use super::shortlist::Shortlist;
use super::store::Store;
use crate::{Band, Error, Warping};

/// So few series leave most lanes idle, and are quicker to compare exactly, unless they are so
/// short that the number of calls is what counts (benchmark `search`).
pub(super) const MOST_LEFT_UNSCREENED: usize = 4;
pub(super) const SHORTEST_LEFT_UNSCREENED: usize = 48;

/// A query and what has been found for it so far.
pub(super) struct Query<'a> {
    pub series: Series<'a>,
    /// The series in single precision, channel after channel.
    pub values: Vec<f32>,
    pub envelope: Envelope,
    pub warping: Warping,
    /// The same in the units of `values`.
    pub screened: Warping,
    pub shortlist: Shortlist,
    /// The nearest of those whose exact distances are known.
    pub nearest: Vec<Neighbor>,
    /// The query's own slot, when it is left out of the training set.
    pub left_out: Option<usize>,
}

impl<'a> Query<'a> {
    pub fn new(
        store: &Store,
        series: Series<'a>,
        k: usize,
        warping: Warping,
    ) -> Result<Self, Error> {
        let (values, envelope, nearest, left_out) = Default::default();
        let shortlist = Shortlist::new(k, None);
        let screened = Warping { metric: store.convert_metric(&warping.metric), ..warping };
        let mut query =
            Self { series, values, envelope, warping, screened, shortlist, nearest, left_out };
        query.restart(store, series)?;
        Ok(query)
    }

    /// Turns to another series. For short ones, new buffers would take longer than the search.
    pub fn restart(&mut self, store: &Store, series: Series<'a>) -> Result<(), Error> {
        let metric = &self.warping.metric;
        metric.check(series.n_channels(), series.n_timepoints().max(store.longest))?;
        let margin = store.convert_query(series, metric.traits().total, &mut self.values)?;
        let n_cases = store.cases.len();
        let is_worth_screening = n_cases > self.shortlist.k()
            && (n_cases > MOST_LEFT_UNSCREENED || store.longest < SHORTEST_LEFT_UNSCREENED);
        self.series = series;
        self.shortlist.restart(margin.filter(|_| is_worth_screening));
        self.nearest.clear();
        self.envelope.restart(&self.values, series.n_channels(), store.longest)
    }

    pub fn set_band(&mut self, band: Band) {
        (self.warping.band, self.screened.band) = (band, band);
    }
}
