import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from sklearn.metrics import log_loss, r2_score

import tsrust
from tsrust._rocket import model as batches
from tsrust.datasets import make_cbf, read_series

FEW_KERNELS = tsrust.MultiRocket(336), tsrust.Hydra(8, 8)


def classifier(**parameters):
    return tsrust.RocketClassifier(FEW_KERNELS, random_state=0, **parameters)


def regressor():
    return tsrust.RocketRegressor(FEW_KERNELS, random_state=0)


def faint_waves(n_cases, shares=(0.5, 0.5), seed=0):
    """Classes that overlap: each has a wave of its own under much noise."""
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), n_cases, p=shares)
    waves = np.sin(np.outer(0.3 + 0.3 * y, np.arange(32)) + rng.uniform(0, 7, (n_cases, 1)))
    return 0.6 * waves + rng.standard_normal(waves.shape), y


@pytest.mark.parametrize(("name", "least"), [("GunPoint", 0.98), ("JapaneseVowels", 0.96)])
def test_accuracy_on_archive_sets(aeon_data, name, least):
    train, test = (read_series(aeon_data / name / f"{name}_{p}.ts") for p in ("TRAIN", "TEST"))
    assert tsrust.RocketClassifier(random_state=0).fit(*train).score(*test) >= least


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.85, 0.15), (0.4, 0.3, 0.3)])
def test_probabilities_are_calibrated_and_agree_with_the_other_outputs(shares):
    model, (X, y) = classifier().fit(*faint_waves(300, shares)), faint_waves(1000, shares, seed=1)
    probabilities, scores = model.predict_proba(X), model.decision_function(X)
    assert_array_equal(model.predict(X), probabilities.argmax(axis=1))
    if len(shares) == 2:
        assert_allclose(probabilities[:, 1], expit(scores))
    else:
        assert_allclose(probabilities, softmax(scores, axis=1))
    assert probabilities.max(axis=1).mean() == pytest.approx(model.score(X, y), abs=0.05)
    for power in (0.5, 2):
        assert log_loss(y, probabilities) < log_loss(y, softmax(power * np.log(probabilities), 1))


def test_a_training_set_without_errors_gives_no_certainty():
    X, y = make_cbf(60, random_state=0)
    assert 0.9 < np.median(classifier().fit(X[:30], y[:30]).predict_proba(X[30:]).max(1)) < 0.9999


def test_left_out_estimates_foretell_the_test_accuracy():
    (X, y), model = faint_waves(400), classifier()
    estimate = np.mean(model.fit_predict(X, y) == y)
    assert estimate == pytest.approx(model.score(*faint_waves(1000, seed=1)), abs=0.05)
    assert_array_equal(model.predict_proba(X), classifier().fit(X, y).predict_proba(X))


def test_copies_of_a_case_do_not_leak_into_its_estimate():
    X, y = faint_waves(60)
    twice = classifier().fit_predict_proba(np.r_[X, X[::-1]], np.r_[y, y[::-1]])
    once = classifier().fit_predict_proba(X, y)
    assert_array_equal(twice, np.r_[once, once[::-1]])


def test_a_case_without_weight_is_only_predicted():
    X, y = faint_waves(60)
    estimates = regressor().fit_predict(X, y, np.arange(60) < 40)
    model = regressor()
    assert_array_equal(estimates[:40], model.fit_predict(X[:40], y[:40]))
    assert_array_equal(estimates[40:], model.predict(X[40:]))


def test_class_weights_find_more_of_a_rare_class():
    train, (X, y) = faint_waves(300, (0.9, 0.1)), faint_waves(1000, seed=1)
    plain, balanced = (classifier(class_weight=w).fit(*train) for w in (None, "balanced"))
    assert balanced.score(X, y) > plain.score(X, y) + 0.08
    by_class = classifier(class_weight={1: 9}).fit(*train)
    by_case = classifier().fit(*train, sample_weight=1 + 8 * train[1])
    assert_allclose(
        by_class.decision_function(X), plain.decision_function(X) + np.log(9), atol=1e-4
    )
    assert_array_equal(by_case.decision_function(X), by_class.decision_function(X))
    assert not classifier(class_weight={1: 0}).fit(*train).predict(X).any()


