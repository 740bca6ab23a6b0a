from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats, Indices

type _Targets = Indices | tuple[Floats, float]

def solve(
    gram: Floats, weights: Floats, targets: _Targets, cost: float, run: Run
) -> tuple[Floats, Floats, bool]: ...
def cross_validate(
    gram: Floats,
    weights: Floats,
    targets: _Targets,
    costs: list[float],
    folds: Indices,
    n_folds: int,
    run: Run,
) -> Floats: ...
def score(
    kernel: Floats, class_sizes: Indices, coefficients: Floats, intercepts: Floats, out: Floats
) -> None: ...
