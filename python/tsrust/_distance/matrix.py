"""Matrices of a measure between series: their inputs, their output, and tiles for a cluster."""

import math
from itertools import pairwise as consecutive
from itertools import product
from typing import Any

import numpy as np

from tsrust._native import pairwise
from tsrust._runtime.memory import allocate
from tsrust._runtime.parallel import map_ranges, on_cluster
from tsrust._runtime.threads import Run, local_run
from tsrust._runtime.types import CollectionLike, Floats
from tsrust._series.collection import Collection
from tsrust._series.input import as_collection

# The name of a matrix function in the binding, which cannot be pickled, and its last arguments.
type Measure = tuple[str, tuple[Any, ...]]
type Tile = tuple[slice, slice]

# A cluster gets about this many tiles, of at most this many entries (8 MB).
_N_TILES = 1024
_MAX_TILE_ENTRIES = 1 << 20
_MAX_TILES_PER_TASK = 32
# A tile with fewer short series on a side would leave vector lanes idle.
_MIN_TILE_SIDE = 16
_LONG_SERIES = 2000


def pairwise_matrix(
    measure: Measure,
    X: CollectionLike,
    Y: CollectionLike | None,
    *,
    out: Floats | None,
    n_jobs: int | None,
    verbose: object,
) -> Floats:
    """Return `measure` between the series of `X` and those of `Y`, or of `X` again."""
    rows = as_collection(X)
    columns = None if Y is None or Y is X else as_collection(Y, "Y", channels=rows.channel_names)
    others = rows if columns is None else columns
    if others.n_channels != rows.n_channels:
        raise ValueError(
            f"X and Y must have the same number of channels, but have {rows.n_channels} and "
            f"{others.n_channels}."
        )
    shape = len(rows), len(others)
    if out is None:
        out = allocate(shape, "matrix")
    else:
        _check_out(out, shape)
        for name, series in [("X", rows), ("Y", others)]:
            if _overlap(out, series.values):
                raise ValueError(f"out shares memory with {name}, which it would overwrite.")

    if not on_cluster():
        with local_run(out.size, unit="pairs compared", n_jobs=n_jobs, verbose=verbose) as run:
            _fill(measure, rows, columns, out, run)
        return out
    tiles = _cut_into_tiles(rows, columns)
    arguments = measure, rows, columns, tiles
    options: dict[str, Any] = {"unit": "tiles filled", "n_jobs": n_jobs, "verbose": verbose}
    for start, stop, blocks in map_ranges(
        _compute_tiles, len(tiles), *arguments, longest_range=_MAX_TILES_PER_TASK, **options
    ):
        for (down, across), block in zip(tiles[start:stop], blocks, strict=True):
            out[down, across] = block
            if columns is None:
                out[across, down] = block.T
    return out


def _fill(
    measure: Measure, rows: Collection, columns: Collection | None, out: Floats, run: Run
) -> None:
    name, settings = measure
    getattr(pairwise, name)(rows, columns, out, run, *settings)


def _check_out(out: object, shape: tuple[int, int]) -> None:
    if not isinstance(out, np.ndarray) or hasattr(out, "mask"):
        raise TypeError(f"out must be a NumPy array or memory map, not {type(out).__name__}.")
    if out.shape != shape:
        raise ValueError(f"out must have shape {shape}, but has shape {out.shape}.")
    if out.dtype != np.float64:
        raise ValueError(f"out must have dtype float64, but has dtype {out.dtype}.")
    if not out.flags.writeable:
        raise ValueError("out is read-only; a memory map needs mode 'w+' or 'r+'.")
    if not (out.flags.c_contiguous and out.flags.aligned):
        raise ValueError("out must be contiguous, aligned and in C order.")


def _overlap(first: Floats, second: Floats) -> bool:
    """Tell whether two contiguous arrays share memory, or bytes of a mapped file."""
    (file, start), (other_file, other_start) = _locate(first), _locate(second)
    return file == other_file and -first.nbytes < start - other_start < second.nbytes


def _locate(array: Floats) -> tuple[object, int]:
    """Return the file that an array maps and its position there, or None and its address."""
    owner = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    if isinstance(owner, np.memmap) and owner.filename is not None:
        return str(owner.filename), owner.offset + array.ctypes.data - owner.ctypes.data
    return None, array.ctypes.data


def _cut_into_tiles(rows: Collection, columns: Collection | None) -> list[Tile]:
    """Cover the matrix with near-square tiles, or only its upper half if it is symmetric."""
    n_rows, n_columns = len(rows), len(rows if columns is None else columns)
    shortest_side = 1 if rows.offsets[-1] > _LONG_SERIES * n_rows else _MIN_TILE_SIDE
    entries = min(max(n_rows * n_columns // _N_TILES, shortest_side**2), _MAX_TILE_ENTRIES)
    side = math.isqrt(entries)
    down = _spans(n_rows, max(side, entries // n_columns))
    across = down if columns is None else _spans(n_columns, max(side, entries // n_rows))
    return [(a, b) for a, b in product(down, across) if columns is not None or a.start <= b.start]


def _spans(count: int, size: int) -> list[slice]:
    return [slice(*ends) for ends in consecutive([*range(0, count, size), count])]


def _compute_tiles(
    start: int,
    stop: int,
    run: Run,
    measure: Measure,
    rows: Collection,
    columns: Collection | None,
    tiles: list[Tile],
) -> list[Floats]:
    blocks = []
    for down, across in tiles[start:stop]:
        block = np.empty((down.stop - down.start, across.stop - across.start))
        others = (rows if columns is None else columns).slice(across.start, across.stop)
        on_diagonal = columns is None and down == across
        tile_rows = rows.slice(down.start, down.stop)
        _fill(measure, tile_rows, None if on_diagonal else others, block, Run(run.n_threads))
        blocks.append(block)
    return blocks
