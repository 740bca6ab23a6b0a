"""Handing series to a wrapped model, which may be ours, another library's or a pipeline."""

import copy
from typing import Any

from sklearn.utils import get_tags

from tsrust._estimator.base import SeriesEstimator
from tsrust._series.collection import Collection


def first_step(model: Any) -> Any:
    """Return the estimator that receives the model's input."""
    if hasattr(model, "best_estimator_"):
        return first_step(model.best_estimator_)
    steps = [step for _, step in getattr(model, "steps", []) if hasattr(step, "fit")]
    return first_step(steps[0]) if steps else model


def takes_nan(model: Any) -> bool:
    """Tell whether the model's input may have gaps, as when it begins with `Interpolate`."""
    step = first_step(model)
    return hasattr(step, "__sklearn_tags__") and get_tags(step).input_tags.allow_nan


def takes_collections(model: Any) -> bool:
    """Tell whether the model reads a `Collection`, which has names and needs no checks."""
    step = first_step(model)
    # A user's subclass may look at its input before we do.
    return isinstance(step, SeriesEstimator) and type(step).__module__.startswith("tsrust.")


def as_input(model: Any, series: Collection) -> Any:
    """Return checked series in the form that the model reads fastest."""
    return series if takes_collections(model) else series.unpack()


def with_threads(model: Any, n_jobs: int | None) -> Any:
    """Return a shallow copy whose steps run on `n_jobs` threads. None leaves the model its own."""
    if n_jobs is None:
        return model
    model = copy.copy(model)
    if hasattr(model, "steps"):
        model.steps = [(name, with_threads(step, n_jobs)) for name, step in model.steps]
    elif hasattr(model, "n_jobs"):
        model.n_jobs = n_jobs
    return model
