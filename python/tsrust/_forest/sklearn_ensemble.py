"""A forest of any scikit-learn estimator, on features that are computed in Rust."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.tree import BaseDecisionTree
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import has_fit_parameter

from tsrust._forest.ensemble import Training, Votes
from tsrust._forest.inspection import IntervalSet, NativeCurves, draw_interval_sets
from tsrust._forest.scheme import Scheme
from tsrust._native import forest as native
from tsrust._native import runtime
from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats, Indices, Labels
from tsrust._series.collection import Collection

# What even the smallest fitted estimator takes.
_LEAST_BYTES_PER_CLONE = 250
# scikit-learn's trees round features to float32, and take those within 1e-7 for equal.
_LEAST_SPREAD_FOR_TREES = 1e-5


class SklearnEnsemble:
    """Clones of a `base_estimator`, each fitted on the columns of its own intervals."""

    def __init__(self, scheme: Scheme, classes: Labels | None, estimators: list[Any]) -> None:
        self.layout = scheme.layout
        self._scheme, self._classes, self._estimators = scheme, classes, estimators

    @classmethod
    def fit(
        cls, training: Training, n_jobs: int | None, verbose: object
    ) -> tuple[SklearnEnsemble, list[Votes]]:
        """Fit the clones, and collect their out-of-bag votes."""
        base = training.base_estimator
        if training.targets.weights is not None and not has_fit_parameter(base, "sample_weight"):
            raise ValueError(
                f"base_estimator is a {type(base).__name__}, whose fit takes no sample_weight, "
                "so the forest cannot use sample_weight or class_weight."
            )
        if isinstance(base, BaseDecisionTree):
            _check_spread(training.series.values)
        if training.seconds is None:
            n_trees = training.n_trees
            runtime.ensure_fits(n_trees * _LEAST_BYTES_PER_CLONE, f"{n_trees:,} estimators")
        if share := training.targets.least_leaf_share:
            base.set_params(min_weight_fraction_leaf=share)
        fitted = [pair for part in training.map_trees(_grow, n_jobs, verbose) for pair in part]
        ensemble = cls(training.scheme, training.classes, [estimator for estimator, _ in fitted])
        return ensemble, [votes for _, votes in fitted]

    def __len__(self) -> int:
        return len(self._estimators)

    def predict(self, series: Collection, run: Run) -> Floats:
        features = _feature_maker(self._scheme, series, run)

        def share(tree: int) -> Floats:
            return _outputs(self._estimators[tree], features(tree), self._classes) / len(self)

        shares = _on_threads(share, range(len(self)), run)
        return sum(shares, start=next(shares))

    def intervals(self, tree: int) -> list[IntervalSet]:
        return draw_interval_sets(self._scheme, tree)

    def estimator(self, tree: int) -> Any:
        return self._estimators[tree]

    def importance(self, normalise: bool) -> NativeCurves:
        trees = [_splits(estimator) for estimator in self._estimators]
        return native.importance(self._scheme, trees, normalise)

    def state(self) -> dict[str, Any]:
        raise ValueError(
            f"A model file cannot hold a {type(self._estimators[0]).__name__} as base_estimator. "
            "Use pickle, which works for every estimator."
        )


def _check_spread(values: Floats) -> None:
    low, high = float(values.min()), float(values.max())
    if 0 < high - low < _LEAST_SPREAD_FOR_TREES * max(1, -low, high):
        raise ValueError(
            f"X varies by only {high - low:.3g} around {low:.3g}, a scale that scikit-learn's "
            "trees round away. Use base_estimator=None, or put "
            "tsrust.preprocessing.Standardize(per_series=False) before the forest."
        )


def _grow(start: int, stop: int, run: Run, training: Training) -> list[tuple[Any, Votes]]:
    deadline = time.monotonic() + (training.seconds or np.inf)
    features = _feature_maker(training.scheme, training.series, run)
    trees = takewhile(lambda tree: tree == start or time.monotonic() < deadline, range(start, stop))
    fitted = []
    for pair in _on_threads(lambda tree: _fit_one(training, tree, features(tree)), trees, run):
        fitted.append(pair)
        if run.progress:
            run.progress(len(fitted))
    return fitted


def _fit_one(training: Training, tree: int, features: Floats) -> tuple[Any, Votes]:
    values, weights = training.targets.values, training.targets.weights
    y = values if training.classes is None else training.classes[values.astype(np.intp)]
    rng = np.random.default_rng([training.scheme.seed, tree])

    def fit(cases: Indices) -> Any:
        estimator = clone(training.base_estimator)
        names = [name for name in estimator.get_params() if name.split("__")[-1] == "random_state"]
        estimator.set_params(**{name: int(rng.integers(2**31)) for name in sorted(names)})
        options = {} if weights is None else {"sample_weight": weights[cases]}
        return estimator.fit(features[cases], y[cases], **options)

    cases = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
    estimator = fit(cases)
    sample = rng.choice(cases, len(cases))
    left_out = np.setdiff1d(np.arange(len(y)), sample)
    # Many classifiers refuse a sample of one class, which small training sets do draw.
    is_one_class = training.classes is not None and np.ptp(values[sample]) == 0
    if not training.out_of_bag or not len(left_out) or is_one_class:
        return estimator, (left_out[:0], left_out[:0], values[:0])
    outputs = _outputs(fit(sample), features[left_out], training.classes)
    rows, columns = np.indices(outputs.shape).reshape(2, -1)
    return estimator, (left_out[rows], columns, outputs.ravel())


def _feature_maker(scheme: Scheme, series: Collection, run: Run) -> Callable[[int], Floats]:
    """Return a function from a tree's number to its feature matrix for `series`."""
    views = scheme.layout.represent(series, Run(run.n_threads))
    extra = [series.lengths[:, None]] if scheme.layout.length_is_feature else []

    def features(tree: int) -> Floats:
        sets = zip(draw_interval_sets(scheme, tree), views, strict=True)
        return np.hstack([*(one.transform(view) for one, view in sets), *extra])

    return features


