//! The interval forests.

mod arguments;
mod tables;

#[pyo3::pymodule(submodule)]
pub mod forest {
    use std::time::Duration;

    use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1, PyReadwriteArray1};
    use pyo3::exceptions::PyIndexError;
    use pyo3::prelude::*;
    use pyo3::types::PyDict;
    use tsrust_core::{Job, memory};
    use tsrust_forest::importance::{Curves, Importance, Scaling};
    use tsrust_forest::{Attribute, Error, Plan, Training, View};

    use super::arguments::{
        LayoutArg, SchemeArg, SetParts, SplitterArg, TargetsArg, TrainingArg, parse_all,
    };
    use super::tables;
    use crate::arrays::CollectionArg;
    use crate::error::to_python;
    use crate::job::Run;

    type Array<'py, T> = Bound<'py, PyArray1<T>>;

    /// The cases, outputs and values of the out-of-bag votes.
    type Votes<'py> = (Array<'py, u32>, Array<'py, u32>, Array<'py, f64>);

    /// Importance curves, each with its view, channel and attribute; and the length's importance.
    type KeyedCurves<'py> =
        (Vec<((&'static str, usize, &'static str), Array<'py, f64>)>, Option<f64>);

    fn keyed(py: Python<'_>, curves: Curves) -> KeyedCurves<'_> {
        let keyed = |((view, channel, attribute), curve): ((View, _, _), Vec<f64>)| {
            ((view.name(), channel, attribute), curve.into_pyarray(py))
        };
        (curves.of_intervals.into_iter().map(keyed).collect(), curves.of_length)
    }

    fn scaling(normalise: bool) -> Scaling {
        if normalise { Scaling::BySplits } else { Scaling::ByCoverage }
    }

    /// The curves of trees that were grown elsewhere, from the column and gain of each split.
    #[pyfunction]
    fn importance(
        py: Python<'_>,
        scheme: SchemeArg,
        trees: Vec<Vec<(usize, f64)>>,
        normalise: bool,
    ) -> PyResult<KeyedCurves<'_>> {
        let scheme = scheme.build()?;
        let mut importance = Importance::new(scheme.layout(), scaling(normalise));
        for (tree, splits) in trees.into_iter().enumerate() {
            let plan = scheme.plan(tree).map_err(to_python)?;
            importance.add(&plan, splits.into_iter()).map_err(to_python)?;
        }
        Ok(keyed(py, importance.curves()))
    }

    #[pyfunction]
    fn attribute_names() -> Vec<&'static str> {
        Attribute::all().map(|(_, name)| name).collect()
    }

    #[pyfunction]
    fn view_length(view: &str, n_timepoints: usize) -> PyResult<usize> {
        Ok(view.parse::<View>().map_err(to_python)?.length(n_timepoints))
    }

    #[pyfunction]
    fn representations<'py>(
        py: Python<'py>,
        layout: LayoutArg,
        series: CollectionArg<'_>,
        run: Run,
    ) -> PyResult<Vec<Array<'py, f64>>> {
        let (layout, series) = (layout.build()?, series.view()?);
        let views = run.detached(py, |job| layout.representations(series, job))?;
        Ok(views.into_iter().map(|view| view.into_pyarray(py)).collect())
    }

    #[pyfunction]
    fn draw_plan(scheme: SchemeArg, tree: usize) -> PyResult<Vec<SetParts>> {
        Ok(SetParts::of_plan(&scheme.build()?.plan(tree).map_err(to_python)?))
    }

    /// The features of a plan, column after column.
    #[pyfunction]
    fn transform<'py>(
        py: Python<'py>,
        layout: LayoutArg,
        sets: Vec<SetParts>,
        series: CollectionArg<'_>,
        run: Run,
    ) -> PyResult<Array<'py, f64>> {
        let (layout, series) = (layout.build()?, series.view()?);
        let sets = sets.into_iter().map(SetParts::build).collect::<PyResult<_>>()?;
        let plan = Plan::new(&layout, sets).map_err(to_python)?;
        Ok(run.detached(py, |job| plan.transform(&layout, series, job))?.into_pyarray(py))
    }

    /// The tables of trees `start..stop`, and their votes.
    #[pyfunction]
    fn fit_forest<'py>(
        py: Python<'py>,
        start: usize,
        stop: usize,
        training: TrainingArg<'_>,
        grid: SplitterArg,
        run: Run,
    ) -> PyResult<(Bound<'py, PyDict>, Votes<'py>)> {
        let TrainingArg { scheme, series, targets, seconds, out_of_bag } = training;
        let training = Training {
            scheme: &scheme.build()?,
            targets: &targets.build().map_err(to_python)?,
            splitter: grid.build(),
            time_limit: seconds.map(|s| Duration::try_from_secs_f64(s).unwrap_or(Duration::MAX)),
            out_of_bag,
        };
        let series = series.view()?;
        let ((plans, trees), (cases, outputs, values)) = run.detached(py, |job| {
            let (forest, votes) = training.fit(series, start..stop, job)?;
            let cases = memory::collect(votes.iter().map(|vote| vote.case))?;
            let outputs = memory::collect(votes.iter().map(|vote| vote.output))?;
            let values = memory::collect(votes.iter().map(|vote| vote.value))?;
            Ok::<_, Error>((forest.to_tables()?, (cases, outputs, values)))
        })?;
        let votes = (cases.into_pyarray(py), outputs.into_pyarray(py), values.into_pyarray(py));
        Ok((tables::of_forest(py, plans, trees)?, votes))
    }

    /// The tables of a tree on features that lie column after column.
    #[pyfunction]
    fn fit_tree<'py>(
        py: Python<'py>,
        columns: PyReadonlyArray1<'_, f64>,
        targets: TargetsArg<'_>,
        grid: SplitterArg,
        seed: u64,
    ) -> PyResult<Bound<'py, PyDict>> {
        let (columns, targets, splitter) =
            (columns.as_slice()?, targets.build().map_err(to_python)?, grid.build());
        let fit = |job: &Job<'_>| {
            tsrust_forest::Tree::fit(columns, &targets, splitter, seed, job)?.to_tables()
        };
        tables::of_trees(py, Run::SERIAL.detached(py, fit)?)
    }

    #[pyclass(frozen)]
    struct Forest(tsrust_forest::Forest);

    #[pymethods]
    impl Forest {
        #[new]
        fn new(
            layout: LayoutArg,
            pool: Vec<String>,
            n_outputs: usize,
            stored: &Bound<'_, PyDict>,
        ) -> PyResult<Self> {
            let (layout, pool) = (layout.build()?, parse_all(&pool)?);
            let (plans, trees) = (tables::plans(stored)?, tables::trees(stored)?);
            let forest =
                tsrust_forest::Forest::from_tables(layout, pool, n_outputs, &plans, &trees);
            forest.map(Self).map_err(to_python)
        }

        fn __len__(&self) -> usize {
            self.0.trees().len()
        }

        fn tables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
            let (plans, trees) = self.0.to_tables().map_err(to_python)?;
            tables::of_forest(py, plans, trees)
        }

        fn holds_probabilities(&self) -> bool {
            self.0.trees().all(|(_, tree)| tree.holds_probabilities())
        }

        fn plan(&self, index: usize) -> PyResult<Vec<SetParts>> {
            Ok(SetParts::of_plan(self.member(index)?.0))
        }

        fn importance<'py>(&self, py: Python<'py>, normalise: bool) -> PyResult<KeyedCurves<'py>> {
            Ok(keyed(py, py.detach(|| self.0.importance(scaling(normalise))).map_err(to_python)?))
        }

        /// The number of columns of one tree, and its tables.
        fn tree<'py>(
            &self,
            py: Python<'py>,
            index: usize,
        ) -> PyResult<(usize, Bound<'py, PyDict>)> {
            let tree = self.member(index)?.1;
            Ok((tree.n_columns(), tables::of_trees(py, tree.to_tables().map_err(to_python)?)?))
        }

        fn predict(
            &self,
            py: Python<'_>,
            series: CollectionArg<'_>,
            mut out: PyReadwriteArray1<'_, f64>,
            run: Run,
        ) -> PyResult<()> {
            let (series, out) = (series.view()?, out.as_slice_mut()?);
            run.detached(py, |job| self.0.predict(series, out, job))
        }
    }

    impl Forest {
        fn member(&self, index: usize) -> PyResult<(&Plan, &tsrust_forest::Tree)> {
            self.0.trees().nth(index).ok_or_else(|| PyIndexError::new_err("there is no such tree"))
        }
    }

    #[pyclass(frozen)]
    struct Tree(tsrust_forest::Tree);

    #[pymethods]
    impl Tree {
        #[new]
        fn new(n_columns: usize, n_outputs: usize, stored: &Bound<'_, PyDict>) -> PyResult<Self> {
            let tree =
                tsrust_forest::Tree::from_tables(n_columns, n_outputs, &tables::trees(stored)?);
            tree.map(Self).map_err(to_python)
        }

        fn tables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
            tables::of_trees(py, self.0.to_tables().map_err(to_python)?)
        }

        fn holds_probabilities(&self) -> bool {
            self.0.holds_probabilities()
        }

        /// The columns, thresholds and gains of the splits.
        fn splits(&self) -> (Vec<usize>, Vec<f64>, Vec<f64>) {
            self.0.splits().collect()
        }

        fn predict(
            &self,
            py: Python<'_>,
            rows: PyReadonlyArray1<'_, f64>,
            mut out: PyReadwriteArray1<'_, f64>,
        ) -> PyResult<()> {
            let (rows, out) = (rows.as_slice()?, out.as_slice_mut()?);
            Run::SERIAL.detached(py, |job| self.0.predict(rows, out, job))
        }
    }
}
