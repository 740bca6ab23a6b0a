import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from reference.knn import distances_to_all
from strategies import NOISY, bands, collections, make_series
from tsrust import dtw, dtw_matrix, dtw_path

ENTRY_POINTS = {
    "dtw": dtw,
    "path": lambda x, y, **options: dtw_path(x, y, **options)[1],
    "one cell": lambda x, y, **options: dtw_matrix([x], [y], **options)[0, 0],
    "lanes": lambda x, y, **options: dtw_matrix([x], [y] * 8, **options)[0, 5],
}
every_entry_point = pytest.mark.parametrize("distance", ENTRY_POINTS.values(), ids=ENTRY_POINTS)


def check_path(x, y, **band):
    path, distance = dtw_path(x, y, **band)
    assert distance == dtw(x, y, **band)
    n, m = x.shape[1], y.shape[1]
    assert path[[0, -1]].tolist() == [[0, 0], [n - 1, m - 1]]
    assert set(map(tuple, np.diff(path, axis=0).tolist())) <= {(0, 1), (1, 0), (1, 1)}
    radius = band.get("radius", math.floor(band.get("window", 1) * max(n, m) + 1e-9))
    offsets = path[:, 1] - path[:, 0]
    assert -radius - max(0, n - m) <= offsets.min() <= offsets.max() <= radius + max(0, m - n)
    assert_allclose(np.linalg.norm(x[:, path[:, 0]] - y[:, path[:, 1]]), distance, rtol=1e-12)


@given(collections(cases=(2, 2), lengths=(1, 90)), bands, st.booleans())
def test_a_distance_agrees_with_the_slow_twin(instruction_set, pair, band, independent):
    x, y = pair
    expected = distances_to_all(x, [y], **band, independent=independent)[0]
    distance = dtw(x, y, **band, independent=independent)
    assert_allclose(distance, expected, rtol=1e-13)
    assert dtw(y, x, **band, independent=independent) == distance


@given(collections(cases=(1, 30)), bands, st.booleans())
def test_a_matrix_has_the_bits_of_single_pairs(instruction_set, X, band, independent):
    options = {**band, "independent": independent}
    expected = np.array([[dtw(x, y, **options) for y in X] for x in X])
    assert_array_equal(dtw_matrix(X, **options), expected)
    assert_array_equal(dtw_matrix(X[:3], X, **options), expected[:3])
    assert_array_equal(dtw_matrix(X, X[:3], **options), expected[:, :3])


@pytest.mark.parametrize(
    ("n_channels", "n", "m"), [(1, 40, 40), (1, 37, 40), (1, 9, 4), (2, 20, 21)]
)
def test_every_narrow_band_agrees_with_the_slow_twin(instruction_set, n_channels, n, m):
    rng = np.random.default_rng(n)
    x, Y = rng.standard_normal((n_channels, n)), rng.standard_normal((8, n_channels, m))
    for radius in range(18):
        row = dtw_matrix([x], Y, radius=radius)[0]
        assert_allclose(row[:2], distances_to_all(x, Y[:2], radius=radius), rtol=1e-13)
        assert row.tolist() == [dtw(x, y, radius=radius) for y in Y]


@pytest.mark.parametrize("noise", [0, 1e-200, 1e-9, 0.01, 1])
def test_pruning_between_like_series_changes_no_bit(instruction_set, noise):
    rng = np.random.default_rng(0)
    bump = np.exp(-(np.linspace(-40, 40, 150) ** 2) / 9)
    X = [np.roll(bump, shift) + noise * rng.random(150) for shift in [0, 0, 0, 1, 2, 3, 5, 9, 1, 0]]
    assert dtw_matrix(X[:3], X).tolist() == [[dtw(x, y) for y in X] for x in X[:3]]


@given(collections(cases=(2, 2), lengths=(1, 600)), bands)
def test_a_path_lies_in_the_band_and_has_the_distance(instruction_set, pair, band):
    check_path(*pair, **band)


