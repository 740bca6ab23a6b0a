"""Pictures of series and of fitted models. This needs matplotlib, the ``plot`` extra.

Each function draws on `ax`, or on a new figure, and returns those axes: the first, if several.
"""

from tsrust._runtime.extras import needs_extra

with needs_extra("plot"):
    from tsrust.plot._clusters import clusters
    from tsrust.plot._distances import alignment, neighbors
    from tsrust.plot._importance import importance, temporal_importance
    from tsrust.plot._matches import matches
    from tsrust.plot._segments import segments
    from tsrust.plot._series import series

__all__ = [
    "alignment",
    "clusters",
    "importance",
    "matches",
    "neighbors",
    "segments",
    "series",
    "temporal_importance",
]
