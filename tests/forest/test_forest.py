"""The forests: features against their twins, parameters, lengths, contracts and estimates."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

import tsrust
from reference import forests as twin
from reference.forests import outputs
from strategies import collections
from tsrust import (
    CIFClassifier,
    CIFRegressor,
    ContinuousIntervalTree,
    DrCIFClassifier,
    DrCIFRegressor,
    TSFClassifier,
    TSFRegressor,
)
from tsrust.datasets import make_cbf, make_gestures
from tsrust.preprocessing import Periodogram, Resample

X, Y = make_cbf(60, 64, random_state=0)
X = X.reshape(60, 1, 64)
CODES = np.unique(Y, return_inverse=True)[1]
LEVELS = X[:, 0, 15:30].mean(axis=1)
QUERIES, QUERY_LABELS = make_cbf(45, 64, random_state=1)


@settings(max_examples=15)
@given(collections(cases=(1, 11), lengths=(1, 70)), st.integers(0, 99))
def test_views_and_features_match_their_twins(instruction_set, cases, seed):
    forest = DrCIFRegressor(
        n_estimators=1, n_intervals=2, att_subsample_size=None, random_state=seed
    )
    views = forest.fit(cases, np.arange(len(cases))).representations(cases)
    assert forest.n_timepoints_ == int(np.median([case.shape[1] for case in cases]))
    for view, expected in zip(views, twin.views(cases, forest.n_timepoints_), strict=True):
        np.testing.assert_allclose(view, expected, atol=1e-10)
    for intervals, view in zip(forest.intervals_[0], views, strict=True):
        expected = twin.features(intervals, view)
        np.testing.assert_allclose(intervals.transform(view), expected, rtol=1e-9, atol=1e-11)


def test_statistics_keep_their_precision_at_any_offset_and_scale(instruction_set):
    (intervals,) = TSFRegressor(n_estimators=1, random_state=0).fit(X, LEVELS).intervals_[0]
    whole = np.round(X * 8)
    plain = intervals.transform(whole).reshape(60, -1, 3)
    shifted = intervals.transform(whole + 2.0**45).reshape(60, -1, 3)
    np.testing.assert_array_equal(shifted[..., 1:], plain[..., 1:])
    for scale in [2.0**-700, 2.0**700]:
        np.testing.assert_array_equal(
            intervals.transform(whole * scale).ravel(), plain.ravel() * scale
        )
    assert (intervals.transform(np.full_like(X, 0.1)).reshape(-1, 3) == [0.1, 0, 0]).all()


@pytest.mark.parametrize(
    "forest",
    [
        DrCIFClassifier(),
        CIFRegressor(),
        TSFClassifier(ContinuousIntervalTree(2)),
        DrCIFClassifier(KNeighborsClassifier()),
        TSFRegressor(LinearRegression()),
    ],
    ids=repr,
)
@pytest.mark.parametrize("ragged", [False, True])
def test_the_forest_is_the_mean_of_trees_rebuilt_by_hand(instruction_set, forest, ragged):
    cases, labels = make_gestures(50, random_state=0) if ragged else (X, Y)
    y = np.unique(labels, return_inverse=True)[1]
    forest.set_params(n_estimators=4, random_state=0).fit(cases[:25], y[:25])
    lengths = [np.array([[case.shape[1]] for case in cases])] if ragged else []
    each = [
        outputs(estimator, np.hstack([twin.columns(forest, tree, cases), *lengths]))
        for tree, estimator in enumerate(forest.estimators_)
    ]
    np.testing.assert_allclose(outputs(forest, cases), np.mean(each, axis=0), rtol=1e-12)


@pytest.mark.parametrize(
    ("forest", "shape", "expected"),
    [
        (DrCIFClassifier(), (1, 251), [9, 9, 7]),
        (DrCIFClassifier(), (6, 100), [12, 12, 10]),
        (CIFClassifier(), (1, 251), [15]),
        (TSFClassifier(n_intervals=["sqrt", 2, "sqrt-div"]), (1, 100), [22]),
        (TSFClassifier(n_intervals=0), (1, 100), [1]),
        (DrCIFClassifier(n_intervals=[1, 2, 3]), (1, 100), [6, 6, 6]),
        (DrCIFClassifier(n_intervals=[[1, 2], "sqrt", 5]), (1, 100), [3, 9, 5]),
        (DrCIFClassifier(), (1, 1), [4, 0, 4]),
    ],
)
def test_n_intervals_in_all_its_forms(forest, shape, expected):
    forest.set_params(n_estimators=1).fit(np.zeros((2, *shape)), [0, 1])
    assert [one.n_intervals for one in forest.intervals_[0]] == expected
    assert forest.total_intervals_ == sum(expected)


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (3, 0.5, [(3, 10), (3, 9), (3, 8)]),
        (1, np.inf, [(3, 20), (3, 19), (3, 16)]),
        ([0.25, 7, 50], [8, 2, 1.0], [(5, 8), (7, 7), (16, 16)]),
    ],
)
def test_interval_lengths_cover_their_range(low, high, expected):
    forest = DrCIFClassifier(n_estimators=1, n_intervals=5000, att_subsample_size=1, random_state=0)
    forest.set_params(min_interval_length=low, max_interval_length=high).fit(X[:2, :, :20], [0, 1])
    for one, (shortest, longest) in zip(forest.intervals_[0], expected, strict=True):
        assert {end - start for _, start, end in one.intervals} == set(range(shortest, longest + 1))


def test_each_view_draws_its_own_attributes_and_intervals():
    forest = DrCIFClassifier(n_estimators=30, random_state=0).fit(X[:4], Y[:4])
    sets = [one for tree in forest.intervals_ for one in tree]
    assert {len(set(one.features)) for one in sets} == {10}
    assert len({name for one in sets for name in one.features}) == 29
    assert sum(len(set(a.intervals) & set(b.intervals)) for a, b, _ in forest.intervals_) < 10
    for size, expected in [(0.5, 12), (0.01, 1), (None, 25), (99, 25)]:
        forest = CIFClassifier(n_estimators=1, att_subsample_size=size).fit(X[:4], Y[:4])
        assert len(forest.intervals_[0][0].features) == expected


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("n_estimators", value) for value in [0, 2.5, None, True]],
        *[
            ("n_intervals", value)
            for value in [-1, 0.5, "log", [], [[1], [2]], [[[1]], 1, 1], 10**30]
        ],
        *[("min_interval_length", value) for value in [0, 1.5, np.nan, [3, 3], "3"]],
        *[("att_subsample_size", value) for value in [0, 2.5, "all"]],
        *[("class_weight", value) for value in ["equal", {"bell": -1}, {"other": 2}]],
        *[("base_estimator", value) for value in ["tree", LinearRegression(), RidgeClassifier]],
        ("max_interval_length", -np.inf),
        ("min_weight_fraction_leaf", 0.6),
        ("resample", "yes"),
        ("time_limit_in_minutes", -1),
        ("contract_max_n_estimators", 0),
        ("random_state", -1),
        ("n_jobs", 0),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    forest = DrCIFClassifier(**{name: value})
    with pytest.raises(ValueError, match=name):
        forest.fit(X, np.array(["bell", "funnel"])[CODES % 2])
    assert not hasattr(forest, "classes_")


@pytest.mark.parametrize(
    "forest",
    [
        TSFClassifier(n_estimators=10**9),
        TSFClassifier(RidgeClassifier(), n_estimators=10**12),
        TSFClassifier(n_intervals=10**9),
    ],
)
def test_what_cannot_fit_is_refused_with_its_size(forest):
    with pytest.raises(tsrust.TooLargeError, match=r"would take [\d.]+ [GTP]B"):
        forest.fit(X, Y)


@pytest.mark.parametrize("base", [None, ContinuousIntervalTree(), DecisionTreeClassifier()])
def test_results_depend_on_the_seed_and_not_on_threads_or_batches(base):
    one, four, other = (
        DrCIFClassifier(base, n_estimators=7, random_state=seed, n_jobs=n_jobs)
        for seed, n_jobs in [(3, 1), (3, 4), (4, 1)]
    )
    np.testing.assert_array_equal(one.fit_predict_proba(X, Y), four.fit_predict_proba(X, Y))
    expected = one.predict_proba(QUERIES)
    np.testing.assert_array_equal(four.predict_proba(QUERIES[::-1])[::-1], expected)
    np.testing.assert_array_equal(one.fit(X, Y).predict_proba(QUERIES[7:8]), expected[7:8])
    assert (other.fit(X, Y).predict_proba(QUERIES) != expected).any()
    assert one.set_params(n_estimators=3).fit(X, Y).intervals_[2] == four.intervals_[2]


def test_many_batches_give_the_bits_of_one():
    forest = DrCIFRegressor(n_estimators=3, random_state=0, n_jobs=3).fit(X, LEVELS)
    many = forest.predict(np.concatenate([QUERIES] * 201))
    np.testing.assert_array_equal(many, np.tile(forest.predict(QUERIES), 201))


@pytest.mark.parametrize("base", [None, ContinuousIntervalTree()])
@pytest.mark.parametrize("scale", [1e-200, 1e-9, 1e14, 1e200])
def test_units_change_no_prediction(base, scale):
    for forest, convert in [(DrCIFClassifier(base), np.array), (TSFClassifier(base), np.round)]:
        forest.set_params(n_estimators=10, random_state=0)
        expected = forest.fit(convert(X), Y).predict_proba(convert(QUERIES))
        found = forest.fit(convert(X) * scale, Y).predict_proba(convert(QUERIES) * scale)
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("length", [45, 64])
@pytest.mark.parametrize("kind", [DrCIFClassifier, DrCIFRegressor, CIFClassifier])
def test_kelvin_and_celsius_give_one_forest(kind, length):
    cases, queries, forest = (
        X[..., :length],
        QUERIES[..., :length],
        kind(n_estimators=10, random_state=0),
    )
    expected = outputs(forest.fit(cases, CODES), queries)
    found = outputs(forest.fit(cases + 273.15, CODES), queries + 273.15)
    np.testing.assert_array_equal(found, expected)


def test_a_spectrum_ignores_the_offset():
    cases = X[..., :45]
    expected = Periodogram().transform(cases)
    np.testing.assert_allclose(Periodogram().transform(cases + 273.15), expected, atol=1e-11)
    forest = DrCIFClassifier(n_estimators=1).fit(cases, Y)
    np.testing.assert_allclose(forest.representations(cases - 1e3)[2], expected, atol=1e-10)
    assert not Periodogram().transform(np.full((1, 45), 273.15)).any()


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1, 1e9)])
def test_data_that_scikit_learns_trees_would_round_away_is_refused(scale, offset):
    with pytest.raises(ValueError, match="Standardize"):
        TSFClassifier(DecisionTreeClassifier()).fit(X * scale + offset, Y)


@pytest.mark.parametrize("scale", [1e-300, 1e307])
def test_the_units_of_targets_and_weights_change_nothing_else(scale):
    forest, weights = TSFRegressor(n_estimators=20, random_state=0), 1.0 + CODES
    expected = forest.fit(X, LEVELS, weights).predict(QUERIES)
    found = forest.fit(X, LEVELS * scale, weights * scale).predict(QUERIES)
    np.testing.assert_allclose(found / scale, expected, rtol=1e-9)


def test_values_that_would_overflow_are_refused_by_their_scale():
    with pytest.raises(ValueError, match=r"reach 1e300.*scale"):
        DrCIFClassifier().fit(np.sign(X) * 1e300, Y)


@pytest.mark.parametrize("length", [1, 2, 3, 4])
@pytest.mark.parametrize("kind", [TSFClassifier, CIFClassifier, DrCIFClassifier])
def test_the_shortest_series_are_classified(kind, length):
    cases = np.random.default_rng(0).random((60, length)) + 2 * CODES[:, None]
    # Only the level tells these classes apart, so every tree must draw the mean.
    options = {} if kind is TSFClassifier else {"att_subsample_size": None}
    forest = kind(n_estimators=20, random_state=0, **options).fit(cases[:30], Y[:30])
    assert forest.score(cases[30:], Y[30:]) == 1


def test_a_forest_fitted_on_several_lengths_takes_any():
    flat = [np.ones(length) for length in [3, 4, 5, 20, 21, 22]]
    forest = TSFClassifier(n_estimators=3).fit(flat, list("sssLLL"))
    assert forest.predict([np.ones(1), np.ones(500)]).tolist() == ["s", "L"]


@pytest.mark.parametrize("new_form", [list, np.asarray, np.squeeze])
@pytest.mark.parametrize("form", [list, np.asarray, np.squeeze])
def test_a_forest_fitted_on_one_length_stretches_others_only_if_asked(form, new_form):
    forest = TSFClassifier(n_estimators=30, random_state=0).fit(form(X), Y)
    slower = QUERIES.reshape(45, 1, 64).repeat(2, axis=-1)
    with pytest.raises(ValueError, match=r"has 128 .* 64.* length.*resample=True"):
        forest.predict(new_form(slower))
    expected = forest.predict_proba(Resample(64).transform(slower))
    found = forest.set_params(resample=True).predict_proba(new_form(slower))
    np.testing.assert_array_equal(found, expected)


def test_a_fold_that_lacks_the_one_odd_length_needs_resample():
    cases, forest = [*X[:-1], X[-1, :, :60]], TSFClassifier(n_estimators=20, random_state=0)
    with pytest.raises(ValueError, match=r"Case 19 of X has 60 time points.*resample=True"):
        cross_val_score(forest, cases, Y, cv=KFold(3), error_score="raise")
    assert cross_val_score(forest.set_params(resample=True), cases, Y, cv=KFold(3)).mean() > 0.85


@pytest.mark.parametrize("base", [None, RidgeClassifier()])
def test_a_contract_stops_at_its_time_or_its_cap(base):
    forest = TSFClassifier(base, n_estimators=1, random_state=0, n_jobs=2)
    forest.set_params(time_limit_in_minutes=1e-12, contract_max_n_estimators=10**12).fit(X, Y)
    assert forest.n_estimators_ == 1
    forest.set_params(time_limit_in_minutes=1e300, contract_max_n_estimators=3).fit(X, Y)
    plain = TSFClassifier(base, n_estimators=3, random_state=0).fit(X, Y)
    np.testing.assert_array_equal(forest.predict_proba(QUERIES), plain.predict_proba(QUERIES))


@pytest.mark.parametrize("base", [None, ContinuousIntervalTree(), DecisionTreeClassifier()])
def test_out_of_bag_labels_find_signal_and_not_noise(base):
    forest = TSFClassifier(base, n_estimators=30, random_state=0)
    assert (forest.fit_predict(X, Y) == Y).mean() > 0.85
    shuffled = np.random.default_rng(0).permutation(Y)
    assert (forest.fit_predict(X, shuffled) == shuffled).mean() < 0.55
    assert forest.score(X, shuffled) == 1
    few = forest.set_params(n_estimators=1).fit_predict_proba(X, Y)
    assert 0.45 < (few == 1 / 3).all(axis=1).mean() < 0.8
    np.testing.assert_allclose(few.sum(axis=1), 1)


@pytest.mark.parametrize("base", [None, LinearRegression()])
def test_out_of_bag_targets(base):
    forest = TSFRegressor(base, n_estimators=20, random_state=0)
    assert 0.8 < np.corrcoef(forest.fit_predict(X, LEVELS), LEVELS)[0, 1] < 1 - 1e-9
    few = forest.set_params(n_estimators=1).fit_predict(X, LEVELS)
    assert 0.45 < np.isclose(few, LEVELS.mean()).mean() < 0.8


def test_a_search_on_unequal_series_reaches_the_base_estimator():
    cases, y = make_gestures(48, random_state=0)
    forest = TSFClassifier(ContinuousIntervalTree(), n_estimators=10, random_state=0)
    search = GridSearchCV(forest, {"base_estimator__max_depth": [0, 5]}, cv=2).fit(cases, y)
    assert search.best_params_ == {"base_estimator__max_depth": 5}


def test_defaults_are_aeons():
    aeon = pytest.importorskip("aeon.classification.interval_based")
    pairs = [
        (TSFClassifier, aeon.TimeSeriesForestClassifier),
        (CIFClassifier, aeon.CanonicalIntervalForestClassifier),
        (DrCIFClassifier, aeon.DrCIFClassifier),
    ]
    for ours, theirs in pairs:
        expected = theirs().get_params()
        for name in ["n_jobs", "parallel_backend", "use_pycatch22"]:
            expected.pop(name, None)
        assert expected.items() <= ours().get_params().items()
