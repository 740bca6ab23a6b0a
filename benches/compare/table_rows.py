"""Long tables and logs, beside pandas."""

import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
from harness import Job, Row
from inputs import walks

_SCRATCH = tempfile.TemporaryDirectory()
_COLUMNS = {"id": "id", "time": "time", "label": "label"}
_ISO, _DAY_FIRST = "%Y-%m-%d %H:%M:%S.%f", "%d/%m/%Y %H:%M:%S.%f"


class FromCsv(Job):
    """pandas is told the format, and only parses: it sorts, checks and gathers nothing."""

    def tsrust(path, **_):
        from tsrust.datasets import from_table

        return lambda: from_table(path, **_COLUMNS).X

    def pandas(path, time_format, **style):
        import pandas

        def parse():
            table = pandas.read_csv(path, **style)
            table["time"] = pandas.to_datetime(table["time"], format=time_format)
            return table

        return parse

    def answer(library, result, **_):
        values = result[["x", "y", "z"]].to_numpy() if library == "pandas" else np.hstack(result).T
        return values[::97]


class ReadLogs(FromCsv):
    def tsrust(path, **_):
        from tsrust.datasets import read_logs

        return lambda: read_logs(path, **_COLUMNS).recordings

    def answer(library, result, **_):
        import pandas

        table = result.set_index("time") if library == "pandas" else pandas.concat(result)
        seconds = (table.index - table.index[0]).total_seconds()
        return np.column_stack([seconds, table[["x", "y", "z"]]])[::97]


class FromFrame(Job):
    def tsrust(table):
        from tsrust.datasets import from_table

        return lambda: from_table(table, **_COLUMNS).X

    def pandas(table):
        def gather():
            groups = [rows for _, rows in table.sort_values("time").groupby("id")]
            labels = [rows["label"].iloc[0] for rows in groups]
            return labels and [rows[["a", "b"]].to_numpy().T for rows in groups]

        return gather


@cache
def _csv(n_rows, rows_per_id, time_format, sep=",", decimal="."):
    import polars

    ids = np.arange(n_rows) // rows_per_id
    x, y, z = np.random.default_rng(0).normal(size=(3, n_rows)).round(3)
    times = np.datetime64("2024-05-13", "ms") + 20 * np.arange(n_rows).astype("m8[ms]")
    labels = polars.Series(["walk", "rest"]).gather(ids % 2)
    table = polars.DataFrame({"id": ids, "time": times, "label": labels, "x": x, "y": y, "z": z})
    path = Path(tempfile.mkdtemp(dir=_SCRATCH.name), "log.csv")
    spelling = time_format.replace("%f", "%3f")
    table.write_csv(path, separator=sep, decimal_comma=decimal == ",", datetime_format=spelling)
    return {"path": path, "time_format": time_format, "sep": sep, "decimal": decimal}


def _frame(n_cases, length, shuffled):
    import pandas

    ids = np.repeat(np.arange(n_cases), length)
    a, b = walks(2, len(ids))[:, 0]
    columns = {"id": ids, "time": np.tile(np.arange(length), n_cases), "label": ids % 2}
    table = pandas.DataFrame(columns | {"a": a, "b": b})
    return {"table": table.sample(frac=1, random_state=0) if shuffled else table}


_LARGE = {"5 million rows, dates as text": partial(_csv, 5_000_000, 5000, _ISO)}
_OTHERS = {
    "1 million rows, day first": partial(_csv, 1_000_000, 100_000, _DAY_FIRST),
    "1 million rows, decimal commas": partial(_csv, 1_000_000, 100_000, _ISO, ";", ","),
    "1,000 ids of 200 rows": partial(_csv, 200_000, 200, _ISO),
    "2,000 rows": partial(_csv, 2000, 2000, _ISO),
}
_FRAMES = {
    "20 ids of 20,000 rows": partial(_frame, 20, 20_000, False),
    "20 ids of 20,000 rows, shuffled": partial(_frame, 20, 20_000, True),
    "2,000 ids of 50 rows, shuffled": partial(_frame, 2000, 50, True),
}
_row = partial(Row, target=1, threaded=False)

ROWS = [_row("from_table, CSV", FromCsv, _LARGE), _row("read_logs, CSV", ReadLogs, _LARGE)]

SWEEP = [
    _row("from_table, CSV", FromCsv, _OTHERS),
    _row("read_logs, CSV", ReadLogs, _OTHERS),
    _row("from_table, frame", FromFrame, _FRAMES),
]
