"""A real cluster of two worker processes, on the loopback interface."""

import os
import signal
from functools import partial

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import tsrust
from catalog import BATCH_FUNCTIONS, PREDICTORS, labelled_series, name_of, output_of
from tsrust._runtime.parallel import map_ranges

distributed = pytest.importorskip("distributed")
X, Y = labelled_series(70, lengths=(20, 40))


@pytest.fixture(scope="module")
def client():
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **addresses) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def on_cluster(client, call):
    before = tasks_run(client)
    with joblib.parallel_config(backend="dask"):
        result = call()
    assert tasks_run(client) > before + 2
    return result


@pytest.mark.parametrize("name", BATCH_FUNCTIONS)
def test_functions_give_the_local_result(client, name):
    function = BATCH_FUNCTIONS[name]
    assert_array_equal(on_cluster(client, lambda: function(X)), function(X))


@pytest.mark.parametrize("estimator", PREDICTORS, ids=name_of)
def test_estimators_give_the_local_result(client, estimator):
    def fit_and_predict():
        return output_of(clone(estimator).fit(X[:40], Y[:40]), X)

    assert_array_equal(on_cluster(client, fit_and_predict), fit_and_predict())


@pytest.mark.parametrize("standardize", [False, True])
def test_find_gives_the_local_result(client, standardize):
    x = np.random.default_rng(0).normal(size=60_000)
    search = partial(tsrust.find, x[:20] + 0.5, x, k=5, standardize=standardize)
    assert_array_equal(on_cluster(client, search), search())


def test_k_means_gives_the_local_result(client):
    fit = partial(tsrust.KMeans(2, init=X[:2], max_iter=1).fit_predict, X)
    assert_array_equal(on_cluster(client, fit), fit())


def test_a_search_on_the_cluster_runs_each_fit_in_its_worker(client):
    def scores():
        return cross_val_score(tsrust.TSFRegressor(n_estimators=4, random_state=0), X, Y, n_jobs=-1)

    with joblib.parallel_config(backend="sequential"):
        expected = scores()
    assert_array_equal(on_cluster(client, scores), expected)


def test_a_worker_unpickles_the_arguments_once(client):
    def count_calls(start, stop, run, calls):
        calls.append(start)
        return len(calls)

    def counts():
        ranges = map_ranges(count_calls, 8, [], unit="calls", n_jobs=None, verbose=False)
        return [count for _, _, count in ranges]

    assert on_cluster(client, counts).count(1) <= 2


def test_a_job_survives_a_worker_that_is_killed(client, tmp_path):
    class DieOnce(distributed.WorkerPlugin):
        """Kills the first worker to start a second range, when it holds data and a result."""

        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing" and "_run_range" in str(key)
            if self.started == 2 and not marker.exists():
                marker.touch()
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    def fit():
        return tsrust.DrCIFClassifier(n_estimators=40, random_state=0).fit(X, Y)

    marker = tmp_path / "killed"
    client.register_plugin(DieOnce())
    with joblib.parallel_config(backend="dask"):
        model = fit()
    assert marker.exists()
    assert_array_equal(model.predict_proba(X), fit().predict_proba(X))
