"""Continuous recordings, whose label changes with time."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, NamedTuple

from tsrust._runtime.extras import needs_extra
from tsrust._runtime.types import Labels


class Logs(NamedTuple):
    """Evenly sampled recordings, the label of each of their time points, and their ids."""

    recordings: list[Any]
    labels: list[Any] | None
    ids: Labels


def read_logs(
    source: Any,
    *,
    time: Hashable | None,
    label: Hashable | None = None,
    id: Hashable | Sequence[Hashable] | None = None,
    kind: Hashable | None = None,
    channels: Sequence[Hashable] | None = None,
    step: Any = None,
    max_gap: Any = None,
    time_unit: Literal["D", "h", "min", "s", "ms", "us", "ns"] | None = None,
    time_format: str | None = None,
    decimal: Literal[".", ","] | None = None,
    header: bool | None = None,
    encoding: str = "utf-8-sig",
    verbose: bool = False,
) -> Logs:
    """Read continuous logs as evenly sampled recordings, with a label for each time point.

    Rows are sorted by time and, unless they are evenly spaced already, interpolated linearly at
    one step for all recordings. Rows that share a time are averaged or, where the clock is too
    coarse for the sensor, spread over its tick. An outage, or a clock that starts again, begins a
    new recording with the same id. This needs the ``tables`` extra.

    Parameters
    ----------
    source : frame, path, pattern, or a list of these
        As `from_table` takes it: frames, CSV or Parquet files, a folder, or ``"logs/*.csv"``.
    time : column or None
        The numbers, dates, times of day or durations. A column is given by its name, in any letter
        case, or by its position. None takes the rows in the order given.
    label : column, optional
        What was going on at each row. An empty cell means that nobody said.
    id : column or list of columns, optional
        What tells the recordings apart. By default each file or frame is one.
    kind, channels : optional
        Which columns hold the measurements, as in `from_table`.
    step : float, timedelta or str, optional
        The time between two points of the result: a duration such as ``"20ms"``, or a number in
        the unit of a numeric time column. By default it is the usual step of the rows; a longer one
        does not filter. With ``time=None``, it says the rows' step (a number is seconds).
    max_gap : float, timedelta or str, optional
        The longest gap that is filled, given as `step` is; by default ten usual steps. A longer
        one is an outage or, if other channels go on, stays NaN.
    time_unit : {"D", "h", "min", "s", "ms", "us", "ns"}, optional
        What a numeric time column counts. It is known without this for times since 1970, for a
        name such as ``seconds`` or ``time_ms``, and for steps below 1, taken as seconds.
    time_format, decimal, header, encoding : optional
        How the files are written, as in `from_table`.
    verbose : bool, default=False
        Whether to show a progress bar of the files.

    Returns
    -------
    recordings : list of pandas.DataFrame
        A row for each time point and a column for each channel. The index holds dates, durations
        or, as floats, seconds. It holds integers if there is no clock or its unit is not known.
    labels : list of pandas.Series, or None
        For each recording, the label of the row nearest to each time point, missing where that has
        none. Those of a CSV file are strings, spelled as in the file.
    ids : ndarray of shape (n_recordings,)
        Each recording's id, or its file's name without the suffix: the ``groups`` for a
        cross-validation. The three results form a named tuple.

    Raises
    ------
    ValueError
        For a cell that cannot be read or is ambiguous, naming its file, line and column.

    Examples
    --------
    >>> import pandas as pd
    >>> from tsrust.datasets import read_logs
    >>> log = pd.DataFrame(
    ...     {"seconds": [0, 1, 3, 60, 61], "x": [0, 2, 6, 5, 4], "doing": [*"aaab", None]}
    ... )
    >>> recordings, labels, ids = read_logs(log, time="seconds", label="doing")
    >>> [recording.x.to_dict() for recording in recordings]
    [{0.0: 0.0, 1.0: 2.0, 2.0: 4.0, 3.0: 6.0}, {60.0: 5.0, 61.0: 4.0}]
    >>> labels[1].tolist(), ids.tolist()
    (['b', None], [0, 0])
    """
    with needs_extra("tables"):
        from tsrust.datasets.tables.frames import as_frames
    from tsrust.datasets.tables.rows import gather_rows
    from tsrust.datasets.tables.sources import Request, open_tables

    request = Request(id, time, label, kind, channels, time_format, decimal, header, encoding)
    tables = open_tables(source, request, verbose)
    rows = gather_rows(tables, request, *tables.groups(request.id, "id"), exact=True, restarts=True)
    return Logs(*as_frames(rows, step, max_gap, time_unit))
