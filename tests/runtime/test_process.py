"""What shows only in a process of its own: imports, the environment and memory."""

import os
import subprocess
import sys
import textwrap

import pytest

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux's memory accounting")


def run(program, **environment):
    command = [sys.executable, "-c", "import numpy as np, tsrust\n" + textwrap.dedent(program)]
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    return result.stdout + result.stderr


def test_the_functions_work_without_importing_scikit_learn():
    program = """
        import sys
        X, _ = tsrust.datasets.make_cbf(4)
        tsrust.dtw(X[0], X[1]), tsrust.dtw_path(X[0], X[1]), tsrust.dtw_matrix(X), tsrust.catch22(X)
        tsrust.gak_matrix(tsrust.to_collection(X), sigma=tsrust.gak_sigma(X))
        print({"sklearn", "scipy", "pandas", "joblib"} & sys.modules.keys())
    """
    assert run(program) == "set()\n"


def test_the_environment_caps_the_instruction_set():
    assert "instruction set: baseline" in run("tsrust.show_config()", TSRUST_SIMD="baseline")
    assert "TSRUST_SIMD must be" in run("", TSRUST_SIMD="mmx")


@on_linux
def test_requests_that_cannot_fit_are_refused_with_their_size():
    program = """
        import resource
        from tsrust.preprocessing import Resample
        many, few, y = np.arange(2e6).reshape(-1, 2), np.eye(4), [0, 1, 0, 1]
        requests = [
            lambda: tsrust.dtw_matrix(many),
            lambda: tsrust.dtw_matrix(many[:20_000]),
            lambda: tsrust.gak_matrix(many, sigma=1),
            lambda: tsrust.GAKClassifier().fit(many, y * 250_000),
            lambda: tsrust.KNNClassifier().fit(many, y * 250_000).kneighbors(many, k=100_000),
            lambda: tsrust.DrCIFClassifier(n_estimators=10**9).fit(few, y),
            lambda: tsrust.TSFRegressor(n_intervals=10**9).fit(few, y),
            lambda: tsrust.CIFRegressor(n_estimators=10**9).fit(few, y),
            lambda: tsrust.dtw_matrix(np.broadcast_to(0.0, (2, 10**10))),
            lambda: Resample(10**10).fit_transform(few),
            lambda: tsrust.datasets.make_cbf(10**10),
            lambda: tsrust.datasets.make_gestures(10**10),
        ]
        resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9))
        for request in requests:
            try:
                print(request())
            except tsrust.TooLargeError as error:
                print(error)
    """
    lines = run(program, OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="2").splitlines()
    assert len(lines) == 12, "\n".join(lines)
    assert all("B, which does not fit in memory" in line for line in lines), lines
    assert "1,000,000 x 1,000,000" in lines[0]
    assert "8.0 TB" in lines[0]


@on_linux
@pytest.mark.parametrize(
    "call",
    [
        "gak(*np.zeros((2, 60_000_000)), sigma=1, triangular=2)",
        "dtw_path(*np.zeros((2, 50_000_000)), radius=1)",
        "gak_sigma(np.zeros((40_000_000, 1)))",
        "KNNRegressor().fit(np.zeros((20_000_000, 1)), np.zeros(20_000_000))",
        "KNNRegressor().fit(np.eye(9), range(9)).predict_one(np.zeros(50_000_000))",
    ],
)
def test_working_memory_that_cannot_fit_is_refused_too(call):
    program = f"""
        import resource
        # Free-threaded Python starts with a gigabyte more of address space.
        taken = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (taken + 19 * 10**8,) * 2)
        tsrust.{call}
    """
    assert "TooLargeError" in run(program, OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="2")


@on_linux
def test_memory_stays_flat_over_many_calls_and_changing_lengths():
    program = """
        x = np.random.default_rng(0).standard_normal(4000)
        X, y = [x[i : i + 9 + i] for i in range(6)], [0, 1] * 3
        forest = tsrust.DrCIFClassifier(n_estimators=2)
        models = [tsrust.KNNClassifier(), tsrust.GAKClassifier(), forest]
        models = [model.fit(X, y) for model in models]

        def megabytes_after(lengths):
            for length in lengths:
                tsrust.catch22(x[:length])
                for model in models:
                    model.predict_one(x[: length // 8])
                for _ in range(50):
                    tsrust.dtw(x[:8], x[:9])
            return int(open("/proc/self/statm").read().split()[1]) * 4096 / 1e6

        warm = megabytes_after(range(2010, 10, -20))
        print(megabytes_after(range(10, 2010)) - warm)
    """
    assert float(run(program)) < 4
