"""Hypothesis strategies for series. Values come from a drawn seed, which keeps examples cheap."""

import numpy as np
from hypothesis import strategies as st

NOISY = ("noise", "walk", "sine")
WITH_TIES = (*NOISY, "integers", "flat")


def make_series(rng, kind, n_channels, n_timepoints):
    noise = rng.standard_normal((n_channels, n_timepoints))
    match kind:
        case "noise":
            return noise
        case "walk":
            return noise.cumsum(axis=1)
        case "sine":
            return np.sin(np.arange(n_timepoints) * rng.uniform(0.1, 1)) + 0.2 * noise
        case "integers":
            return rng.integers(0, 3, noise.shape).astype(float)
        case "flat":
            return np.full(noise.shape, float(rng.integers(0, 2)))


@st.composite
def collections(draw, cases=(1, 40), channels=(1, 3), lengths=(1, 40), kinds=WITH_TIES, equal=None):
    """A list of (n_channels, n_timepoints) arrays. Ranges include both ends."""
    n_cases, n_channels = draw(st.integers(*cases)), draw(st.integers(*channels))
    longest, kind = draw(st.integers(*lengths)), draw(st.sampled_from(kinds))
    shortest = longest if (draw(st.booleans()) if equal is None else equal) else lengths[0]
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    return [
        make_series(rng, kind, n_channels, length)
        for length in rng.integers(shortest, longest + 1, n_cases)
    ]


bands = st.one_of(
    st.just({}),
    st.fixed_dictionaries({"radius": st.integers(0, 4) | st.integers(0, 50)}),
    st.fixed_dictionaries({"window": st.floats(0, 1)}),
)

_PARAMETERS = {
    "dtw": {},
    "adtw": {"warp_penalty": [0, 0.1, 1, 30]},
    "wdtw": {"g": [0, 0.05, 1]},
    "msm": {"c": [0, 0.1, 1, 5]},
    "twe": {"nu": [0, 0.001, 0.5], "lmbda": [0, 0.25, 1]},
    "erp": {"g": [0, -1, 0.3]},
    "lcss": {"epsilon": [0, 0.3, 1, 2]},
}
METRICS = list(_PARAMETERS)


def metric_params(metric):
    """Some of the metric's parameters."""
    choices = {name: st.sampled_from(values) for name, values in _PARAMETERS[metric].items()}
    return st.fixed_dictionaries({}, optional=choices)
