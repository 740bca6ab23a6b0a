import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import tsrust
from catalog import name_of
from reference import rocket as slow
from strategies import collections, make_series
from tsrust._native import rocket, runtime
from tsrust._rocket.convolutions import Convolutions
from tsrust._runtime.threads import Run

SMALL = [tsrust.MiniRocket(840), tsrust.MultiRocket(336), tsrust.Hydra(8, 8)]
EACH = pytest.mark.parametrize("transformer", SMALL, ids=name_of)
TRANSFORMERS = st.one_of(
    st.builds(tsrust.MiniRocket, st.integers(1, 600)),
    st.builds(tsrust.MultiRocket, st.integers(1, 300)),
    st.builds(tsrust.Hydra, st.sampled_from([1, 3, 8]), st.integers(1, 5)),
)


def fitted(transformer, X):
    return clone(transformer).set_params(random_state=0).fit(X)


def walks(*shape):
    return np.random.default_rng(0).standard_normal(shape).cumsum(axis=-1)


def share_that_the_twin_confirms(model, x):
    method, units, kernels = model._convolutions_.parts
    expected, is_sure = getattr(slow, method)(x, units, kernels)
    scale = abs(slow.views(x, units)[0]).max()
    assert_allclose(model.transform([x])[0, is_sure], expected[is_sure], 1e-5, 1e-5 * (1 + scale))
    return is_sure.mean()


@settings(max_examples=25)
@given(TRANSFORMERS, collections((2, 4), (1, 4), (1, 150)))
def test_features_are_those_of_the_slow_twin(instruction_set, transformer, X):
    X = tsrust.to_collection(X, channels_last=False)
    share_that_the_twin_confirms(fitted(transformer, X[1:]), X[0])


@EACH
@pytest.mark.parametrize(("n_channels", "length"), [(1, 700), (12, 129), (1, 5)])
def test_long_short_and_many_channel_series_match_the_twin(transformer, n_channels, length):
    X = walks(4, n_channels, 300)
    assert share_that_the_twin_confirms(fitted(transformer, X), walks(n_channels, length)) > 0.8


@EACH
def test_every_instruction_set_gives_the_same_bits(transformer, instruction_set):
    X = walks(3, 2, 150)
    features = fitted(transformer, X).transform(X)
    runtime.cap_instruction_set("baseline")
    assert_array_equal(fitted(transformer, X).transform(X), features)


@given(collections((1, 9), (1, 3), (1, 20), kinds=("noise", "flat")))
def test_units_are_the_medians(X):
    X = tsrust.to_collection(X, channels_last=False)
    distinct = list({(x.shape, x.tobytes()): x for x in X}.values())
    units = fitted(tsrust.Hydra(1, 1), X)._convolutions_.parts[1]
    assert_allclose(units, slow.units(distinct), atol=1e-12)


@settings(max_examples=10)
@given(st.integers(84, 700), collections((1, 1), (1, 3), (9, 400)))
def test_biases_are_quantiles_of_the_outputs(n_kernels, X):
    _, units, kernels = fitted(tsrust.MultiRocket(n_kernels), X)._convolutions_.parts
    for view, own in zip(slow.views(X[0], units), kernels, strict=True):
        shares = iter(np.arange(1, len(own[1]) + 1) * (1 + 5**0.5) / 2 % 1)
        for _, dilation, kernel, channels, biases in slow.groups(own):
            assert len(set(channels)) == len(channels)
            outputs = slow.convolve(view[channels].sum(0), slow.FIXED_KERNELS[kernel], dilation)
            expected = np.quantile(outputs, [next(shares) for _ in biases])
            assert_allclose(biases, expected, atol=1e-4 * abs(outputs).max())


def test_dilations_grow_until_a_kernel_spans_the_series():
    def layout(transformer, X):
        return [a.tolist() for a in fitted(transformer, X)._convolutions_.parts[2][0][0][:2]]

    sizes = [34, 19, 15, 8, 12, 4, 8, 7, 3, 3, 3, 3]
    assert layout(tsrust.MiniRocket(), walks(1, 100)) == [list(range(1, 13)), sizes]
    assert layout(tsrust.MiniRocket(), walks(1, 25))[0] == [1, 2, 3]
    assert layout(tsrust.MiniRocket(4 * 84), walks(1, 513))[0] == [1, 4, 16, 64]
    assert layout(tsrust.Hydra(), walks(1, 128))[0] == [1, 2, 4, 8]
    assert layout(tsrust.Hydra(), walks(1, 129))[0] == [1, 2, 4, 8, 16]
    assert layout(tsrust.Hydra(), [*walks(30, 40), walks(9000)])[0] == [1, 2, 4]


