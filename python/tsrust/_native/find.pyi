from tsrust._distance.warping import Band
from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection

type _Matches = tuple[Indices, Indices, Floats]

def candidates(
    query: Collection,
    series: Collection,
    share: tuple[int, int],
    settings: tuple[int, float, Band | None, bool],
    run: Run,
) -> _Matches: ...
def choose(starts: Indices, ends: Indices, distances: Floats, k: int) -> _Matches: ...
