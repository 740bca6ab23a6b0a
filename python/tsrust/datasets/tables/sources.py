"""Getting a pandas frame from whatever holds the table. The parsing is pandas's."""

import csv
import os
import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
import pandas as pd

from tsrust._runtime.extras import needs_extra

_SEPARATORS = (",", ";", "\t", "|", " ")
_MAX_LINES_ABOVE_HEADER = 100
_SCAN_BLOCK = 1 << 20


@dataclass
class Source:
    """A table, and how to point at its rows. In a CSV file, the index holds the line numbers."""

    frame: pd.DataFrame
    name: str = "the table"
    separator: str | None = None

    def find(self, wanted: Hashable) -> Any:
        """Return the column that `wanted` names, exactly or else in another letter case."""
        names = list(self.frame.columns)
        found = [name for name in names if name == wanted]
        found = found or [name for name in names if _loosely(name) == _loosely(wanted)]
        if len(found) != 1:
            count = "more than one column" if found else "no column"
            raise ValueError(f"In {self.name}, there is {count} {wanted!r}; there are {names}.")
        return found[0]

    def error(self, row: int, column: Hashable, fault: str) -> ValueError:
        """Return the error for one cell."""
        place = f"{'line' if self.separator else 'row'} {self.frame.index[row]}"
        return ValueError(f"In {self.name}, {place}, column {column!r}: {fault}.")


class Request(NamedTuple):
    """What `from_table` was told, as far as it bears on reading."""

    id: Hashable
    time: Hashable | None
    label: Hashable | None
    has_time_format: bool
    decimal_comma: bool
    encoding: str


def open_table(table: Any, request: Request) -> Source:
    """Read or wrap `table`, and drop its empty rows."""
    wanted = [request.id, request.time, request.label]
    if isinstance(table, str | os.PathLike) and not _is_parquet(table):
        source = _read_csv(table, request)
    elif isinstance(table, str | os.PathLike):
        source = Source(_with_index_as_columns(_read_parquet(table), wanted), str(table))
    elif isinstance(table, pd.DataFrame):
        source = Source(_with_index_as_columns(table, wanted))
    elif hasattr(table, "to_pandas") or hasattr(table, "collect"):
        source = Source(_from_arrow(table.collect() if hasattr(table, "collect") else table))
    else:
        raise TypeError(
            "table must be a pandas or Polars frame, or the path of a CSV or Parquet file, not "
            f"{type(table).__name__}."
        )
    # Only rows with no id can be empty, and there are few of them.
    ids = source.frame[source.find(request.id)]
    blanks = [one for one in ids.dropna().unique() if _is_blank(one)]
    is_empty = (ids.isna() | ids.isin(blanks)).to_numpy(bool, copy=True)
    if is_empty.any():
        is_empty[is_empty] = source.frame[is_empty].map(_is_blank).all(axis=1)
        source.frame = source.frame[~is_empty]
    if source.frame.empty:
        raise ValueError(f"In {source.name}, there are no rows of data.")
    return source


