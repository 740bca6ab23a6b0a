//! Tables of how often one symbol follows another.
//!
//! A column of the table is kept in one float, ten bits to a count, so that a point costs a few
//! vector operations for each symbol and no scattered stores.

use crate::rows::Rows;
use crate::shape::Shape;

const FIELD: f64 = 1024.0;

/// `table[b][a]` counts symbol `a` followed, `lag` points later, by symbol `b`.
///
/// A value's symbol is the last `s` for which it exceeds `floors[s]`; `floors[0]` is not read.
/// Infinity is padding, and no symbol. `N` is at most 5.
#[inline(always)]
pub(crate) fn pair_table<V: Shape, const N: usize>(
    series: Rows<'_, V>,
    floors: [V; N],
    lag: usize,
) -> [[V; N]; N] {
    let zero = series.splat(0.0);
    let mut table = [[zero; N]; N];
    let n_pairs = series.len().saturating_sub(lag);
    for start in (0..n_pairs).step_by(FIELD as usize - 1) {
        let firsts = series.before(n_pairs.min(start + FIELD as usize - 1)).after(start);
        // The packed counts of the pairs whose second symbol is at least `b`.
        let mut at_least = [zero; N];
        for (first, second) in firsts.zip(series.after(start + lag)) {
            let (mut code, mut field) = (series.splat(1.0), 1.0);
            for &floor in &floors[1..] {
                field *= FIELD;
                code = code.max(series.splat(field).only(first.simd_gt(floor)));
            }
            code = code.only(second.simd_lt(f64::INFINITY));
            at_least[0] += code;
            for b in 1..N {
                at_least[b] += code.only(second.simd_gt(floors[b]));
            }
        }
        for (b, column) in table.iter_mut().enumerate() {
            let mut packed = at_least[b] - at_least.get(b + 1).copied().unwrap_or(zero);
            for count in column {
                let rest = (packed * FIELD.recip()).floor();
                *count += packed - rest * FIELD;
                packed = rest;
            }
        }
    }
    table
}
