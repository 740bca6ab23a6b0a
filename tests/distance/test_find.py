"""Finding a pattern in a long series."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from reference import patterns
from strategies import NOISY, WITH_TIES, bands, make_series
from tsrust import dtw, find
from tsrust._distance.find import _candidates, query_and_series
from tsrust._native import find as native
from tsrust._runtime.threads import Run

FORMS = {"any length": {}, "band": {"radius": 3}, "z-scored": {"standardize": True, "radius": 3}}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
limits = st.fixed_dictionaries(
    {"k": st.sampled_from([1, 2, 5, None])}, optional={"max_distance": st.floats(0, 9)}
)


@st.composite
def searches(draw, kinds, shortest_query=1):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    kind, n_channels = draw(st.sampled_from(kinds)), draw(st.integers(1, 3))
    n = draw(st.integers(shortest_query, 40))
    extra = draw(st.integers(0, 70) | st.integers(480, 600))
    return make_series(rng, kind, n_channels, n), make_series(rng, kind, n_channels, n + extra)


def long_search(kind="walk", length=70_000):
    rng = np.random.default_rng(0)
    return make_series(rng, kind, 1, 12), make_series(rng, kind, 1, length)


def assert_found(found, expected):
    assert_array_equal(found[:2], expected[:2])
    assert_allclose(found[2], expected[2], rtol=1e-9, atol=1e-12)


def test_a_worked_example():
    assert_array_equal(find([3, 4, 1], [0, 1, 3, 4, 4, 2, 0]), [[2], [6], [1]])
    assert_array_equal(find([0, 0, 0], [2]), [[0], [1], [math.sqrt(12)]])
    assert_array_equal(find([0, 0, 0], [2, 2, 2], window=0), [[0], [3], [math.sqrt(12)]])


@settings(max_examples=30)
@given(searches(WITH_TIES), limits)
def test_matches_of_any_length_are_those_of_brute_force(instruction_set, pair, limits):
    found = find(*pair, **limits)
    assert_found(found, patterns.choose(patterns.any_length_candidates(*pair), **limits))
    for start, end, distance in zip(*(field[:3] for field in found), strict=True):
        assert distance == dtw(pair[0], pair[1][:, start:end])


@settings(max_examples=20)
@given(searches(WITH_TIES), limits, st.integers(0, 40))
def test_matches_in_a_band_are_those_of_brute_force(instruction_set, pair, limits, radius):
    candidates = patterns.query_length_candidates(*pair, standardize=False, radius=radius)
    assert_array_equal(find(*pair, radius=radius, **limits), patterns.choose(candidates, **limits))


@settings(max_examples=20)
@given(searches(NOISY, shortest_query=6), limits, bands)
def test_z_scored_matches_are_those_of_brute_force(instruction_set, pair, limits, band):
    candidates = patterns.query_length_candidates(*pair, standardize=True, **band)
    found = find(*pair, standardize=True, **limits, **band)
    assert_found(found, patterns.choose(candidates, **limits))


def test_z_scored_matches_across_blocks_are_those_of_brute_force():
    pair = long_search("sine", 4500)
    candidates = patterns.query_length_candidates(*pair, standardize=True, radius=2)
    for k in [4, None]:
        assert_found(find(*pair, k=k, standardize=True, radius=2), patterns.choose(candidates, k))


def test_no_bound_rules_out_a_match_that_warps_next_to_its_ends():
    x = np.concatenate([np.full(30, 20), [0, 0, 5, 9, 5, 0, 0], np.full(30, 20)])
    assert_array_equal(find([0, 5, 9, 9, 9, 5, 0], x, radius=1, max_distance=1), [[30], [37], [0]])


@every_form
@pytest.mark.parametrize("kind", ["walk", "noise", "integers"])
def test_threads_and_shares_change_nothing(form, kind):
    query, x = long_search(kind)
    for k in [7, None]:
        expected = find(query, x, k=k, n_jobs=1, **form)
        assert_array_equal(find(query, x, k=k, n_jobs=3, **form), expected)
    band = (1.0, form["radius"]) if form else None
    options = 7, math.inf, band, "standardize" in form
    shares = [
        _candidates(start, stop, Run(), *query_and_series(query, x), options)
        for start, stop in [(0, 1), (1, 16_385), (16_385, 20_000), (20_000, 70_000)]
    ]
    found = native.choose(*map(np.concatenate, zip(*shares, strict=True)), 7)
    assert_array_equal(found, np.array(expected)[:, :7])


def hard_to_screen(kind, n_channels, length):
    rng = np.random.default_rng(length)
    query, x = (make_series(rng, "walk", n_channels, n) for n in [length, 20_011])
    match kind:
        case "near ties":  # Single precision cannot tell these copies apart.
            x = np.resize(query.T, x.T.shape).T + 1e-9 * rng.standard_normal(x.shape)
        case "slow copies":  # They outlast any run-up.
            slow = np.repeat(query, 3000 // length, axis=1)
            x[:, 4000 : 4000 + slow.shape[1]] = x[:, -slow.shape[1] :] = slow
        case "far away":
            x += 1e14
        case _:
            query, x = (make_series(rng, kind, n_channels, n) for n in [length, 20_011])
    return query, x


@pytest.mark.parametrize(
    "kind", ["walk", "noise", "integers", "flat", "near ties", "slow copies", "far away"]
)
@pytest.mark.parametrize(("n_channels", "length"), [(1, 1), (1, 7), (1, 70), (3, 33)])
def test_screening_loses_no_match(instruction_set, kind, n_channels, length):
    pair = hard_to_screen(kind, n_channels, length)
    everything = np.array(find(*pair, k=None, n_jobs=1))  # With no cutoff nothing is screened.
    for k in [1, 6]:
        assert_array_equal(find(*pair, k=k, n_jobs=1), everything[:, :k])
    limit = everything[2, :20].max()
    within = everything[:, everything[2] <= limit]
    assert_array_equal(find(*pair, k=None, max_distance=limit, n_jobs=2), within)


@pytest.mark.parametrize("kind", ["walk", "integers"])
def test_screened_matches_are_those_of_brute_force(kind):
    pair = long_search(kind, 5000)
    assert_found(find(*pair, k=3), patterns.choose(patterns.any_length_candidates(*pair), 3))


def test_a_match_may_span_two_rounds_of_screening():
    x = np.concatenate([np.full(250_000, 7.0), [0], np.ones(30_000), [2], np.full(300_000, 7.0)])
    assert_array_equal(find([0, 1, 2], x, n_jobs=1), [[250_000], [280_002], [0]])


def test_a_match_may_be_longer_than_the_share_of_a_thread():
    x = np.concatenate([np.full(9000, 7.0), [0], np.ones(80_000), [2], np.full(40_000, 7.0)])
    for n_jobs in [1, 4]:
        assert_array_equal(find([0, 1, 2], x, n_jobs=n_jobs), [[9000], [89_002], [0]])


@every_form
def test_the_candidates_that_are_kept_do_not_grow_with_the_series(form):
    query = long_search()[0]
    band = (1.0, form["radius"]) if form else None
    for x in [long_search("noise")[1], np.zeros(70_000), np.linspace(-90, -9, 70_000)]:
        options = 3, math.inf, band, "standardize" in form
        assert len(_candidates(0, 70_000, Run(), *query_and_series(query, x), options)[0]) < 300


def test_flat_stretches_are_zeros_whatever_came_before():
    x = np.concatenate([[1e18, -3e17], np.full(50, 0.1), [0, 1, 3, 1], np.full(50, 1e9 + 0.1)])
    assert_array_equal(find([0, 2, 6, 2], x, standardize=True), [[52], [56], [0]])
    assert_array_equal(find([5] * 4, x, standardize=True, k=2), [[2, 6], [6, 10], [0, 0]])
    assert_allclose(find([0, 2, 6, 2], x[2:52], standardize=True).distances, 2)


@every_form
def test_a_large_offset_costs_no_digits(form):
    query, x = (np.round(1024 * one) for one in long_search("noise", 9000))
    assert_array_equal(find(query + 1e15, x + 1e15, k=9, **form), find(query, x, k=9, **form))


@every_form
@pytest.mark.parametrize("scale", [2.0**-700, 2.0**700])
def test_any_scale_gives_the_same_matches(form, scale):
    query, x = long_search(length=3000)
    starts, ends, distances = find(query, x, k=4, **form)
    distances = distances * (1 if "standardize" in form else scale)
    found = find(query * scale, x * scale, k=None, max_distance=distances[-1], **form)
    assert_array_equal(found, [starts, ends, distances])


@every_form
def test_one_huge_value_hides_no_match(form):
    query, x = long_search(length=3000)
    expected = find(query, x, k=3, **form)
    assert_array_equal(find(query, np.append(x, 1e200), k=3, **form), expected)


def test_channels_are_matched_by_name():
    pd = pytest.importorskip("pandas")
    log = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=["a", "b", "c"])
    for form in FORMS.values():
        found = find(log[["c", "a"]][100:120], log.assign(note="text"), **form)
        assert_array_equal(found, [[100], [120], [0]])
    with pytest.raises(ValueError, match="'c'"):
        find(log[:9], log[["a", "b"]])


def test_the_best_match_is_tslearns():
    metrics = pytest.importorskip("tslearn.metrics")
    query, x = long_search(length=500)
    path, distance = metrics.dtw_subsequence_path(query.T, x.T)
    assert_found(find(query, x), [[path[0][1]], [path[-1][1] + 1], [distance]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 0}, "k must be"),
        ({"max_distance": -1}, "max_distance must be"),
        ({"max_distance": math.nan}, "max_distance must be"),
        ({"standardize": "False"}, "standardize must be"),
        ({"window": 5}, "window must be"),
        ({"x": [0, math.nan, 1]}, "x has NaN .* position 1"),
        ({"query": []}, "query is empty"),
        ({"x": np.zeros((2, 9))}, "same number of channels"),
        ({"x": [1], "standardize": True}, "query has 2 time points and the series has 1"),
        ({"query": [-1.7e308] * 2, "x": [1.7e308]}, "out of the range"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        find(**{"query": [1, 2], "x": [1, 2, 3]} | arguments)


@every_form
def test_progress_is_shown_only_if_asked_for(form, capsys):
    find(*long_search(length=99), **form)
    assert capsys.readouterr().err == ""
    find(*long_search(length=99), verbose=True, **form)
    assert "99/99" in capsys.readouterr().err
