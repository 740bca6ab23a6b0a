"""The elastic distances beside other libraries, where those follow the papers."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from reference.elastic import ROOTED
from tsrust import distance

SETTINGS = [
    ("adtw", {"warp_penalty": 0.3}),
    ("wdtw", {"g": 0.2}),
    ("msm", {"c": 0.4}),
    ("twe", {"nu": 0.05, "lmbda": 0.5}),
    ("erp", {"g": 0.3}),
    ("lcss", {"epsilon": 0.9}),
]
AEON = """
import json, sys, numpy as np
from aeon.distances import distance
cases = json.load(sys.stdin)
print([float(distance(np.array(x), np.array(y), name, **params)) for x, y, name, params in cases])
"""


def pairs(n_channels):
    rng = np.random.default_rng(n_channels)
    lengths = [(1, 1), (1, 6), (12, 12), (9, 20), (23, 14)]
    return [[rng.normal(size=(n_channels, length)) for length in two] for two in lengths]


def test_the_distances_are_aeons():
    pytest.importorskip("aeon")
    cases = [
        (x.tolist(), y.tolist(), metric, params)
        for metric, given in SETTINGS
        for params in ({}, given)
        for x, y in pairs(1) + pairs(3)
    ]
    # Interpreted, aeon takes a second for these. Compiling it takes a minute.
    aeon = subprocess.run(
        [sys.executable, "-c", AEON],
        input=json.dumps(cases),
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    for (x, y, metric, params), expected in zip(cases, json.loads(aeon.stdout), strict=True):
        value = distance(np.array(x), np.array(y), metric=metric, **params)
        assert_allclose(value ** (2 if metric in ROOTED else 1), expected, rtol=1e-12, atol=1e-15)


@pytest.mark.parametrize("radius", [0, 1, 4])
def test_adtw_in_a_band_is_dtaidistances(radius):
    peer = pytest.importorskip("dtaidistance.dtw")
    for (x,), (y,) in pairs(1):
        expected = peer.distance(x, y, penalty=0.5, window=radius + 1)
        assert_allclose(distance(x, y, metric="adtw", warp_penalty=0.25, radius=radius), expected)
