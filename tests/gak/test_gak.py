import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from reference import gak as slow
from strategies import collections, make_series
from tsrust import gak, gak_matrix, gak_sigma

A, B, C, D = [*range(10)], [*range(11)], [*range(10), 9], [*range(8), 7, 8, 9]
PUBLISHED_PAIRS = [(C, B), (A, B), (A, D), (C, D)]
# From Cuturi's page on the kernel: a row for each T from 0 to 10, and a column for each pair.
PUBLISHED = [
    [0.99701, 0.94617, 0.95889, 0.99494],
    [0.99700, 0.00000, 0.00000, 0.99401],
    [0.99700, 0.70536, 0.70348, 0.99291],
    [0.99700, 0.86143, 0.86528, 0.99401],
    [0.99701, 0.91535, 0.92346, 0.99460],
    [0.99701, 0.93685, 0.94772, 0.99483],
    [0.99701, 0.94418, 0.95639, 0.99491],
    [0.99701, 0.94590, 0.95853, 0.99493],
    [0.99701, 0.94615, 0.95886, 0.99494],
    [0.99701, 0.94617, 0.95889, 0.99494],
    [0.99701, 0.94617, 0.95889, 0.99494],
]

kernels = st.fixed_dictionaries(
    {
        "sigma": st.sampled_from([0.03, 0.5, 3.0, 100.0]),
        "triangular": st.just(0) | st.integers(1, 60),
        "taper": st.booleans(),
    }
)


def in_lanes(x, y, **options):
    """The kernel of one pair, from the kernel that matrices use."""
    return gak_matrix([x], [y] * 8, **options)[0, 5]


both_kernels = pytest.mark.parametrize("kernel", [gak, in_lanes])


@both_kernels
def test_the_published_values(kernel, instruction_set):
    for (triangular, row), pair in product(enumerate(PUBLISHED), range(4)):
        x, y = PUBLISHED_PAIRS[pair]
        sigma = (len(x) + len(y)) / 4 * math.sqrt((len(x) + len(y)) // 2)
        assert round(kernel(x, y, sigma=sigma, triangular=triangular), 5) == row[pair]


@given(collections(cases=(2, 2), lengths=(1, 80)), kernels)
def test_one_pair_agrees_with_the_slow_twin(instruction_set, pair, options):
    log = gak(*pair, **options, normalize=False, log=True)
    assert_allclose(log, slow.log_kernel(*pair, **options), rtol=1e-13, atol=1e-12)
    expected = slow.log_normalized(*pair, **options)
    assert_allclose(gak(*pair, **options, log=True), expected, rtol=1e-13, atol=1e-11)
    assert_allclose(gak(*pair, **options), np.exp(expected), rtol=1e-10, atol=1e-320)


@given(collections(cases=(1, 20)), kernels, st.booleans(), st.booleans())
def test_a_matrix_has_the_bits_of_single_pairs(instruction_set, X, options, normalize, log):
    options = {**options, "normalize": normalize, "log": log}
    expected = np.array([[gak(x, y, **options) for y in X] for x in X])
    assert_array_equal(gak_matrix(X, **options), expected)
    assert_array_equal(gak_matrix(X, X[:3], **options), expected[:, :3])


@pytest.mark.parametrize("sigma", np.geomspace(2, 20, 8).round(1))
def test_the_short_cut_for_near_points_changes_no_bit(instruction_set, sigma):
    rng = np.random.default_rng(0)
    X = [rng.normal(size=(2, n)).cumsum(axis=1) / 3 + 50 for n in range(30, 43)]
    assert_array_equal(gak_matrix(X, sigma=sigma), [[gak(x, y, sigma=sigma) for y in X] for x in X])


@pytest.mark.parametrize(("triangular", "taper"), [(0, False), (40, False), (300, True)])
@pytest.mark.parametrize("sigma", [0.3, 45])
def test_long_walks_agree_with_the_slow_twin(instruction_set, sigma, triangular, taper):
    rng = np.random.default_rng(0)
    x, y = (make_series(rng, "walk", 1, n) / 10 for n in (620, 600))
    options = {"sigma": sigma, "triangular": triangular, "taper": taper}
    assert_allclose(gak(x, y, **options, log=True), slow.log_normalized(x, y, **options), 1e-10)
    assert in_lanes(x, y, **options, log=True) == gak(x, y, **options, log=True)


@both_kernels
@pytest.mark.parametrize(("n", "m"), [(1, 1), (256, 257), (3000, 3000), (500, 8000)])
def test_constant_series_count_their_alignments(kernel, n, m):
    log = kernel(np.zeros(n), np.zeros(m), sigma=1, normalize=False, log=True)
    assert_allclose(log, math.log(slow.count_alignments(n, m)), rtol=1e-14)


@both_kernels
@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        ([0], [40], -800.6931),
        ([0] * 5, [15, 30, 30, 30, 15], -1578.4657),
        ([38.55] + [0] * 99, [0] * 100, -572.6227),
    ],
)
def test_cells_below_the_range_of_a_float_stay_exact(kernel, x, y, expected):
    assert round(kernel(x, y, sigma=1, normalize=False, log=True), 4) == expected


