//! The kernel of one pair in log space, where no cell can overflow or underflow.
//!
//! A cell is a [`Wide`] number. Only the whole part of its logarithm is stored as such, so adding
//! cells takes shifts where a log-sum-exp would take three exponentials and a logarithm.

use fearless_simd::{f64x8, prelude::*};
use tsrust_core::{Job, Series, dispatch};

use super::Gak;
use super::lanes::BLOCK;
use super::local::Local;
use super::wide::{Wide, powers_of_two, widen};
use crate::stripes::{Block, Gap, Recurrence, Stripes};
use crate::{Diagonals, Error};

/// Vectors of eight in a stripe (benchmark `pair`).
const VECTORS: usize = 2;

/// The single-pair kernel with its scratch space. Series must be in the unit of the [`Gak`].
#[derive(Debug, Default)]
pub(super) struct PairGak {
    stripes: Stripes<2>,
}

impl PairGak {
    /// `K(x,y)`, or `None` if the band holds no path.
    pub fn kernel(
        &mut self,
        gak: &Gak,
        x: Series<'_>,
        y: Series<'_>,
        job: &Job<'_>,
    ) -> Result<Option<Wide>, Error> {
        if !gak.aligns(x.n_timepoints(), y.n_timepoints()) {
            return Ok(None);
        }
        // The scratch space is as long as the columns.
        let (x, y) = if x.n_timepoints() < y.n_timepoints() { (y, x) } else { (x, y) };
        self.stripes.start::<LogSpace>(y);
        self.sweep(LogSpace::new(gak, false), x, &Block::whole(x, y, gak.diagonals()), job)
            .map(Some)
    }

    /// `K(x,x)`, from the lower half of its matrix. `on_prefix` is given the self-kernel of every
    /// proper prefix whose length is a multiple of [`BLOCK`].
    pub fn self_kernel(
        &mut self,
        gak: &Gak,
        x: Series<'_>,
        job: &Job<'_>,
        mut on_prefix: impl FnMut(Wide),
    ) -> Result<Wide, Error> {
        let whole = Block::whole(x, x, gak.diagonals());
        let band = Diagonals { above: 0, ..whole.band };
        self.stripes.start::<LogSpace>(x);
        let mut start = 0;
        loop {
            let end = whole.rows.end.min(start + BLOCK);
            let block = Block { rows: start..end, columns: 0..end, band };
            let kernel = self.sweep(LogSpace::new(gak, true), x, &block, job)?;
            if end == whole.rows.end {
                return Ok(kernel);
            }
            on_prefix(kernel);
            start = end;
        }
    }

    #[inline(never)]
    fn sweep(
        &mut self,
        mut recurrence: LogSpace,
        x: Series<'_>,
        block: &Block,
        job: &Job<'_>,
    ) -> Result<Wide, Error> {
        let [mantissa, exponent] = dispatch!(simd => {
            self.stripes.sweep::<_, f64x8<_>, _, VECTORS>(simd, &mut recurrence, x, block, job)
        })?;
        Ok(Wide { mantissa, exponent })
    }
}

struct LogSpace {
    local: Local,
    slope: f64,
    /// The offset at which the cell above is the mirror image of the cell to the left, or NaN.
    mirror: f64,
}

impl LogSpace {
    fn new(gak: &Gak, is_symmetric: bool) -> Self {
        let mirror = if is_symmetric { 0.0 } else { f64::NAN };
        Self { local: gak.local, slope: gak.lags.slope(), mirror }
    }
}

impl Recurrence<2> for LogSpace {
    const ORIGIN: [f64; 2] = [Wide::ONE.mantissa, Wide::ONE.exponent];
    const OUTSIDE: [f64; 2] = [Wide::NEGLIGIBLE.mantissa, Wide::NEGLIGIBLE.exponent];

    #[inline(always)]
    fn cell<S: Simd, V: SimdFloat<S, Element = f64>, const EDGE: bool>(
        &self,
        gap: Gap<V>,
        offset: V,
        [diagonal, mut up, left]: [[V; 2]; 3],
    ) -> [V; 2] {
        let cost = match gap {
            Gap::Difference(difference) => difference * difference,
            Gap::Squares(cost) => cost,
        };
        let weight = offset.abs() * -self.slope + 1.0;
        let (factor, exponent) = self.local.factor_and_exponent(cost, weight);
        if EDGE {
            let is_mirrored = offset.simd_eq(self.mirror);
            up = [is_mirrored.select(left[0], up[0]), is_mirrored.select(left[1], up[1])];
        }
        let largest = diagonal[1].max(Wide::NEGLIGIBLE.exponent).max(left[1]).max(up[1]);
        // The products are exact, so swapping the two series changes no rounding.
        let sum = left[0] * powers_of_two(left[1] - largest);
        let sum = up[0].mul_add(powers_of_two(up[1] - largest), sum);
        let sum = diagonal[0].mul_add(powers_of_two(diagonal[1] - largest), sum);
        widen(factor * sum, largest + exponent)
    }
}
