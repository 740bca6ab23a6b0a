"""What each way of passing series costs, beside converting them by hand to one array."""

from functools import partial

import numpy as np
from harness import Job, Row
from inputs import labelled_walks


def _frames(X):
    import pandas as pd

    return [pd.DataFrame(x.T, columns=["ax", "ay", "az"]) for x in X]


def _polars(X):
    import polars as pl

    return [pl.DataFrame(x.T, ["ax", "ay", "az"], orient="row") for x in X]


def _panel(X):
    import pandas as pd

    return pd.concat(_frames(X), keys=range(len(X)), names=["case", "time"])


def _stacked(frames):
    return np.stack([frame.to_numpy().T for frame in frames])


# How to make each form of an array, and how a user would turn it back.
FORMS = {
    "a list of arrays": (list, np.stack),
    "pandas frames": (_frames, _stacked),
    "Polars frames": (_polars, _stacked),
    "a panel": (_panel, lambda X: _stacked(case for _, case in X.groupby(level=0))),
}


def _model(scaled):
    from sklearn.pipeline import make_pipeline

    import tsrust

    model = tsrust.RocketClassifier(random_state=0, n_jobs=1)
    return make_pipeline(tsrust.preprocessing.Standardize(n_jobs=1), model) if scaled else model


class Predict(Job):
    def tsrust(form, scaled, X, y, queries):
        make, _ = FORMS[form]
        return partial(_model(scaled).fit(make(X), y).predict_proba, make(queries))

    def by_hand(form, scaled, X, y, queries):
        (make, to_array), model = FORMS[form], _model(scaled).fit(X, y)
        given = make(queries)
        return lambda: model.predict_proba(to_array(given))


def _inputs(form, scaled, n_queries):
    X, y, queries, _ = labelled_walks(20, n_queries, 100, 3)
    return {"form": form, "scaled": scaled, "X": X, "y": y, "queries": queries}


ROWS = []
SWEEP = [
    Row(
        name,
        Predict,
        {f"{n} as {form}": partial(_inputs, form, scaled, n) for form in FORMS for n in (1, 500)},
        target=1,
        threaded=False,
    )
    for name, scaled in [("Rocket by interface", False), ("a pipeline by interface", True)]
]
