import tracemalloc
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score, get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline

import tsrust
from catalog import PREDICTORS, name_of
from logs import Spy, logs
from reference import windows as reference
from tsrust import SlidingWindow
from tsrust._windows import cutting
from tsrust.preprocessing import Interpolate

X, Y = logs()
KNN = tsrust.KNNClassifier(window=0)


@given(st.lists(st.integers(0, 30), min_size=1, max_size=3), st.integers(2, 12), st.data())
def test_points_get_the_weighted_mean_of_their_windows(monkeypatch, extras, size, data):
    step = data.draw(st.integers(1, size))
    monkeypatch.setattr(cutting, "_BLOCK_VALUES", 1)
    monkeypatch.setattr(cutting, "_FEWEST_IN_BLOCK", data.draw(st.integers(1, 40)))
    model = SlidingWindow(Spy(), size=size, step=step).fit(X, Y)
    recordings = [X[index][:, : size + extra] for index, extra in enumerate(extras)]
    answers = zip(model.predict_proba(recordings), model.predict(recordings), strict=True)
    for x, (probabilities, labels) in zip(recordings, answers, strict=True):
        expected = reference.point_probabilities(model.classifier_.predict_proba, x, size, step)
        assert_allclose(probabilities, expected)
        assert_array_equal(labels, model.classes_[probabilities.argmax(axis=1)])
        assert_array_equal(model.predict_proba([x])[0], probabilities)


@given(st.integers(2, 40), st.integers(1, 12))
def test_it_trains_on_the_windows_that_one_label_nearly_fills(size, step):
    spy = SlidingWindow(Spy(), size=size, step=min(step, size)).fit(X, Y).classifier_
    cut = (
        reference.training_windows(x, y, size, min(step, size)) for x, y in zip(X, Y, strict=True)
    )
    windows, labels = zip(*(pair for pairs in cut for pair in pairs), strict=True)
    assert_array_equal(spy.X_, windows)
    assert_array_equal(spy.y_, labels)


@pytest.mark.parametrize(
    "classifier",
    [
        *(model for model in PREDICTORS if "Classifier" in name_of(model)),
        make_pipeline(tsrust.Catch22(["mean"]), RidgeClassifier()),
    ],
    ids=name_of,
)
def test_any_classifier_labels_a_new_recording(classifier):
    model = SlidingWindow(classifier, size=12, step=6).fit(X[:2], Y[:2])
    fitted, x, y = model.classifier_, X[3][:, :100], Y[3][:100]

    def vote(windows):
        return 1.0 * (fitted.predict(windows)[:, None] == fitted.classes_)

    expected = reference.point_probabilities(getattr(fitted, "predict_proba", vote), x, 12, 6)
    assert_allclose(model.predict_proba([x])[0], expected, rtol=1e-5)
    assert model.score([x], [y]) == (model.predict_one(x) == y)[y.astype(bool)].mean()
    assert not hasattr(classifier, "classes_")


def test_one_channel_is_a_table_that_any_estimator_reads():
    model = SlidingWindow(LogisticRegression(), size=10).fit([x[0] for x in X], Y)
    assert model.score(np.array([x[0, :290] for x in X]), [y[:290] for y in Y]) > 0.9
    assert model.predict(X[0][0]).shape == (300,)


def test_segments_tile_the_recording_with_its_predictions():
    model = SlidingWindow(KNN, size=12).fit(X[1:], Y[1:])
    (probabilities,), labels = model.predict_proba(X[:1]), model.predict_one(X[0])
    parts = model.segments(X[0])
    assert [part.label for part in parts] == ["lie", "run", "sit", "lie", "run"]
    assert [part.start for part in parts] == [0, *(part.end for part in parts[:-1])]
    assert parts[-1].end == 300
    for start, end, label, probability in parts:
        assert set(labels[start:end]) == {label}
        assert probability == pytest.approx(probabilities[start:end].max(axis=1).mean())
    assert_allclose(np.exp(model.predict_log_proba(X[:1])[0]), probabilities)


