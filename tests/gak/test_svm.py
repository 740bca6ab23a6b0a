import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, SVR

import tsrust
from tsrust import GAKClassifier, GAKRegressor, gak_matrix, gak_sigma
from tsrust._gak import svm
from tsrust._native import svm as native
from tsrust._runtime.threads import Run
from tsrust.preprocessing import Resample


def make_waves(n_classes, n_cases=60, seed=0):
    """Noisy two-channel waves of unequal lengths, whose frequency is the class."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_cases) % n_classes
    times = [np.linspace(0, 3, rng.integers(15, 25)) for _ in y]
    return [
        np.sin(t * (1 + c)) + rng.normal(0, 0.5, (2, len(t))) for t, c in zip(times, y, strict=True)
    ], y


def assert_same_support(model, oracle):
    ours, theirs = model.support_.argsort(), oracle.support_.argsort()
    assert_array_equal(model.support_[ours], oracle.support_[theirs])
    assert_allclose(model.dual_coef_[:, ours], oracle.dual_coef_[:, theirs], atol=2e-3)
    assert_allclose(model.intercept_, oracle.intercept_, atol=1e-3)


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 5}])
@pytest.mark.parametrize(("n_classes", "triangular"), [(2, 0), (7, 12)])
def test_the_classifier_is_svc_on_the_tapered_kernel(n_classes, triangular, class_weight):
    (X, y), (queries, _) = make_waves(n_classes, 61), make_waves(n_classes, seed=1)
    kernel = {"sigma": gak_sigma(X), "triangular": triangular}
    model = GAKClassifier(3, **kernel, resample=False, class_weight=class_weight).fit(X, y)
    svc = SVC(C=3, kernel="precomputed", class_weight=class_weight, tol=1e-8)
    svc.fit(gak_matrix(X, **kernel, taper=True), y)
    values = gak_matrix(queries, X, **kernel, taper=True)
    assert (model.C_, model.sigma_) == (3, gak_sigma(X))
    assert_allclose(model.decision_function(queries), svc.decision_function(values), atol=1e-3)
    assert_array_equal(model.predict(queries), svc.predict(values))
    assert_same_support(model, svc)
    assert_array_equal(model.n_support_, svc.n_support_)
    assert_array_equal(y[model.support_], y[svc.support_])
    assert_array_equal(model.support_vectors_[3], X[model.support_[3]])


def test_a_margin_of_zero_votes_for_the_first_class_as_in_scikit_learn():
    scores = np.empty((1, 3))
    native.score(np.zeros((1, 3)), np.ones(3, np.intp), np.ones((3, 2)), np.zeros(3), scores)
    assert_array_equal(scores, [[2, 1, 0]])


def test_the_regressor_is_svr_on_the_kernel():
    (X, y), (queries, _) = make_waves(5), make_waves(5, seed=1)
    svr = SVR(C=3, epsilon=0.3, kernel="precomputed", tol=1e-8).fit(gak_matrix(X, sigma=4), y)
    model = GAKRegressor(3, sigma=4, epsilon=0.3, resample=False).fit(X, y)
    assert_allclose(model.predict(queries), svr.predict(gak_matrix(queries, X, sigma=4)), atol=1e-3)
    assert_same_support(model, svr)
    assert (model.C_, model.sigma_, model.epsilon_) == (3, 4, 0.3)


@given(
    st.integers(0, 999),
    st.integers(2, 40),
    st.sampled_from([0.01, 1, 100]),
    st.sampled_from([None, 0, 0.2]),
)
def test_the_solver_finds_the_optimum_that_libsvm_finds(instruction_set, seed, n_cases, C, epsilon):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(n_cases, 6)), rng.uniform(0.5, 2, n_cases)
    if epsilon is None:
        y, method = np.arange(n_cases) % 2, "decision_function"
        ours, theirs = GAKClassifier(C, sigma=2), SVC(C=C)
    else:
        y, method = rng.normal(size=n_cases), "predict"
        ours, theirs = GAKRegressor(C, sigma=2, epsilon=epsilon), SVR(C=C, epsilon=epsilon)
    gram = gak_matrix(X, sigma=2)
    theirs.set_params(kernel="precomputed", tol=1e-8).fit(gram, y, weights)
    found = getattr(ours.fit(X, y, weights), method)(X)
    assert_allclose(found, getattr(theirs, method)(gram), atol=2e-3)


def test_series_are_stretched_and_their_lengths_compared():
    X, y = make_waves(2, 61)
    queries = [*X[:5], X[5][:, :4], np.tile(X[6], 3)]
    model = GAKClassifier(3, sigma=4).fit(X, y)
    lengths = np.array([x.shape[1] for x in X])
    stretch = Resample(int(np.median(lengths))).transform
    counted = np.array([*lengths[:5], lengths.min(), lengths.max()])
    values = gak_matrix(stretch(queries), stretch(model.support_vectors_), sigma=4)
    values *= np.exp(-(np.log(counted[:, None] / lengths[model.support_]) ** 2) / 2)
    expected = values @ model.dual_coef_[0] + model.intercept_
    assert_allclose(model.decision_function(queries), expected, atol=1e-12)


def test_a_solve_that_cannot_end_is_an_error():
    with pytest.raises(ValueError, match=r"converge with C=1e\+300"):
        GAKClassifier(1e300, sigma=1).fit([[0, 1], [0, 1]], [0, 1])


@pytest.mark.parametrize("model", [GAKClassifier(class_weight="balanced"), GAKRegressor()])
def test_a_weight_is_a_number_of_copies(model):
    X, y = make_waves(4)
    weights = np.random.default_rng(0).integers(0, 4, len(y)) * (y != 2)
    score = getattr(model, "decision_function", model.predict)
    copies = np.repeat(np.arange(len(y)), weights)[::-1]
    model.fit([X[case] for case in copies], y[copies])
    expected = score(X)
    model.fit(X, y, sample_weight=weights)
    assert_array_equal(score(X), expected)
    assert weights[model.support_].all()


def test_scores_do_not_depend_on_the_batch(monkeypatch):
    X, y = make_waves(3)
    model = GAKClassifier().fit(X, y)
    scores = model.decision_function(X)
    assert_array_equal([model.decision_function([x])[0] for x in X], scores)
    monkeypatch.setattr(svm, "_KERNEL_VALUES", 7 * len(model.support_))
    assert_array_equal(model.set_params(n_jobs=3, verbose=True).decision_function(X), scores)


def test_only_the_support_series_are_kept():
    X = np.random.default_rng(0).normal(size=(200, 50)) + 5 * (np.arange(200)[:, None] % 2)
    model = GAKClassifier(100).fit(X, np.arange(200) % 2)
    stored = pickle.dumps(model)
    assert len(stored) < X.nbytes / 4
    assert b"sklearn.svm" not in stored
    assert_array_equal(model.support_vectors_, X[model.support_])


@pytest.mark.parametrize(
    "model", [GAKClassifier(triangular=9), GAKRegressor(), GAKRegressor(epsilon=100)], ids=str
)
def test_a_loaded_model_predicts_the_same(model, tmp_path):
    X, y = make_waves(3)
    model.fit(X, y).set_params(sigma=0.1, triangular=1).save(tmp_path / "model")
    method = "decision_function" if hasattr(model, "classes_") else "predict"
    assert_array_equal(
        getattr(tsrust.load(tmp_path / "model"), method)(X), getattr(model, method)(X)
    )


@pytest.mark.parametrize("key", ["support", "class_sizes", "coefficients", "intercepts", "classes"])
def test_a_state_with_a_short_array_is_refused(key):
    model = GAKClassifier().fit(*make_waves(3))
    state = model._state()
    with pytest.raises(ValueError, match=r"match|fit together|classes"):
        model._restore({**state, key: state[key][1:]})


def test_calibration_gives_probabilities():
    X, y = make_waves(3)
    labels = np.array(["slow", "Fast", "FAST"])[y]
    calibrated = CalibratedClassifierCV(GAKClassifier(10), cv=3).fit(X, labels)
    assert_allclose(calibrated.predict_proba(X).sum(axis=1), 1)
    assert calibrated.score(X, labels) > 0.9


def test_a_search_over_sigma_takes_effect():
    search = GridSearchCV(GAKClassifier(), {"sigma": [0.01, 5]}, cv=2).fit(*make_waves(2))
    low, high = search.cv_results_["mean_test_score"]
    assert low < 0.7 < 0.9 < high


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_the_unit_of_the_targets_changes_only_that_of_the_predictions(unit):
    X, y = make_waves(3)
    expected = GAKRegressor(10, sigma=4, epsilon=0.01).fit(X, y).predict(X)
    found = GAKRegressor(10 * unit, sigma=4, epsilon=0.01 * unit).fit(X, y * unit).predict(X)
    assert_allclose(found / unit, expected, atol=0.01)


def test_a_series_that_the_band_aligns_with_nothing_is_refused():
    X, y = make_waves(2)
    queries = [X[0], Resample(60).transform(X[:1])[0]]
    with pytest.raises(ValueError, match=r"X\[1\].*triangular=10.*resample=True"):
        GAKClassifier(triangular=10, resample=False).fit(X, y).predict(queries)
    assert_array_equal(GAKClassifier(triangular=10).fit(X, y).predict(queries), y[0])


def test_flat_series_fit():
    X = np.ones((4, 10))
    assert GAKClassifier().fit(X, [0, 1, 1, 1]).predict(X).tolist() == [1] * 4
    assert_allclose(GAKRegressor().fit(X, [2, 2, 2, 2]).predict(X), 2)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (GAKClassifier(C=0), "C must"),
        (GAKClassifier(C="best"), "C must"),
        (GAKClassifier(resample="no"), "resample"),
        (GAKClassifier(sigma="scale"), "sigma"),
        (GAKClassifier(sigma=-1), "sigma"),
        (GAKClassifier(triangular=0.2), "triangular"),
        (GAKClassifier(class_weight={0: 0}), "2 classes"),
        (GAKClassifier(class_weight="even"), "class_weight"),
        (GAKRegressor(epsilon=-1), "epsilon"),
    ],
    ids=str,
)
def test_bad_parameters_are_named_and_leave_no_model(model, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit([[0, 1], [1, 0]], [0, 1])
    with pytest.raises(NotFittedError):
        model.predict([[0, 1]])


def test_the_solver_stops_when_it_is_interrupted():
    def interrupt(_):
        raise KeyboardInterrupt

    # Left alone, it would return after its ten million steps.
    with pytest.raises(KeyboardInterrupt):
        native.solve(
            np.ones((400, 400)), np.ones(400), np.array([200, 200]), 1e300, Run(1, interrupt)
        )
