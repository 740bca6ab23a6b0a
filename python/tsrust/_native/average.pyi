from tsrust._distance.warping import Warping
from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection

def averages(
    groups: tuple[Collection, Floats, Indices],
    starts: Collection,
    warping: Warping,
    max_rounds: int,
    run: Run,
) -> tuple[Floats, Indices, int]: ...