def test_weights_settle_a_conflict_of_labels():
    X, y = faint_waves(40)
    X, y = np.r_[X, X[:1]], np.r_[y, 1 - y[:1]]
    for heavy in (0, 40):
        weights = 1 + 20 * (np.arange(41) == heavy)
        assert classifier().fit(X, y, weights).predict_one(X[0]) == y[heavy]


@pytest.mark.parametrize("change", [lambda x, c: x + 3 * c, lambda x, c: x * (1 + 2 * c)])
def test_the_level_and_scale_of_a_series_are_information(change):
    y = np.arange(80) % 2
    X = change(np.random.default_rng(0).standard_normal((80, 100)), y[:, None])
    assert classifier().fit(X[:40], y[:40]).score(X[40:], y[40:]) == 1


def test_channels_may_have_any_units_or_be_constant():
    X, y = make_cbf(120, random_state=0)
    noise = np.random.default_rng(0).standard_normal(X.shape)
    plain = np.hstack([X, noise, 0 * X])
    X = plain * np.c_[[1e-9, 1e6, 1]] + np.c_[[0, 1e12, 0.1]]
    X[:, 2] += 1e-17 * noise[:, 0]
    model = classifier().fit(X[:60], y[:60])
    assert_array_equal(model.predict(X), classifier().fit(plain[:60], y[:60]).predict(plain))
    assert model.score(X[60:], y[60:]) > 0.9
    assert_array_equal(model.predict_proba(X + np.c_[[0, 0, 5]]), model.predict_proba(X))


def test_one_wild_recording_spoils_nothing():
    X, y = make_cbf(120, random_state=0)
    X[0, ..., 50] = 1e30
    assert classifier().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.95


@pytest.mark.parametrize("length", [1, 2, 3, 8])
def test_very_short_series(length):
    y = np.arange(90) % 3
    X = y[:, None] * np.linspace(1, 2, length) + np.random.default_rng(0).normal(
        0, 0.1, (90, length)
    )
    assert classifier().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.95


def test_constant_series():
    y = np.repeat([0, 1, 2], [10, 30, 20])
    levels = np.ones((60, 20)) * y[:, None]
    assert classifier().fit(levels, y).score(levels, y) == 1
    assert regressor().fit(levels, y).score(levels, y) > 0.999
    same = np.ones((60, 20))
    assert_allclose(classifier().fit(same, y).predict_proba(levels[:1])[0], np.bincount(y) / 60)
    assert_allclose(regressor().fit(same, y).predict(levels), y.mean())


def test_frequencies_are_kept_at_any_length():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    lengths = np.r_[rng.integers(60, 90, 30), rng.integers(120, 400, 30)]
    X = [
        np.sin((0.4 + 0.4 * label) * np.arange(n) + rng.uniform(0, 7)) + rng.normal(0, 0.3, n)
        for label, n in zip(y, lengths, strict=True)
    ]
    assert classifier().fit(X[:30], y[:30]).score(X[30:], y[30:]) == 1


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
def test_targets_may_have_any_units(scale, offset):
    X, y = faint_waves(60)
    converted = regressor().fit(X, y * scale + offset).predict(X)
    assert_allclose((converted - offset) / scale, regressor().fit(X, y).predict(X), atol=1e-4)


@pytest.mark.parametrize("size", [100, 599])
def test_batches_come_close_to_the_exact_ridge(monkeypatch, size):
    def pitches(n_cases, seed):
        rng = np.random.default_rng(seed)
        pitch = rng.uniform(0.3, 1.5, n_cases)
        return np.sin(np.outer(pitch, np.arange(24))) + rng.normal(0, 0.7, (n_cases, 24)), pitch

    (X, y), test = pitches(600, 0), pitches(600, 1)
    exact, few = (regressor().fit(X[:n], y[:n]).score(*test) for n in (600, 100))
    monkeypatch.setattr(batches, "BATCH_SIZE", size)
    model = regressor()
    estimate = r2_score(y, model.fit_predict(X, y))
    assert exact - model.score(*test) < (exact - few) / 4
    assert few - 0.03 < estimate < exact + 0.03


@pytest.mark.parametrize("transforms", ["rocket", [], ["hydra", tsrust.Catch22()], None])
def test_unknown_transforms_are_refused_with_the_choices(transforms):
    with pytest.raises(ValueError, match=r"transforms must be .*minirocket"):
        tsrust.RocketClassifier(transforms).fit(*faint_waves(9))
