"""Opening whatever holds the rows: frames, files, a folder or a pattern."""

import codecs
import glob
import os
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tsrust._native import data, runtime
from tsrust._runtime.extras import needs_extra
from tsrust._runtime.memory import TooLargeError
from tsrust._runtime.parameters import check_bool
from tsrust._runtime.threads import local_run
from tsrust.datasets._files import is_decimal_comma
from tsrust.datasets.tables.columns import NUMBER, Table, Tables, loosely

_PARQUET = (".parquet", ".pq")
# A folder's tables have the first of these groups of suffixes that any of its files has.
_SUFFIXES = [(".csv", ".tsv", *_PARQUET), (".txt", ".dat", ".log")]
_TIME_OR_NUMBER = re.compile(r"^[-+.,]*\d(?!/[a-z])|\d\d")


@dataclass
class Request:
    """What the caller said about the columns and the files."""

    id: Any
    time: Hashable | None
    label: Hashable | None
    kind: Hashable | None
    channels: Any
    time_format: str | None
    decimal: str | None
    header: bool | None
    encoding: str

    def __post_init__(self) -> None:
        self.id = _listed(self.id)
        self.channels = None if self.channels is None else _listed(self.channels)
        self.header = None if self.header is None else check_bool("header", self.header)
        self.decimal_comma = is_decimal_comma(self.decimal)
        self.roles = [*self.id, *(n for n in (self.time, self.label, self.kind) if n is not None)]
        self.names = [*self.roles, *(self.channels or [])]


def _listed(names: Any) -> list[Hashable]:
    if isinstance(names, Iterable) and not isinstance(names, str):
        return list(names)
    return [] if names is None else [names]


def open_tables(source: Any, request: Request, verbose: object) -> Tables:
    """Read each part of `source`. A file's id is its path from their common folder."""
    entries = (
        source if isinstance(source, list | tuple) or hasattr(source, "__next__") else [source]
    )
    items = [one for entry in entries for one in (_files(entry) if _is_path(entry) else [entry])]
    if not items:
        raise ValueError("There are no files or frames to read.")
    parts = []
    with local_run(len(items), unit="files read", n_jobs=1, verbose=verbose) as run:
        for index, item in enumerate(items):
            name = str(item) if _is_path(item) else f"table {index}" if items[1:] else "the table"
            is_text = _is_path(item) and not (item.suffix.lower() in _PARQUET or item.is_dir())
            parts.append(_read_csv(item, request) if is_text else _wrap(item, name, request))
            if not len(parts[-1].lines):
                raise ValueError(f"In {name}, there are no rows of data.")
            if run.progress:
                run.progress(len(parts))
    if not all(map(_is_path, items)):
        return Tables(parts, list(range(len(parts))))
    paths = [Path(os.path.abspath(item)) for item in items]
    folder = os.path.commonpath([path.parent for path in paths])
    return Tables(parts, [path.relative_to(folder).with_suffix("").as_posix() for path in paths])


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _files(source: str | os.PathLike[str]) -> list[Path]:
    path = Path(source).expanduser()
    # Subfolders such as "subject=3" hold a column of one partitioned Parquet table.
    if path.is_file() or any(path.glob("*=*/**/*.parquet")):
        return [path]
    if not path.is_dir():
        files = sorted(map(Path, glob.glob(str(path), recursive=True)))
        if files := [file for file in files if file.is_file()]:
            return files
        raise FileNotFoundError(f"There is no file or folder {source}, and none matches it.")
    # Unlike pathlib, glob passes over hidden files.
    files = sorted(path / name for name in glob.glob("**/*.*", root_dir=path, recursive=True))
    for suffixes in _SUFFIXES:
        if tables := [file for file in files if file.suffix.lower() in suffixes and file.is_file()]:
            return tables
    raise FileNotFoundError(f'{source} has no CSV or Parquet files; pass a pattern, as "logs/*.x".')


def _wrap(table: Any, name: str, request: Request) -> Table:
    """Take a frame or a Parquet file, without its empty rows."""
    if isinstance(table, Path):
        table = _read_parquet(table)
    elif hasattr(type(table), "to_pandas") or hasattr(type(table), "collect"):
        table = _from_arrow(table.collect() if hasattr(table, "collect") else table)
    elif not isinstance(table, pd.DataFrame):
        raise TypeError(
            "The source must be a pandas or Polars frame, the path of a file or folder, a pattern, "
            f"or a list of these, not {type(table).__name__}."
        )
    names = list(table.columns)
    columns = [column.infer_objects() for _, column in table.items()]
    missing = set(map(loosely, request.names)) - set(map(loosely, names))
    for level, level_name in enumerate(table.index.names):
        if loosely(level_name := level_name or "index") in missing:
            names.append(level_name)
            columns.append(pd.Series(table.index.get_level_values(level)))
    empty = np.arange(len(table))
    for column in columns:
        cells = column.iloc[empty] if len(empty) < len(table) else column
        empty = empty[
            (cells.isna() | (cells.dtype.kind == "O" and cells.isin([""]))).to_numpy(bool)
        ]
        if not len(empty):
            return Table(name, names, columns, np.arange(len(table)), request.decimal_comma)
    rows = np.delete(np.arange(len(table)), empty)
    return Table(name, names, [one.iloc[rows] for one in columns], rows, request.decimal_comma)


