"""Single trees: those inside a forest, and the time series tree as an estimator of its own."""

import sys
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags

from tsrust._estimator.base import SeriesClassifier
from tsrust._estimator.isolation import all_or_nothing
from tsrust._estimator.targets import as_labels, as_sample_weight, encode_labels
from tsrust._forest.class_weights import weigh_classes
from tsrust._forest.scheme import Tables, Targets
from tsrust._native import forest as native
from tsrust._runtime.memory import allocate
from tsrust._runtime.parameters import check_int, draw_seed
from tsrust._runtime.types import CollectionLike, Floats, Indices, Labels, RandomStateLike
from tsrust._series.collection import Collection
from tsrust._series.input import as_collection, as_series

_MOST_THRESHOLDS = 2**32 - 2
# What a leaf has in place of a column.
_LEAF = 2**32 - 1
# A leaf's frequencies are mixed with this many cases' worth of its parent's. Balanced accuracy on
# imbalanced archive sets was flat from 4 to 16.
_CASES_FROM_PARENT = 8


class Tree:
    """A fitted regression tree on a table of features.

    Attributes
    ----------
    n_features_in_ : int
        The number of columns that it reads.
    """

    def __init__(self, n_columns: int, n_outputs: int, tables: Tables) -> None:
        self.n_features_in_ = n_columns
        self._n_outputs = n_outputs
        self._native = native.Tree(n_columns, n_outputs, tables)

    def __reduce__(self) -> tuple[Any, ...]:
        return Tree, (self.n_features_in_, self._n_outputs, self.tables())

    def tables(self) -> Tables:
        """Return the nodes and leaves as plain arrays."""
        return self._native.tables()

    def holds_probabilities(self) -> bool:
        """Tell whether every leaf holds probabilities, as those of a classifier must."""
        return self._native.holds_probabilities()

    def splits(self) -> tuple[Indices, Floats, Floats]:
        """Return the column, threshold and gain of each split, the root first."""
        columns, thresholds, gains = self._native.splits()
        return np.array(columns, dtype=np.intp), np.array(thresholds), np.array(gains)

    def outputs(self, X: CollectionLike) -> Floats:
        """Return what the leaf of each row of `X` holds, of shape (n_cases, n_outputs)."""
        rows = as_collection(X, allow_nan=True)
        if (n_columns := _count_columns(rows)) != self.n_features_in_:
            raise ValueError(
                f"X has {n_columns} features, but the tree reads {self.n_features_in_}."
            )
        out = allocate((len(rows), self._n_outputs), "prediction")
        self._native.predict(rows.values, out.reshape(-1))
        return out


class FittedTree:
    """One tree of a forest, which reads the columns of its intervals.

    Attributes
    ----------
    tree_ : object
        Its ``splits()`` returns the column, threshold and gain of each split.
    """

    def __init__(self, tree: Tree) -> None:
        self.tree_ = tree

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict the target of each row of `X`, of shape (n_cases, n_columns)."""
        return self.tree_.outputs(X)[:, 0]


class FittedClassificationTree(FittedTree):
    """One tree of a forest of classifiers. It has `classes_` too."""

    def __init__(self, tree: Tree, classes: Labels) -> None:
        super().__init__(tree)
        self.classes_ = classes

    def predict(self, X: ArrayLike) -> Labels:
        """Predict the class of each row of `X`, of shape (n_cases, n_columns)."""
        return most_probable(self.classes_, self.predict_proba(X))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the class frequencies in the leaf of each row of `X`."""
        return self.tree_.outputs(X)


