"""Series from files, tables, logs, the UCR archive and generators."""

from tsrust.datasets._archive import fetch_ucr
from tsrust.datasets._files import read_series, write_ts
from tsrust.datasets._generate import make_cbf, make_gestures
from tsrust.datasets.tables.cases import from_table
from tsrust.datasets.tables.logs import read_logs

__all__ = [
    "fetch_ucr",
    "from_table",
    "make_cbf",
    "make_gestures",
    "read_logs",
    "read_series",
    "write_ts",
]
