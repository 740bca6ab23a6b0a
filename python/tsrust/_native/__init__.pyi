from . import catch22, data, forest, neighbors, pairwise, runtime

__all__ = ["catch22", "data", "forest", "neighbors", "pairwise", "runtime"]
