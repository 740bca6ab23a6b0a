import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, SVR

import tsrust
from tsrust import GAKClassifier, GAKRegressor, gak_matrix, gak_sigma
from tsrust._gak import svm


def make_waves(n_classes, n_cases=60, seed=0):
    """Noisy two-channel waves of unequal lengths, whose frequency is the class."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_cases) % n_classes
    times = [np.linspace(0, 3, rng.integers(15, 25)) for _ in y]
    return [
        np.sin(t * (1 + c)) + rng.normal(0, 0.5, (2, len(t))) for t, c in zip(times, y, strict=True)
    ], y


@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 5}])
@pytest.mark.parametrize(("n_classes", "triangular"), [(2, 0), (7, 12)])
def test_the_classifier_is_svc_on_the_tapered_kernel(n_classes, triangular, class_weight):
    (X, y), (queries, _) = make_waves(n_classes, 61), make_waves(n_classes, seed=1)
    model = GAKClassifier(3, triangular=triangular, class_weight=class_weight).fit(X, y)
    kernel = {"sigma": gak_sigma(X), "triangular": triangular, "taper": True}
    svc = SVC(C=3, kernel="precomputed", class_weight=class_weight).fit(gak_matrix(X, **kernel), y)
    values = gak_matrix(queries, X, **kernel)
    assert_allclose(model.decision_function(queries), svc.decision_function(values), atol=1e-10)
    assert_array_equal(model.predict(queries), svc.predict(values))
    for name in ["support_", "n_support_", "dual_coef_", "intercept_"]:
        assert_allclose(getattr(model, name), getattr(svc, name), atol=1e-10)
    assert_array_equal(model.support_vectors_[3], X[svc.support_[3]])


def test_the_regressor_is_svr_on_the_kernel():
    (X, y), (queries, _) = make_waves(5), make_waves(5, seed=1)
    svr = SVR(C=3, epsilon=0.3, kernel="precomputed").fit(gak_matrix(X, sigma=4), y)
    expected = svr.predict(gak_matrix(queries, X, sigma=4))
    assert_allclose(GAKRegressor(3, sigma=4, epsilon=0.3).fit(X, y).predict(queries), expected)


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
    expected = GAKRegressor(10, epsilon=0.01).fit(X, y).predict(X)
    found = GAKRegressor(10 * unit, epsilon=0.01 * unit).fit(X, y * unit).predict(X)
    assert_allclose(found / unit, expected, atol=0.01)


def test_a_series_that_the_band_aligns_with_nothing_gets_a_warning():
    X, y = make_waves(2)
    with pytest.warns(UserWarning, match=r"1 series, such as X\[1\].*triangular=10"):
        GAKClassifier(triangular=10).fit(X, y).predict([X[0], X[0][:, :4]])


def test_flat_series_fit():
    X = np.ones((4, 10))
    assert GAKClassifier().fit(X, [0, 1, 1, 1]).predict(X).tolist() == [1] * 4
    assert_allclose(GAKRegressor().fit(X, [2, 2, 2, 2]).predict(X), 2)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (GAKClassifier(C=0), "C must"),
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
