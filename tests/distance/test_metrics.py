"""Every elastic distance, through every kernel."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from reference import elastic
from strategies import METRICS, bands, collections, make_series, metric_params
from tsrust import distance, distance_matrix, distance_path, dtw

every_metric = pytest.mark.parametrize("metric", METRICS)
NEW_METRICS = METRICS[1:]
# The power of the data's unit that each parameter has.
UNITS = {
    "dtw": {},
    "adtw": {"warp_penalty": 2},
    "wdtw": {},
    "msm": {"c": 1},
    "twe": {"nu": 1, "lmbda": 1},
    "erp": {"g": 1},
    "lcss": {"epsilon": 1},
}


def walks(*lengths, n_channels=1):
    rng = np.random.default_rng(lengths)
    return [0.3 * make_series(rng, "walk", n_channels, length) for length in lengths]


def by_every_kernel(x, y, **options):
    """The distance as a pair, in a full batch and in one with other lengths, which must agree."""
    value = distance(x, y, **options)
    assert distance(y, x, **options) == value
    assert distance_matrix([x], [y] * 8, **options)[0, 5] == value
    assert distance_matrix([x], [x, y] * 4, **options)[0, 5] == value
    return value


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"metric": "adtw"}, math.sqrt(6)),
        ({"metric": "wdtw"}, math.sqrt(2.387586)),
        ({"metric": "msm"}, 4),
        ({"metric": "twe"}, 6.005),
        ({"metric": "erp"}, 2),
        ({"metric": "lcss"}, 0),
        ({"metric": "lcss", "epsilon": 0.5}, 1 / 3),
    ],
)
def test_values_worked_by_hand(options, expected):
    assert_allclose(by_every_kernel([3, 4, 1], [1, 3, 4, 2], **options), expected, rtol=1e-7)


@pytest.mark.parametrize("metric", NEW_METRICS)
@settings(max_examples=25)
@given(collections(cases=(2, 2), lengths=(1, 45)), bands, st.booleans(), st.data())
def test_a_distance_agrees_with_the_slow_twin(instruction_set, metric, pair, band, alone, data):
    options = {"metric": metric, "independent": alone, **band, **data.draw(metric_params(metric))}
    expected = elastic.distance(*pair, **options)
    assert_allclose(by_every_kernel(*pair, **options), expected, rtol=1e-12, atol=1e-15)


@pytest.mark.parametrize("metric", NEW_METRICS)
@settings(max_examples=15)
@given(collections(cases=(4, 20), lengths=(1, 70)), bands, st.booleans(), st.data())
def test_a_matrix_has_the_bits_of_single_pairs(instruction_set, metric, X, band, alone, data):
    options = {"metric": metric, "independent": alone, **band, **data.draw(metric_params(metric))}
    expected = np.array([[distance(x, y, **options) for y in X] for x in X])
    assert_array_equal(distance_matrix(X, **options), expected)
    assert_array_equal(distance_matrix(X, X[:3], **options), expected[:, :3])


@every_metric
def test_pruning_by_a_narrow_band_changes_no_bit(instruction_set, metric):
    noise = np.random.default_rng(0).normal(0, 0.05, (9, 200))
    X = np.array([np.sin(np.arange(200) / 9 + case / 20) for case in range(9)]) + noise
    expected = [[distance(x, y, metric=metric) for y in X] for x in X]
    assert_array_equal(distance_matrix(X, X.copy(), metric=metric), expected)


def check_path(x, y, metric, band, params):
    x, y = (x[:1], y[:1]) if metric == "msm" else (x, y)
    path, value = distance_path(x, y, metric=metric, **band, **params)
    assert value == distance(x, y, metric=metric, **band, **params)
    lowest, highest = elastic.band(x.shape[1], y.shape[1], **band)
    assert all(lowest <= j - i <= highest for i, j in path.tolist())
    cost = elastic.cost_of_path(x, y, path, metric=metric, **params)
    assert_allclose(cost, value, rtol=1e-12, atol=1e-15)


@pytest.mark.parametrize("metric", NEW_METRICS)
@settings(max_examples=15)
@given(collections(cases=(2, 2), lengths=(1, 150)), bands, st.data())
def test_a_path_costs_what_its_distance_is(instruction_set, metric, pair, band, data):
    check_path(*pair, metric, band, data.draw(metric_params(metric)))


@every_metric
@pytest.mark.parametrize("band", [{}, {"radius": 20}])
def test_a_path_through_many_pieces_costs_it_too(metric, band):
    check_path(*walks(700, 1100, n_channels=2), metric, band, {})


@pytest.mark.parametrize("independent", [False, True])
def test_erp_takes_a_gap_value_for_each_channel(independent):
    x, y = walks(12, 17, n_channels=3)
    options = {"metric": "erp", "g_arr": np.array([0.5, -2, 1]), "independent": independent}
    assert_allclose(by_every_kernel(x, y, **options), elastic.distance(x, y, **options))


def test_adtw_without_a_penalty_is_dtw():
    x, y = walks(40, 50)
    assert distance(x, y, metric="adtw", warp_penalty=0) == dtw(x, y) == distance(x, y)


def test_a_mismatch_does_not_reset_the_count_of_lcss():
    assert by_every_kernel([1, 5, 2, 3], [1, 0, 2, 3], metric="lcss", radius=0) == 0.25


@every_metric
@pytest.mark.parametrize("n_channels", [1, 2])
@pytest.mark.parametrize("exponent", [-700, -500, 500, 700])
def test_a_distance_is_right_at_any_scale(metric, n_channels, exponent):
    x, y = walks(9, 12, n_channels=n_channels)
    scale, units = 2.0**exponent, UNITS[metric]
    if metric == "adtw" and abs(exponent) > 500:
        params = scaled = {"warp_penalty": 0}
    else:
        params = dict.fromkeys(units, 0.5)
        scaled = {name: 0.5 * scale**power for name, power in units.items()}
    if metric == "lcss" and n_channels > 1:
        with pytest.raises(ValueError, match=r"on the scale of \de-?\d+ is out of the range"):
            distance(x * scale, y * scale, metric=metric, **scaled)
        return
    expected = distance(x, y, metric=metric, **params) * (1 if metric == "lcss" else scale)
    assert by_every_kernel(x * scale, y * scale, metric=metric, **scaled) == expected
    x, y = (x[:1], y[:1]) if metric == "msm" else (x, y)
    path = distance_path(x * scale, y * scale, metric=metric, **scaled)[0]
    assert_array_equal(path, distance_path(x, y, metric=metric, **params)[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "euclid"}, "metric must be one of 'dtw', 'adtw', .*, not 'euclid'"),
        ({"metric": ["msm"]}, "metric must be one of"),
        ({"c": 1}, "'dtw' has no parameter 'c'; it takes none"),
        ({"metric": "twe", "penalty": 1}, "no parameter 'penalty'; it takes nu and lmbda"),
        ({"metric": "msm", "c": -1}, "c must be a finite number of at least 0, not -1"),
        ({"metric": "lcss", "epsilon": math.nan}, "epsilon must be a finite number"),
        ({"metric": "erp", "g": "0"}, "g must be a finite number"),
        ({"metric": "erp", "g": 1, "g_arr": [0, 0]}, "Set g or g_arr, not both"),
        ({"metric": "erp", "g_arr": 1}, "g_arr must be a list"),
        ({"metric": "erp", "g_arr": [1, 2, 3]}, "each of the 2 channels, but has 3"),
        ({"metric": "wdtw", "g": 60}, "series of 20 points are too small .* at most 50"),
    ],
)
def test_bad_parameters_are_refused(options, message):
    x, y = walks(20, 20, n_channels=2)
    for function, arguments in [
        (distance, (x, y)),
        (distance_path, (x, y)),
        (distance_matrix, ([x],)),
        (distance_matrix, ([x], [y] * 8)),
    ]:
        with pytest.raises(ValueError, match=message):
            function(*arguments, **options)


def test_msm_has_no_path_for_several_channels():
    with pytest.raises(ValueError, match="pass one channel at a time"):
        distance_path(*walks(20, 20, n_channels=2), metric="msm")


@pytest.mark.parametrize("metric", ["dtw", "adtw"])
@settings(max_examples=25)
@given(collections(cases=(10, 24), lengths=(1, 47)), bands, st.sampled_from([1, 1e-200, 1e200]))
def test_short_series_in_groups_have_the_bits_of_pairs(instruction_set, metric, X, band, scale):
    X, options = [x * scale for x in X], {"metric": metric, **band}
    expected = np.array([[distance(x, y, **options) for y in X] for x in X])
    assert_array_equal(distance_matrix(X, **options), expected)
    assert_array_equal(distance_matrix(X[:10], X, **options), expected[:10])
