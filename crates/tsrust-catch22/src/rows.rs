//! Time-major storage: row `t` holds point `t` of every series.

use fearless_simd::{f64x8, prelude::*};
use tsrust_core::moments::{self, Sample};
use tsrust_core::{Error, memory};

use crate::shape::{LANES, Lanes, Shape};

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

    /// The `i`th eight values: a row of a block, or eight points of a lone series. Work that treats
    /// all values alike takes them so. Past the end comes `padding`.
    #[inline(always)]
    pub fn full_vector(self, i: usize, padding: f64) -> f64x8<V::Simd> {
        let values = self.values();
        match values.as_chunks().0.get(i) {
            Some(chunk) => f64x8::load_array_ref(self.simd, chunk),
            None => f64x8::from_fn(self.simd, |k| *values.get(i * LANES + k).unwrap_or(&padding)),
        }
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

    /// Writes each series on its own: point `t` of lane `lane` goes to `out[lane * stride + t]`.
    #[inline(always)]
    pub fn separate(self, out: &mut [f64], stride: usize) {
        if V::WIDTH == 1 {
            return out[..self.len()].copy_from_slice(self.values());
        }
        let (squares, rest) = self.values().as_chunks::<LANES>().0.as_chunks::<LANES>();
        for (i, square) in squares.iter().enumerate() {
            let mut vectors = [f64x8::splat(self.simd, 0.0); LANES];
            for (vector, row) in vectors.iter_mut().zip(square) {
                *vector = f64x8::load_array_ref(self.simd, row);
            }
            for (lane, points) in transpose(vectors).into_iter().enumerate() {
                points.store_slice(&mut out[lane * stride + i * LANES..][..LANES]);
            }
        }
        for (t, row) in (squares.len() * LANES..).zip(rest) {
            for (lane, &value) in row.iter().enumerate() {
                out[lane * stride + t] = value;
            }
        }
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
        if V::WIDTH == 1 {
            let (low, high) = moments::extremes(self.simd, self.values());
            return (self.splat(low), self.splat(high));
        }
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

/// Exchanges the rows and the columns of a square.
#[inline(always)]
pub(crate) fn transpose<S: Simd>(mut vectors: [f64x8<S>; LANES]) -> [f64x8<S>; LANES] {
    for _ in 0..LANES.ilog2() {
        let before = vectors;
        for k in 0..LANES / 2 {
            (vectors[2 * k], vectors[2 * k + 1]) = before[k].interleave(before[k + LANES / 2]);
        }
    }
    vectors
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
    pub fn reset<V: Shape>(&mut self, n_rows: usize) -> Result<&mut [V::Row], Error> {
        self.resize(n_rows * V::WIDTH)?;
        Ok(&mut V::as_rows_mut(self.values_mut())[..n_rows])
    }

    /// As [`Self::reset`], for writing what [`Rows::full_vector`] reads.
    #[inline(always)]
    pub fn reset_to_full_vectors<V: Shape>(
        &mut self,
        n_rows: usize,
    ) -> Result<&mut [Lanes], Error> {
        self.reset::<V>(n_rows)?;
        Ok(&mut self.storage[self.start..].as_chunks_mut().0[..self.len.div_ceil(LANES)])
    }

    /// Keeps the first `n_rows` rows.
    #[inline(always)]
    pub fn truncate<V: Shape>(&mut self, n_rows: usize) {
        self.len = self.len.min(n_rows * V::WIDTH);
    }

    /// Stores a lone series.
    #[inline(always)]
    pub fn copy(&mut self, series: &[f64]) -> Result<(), Error> {
        self.resize(series.len())?;
        self.values_mut().copy_from_slice(series);
        Ok(())
    }

    /// Stores series of one length, one in each lane.
    #[inline(always)]
    pub fn interleave<V: Shape>(
        &mut self,
        simd: V::Simd,
        mut series: [&[f64]; LANES],
    ) -> Result<(), Error> {
        let n_rows = series[0].len();
        if V::WIDTH == 1 {
            return self.copy(series[0]);
        }
        self.reset::<V>(n_rows)?;
        for one in &mut series {
            *one = &one[..n_rows];
        }
        let (squares, rest) = self.values_mut().as_chunks_mut::<LANES>().0.as_chunks_mut::<LANES>();
        for (i, square) in squares.iter_mut().enumerate() {
            let mut vectors = [f64x8::splat(simd, 0.0); LANES];
            for (vector, one) in vectors.iter_mut().zip(series) {
                *vector = f64x8::load_array_ref(simd, &one.as_chunks().0[i]);
            }
            for (row, points) in square.iter_mut().zip(transpose(vectors)) {
                points.store_array(row);
            }
        }
        for (t, row) in (squares.len() * LANES..).zip(rest) {
            *row = *f64x8::from_fn(simd, |lane| series[lane][t]);
        }
        Ok(())
    }

    #[inline(always)]
    fn resize(&mut self, len: usize) -> Result<(), Error> {
        self.len = len;
        if self.start + len + LANES > self.storage.len() { self.grow() } else { Ok(()) }
    }

    #[cold]
    fn grow(&mut self) -> Result<(), Error> {
        self.storage = Vec::new();
        self.storage = memory::zeros(&[self.len + self.len / 8 + 2 * LANES])?;
        self.start = self.storage.as_ptr().addr().wrapping_neg() / size_of::<f64>() % LANES;
        Ok(())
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
