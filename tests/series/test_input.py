import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError

import tsrust
from catalog import BATCH_FUNCTIONS, ESTIMATORS, PAIR_FUNCTIONS, PREDICTORS, name_of, output_of
from tsrust._series.input import as_collection

X = np.random.default_rng(0).integers(0, 50, (9, 2, 12)).astype(float)
Y = np.arange(9) % 3
CLASSIFIERS = list(filter(is_classifier, PREDICTORS))


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def misaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), offset=1).reshape(array.shape)


FORMS = {
    "float32": lambda array: array.astype(np.float32),
    "uint8": lambda array: array.astype(np.uint8),
    "big-endian": lambda array: array.astype(">f8"),
    "objects": lambda array: array.astype(object),
    "Fortran order": np.asfortranarray,
    "strided": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "reversed": lambda array: array[..., ::-1].copy()[..., ::-1],
    "read-only": read_only,
    "misaligned": misaligned,
    "masked": np.ma.masked_array,
    "nested lists": np.ndarray.tolist,
    "list of arrays": list,
}
ON_COLLECTIONS = BATCH_FUNCTIONS | {"gak_sigma": tsrust.gak_sigma}
for estimator in ESTIMATORS:
    ON_COLLECTIONS[name_of(estimator)] = lambda X, e=estimator: output_of(clone(e).fit(X, Y), X)


@pytest.mark.parametrize("name", ON_COLLECTIONS)
def test_every_form_of_a_collection_gives_the_same_result(name):
    call = ON_COLLECTIONS[name]
    expected = call(X)
    for form, convert in FORMS.items():
        assert_array_equal(call(convert(X)), expected, err_msg=form)
    assert_array_equal(call(np.fromiter(X, dtype=object)), expected)


@pytest.mark.parametrize("form", FORMS)
def test_a_list_is_packed_whatever_form_one_of_its_series_has(form):
    cases = [X[0], FORMS[form](X[1, :, :7].copy()), X[2]]
    series = as_collection(cases)
    assert_array_equal(series.values, np.concatenate([X[0], X[1, :, :7], X[2]], axis=None))
    assert (series.lengths.tolist(), series.n_channels) == ([12, 7, 12], 2)


def test_masked_values_in_a_list_are_missing():
    with pytest.raises(ValueError, match="NaN in case 1, channel 0, position 2"):
        as_collection([np.ones(3), np.ma.masked_equal([1.0, 2.0, 3.0], 3)])
    with pytest.raises(ValueError, match="NaN in case 0, channel 1, position 2"):
        as_collection([[np.ones(3), np.ma.masked_equal([1.0, 2.0, 3.0], 3)]])
    with pytest.raises(ValueError, match="y is masked in case 2"):
        tsrust.KNNClassifier().fit(X, np.ma.masked_equal(Y, 2))


def test_a_missing_value_of_pandas_is_nan():
    table = pytest.importorskip("pandas").DataFrame([[1, None], [1, 2]]).convert_dtypes()
    assert_array_equal(as_collection(table, allow_nan=True).values, [1, np.nan, 1, 2])


@pytest.mark.parametrize("name", PAIR_FUNCTIONS)
def test_every_form_of_a_series_gives_the_same_result(name):
    call = PAIR_FUNCTIONS[name]
    for form, convert in FORMS.items():
        assert call(convert(X[0]), convert(X[1])) == call(X[0], X[1]), form


def test_c_order_float64_is_not_copied():
    assert np.shares_memory(as_collection(read := read_only(X)).values, read)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=name_of)
def test_a_fitted_model_owns_its_data_and_leaves_the_input_alone(estimator):
    data, targets = X.copy(), Y.astype(float)
    model = clone(estimator).fit(data, targets)
    before = output_of(model, data)
    assert_array_equal(data, X)
    data[:], targets[:] = 0, 0
    assert_array_equal(output_of(model, X), before)


