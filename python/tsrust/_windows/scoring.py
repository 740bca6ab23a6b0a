"""Scoring by time point, where scikit-learn's scorers expect a label for each case."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer

from tsrust._runtime.types import Floats, Labels


class ByRecording(list[Labels]):
    """A list with an array for each recording, which NumPy does not stack into a table.

    scikit-learn's metrics would take a table of zeros and ones for a multilabel problem, and give
    a wrong score without a word.
    """

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[Any]:
        return np.fromiter(self, dtype=object, count=len(self))


class _Answers(ClassifierMixin, BaseEstimator):
    """A classifier whose cases are their own probabilities."""

    classes_: Labels

    def predict_proba(self, X: Floats) -> Floats:
        return X

    def predict(self, X: Floats) -> Labels:
        labels: Labels = self.classes_[X.argmax(axis=1)]
        return labels


def score_points(scoring: Any, classes: Labels, probabilities: Floats, labels: Labels) -> float:
    """Apply a scikit-learn scorer, or its name, to the probabilities of some time points."""
    answers = _Answers()
    answers.classes_ = classes
    return float(get_scorer(scoring)(answers, probabilities, labels))
