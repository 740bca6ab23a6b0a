"""Whatever is passed, the result is a finite answer or a ValueError or TypeError."""

import inspect
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from sklearn.base import clone

import tsrust
from catalog import ESTIMATORS, labelled_series, name_of, output_of
from tsrust import datasets

pytestmark = pytest.mark.filterwarnings("ignore")
X, Y = labelled_series(9, 1, (8, 9))

MAGNITUDES = [0.0, 1.0, -2.5, 1e-9, 1e14, 1e200, -1e200, 1e-200, 5e-324, 1.7e308, -1.7e308]
DTYPES = ["f2", "f4", ">f8", "g", "i1", "u8", "?", "O", "U3", "c16", "m8[s]"]
ODD_VALUES = st.sampled_from([
    None, True, 0, 1, 2, 7, -1, 0.0, 0.3, 1.0, 2.5, -0.5, 1e-300, 1e300, np.nan, np.inf, 10**13,
    10**30, np.int8(2), np.float32(0.5), "", "auto", "sqrt", "mean", [], [1, 2], [[3], "sqrt"],
    (0.5, None), {}, {0: 2}, np.arange(3), object(),
])  # fmt: skip


@st.composite
def awkward_arrays(draw, shapes):
    shape = draw(shapes)
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    values = rng.choice(draw(st.lists(st.sampled_from(MAGNITUDES), min_size=1, max_size=3)), shape)
    if draw(st.booleans()):
        values = values * rng.random(shape)
    return np.asarray(values).astype(draw(st.sampled_from(["f8"] * 2 * len(DTYPES) + DTYPES)))


LENGTHS = st.integers(1, 90)
ANY_ARRAY = awkward_arrays(arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5))
ONE_CHANNEL = awkward_arrays(st.tuples(LENGTHS))
SERIES = ONE_CHANNEL | awkward_arrays(st.tuples(st.integers(1, 2), LENGTHS)) | ANY_ARRAY
COLLECTIONS = st.one_of(
    awkward_arrays(st.tuples(st.integers(1, 20), st.integers(1, 2), LENGTHS)),
    st.lists(ONE_CHANNEL, min_size=2, max_size=6),
    st.lists(SERIES, max_size=3),
    ANY_ARRAY,
    ODD_VALUES,
)
FUNCTIONS = {
    tsrust.dtw: ([SERIES, SERIES], {}),
    tsrust.dtw_path: ([SERIES, SERIES], {}),
    tsrust.gak: ([SERIES, SERIES], {"sigma": 1.0}),
    tsrust.dtw_matrix: ([COLLECTIONS], {}),
    tsrust.gak_matrix: ([COLLECTIONS], {"sigma": 1.0}),
    tsrust.gak_sigma: ([COLLECTIONS], {}),
    tsrust.catch22: ([COLLECTIONS], {}),
    tsrust.to_collection: ([COLLECTIONS], {}),
}


@contextmanager
def answer_or_clear_error():
    try:
        yield
    except (ValueError, TypeError) as error:
        assert len(str(error).split()) > 2  # noqa: PT017


def flat(result):
    return (
        np.concatenate([np.ravel(part) for part in result])
        if isinstance(result, list | tuple)
        else result
    )


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
@settings(max_examples=150)
@given(data=st.data())
def test_functions_on_awkward_data(function, data):
    arguments, options = FUNCTIONS[function]
    arguments = [data.draw(argument) for argument in arguments]
    with answer_or_clear_error():
        result = flat(function(*arguments, **options))
        assert function is tsrust.to_collection or np.isfinite(result).all()


@pytest.mark.parametrize(
    "function", [*FUNCTIONS, datasets.make_cbf, datasets.make_gestures], ids=lambda f: f.__name__
)
@settings(max_examples=80)
@given(data=st.data())
def test_functions_with_odd_parameters(function, data):
    strategies, options = FUNCTIONS.get(function, ([], {}))
    arguments = [X] if len(strategies) == 1 else list(X[: len(strategies)])
    names = list(inspect.signature(function).parameters)[len(arguments) :]
    odd = (
        data.draw(st.dictionaries(st.sampled_from(names), ODD_VALUES, max_size=2)) if names else {}
    )
    with answer_or_clear_error():
        assert function(*arguments, **options | odd) is not None


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=name_of)
@settings(max_examples=60)
@given(train=COLLECTIONS, scale=st.sampled_from(MAGNITUDES))
def test_estimators_on_awkward_data(estimator, train, scale):
    n_cases = len(train) if isinstance(train, list) or np.ndim(train) else 1
    with answer_or_clear_error():
        model = clone(estimator).fit(train, np.arange(n_cases) % 2)
        assert np.isfinite(output_of(model, train)).all()
        assert np.isfinite(
            output_of(model, [np.sin(np.asarray(x, float)) * scale for x in train])
        ).all()


@pytest.mark.parametrize("estimator", [*ESTIMATORS, tsrust.ContinuousIntervalTree()], ids=name_of)
@settings(max_examples=80)
@given(data=st.data())
def test_estimators_with_odd_parameters(estimator, data):
    # A contract runs for as long as it is told to, and unmasked features can be NaN.
    names = sorted(estimator.get_params().keys() - {"time_limit_in_minutes", "mask_nans"})
    odd = (
        data.draw(st.dictionaries(st.sampled_from(names), ODD_VALUES, max_size=2)) if names else {}
    )
    model = clone(estimator)
    with answer_or_clear_error():
        assert np.isfinite(output_of(model.set_params(**odd).fit(X[:, 0], Y), X[:, 0])).all()
