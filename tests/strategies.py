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
