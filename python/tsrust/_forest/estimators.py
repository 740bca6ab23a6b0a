"""The three configurations, each as a classifier and as a regressor."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from inspect import cleandoc, signature
from typing import Any, ClassVar

from tsrust._forest.base import IntervalForest
from tsrust._forest.tasks import ForestClassifier, ForestRegressor
from tsrust._native import forest as native

_STATISTICS = ("mean", "std", "slope", "median", "iqr", "min", "max")
_CATCH22 = tuple(name for name in native.attribute_names() if name not in _STATISTICS)

_PARAMETERS = {
    "base_estimator": """estimator
    None grows unpruned trees by entropy or by squared error. A classifier also takes a
    `ContinuousIntervalTree`. Any scikit-learn estimator works too, but more slowly.""",
    "n_estimators": """int
    The number of trees.""",
    "n_intervals": """int, str or list
    The intervals that a tree draws from each view. "sqrt" is the root of the view's length times
    that of its channels, and "sqrt-div" is that over the number of views. A list adds up its
    terms, and a list that holds a list has one entry for each view.""",
    "min_interval_length": """int, float or list
    The shortest interval, in points or as a fraction of the view; or one for each view. It is
    raised to 3, and cut to the view's length.""",
    "max_interval_length": """int, float or list
    The longest interval, likewise. It is raised to the shortest.""",
    "min_weight_fraction_leaf": """float
    The least share of the total weight in a leaf. At 0 the leaves are pure.""",
    "resample": """bool
    Let a forest whose training series all had one length predict others, by stretching them to it.
    That changes every frequency, so by default they are refused. A forest that was fitted on
    several lengths always resamples.""",
    "time_limit_in_minutes": """float
    If positive, trees are grown until this time has passed, and `n_estimators` is ignored.""",
    "contract_max_n_estimators": """int
    The most trees to grow under a time limit.""",
    "random_state": """int, RandomState or Generator
    An integer gives the same forest on any number of threads.""",
    "n_jobs": """int
    The threads to use. None means every core.""",
    "verbose": """bool
    Show a progress bar.""",
    "class_weight": """dict or "balanced"
    A weight for each label, which multiplies its probability. "balanced" predicts as if every
    class had the same total `sample_weight`.""",
    "att_subsample_size": """int or float
    How many of the attributes a tree draws for each view, or what fraction. None means all.""",
}

_ATTRIBUTES = """Attributes
----------
intervals_ : sequence
    For each tree and view: `n_intervals`, `intervals`, `features` and `transform`.
estimators_ : sequence
    Each tree, which predicts from the stacked columns of its `intervals_`.
total_intervals_ : int
    The intervals that each tree draws, before duplicates are dropped.
n_estimators_ : int
    The trees that were grown.
n_cases_, n_channels_, n_timepoints_ : int
    The shape of the training data. With unequal lengths, `n_timepoints_` is their median."""


def _configured[Forest: type[IntervalForest]](forest: Forest) -> Forest:
    """Give a forest its constructor, and its docstring the sections that all forests share."""
    dataclass(eq=False, repr=False)(forest)
    lines = ["Parameters", "----------"]
    for name, parameter in signature(forest).parameters.items():
        kind, text = _PARAMETERS[name].split("\n", 1)
        lines += [f"{name} : {kind}, default={parameter.default!r}", text]
    shared = "\n".join([*lines, "", _ATTRIBUTES])
    forest.__doc__ = cleandoc(forest.__doc__ or "").replace("{shared}", shared)
    return forest


class _TSF(IntervalForest):
    _pool: ClassVar = ("mean", "std", "slope")


@dataclass(eq=False, repr=False)
class _CIF(IntervalForest):
    _: KW_ONLY
    att_subsample_size: float | None = 8

    _pool: ClassVar = (*_CATCH22, *_TSF._pool)


@dataclass(eq=False, repr=False)
class _DrCIF(IntervalForest):
    _: KW_ONLY
    n_intervals: int | str | Sequence[Any] = (4, "sqrt-div")
    max_interval_length: float | Sequence[float] = 0.5
    att_subsample_size: float | None = 10

    _views: ClassVar = ("base", "differences", "periodogram")
    _pool: ClassVar = (*_CATCH22, *_STATISTICS)


