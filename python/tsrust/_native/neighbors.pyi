from typing import final

from tsrust._band import Band
from tsrust._collection import Collection
from tsrust._parallel import Run
from tsrust._typing import Floats, Indices

@final
class Index:
    def __new__(cls, training: Collection, run: Run) -> Index: ...
    def search(
        self,
        training: Collection,
        queries: Collection,
        request: tuple[int, Band, bool, bool],
        run: Run,
    ) -> tuple[Floats, Indices]: ...
    def leave_one_out(
        self,
        training: Collection,
        cases: tuple[int, int],
        settings: tuple[int, bool, int],
        labels: Indices | None,
        run: Run,
    ) -> tuple[tuple[Floats, Indices], Indices]: ...
