from . import average, catch22, data, find, forest, neighbors, pairwise, rocket, runtime, svm

__all__ = [
    "average",
    "catch22",
    "data",
    "find",
    "forest",
    "neighbors",
    "pairwise",
    "rocket",
    "runtime",
    "svm",
]
