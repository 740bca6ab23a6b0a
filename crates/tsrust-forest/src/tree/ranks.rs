//! Sorting one column, and deciding which of its values count as equal.

/// Features closer than this share of their size differ only by rounding.
const NOISE: f64 = 1e-12;

/// A case at its place in a sorted column. A cut may fall only between two ranks.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Entry {
    pub case: u32,
    pub rank: u32,
}

impl Entry {
    /// The rank of NaN, which sorts last.
    pub const MISSING: u32 = u32::MAX;
}

/// Appends the entries of `cases`, sorted by their `values`. `keys` is working memory.
pub(super) fn push_sorted(
    values: &[f64],
    cases: &[u32],
    keys: &mut Vec<u64>,
    entries: &mut Vec<Entry>,
) {
    // A key's lowest bits hold its case, so that plain integers are all there is to sort.
    let case_bits = values.len().next_power_of_two() as u64 - 1;
    let key = |&case: &u32| to_key(values[case as usize]) & !case_bits | u64::from(case);
    keys.clear();
    keys.extend(cases.iter().map(key));
    keys.sort_unstable();
    push_ranked(keys, case_bits, entries);
}

/// An integer that sorts as `value` does, with NaN last.
fn to_key(value: f64) -> u64 {
    let bits = value.to_bits();
    let flips = (bits.cast_signed() >> 63).cast_unsigned() | 1 << 63;
    if value.is_nan() { u64::MAX } else { bits ^ flips }
}

fn from_key(key: u64) -> f64 {
    f64::from_bits(key ^ ((!key.cast_signed() >> 63).cast_unsigned() | 1 << 63))
}

/// Turns sorted keys into entries. A rank holds the values within noise of its first one.
fn push_ranked(keys: &[u64], case_bits: u64, entries: &mut Vec<Entry>) {
    let case = |key: u64| (key & case_bits) as u32;
    let value = |key: u64| from_key(key & !case_bits);
    let (known, missing) = keys.split_at(keys.partition_point(|&key| key < !case_bits));
    if let Some(&first) = known.first() {
        // A feature that should be zero carries the noise of the numbers that cancelled, so the
        // column's usual size counts too. Leaving out the tails keeps an outlier from setting it.
        let tail = known.len() / 8;
        let usual = value(known[tail]).abs().max(value(known[known.len() - 1 - tail]).abs());
        let noise = NOISE.max(4.0 * f64::EPSILON * case_bits as f64);
        let reach = |from: f64| from + noise * from.abs().max(usual);
        let (mut rank, mut last_of_rank) = (0, reach(value(first)));
        entries.extend(known.iter().map(|&key| {
            if value(key) > last_of_rank {
                (rank, last_of_rank) = (rank + 1, reach(value(key)));
            }
            Entry { case: case(key), rank }
        }));
    }
    entries.extend(missing.iter().map(|&key| Entry { case: case(key), rank: Entry::MISSING }));
}
