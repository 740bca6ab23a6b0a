"""Which axis is time, and which channel is which, for frames, labelled arrays and bare shapes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import tsrust
from catalog import (
    BATCH_FUNCTIONS,
    ESTIMATORS,
    PAIR_FUNCTIONS,
    PREDICTORS,
    labelled_series,
    name_of,
    output_of,
)
from tsrust import to_collection
from tsrust.preprocessing import Differences, Interpolate, Resample, Standardize

pd = pytest.importorskip("pandas")
pl = pytest.importorskip("polars")
xr = pytest.importorskip("xarray")

X, Y = labelled_series(12, n_channels=3)
X[:, 1] *= -3
NAMES = ["ax", "ay", "az"]


def frames(X, order=NAMES):
    return [pd.DataFrame(x.T, columns=NAMES)[order] for x in X]


def panel(X, order=NAMES):
    return pd.concat(frames(X, order), keys=range(len(X), 0, -1), names=["case", "time"])


def labelled_array(X, order=NAMES):
    array = xr.DataArray(X, {"channel": NAMES}, ["trial", "channel", "time"])
    return array.sel(channel=order).transpose("time", "trial", "channel")


def nested(X, order=NAMES):
    return pd.DataFrame({name: [pd.Series(x[NAMES.index(name)]) for x in X] for name in order})


NAMED_FORMS = {
    "pandas": frames,
    "polars": lambda X, order=NAMES: [pl.DataFrame(x.T, NAMES, orient="row")[order] for x in X],
    "panel": panel,
    "panel by time": lambda X, order=NAMES: panel(X, order).swaplevel().iloc[_backwards_in_time(X)],
    "nested": nested,
    "xarray": labelled_array,
    "xarray list": lambda X, order=NAMES: list(labelled_array(X, order).transpose("trial", ...)),
}


def _backwards_in_time(X):
    return np.arange(X[:, 0].size).reshape(len(X), -1).T[::-1].ravel()


@pytest.mark.parametrize("form", NAMED_FORMS)
def test_every_named_form_holds_the_same_series(form):
    assert_array_equal(to_collection(NAMED_FORMS[form](X)), X)
    for function in [tsrust.dtw_matrix, tsrust.catch22]:
        assert_array_equal(function(NAMED_FORMS[form](X)), function(X))


@pytest.mark.parametrize("form", NAMED_FORMS)
def test_channels_are_matched_by_name_through_a_pipeline(form):
    convert, shuffled = NAMED_FORMS[form], ["az", "ax", "ay"]
    model = make_pipeline(Standardize(per_series=False), Differences(), tsrust.KNNRegressor(3))
    expected = clone(model).fit(X, Y)[-1].kneighbors(clone(model)[:-1].fit_transform(X))[0]
    model.fit(convert(X), Y)
    assert model[-1].channel_names_in_.tolist() == NAMES
    assert_array_equal(
        model[-1].kneighbors(model[:-1].transform(convert(X, shuffled)))[0], expected
    )
    with pytest.raises(ValueError, match="lacks the channel 'ay'"):
        model.predict(convert(X, ["az", "ax"]))
    assert_array_equal(tsrust.dtw_matrix(convert(X), convert(X, shuffled)), tsrust.dtw_matrix(X))


@pytest.mark.parametrize("estimator", PREDICTORS, ids=name_of)
def test_a_model_keeps_its_channels_in_a_file_and_ignores_other_columns(estimator, tmp_path):
    clone(estimator).fit(frames(X), Y).save(tmp_path / "model")
    model, plain = tsrust.load(tmp_path / "model"), clone(estimator).fit(X, Y)
    queries = [frame.assign(note="text") for frame in frames(X, ["ay", "az", "ax"])]
    assert_array_equal(output_of(model, queries), output_of(plain, X))
    assert model.predict_one(queries[4]) == plain.predict_one(X[4])
    with pytest.raises(ValueError, match=r"one recording.*predict_one"):
        model.predict(queries[4])


@pytest.mark.parametrize("name", PAIR_FUNCTIONS)
def test_a_pair_of_frames_has_time_in_its_rows(name):
    call, (x, y) = PAIR_FUNCTIONS[name], frames(X[:2])
    assert call(x, y[["az", "ay", "ax"]]) == call(x, X[1]) == call(X[0], X[1])
    with pytest.raises(ValueError, match="y lacks the channel 'az'"):
        call(x, y.rename(columns={"az": "gz"}))


def test_the_frames_of_one_list_may_order_their_columns_differently():
    first, second = frames(X[:2])
    assert_array_equal(to_collection([first, second[NAMES[::-1]]]), X[:2])
    assert_array_equal(to_collection([first, second[NAMES[::-1]]], channels_last=True), X[:2])
    for odd in [second[NAMES[:2]], second.assign(gz=1.0)]:
        with pytest.raises(ValueError, match="lacks the channel"):
            to_collection([first, odd])


def test_numbered_columns_are_put_back_in_order():
    numbered = [pd.DataFrame(x.T) for x in X]
    model = tsrust.KNNRegressor().fit(numbered, np.arange(12))
    assert not hasattr(model, "channel_names_in_")
    assert not model.kneighbors([frame[[2, 0, 1]] for frame in numbered])[0].any()


def test_a_panel_may_have_unequal_lengths():
    cases = [x[:, : 9 + index] for index, x in enumerate(X)]
    assert_array_equal(tsrust.dtw_matrix(panel(cases)), tsrust.dtw_matrix(cases))


DATES = pd.date_range("2020", periods=20, freq="s")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([pd.DataFrame(X[0])], r"3 rows and 20 unnamed columns.*X\[0\]\.T.*name them"),
        ([pl.DataFrame(X[0])], "unnamed columns"),
        ([frames(X)[0].assign(label="walk")], "'label' holds"),
        ([frames(X)[0].assign(when=DATES)], "'when' holds"),
        ([pl.DataFrame({"when": DATES.to_numpy().astype("M8[ms]"), "x": X[0, 0]})], "'when' holds"),
        ([frames(X)[0].assign(Time=np.arange(20) / 50)], "'Time' looks like its clock"),
        ([frames(X)[0].set_index(DATES[::-1])], "sort_index"),
        ([frames(X)[0].set_axis(["a", "b", "a"], axis=1)], "'a'"),
        (panel(X).rename_axis(["subject", "trial"]), "time point or a whole series"),
        (pd.concat([panel(X), panel(X)]), "more than one row"),
        ([panel(X)], "several cases"),
        (labelled_array(X).isel(trial=0), "predict_one"),
        (labelled_array(X).to_dataset("channel"), "to_dataarray"),
    ],
)
def test_doubtful_frames_are_refused_with_the_call_to_make(data, message):
    with pytest.raises(ValueError, match=message):
        tsrust.dtw_matrix(data)


@pytest.mark.parametrize("shape", [(200, 1), (200, 3), (8, 1), (128, 9), (100, 12), (1000, 32)])
def test_arrays_that_look_transposed_are_refused_unless_vouched_for(shape):
    array = np.random.default_rng(0).random((6, *shape))
    calls = [*BATCH_FUNCTIONS.values(), Standardize().transform, to_collection]
    for call in [*calls, *(lambda X, e=e: clone(e).fit(X, Y[:6]) for e in ESTIMATORS)]:
        for data in [array, list(array)]:
            with pytest.raises(ValueError, match=r"channels_last=True.*channels_last=False"):
                call(data)
    for call in PAIR_FUNCTIONS.values():
        with pytest.raises(ValueError, match=r"x\.T"):
            call(array[0], array[1])
    vouched = to_collection(array, channels_last=False)
    assert tsrust.dtw_matrix(vouched[[0, 1]])[0, 1] == tsrust.dtw(vouched[0], vouched[1])
    model = make_pipeline(Standardize(per_series=False), tsrust.KNNClassifier()).fit(vouched, Y[:6])
    assert_array_equal(model.predict(array), Y[:6])


@pytest.mark.parametrize("shape", [(963, 144), (1345, 270), (200, 22), (144, 62), (13, 4), (12, 7)])
def test_the_widest_archive_sets_are_not_refused(shape):
    assert_array_equal(tsrust.dtw_matrix(np.ones((2, *shape))), 0)


def test_unequal_lengths_tell_the_axes():
    assert tsrust.dtw_matrix([np.ones((200, 2)), np.ones((200, 5))]).shape == (2, 2)


def test_padding_is_not_taken_for_a_gap():
    padded = np.array([[1, 2, 3], [1, 2, np.nan], [3, np.nan, np.nan]])
    for call in [tsrust.dtw_matrix, Interpolate().transform, Interpolate().fit]:
        with pytest.raises(ValueError, match=r"padding.*to_collection"):
            call(padded)
    assert_array_equal(Interpolate().transform(list(padded)), [[1, 2, 3], [1, 2, 2], [3, 3, 3]])


def test_a_transformed_frame_keeps_its_times_where_they_still_fit():
    frame = frames(X)[0].set_index(DATES)
    (scaled,), (shorter,) = Standardize().transform([frame]), Resample(5).transform([frame])
    assert scaled.index.equals(DATES)
    assert_allclose(scaled, (frame - frame.mean()) / frame.std(ddof=0))
    assert (list(shorter.index), list(shorter.columns)) == ([0, 1, 2, 3, 4], NAMES)


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("step", [Standardize(), Differences()], ids=name_of)
def test_a_pipeline_of_rows_follows_set_output(step, library):
    table = pd.DataFrame(X[:3, 0], index=[7, 8, 9]).add_prefix("t")
    pipeline = make_pipeline(clone(step), tsrust.Catch22()).set_output(transform=library)
    features = pipeline.fit_transform(table)
    assert list(features.columns) == list(pipeline.get_feature_names_out())
    assert list(pipeline[0].transform(table).columns) == list(pipeline[0].get_feature_names_out())
    assert library == "polars" or list(features.index) == [7, 8, 9]
