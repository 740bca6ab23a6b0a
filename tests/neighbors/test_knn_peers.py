"""k-NN on archive data, against published errors and other libraries."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from reference.knn import nearest
from tsrust import KNNClassifier
from tsrust.datasets import read_series
from tsrust.preprocessing import Standardize


def read_split(folder, name):
    return [read_series(folder / name / f"{name}_{part}.ts") for part in ["TRAIN", "TEST"]]


# The test errors of Dau et al. (2019), with no band and at the archive's learned radius.
@pytest.mark.parametrize(
    ("name", "radius", "error"),
    [
        ("ArrowHead", None, 0.2971),
        ("ArrowHead", 0, 0.2),
        ("GunPoint", None, 0.0933),
        ("GunPoint", 0, 0.0867),
        ("ItalyPowerDemand", None, 0.0496),
        ("ItalyPowerDemand", 0, 0.0447),
    ],
)
def test_the_published_errors_of_the_ucr_archive(aeon_data, name, radius, error):
    (X, y), (queries, labels) = read_split(aeon_data, name)
    model = KNNClassifier(radius=radius).fit(Standardize().fit_transform(X), y)
    assert round(1 - model.score(Standardize().fit_transform(queries), labels), 4) == error


@pytest.mark.parametrize("radius", [2, 30])
def test_neighbours_among_vowels_of_unequal_length_are_dtaidistances(aeon_data, radius):
    dtw_ndim = pytest.importorskip("dtaidistance.dtw_ndim")
    (X, y), (queries, _) = read_split(aeon_data, "JapaneseVowels")
    queries = queries[::40]
    options = {"window": radius + 1, "use_c": True}
    matrix = [[dtw_ndim.distance(q.T.copy(), x.T.copy(), **options) for x in X] for q in queries]
    expected_distances, expected_cases = nearest(np.array(matrix), 5)
    distances, cases = KNNClassifier(5, radius=radius).fit(X, y).kneighbors(queries)
    assert_array_equal(cases, expected_cases)
    assert_allclose(distances, expected_distances, rtol=1e-12)