@pytest.mark.parametrize("name", sorted(ON_COLLECTIONS.keys() - {"Interpolate", "MapSeries"}))
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_gap_is_refused_with_its_place_and_the_remedy(name, value):
    damaged = X.copy()
    damaged[4, 1, 7] = value
    for data in [damaged, list(damaged), np.ma.masked_array(X, ~np.isfinite(damaged))]:
        with pytest.raises(ValueError, match=r"case 4, channel 1, position 7.*Interpolate"):
            ON_COLLECTIONS[name](data)


@pytest.mark.parametrize("name", PAIR_FUNCTIONS)
def test_a_bad_pair_is_refused(name):
    call = PAIR_FUNCTIONS[name]
    with pytest.raises(ValueError, match=r"channel 0.*position 1.*Interpolate"):
        call([0, 1], [0, np.nan, 1])
    with pytest.raises(ValueError, match="empty"):
        call([], [1])
    with pytest.raises(ValueError, match="channels"):
        call(np.ones((3, 4)), np.ones((2, 5)))
    with pytest.raises(ValueError, match=r"have 9 and 7.*x\.T"):
        call(np.ones((9, 3)), np.ones((7, 3)))


def test_labels_that_would_merge_as_floats_are_refused():
    with pytest.raises(ValueError, match="pass them as strings"):
        tsrust.KNNClassifier().fit(X[:3], [2**63 + 1, 2**63 + 2, -1])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "no cases"),
        (np.ones((0, 3)), "no cases"),
        (np.ones((3, 0, 4)), "at least one channel"),
        ([[1, 2], []], r"X\[1\] is empty"),
        (np.ones((2, 2, 2, 2)), "shape"),
        ([np.ones((3, 5)), np.ones((2, 6))], r"X\[1\] has 2 channels, but X\[0\] has 3.$"),
        ([np.ones((9, 3)), np.ones((7, 3))], "channels_last=True"),
        ([[[1, 2], [3]]], "one length"),
        (np.array([["1", "2"]]), "must hold numbers"),
        (np.ones((2, 2)) * 1j, "Complex"),
    ],
)
def test_a_bad_collection_is_refused_with_the_cause(data, message):
    with pytest.raises(ValueError, match=message):
        tsrust.dtw_matrix(data)


@pytest.mark.parametrize("estimator", PREDICTORS, ids=name_of)
def test_one_recording_is_pointed_to_predict_one(estimator):
    model = clone(estimator).fit(X, Y)
    for recording in [X[0], X[0, 0]]:
        with pytest.raises(ValueError, match="predict_one"):
            model.predict(recording)
    assert [model.predict_one(x) for x in X] == list(model.predict(X))


@pytest.mark.parametrize("estimator", CLASSIFIERS, ids=name_of)
@pytest.mark.parametrize("labels", [[300, -1, 2**40], ["Up", "UP", "banana"], [1.0, 2.0, -7.0]])
def test_labels_come_back_as_given(estimator, labels):
    separable, y = X + 500 * np.sin(Y[:, None, None] * np.arange(12)), labels * 3
    model = clone(estimator).fit(separable, y)
    assert model.predict(separable).tolist() == y
    accuracy, confusion = model.evaluate(separable, y)
    assert accuracy == 1
    assert_array_equal(confusion, 3 * np.eye(3))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([1, "a", 2] * 3, "mixes strings"),
        (["a", None, "b"] * 3, "mixes"),
        ([0.5] * 9, "continuous"),
    ],
)
def test_unusable_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        tsrust.KNNClassifier().fit(X, labels)


@pytest.mark.parametrize("estimator", PREDICTORS, ids=name_of)
def test_a_failed_fit_leaves_the_model_as_it_was(estimator):
    model = clone(estimator)
    with pytest.raises(ValueError, match="inconsistent"):
        model.fit(X, Y[:-1])
    with pytest.raises(NotFittedError):
        model.predict(X)
    before = output_of(model.fit(X, Y), X)
    with pytest.raises(ValueError, match="inconsistent"):
        model.fit(X[:, :1], Y[:-1])
    assert_array_equal(output_of(model, X), before)
