"""Pictures of series and of fitted models. This needs matplotlib, the ``plot`` extra.

Each function draws on `ax`, or on a new figure, and returns those axes.
"""

from tsrust._runtime.extras import needs_extra

with needs_extra("plot"):
    from tsrust.plot._distances import alignment, neighbors
    from tsrust.plot._importance import temporal_importance
    from tsrust.plot._series import series

__all__ = ["alignment", "neighbors", "series", "temporal_importance"]
