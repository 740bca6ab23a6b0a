from . import catch22, data, forest, neighbors, pairwise, rocket, runtime

__all__ = ["catch22", "data", "forest", "neighbors", "pairwise", "rocket", "runtime"]
