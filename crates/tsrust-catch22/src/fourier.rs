//! All sums of lagged products at once, by a Fourier transform with one series in each lane.
//!
//! A series padded to N points is a polynomial modulo xᴺ + 1. Being real, it is fixed by its
//! remainder modulo x^(N/2) - i, whose real and imaginary parts are the two halves of the series
//! (Crandall and Fagin's right-angle convolution, 1994). A butterfly splits a remainder modulo
//! x²ᵐ - w² into those modulo xᵐ - w and xᵐ + w, so the remainders form a binary tree with one root
//! of unity to a node. The leaves are squared where they lie, and the splits are undone.
//! Nothing is reordered, and no value changes its lane.

use std::f64::consts::PI;
use std::ops::Range;

use fearless_simd::{f64x4, f64x8};
use tsrust_core::{Error, memory};

use crate::rows::{Buffer, Rows};
use crate::shape::Shape;

/// A subtree with this many leaves is finished before the next is begun: a block of it fits in
/// the first-level cache. It is a power of 4.
const LEAVES_IN_CACHE: usize = 256;

/// A complex number's real and imaginary parts.
type Complex<T> = [T; 2];

#[derive(Default)]
pub(crate) struct Fourier {
    /// The root of unity of each node, for a tree of any size. Node k splits into 2k and 2k + 1.
    roots: Vec<Complex<f64>>,
    padded: Buffer,
}

impl Fourier {
    /// Row `k` is Σ `series[t] * series[t + k]`, for `k` up to `size` less the series' length.
    /// `size` is a power of two, and at least 32.
    #[inline(always)]
    pub fn lag_sums<V: Shape>(
        &mut self,
        series: Rows<'_, V>,
        size: usize,
    ) -> Result<&[f64], Error> {
        let n_leaves = size / 2;
        self.extend_roots(n_leaves)?;
        self.padded.reset::<V>(size)?;
        let (copy, padding) = self.padded.values_mut().split_at_mut(series.values().len());
        copy.copy_from_slice(series.values());
        padding.fill(0.0);

        let (real, imaginary) = self.padded.values_mut().split_at_mut(n_leaves * V::WIDTH);
        let mut tree = Tree::<V> { simd: series.simd, roots: &self.roots, real, imaginary };
        // A pass takes two levels, so an odd number of levels starts with a pass of one.
        let depth = n_leaves.ilog2();
        let spans =
            (3..=depth).filter(|&level| level % 2 == 0 || level == depth).map(|level| 1 << level);
        let subtree = n_leaves.min(LEAVES_IN_CACHE);
        for start in (0..n_leaves).step_by(subtree) {
            let end = start + subtree;
            for span in spans.clone().rev().filter(|&span| start.is_multiple_of(span.max(subtree)))
            {
                tree.pass::<true, false>(span, start..start + span.max(subtree));
            }
            tree.pass::<true, true>(4, start..end);
            for span in spans.clone().filter(|&span| end.is_multiple_of(span.max(subtree))) {
                tree.pass::<false, true>(span, end - span.max(subtree)..end);
            }
        }
        Ok(self.padded.values())
    }

    fn extend_roots(&mut self, n_nodes: usize) -> Result<(), Error> {
        let known = self.roots.len();
        memory::resize(&mut self.roots, n_nodes.max(known), [0.0; 2])?;
        for node in known.max(1)..n_nodes {
            self.roots[node] = if node % 2 == 1 && node > 1 {
                let [real, imaginary] = self.roots[node - 1];
                [-imaginary, real]
            } else {
                let path = (node.reverse_bits() >> node.leading_zeros()) / 2;
                let (sin, cos) =
                    (PI * (path as f64 + 0.25) / (1_usize << node.ilog2()) as f64).sin_cos();
                [cos, sin]
            };
        }
        Ok(())
    }
}

struct Tree<'a, V: Shape> {
    simd: V::Simd,
    roots: &'a [Complex<f64>],
    real: &'a mut [f64],
    imaginary: &'a mut [f64],
}

