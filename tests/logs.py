"""Small continuous recordings, for the tests of windows, importance and plots."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin

CHANNELS = ["ax", "ay"]


def log(seed=0, length=300):
    """Two channels at 50 Hz. The first shows the label, and a tenth of the points have none."""
    rng = np.random.default_rng(seed)
    state = (np.arange(length) // 60 + seed) % 3
    x = rng.normal(0, 0.3, (2, length))
    x[0] += 2 * state
    labels = np.array(["lie", "run", "sit"], dtype=object)[state]
    labels[: length // 10] = None
    return x, labels


def logs(lengths=(300, 310, 335, 290)):
    recordings, labels = zip(*(log(seed, n) for seed, n in enumerate(lengths)), strict=True)
    return list(recordings), list(labels)


def frame(x, step="20ms", clock="dates"):
    pd = pytest.importorskip("pandas")
    elapsed = pd.timedelta_range(0, periods=x.shape[1], freq=step)
    index = {
        "dates": pd.Timestamp("2024-03-31 01:59:58", tz="Europe/Oslo") + elapsed,
        "durations": elapsed,
        "seconds": elapsed.total_seconds() + 100,
        "ticks": pd.RangeIndex(0, x.shape[1] * (ms := elapsed[1].microseconds // 1000), ms),
        "none": None,
    }
    return pd.DataFrame(x.T, index[clock], CHANNELS)


class Spy(ClassifierMixin, BaseEstimator):
    """Keeps its training windows. Its answers depend on each point, and on its place."""

    def fit(self, X, y):
        self.X_, self.y_, self.classes_ = X, y, np.unique(y)
        return self

    def predict_proba(self, X):
        flat = X.reshape(len(X), -1)
        scores = 2 + np.sin((flat * np.arange(1, flat.shape[1] + 1)).sum(axis=1))[:, None]
        scores = scores ** np.linspace(-1, 1, len(self.classes_))
        return scores / scores.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
