//! Fourier transforms of one lane at a time.

use std::sync::Arc;

use realfft::num_complex::Complex64;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

/// Plans and buffers. Sizes are 2ᵏ or 3·2ᵏ, so all plans together are a few times the largest.
#[derive(Default)]
pub(crate) struct Fourier {
    planner: RealFftPlanner<f64>,
    forward: Option<Arc<dyn RealToComplex<f64>>>,
    signal: Vec<f64>,
    spectrum: Vec<Complex64>,
    scratch: Vec<Complex64>,
}

impl Fourier {
    /// Terms 0 to `size / 2` of the transform of `series`, padded with zeros to `size`.
    #[inline(always)]
    pub fn spectrum(&mut self, series: impl Iterator<Item = f64>, size: usize) -> &mut [Complex64] {
        self.signal.clear();
        self.signal.extend(series);
        self.signal.resize(size, 0.0);
        self.spectrum.resize(size / 2 + 1, Complex64::ZERO);
        self.forward.take_if(|plan| plan.len() != size);
        let plan = self.forward.get_or_insert_with(|| self.planner.plan_fft_forward(size));
        self.scratch.resize(plan.get_scratch_len(), Complex64::ZERO);
        plan.process_with_scratch(&mut self.signal, &mut self.spectrum, &mut self.scratch)
            .expect("the buffers were sized for this plan");
        &mut self.spectrum
    }

    /// Σ `series[t] * series[t + k]` for each `k` below `n_lags`.
    #[inline(always)]
    pub fn lag_sums(
        &mut self,
        series: impl ExactSizeIterator<Item = f64>,
        n_lags: usize,
    ) -> &[f64] {
        // With less padding, these lags would wrap around.
        let needed = series.len() + n_lags;
        let power = needed.next_power_of_two();
        let size = if power / 4 * 3 >= needed { power / 4 * 3 } else { power };
        let per_size = 1.0 / size as f64;
        for term in self.spectrum(series, size) {
            *term = Complex64::from(term.norm_sqr() * per_size);
        }
        let plan: Arc<dyn ComplexToReal<f64>> = self.planner.plan_fft_inverse(size);
        self.scratch.resize(plan.get_scratch_len(), Complex64::ZERO);
        plan.process_with_scratch(&mut self.spectrum, &mut self.signal, &mut self.scratch)
            .expect("the buffers were sized for this plan, and the spectrum is real");
        &self.signal[..n_lags]
    }
}
