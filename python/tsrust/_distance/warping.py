"""How two series are compared: the metric, its parameters and the band."""

import sys
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from tsrust._runtime.parameters import check_bool, check_int, check_real

type MetricName = Literal["dtw", "adtw", "wdtw", "msm", "twe", "erp", "lcss"]
# A name, and the values of its parameters in the order of METRICS.
type Metric = tuple[str, tuple[float, ...]]
# A fraction of the longer series, and a radius in time points that replaces it.
type Band = tuple[float, int | None]
# The last is whether each channel is aligned alone.
type Warping = tuple[Metric, Band, bool]

DTW: Metric = ("dtw", ())
# The parameters of each metric, with their defaults.
METRICS: dict[str, dict[str, Any]] = {
    "dtw": {},
    "adtw": {"warp_penalty": 1.0},
    "wdtw": {"g": 0.05},
    "msm": {"c": 1.0},
    "twe": {"nu": 0.001, "lmbda": 1.0},
    "erp": {"g": 0.0, "g_arr": None},
    "lcss": {"epsilon": 1.0},
}


def check_warping(
    metric: object, params: object, window: object, radius: object, independent: object
) -> Warping:
    """Return all the settings as the binding takes them. `params` is a dict or None."""
    band = check_band(window, radius)
    return check_metric(metric, params), band, check_bool("independent", independent)


def check_metric(metric: object, params: object) -> Metric:
    """Return the metric as the binding takes it. `params` is a dict or None."""
    if not isinstance(metric, str) or (defaults := METRICS.get(metric)) is None:
        raise ValueError(f"metric must be one of {', '.join(map(repr, METRICS))}, not {metric!r}.")
    params = {} if params is None else params
    if type(params) is not dict and not isinstance(params, Mapping):
        raise ValueError(f"metric_params must be a dict or None, not {params!r}.")
    for name in params:
        if name in ("window", "radius", "independent"):
            raise ValueError(f"Pass {name} as an argument of its own, not in metric_params.")
        if name not in defaults:
            raise ValueError(
                f"The metric {metric!r} has no parameter {name!r}; it takes "
                f"{' and '.join(defaults) or 'none'}."
            )
    if metric == "erp":
        return metric, _gap_values(params.get("g", 0.0), params.get("g_arr"))
    values = [check_real(name, params.get(name, value), 0) for name, value in defaults.items()]
    return metric, tuple(values)


def _gap_values(g: object, g_arr: Any) -> tuple[float, ...]:
    """Return ERP's gap value: one for all channels, or one for each."""
    if g_arr is None:
        return (check_real("g", g, -sys.float_info.max),)
    if g != 0:
        raise ValueError(f"Set g or g_arr, not both: g={g!r}, g_arr={g_arr!r}.")
    if np.ndim(g_arr) != 1 or not len(g_arr):
        raise ValueError(f"g_arr must be a list with a number for each channel, not {g_arr!r}.")
    return tuple(check_real("Each of g_arr", value, -sys.float_info.max) for value in g_arr)


def check_band(window: object, radius: object) -> Band:
    """Return the band as the binding takes it."""
    if not (type(window) is float and 0.0 <= window <= 1.0):
        if isinstance(window, np.floating):
            # As a float64, float32's 0.29 is too far under 0.29 to give 29 points of 100.
            window = float(str(window))
        try:
            window = check_real("window", window, 0, 1)
        except ValueError as error:
            raise ValueError(
                f"{error} It is a fraction of the longer series; radius takes time points."
            ) from None
    if radius is None:
        return window, None
    if window != 1.0:
        raise ValueError(f"Set window or radius, not both: window={window!r}, radius={radius!r}.")
    return window, check_int("radius", radius, 0)
