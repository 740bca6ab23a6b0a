"""Generated classification problems, for examples and tests."""

import numpy as np

from tsrust._runtime.memory import allocate
from tsrust._runtime.parameters import check_int, check_real, draw_seed
from tsrust._runtime.types import Floats, Indices, Labels, RandomStateLike
from tsrust._series.collection import Collection, offsets_of

_CBF_CLASSES = np.array(["cylinder", "bell", "funnel"])
# The waves that make up one channel of a gesture, in half cycles for each gesture.
_HALF_CYCLES = (1, 2, 3, 4, 5)
# Fixed, so that a class is the same gesture whatever the random_state.
_GESTURE_SEED = 0


def make_cbf(
    n_cases: int = 120, n_timepoints: int = 128, *, random_state: RandomStateLike = None
) -> tuple[Floats, Labels]:
    """Generate the Cylinder-Bell-Funnel problem: three noisy shapes of varying start and width.

    A cylinder is a plateau, a bell rises and then drops, and a funnel jumps and then sinks.

    Parameters
    ----------
    n_cases : int, default=120
        The number of series. The classes are balanced in every leading part, such as ``X[:30]``.
    n_timepoints : int, default=128
        Their length, at least 8. The shapes stretch with it.
    random_state : int, Generator, RandomState or None, default=None
        Fixes the draw.

    Returns
    -------
    X : ndarray of shape (n_cases, 1, n_timepoints)
        The series.
    y : ndarray of shape (n_cases,)
        ``"cylinder"``, ``"bell"`` or ``"funnel"``.

    References
    ----------
    N. Saito, "Local feature extraction and its applications using a library of bases", PhD thesis,
    Yale University, 1994.

    Examples
    --------
    >>> from tsrust.datasets import make_cbf
    >>> X, y = make_cbf(30, random_state=0)
    >>> X.shape, sorted(set(y.tolist()))
    ((30, 1, 128), ['bell', 'cylinder', 'funnel'])
    """
    n_cases = check_int("n_cases", n_cases, 1)
    n_timepoints = check_int("n_timepoints", n_timepoints, 8)
    rng = np.random.default_rng(draw_seed(random_state))
    X = allocate((n_cases, n_timepoints), "array of series")
    rng.standard_normal(out=X)
    classes = _balanced_classes(rng, n_cases, len(_CBF_CLASSES))

    start = rng.uniform(1 / 8, 1 / 4, (n_cases, 1))
    width = rng.uniform(1 / 4, 3 / 4, (n_cases, 1))
    height = rng.normal(6.0, 1.0, (n_cases, 1))
    progress = (np.arange(1, n_timepoints + 1) / n_timepoints - start) / width
    shape = np.choose(classes[:, None], [1.0, progress, 1.0 - progress])
    X += height * shape * ((progress >= 0) & (progress <= 1))
    return X[:, None, :], _CBF_CLASSES[classes]


def make_gestures(
    n_cases: int = 120,
    *,
    n_channels: int = 3,
    n_classes: int = 4,
    min_length: int = 40,
    max_length: int = 80,
    noise: float = 0.5,
    random_state: RandomStateLike = None,
) -> tuple[list[Floats], Indices]:
    """Generate recordings of gestures: several channels, unequal lengths and uneven speed.

    Each class is a smooth path. A recording follows it at its own pace and strength, with noise.
    The paths do not depend on `random_state`, so two calls can give a training and a test set.

    Parameters
    ----------
    n_cases : int, default=120
        The number of recordings. The classes are balanced in every leading part.
    n_channels : int, default=3
        The channels of each recording.
    n_classes : int, default=4
        The number of different gestures.
    min_length, max_length : int, default=40 and 80
        The range of the lengths, both ends included.
    noise : float, default=0.5
        The standard deviation of the noise. That of the paths is about 1.
    random_state : int, Generator, RandomState or None, default=None
        Fixes the draw.

    Returns
    -------
    X : list of n_cases ndarrays of shape (n_channels, n_timepoints)
        The recordings.
    y : ndarray of shape (n_cases,)
        Their classes, from 0 to ``n_classes - 1``.

    Examples
    --------
    >>> from tsrust.datasets import make_gestures
    >>> X, y = make_gestures(12, random_state=0)
    >>> len(X), X[0].shape[0], sorted(set(y.tolist()))
    (12, 3, [0, 1, 2, 3])
    """
    n_cases = check_int("n_cases", n_cases, 1)
    n_channels = check_int("n_channels", n_channels, 1)
    n_classes = check_int("n_classes", n_classes, 1)
    min_length = check_int("min_length", min_length, 1)
    max_length = check_int("max_length", max_length, min_length)
    noise = check_real("noise", noise, 0.0, 1e100)
    rng = np.random.default_rng(draw_seed(random_state))
    room = allocate((n_cases, n_channels, max_length), "array of series")
    weights = allocate((n_classes, n_channels, len(_HALF_CYCLES)), "table of gestures")
    np.random.default_rng(_GESTURE_SEED).standard_normal(out=weights)
    weights *= np.sqrt(2 / len(_HALF_CYCLES))

    classes = _balanced_classes(rng, n_cases, n_classes)
    offsets = offsets_of(rng.integers(min_length, max_length, n_cases, endpoint=True))
    values = rng.standard_normal(out=room.reshape(-1)[: offsets[-1] * n_channels])
    values *= noise
    X = list(Collection(values, offsets, n_channels))
    paces, strengths = rng.lognormal(0.0, 0.25, (2, n_cases))
    for series, gesture, pace, strength in zip(X, classes, paces, strengths, strict=True):
        progress = ((np.arange(series.shape[1]) + 0.5) / series.shape[1]) ** pace
        series += strength * weights[gesture] @ np.sin(np.pi * np.outer(_HALF_CYCLES, progress))
    return X, classes


def _balanced_classes(rng: np.random.Generator, n_cases: int, n_classes: int) -> Indices:
    """Deal the classes in rounds, each in a fresh order, so that no stride picks a single class."""
    n_rounds = -(-n_cases // n_classes)
    return rng.random((n_rounds, n_classes)).argsort(axis=1).ravel()[:n_cases]
