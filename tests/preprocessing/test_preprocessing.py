from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_allclose, assert_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import tsrust
from reference import preprocessing as reference
from saved_models import FOLDER
from strategies import collections
from tsrust.preprocessing import (
    Differences,
    Interpolate,
    MapSeries,
    MinMaxScale,
    Periodogram,
    Resample,
    Standardize,
)

TWINS = [
    (Standardize(), reference.standardize),
    (MinMaxScale((-2, 5)), partial(reference.min_max, low=-2, high=5)),
    (Resample(1), partial(reference.resample, n_timepoints=1)),
    (Resample(17), partial(reference.resample, n_timepoints=17)),
    (Interpolate(), reference.interpolate),
    (Periodogram(), reference.periodogram),
    (Periodogram(center=False), lambda x: reference.periodogram(x, center=False)),
    (MapSeries(np.tanh, n_jobs=2), np.tanh),
]
LEARNERS = [Standardize(per_series=False), MinMaxScale(per_series=False), Resample()]
ALL = [transformer for transformer, _ in TWINS] + LEARNERS + [Differences(2)]


def assert_matches(result, X, twin):
    assert len(result) == len(X)
    for got, x in zip(result, X, strict=True):
        assert_allclose(got, [twin(channel) for channel in x], atol=1e-11)


@pytest.mark.parametrize(("transformer", "twin"), TWINS[:-1], ids=str)
@given(X=collections(cases=(1, 5)))
def test_unfitted_transformers_match_numpy(transformer, twin, X):
    assert_matches(transformer.transform(X), X, twin)


@given(X=collections(cases=(1, 5), lengths=(4, 40)), order=st.integers(0, 3))
def test_differences_match_numpy(X, order):
    assert_matches(Differences(order).transform(X), X, partial(np.diff, n=order))


@given(X=collections(cases=(1, 5)), share=st.floats(0, 1))
def test_gaps_are_filled_as_numpy_does(X, share):
    rng = np.random.default_rng(0)
    for x in X:
        draws = rng.random(x.shape)
        x[(draws < share) & (draws < draws.max(axis=1, keepdims=True))] = nan
    assert_matches(Interpolate().transform(X), X, reference.interpolate)


@given(X=collections(cases=(1, 5)))
def test_fitted_scalers_treat_the_collection_as_one_series(X):
    for scaler in [Standardize(), MinMaxScale((1, 3))]:
        expected = scaler.transform([np.hstack(X)])[0]
        result = scaler.set_params(per_series=False).fit(X).transform(X)
        assert_allclose(np.hstack(result), expected, atol=1e-12)


def test_fitted_scalers_keep_the_training_statistics():
    X = np.array([[[1, 3], [7, 7]], [[1, 3], [7, 7]]])
    standard, min_max = (clone(scaler).fit(X) for scaler in LEARNERS[:2])
    assert_equal([standard.mean_, standard.scale_], [[2, 7], [1, 1]])
    assert_equal([min_max.data_min_, min_max.data_max_], [[1, 7], [3, 7]])
    assert_equal(min_max.transform([[[5], [9]]]), [[[2], [2]]])


@pytest.mark.parametrize("per_series", [True, False])
@pytest.mark.parametrize("kind", [Standardize, MinMaxScale])
def test_scalers_are_right_at_any_magnitude(kind, per_series):
    scale = kind(per_series=per_series).fit_transform
    X = np.array([[-1.0, 0.5, 1.0, -0.25]])
    for moved in [X * 1e-300, X * 1e200, X * 1.7e308, X + 1e14]:
        assert_allclose(scale(moved), scale(X), atol=1e-12)
    for level in [0.0, 0.1, 1e-310, -1.7e308]:
        assert_equal(scale(np.full((2, 7), level)), np.zeros((2, 7)))


@pytest.mark.parametrize("per_series", [True, False])
@pytest.mark.parametrize("kind", [Standardize, MinMaxScale])
def test_scalers_tell_rounding_from_a_small_signal(kind, per_series):
    scale, t = kind(per_series=per_series).fit_transform, np.arange(50.0)[None]
    for constant in [np.diff(0.1 * t), np.sin(t) ** 2 + np.cos(t) ** 2, [[0.3, 0.1 + 0.2]]]:
        assert np.abs(scale(constant)).max() < 1e-12
        assert np.ptp(kind(per_series=per_series, exact=True).fit_transform(constant)) >= 1
    noise = np.random.default_rng(0).standard_normal((1, 20_000))
    for signal in [1e9 + noise, 1e12 + noise, 1e-200 * noise]:
        assert_allclose(scale(signal), scale(noise), atol=1e-3)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_the_steps_of_a_line_hold_no_signal(order):
    t = np.arange(20_000.0)
    lines = np.array([0.1 * t, 1.7e9 + 0.02 * t, 1e-200 * (3 - 0.7 * t)])
    steps = Differences(order).transform(lines)
    assert_allclose(steps[:, 0], np.array([0.1, 0.02, -0.7e-200]) * (order == 1), rtol=1e-4)
    assert not Standardize().transform(steps).any()
    assert_equal(Differences(order, exact=True).transform(lines), np.diff(lines, order))
    bent = lines * (1 + 1e-12 * (t == 9_000))
    assert_equal(Differences(order).transform(bent), np.diff(bent, order))