@pytest.mark.parametrize("kind", ["walk", "integers"])
@pytest.mark.parametrize(
    ("n", "m", "band"),
    [(20_000, 18_000, {}), (3, 100_000, {}), (200_000, 199_990, {"radius": 3})],
)
def test_long_paths(kind, n, m, band):
    rng = np.random.default_rng(0)
    check_path(make_series(rng, kind, 1, n), make_series(rng, kind, 1, m), **band)


def test_a_path_far_from_the_diagonal():
    ramp = np.linspace(0, 1, 3000)
    check_path(np.r_[np.zeros(3000), ramp][None], np.r_[ramp, np.ones(3000)][None])


def test_ties_keep_to_the_diagonal():
    assert_array_equal(dtw_path(np.ones(500), np.ones(500))[0].T, [range(500)] * 2)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_a_path_of_100_000_points_takes_under_200_mb():
    script = """
import numpy as np, tsrust
tsrust.dtw_path(*np.random.default_rng(0).standard_normal((2, 100_000)).cumsum(axis=1))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) < 200_000


@every_entry_point
def test_known_values(distance):
    assert distance([0, 0, 0], [2, 2, 2]) == math.sqrt(12)
    assert distance([1, 2, 3], [1.0, 2.0]) == 1
    assert distance([0, 3, 0], [0, 0, 4], window=0) == 5


@every_entry_point
def test_a_window_of_29_percent_of_100_points_is_a_radius_of_29(distance):
    x, y = np.eye(100)[[30, 59]]
    assert distance(x, y, window=0.29) == 0 < distance(x, y, radius=28)
    assert distance(x, y, window=np.float32(0.29)) == 0


@every_entry_point
def test_any_real_array_reads_as_its_float64_copy(distance):
    x, y = np.random.default_rng(0).standard_normal((2, 3, 20)).astype(np.float32)
    read_only = np.frombuffer(x.astype(float).tobytes()).reshape(x.shape)
    for form in [
        x,
        x.astype(">f8"),
        np.asfortranarray(x, float),
        x.repeat(2, 1)[:, ::2],
        read_only,
    ]:
        assert distance(form, y) == dtw(x.astype(float), y.astype(float))


@every_entry_point
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_magnitudes(distance, scale):
    x, y = np.random.default_rng(0).standard_normal((2, 100))
    assert_allclose(distance(x * scale, y * scale), dtw(x, y) * scale, rtol=1e-13)
    with pytest.raises(ValueError, match="scale"):
        distance([1.7e308], [-1.7e308])


@every_entry_point
@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        ([0, np.nan, 1], {}, "channel 0.*position 1"),
        ([0, 1, np.inf], {}, "channel 0.*position 2"),
        ([], {}, "empty"),
        (np.zeros((0, 3)), {}, "empty"),
        (np.zeros((3, 4)), {}, "channels"),
        ([1], {"window": 5}, "window.*from 0 to 1"),
        ([1], {"radius": 0.1}, "radius"),
        ([1], {"window": 0.5, "radius": 1}, "not both"),
    ],
)
def test_bad_input_is_named(distance, x, options, cause):
    with pytest.raises(ValueError, match=cause):
        distance(x, [1, 2], **options)


@given(collections(cases=(2, 2), lengths=(1, 200), kinds=NOISY), st.integers(0, 200))
def test_agrees_with_dtaidistance(pair, radius):
    peer = pytest.importorskip("dtaidistance.dtw_ndim")
    x, y = (np.ascontiguousarray(series.T) for series in pair)
    expected = peer.distance(x, y, window=radius + 1, use_c=True)
    assert_allclose(dtw(*pair, radius=radius), expected, rtol=1e-12)


@pytest.mark.parametrize(("n", "m", "radius"), [(150, 200, 200), (200, 170, 5)])
def test_the_path_is_tslearns(n, m, radius):
    metrics = pytest.importorskip("tslearn.metrics")
    rng = np.random.default_rng(0)
    x, y = make_series(rng, "walk", 2, n), make_series(rng, "walk", 2, m)
    expected = metrics.dtw_path(
        x.T, y.T, global_constraint="sakoe_chiba", sakoe_chiba_radius=radius
    )
    path, distance = dtw_path(x, y, radius=radius)
    assert_array_equal(path, expected[0])
    assert_allclose(distance, expected[1], rtol=1e-12)
