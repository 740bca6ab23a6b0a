//! The instruction set, and the checks that every method shares.

#[pyo3::pymodule(submodule)]
pub mod runtime {
    use pyo3::prelude::*;
    use pyo3::types::PyList;
    use tsrust_core::memory::{self, Bytes};
    use tsrust_core::simd::InstructionSet;

    use crate::arrays::{self, CollectionArg, CollectionParts};
    use crate::error::to_python;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn refuse_an_unknown_cap(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        InstructionSet::cap_from_environment().map(drop).map_err(to_python)
    }

    #[pyfunction]
    fn available_cores() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    #[pyfunction]
    fn instruction_set() -> &'static str {
        InstructionSet::active().name()
    }

    #[pyfunction]
    fn supported_instruction_sets() -> Vec<&'static str> {
        InstructionSet::supported().map(InstructionSet::name).collect()
    }

    #[pyfunction]
    fn cap_instruction_set(name: &str) -> PyResult<&'static str> {
        Ok(name.parse::<InstructionSet>().map_err(to_python)?.cap().name())
    }

    #[pyfunction]
    fn pack<'py>(cases: &Bound<'py, PyList>) -> PyResult<Option<CollectionParts<'py>>> {
        arrays::pack(cases)
    }

    /// The case, channel, position and value of the first NaN or infinity.
    #[pyfunction]
    fn find_non_finite(series: CollectionArg<'_>) -> PyResult<Option<(usize, usize, usize, f64)>> {
        Ok(match series.view()?.check_finite() {
            Err(tsrust_core::Error::NonFinite { case, channel, position, value }) => {
                Some((case, channel, position, value))
            }
            _ => None,
        })
    }

    #[pyfunction]
    fn ensure_fits(n_bytes: f64, what: String) -> PyResult<()> {
        memory::ensure_fits(Bytes(n_bytes), || what).map_err(to_python)
    }
}
