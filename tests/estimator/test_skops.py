"""Models with scikit-learn's own steps are saved with skops, which runs no code from a file."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import tsrust
from catalog import labelled_series, output_of
from saved_models import MODELS, queries_for, series_for
from tsrust.preprocessing import Standardize

skops = pytest.importorskip("skops.io")


def through_skops(model):
    content = skops.dumps(model)
    return skops.loads(content, trusted=skops.get_untrusted_types(data=content))


@pytest.mark.parametrize("name", MODELS)
def test_every_estimator_goes_through_skops(name):
    model = clone(MODELS[name]).fit(series_for(MODELS[name], range(0, 12, 2)), [0, 0, 1, 1, 2, 2])
    # Predicting first, because it may leave an index or a cache behind.
    expected = output_of(model, queries_for(model))
    assert_array_equal(output_of(through_skops(model), queries_for(model)), expected)


@pytest.mark.parametrize(
    "steps",
    [
        [tsrust.Catch22(), RandomForestClassifier(10, random_state=0)],
        [Standardize(), CalibratedClassifierCV(tsrust.GAKClassifier(C=1.0, sigma=5.0), cv=2)],
        [tsrust.TSFClassifier(DecisionTreeClassifier(), n_estimators=5, random_state=0)],
    ],
    ids=["catch22 and a forest", "calibrated GAK", "another library's trees"],
)
def test_a_mixed_pipeline_is_saved_and_gives_one_series_its_probabilities(steps):
    X, y = labelled_series()
    labels = np.array(["down", "flat", "up"], dtype=object)[y]
    model = clone(make_pipeline(*steps)).fit(X, labels)
    loaded = through_skops(model)
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    (probabilities,) = loaded.predict_proba([X[2]])
    assert probabilities == pytest.approx(model.predict_proba(X)[2])
    assert loaded.classes_[probabilities.argmax()] == "up"
