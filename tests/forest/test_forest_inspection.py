"""Importance curves, and the names of channels in what a forest shows of itself."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

import tsrust
from reference import forests as twin
from tsrust import (
    DrCIFClassifier,
    DrCIFRegressor,
    TSFClassifier,
)
from tsrust.datasets import make_cbf

X, Y = make_cbf(60, 64, random_state=0)
X = X.reshape(60, 1, 64)


@pytest.mark.parametrize(
    "forest",
    [DrCIFClassifier(), DrCIFRegressor(), TSFClassifier(DecisionTreeClassifier())],
    ids=repr,
)
def test_importance_peaks_where_the_signal_was_planted(forest):
    cases, y = np.random.default_rng(0).normal(size=(40, 3, 100)), np.arange(40) % 2
    cases[y == 1, 2, 60:75] += 2
    forest.set_params(n_estimators=200, random_state=0).fit(cases, y)
    names, curves = forest.temporal_importance_curves()
    # The step shows in the lowest frequencies too.
    assert " channel 2 " in names[np.argmax([curve.max() for curve in curves])]
    totals = np.zeros((3, 100))
    for name, curve in zip(names, curves, strict=True):
        if name.startswith("base channel "):
            totals[int(name.split()[2])] += curve
    assert 60 <= totals[2].argmax() < 75
    assert totals[2, 60:75].mean() > 5 * totals[:2].mean()


def test_importance_of_a_tone_peaks_at_its_frequency():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    tones = np.sin(2 * np.pi * (0.3 * np.arange(100) + rng.random((40, 1))))
    forest = DrCIFClassifier(n_estimators=100, random_state=0)
    curves = forest.fit(
        rng.normal(size=(40, 100)) + y[:, None] * tones, y
    ).temporal_importance_curves(True)
    total = sum(curve for (view, _, _), curve in curves.items() if view == "periodogram")
    assert total.argmax() / (2 * len(total)) == pytest.approx(0.3, abs=0.02)


def test_importance_adds_each_gain_to_its_interval():
    forest = TSFClassifier(n_estimators=5, random_state=0).fit(X, Y)
    (gains, counts), coverage = np.zeros((2, 3, 64)), np.zeros(64)
    for (one,), estimator in zip(forest.intervals_, forest.estimators_, strict=True):
        for _, start, end in one.intervals:
            coverage[start:end] += 1
        for column, _, gain in zip(*estimator.tree_.splits(), strict=True):
            _, start, end = one.intervals[column // 3]
            gains[column % 3, start:end] += gain
            counts[column % 3, start:end] += 1
    corrected = gains / np.maximum(coverage, 1) * coverage.mean()
    for normalise, expected in [(False, corrected), (True, gains / np.maximum(counts, 1))]:
        names, curves = forest.temporal_importance_curves(normalise_time_points=normalise)
        assert names == ["base mean", "base slope", "base std"]
        np.testing.assert_allclose(curves, expected[[0, 2, 1]])
    with pytest.raises(ValueError, match="decision tree"):
        forest.set_params(base_estimator=RidgeClassifier()).fit(X, Y).temporal_importance_curves()


@pytest.mark.parametrize("kind", [TSFClassifier, DrCIFClassifier])
def test_noise_is_no_more_important_in_the_middle(kind):
    total = 0
    for seed in range(4):
        noise = np.random.default_rng(seed).normal(size=(40, 60))
        forest = kind(n_estimators=100, random_state=seed).fit(noise, np.arange(40) % 2)
        curves = forest.temporal_importance_curves(return_dict=True)
        total += sum(curve for (view, _, _), curve in curves.items() if view == "base")
    middle, ends = total[24:36].mean(), np.r_[total[:6], total[-6:]].mean()
    assert middle / ends == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("base", [None, DecisionTreeClassifier()])
def test_the_length_shows_among_the_importances(base):
    flat = [np.ones(length) for length in [3, 4, 5, 21, 22, 23]]
    forest = TSFClassifier(base, n_estimators=3).fit(flat, list("sssLLL"))
    # Each tree gains one bit, or a Gini impurity of a half.
    gain = 1 if base is None else 0.5
    names, curves = forest.temporal_importance_curves()
    assert names == ["length"]
    np.testing.assert_allclose(curves, np.full((1, 13), 3 * gain))
    means = forest.temporal_importance_curves(return_dict=True, normalise_time_points=True)
    np.testing.assert_allclose(means["length", None, "length"], gain)


@pytest.mark.parametrize("base", [None, DecisionTreeClassifier()])
def test_channel_names_reach_intervals_and_importances(base, tmp_path):
    cases, y = np.random.default_rng(0).normal(size=(40, 2, 30)), np.arange(40) % 2
    cases[:, 1] += 2 * y[:, None]
    frames = [pd.DataFrame(case.T, columns=["pulse", "breath"]) for case in cases]
    named, plain = (
        TSFClassifier(base, n_estimators=9, random_state=0).fit(X, y) for X in [frames, cases]
    )
    if base is None:
        named.save(tmp_path / "model")
        named = tsrust.load(tmp_path / "model")
    for (one,), (other,) in zip(named.intervals_, plain.intervals_, strict=True):
        assert one.intervals == [(["pulse", "breath"][c], *ends) for c, *ends in other.intervals]
    np.testing.assert_array_equal(twin.columns(named, 0, frames), twin.columns(plain, 0, cases))
    names, curves = named.temporal_importance_curves()
    assert names[np.argmax([curve.max() for curve in curves])] == "base breath mean"
    assert ("base", "breath", "mean") in named.temporal_importance_curves(return_dict=True)
