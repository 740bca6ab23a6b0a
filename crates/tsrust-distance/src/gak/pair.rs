//! The kernel of one pair: in linear space, and where that fails in log space.
//!
//! In log space a cell is a [`Wide`] number. Only the whole part of its logarithm is stored as
//! such, so adding cells takes shifts where a log-sum-exp would take exponentials and a logarithm.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};
use tsrust_core::{Job, Series, dispatch, memory};

use super::local::Local;
use super::prefix::{BLOCK, FLOOR, Scaled, factor_between};
use super::wide::{Wide, powers_of_two, widen};
use crate::stripes::{Block, Cells, MAX_HEIGHT, Recurrence, Stripes};
use crate::{Diagonals, Error};

/// Vectors of eight in a stripe (benchmark `pairwise`).
const VECTORS: usize = 2;

/// The single-pair kernel with its scratch space. Series must be in the unit of the bandwidth.
#[derive(Debug, Default)]
pub(super) struct PairGak {
    linear: Stripes<1>,
    log: Stripes<2>,
    /// What the cells are multiplied by on entering each column, padded as the columns are.
    factors: Vec<f64>,
}

impl PairGak {
    /// `K(x,y)`. The band must hold a path.
    pub fn kernel(
        &mut self,
        local: Local,
        x: Scaled<'_>,
        y: Scaled<'_>,
        job: &Job<'_>,
    ) -> Result<Wide, Error> {
        // The scratch space is as long as the columns.
        let is_wide = x.series.n_timepoints() < y.series.n_timepoints();
        let (x, y) = if is_wide { (y, x) } else { (x, y) };
        let whole = Block::whole(x.series, y.series, local.lags.diagonals());
        self.start_linear(y.series)?;
        for (block, factor) in y.factors().enumerate() {
            self.factors[MAX_HEIGHT + (block + 1) * BLOCK] = factor;
        }
        let mut last_cell = 0.0;
        for (rows, factor) in blocks(x.series).zip([1.0].into_iter().chain(x.factors())) {
            let block = Block { rows, ..whole.clone() };
            last_cell =
                self.sweep_linear(Terms::new(local, false), x.series, &block, factor, job)?;
        }
        x.unscale(y, last_cell)
            .map_or_else(|| self.in_log_space(local, x.series, y.series, job), Ok)
    }

    /// `K(x,y)`, of any size. The band must hold a path.
    pub fn in_log_space(
        &mut self,
        local: Local,
        x: Series<'_>,
        y: Series<'_>,
        job: &Job<'_>,
    ) -> Result<Wide, Error> {
        self.log.start::<LogSpace>(y)?;
        self.sweep_log(
            Terms::new(local, false),
            x,
            &Block::whole(x, y, local.lags.diagonals()),
            job,
        )
    }

    /// Appends the record of `x` that [`Scaled`] describes, from the lower half of its matrix.
    pub fn push_record(
        &mut self,
        local: Local,
        x: Series<'_>,
        records: &mut Vec<f64>,
        job: &Job<'_>,
    ) -> Result<(), Error> {
        let (start, terms) = (records.len(), Terms::new(local, true));
        self.start_linear(x)?;
        let mut scale = 0.0;
        let is_in_range = push_prefixes(local, x, records, |block, new_scale| {
            let factor = factor_between(std::mem::replace(&mut scale, new_scale), new_scale);
            self.factors[MAX_HEIGHT + block.rows.start] = factor;
            let cell = self.sweep_linear(terms, x, block, factor, job)?;
            Ok(cell.is_finite().then(|| Wide::new(cell, 2.0 * scale)))
        })?;
        if !is_in_range {
            records.truncate(start);
            self.log.start::<LogSpace>(x)?;
            push_prefixes(local, x, records, |block, _| {
                self.sweep_log(terms, x, block, job).map(Some)
            })?;
        }
        Ok(())
    }

    fn start_linear(&mut self, y: Series<'_>) -> Result<(), Error> {
        self.linear.start::<Linear<'_>>(y)?;
        self.factors.clear();
        Ok(memory::resize(&mut self.factors, y.n_timepoints() + 2 * MAX_HEIGHT, 1.0)?)
    }

    /// Multiplies the row above `block` by `factor`, and computes the block.
    #[inline(never)]
    fn sweep_linear(
        &mut self,
        terms: Terms,
        x: Series<'_>,
        block: &Block,
        factor: f64,
        job: &Job<'_>,
    ) -> Result<f64, Error> {
        let columns = block.columns_of(&block.rows);
        self.linear.row()[columns.start..=columns.end]
            .iter_mut()
            .for_each(|[cell]| *cell *= factor);
        let mut recurrence = Linear { terms, factors: &self.factors };
        let [cell] = dispatch!(simd => {
            self.linear.sweep::<_, f64x8<_>, _, VECTORS>(simd, &mut recurrence, x, block, job)
        })?;
        Ok(cell)
    }