def test_labels_may_be_for_whole_recordings_and_keep_their_type():
    recordings = [np.full((2, 20 + n), float(n % 2)) for n in range(4)]
    model = SlidingWindow(KNN, size=8).fit(recordings, np.array([300, -1, 300, -1]))
    assert_array_equal(model.predict_one(recordings[1]), np.full(21, -1), strict=True)
    assert model.score(recordings, [300, None, np.full(22, 300), 7]) == 42 / 65


def test_every_spelling_of_a_missing_label():
    pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")
    numbers = [None] * 20 + [1] * 20 + [2] * 20
    text = [number and str(number) for number in numbers]
    spellings = [
        numbers,
        [label or np.nan for label in text],
        np.array(numbers, dtype=float),
        np.array([label or pd.NA for label in text]),
        np.ma.masked_equal([number or 0 for number in numbers], 0),
        pd.Series(numbers, dtype="Int64"),
        pd.Series(text, dtype="category"),
        pd.Series(text),
        pl.Series(text),
        pl.Series(numbers),
    ]
    for labels in spellings:
        spy = SlidingWindow(Spy(), size=10, step=10).fit([np.arange(60.0)], [labels]).classifier_
        assert spy.X_[:, 0].tolist() == [20, 30, 40, 50]
        assert [int(label) for label in spy.y_] == [1, 1, 2, 2]


def test_a_short_recording_is_mirrored():
    short = X[0][:, 100:105]
    with pytest.warns(UserWarning, match=r"recordings\[4\] has fewer points than a window, 5 of 8"):
        model = SlidingWindow(Spy(), size=8).fit([*X, short], [*Y, "new"])
    mirrored = short[:, [0, 1, 2, 3, 4, 3, 2, 1]]
    assert_array_equal(model.classifier_.X_[-1], mirrored)
    with pytest.warns(UserWarning, match="and so have 1 more"):
        answers = model.predict_proba([short, X[0], short[:, :1]])
    assert [len(answer) for answer in answers] == [5, 300, 1]
    assert_allclose(answers[0][0], model.classifier_.predict_proba(mirrored[None])[0])
    with pytest.warns(UserWarning, match="mirrored"):
        assert [part[:2] for part in model.segments(short)] == [(0, 5)]


def test_a_class_that_fills_no_window_is_still_learnt():
    labels = np.array(["rest"] * 100)
    labels[[0, 1, 50, 51, 52, 53]] = "tap"
    with pytest.warns(UserWarning, match=r"No window of 20 points .* \['tap'\]"):
        spy = SlidingWindow(Spy(), size=20).fit([np.arange(100.0)], [labels]).classifier_
    assert spy.X_[spy.y_ == "tap", 0].tolist() == [0, 42]


def test_gaps_are_refused_unless_the_classifier_fills_them():
    gappy = X[0].copy()
    gappy[1, 123] = np.nan
    with pytest.raises(ValueError, match=r"recordings\[1\] has NaN in channel 1, position 123"):
        SlidingWindow(KNN, size=12).fit([X[1], gappy], Y[1::-1])
    model = SlidingWindow(make_pipeline(Interpolate(), KNN), size=12).fit([gappy], Y[:1])
    assert model.score([gappy], Y[:1]) > 0.95
    with pytest.raises(ValueError, match="infinity in channel 1, position 123"):
        model.predict([np.nan_to_num(gappy, nan=np.inf)])


@pytest.mark.parametrize(
    ("options", "recordings", "labels", "message"),
    [
        ({"size": 2.5}, X, Y, 'size must be a count of points, at least 2, .* "2s"'),
        ({"size": 1}, X, Y, "size must be"),
        ({"step": 13}, X, Y, "step must be .* from 1 to the window's 12"),
        ({"size": 400}, X, Y, "longer than every recording. The longest has 335"),
        ({"classifier": tsrust.KNNRegressor()}, X, Y, "classifier must be a classifier"),
        ({"scoring": "best"}, X, Y, "scoring"),
        ({}, [x.T for x in X], Y, r"pass x\.T"),
        ({}, [], [], "recordings is empty"),
        ({}, X, Y[:2], "There are 4 recordings"),
        (
            {},
            X,
            Y[::-1],
            r"recordings\[0\] has 300 time points, but its labels have shape \(290,\)",
        ),
        ({}, X, [None] * 4, "No time point has a label"),
        ({}, X, ["a", 1, "b", "b"], "mixes strings"),
    ],
)
def test_bad_input_is_named_and_leaves_the_model_unfitted(options, recordings, labels, message):
    model = SlidingWindow(KNN, size=12).set_params(**options)
    with pytest.raises(ValueError, match=message):
        model.fit(recordings, labels)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_a_bare_array_of_channels_is_not_read_as_recordings():
    with pytest.raises(ValueError, match=r"1 channel of 300 points, but the model has 2.*\[x\]"):
        SlidingWindow(KNN, size=12).fit(X, Y).predict(X[0])


