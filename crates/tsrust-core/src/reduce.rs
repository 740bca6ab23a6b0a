//! Sums and extremes in vector instructions, with the same bits on every instruction set.

/// Independent running results: enough to fill two of the widest vectors.
const LANES: usize = 16;

/// Combines the terms in a fixed order. Combining `start` more than once must change nothing.
#[inline]
pub fn reduce(
    values: &[f64],
    start: f64,
    term: impl Fn(f64) -> f64,
    combine: impl Fn(f64, f64) -> f64,
) -> f64 {
    crate::dispatch!(_ => {
        let (blocks, tail) = values.as_chunks::<LANES>();
        let mut lanes = [start; LANES];
        for block in blocks {
            for (lane, &value) in lanes.iter_mut().zip(block) {
                *lane = combine(*lane, term(value));
            }
        }
        let rest = tail.iter().fold(start, |rest, &value| combine(rest, term(value)));
        let quarters: [f64; 4] = std::array::from_fn(|i| {
            combine(combine(lanes[i], lanes[i + 8]), combine(lanes[i + 4], lanes[i + 12]))
        });
        quarters.into_iter().fold(rest, &combine)
    })
}

/// The lower of two values that are not NaN. Unlike `f64::min`, it is a single instruction.
#[inline(always)]
pub fn lower<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

/// The higher of two values that are not NaN.
#[inline(always)]
pub fn higher<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// The largest absolute value, or 0 if there is none.
pub fn peak(values: &[f64]) -> f64 {
    reduce(values, 0.0, f64::abs, higher)
}