def test_a_long_series_has_exactly_one_with_itself():
    x = make_series(np.random.default_rng(0), "walk", 1, 50_000)
    assert gak(x, x, sigma=100, triangular=50) == 1
    assert gak(x[:, :2000], x[:, :2000], sigma=100, log=True) == 0


@given(collections(cases=(2, 15)), kernels)
def test_a_tapered_gram_matrix_is_positive_semidefinite(X, options):
    gram = gak_matrix(X, **{**options, "taper": True})
    assert np.linalg.eigvalsh(gram).min() > -1e-12
    assert (gram.diagonal() == 1).all()
    assert 0 <= gram.min() <= gram.max() <= 1


@both_kernels
def test_lengths_that_differ_by_the_band_have_a_kernel_of_zero(kernel):
    assert kernel([1, 2], [1, 2, 3, 4], sigma=1, triangular=2) == 0
    assert kernel([1, 2], [1, 2, 3, 4], sigma=1, triangular=2, log=True) == -np.inf


@both_kernels
@pytest.mark.parametrize("scale", [1e-300, 1e-170, 1e-31, 1e29, 1e200, 1e307])
def test_the_units_do_not_matter(kernel, scale):
    x, y = np.array([0, 1, 3.0]), np.array([1, 2, 2, 4.0])
    assert_allclose(kernel(x * scale, y * scale, sigma=2 * scale), gak(x, y, sigma=2), rtol=1e-14)


@both_kernels
def test_a_bandwidth_far_below_the_data_gives_the_value_or_names_the_scale(kernel):
    assert_allclose(kernel([0, 0], [1e60, 0], sigma=1, log=True), -5e119)
    assert kernel([0, 1e200], [1e200, 0], sigma=1) == 0
    assert kernel([0, 1], [0, 1], sigma=1e-170) == 1
    with pytest.raises(ValueError, match="scale"):
        kernel([0, 1e200], [1e200, 0], sigma=1, log=True)
    with pytest.raises(ValueError, match="scale"):
        kernel([1e200], [1e200], sigma=1e-200)


@both_kernels
def test_a_kernel_that_overflows_points_to_its_logarithm(kernel):
    flat = np.zeros(406)
    assert kernel(flat[1:], flat[1:], sigma=1, normalize=False) == pytest.approx(5.46e307, 1e-3)
    with pytest.raises(ValueError, match="log=True"):
        kernel(flat, flat, sigma=1, normalize=False)


@both_kernels
@pytest.mark.parametrize(
    "bad",
    [{"sigma": s} for s in (0, -1, np.nan, np.inf, "auto")]
    + [{"triangular": -1}, {"triangular": 0.5}, {"taper": "no"}, {"normalize": None}, {"log": 2}],
    ids=str,
)
def test_bad_parameters_are_named(kernel, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        kernel([1], [2], **{"sigma": 1, **bad})


def test_agrees_with_tslearn():
    metrics = pytest.importorskip("tslearn.metrics")
    rng = np.random.default_rng(0)
    X = [make_series(rng, "walk", 2, n) for n in rng.integers(20, 60, 10)]
    expected = metrics.cdist_gak([x.T for x in X], sigma=20.0)
    assert_allclose(gak_matrix(X, sigma=20), expected, rtol=1e-11)


@pytest.mark.parametrize(("n_timepoints", "tolerance"), [(8, 1e-14), (150, 0.04)])
def test_sigma_follows_cuturis_rule(n_timepoints, tolerance):
    X = np.random.default_rng(0).standard_normal((6, 2, n_timepoints)).cumsum(axis=2)
    gaps = [X[a, :, :, None] - X[b, :, None] for a in range(6) for b in range(a)]
    expected = np.median(np.linalg.norm(gaps, axis=1)) * math.sqrt(n_timepoints)
    assert_allclose(gak_sigma(X), expected, rtol=tolerance)


@given(collections(), st.sampled_from([2.0**-700, 2.0**700]))
def test_sigma_is_positive_and_ignores_order_copies_and_units(X, scale):
    sigma = gak_sigma(X)
    assert 0 < sigma == gak_sigma([*X[::-1], X[0]])
    if np.ptp(np.hstack(X), axis=1).any():
        assert gak_sigma([x * scale for x in X]) == sigma * scale


def test_sigma_of_flat_and_nearly_flat_data():
    X = np.zeros((4, 1_000_000))
    assert gak_sigma(X) == 1000
    X[2, 77] = 5
    assert gak_sigma(X) == 5000