def _outputs(estimator: Any, features: Floats, classes: Labels | None) -> Floats:
    """Return predicted targets in one column, or probabilities in one for each of `classes`."""
    if classes is None:
        return np.asarray(estimator.predict(features), dtype=float).reshape(len(features), 1)
    outputs = np.zeros((len(features), len(classes)))
    if hasattr(estimator, "predict_proba"):
        outputs[:, classes.searchsorted(estimator.classes_)] = estimator.predict_proba(features)
    else:
        outputs[np.arange(len(features)), classes.searchsorted(estimator.predict(features))] = 1
    return outputs


def _splits(estimator: Any) -> list[tuple[int, float]]:
    """Return the column and the gain of each split of a scikit-learn tree."""
    nodes = getattr(estimator, "tree_", None)
    if nodes is None or not hasattr(nodes, "impurity"):
        raise ValueError(
            "Importance curves need a decision tree of scikit-learn's or tsrust's, but "
            f"base_estimator is a {type(estimator).__module__}.{type(estimator).__name__}."
        )
    splits, weights = np.flatnonzero(nodes.children_left >= 0), nodes.weighted_n_node_samples
    total = nodes.impurity * weights
    remaining = total[nodes.children_left[splits]] + total[nodes.children_right[splits]]
    gains = (total[splits] - remaining) / weights[splits]
    return list(zip(nodes.feature[splits].tolist(), gains.tolist(), strict=True))


def _on_threads[Result](
    work: Callable[[int], Result], trees: Iterable[int], run: Run
) -> Iterator[Result]:
    threads = Parallel(run.n_threads, backend="threading", return_as="generator", batch_size=1)
    yield from threads(map(delayed(work), trees))
