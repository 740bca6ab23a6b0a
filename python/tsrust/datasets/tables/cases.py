"""Long tables in which each recording is one case, with one label."""

from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from tsrust._runtime.extras import needs_extra
from tsrust._runtime.memory import allocate
from tsrust._runtime.types import Floats, Indices, Labels
from tsrust._series.collection import Collection, offsets_of

if TYPE_CHECKING:
    from tsrust.datasets.tables.columns import Tables
    from tsrust.datasets.tables.rows import Rows


class _Fields(NamedTuple):
    X: Floats | list[Floats]
    y: Labels | None
    ids: Labels
    channels: list[Any]


class Recordings(_Fields):
    """The series in a table, and what they are called. `step` is not among the tuple's items."""

    step: Any = None


def from_table(
    table: Any,
    *,
    id: Hashable | Sequence[Hashable] | None = None,
    time: Hashable | None,
    label: Hashable | None = None,
    kind: Hashable | None = None,
    channels: Sequence[Hashable] | None = None,
    sampling: Literal["even", "grid", "order"] = "even",
    step: Any = None,
    max_gap: Any = None,
    time_format: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: bool | None = None,
    encoding: str = "utf-8-sig",
    verbose: bool = False,
) -> Recordings:
    """Gather the rows of a long table into one series for each id, sorted by time.

    For long recordings whose label changes with time, use `read_logs`. This needs pandas, and
    pyarrow for Parquet: the ``tables`` extra.

    Parameters
    ----------
    table : frame, path, pattern, or a list of these
        One row for each time point, in any order: a pandas or Polars frame, a CSV or Parquet file,
        a folder, or a pattern such as ``"logs/*.csv"``. A folder gives its ``.csv``, ``.tsv`` and
        Parquet files, subfolders included, or failing those its ``.txt``, ``.dat`` and ``.log``.
    id : column or list of columns, optional
        What tells the recordings apart. By default each file or frame is one. A column is given by
        its name, in any letter case, or by its position. A frame's unnamed index is ``"index"``.
    time : column or None
        The numbers, dates, times of day or durations. None takes the rows in the order given.
    label : column, optional
        Each recording's label or target. One row of a recording is enough.
    kind : column, optional
        Says which channel a row holds. With several columns of values, each kind has a channel
        for each of them, named like ``"gyro_x"``.
    channels : list of columns, optional
        The measurements. By default, all other columns of numbers or booleans, except those that
        never change within a recording and those that are a second clock or a counter.
    sampling : {"even", "grid", "order"}, default="even"
        ``"even"`` refuses the table unless all time steps agree to within 1%, or differ only
        because the times were rounded. ``"grid"`` interpolates each recording linearly at regular
        times, across missing rows and empty cells. It averages rows that share a time or, where
        the clock is too coarse for the sensor, spreads them over its tick. ``"order"`` uses time
        only to sort.
    step : float, timedelta or str, optional
        The spacing of the grid: a number for numeric times, and otherwise a duration such as
        ``"20ms"``. By default it is the table's usual step. A longer one does not filter.
    max_gap : float, timedelta or str, optional
        The longest gap that the grid fills, given as `step` is; by default ten usual steps. A
        longer gap between rows is an error, and one in a single channel stays NaN.
    time_format : str, optional
        How dates are written, such as ``"%d/%m/%Y %H:%M"``. It is needed only if day and month
        cannot be told apart, or the spelling is unusual.
    decimal : {".", ","}, optional
        The decimal mark. It is needed only if every number looks like ``1,234``.
    header : bool, optional
        Whether a CSV file has a row of column names. It is needed only if they are numbers.
    encoding : str, default="utf-8-sig"
        The encoding of a CSV file. The default is UTF-8, with or without a byte-order mark.
    verbose : bool, default=False
        Whether to show a progress bar of the files.

    Returns
    -------
    X : ndarray of shape (n_cases, n_channels, n_timepoints), or list of 2-D ndarrays
        A list if the lengths differ. Empty cells are NaN, unless ``sampling="grid"``.
    y : ndarray of shape (n_cases,) or None
        The labels. Those of a CSV file are strings, spelled as in the file.
    ids : ndarray of shape (n_cases,)
        The ids, sorted; tuples if `id` has several columns. Those of a CSV file are strings too,
        in numeric order if all are numbers. With no `id`, the files' names without their suffix.
    channels : list
        The names of the channels. The four results form a named tuple, which also has the
        attribute ``step``: the time between two points of `X`, as the parameter takes it, or None
        if it is not known.

    Raises
    ------
    ValueError
        For a repeated time, conflicting labels or uneven sampling, naming the id; and for a cell
        that cannot be read, naming its line and column.

    Examples
    --------
    >>> import pandas as pd
    >>> from tsrust.datasets import from_table
    >>> table = pd.DataFrame(
    ...     {"run": [7, 7, 7, 8], "t": [3, 0, 1, 0], "act": list("aaab"), "x": [6, 0, 2, 5]}
    ... )
    >>> X, y, ids, channels = from_table(table, id="run", time="t", label="act", sampling="order")
    >>> X, y.tolist(), ids.tolist(), channels
    ([array([[0., 2., 6.]]), array([[5.]])], ['a', 'b'], [7, 8], ['x'])
    >>> result = from_table(table, id="run", time="t", sampling="grid")
    >>> result.X[0], result.step
    (array([[0., 2., 4., 6.]]), 1.0)
    """
    if not (isinstance(sampling, str) and sampling in ("even", "grid", "order")):
        raise ValueError(f'sampling must be "even", "grid" or "order", not {sampling!r}.')
    has_spans = step is not None or max_gap is not None
    if has_spans and sampling != "grid":
        raise ValueError('step and max_gap describe a grid; pass sampling="grid" with them.')
    if time is None and sampling == "grid":
        raise ValueError('sampling="grid" needs a time column.')
    with needs_extra("tables"):
        import pandas as pd
    from tsrust.datasets.tables.rows import gather_rows
    from tsrust.datasets.tables.sampling import even_step, refuse_mixed_rows
    from tsrust.datasets.tables.sources import Request, open_tables

    request = Request(id, time, label, kind, channels, time_format, decimal, header, encoding)
    tables = open_tables(table, request, verbose)
    cases, ids = tables.groups(request.id, "id")
    rows = gather_rows(tables, request, cases, ids, exact=has_spans, restarts=False)
    y = None if label is None else _case_labels(tables, label, cases, ids)
    if sampling == "grid":
        pieces, step = _on_grid(rows, step, max_gap)
    else:
        step = even_step(rows) if sampling == "even" and time is not None else None
        if sampling == "order":
            refuse_mixed_rows(rows)
        pieces = [rows.values[:, start:stop] for start, stop in pairwise(rows.offsets.tolist())]
    offsets = offsets_of([piece.shape[1] for piece in pieces])
    values = allocate((len(rows.channels) * int(offsets[-1]),), "table")
    series = Collection(values, offsets, len(rows.channels), "3d")
    for out, piece in zip(series, pieces, strict=True):
        out[:] = piece
    result = Recordings(series.unpack(), y, ids, rows.channels)
    result.step = pd.Timedelta(round(step * 1e9)) if step and rows.has_unit else step
    return result


