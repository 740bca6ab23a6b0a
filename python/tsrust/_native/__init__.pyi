from . import catch22, data, forest, neighbors, pairwise, rocket, runtime, svm

__all__ = ["catch22", "data", "forest", "neighbors", "pairwise", "rocket", "runtime", "svm"]