def _read_parquet(path: Path) -> pd.DataFrame:
    with needs_extra("tables"):
        from pyarrow import parquet
    try:
        # An absolute path cannot be taken for the address of a remote store.
        return _from_arrow(parquet.read_table(path.resolve()))
    except ValueError as error:
        raise ValueError(f"{path} is damaged, or is not Parquet: {error}") from None


def _from_arrow(table: Any) -> pd.DataFrame:
    """Convert a Polars or Arrow table. By default, integers with a gap would become floats."""
    with needs_extra("tables"):
        from pyarrow import types

    def kept_type(kind: Any) -> Any:
        return pd.ArrowDtype(kind) if types.is_integer(kind) or types.is_boolean(kind) else None

    return table.to_pandas(types_mapper=kept_type)


def _read_csv(path: Path, request: Request) -> Table:
    runtime.ensure_fits(path.stat().st_size, f"the text of {path}")
    try:
        content = np.fromfile(path, np.uint8)
        if codecs.lookup(request.encoding).name not in ("utf-8", "utf-8-sig"):
            content = np.frombuffer(str(content.data, request.encoding).encode(), np.uint8)
        separator, rows = data.table_start(content, request.decimal_comma)
        names, n_skipped = _find_header(rows, request)
        columns, lines = data.read_columns(content, separator, n_skipped, len(names))
    except TooLargeError:
        raise
    except ValueError as error:
        _refuse_other_encodings(path, request.encoding)
        raise ValueError(f"In {path}, {error}.") from None
    return Table(str(path), names, columns, lines, request.decimal_comma, separator)


def _refuse_other_encodings(path: Path, encoding: str) -> None:
    try:
        path.read_text(encoding)
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text ({error}). Unpack it if it is "
            'compressed, save a spreadsheet as CSV, or name its encoding, as in encoding="cp1252".'
        ) from None


def _find_header(rows: list[list[str]], request: Request) -> tuple[list[Hashable], int]:
    """Return the names of the columns, which are positions if there are none, and the first row."""
    if not rows:
        raise ValueError("there are no rows of data")
    comments = {at for at, cells in enumerate(rows) if cells and cells[0][:2] in ("#", "# ")}
    for at in comments:
        # NumPy writes the header as a comment.
        rows[at][:1] = filter(None, [rows[at][0][1:].strip()])
    wanted = [one for one in request.names if isinstance(one, str) and not NUMBER.fullmatch(one)]
    if wanted and request.header is not False:
        keys = set(map(loosely, wanted))
        # If no line has all the names, the error for the missing ones comes later.
        headers = (
            at
            for matches in (keys.issubset, keys.intersection)
            for at, cells in enumerate(rows)
            if matches(map(loosely, cells))
        )
        if (at := next(headers, -1)) < 0:
            raise ValueError(
                f"no line has the column names {wanted}; the first has {rows[0][:20]}. If the file "
                "has no header, give the columns by position, as in time=0"
            )
        # A row of units, such as "s, m/s2", has nothing that could be a time.
        below = [cell for cells in rows[at + 1 : at + 2] for cell in cells]
        has_units = request.time is not None and not any(map(_TIME_OR_NUMBER.search, below))
        return _named(rows[at]), at + 1 + has_units
    first = next((at for at, row in enumerate(rows) if at not in comments and _has_number(row)), 0)
    if request.header is not False:
        width = np.count_nonzero(rows[first])
        wide = [at for at in range(first) if np.count_nonzero(rows[at]) >= width]
        if request.header and not wide:
            return _named(rows[first]), first + 1
        if above := wide or [at for at in reversed(range(first)) if at not in comments]:
            return _named(rows[above[0]]), first
        if _may_be_names(*[*rows[first:], []][:2]):
            raise ValueError(
                f"{rows[first][:20]} may be a header; pass header=True or header=False"
            )
    return list(range(max(map(len, rows[first:])))), first


def _has_number(cells: list[str]) -> bool:
    return any(NUMBER.fullmatch(cell) or cell.lower() == "nan" for cell in cells)


def _named(cells: list[str]) -> list[Hashable]:
    """Call a column with no name what pandas calls it."""
    return [cell or f"Unnamed: {position}" for position, cell in enumerate(cells)]


def _may_be_names(cells: list[str], below: list[str]) -> bool:
    """Tell whether a row with numbers counts its columns from 0, or has a word above a number."""
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell)]
    return (len(numbers) > 1 and numbers == [str(count) for count in range(len(numbers))]) or any(
        re.match("(?i)(?!nan?$|n/a$|null$|none$)[a-z]", cell) and NUMBER.fullmatch(other)
        for cell, other in zip(cells, below, strict=False)
    )
