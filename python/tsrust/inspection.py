"""What a fitted model's answers depend on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import is_regressor

from tsrust._estimator.targets import as_labels, as_targets
from tsrust._estimator.wrapping import first_step, takes_collections, takes_nan, with_threads
from tsrust._runtime.memory import allocate
from tsrust._runtime.parameters import check_int, draw_seed
from tsrust._runtime.threads import local_run
from tsrust._runtime.types import CollectionLike, Floats, Indices, RandomStateLike
from tsrust._series.collection import Collection
from tsrust._series.frames import as_frames, is_frame
from tsrust._series.input import as_collection
from tsrust._windows.clock import elapsed_seconds
from tsrust._windows.estimator import SlidingWindow

__all__ = ["Importance", "importance"]


@dataclass(frozen=True, eq=False, repr=False)
class Importance:
    """How much a model relies on each stretch of each channel. `importance` returns this.

    Attributes
    ----------
    values : ndarray of shape (n_channels, n_stretches)
        Each piece's share in how much better than chance the model does.
    errors : ndarray of shape (n_channels, n_stretches)
        Their standard errors. A value within about three of these of zero may be luck.
    channels : list
        The channels' names, or their positions.
    edges : ndarray of shape (n_stretches + 1,)
        Where each stretch starts, and where the last one ends.
    unit : str
        What `edges` counts: "seconds", "time points" or, if lengths differ, "share of the length".

    Examples
    --------
    >>> import numpy as np, tsrust
    >>> X, y = tsrust.datasets.make_cbf(60, random_state=0)
    >>> model = tsrust.KNNClassifier().fit(X[:30], y[:30])
    >>> found = tsrust.inspection.importance(model, X[30:], y[30:], n_stretches=4)
    >>> found.values.shape, found.edges.tolist(), found.unit
    ((1, 4), [0.0, 32.0, 64.0, 96.0, 128.0], 'time points')
    """

    values: Floats
    errors: Floats
    channels: list[Any]
    edges: Floats
    unit: str

    @property
    def by_channel(self) -> Floats:
        """The importance of each channel, of shape (n_channels,)."""
        return np.asarray(self.values.sum(axis=1))

    @property
    def by_stretch(self) -> Floats:
        """The importance of each stretch of time, of shape (n_stretches,)."""
        return np.asarray(self.values.sum(axis=0))

    def __repr__(self) -> str:
        channel, stretch = np.unravel_index(self.values.argmax(), self.values.shape)
        return (
            f"<Importance: {self.values.sum():.3f} in all; most in channel "
            f"{self.channels[channel]!r}, from {self.edges[stretch]:g} to "
            f"{self.edges[stretch + 1]:g} {self.unit}: {self.values[channel, stretch]:.3f} "
            f"+/- {self.errors[channel, stretch]:.3f}>"
        )


def importance(
    model: Any,
    X: CollectionLike,
    y: Any = None,
    *,
    n_stretches: int = 10,
    n_draws: int = 300,
    random_state: RandomStateLike = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Importance:
    """Measure which channels, and which stretches of time, a fitted model relies on.

    A case is turned into another, one stretch of one channel at a time, and each piece is credited
    with what the model loses at that step. The order is random, so pieces that could stand in for
    each other share the credit, where replacing each alone would show nothing.

    Parameters
    ----------
    model : estimator
        Any fitted classifier, regressor, pipeline, search or `SlidingWindow`.
    X : collection of series
        Cases that the model was not trained on: in its training cases it finds what it memorised.
        For a `SlidingWindow`, recordings; the stretches are then those of its window.
    y : array-like, optional
        Their labels or targets. By default, the model's own predictions.
    n_stretches : int, default=10
        The number of equal parts that time is cut into, at most the shortest length.
    n_draws : int, default=300
        The number of times that a case is turned into another. The model predicts
        ``n_draws * n_channels * n_stretches`` series.
    random_state : int, Generator, RandomState or None, default=None
        Fixes the pairs and the orders.
    n_jobs : int, optional
        The model's threads. By default it keeps its own setting.
    verbose : bool, default=False
        Show a progress bar.

    Returns
    -------
    Importance
        `values` for each channel and stretch, their sums `by_channel` and `by_stretch`, and
        `errors`. For a classifier they are drops in the probability of the right class, or in
        accuracy if it has no probabilities. For a regressor they are rises in the squared error,
        scaled so that a perfect one has 1 in all.

    Notes
    -----
    The values estimate Shapley values, with each channel's stretches kept together in the order.
    Where lengths differ, the other case is first stretched to the length of this one.

    Examples
    --------
    >>> import numpy as np, tsrust
    >>> X, y = np.random.default_rng(0).normal(size=(120, 3, 50)), np.arange(120) % 2
    >>> X[y == 1, 2, 30:40] += 3
    >>> model = tsrust.KNNClassifier(window=0).fit(X[:60], y[:60])
    >>> tsrust.inspection.importance(model, X[60:], y[60:], n_stretches=5, random_state=0)
    <Importance: ... most in channel 2, from 30 to 40 time points: ...>
    """
    n_stretches, n_draws = (
        check_int("n_stretches", n_stretches, 1),
        check_int("n_draws", n_draws, 2),
    )
    rng = np.random.default_rng(draw_seed(random_state))
    model, X = _unwrapped(model, X)
    if isinstance(model, SlidingWindow):
        series, y = model._sample_windows(X, y, n_draws, rng)
        model, X, step = with_threads(model.classifier_, model.n_jobs), None, model.sampling_step_
    else:
        names = tuple(getattr(first_step(model), "channel_names_in_", ())) or None
        series = as_collection(X, channels=names, trust_axes=True, allow_nan=takes_nan(model))
        times = elapsed_seconds(X[0]) if isinstance(X, list | tuple) else None
        step = None if times is None or len(times) < 2 else times[-1] / (len(times) - 1)
    if len(series) < 2:
        raise ValueError("importance needs at least two cases, to take pieces from one another.")
    model, n_stretches = with_threads(model, n_jobs), min(n_stretches, int(series.lengths.min()))

    turns = _turns(n_draws, series.n_channels, n_stretches, rng)
    cases, donors = _pairs(len(series), n_draws, rng)
    drawn, like_x = series.take(cases), _converter(model, X, series)
    if y is None:
        targets = np.asarray(model.predict(like_x(drawn)))
    else:
        targets = (as_targets if is_regressor(model) else as_labels)(y, len(series))[cases]
    merit = _merit(model, targets)
    drops = _drops(lambda mixed: merit(like_x(mixed)), drawn, series.take(donors), turns, verbose)

    # The draws of one case are not independent, so they count as one.
    n_cases = min(len(series), n_draws)
    means = np.array([drops[case::n_cases].mean(axis=0) for case in range(n_cases)])
    errors = means.std(axis=0, ddof=1) / np.sqrt(n_cases)
    channels = list(series.channel_names or range(series.n_channels))
    return Importance(means.mean(axis=0), errors, channels, *_edges(series, n_stretches, step))


def _unwrapped(model: Any, X: Any) -> tuple[Any, Any]:
    """Reach a `SlidingWindow` that is inside a search, or at the end of a pipeline."""
    model = getattr(model, "best_estimator_", model)
    if hasattr(model, "steps") and isinstance(model[-1], SlidingWindow):
        return model[-1], model[:-1].transform(X) if len(model) > 1 else X
    if not hasattr(model, "predict"):
        raise TypeError(f"model must be a fitted estimator that predicts, not {model!r}.")
    return model, X


def _converter(model: Any, X: Any, series: Collection) -> Callable[[Collection], Any]:
    """Return how to give the model changed series, with whatever names `X` had."""
    names = series.channel_names
    if is_frame(X) and series.layout == "2d" and all(isinstance(name, str) for name in X.columns):
        return lambda mixed: as_frames([np.asarray(mixed.unpack()).T], tuple(X.columns), X)[0]
    if takes_collections(model):
        return lambda mixed: mixed
    if names and X is not None:
        like = X[0] if isinstance(X, list | tuple) else X
        if not is_frame(like):
            import pandas as pd

            like = pd.DataFrame()
        return lambda mixed: as_frames(list(mixed), names, like)
    return Collection.unpack


def _merit(model: Any, targets: Any) -> Callable[[Any], Floats]:
    """Return the function that tells how well the model answers each case."""
    if is_regressor(model):
        # Two unrelated targets differ by twice their variance, in the square.
        scale = 2 * targets.var() or 1.0
        return lambda X: -((np.ravel(model.predict(X)) - targets) ** 2) / scale
    classes = getattr(model, "classes_", None)
    is_right = None if classes is None else targets[:, None] == np.asarray(classes)
    if is_right is not None and not is_right.any():
        raise ValueError(f"y has none of the model's classes, which are {classes}.")
    if is_right is not None and hasattr(model, "predict_proba"):
        return lambda X: (model.predict_proba(X) * is_right).sum(axis=1)
    return lambda X: (np.asarray(model.predict(X)) == targets).astype(np.float64)


def _pairs(n_cases: int, n_draws: int, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """Pair cases with donors, going round the cases so that each has both roles equally often."""
    pool = rng.permutation(n_cases)[:n_draws]
    rounds, places = np.divmod(np.arange(n_draws), len(pool))
    shifts = rng.integers(1, len(pool), rounds[-1] + 1)
    return pool[places], pool[(places + shifts[rounds]) % len(pool)]


def _turns(n_draws: int, n_channels: int, n_stretches: int, rng: np.random.Generator) -> Indices:
    """Draw the step at which each piece is replaced.

    A channel is finished before the next is begun, so at most one has seams that no real case has.
    """
    keys = allocate((n_draws, n_channels, n_stretches), "table of draws")
    rng.random(out=keys)
    channel_ranks = rng.random((n_draws, n_channels, 1)).argsort(axis=1)
    turns: Indices = channel_ranks * n_stretches + keys.argsort(axis=2)
    return turns


def _drops(
    merit: Callable[[Collection], Floats],
    cases: Collection,
    donors: Collection,
    turns: Indices,
    verbose: object,
) -> Floats:
    """Turn each case into its donor, and return the loss at each piece, shaped like `turns`."""
    n_draws, n_channels, n_stretches = turns.shape
    lengths = cases.lengths.tolist()
    donated = [_stretched(donor, length) for donor, length in zip(donors, lengths, strict=True)]
    due = [_stretched(turn, length) for turn, length in zip(turns, lengths, strict=True)]
    donated_values, due_steps = np.concatenate(donated, axis=None), np.concatenate(due, axis=None)
    mixed, n_steps = replace(cases, values=cases.values.copy()), n_channels * n_stretches
    merits = [merit(mixed)]
    with local_run(n_steps, unit="pieces replaced", n_jobs=1, verbose=verbose) as run:
        for step in range(n_steps):
            np.copyto(mixed.values, donated_values, where=due_steps == step)
            merits.append(merit(mixed))
            if run.progress:
                run.progress(step + 1)
    losses = -np.diff(merits, axis=0).T
    return np.take_along_axis(losses, turns.reshape(n_draws, -1), axis=1).reshape(turns.shape)


def _stretched(rows: Any, length: int) -> Any:
    return rows[:, np.arange(length) * rows.shape[1] // length]


def _edges(series: Collection, n_stretches: int, step: float | None) -> tuple[Floats, str]:
    if (length := series.common_length()) is None:
        return np.linspace(0, 1, n_stretches + 1), "share of the length"
    points = np.ceil(np.arange(n_stretches + 1) * length / n_stretches)
    return (points * step, "seconds") if step else (points, "time points")
