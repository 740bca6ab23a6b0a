//! Time-major storage: row `t` holds point `t` of every series.

use fearless_simd::{f64x8, prelude::*};
use tsrust_core::moments::Sample;

use crate::shape::{LANES, Shape};

/// Borrowed rows, read as vectors. Iterating takes them off the front.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, V: Shape> {
    pub simd: V::Simd,
    rows: &'a [V::Row],
}

impl<'a, V: Shape> Rows<'a, V> {
    #[inline(always)]
    pub fn new(simd: V::Simd, rows: &'a [V::Row]) -> Self {
        Self { simd, rows }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub fn at(self, t: usize) -> V {
        V::load(self.simd, &self.rows[t])
    }

    #[inline(always)]
    pub fn values(self) -> &'a [f64] {
        V::flatten(self.rows)
    }

    /// The rows from `start` on.
    #[inline(always)]
    pub fn after(self, start: usize) -> Self {
        Self { rows: &self.rows[start..], ..self }
    }

    /// The rows before `end`.
    #[inline(always)]
    pub fn before(self, end: usize) -> Self {
        Self { rows: &self.rows[..end], ..self }
    }

    /// The series in one lane.
    #[inline(always)]
    pub fn lane(self, lane: usize) -> impl ExactSizeIterator<Item = f64> + 'a {
        self.rows.iter().map(move |row| row.as_ref()[lane % V::WIDTH])
    }

    #[inline(always)]
    pub fn splat(self, value: f64) -> V {
        V::splat(self.simd, value)
    }

    /// The mean of each series, summed from left to right.
    #[inline(always)]
    pub fn mean(self) -> V {
        self.total(|value| value) / self.len() as f64
    }

    /// The least and the greatest value of each series.
    #[inline(always)]
    pub fn extremes(self) -> (V, V) {
        let (mut low, mut high) = (self.at(0), self.at(0));
        for value in self {
            (low, high) = (low.min(value), high.max(value));
        }
        (low, high)
    }
}

impl<V: Shape> Sample<V> for Rows<'_, V> {
    #[inline(always)]
    fn size(self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn total(self, term: impl Fn(V) -> V) -> V {
        let mut sum = self.splat(0.0);
        for value in self {
            sum += term(value);
        }
        sum
    }
}

impl<V: Shape> Iterator for Rows<'_, V> {
    type Item = V;

    #[inline(always)]
    fn next(&mut self) -> Option<V> {
        let (first, rest) = self.rows.split_first()?;
        self.rows = rest;
        Some(V::load(self.simd, first))
    }
}

impl<V: Shape> DoubleEndedIterator for Rows<'_, V> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<V> {
        let (last, rest) = self.rows.split_last()?;
        self.rows = rest;
        Some(V::load(self.simd, last))
    }
}

/// Reusable memory for rows of either width. It starts on a cache line, so that no row spans two.
#[derive(Default)]
pub(crate) struct Buffer {
    storage: Vec<f64>,
    start: usize,
    len: usize,
}

impl Buffer {
    /// Makes room for `n_rows` rows, whose values are arbitrary.
    #[inline(always)]
    pub fn reset<V: Shape>(&mut self, n_rows: usize) -> &mut [V::Row] {
        self.len = n_rows * V::WIDTH;
        if self.start + self.len > self.storage.len() {
            self.grow();
        }
        &mut V::as_rows_mut(self.values_mut())[..n_rows]
    }

    /// Keeps the first `n_rows` rows.
    #[inline(always)]
    pub fn truncate<V: Shape>(&mut self, n_rows: usize) {
        self.len = self.len.min(n_rows * V::WIDTH);
    }

    /// Stores series of one length, one in each lane.
    #[inline(always)]
    pub fn interleave<S: Simd>(
        &mut self,
        simd: S,
        mut series: [&[f64]; LANES],
    ) -> Rows<'_, f64x8<S>> {
        let n_rows = series[0].len();
        for one in &mut series {
            *one = &one[..n_rows];
        }
        let rows = self.reset::<f64x8<S>>(n_rows);
        for t in 0..n_rows {
            rows[t] = *f64x8::from_fn(simd, |lane| series[lane][t]);
        }
        Rows::new(simd, rows)
    }

    #[cold]
    fn grow(&mut self) {
        self.storage = vec![0.0; self.len + self.len / 8 + LANES];
        self.start = self.storage.as_ptr().addr().wrapping_neg() / size_of::<f64>() % LANES;
    }

    #[inline(always)]
    pub fn rows<V: Shape>(&self, simd: V::Simd) -> Rows<'_, V> {
        Rows::new(simd, V::as_rows(self.values()))
    }

    /// Point `t` of lane `lane` is at `t * V::WIDTH + lane`.
    #[inline(always)]
    pub fn values(&self) -> &[f64] {
        &self.storage[self.start..][..self.len]
    }

    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.storage[self.start..][..self.len]
    }
}
