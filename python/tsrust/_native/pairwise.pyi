from tsrust._distance.band import Band
from tsrust._gak.kernel import Kernel
from tsrust._runtime.threads import Run
from tsrust._runtime.types import Floats, Indices
from tsrust._series.collection import Collection

def dtw(x: Floats, y: Floats, band: Band, independent: bool) -> float: ...
def dtw_path(x: Floats, y: Floats, band: Band) -> tuple[Indices, float]: ...
def dtw_matrix(
    rows: Collection,
    columns: Collection | None,
    out: Floats,
    run: Run,
    band: Band,
    independent: bool,
) -> None: ...
def gak(x: Floats, y: Floats, kernel: Kernel) -> float: ...
def gak_matrix(
    rows: Collection,
    columns: Collection | None,
    out: Floats,
    run: Run,
    kernel: Kernel,
    known: Floats | None = None,
) -> None: ...
def gak_self_kernels(series: Collection, run: Run, kernel: Kernel) -> Floats: ...
def gak_sigma(series: Collection) -> float: ...
def content_ranks(series: Collection) -> Indices: ...