class ContinuousIntervalTree(SeriesClassifier):
    """The time series tree: information gain at evenly spaced thresholds.

    It classifies a table of features, alone or as a forest's `base_estimator`. Each split has a
    third branch for NaN. Among splits of equal gain, the one whose threshold is furthest from
    any case wins, measured as a share of its column's range.

    Parameters
    ----------
    max_depth : int, optional
        The most splits on the way to a leaf. By default there is no limit.
    thresholds : int, default=20
        The candidates for each column, from its least training value to its greatest.
    class_weight : dict or "balanced", optional
        A weight for each label, which multiplies its probability. A pure leaf would ignore it, so
        each node's frequencies are first mixed with eight cases' worth of its parent's.
    random_state : int, RandomState or Generator, optional
        Decides between splits of equal gain and margin.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    tree_ : object
        Its ``splits()`` returns the column, threshold and gain of each split.

    References
    ----------
    Deng, Runger, Tuv and Martyanov (2013). A time series forest for classification and feature
    extraction. Information Sciences 239.

    Examples
    --------
    >>> import numpy as np, tsrust
    >>> X = np.array([[0.0], [1.0], [5.0], [6.0], [np.nan]])
    >>> tree = tsrust.ContinuousIntervalTree().fit(X, ["low", "low", "high", "high", "gap"])
    >>> tree.predict(np.array([[2.0], [4.0], [np.nan]])).tolist()
    ['low', 'high', 'gap']
    """

    def __init__(
        self,
        max_depth: int | None = None,
        *,
        thresholds: int = 20,
        class_weight: Mapping[Any, float] | str | None = None,
        random_state: RandomStateLike = None,
    ) -> None:
        self.max_depth = max_depth
        self.thresholds = thresholds
        self.class_weight = class_weight
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @all_or_nothing
    def fit(self, X: CollectionLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the tree.

        Parameters
        ----------
        X : array-like of shape (n_cases, n_features)
            The features, which may hold NaN. The channels of a 3-D array are laid end to end.
        y : array-like of shape (n_cases,)
            The labels.
        sample_weight : array-like of shape (n_cases,), optional
            A weight of 2 counts as two copies of a case, and one of 0 as none.

        Returns
        -------
        self
        """
        grid, seed = self._grid(), draw_seed(self.random_state)
        rows = self._fit_input(X, allow_nan=True)
        self.classes_, codes = encode_labels(y, len(rows))
        n_classes, n_columns = len(self.classes_), _count_columns(rows)
        weights = as_sample_weight(sample_weight, len(rows))
        factors, weights = weigh_classes(self.class_weight, self.classes_, codes, weights)
        targets = Targets(codes.astype(float), n_classes, weights)
        columns = allocate((n_columns, len(rows)), "copy of X")
        columns[...] = rows.values.reshape(len(rows), n_columns).T
        tables = native.fit_tree(columns.reshape(-1), targets, grid, seed)
        if factors is not None:
            tables |= _weighted_leaves(tables, rows, targets, factors)
        self.tree_ = Tree(n_columns, n_classes, tables)
        return self

    def predict_proba(self, X: CollectionLike) -> Floats:
        """Return the class frequencies in the leaf of each case, weighted by `class_weight`.

        Parameters
        ----------
        X : array-like of shape (n_cases, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_cases, n_classes)
            The columns are ordered as `classes_`.
        """
        rows = self._new_input(X)
        return self.tree_.outputs(rows)

    def predict(self, X: CollectionLike) -> Labels:
        """Return the most frequent class in the leaf of each case.

        Parameters
        ----------
        X : array-like of shape (n_cases, n_features)
            The features.

        Returns
        -------
        ndarray of shape (n_cases,)
            The labels.
        """
        probabilities = self.predict_proba(X)
        return most_probable(self.classes_, probabilities)

    def predict_one(self, x: ArrayLike) -> Any:
        """Predict a single case.

        Parameters
        ----------
        x : array-like of shape (n_features,)
            Its features, which may hold NaN.

        Returns
        -------
        label
            What `predict` gives for this case.
        """
        return self.predict([as_series(x)])[0]

    def _new_input(self, X: CollectionLike, *, allow_nan: bool = True) -> Collection:
        return super()._new_input(X, allow_nan=allow_nan)

    def _grid(self) -> tuple[int, int]:
        """Return the checked number of thresholds and depth limit."""
        depth = sys.maxsize if self.max_depth is None else check_int("max_depth", self.max_depth, 0)
        return check_int("thresholds", self.thresholds, 1, _MOST_THRESHOLDS), depth

    def _adopt(self, tree: Tree, classes: Labels) -> Self:
        """Become a tree that a forest has grown."""
        self.tree_, self.classes_ = tree, classes
        self.n_channels_, self.n_features_in_ = 1, tree.n_features_in_
        return self

    def _state(self) -> dict[str, Any]:
        tree = self.tree_
        return {"classes": self.classes_, "n_columns": tree.n_features_in_, "tables": tree.tables()}

    def _restore(self, state: dict[str, Any]) -> None:
        self.classes_ = restore_classes(state)
        n_columns = check_int("n_columns", state["n_columns"], self.n_channels_)
        self.tree_ = Tree(n_columns, len(self.classes_), state["tables"])
        if not self.tree_.holds_probabilities():
            raise ValueError("its leaves hold no probabilities")


def _weighted_leaves(tables: Tables, rows: Collection, targets: Targets, factors: Floats) -> Tables:
    """Return leaves that hold m-estimates (Cestnik and Bratko, 1991), times the class `factors`."""
    nodes, n_classes = tables["nodes"].copy(), len(factors)
    is_leaf = nodes[:, 0] == _LEAF
    leaves, splits = np.flatnonzero(is_leaf), np.flatnonzero(~is_leaf)

    def holding(values: Floats) -> Tables:
        n_leaves, width = values.shape
        nodes[leaves, 1:] = width * (np.arange(n_leaves)[:, None] + [0, 1])
        return tables | {
            "tree_sizes": np.array([[len(nodes), values.size]], np.uint32),
            "nodes": nodes,
            "outputs": np.tile(np.arange(width, dtype=np.uint32), n_leaves)[:, None],
            "values": values.reshape(-1, 1),
        }

    numbered = Tree(_count_columns(rows), 1, holding(leaves[:, None].astype(float)))
    cells = numbered.outputs(rows)[:, 0].astype(np.intp), targets.values.astype(np.intp)
    weights = np.ones(1) if targets.weights is None else targets.weights / targets.weights.max()
    totals = allocate((len(nodes), n_classes), "table of leaves")
    totals.fill(0)
    np.add.at(totals, cells, weights / weights[weights > 0].mean())
    children = [slice(start, end) for start, end in nodes[splits, 1:].tolist()]
    for split, own in zip(splits[::-1], children[::-1], strict=True):
        totals[split] = totals[own].sum(axis=0)
    for split, own in zip(splits, children, strict=True):
        totals[own] += _CASES_FROM_PARENT * totals[split] / totals[split].sum()
    weighted = totals[leaves] * factors
    return holding(weighted / weighted.sum(axis=1, keepdims=True))


def most_probable(classes: Labels, probabilities: Floats) -> Labels:
    """Return the class with the largest probability in each row, the first of them on a tie."""
    labels: Labels = classes.take(probabilities.argmax(axis=1))
    return labels


def restore_classes(state: dict[str, Any]) -> Labels:
    """Return the checked classes of a saved classifier."""
    classes = state["classes"]
    if classes.ndim != 1:
        raise ValueError("its classes are not a list")
    return as_labels(classes, len(classes))


def _count_columns(rows: Collection) -> int:
    if (length := rows.common_length()) is None:
        raise ValueError("A tree needs the same number of features in every case of X.")
    return length * rows.n_channels
