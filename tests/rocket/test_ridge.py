import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import RidgeCV
from threadpoolctl import threadpool_info, threadpool_limits

import tsrust
from catalog import labelled_series
from reference import rocket as slow
from tsrust._rocket.ridge import PENALTIES, Ridge


def problem(n_cases, n_features, seed, noise=1.0):
    rng = np.random.default_rng(seed)
    features = rng.standard_normal((n_cases, n_features)) + 0.5
    targets = features[:, :3] @ rng.standard_normal((3, 2)) + rng.normal(3, noise, (n_cases, 2))
    return features, targets, rng.uniform(0.1, 3, n_cases)


@given(st.integers(2, 15), st.integers(3, 30), st.integers(0, 99), st.sampled_from([1e-3, 1, 1e3]))
def test_left_out_predictions_are_those_of_refits(n_cases, n_features, seed, penalty):
    features, targets, weights = problem(n_cases, n_features, seed)
    solution = Ridge(features @ features.T, targets, weights).solve(penalty)
    for case, kept in enumerate(~np.eye(n_cases, dtype=bool)):
        slopes, intercepts = slow.ridge(features[kept], targets[kept], weights[kept], penalty)
        assert_allclose(solution.left_out[case], features[case] @ slopes + intercepts, atol=1e-6)


@pytest.mark.parametrize(("n_features", "noise"), [(10, 0.3), (10, 3.0), (40, 1.0), (90, 9.0)])
def test_the_search_finds_scikit_learns_model(n_features, noise):
    features, targets, weights = problem(60, n_features, 0, noise)
    gram = features @ features.T
    penalties = PENALTIES * np.mean(weights * gram.diagonal())
    ours = Ridge(gram, targets, weights).search(weights)
    best = RidgeCV(penalties).fit(features, targets, weights)
    same = RidgeCV([ours.penalty]).fit(features, targets, weights)
    assert same.best_score_ == pytest.approx(best.best_score_, rel=1e-3)
    assert_allclose(ours.duals.T @ features, same.coef_, atol=1e-8)
    assert_allclose(ours.intercepts, same.intercept_, atol=1e-8)


def test_the_regressor_is_a_ridge_on_the_standardised_features(instruction_set):
    X, y = labelled_series(40)
    y = y + X[:, 0, 0]
    transformers = [tsrust.MultiRocket(168, random_state=3), tsrust.Hydra(3, 6, random_state=4)]
    multi, counts = (step.fit(X[:30]).transform(X).astype(float) for step in transformers)
    blocks = []
    for block, say in [(multi, 1), (np.sqrt(counts.clip(0)), 0.5)]:
        block = block[:, block[:30].std(axis=0) > 1e-5 * abs(block[:30].mean(axis=0))]
        scaled = (block - block[:30].mean(axis=0)) / block[:30].std(axis=0)
        blocks.append(scaled.clip(-3, 3) * np.sqrt(say / block.shape[1]))
    features = np.hstack(blocks)

    model = tsrust.RocketRegressor(transformers, random_state=3)
    left_out = model.fit_predict(X[:30], y[:30])
    penalties = PENALTIES * np.square(features[:30]).sum() / 30
    peer = RidgeCV(penalties, scoring="neg_mean_squared_error", store_cv_results=True)
    tried = peer.fit(features[:30], y[:30]).cv_results_
    chosen = abs(tried - left_out[:, None]).max(axis=0).argmin()
    assert_allclose(left_out, tried[:, chosen], atol=1e-5)
    expected = RidgeCV([penalties[chosen]]).fit(features[:30], y[:30]).predict(features)
    assert_allclose(model.predict(X), expected, atol=1e-5)


def test_the_threads_of_blas_change_nothing_and_are_given_back():
    X, y = labelled_series(200)
    outputs = []
    for limit in (1, 2):
        with threadpool_limits(limit, "blas"):
            before = threadpool_info()
            outputs.append(tsrust.RocketRegressor("hydra", random_state=0).fit_predict(X, y))
            assert threadpool_info() == before
    assert (outputs[0] == outputs[1]).all()
