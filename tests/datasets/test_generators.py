import numpy as np
import pytest
from numpy.testing import assert_equal

from tsrust import TooLargeError
from tsrust.datasets import make_cbf, make_gestures
from tsrust.preprocessing import Resample


@pytest.mark.parametrize("make", [make_cbf, make_gestures])
def test_a_seed_fixes_the_draw(make):
    assert_equal(make(6, random_state=1), make(6, random_state=1))
    assert not np.array_equal(make(6, random_state=1)[0][0], make(6, random_state=2)[0][0])


@pytest.mark.parametrize("make", [make_cbf, make_gestures])
def test_classes_are_balanced_and_mean_the_same_in_every_draw(make):
    (X, y), (X_new, y_new) = make(120, random_state=0), make(60, random_state=1)
    classes, counts = np.unique(y[:24], return_counts=True)
    assert len(set(counts)) == 1
    X, X_new = (np.array(Resample(32).transform(part)) for part in (X, X_new))
    distances = [((X_new - X[y == one].mean(axis=0)) ** 2).sum(axis=(1, 2)) for one in classes]
    assert (classes[np.argmin(distances, axis=0)] == y_new).mean() > 0.7


def test_gestures_have_the_shapes_asked_for():
    X, y = make_gestures(40, n_channels=5, n_classes=7, min_length=1, max_length=3, random_state=0)
    assert {x.shape for x in X} == {(5, 1), (5, 2), (5, 3)}
    assert set(y) == set(range(7))


@pytest.mark.parametrize("make", [make_cbf, make_gestures])
def test_bad_sizes_are_refused(make):
    with pytest.raises(ValueError, match="n_cases"):
        make(0)
    with pytest.raises(TooLargeError):
        make(10**13)