    #[inline(never)]
    fn sweep_log(
        &mut self,
        terms: Terms,
        x: Series<'_>,
        block: &Block,
        job: &Job<'_>,
    ) -> Result<Wide, Error> {
        let [mantissa, exponent] = dispatch!(simd => {
            self.log.sweep::<_, f64x8<_>, _, VECTORS>(simd, &mut LogSpace(terms), x, block, job)
        })?;
        Ok(Wide { mantissa, exponent })
    }
}

fn blocks(x: Series<'_>) -> impl Iterator<Item = Range<usize>> {
    let length = x.n_timepoints();
    (0..length).step_by(BLOCK).map(move |start| start..length.min(start + BLOCK))
}

/// Appends a record, unless `sweep` gives up. That is given each block of the lower triangle with
/// its scale, and returns the self-kernel of the prefix that ends there.
fn push_prefixes(
    local: Local,
    x: Series<'_>,
    records: &mut Vec<f64>,
    mut sweep: impl FnMut(&Block, f64) -> Result<Option<Wide>, Error>,
) -> Result<bool, Error> {
    let band = Diagonals { above: 0, ..Block::whole(x, x, local.lags.diagonals()).band };
    let (start, mut prefix) = (records.len(), Wide::ONE);
    memory::reserve(records, Scaled::record_size(x.n_timepoints()))?;
    records.extend([0.0; 2]);
    for rows in blocks(x) {
        let scale = Scaled::scale_after(prefix);
        records.extend((rows.start > 0).then_some(scale));
        match sweep(&Block { columns: 0..rows.end, rows, band }, scale)? {
            Some(longer) => prefix = longer,
            None => return Ok(false),
        }
    }
    (records[start], records[start + 1]) = (prefix.mantissa, prefix.exponent);
    Ok(true)
}

/// What both recurrences need to know of the kernel.
#[derive(Clone, Copy)]
struct Terms {
    local: Local,
    slope: f64,
    /// The offset at which the cell above is the mirror image of the cell to the left, or NaN.
    mirror: f64,
}

impl Terms {
    fn new(local: Local, is_symmetric: bool) -> Self {
        let mirror = if is_symmetric { 0.0 } else { f64::NAN };
        Self { local, slope: local.lags.slope(), mirror }
    }

    #[inline(always)]
    fn weight<S: Simd, V: SimdFloat<S, Element = f64>>(self, offset: V) -> V {
        offset.abs() * -self.slope + 1.0
    }

    /// `up`, or `left` on the diagonal of a symmetric matrix.
    #[inline(always)]
    fn mirrored<S: Simd, V: SimdFloat<S, Element = f64>>(self, at: Cells<V>, up: V, left: V) -> V {
        if at.near_edge { at.offset.simd_eq(self.mirror).select(left, up) } else { up }
    }
}

struct Linear<'a> {
    terms: Terms,
    factors: &'a [f64],
}

impl Recurrence<1> for Linear<'_> {
    const ORIGIN: [f64; 1] = [1.0];
    const OUTSIDE: [f64; 1] = [0.0];

    #[inline(always)]
    fn cell<S: Simd, V: SimdFloat<S, Element = f64>>(
        &self,
        at: Cells<V>,
        [[diagonal], [up], [left]]: [[V; 1]; 3],
    ) -> [V; 1] {
        let (terms, local) = (self.terms, self.terms.local);
        let value = local.value(local.split(at.cost()), Some(terms.weight(at.offset)));
        let factor = V::from_slice(up.token(), &self.factors[at.padded_column..][..V::LEN]);
        // The products are exact, so swapping the two series changes no rounding.
        let left = left * factor;
        [value.mul_add(diagonal.mul_add(factor, left + terms.mirrored(at, up, left)), FLOOR)]
    }
}

struct LogSpace(Terms);

impl Recurrence<2> for LogSpace {
    const ORIGIN: [f64; 2] = [Wide::ONE.mantissa, Wide::ONE.exponent];
    const OUTSIDE: [f64; 2] = [Wide::NEGLIGIBLE.mantissa, Wide::NEGLIGIBLE.exponent];

    #[inline(always)]
    fn cell<S: Simd, V: SimdFloat<S, Element = f64>>(
        &self,
        at: Cells<V>,
        [diagonal, up, left]: [[V; 2]; 3],
    ) -> [V; 2] {
        let Self(terms) = *self;
        let (factor, exponent) =
            terms.local.factor_and_exponent(at.cost(), terms.weight(at.offset));
        let up = [terms.mirrored(at, up[0], left[0]), terms.mirrored(at, up[1], left[1])];
        let largest = diagonal[1].max(Wide::NEGLIGIBLE.exponent).max(left[1]).max(up[1]);
        let sum = left[0] * powers_of_two(left[1] - largest);
        let sum = up[0].mul_add(powers_of_two(up[1] - largest), sum);
        let sum = diagonal[0].mul_add(powers_of_two(diagonal[1] - largest), sum);
        // The floor does nothing here but break ties in rounding as it does in linear space.
        widen(factor.mul_add(sum, FLOOR), largest + exponent)
    }
}
