import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import tsrust
from reference import catch22 as reference
from strategies import NOISY, collections, make_series
from tsrust import catch22
from tsrust._native import catch22 as native

NAMES = native.short_names()
# On both sides of each length at which a feature appears or changes its method.
LENGTHS = [*range(1, 50), 78, 79, 99, 100, 101, 128, 129, 384, 385, 768, 769, 1024, 1025, 3300]


@pytest.fixture(scope="module")
def pycatch22():
    return pytest.importorskip("pycatch22")


def peer_table(pycatch22, X, **options):
    return np.array([pycatch22.catch22_all(x, catch24=True, **options)["values"] for x in X])


def assert_close(found, expected):
    assert_allclose(found, expected, rtol=1e-8, atol=1e-11)


def batch(kind, lengths, copies=3):
    rng = np.random.default_rng(0)
    return [x for length in lengths for x in make_series(rng, kind, copies, length)]


@given(X=collections(cases=(1, 9), channels=(1, 1), lengths=(2, 260), kinds=NOISY))
def test_features_follow_their_definitions(instruction_set, X):
    expected = [reference.catch24(x[0]) for x in X]
    assert_close(catch22(X, catch24=True, mask_nans=False), expected)


@pytest.mark.parametrize("kind", NOISY)
def test_long_series_follow_the_definitions(instruction_set, kind):
    X = batch(kind, [500, 1300, 4000])
    assert_close(catch22(X, catch24=True), [reference.catch24(x) for x in X])


@pytest.mark.parametrize("mask_nans", [True, False])
@pytest.mark.parametrize("kind", NOISY)
def test_noisy_series_match_pycatch22(instruction_set, pycatch22, kind, mask_nans):
    X = batch(kind, LENGTHS)
    expected = peer_table(pycatch22, X, mask_nans=mask_nans)
    assert_close(catch22(X, catch24=True, mask_nans=mask_nans), expected)


def test_a_faint_wave_on_a_trend_has_a_period_from_the_threshold_on():
    t = np.arange(300)
    X = [t + size * np.sin(t * np.pi / 10) for size in np.linspace(6, 14, 17)]
    periods = catch22(X, features="periodicity")[:, 0]
    assert_array_equal(periods, [reference.periodicity((x - x.mean()) / x.std(ddof=1)) for x in X])
    assert periods[0] == 0 < periods[-1]


def test_awkward_series_match_pycatch22(pycatch22):
    rng = np.random.default_rng(1)
    noise = rng.standard_normal(20_000)
    X = [noise.cumsum(), noise[:900].cumsum().cumsum(), noise[:900] ** 7, noise[:300] + 1e9]
    # The series less its last point has next to none of the variance.
    X += [np.r_[1e-7 * noise[:80], 1.0], np.r_[1.0, 1e-7 * noise[:80]]]
    assert_close(catch22(X, catch24=True), peer_table(pycatch22, X))


def test_recordings_match_pycatch22(pycatch22, aeon_data):
    X, _ = tsrust.datasets.read_series(aeon_data / "ArrowHead" / "ArrowHead_TRAIN.ts")
    assert_close(catch22(X, catch24=True), peer_table(pycatch22, X[:, 0]))


def rounding_decides(x):
    """Tell whether exact arithmetic would tie two numbers that a feature compares."""
    if np.ptp(x) == 0:
        return False
    power = np.abs(np.fft.rfft(x - x.mean(), 2 ** (len(x) - 1).bit_length())) ** 2
    r = reference.autocorrelation(x)
    gaps = [power.cumsum() / power.sum() - 0.5, np.diff(r)[: np.argmax(np.diff(r) > 1e-9) or None]]
    for v in (x, np.diff(x)):
        if np.ptp(v):
            r = reference.autocorrelation(v)
            gaps.append(r[: np.argmax(r < -1e-9)])
    return np.abs(np.concatenate(gaps)).min() < 1e-12


def test_tied_series_match_pycatch22_unless_rounding_decides(pycatch22):
    X = batch("integers", LENGTHS, copies=8)
    clear = [x for x in X if not rounding_decides(x)]
    assert len(clear) > 0.85 * len(X)
    assert_close(catch22(clear, catch24=True), peer_table(pycatch22, clear))


def test_names_are_those_of_pycatch22(pycatch22):
    peer = pycatch22.catch22_all([1.0, 3.0, 2.0], catch24=True, short_names=True)
    assert peer["short_names"] == NAMES
    assert [native.position(name) for name in peer["names"]] == list(range(24))


@pytest.mark.parametrize("value", [0.0, 1.0, 0.1, -1e300])
def test_a_constant_series_gets_the_masks(value):
    masks = dict.fromkeys(NAMES, 0.0) | {
        "acf_timescale": 29,
        "acf_first_min": 30,
        "low_freq_power": 1,
        "ami_timescale": 15,
        "transition_variance": 1 / 9,
        "embedding_dist": 1000 / 2**0.5 + 28 / (58 / 30) ** 0.5,
        "rs_range": 1,
        "dfa": 1,
        "mean": value,
    }
    x = np.full(30, value)
    assert_close(catch22(x, catch24=True), list(masks.values()))
    assert np.isnan(catch22(x, mask_nans=False)).all()


@pytest.mark.parametrize("scale", [1e-300, 1e-200, 1e-9, 1e14, 1e200, 1e306])
def test_only_the_mean_and_deviation_depend_on_the_scale(scale):
    X = batch("sine", [9, 150])
    scaled = catch22([x * scale for x in X], catch24=True)
    scaled[:, 22:] /= scale
    assert_close(scaled, catch22(X, catch24=True))


