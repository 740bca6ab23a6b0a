import multiprocessing
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

import tsrust
from catalog import BATCH_FUNCTIONS, ESTIMATORS, PREDICTORS, labelled_series, name_of, output_of
from tsrust._runtime.threads import count_threads

X, Y = labelled_series(150, lengths=(30, 60))
THREADED = [estimator for estimator in ESTIMATORS if "n_jobs" in estimator.get_params()]


@pytest.mark.parametrize("name", BATCH_FUNCTIONS)
def test_functions_do_not_depend_on_the_thread_count(name):
    assert_array_equal(BATCH_FUNCTIONS[name](X, n_jobs=4), BATCH_FUNCTIONS[name](X, n_jobs=1))


@pytest.mark.parametrize("estimator", THREADED, ids=name_of)
def test_estimators_do_not_depend_on_the_thread_count(estimator):
    one, four = (clone(estimator).set_params(n_jobs=n_jobs).fit(X, Y) for n_jobs in (1, 4))
    assert_array_equal(output_of(four, X), output_of(one, X))


@pytest.mark.parametrize("estimator", PREDICTORS, ids=name_of)
def test_many_threads_share_one_model_whatever_their_batches(estimator):
    model = clone(estimator).fit(X[:60], Y[:60])
    batches = [X[start : start + size] for start, size in [(0, 1), (1, 7), (8, 42), (50, 100)]]
    with ThreadPoolExecutor(8) as pool:
        outputs = list(pool.map(output_of, [model] * 12, batches * 3))
    assert_array_equal(np.concatenate(outputs), np.tile(output_of(model, X), 3))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_a_child_process_predicts_after_the_parent_used_its_threads(method):
    if method == "fork" and sys.platform == "darwin":
        pytest.skip("macOS does not support fork without exec")
    models = [clone(model).set_params(n_jobs=3).fit(X, Y) for model in PREDICTORS]
    expected = [model.predict(X) for model in models]
    with multiprocessing.get_context(method).Pool(1) as pool:
        pending = [pool.apply_async(model.predict, [X]) for model in models]
        assert_array_equal([result.get(timeout=120) for result in pending], expected)


def test_n_jobs_counts_as_in_scikit_learn(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    assert [count_threads(n) for n in (None, -1, -cores, -999, 3)] == [cores, cores, 1, 1, 3]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert [count_threads(n) for n in (None, -1, 3)] == [1, 1, 3]
    for n_jobs in [0, 1.5, "2"]:
        with pytest.raises(ValueError, match="n_jobs"):
            tsrust.dtw_matrix(X, n_jobs=n_jobs)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblibs_workers_do_not_oversubscribe_the_cores(backend, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    tasks = [joblib.delayed(count_threads)(None)] * 2
    assert joblib.Parallel(n_jobs=-1, backend=backend)(tasks) == [1, 1]


@pytest.mark.parametrize("estimator", PREDICTORS, ids=name_of)
def test_verbose_estimators_show_a_bar_that_ends_full(estimator, capsys):
    clone(estimator).set_params(verbose=True, n_jobs=2).fit(X[:30], Y[:30]).predict(X)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("name", BATCH_FUNCTIONS)
def test_functions_are_silent_unless_verbose(name, capsys):
    BATCH_FUNCTIONS[name](X)
    assert capsys.readouterr().err == ""
    BATCH_FUNCTIONS[name](X, verbose=True)
    assert "100%" in capsys.readouterr().err


def test_the_default_follows_joblibs_limits(monkeypatch):
    with joblib.parallel_config(n_jobs=3):
        assert [count_threads(n) for n in (None, 2)] == [3, 2]
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert count_threads(None) == 1


def test_map_series_stays_in_this_process_under_any_backend():
    step = tsrust.preprocessing.MapSeries(lambda x: [os.getpid()], n_jobs=2)
    with joblib.parallel_config(backend="loky"):
        assert_array_equal(step.transform(np.ones((4, 3))), os.getpid())


@pytest.mark.parametrize("estimator", PREDICTORS, ids=name_of)
def test_a_prediction_is_not_disturbed_by_a_refit(estimator):
    class RefitsWhenRead(list):
        """Stands for another thread, whose fit ends while the prediction reads its input."""

        def __iter__(self):
            model.fit(X[30:50], Y[31:51] + 5)
            return super().__iter__()

    model = clone(estimator).fit(X[:30], Y[:30])
    before = model.predict(X[:9])
    assert_array_equal(model.predict(RefitsWhenRead(X[:9])), before)
    assert model.predict(X[:9]).min() > 3


@pytest.mark.parametrize("estimator", PREDICTORS, ids=name_of)
def test_a_model_predicts_as_before_while_it_is_being_refitted(estimator):
    class PredictsWhenRead(list):
        def __iter__(self):
            seen.append(model.predict(X[:9]))
            return super().__iter__()

    model, seen = clone(estimator).fit(X[:30], Y[:30]), []
    before = model.predict(X[:9])
    model.fit(PredictsWhenRead(X[30:50]), Y[31:51] + 5)
    assert_array_equal(seen[0], before)
