"""Series from files, tables, the UCR archive and generators."""

from tsrust.datasets._archive import fetch_ucr
from tsrust.datasets._files import read_series, write_ts
from tsrust.datasets._generate import make_cbf, make_gestures
from tsrust.datasets.tables.cases import from_table

__all__ = ["fetch_ucr", "from_table", "make_cbf", "make_gestures", "read_series", "write_ts"]