@pytest.mark.parametrize("lengths", [(300, 310, 335, 290), (300,) * 4], ids=["unequal", "equal"])
def test_cross_validation_splits_whole_recordings(lengths):
    recordings, labels = logs(lengths)
    model, folds = SlidingWindow(KNN, size=12), [([2, 3], [0, 1]), ([0, 1], [2, 3])]
    expected = [
        clone(model)
        .fit(recordings[a : a + 2], labels[a : a + 2])
        .score(recordings[b : b + 2], labels[b : b + 2])
        for (a, _), (b, _) in folds
    ]
    assert cross_val_score(model, recordings, labels, cv=2).tolist() == expected
    grouped = cross_val_score(model, recordings, labels, groups=list("aabb"), cv=GroupKFold(2))
    assert sorted(grouped) == sorted(expected)
    assert tuple(map(len, cross_val_predict(model, recordings, labels, cv=2))) == lengths


def test_a_search_reaches_the_size_and_the_classifier():
    grid = {"size": [2, 60], "classifier__k": [1, 15]}
    search = GridSearchCV(SlidingWindow(KNN, size=9), grid, cv=GroupKFold(2), error_score="raise")
    search.fit(X, Y, groups=[0, 0, 1, 1])
    assert len(set(search.cv_results_["mean_test_score"])) >= 3
    assert search.best_estimator_.size_ == search.best_params_["size"] == 2


def test_scoring_is_by_time_point():
    model = SlidingWindow(KNN, size=50, scoring="f1_macro").fit(X[:2], Y[:2])
    true, predicted = np.concatenate(Y[2:]), np.concatenate(model.predict(X[2:]))
    known = true.astype(bool)
    assert model.score(X[2:], Y[2:]) == f1_score(true[known], predicted[known], average="macro")
    assert 0.9 < model.set_params(scoring="roc_auc_ovr").score(X[2:], Y[2:]) <= 1
    with pytest.raises(ValueError, match=r"labels has \[1\], but the classes"):
        model.score(X[:1], [1])


def test_an_outside_scorer_fails_and_does_not_read_labels_as_a_table():
    labels = [(y == "run").astype(int) for y in Y]
    model = SlidingWindow(KNN, size=12).fit(X, labels)
    with pytest.raises(ValueError, match="unknown"), warnings.catch_warnings(action="ignore"):
        get_scorer("accuracy")(model, X[:1], labels[:1])


def test_a_long_recording_is_predicted_without_holding_its_windows():
    model = SlidingWindow(DummyClassifier(), size=2000, step=10).fit(np.zeros((2, 2000)), [0, 1])
    signal = np.zeros(200_000)
    tracemalloc.start()
    labels = model.predict(signal)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    all_windows = 8 * 2000 * 19_801
    assert len(labels) == len(signal)
    assert peak < all_windows / 6


def test_threads_and_progress(capsys):
    model = SlidingWindow(make_pipeline(Interpolate(), KNN), size=12, n_jobs=1).fit(X, Y)
    assert [step.n_jobs for step in model.classifier_] == [1, 1]
    expected = model.predict_proba(X)
    assert not capsys.readouterr().err
    assert_equal(model.set_params(n_jobs=3, verbose=True).predict_proba(X), expected)
    n_windows = sum(len(reference.window_starts(x.shape[1], 12, 3)) for x in X)
    assert f"{n_windows}/{n_windows} windows classified" in capsys.readouterr().err
