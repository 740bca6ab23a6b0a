"""Series from files, tables, the UCR archive and generators."""

from tsrust.datasets._files import read_series, write_ts
from tsrust.datasets._generate import make_cbf, make_gestures

__all__ = ["make_cbf", "make_gestures", "read_series", "write_ts"]