def _is_blank(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else pd.isna(cell) is True


def _is_parquet(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in (".parquet", ".pq") or Path(path).is_dir()


def _read_parquet(path: str | os.PathLike[str]) -> pd.DataFrame:
    with needs_extra("tables"):
        from pyarrow import parquet
    try:
        # An absolute path cannot be taken for the address of a remote store.
        return _from_arrow(parquet.read_table(Path(path).resolve(strict=True)))
    except ValueError as error:
        raise ValueError(f"{path} is damaged, or is not Parquet: {error}") from None


def _from_arrow(table: Any) -> pd.DataFrame:
    """Convert a Polars or Arrow table. By default, integers with a gap would become floats."""
    with needs_extra("tables"):
        from pyarrow import types

    def kept_type(kind: Any) -> Any:
        return pd.ArrowDtype(kind) if types.is_integer(kind) or types.is_boolean(kind) else None

    return table.to_pandas(types_mapper=kept_type)


def _loosely(name: Hashable) -> str:
    return unicodedata.normalize("NFC", str(name)).strip("\ufeff").strip().casefold()


def _with_index_as_columns(frame: pd.DataFrame, wanted: list[Hashable]) -> pd.DataFrame:
    missing = {_loosely(name) for name in wanted if name is not None}
    missing -= set(map(_loosely, frame.columns))
    levels = [name for name in frame.index.names if _loosely(name) in missing]
    return (frame.reset_index(levels) if levels else frame).reset_index(drop=True)


def _read_csv(path: str | os.PathLike[str], request: Request) -> Source:
    encoding = request.encoding
    try:
        with open(path, encoding=encoding) as file:
            has_commas = _scan_for_commas(file)
            keys = [name for name in (request.id, request.time) if name is not None]
            n_lines, separator, names = _skip_to_rows(file, keys)
            # Wherever "1.234" may be over a thousand, numbers are judged as text.
            is_doubtful = separator == ";" or (has_commas and separator != ",")
            spelled = [request.id, request.label, request.time if request.has_time_format else None]
            as_text = {_loosely(name) for name in spelled if name is not None}
            texts = {i: str for i, name in enumerate(names) if _loosely(name) in as_text}
            frame = pd.read_csv(
                file,
                sep=separator,
                # One column more than the header has, to catch rows that are too long.
                names=range(len(names) + 1),
                dtype=str if is_doubtful or request.decimal_comma else texts,
                # Integers stay exact beside a blank row.
                dtype_backend="numpy_nullable",
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
            )
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text ({error}). Unpack it if it is "
            'compressed, save a spreadsheet as CSV, or name its encoding, as in encoding="cp1252".'
        ) from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"In {path}, {str(error).strip()}") from None
    # pandas makes an index of the first fields if the first row is longer than the names.
    too_long = frame.pop(len(names)).notna() | (not isinstance(frame.index, pd.RangeIndex))
    frame.index = np.arange(len(frame)) + n_lines + 1
    if too_long.any():
        raise ValueError(
            f"In {path}, line {frame.index[too_long.argmax()]} has more fields than the header. "
            f"A value that holds {separator!r} must be in quotes."
        )
    frame.columns = [name.strip("\ufeff").strip() for name in names]
    return Source(frame.loc[:, frame.columns != ""], str(path), separator)


def _scan_for_commas(file: TextIO) -> bool:
    """Tell whether the file has a comma, and refuse a NUL, at which pandas would end a cell."""
    has_commas = False
    while block := file.read(_SCAN_BLOCK):
        if "\0" in block:
            raise UnicodeError("it has NUL bytes")
        has_commas = has_commas or "," in block
    file.seek(0)
    return has_commas


def _skip_to_rows(file: TextIO, wanted: list[Hashable]) -> tuple[int, str, list[str]]:
    """Move past the header with the wanted names, and return its last line, separator and names."""
    lines = list(islice(file, _MAX_LINES_ABOVE_HEADER))
    keys = set(map(_loosely, wanted))
    # Spaces come last for every line, since a title may mention the names.
    for separators in (_SEPARATORS[:-1], _SEPARATORS[-1:]):
        for index, separator in product(range(len(lines)), separators):
            # A name in quotes may hold a line break.
            reader = csv.reader(lines[index:], delimiter=separator, skipinitialspace=True)
            names = next(reader)
            if len(names) > 1 and keys <= set(map(_loosely, names)):
                file.seek(0)
                for _ in range(index + reader.line_num):
                    file.readline()
                return index + reader.line_num, separator, names
    start = next((line.strip() for line in lines if line.strip()), None)
    raise ValueError(
        f"no line has the column names {' and '.join(map(repr, wanted))}. "
        + ("The file is empty." if start is None else f"The first is {start[:200]!r}.")
    )
