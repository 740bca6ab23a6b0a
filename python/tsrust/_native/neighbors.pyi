from typing import final

from tsrust._distance.warping import Warping
from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection

@final
class Index:
    def __new__(cls, training: Collection, run: Run) -> Index: ...
    def search(
        self,
        training: Collection,
        queries: Collection,
        request: tuple[int, Warping, bool],
        run: Run,
    ) -> tuple[Floats, Indices]: ...
    def leave_one_out(
        self,
        training: Collection,
        cases: tuple[int, int],
        settings: tuple[int, Warping, int],
        labels: Indices | None,
        run: Run,
    ) -> tuple[tuple[Floats, Indices], Indices]: ...