impl<V: Shape> Tree<'_, V> {
    /// Splits or joins the nodes of `span` leaves each. To do both is to square the leaves between.
    #[inline(always)]
    fn pass<const SPLIT: bool, const JOIN: bool>(&mut self, span: usize, leaves: Range<usize>) {
        // All of a node's butterflies have one root, so a lone series can fill a vector with them.
        if V::WIDTH == 1 && span < 32 {
            self.pass_in::<V, SPLIT, JOIN>(self.simd, span, leaves);
        } else if V::FITS_A_REGISTER {
            self.pass_in::<f64x8<V::Simd>, SPLIT, JOIN>(self.simd, span, leaves);
        } else {
            self.pass_in::<f64x4<V::Simd>, SPLIT, JOIN>(self.simd, span, leaves);
        }
    }

    #[inline(always)]
    fn pass_in<U: Shape, const SPLIT: bool, const JOIN: bool>(
        &mut self,
        simd: U::Simd,
        span: usize,
        leaves: Range<usize>,
    ) {
        let n_leaves = self.real.len() / V::WIDTH;
        let (per_leaf, has_two_levels) = (1.0 / n_leaves as f64, span.ilog2().is_multiple_of(2));
        let (values, quarter) =
            (leaves.start * V::WIDTH..leaves.end * V::WIDTH, span / 4 * V::WIDTH / U::WIDTH);
        let real = U::as_rows_mut(&mut self.real[values.clone()]).chunks_exact_mut(4 * quarter);
        let imaginary = U::as_rows_mut(&mut self.imaginary[values]).chunks_exact_mut(4 * quarter);
        for (node, (real, imaginary)) in
            ((n_leaves + leaves.start) / span..).zip(real.zip(imaginary))
        {
            let (upper, left, right) =
                (self.roots[node], self.roots[2 * node], self.roots[2 * node + 1]);
            let (real, imaginary) = (quarters(real, quarter), quarters(imaginary, quarter));
            for i in 0..quarter {
                let mut x = [[U::splat(simd, 0.0); 2]; 4];
                for k in 0..4 {
                    x[k] = [U::load(simd, &real[k][i]), U::load(simd, &imaginary[k][i])];
                }
                if SPLIT {
                    (x[0], x[2]) = split(x[0], x[2], upper);
                    (x[1], x[3]) = split(x[1], x[3], upper);
                }
                if SPLIT && has_two_levels {
                    (x[0], x[1]) = split(x[0], x[1], left);
                    (x[2], x[3]) = split(x[2], x[3], right);
                }
                if SPLIT && JOIN {
                    for [re, im] in &mut x {
                        (*re, *im) = (re.mul_add(*re, im.square()) * per_leaf, U::splat(simd, 0.0));
                    }
                }
                if JOIN && has_two_levels {
                    (x[0], x[1]) = join(x[0], x[1], left);
                    (x[2], x[3]) = join(x[2], x[3], right);
                }
                if JOIN {
                    (x[0], x[2]) = join(x[0], x[2], upper);
                    (x[1], x[3]) = join(x[1], x[3], upper);
                }
                for k in 0..4 {
                    (real[k][i], imaginary[k][i]) = (x[k][0].to_row(), x[k][1].to_row());
                }
            }
        }
    }
}

#[inline(always)]
fn quarters<T>(rows: &mut [T], quarter: usize) -> [&mut [T]; 4] {
    let (first, rest) = rows.split_at_mut(quarter);
    let (second, rest) = rest.split_at_mut(quarter);
    let (third, rest) = rest.split_at_mut(quarter);
    [first, second, third, &mut rest[..quarter]]
}

#[inline(always)]
fn split<V: Shape>(
    [a, b]: Complex<V>,
    high: Complex<V>,
    root: Complex<f64>,
) -> (Complex<V>, Complex<V>) {
    let [c, d] = times(high, root);
    ([a + c, b + d], [a - c, b - d])
}

/// Undoes [`split`], but for a factor of 2.
#[inline(always)]
fn join<V: Shape>(
    [a, b]: Complex<V>,
    [c, d]: Complex<V>,
    [cos, sin]: Complex<f64>,
) -> (Complex<V>, Complex<V>) {
    ([a + c, b + d], times([a - c, b - d], [cos, -sin]))
}

#[inline(always)]
fn times<V: Shape>([re, im]: Complex<V>, [cos, sin]: Complex<f64>) -> Complex<V> {
    [re.mul_sub(cos, im * sin), im.mul_add(cos, re * sin)]
}