def test_hydras_weights_are_centred_and_normalised():
    for _, weights in fitted(tsrust.Hydra(), walks(2, 50))._convolutions_.parts[2]:
        assert_allclose(weights.reshape(-1, 9).sum(axis=1), 0, atol=1e-6)
        assert_allclose(abs(weights).reshape(-1, 9).sum(axis=1), 1, atol=1e-6)


@pytest.mark.parametrize("n_channels", [1, 5])
def test_minirocket_is_aeons_given_its_parameters(n_channels):
    aeon = pytest.importorskip("aeon.transformations.collection.convolution_based")
    # Small integers are exact in float32, so even the outputs that equal a bias must agree.
    X = np.random.default_rng(0).integers(-9, 10, (6, n_channels, 140)).astype(float)
    theirs = aeon.MiniRocket(random_state=0).fit(X)
    counts, channels, dilations, sizes, biases = theirs.parameters
    integers = [array.astype(np.intp) for array in (dilations, sizes, counts, channels)]
    ours = fitted(tsrust.MiniRocket(), X)
    assert_array_equal(ours._convolutions_.parts[2][0][0][:2], integers[:2])
    as_given = np.tile([0.0, 1.0], (n_channels, 1))
    ours._convolutions_ = Convolutions("minirocket", as_given, [(integers, biases)])
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-7)


@EACH
@pytest.mark.parametrize("kind", ["walk", "integers"])
@pytest.mark.parametrize(
    ("scale", "offset"), [(1e-200, 0), (1e200, 0), (0.1, 273.15), ([[1e-9], [1e14]], [[0], [1e20]])]
)
def test_units_and_offsets_change_nothing(transformer, kind, scale, offset):
    rng = np.random.default_rng(0)
    X = np.array([make_series(rng, kind, 2, 60) for _ in range(9)])
    converted = X * scale + offset
    expected, found = (fitted(transformer, data).transform(data) for data in (X, converted))
    assert np.isclose(found, expected, rtol=1e-4, atol=1e-4).mean() > 0.999


@EACH
def test_a_series_far_from_the_others_keeps_its_digits(transformer):
    X = walks(5, 1, 400)
    model = fitted(transformer, X)
    far, farther = model.transform([X[0] + 1e6, X[0] + 1e10])
    # Only the outputs that read the padding see the level.
    assert np.isclose(far, farther, atol=1e-5).mean() > 0.7
    assert len(np.unique(farther)) > 50


@EACH
def test_the_order_of_the_training_cases_changes_nothing(transformer):
    X = walks(9, 3, 40)
    assert_array_equal(*(fitted(transformer, data).transform(X) for data in (X, X[::-1])))


def test_standardising_ignores_rounding_and_stops_at_three_deviations():
    transforms = [fitted(tsrust.MiniRocket(84), walks(2, 20))._convolutions_.native]
    table = np.full((2, 84), 0.5, np.float32)
    table[1, :5] = [0.5 + 1e-6, 1, 1, 1, 1]
    centers, gains = rocket.fit_and_standardize(transforms, table.copy(), Run())
    table[0, :5] = [1, -1, 0.25, 1, 9]
    rocket.standardize(transforms, centers, gains, table, Run())
    assert_array_equal(table[0, :6], [0, -3, -2, 1, 3, 0])


def test_features_are_per_unit_of_time():
    wave = np.sin(0.7 * np.arange(8000))
    for transformer in [tsrust.MiniRocket(840), tsrust.Hydra(8, 8)]:
        short, long = fitted(transformer, [wave[:40]]).transform([wave[:2000], wave])
        assert_allclose(short, long, atol=0.03)


@pytest.mark.parametrize("parameters", [{"n_kernels": 0}, {"n_kernels": 10**9}, {"n_groups": 2.5}])
def test_a_bad_size_is_named(parameters):
    with pytest.raises(ValueError, match=f"{next(iter(parameters))} must be an integer"):
        tsrust.Hydra(**parameters).fit(walks(3, 20))
