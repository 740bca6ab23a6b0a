import numpy as np
import pytest
from hypothesis import given
from numpy import nan
from numpy.testing import assert_equal

from strategies import collections
from tsrust import to_collection


def padded(X, filler):
    array = np.full((len(X), max(x.shape[1] for x in X) + 1, len(X[0])), filler)
    for row, x in zip(array, X, strict=True):
        row[: x.shape[1]] = x.T
    return array


@given(collections(cases=(1, 5), lengths=(1, 6)))
def test_every_layout_gives_the_same_series(X):
    lengths = [x.shape[1] for x in X]
    stacked = np.concatenate([x.T for x in X])
    for result in [
        to_collection(X),
        to_collection([x.T for x in X], channels_last=True),
        to_collection(padded(X, nan), channels_last=True),
        to_collection(padded(X, nan).transpose(0, 2, 1)),
        to_collection(padded(X, 0.0), channels_last=True, lengths=lengths),
        to_collection(stacked, lengths=lengths),
        to_collection(stacked, channels_last=True, lengths=lengths),
    ]:
        assert isinstance(result, np.ndarray if len(set(lengths)) == 1 else list)
        assert [x.tolist() for x in result] == [x.tolist() for x in X]


def test_one_channel_may_be_stacked_or_padded_without_its_axis():
    expected = [[[1, 2]], [[3]]]
    assert_equal(to_collection([1, 2, 3], lengths=[2, 1]), expected)
    assert_equal(to_collection(np.array([[1, 2, 3]]), lengths=[2, 1]), expected)
    assert_equal(to_collection(np.array([[1, 2], [3, 0]]), lengths=[2, 1]), expected)
    assert_equal(to_collection(np.array([[1, 2], [3, nan]])), expected)


def test_gaps_that_are_no_padding_stay():
    X = np.array([[[nan, 1, 2, nan], [3, nan, nan, nan]]])
    assert_equal(to_collection(X), X[:, :, :3])


@pytest.mark.parametrize(
    ("X", "lengths", "message"),
    [
        (np.zeros((5, 2)), [2, 2], "add up to 4, but X has 5 rows"),
        (np.zeros(5), [2, 2], "add up to 4, but X has 5 time points"),
        (np.zeros((2, 1, 3)), [2, 4], r"lengths\[1\] is 4"),
        (np.zeros((2, 3)), [2, 1], "stacked channels or padded series"),
        (np.zeros((3, 2)), [3, 0], "lengths must be"),
        (np.zeros((3, 2)), [1.5, 1.5], "lengths must be"),
        (np.array([[1, 2], [nan, nan]]), None, r"X\[1\] has only NaN"),
    ],
)
def test_inconsistent_input_is_refused(X, lengths, message):
    with pytest.raises(ValueError, match=message):
        to_collection(X, lengths=lengths)
