"""Long tables, which have one row for each time point."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from tsrust._runtime.extras import needs_extra
from tsrust._runtime.types import Floats, Labels
from tsrust._series.collection import Collection, offsets_of
from tsrust.datasets._files import is_decimal_comma


class Recordings(NamedTuple):
    """The series in a table, and what they are called."""

    X: Floats | list[Floats]
    y: Labels | None
    ids: Labels
    channels: list[Any]


def from_table(
    table: Any,
    *,
    id: Hashable,
    time: Hashable | None,
    label: Hashable | None = None,
    channels: Sequence[Hashable] | None = None,
    sampling: Literal["even", "grid", "order"] = "even",
    step: Any = None,
    time_format: str | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str = "utf-8-sig",
) -> Recordings:
    """Gather the rows of a long table into one series for each id, sorted by time.

    This needs pandas, and pyarrow for Parquet: the ``tables`` extra.

    Parameters
    ----------
    table : pandas or Polars frame, or the path of a CSV or Parquet file
        One row for each time point, in any order. Column names match in any letter case.
    id : column name
        The column that tells the recordings apart.
    time : column name or None
        The column of numbers, dates or durations. None takes the rows in the order given.
    label : column name, optional
        The column with each recording's label or target. One row of a recording is enough.
    channels : list of column names, optional
        The measurements. By default, all other columns that hold numbers.
    sampling : {"even", "grid", "order"}, default="even"
        ``"even"`` refuses the table unless all time steps agree to within 1%, or differ only
        because the times were rounded. ``"grid"`` interpolates each recording linearly at regular
        times, across missing rows and empty cells. ``"order"`` uses time only to sort.
    step : float, timedelta or str, optional
        The spacing of the grid: a number for numeric times, and otherwise a duration such as
        ``"20ms"``. By default it is the table's usual step.
    time_format : str, optional
        How dates are written, such as ``"%d/%m/%Y %H:%M"``. It is needed only if day and month
        cannot be told apart, or the spelling is unusual.
    decimal : {".", ","}, optional
        The decimal mark. It is needed only if every number looks like ``1,234``.
    encoding : str, default="utf-8-sig"
        The encoding of a CSV file. The default is UTF-8, with or without a byte-order mark.

    Returns
    -------
    X : ndarray of shape (n_cases, n_channels, n_timepoints), or list of 2-D ndarrays
        A list if the lengths differ. Empty cells are NaN, unless ``sampling="grid"``.
    y : ndarray of shape (n_cases,) or None
        The labels. Those of a CSV file are strings, spelled as in the file.
    ids : ndarray of shape (n_cases,)
        The ids, sorted. Those of a CSV file are strings too, in numeric order if all are numbers.
    channels : list
        The names of the channels. The four results form a named tuple.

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
    ...     {"run": [7, 7, 7, 8], "t": [3, 0, 1, 0], "kind": list("aaab"), "x": [6, 0, 2, 5]}
    ... )
    >>> X, y, ids, channels = from_table(table, id="run", time="t", label="kind", sampling="order")
    >>> X, y.tolist(), ids.tolist(), channels
    ([array([[0., 2., 6.]]), array([[5.]])], ['a', 'b'], [7, 8], ['x'])
    >>> from_table(table, id="run", time="t", sampling="grid", step=1).X[0]
    array([[0., 2., 4., 6.]])
    """
    if not (isinstance(sampling, str) and sampling in ("even", "grid", "order")):
        raise ValueError(f'sampling must be "even", "grid" or "order", not {sampling!r}.')
    if step is not None and sampling != "grid":
        raise ValueError('step is the spacing of a grid; pass sampling="grid" with it.')
    if time is None and sampling == "grid":
        raise ValueError('sampling="grid" needs a time column.')
    with needs_extra("tables"):
        from tsrust.datasets.tables.columns import Columns, by_case
        from tsrust.datasets.tables.dates import read_times
        from tsrust.datasets.tables.sampling import Timeline
        from tsrust.datasets.tables.sources import Request, open_table

    decimal_comma = is_decimal_comma(decimal)
    request = Request(id, time, label, time_format is not None, bool(decimal_comma), encoding)
    columns = Columns(open_table(table, request), decimal_comma)
    cases, ids = columns.cases(id)
    names = columns.channel_names(channels, taken=[id, time, label])
    columns.settle_decimal([time, *names])
    values = np.array([columns.numbers(name) for name in names])
    offsets = offsets_of(np.bincount(cases))
    if time is None:
        order = by_case(cases)
    else:
        name = columns.source.find(time)
        times = read_times(columns, name, cases, time_format, needs_unit=step is not None)
        timeline = Timeline.of(columns, name, times, cases, ids)
        order = timeline.order
    y = None if label is None else columns.labels(label, cases, ids)
    values = values.take(order, axis=1)
    if sampling == "grid":
        series = timeline.on_grid(values, step)
    else:
        if sampling == "even" and time is not None:
            timeline.check_even()
        pieces = np.split(values, offsets[1:-1], axis=1)
        series = Collection(np.concatenate(pieces, axis=None), offsets, len(names), "3d")
    return Recordings(series.unpack(), y, ids, names)
