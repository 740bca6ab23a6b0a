"""The two ways of giving DTW's band."""

import numpy as np

from tsrust._runtime.parameters import check_int, check_real

# A fraction of the longer series, and a radius in time points that replaces it.
type Band = tuple[float, int | None]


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
