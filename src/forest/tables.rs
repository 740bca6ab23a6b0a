//! The tables of trees and plans, as a dictionary of 2-D arrays.

use numpy::{Element, IntoPyArray, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tsrust_core::memory;
use tsrust_forest::{PlanTables, TreeTables};

use crate::error::to_python;

pub fn of_trees(py: Python<'_>, trees: TreeTables) -> PyResult<Bound<'_, PyDict>> {
    let stored = PyDict::new(py);
    put(&stored, "tree_sizes", trees.tree_sizes.into_flattened(), 2)?;
    put(&stored, "nodes", trees.nodes.into_flattened(), 3)?;
    put(&stored, "splits", trees.splits.into_flattened(), 2)?;
    put(&stored, "outputs", trees.outputs, 1)?;
    put(&stored, "values", trees.values, 1)?;
    Ok(stored)
}

pub fn of_forest(
    py: Python<'_>,
    plans: PlanTables,
    trees: TreeTables,
) -> PyResult<Bound<'_, PyDict>> {
    let stored = of_trees(py, trees)?;
    put(&stored, "set_sizes", plans.set_sizes.into_flattened(), 2)?;
    put(&stored, "intervals", plans.intervals.into_flattened(), 3)?;
    put(&stored, "attributes", plans.attributes, 1)?;
    Ok(stored)
}

pub fn trees(stored: &Bound<'_, PyDict>) -> PyResult<TreeTables> {
    Ok(TreeTables {
        tree_sizes: get(stored, "tree_sizes")?,
        nodes: get(stored, "nodes")?,
        splits: get(stored, "splits")?,
        outputs: get::<_, 1>(stored, "outputs")?.into_flattened(),
        values: get::<_, 1>(stored, "values")?.into_flattened(),
    })
}

pub fn plans(stored: &Bound<'_, PyDict>) -> PyResult<PlanTables> {
    Ok(PlanTables {
        set_sizes: get(stored, "set_sizes")?,
        intervals: get(stored, "intervals")?,
        attributes: get::<_, 1>(stored, "attributes")?.into_flattened(),
    })
}

fn put<T: Element>(
    stored: &Bound<'_, PyDict>,
    name: &str,
    values: Vec<T>,
    width: usize,
) -> PyResult<()> {
    let shape = [values.len() / width, width];
    stored.set_item(name, values.into_pyarray(stored.py()).reshape(shape)?)
}

fn get<T: Element + Copy, const WIDTH: usize>(
    stored: &Bound<'_, PyDict>,
    name: &str,
) -> PyResult<Vec<[T; WIDTH]>> {
    // A copy is aligned and in C order, which an unpickled array need not be.
    let copy = stored.as_any().get_item(name)?.call_method0("copy")?;
    let table: PyReadonlyArray2<'_, T> = copy.extract()?;
    if table.shape()[1] != WIDTH {
        return Err(PyValueError::new_err(format!("{name} must have {WIDTH} columns")));
    }
    memory::collect(table.as_slice()?.as_chunks().0.iter().copied()).map_err(to_python)
}