@pytest.mark.parametrize("name", ["Standardize", "MinMaxScale", "Differences"])
def test_a_step_from_the_first_release_still_takes_rounding_for_real(name):
    assert tsrust.load(FOLDER / "format_1" / f"{name}.tsrust").exact


@pytest.mark.parametrize("transformer", ALL, ids=str)
def test_results_have_the_layout_of_the_input(transformer):
    X = np.random.default_rng(0).standard_normal((3, 8))
    X.flags.writeable = False
    flat, deep, flat_list, deep_list = (
        clone(transformer).fit_transform(layout)
        for layout in [X, X[:, None], list(X), list(X[:, None])]
    )
    assert (flat.ndim, deep.ndim, type(flat_list), type(deep_list)) == (2, 3, list, list)
    assert (flat_list[0].ndim, deep_list[0].ndim) == (1, 2)
    for other in [deep, flat_list, deep_list]:
        assert_equal(np.reshape(other, flat.shape), flat)
    assert not np.shares_memory(flat, X)


@pytest.mark.parametrize("transformer", ALL, ids=str)
def test_results_do_not_depend_on_threads(transformer):
    rng = np.random.default_rng(0)
    X = [rng.standard_normal((2, length)) for length in [40_000, 5, 70_000, 9, 300]]
    one, three = (clone(transformer).set_params(n_jobs=n).fit_transform(X) for n in (1, 3))
    assert_equal(one, three)


@pytest.mark.parametrize("transformer", LEARNERS, ids=str)
def test_learners_need_fitting_and_can_be_saved(transformer, tmp_path):
    X = [[1, 2], [1, 5, 2], [3, 0, 0, 0, 9]]
    with pytest.raises(NotFittedError):
        transformer.transform(X)
    fitted = clone(transformer).fit(X)
    fitted.save(tmp_path / "model")
    assert_equal(tsrust.load(tmp_path / "model").transform(X[:2]), fitted.transform(X)[:2])


def test_resample_learns_the_median_length():
    assert Resample().fit([[1, 2], [1, 5, 2], [3, 0, 0, 0, 9]]).n_timepoints_ == 3


def test_map_series_may_change_channels_and_cannot_touch_the_input():
    def with_square(x):
        x *= 2
        return [x, x**2]

    X = np.array([[1.0, 2.0]])
    assert_equal(MapSeries(with_square).transform(X), np.array([[[2, 4], [4, 16]]]))
    assert_equal(X, [[1, 2]])


def test_map_series_is_loaded_with_its_function(tmp_path):
    MapSeries(np.cumsum).fit([[1, 2]]).save(tmp_path / "model")
    assert_equal(tsrust.load(tmp_path / "model", function=np.cumsum).transform([[1, 2]]), [[1, 3]])


def test_a_pipeline_can_ask_for_a_table_at_its_end():
    pipeline = make_pipeline(Standardize(), tsrust.Catch22()).set_output(transform="pandas")
    assert len(pipeline.fit_transform([np.arange(20) % 3, np.arange(30) % 7]).columns) == 22


@pytest.mark.parametrize(
    ("transformer", "X", "message"),
    [
        (Standardize(), [[1, nan]], "NaN in case 0, .*Interpolate"),
        (Standardize("no"), [[1, 2]], "per_series must be"),
        (MinMaxScale((1, 1)), [[1, 2]], "feature_range must be"),
        (Resample(0), [[1, 2]], "n_timepoints must be"),
        (Resample(10**15), [[1, 2]], "does not fit in memory"),
        (Interpolate(), [[1], [nan, nan]], "case 1, channel 0 has no values"),
        (Interpolate(), [[1, np.inf]], "infinity in case 0"),
        (Differences(), [[1, 2], [3]], "case 1 has length 1"),
        (Differences(), [[-1e308, 1e308]], "case 0 exceeds"),
        (Periodogram(), [[1e308, 1e308, -1e308, -1e308]], "case 0 exceeds"),
        (MapSeries(np.sum), [[1, 2]], r"function\(X\[0\]\) must be one series"),
        (MapSeries(np.diag), [[1, 2], [3]], "has 1 channels, but .* has 2"),
    ],
)
def test_bad_input_is_refused_with_its_cause(transformer, X, message):
    with pytest.raises(ValueError, match=message):
        transformer.fit_transform(X)
    assert not hasattr(transformer, "n_channels_")
