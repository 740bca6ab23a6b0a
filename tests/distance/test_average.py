"""The average of series that are out of step."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from catalog import labelled_series
from reference import patterns
from strategies import NOISY, bands, collections, make_series
from tsrust import average

METRICS = ["dtw", "adtw", "wdtw", "msm", "twe"]


def walks(n_cases, lengths, n_channels=1):
    rng = np.random.default_rng(0)
    return [make_series(rng, "walk", n_channels, n) for n in rng.integers(*lengths, n_cases)]


def test_a_worked_example():
    assert_array_equal(
        average([[3, 4, 1], [1, 3, 4, 2]], init=[3, 4, 1], max_iter=1), [7 / 3, 4, 1.5]
    )


@pytest.mark.parametrize("metric", METRICS)
@settings(max_examples=12)
@given(collections(cases=(3, 12), lengths=(1, 40), kinds=NOISY), bands, st.booleans())
def test_each_round_follows_the_definition(instruction_set, metric, X, band, independent):
    start, members, weights = X[0], X[1:], 1 + np.arange(len(X) - 1) % 3
    options = {"metric": metric, "independent": independent, **band}
    found = average(members, init=start, max_iter=3, weights=weights, **options)
    expected = patterns.average(start, members, weights, 3, **options)
    assert_allclose(found, expected, rtol=1e-9, atol=1e-12)


@given(collections(cases=(4, 20), lengths=(1, 50), kinds=["integers", "flat"]), bands)
def test_paths_in_lanes_break_ties_as_single_paths_do(instruction_set, X, band):
    expected = patterns.one_round(X[0], X[1:], np.ones(len(X) - 1), "dtw", **band)
    assert_allclose(average(X[1:], init=X[0], max_iter=1, **band), expected)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("have_one_shape", [False, True])
def test_no_round_raises_the_cost(metric, have_one_shape):
    ramps, ones = labelled_series(36, lengths=(20, 30))[0][::3], np.ones(12)
    X = ramps if have_one_shape else walks(12, (20, 30), 2)
    centres = [X[0], *(average(X, metric=metric, init=X[0], max_iter=n) for n in range(1, 9))]
    costs = [patterns.total_cost(centre, X, ones, metric) for centre in centres]
    assert costs == sorted(costs, reverse=True)
    assert costs[-1] < 0.9 * costs[0] or not have_one_shape


@pytest.mark.parametrize("radius", [None, 3])
@pytest.mark.parametrize("lengths", [(30, 31), (20, 40)])
def test_it_is_tslearns_from_the_same_start(lengths, radius):
    barycenters = pytest.importorskip("tslearn.barycenters")
    X, weights = walks(9, lengths, 2), np.linspace(1, 2, 9)
    band = radius and {"global_constraint": "sakoe_chiba", "sakoe_chiba_radius": radius}
    expected = barycenters.dtw_barycenter_averaging(
        [x.T for x in X], init_barycenter=X[0].T, weights=weights, metric_params=band
    )
    assert_allclose(average(X, init=X[0], weights=weights, radius=radius), expected.T, rtol=1e-9)


def test_threads_order_and_copies_change_nothing():
    X = walks(70, (90, 120))
    expected = average(X, max_iter=4, n_jobs=1)
    assert_array_equal(average(X[::-1], max_iter=4, n_jobs=3), expected)
    weighted = average(X[:4], weights=[2, 0, 1, 4])
    assert_array_equal(average([X[0]] * 2 + [X[2]] + [X[3]] * 4), weighted)


@pytest.mark.parametrize("scale", [2.0**-700, 2.0**-30, 2.0**700])
def test_it_does_not_depend_on_the_unit(scale):
    X = walks(9, (20, 30))
    assert_array_equal(average([x * scale for x in X]), average(X) * scale)


def test_the_default_start_finds_the_shape_of_shifted_peaks():
    times = np.arange(100)
    X = [np.exp(-(((times - shift) / 4) ** 2)) for shift in range(25, 75, 3)]
    found = average(X)
    assert found.max() > 0.95
    assert patterns.total_cost(found, X, np.ones(len(X)), "dtw") < 0.05 * len(X)


def test_the_result_has_the_form_of_a_series():
    X = labelled_series(5, 1)[0]
    assert average(X[:, 0]).shape == average(list(X[:, 0])).shape == (20,)
    assert average(X).shape == average(list(X)).shape == (1, 20)
    assert average([np.ones((2, n)) for n in (3, 9, 4)]).shape == (2, 4)
    assert_array_equal(average([[0.1, 0.7]]), [0.1, 0.7])


def test_channels_are_matched_by_name():
    pd = pytest.importorskip("pandas")
    X = walks(4, (9, 12), 2)
    frames = [pd.DataFrame(x.T, columns=["a", "b"]) for x in X]
    mixed = [frames[0], *(frame[["b", "a"]] for frame in frames[1:])]
    assert_array_equal(average(mixed, init=mixed[1]), average(X, init=X[1]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"metric": "erp"}, "has no average"),
        ({"metric": "lcss"}, "has no average"),
        ({"c": 1}, "no parameter 'c'"),
        ({"max_iter": 0}, "max_iter must be"),
        ({"weights": [1]}, "weights has shape"),
        ({"weights": [1, -1]}, "weights must be"),
        ({"weights": [0, 0]}, "weights must be"),
        ({"init": np.ones((2, 5))}, "init must have the 1 channels"),
        ({"init": [np.nan]}, "init has NaN"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        average([[1, 2], [3, 4]], **arguments)


def test_progress_is_counted_in_rounds(capsys):
    average(walks(4, (9, 12)), verbose=True)
    assert "30/30" in capsys.readouterr().err
