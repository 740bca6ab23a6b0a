"""Data frames as series: rows are time, and columns are channels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tsrust._runtime.types import Floats
from tsrust._series.arrays import as_floats
from tsrust._series.axes import TIME, role_of
from tsrust._series.names import Names, channel_names, positions_of

_CLOCKS = {"t", "time", "timestamp"}


def is_frame(data: object) -> bool:
    """Tell whether this is a data frame of any library."""
    return hasattr(type(data), "columns")


def is_panel(data: Any) -> bool:
    """Tell whether this is a frame with several levels of index, as sktime's panels have."""
    return is_frame(data) and getattr(getattr(data, "index", None), "nlevels", 1) > 1


def is_nested(data: Any) -> bool:
    """Tell whether this is a frame with a case in each row, and a whole channel in some cell."""
    if not (is_frame(data) and all(data.shape)):
        return False
    first_row = np.asarray(data[:1])
    return first_row.dtype == object and any(map(np.ndim, first_row.flat))


def read_frame(frame: Any, name: str, channels: Names) -> tuple[Floats, Names]:
    """Return one series as (n_channels, n_timepoints), and its channels' names."""
    if is_panel(frame) and len(frame.index.droplevel(-1).unique()) > 1:
        raise ValueError(f"{name} should be one series, but its index has several cases.")
    index: Any = getattr(frame, "index", None)
    if index is not None and index.dtype.kind in "mM" and not index.is_monotonic_increasing:
        raise ValueError(f"The times in the index of {name} go back. Pass {name}.sort_index().")
    values, names = _channels(frame, name, channels)
    _check_readable(values, names, name, len(values))
    return values.T, names


def read_panel(frame: Any, name: str, channels: Names) -> tuple[Any, Names]:
    """Return the cases of a frame indexed by case and time, in the order of their first rows."""
    index = frame.index
    clock = _clock_level(index)
    times = index.get_level_values(clock)
    if not (role_of(times.name) == TIME or times.name is None or times.dtype.kind in "mM"):
        raise ValueError(
            f"{name} is indexed by {list(index.names)}, so each row could be a time point or a "
            f"whole series. For time points, name the level of time 'time'. For series, pass "
            f"{name}.reset_index(drop=True)."
        )
    if index.has_duplicates:
        raise ValueError(f"{name} has more than one row for {index[index.duplicated().argmax()]}.")
    cases = index.droplevel(clock).factorize(use_na_sentinel=False)[0]
    # Text, such as "t2" and "t10", has no order but that of the rows.
    ranks = times.factorize(sort=True)[0] if times.dtype.kind in "iufmM" else np.arange(len(times))
    values, names = _channels(frame, name, channels)
    values, lengths = values[np.argsort(cases * len(cases) + ranks)], np.bincount(cases)
    if not len(values):
        return [], names
    _check_readable(values[: lengths[0]], names, name, int(lengths.max()))
    if (lengths == lengths[0]).all():
        return values.reshape(len(lengths), lengths[0], -1).transpose(0, 2, 1), names
    return [case.T for case in np.split(values, lengths.cumsum()[:-1])], names


def case_index(panel: Any) -> Any:
    """Return a pandas index with an entry for each case that `read_panel` returns."""
    return panel.index.droplevel(_clock_level(panel.index)).unique()


def _clock_level(index: Any) -> int:
    clocks = [level for level, label in enumerate(index.names) if role_of(label) == TIME]
    return clocks[-1] if clocks else len(index.names) - 1


def read_nested(frame: Any, name: str, channels: Names) -> tuple[list[Any], Names]:
    """Return the cases of a frame whose cells are whole channels."""
    table, names = _select(frame, name, channels)
    cases = [list(row) for row in table.rows()]
    # A lone column may hold whole series, and then it names no channel.
    if table.shape[1] == 1 and np.ndim(cases[0][0]) > 1:
        return [cell for (cell,) in cases], None
    return cases, names


def as_frames(cases: list[Floats], names: tuple[str, ...], like: Any) -> list[Any]:
    """Return series as frames of the library of `like`, the input. Indexes are kept if they fit."""
    import narwhals as nw

    originals: list[Any] = [None] * len(cases) if is_frame(like) else list(like)
    library = nw.get_native_namespace(_table(next(filter(is_frame, [like, *originals]))))
    if library.__name__ != "pandas":
        return [nw.from_numpy(case.T, names, backend=library).to_native() for case in cases]
    columns = library.Index(names)
    indexes = [
        original.index if is_frame(original) and len(original) == case.shape[1] else None
        for case, original in zip(cases, originals, strict=True)
    ]
    return [
        library.DataFrame(case.T, index, columns, copy=False)
        for case, index in zip(cases, indexes, strict=True)
    ]


def _table(frame: Any) -> Any:
    import narwhals as nw

    return nw.from_native(frame, eager_only=True)


def _select(frame: Any, name: str, channels: Names) -> tuple[Any, Names]:
    table = _table(frame)
    names = channel_names(table.columns, name)
    if names and channels and names != channels:
        return table[:, positions_of(channels, names, name)], channels
    return table, names


def _channels(frame: Any, name: str, channels: Names) -> tuple[Floats, Names]:
    """Return the values as (n_timepoints, n_channels)."""
    table, names = _select(frame, name, channels)
    values: NDArray[Any] = np.asarray(table.to_native())
    # Polars turns dates into numbers without a word.
    if values.dtype.kind not in "biuf" or not hasattr(frame, "index"):
        import narwhals as nw

        for column, dtype in table.schema.items():
            if not (dtype.is_numeric() or dtype in (nw.Boolean, nw.Object)):
                raise ValueError(
                    f"Each column of {name} is a channel, but {column!r} holds {dtype}, not "
                    "numbers. Drop it, or read the table with tsrust.datasets.from_table."
                )
    return as_floats(values.T, name).T, names


def _check_readable(values: Floats, names: Names, name: str, n_rows: int) -> None:
    """Refuse a series that may lie the other way, or has its clock among its channels."""
    if not names and values.shape[1] > n_rows:
        raise ValueError(
            f"{name} has {n_rows} rows and {values.shape[1]} unnamed columns, so either could be "
            f"time. If the columns are time points, pass {name}.T. If they are channels, name them."
        )
    for position, column in enumerate(names or ()):
        is_clock = column.casefold() in _CLOCKS and len(values) > 2
        if is_clock and (steps := np.diff(values[:, position])).min() >= 0 and steps.any():
            raise ValueError(
                f"Each column of {name} is a channel, but {column!r} looks like its clock. Drop "
                "it, or make it the index. If it is a channel, give it another name."
            )
