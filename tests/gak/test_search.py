"""The defaults: what the search for C and sigma must get right with no help."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVC, SVR

import tsrust
from tsrust import GAKClassifier, GAKRegressor, gak_matrix
from tsrust._gak import search
from tsrust._gak.training import ClassificationSet
from tsrust._native import svm
from tsrust._runtime.threads import Run
from tsrust.datasets import make_cbf
from tsrust.preprocessing import Resample


def held_out_score(model, X, y):
    half = len(y) // 2
    return model.fit(X[:half], y[:half]).score(X[half:], y[half:])


def ramps(n_cases=80, n_channels=1):
    """Noisy ramps, and their slopes."""
    rng = np.random.default_rng(0)
    slopes = rng.uniform(-1, 1, n_cases)
    noise = rng.normal(0, 0.05, (n_cases, n_channels, 30))
    return slopes[:, None, None] * np.linspace(0, 1, 30) + noise, slopes


@pytest.mark.parametrize("n_classes", [None, 2, 3])
def test_cross_validation_is_that_of_separate_fits(instruction_set, n_classes):
    rng, costs, folds = np.random.default_rng(0), [0.5, 5.0, 50.0], np.arange(30) % 3
    gram, weights = gak_matrix(rng.normal(size=(30, 5)), sigma=1.5), rng.uniform(0.5, 2, 30)
    y = np.arange(30) * n_classes // 30 if n_classes else rng.normal(size=30)
    expected = np.full((3, 30), np.inf)
    for row, fold in np.ndindex(3, 3):
        train, test = folds != fold, np.flatnonzero(folds == fold)
        oracle = SVC(decision_function_shape="ovo") if n_classes else SVR(epsilon=0.1)
        oracle.set_params(C=costs[row], kernel="precomputed", tol=1e-8)
        oracle.fit(gram[train][:, train], y[train], weights[train])
        if n_classes is None:
            expected[row, test] = oracle.predict(gram[test][:, train])
            continue
        margins = oracle.decision_function(gram[test][:, train]).reshape(len(test), -1)
        signs = np.array([[-1], [1]] if n_classes == 2 else [[1, 1, 0], [-1, 0, 1], [0, -1, -1]])
        own = signs[y[test]]
        expected[row, test] = np.where(own, own * margins, np.inf).min(axis=1)
    targets = np.bincount(y) if n_classes else (y, 0.1)
    found = svm.cross_validate(gram, weights, targets, costs, folds, 3, Run(2))
    assert_allclose(found.reshape(3, 30), expected, atol=0.03)


def test_small_differences_under_a_large_common_shape_are_learned():
    rng, y = np.random.default_rng(1), np.arange(200) % 10
    X = np.cos(np.arange(60) / 9) * rng.normal(5, 1, (200, 1)) + rng.normal(0, 0.03, (200, 60))
    for x, label in zip(X, y, strict=True):
        x[6 * label : 6 * label + 3] += 0.6
    assert held_out_score(GAKClassifier(), X, y) > 0.95


@pytest.mark.parametrize("period", [2, 12], ids=["every case", "few cases"])
def test_events_are_seen_above_a_quiet_background(period):
    rng, y = np.random.default_rng(1), np.minimum(np.arange(240) % period, 2)
    X = rng.normal(0, 0.001, (240, 50))
    for case in np.flatnonzero(y < 2):
        X[case, rng.integers(10, 35) + np.arange(6)] += (-1) ** y[case] * rng.uniform(2, 6)
    assert held_out_score(GAKClassifier(), X, y) > 0.97


def test_quiet_classes_are_told_apart_among_loud_ones():
    rng, y = np.random.default_rng(1), np.arange(160) % 4
    waves = np.sin(np.arange(40) * (0.2 + 0.3 * (y[:, None] % 2)) + rng.normal(0, 0.2, (160, 1)))
    loudness = np.where(y < 2, 1e-3, rng.uniform(1, 2, 160))
    assert held_out_score(GAKClassifier(), waves * loudness[:, None], y) > 0.95


@pytest.mark.parametrize("length", [40, 90, 500])
def test_queries_may_be_slower_or_faster_than_the_training_series(length):
    X, y = make_cbf(120, 64, random_state=1)
    model = GAKClassifier().fit(list(X[:60]), y[:60])
    assert model.score(list(Resample(length).transform(X[60:])), y[60:]) > 0.9


def test_classes_may_differ_only_in_duration():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    X = [np.sin(np.linspace(0, 6, n)) for n in 30 + 15 * y + rng.integers(0, 8, 60)]
    X = [x * rng.normal(1, 0.1) + rng.normal(0, 0.1) for x in X]
    assert held_out_score(GAKClassifier(), X, y) > 0.9


@pytest.mark.parametrize("unit", [1e-200, 0.001, 7, 1e200])
def test_the_units_of_the_series_and_of_the_targets_do_not_matter(unit):
    X, slopes = ramps()
    model = GAKClassifier().fit(X, slopes > 0)
    scaled = GAKClassifier().fit((X + 273) * unit, slopes > 0)
    assert_allclose([scaled.C_, scaled.sigma_ / unit], [model.C_, model.sigma_])
    assert_allclose(scaled.decision_function((X + 273) * unit), model.decision_function(X), 1e-6)
    model, scaled = GAKRegressor().fit(X, slopes), GAKRegressor().fit(X, (slopes + 273) * unit)
    assert_allclose(scaled.predict(X) / unit - 273, model.predict(X), atol=1e-6)
    assert_allclose([scaled.C_ / unit, scaled.epsilon_ / unit], [model.C_, model.epsilon_])


def test_the_regressor_is_accurate():
    assert held_out_score(GAKRegressor(), *ramps()) > 0.99


def test_a_channel_in_large_units_does_not_drown_the_others(tmp_path):
    X, slopes = ramps(n_channels=3)
    X[:, 1], X[:, 2] = np.random.default_rng(1).normal(0, 1000, (80, 30)), 0.1
    model = GAKRegressor()
    assert held_out_score(model, X, slopes) > 0.9
    assert_allclose(model.channel_scales_, [X[:40, 0].std() / X[:40, 1].std(), 1, 1])
    model.save(tmp_path / "model")
    assert_array_equal(tsrust.load(tmp_path / "model").predict(X), model.predict(X))


def test_a_channel_of_faint_noise_is_not_amplified():
    X, slopes = ramps(n_channels=2)
    X[:, 1] = np.random.default_rng(1).normal(0, 1e-4, (80, 30))
    assert_array_equal(GAKRegressor().fit(X, slopes).channel_scales_, [1, 1])


@pytest.mark.parametrize("kind", [GAKClassifier, GAKRegressor])
def test_the_chosen_values_give_the_same_model(kind):
    X, y = make_cbf(45, 32, random_state=0)
    y = np.unique(y, return_inverse=True)[1]
    model = kind().fit(X, y)
    for given in [{"C": model.C_}, {"sigma": model.sigma_}, {"C": model.C_, "sigma": model.sigma_}]:
        assert_allclose(kind(**given).fit(X, y).dual_coef_, model.dual_coef_, atol=1e-9)


def test_the_scale_of_the_weights_does_not_matter():
    X, y = make_cbf(45, 32, random_state=0)
    model, weighted = GAKClassifier().fit(X, y), GAKClassifier().fit(X, y, np.full(45, 1e-6))
    assert_allclose(weighted.decision_function(X), model.decision_function(X), atol=1e-6)


def test_balanced_weights_find_a_rare_class():
    rng, y = np.random.default_rng(0), (np.arange(800) % 16 == 0).astype(int)
    X = rng.normal(size=(800, 10)) + 0.7 * y[:, None]
    plain, balanced = (
        GAKClassifier(class_weight=weights).fit(X[:400], y[:400]).predict(X[400:])[y[400:] == 1]
        for weights in (None, "balanced")
    )
    assert balanced.mean() > max(plain.mean(), 0.55)


@pytest.mark.parametrize("y", [[0, 1], [0, 1, 2], [0, 0, 0, 0, 1], [0, 0, 1, 1, 1, 2]], ids=str)
def test_tiny_sets_and_classes_of_one_case_are_learned(y):
    noise = np.random.default_rng(0).normal(0, 0.3, (len(y), 12))
    X = np.sin(np.arange(12) + 2 * np.array(y)[:, None]) + noise
    assert GAKClassifier().fit(X, y).predict(X).tolist() == y
    assert_allclose(GAKRegressor().fit(X[:1], [5]).predict(X), 5)


def test_a_large_set_is_tuned_on_a_sample_and_trained_whole(monkeypatch):
    sizes, cross_validate = [], svm.cross_validate
    monkeypatch.setattr(search, "_MAX_CASES", 50)
    monkeypatch.setattr(
        svm, "cross_validate", lambda K, *rest: sizes.append(len(K)) or cross_validate(K, *rest)
    )
    X, y = make_cbf(300, 32, random_state=0)
    model = GAKClassifier()
    assert held_out_score(model, X, y) > 0.9
    assert 40 < max(sizes) <= 50
    assert_array_equal(
        model.dual_coef_,
        GAKClassifier(model.C_, sigma=model.sigma_).fit(X[:150], y[:150]).dual_coef_,
    )


def test_a_sample_keeps_rare_classes_and_their_share_of_the_weight():
    y = np.repeat([0, 1, 2], [985, 14, 1])
    sample = ClassificationSet(np.arange(1000), np.ones(1000), y).sample(5)
    assert_array_equal(np.bincount(y[np.unique(sample.cases)]), [197, 10, 1])
    assert_allclose(np.bincount(sample.y, sample.weights) / 208, [0.985, 0.014, 0.001])
