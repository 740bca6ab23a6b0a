"""Forests and spectra under a limit on the address space."""

import subprocess
import sys

import pytest

PROGRAM = """
import resource
import numpy as np
import tsrust
from tsrust.preprocessing import Periodogram

long = np.random.default_rng(0).normal(size=(2, 600_000))
many = long.reshape(-1, 8)
options = {"n_estimators": 1, "n_intervals": 1, "random_state": 0, "n_jobs": 1}
calls = [
    lambda: Periodogram(n_jobs=1).transform(long),
    lambda: tsrust.DrCIFClassifier(att_subsample_size=2, **options).fit(long, [0, 1]),
    lambda: tsrust.TSFClassifier(**options).fit_predict(many, many[:, 0] > 0),
]
tsrust.DrCIFClassifier(**options).fit(many[:2], [0, 1])
_, hard_limit = resource.getrlimit(resource.RLIMIT_AS)
for call in calls:
    for megabytes in range(20, 1000, 15):
        in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (in_use + megabytes * 10**6, hard_limit))
        try:
            call()
        except (tsrust.TooLargeError, MemoryError):
            print("refused", end=" ")
        else:
            print("done")
            break
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on the address space")
def test_every_limit_gives_an_error_or_an_answer():
    result = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    outcomes = [line.split() for line in result.stdout.splitlines()]
    assert [(words[0], words[-1]) for words in outcomes] == [("refused", "done")] * 3
