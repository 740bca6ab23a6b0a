"""A fitted classifier of windows, which answers in the same way whatever library it is from."""

from typing import Any, NamedTuple

import numpy as np

from tsrust._estimator.wrapping import as_input
from tsrust._runtime.memory import allocate
from tsrust._runtime.threads import local_run
from tsrust._runtime.types import Floats, Labels
from tsrust._series.collection import Collection
from tsrust._series.names import Names
from tsrust._windows.cutting import Windows


class Segment(NamedTuple):
    """A stretch of a recording, from `start` up to but not including `end`.

    These are times, of the type that the recording has, or positions if it has none.
    """

    start: Any
    end: Any
    label: Any
    probability: float


def as_cases(windows: Floats, names: Names) -> Collection:
    """Wrap cut windows. With one channel they are a table, which any classifier can read."""
    cases = Collection.from_array(windows[:, 0] if windows.shape[1] == 1 else windows)
    cases.channel_names = names
    return cases


def classify(
    classifier: Any, classes: Labels, windows: Windows, names: Names, verbose: object
) -> Floats:
    """Return each window's probabilities, cutting only a block of windows at a time."""
    probabilities = allocate((len(windows), len(classes)), "table of probabilities")
    with local_run(len(windows), unit="windows classified", n_jobs=1, verbose=verbose) as run:
        for first, block in windows.blocks():
            cases = as_input(classifier, as_cases(block, names))
            if hasattr(classifier, "predict_proba"):
                answers = classifier.predict_proba(cases)
            else:
                answers = np.asarray(classifier.predict(cases))[:, None] == classes
            probabilities[first : first + len(block)] = answers
            if run.progress:
                run.progress(first + len(block))
    return probabilities
