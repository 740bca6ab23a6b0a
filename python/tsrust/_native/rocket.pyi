from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection

type _Singles = NDArray[np.float32]
type _Kernels = list[tuple[list[Indices], _Singles]]

class Transform:
    def __init__(self, method: str, units: list[list[float]], kernels: _Kernels) -> None: ...
    @property
    def n_features(self) -> int: ...

def fit(
    method: str, sizes: tuple[int, int], series: Collection, seed: int, run: Run
) -> tuple[list[list[float]], _Kernels]: ...
def write_features(
    transforms: Sequence[Transform], series: Collection, table: _Singles, run: Run
) -> None: ...
def fit_and_standardize(
    transforms: Sequence[Transform], table: _Singles, run: Run
) -> tuple[_Singles, _Singles]: ...
def standardize(
    transforms: Sequence[Transform], centers: _Singles, gains: _Singles, table: _Singles, run: Run
) -> None: ...
def write_scores(
    transforms: Sequence[Transform],
    centers: _Singles,
    gains: _Singles,
    coefficients: _Singles,
    series: Collection,
    scores: Floats,
    run: Run,
) -> None: ...