def test_the_smallest_floats_lose_nothing():
    X = batch("integers", [9, 150])
    assert_array_equal(catch22([x * 5e-324 for x in X]), catch22(X))


@given(X=collections(lengths=(1, 130)), n_jobs=st.integers(1, 3))
def test_a_channel_has_the_same_bits_in_any_batch(instruction_set, X, n_jobs):
    alone = [np.concatenate([catch22(channel) for channel in x]) for x in X]
    assert_array_equal(catch22(X, n_jobs=n_jobs), alone)
    assert_array_equal(catch22(X[0][np.newaxis]), alone[:1])


@pytest.mark.parametrize("length", [400, 1500, 16_000, 16_100])
def test_a_long_series_has_the_same_bits_in_a_block(instruction_set, length):
    X = np.array([*batch("walk", [length]), *batch("integers", [length]), np.arange(length) > 99])
    assert_array_equal(catch22(X), [catch22(x) for x in X])


@given(
    X=collections(lengths=(1, 130)), chosen=st.lists(st.integers(0, 23), min_size=1, unique=True)
)
def test_a_subset_has_the_same_bits_as_the_whole(X, chosen):
    whole = catch22(X, catch24=True).reshape(len(X), -1, 24)
    subset = catch22(X, features=[NAMES[position] for position in chosen])
    assert_array_equal(subset, whole[..., chosen].reshape(len(X), -1))


def test_catch24_adds_what_a_subset_lacks():
    x = [1.0, 2.0, 6.0]
    assert_close(catch22(x, features=["std", "stretch_high"], catch24=True), [7**0.5, 1, 3])
    assert_close(catch22(x, features="DN_mean"), [3])


def test_any_real_array_gives_what_its_float64_copy_gives():
    X = np.random.default_rng(0).integers(0, 99, (5, 2, 40))
    expected = catch22(X.astype(float))
    for other in (X, X.astype(">f4"), np.asfortranarray(X), X.repeat(2, -1)[..., ::2], X.tolist()):
        assert_array_equal(catch22(other), expected)
    for one in (X[0, 0], X[0, 0].tolist(), X[0, 0].astype(object), X[0, 0].astype(">f8")):
        assert_array_equal(catch22(one), expected[0, :22])


def test_a_slow_wave_of_a_million_points_has_its_timescales():
    wave = np.sin(np.arange(1_000_000) * (2 * np.pi / 100_000))
    found = dict(zip(NAMES, catch22(wave, catch24=True), strict=True))
    assert found["acf_first_min"] == pytest.approx(50_000, rel=0.01)
    assert found["periodicity"] == pytest.approx(100_000, rel=0.01)
    assert found["stretch_high"] == pytest.approx(50_000, abs=1)


@pytest.mark.parametrize(
    "compute", [catch22, lambda X, **kw: tsrust.Catch22(**kw).fit_transform(X)]
)
def test_a_float32_memory_map_is_never_copied_whole(tmp_path, compute):
    X = np.lib.format.open_memmap(tmp_path / "X.npy", "w+", np.float32, (10_000, 2, 300))
    X[:] = np.random.default_rng(0).random(X.shape, dtype=np.float32)
    expected = catch22(np.array(X, dtype=float), features="trev")
    tracemalloc.start()
    found = compute(X, features="trev", n_jobs=1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_array_equal(found, expected)
    assert peak < X.nbytes
    X[9_000, 1, 7] = np.nan
    with pytest.raises(ValueError, match="case 9000, channel 1, position 7"):
        compute(X, features="trev")


@pytest.mark.parametrize("n_cases", [1, 2, 2_000])
def test_the_shortcuts_refuse_an_array_that_looks_transposed(n_cases):
    X = np.random.default_rng(0).random((n_cases, 200, 3), dtype=np.float32)
    with pytest.raises(ValueError, match="channels_last"):
        catch22(X, features="mean")
    told = tsrust.to_collection(X, channels_last=False)
    assert_close(catch22(told, features="mean"), X.mean(-1, dtype=float))


def test_the_progress_bar_counts_cases(capsys):
    catch22(np.ones((7, 3, 5)), verbose=True)
    assert "7/7" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([0, np.nan, 1], "NaN at position 1"),
        ([[0, 1], [2, np.inf]], "case 1, channel 0, position 1"),
        (np.array([[[0, 1], [np.nan, 1]]]), "case 0, channel 1"),
        (np.empty(0), "empty"),
        ([], "no cases"),
        (np.empty((1, 0, 5)), "at least one channel"),
        ([[1, 2], []], r"X\[1\] is empty"),
        (3.0, "shape"),
        (np.ones((1, 1, 1, 5)), "shape"),
        (["a", "b"], "numbers"),
    ],
)
def test_bad_series_are_refused(X, message):
    with pytest.raises(ValueError, match=message):
        catch22(X)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"features": ["mode_7"]}, ValueError, "mode_7.* not a catch22 feature.*mode_5"),
        ({"features": []}, ValueError, "features is empty"),
        ({"features": ["trev", "CO_trev_1_num"]}, ValueError, "trev more than once"),
        ({"features": [3]}, TypeError, "must be names"),
        ({"features": {"trev", "dfa"}}, TypeError, "not a set"),
        ({"catch24": "no"}, ValueError, "catch24 must be True or False"),
        ({"mask_nans": None}, ValueError, "mask_nans must be True or False"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
    ],
)
def test_bad_parameters_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        catch22([1.0, 2.0], **options)
    with pytest.raises(error, match=message):
        tsrust.Catch22(**options).fit([[1.0, 2.0]])
