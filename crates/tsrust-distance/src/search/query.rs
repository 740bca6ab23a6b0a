//! One query, on its way through a search.

use tsrust_core::Series;

use super::bounds::Envelope;
use super::shortlist::Shortlist;
use super::store::Store;
use crate::Warping;

/// So few series leave most lanes idle, and are quicker to compare exactly (benchmark `search`).
const MOST_LEFT_UNSCREENED: usize = 4;

/// A query and what has been found for it so far.
pub(super) struct Query<'a> {
    pub series: Series<'a>,
    /// The series in single precision, channel after channel.
    pub values: Vec<f32>,
    pub envelope: Envelope,
    pub warping: Warping,
    pub shortlist: Shortlist,
    /// The query's own slot, when it is left out of the training set.
    pub left_out: Option<usize>,
}

impl<'a> Query<'a> {
    pub fn new(store: &Store, series: Series<'a>, k: usize, warping: Warping) -> Self {
        let (values, margin) = store.convert_query(series);
        let envelope = Envelope::new(&values, series.n_channels());
        let is_worth_screening = store.cases.len() > k.max(MOST_LEFT_UNSCREENED);
        let shortlist = Shortlist::new(k, margin.filter(|_| is_worth_screening));
        Self { series, values, envelope, warping, shortlist, left_out: None }
    }
}
