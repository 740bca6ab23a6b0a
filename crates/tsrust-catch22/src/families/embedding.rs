//! The lengths of the steps that the series takes in a two-dimensional delay embedding.

use tsrust_core::Error;

use super::distribution::EDGE_SHIFT;
use crate::logarithm::{ln, split_exponent};
use crate::rows::{Buffer, Rows};
use crate::shape::{Shape, index};
use crate::shared::Shared;

/// A spread below this share of the largest distance is rounding noise.
const NEGLIGIBLE: f64 = 1e-12;

/// `embedding_dist`: the mean gap between the distances' histogram and the exponential density
/// with their mean.
#[inline(always)]
pub(super) fn distance_fit<V: Shape>(
    shared: &mut Shared<'_, V>,
    histogram: &mut Buffer,
) -> Result<V, Error> {
    let (simd, n) = (shared.simd, shared.len());
    // The first lag whose autocorrelation is not positive.
    let delays = shared.first_lag_below(f64::MIN_POSITIVE, n / 10)?;
    let count = shared.splat((n - 1) as f64) - delays;
    let (varying, memory) = (shared.varying(), &mut *shared.memory);
    let (mean, low, high) = distances(memory.z.rows(simd), delays, count, &mut memory.spare)?;
    let spread_out = varying & (high - low).simd_gt(high * NEGLIGIBLE);
    let distances = memory.spare.rows::<V>(simd);

    let order = &mut memory.spare_order;
    order.reset(distances, low, high)?;
    let iqr = order.quantile(distances, 0.75, count)? - order.quantile(distances, 0.25, count)?;
    // The larger of Sturges' and of Freedman and Diaconis' bin counts. The first is
    // ⌈log₂ m⌉ + 1, and ⌈log₂ m⌉ is the binary exponent of 2m - 1.
    let sturges = split_exponent(count * 2.0 - 1.0, 1.0_f64.next_down()).0 + 1.0;
    let freedman = ((high - low) * (ln(count) / 3.0).map(f64::exp) / (iqr * 2.0)).ceil();
    let n_bins = sturges.max(freedman.only(iqr.simd_gt(high * NEGLIGIBLE))).min(count);
    let bins = Bins { count: n_bins.when(spread_out, 1.0), low, width: (high - low) / n_bins };
    let counts = bins.fill(distances, histogram)?;
    Ok(bins.misfit(counts, count, mean).when(spread_out, f64::NAN))
}

/// Writes each lane's `count` distances and then infinities. Returns their mean and extremes.
#[inline(always)]
fn distances<V: Shape>(
    z: Rows<'_, V>,
    delays: V,
    count: V,
    out: &mut Buffer,
) -> Result<(V, V, V), Error> {
    let rows = out.reset::<V>(index(count.reduce_max()) + 1)?;
    rows.fill(z.splat(f64::INFINITY).to_row());
    let mut pending = delays;
    while let delay = pending.reduce_max()
        && delay >= 0.0
    {
        let lanes = pending.simd_eq(delay);
        for (row, value) in rows.iter_mut().zip(z.after(index(delay))) {
            *row = value.when(lanes, V::load(z.simd, row)).to_row();
        }
        pending = pending.unless(lanes, -1.0);
    }
    let (mut from, mut delayed_from) = (z.at(0), V::load(z.simd, &rows[0]));
    let (mut sum, mut low, mut high) = (z.splat(0.0), z.splat(f64::INFINITY), z.splat(0.0));
    for t in 1..rows.len() {
        let (to, delayed_to) = (z.at(t), V::load(z.simd, &rows[t]));
        let inside = delayed_to.simd_lt(f64::INFINITY);
        let distance = ((to - from).square() + (delayed_to - delayed_from).square()).sqrt();
        let padded = distance.when(inside, f64::INFINITY);
        (low, high) = (low.min(padded), high.max(distance.only(inside)));
        sum += distance.only(inside);
        (rows[t - 1], from, delayed_from) = (padded.to_row(), to, delayed_to);
    }
    let n_rows = rows.len() - 1;
    out.truncate::<V>(n_rows);
    Ok((sum / count, low, high))
}

/// Equal bins, whose number differs between the lanes.
struct Bins<V> {
    count: V,
    low: V,
    width: V,
}

impl<V: Shape> Bins<V> {
    /// Counts the distances in each bin. Padding goes to the row after a lane's last bin.
    #[inline(always)]
    fn fill<'a>(
        &self,
        distances: Rows<'_, V>,
        counts: &'a mut Buffer,
    ) -> Result<Rows<'a, V>, Error> {
        let n_rows = index(self.count.reduce_max());
        let rows = counts.reset::<V>(n_rows + 1)?;
        rows.fill(distances.splat(0.0).to_row());
        let (per_width, last) = (distances.splat(1.0) / self.width, self.count - 1.0);
        for distance in distances {
            let bin = ((distance - self.low) * per_width + EDGE_SHIFT).floor();
            let bin =
                bin.when(bin.simd_lt(last), last).when(distance.simd_lt(f64::INFINITY), self.count);
            for (lane, &bin) in bin.to_row().as_ref().iter().enumerate() {
                rows[index(bin)].as_mut()[lane] += 1.0;
            }
        }
        Ok(counts.rows(distances.simd).before(n_rows))
    }

    #[inline(always)]
    fn misfit(&self, counts: Rows<'_, V>, total: V, mean: V) -> V {
        let (last, per_count) = (self.count - 1.0, counts.splat(1.0) / (total * self.width));
        let decay = (self.width / mean * -1.0).map(f64::exp);
        let mut expected = self.density(self.width * (0.5 - EDGE_SHIFT), mean);
        let (mut gaps, mut last_count) = (counts.splat(0.0), counts.splat(0.0));
        for (bin, count) in counts.enumerate() {
            gaps += (count * per_count - expected).abs().only(last.simd_gt(bin as f64));
            last_count = count.when(last.simd_ge(bin as f64), last_count);
            expected *= decay;
        }
        // Both edges of the last bin were moved outwards.
        let observed = last_count * per_count / (1.0 + 2.0 * EDGE_SHIFT);
        (gaps + (observed - self.density(self.width * (last + 0.5), mean)).abs()) / self.count
    }

    /// The exponential density at `offset` above the lowest distance.
    #[inline(always)]
    fn density(&self, offset: V, mean: V) -> V {
        ((self.low + offset) / mean * -1.0).map(f64::exp) / mean
    }
}