@_configured
class TSFClassifier(_TSF, ForestClassifier):
    """The time series forest: trees on the mean, deviation and slope of random intervals.

    It is the quickest of the three forests, and usually the least accurate.

    {shared}
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.

    References
    ----------
    Deng, Runger, Tuv and Martyanov (2013). A time series forest for classification and feature
    extraction. Information Sciences 239.

    Examples
    --------
    >>> import tsrust
    >>> X, y = tsrust.datasets.make_cbf(300, random_state=0)
    >>> forest = tsrust.TSFClassifier(n_estimators=50, random_state=0).fit(X[:100], y[:100])
    >>> forest.score(X[100:], y[100:]) > 0.9
    True
    """


@_configured
class TSFRegressor(_TSF, ForestRegressor):
    """The forest of `TSFClassifier`, for numeric targets.

    {shared}

    Examples
    --------
    >>> import tsrust
    >>> X, _ = tsrust.datasets.make_cbf(300, random_state=0)
    >>> y = X[..., 30:60].reshape(300, -1).mean(axis=1)
    >>> forest = tsrust.TSFRegressor(n_estimators=50, random_state=0).fit(X[:100], y[:100])
    >>> forest.score(X[100:], y[100:]) > 0.8
    True
    """


@_configured
class CIFClassifier(_CIF, ForestClassifier):
    """The canonical interval forest: trees on catch22 features of random intervals.

    Each tree draws its attributes from the 22 features, the mean, the deviation and the slope.

    {shared}
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.

    References
    ----------
    Middlehurst, Large and Bagnall (2020). The canonical interval forest (CIF) classifier for time
    series classification. IEEE International Conference on Big Data.

    Examples
    --------
    >>> import tsrust
    >>> X, y = tsrust.datasets.make_cbf(300, random_state=0)
    >>> forest = tsrust.CIFClassifier(n_estimators=50, random_state=0).fit(X[:100], y[:100])
    >>> forest.score(X[100:], y[100:]) > 0.9
    True
    """


@_configured
class CIFRegressor(_CIF, ForestRegressor):
    """The forest of `CIFClassifier`, for numeric targets.

    {shared}

    Examples
    --------
    >>> import tsrust
    >>> X, _ = tsrust.datasets.make_cbf(300, random_state=0)
    >>> y = X[..., 30:60].reshape(300, -1).mean(axis=1)
    >>> forest = tsrust.CIFRegressor(n_estimators=50, random_state=0).fit(X[:100], y[:100])
    >>> forest.score(X[100:], y[100:]) > 0.8
    True
    """


@_configured
class DrCIFClassifier(_DrCIF, ForestClassifier):
    """The diverse representation canonical interval forest.

    Trees draw intervals from the series, its differences and its periodogram. They draw attributes
    from the catch22 features, the mean, deviation, slope, median, IQR, minimum and maximum.

    {shared}
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.

    References
    ----------
    Middlehurst, Large, Flynn, Lines, Bostrom and Bagnall (2021). HIVE-COTE 2.0: a new meta
    ensemble for time series classification. Machine Learning 110.

    Examples
    --------
    >>> import tsrust
    >>> X, y = tsrust.datasets.make_cbf(300, random_state=0)
    >>> forest = tsrust.DrCIFClassifier(n_estimators=50, random_state=0).fit(X[:100], y[:100])
    >>> forest.score(X[100:], y[100:]) > 0.9
    True
    """


@_configured
class DrCIFRegressor(_DrCIF, ForestRegressor):
    """The forest of `DrCIFClassifier`, for numeric targets.

    {shared}

    Examples
    --------
    >>> import tsrust
    >>> X, _ = tsrust.datasets.make_cbf(300, random_state=0)
    >>> y = X[..., 30:60].reshape(300, -1).mean(axis=1)
    >>> forest = tsrust.DrCIFRegressor(n_estimators=50, random_state=0).fit(X[:100], y[:100])
    >>> forest.score(X[100:], y[100:]) > 0.8
    True
    """