def _case_labels(tables: Tables, name: Hashable, cases: Indices, ids: Labels) -> Labels:
    """Return the one label that each case has."""
    from tsrust.datasets.tables.rows import shown

    codes, labels = tables.words(name)
    chosen = np.full(len(ids), -1)
    np.maximum.at(chosen, cases, codes)
    if (differs := (codes != chosen[cases]) & (codes >= 0)).any():
        row = int(differs.argmax())
        one, other = labels[[codes[row], chosen[cases[row]]]].tolist()
        fault = (
            f"id {shown(ids, cases[row])} has conflicting labels, {one!r} and {other!r}. If the "
            "label changes with time, use read_logs"
        )
        raise tables.error(row, name, fault)
    if (chosen < 0).any():
        row = int(np.argmax(cases == chosen.argmin()))
        raise tables.error(row, name, f"id {shown(ids, cases[row])} has no label")
    return labels.take(chosen)


def _on_grid(rows: Rows, step: Any, max_gap: Any) -> tuple[list[Floats], float]:
    """Return the values of each case at regular times, and the step."""
    from tsrust.datasets.tables.sampling import Grid, check_span, stretches_of

    stretches = stretches_of(rows)
    grid = Grid.fitted_to(stretches, rows)
    grid.step = check_span("step", step, rows, None) or grid.usual
    grid.max_gap = check_span("max_gap", max_gap, rows, None)
    for stretch in stretches:
        ends, limit = grid.gaps(stretch.times)
        if len(ends):
            gap, unit = stretch.times[ends[0]] - stretch.times[ends[0] - 1], " s" * rows.has_unit
            raise rows.error(
                stretch.places[ends[0]],
                f"has a gap of {gap:g}{unit}, and max_gap is {limit:g}{unit}. Pass a larger "
                "max_gap to draw a line across it, or use read_logs, which cuts a recording there",
            )
    grid.ensure_room(stretches)
    return [grid.sample(stretch).values for stretch in stretches], grid.step
