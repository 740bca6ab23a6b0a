"""Getting a pandas frame from whatever holds the table. The parsing is pandas's."""

import csv
import os
import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

_SEPARATORS = (",", ";", "\t", "|", " ")
_MAX_LINES_ABOVE_HEADER = 100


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


def open_table(
    table: Any, *, id: Hashable, time: Hashable | None, label: Hashable | None, encoding: str
) -> Source:
    """Read or wrap `table`, and drop its empty rows."""
    if isinstance(table, str | os.PathLike) and not _is_parquet(table):
        source = _read_csv(table, id, time, label, encoding)
    elif isinstance(table, str | os.PathLike):
        with open(table, "rb") as file:
            source = Source(_with_index_as_columns(pd.read_parquet(file), [id, time, label]))
        source.name = str(table)
    elif isinstance(table, pd.DataFrame):
        source = Source(_with_index_as_columns(table, [id, time, label]))
    elif hasattr(table, "to_pandas") or hasattr(table, "collect"):
        source = Source((table.collect() if hasattr(table, "collect") else table).to_pandas())
    else:
        raise TypeError(
            "table must be a pandas or Polars frame, or the path of a CSV or Parquet file, not "
            f"{type(table).__name__}."
        )
    # Only rows with no id can be empty, and there are few of them.
    ids = source.frame[source.find(id)]
    is_empty = ids.isin([one for one in ids.unique() if _is_blank(one)]).to_numpy(copy=True)
    if is_empty.any():
        is_empty[is_empty] = source.frame[is_empty].map(_is_blank).all(axis=1)
        source.frame = source.frame[~is_empty]
    if source.frame.empty:
        raise ValueError(f"In {source.name}, there are no rows of data.")
    return source


def _is_blank(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else pd.isna(cell) is True


def _is_parquet(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in (".parquet", ".pq")


def _loosely(name: Hashable) -> str:
    return unicodedata.normalize("NFC", str(name)).strip().casefold()


def _with_index_as_columns(frame: pd.DataFrame, wanted: list[Hashable]) -> pd.DataFrame:
    missing = {_loosely(name) for name in wanted if name is not None}
    missing -= set(map(_loosely, frame.columns))
    levels = [name for name in frame.index.names if _loosely(name) in missing]
    return (frame.reset_index(levels) if levels else frame).reset_index(drop=True)


def _read_csv(
    path: str | os.PathLike[str], id: Hashable, time: Hashable, label: Hashable, encoding: str
) -> Source:
    try:
        with open(path, encoding=encoding) as file:
            n_above, separator, names = _find_header(file, [id] if time is None else [id, time])
            file.seek(0)
            # Beside semicolons, "1.234" may be over a thousand, so numbers are judged as text.
            as_text = {_loosely(name) for name in (id, label) if name is not None}
            texts = [i for i, name in enumerate(names) if _loosely(name) in as_text]
            frame = pd.read_csv(
                file,
                sep=separator,
                skiprows=n_above + 1,
                # One column more than the header has, to catch rows that are too long.
                names=range(len(names) + 1),
                dtype=str if separator == ";" else dict.fromkeys(texts, str),
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
                float_precision="round_trip",
                low_memory=False,
            )
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text ({error}). Save it as UTF-8 CSV, "
            'or name its encoding, as in encoding="cp1252".'
        ) from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"In {path}, {str(error).strip()}") from None
    # pandas makes an index of the first fields if the first row is longer than the names.
    too_long = frame.pop(len(names)).notna() | (not isinstance(frame.index, pd.RangeIndex))
    frame.index = np.arange(len(frame)) + n_above + 2
    if too_long.any():
        raise ValueError(
            f"In {path}, line {frame.index[too_long.argmax()]} has more fields than the header. "
            f"A value that holds {separator!r} must be in quotes."
        )
    frame.columns = [name.strip() for name in names]
    return Source(frame.loc[:, frame.columns != ""], str(path), separator)


def _find_header(file: TextIO, wanted: list[Hashable]) -> tuple[int, str, list[str]]:
    """Return the first line that names the wanted columns: its index, separator and names."""
    lines = list(islice(file, _MAX_LINES_ABOVE_HEADER))
    keys = set(map(_loosely, wanted))
    # Spaces come last for every line, since a title may mention the names.
    for separators in (_SEPARATORS[:-1], _SEPARATORS[-1:]):
        for index, line in enumerate(lines):
            for separator in separators:
                names = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                if len(names) > 1 and keys <= set(map(_loosely, names)):
                    return index, separator, names
    start = next((line.strip() for line in lines if line.strip()), None)
    raise ValueError(
        f"no line has the column names {' and '.join(map(repr, wanted))}. "
        + ("The file is empty." if start is None else f"The first is {start[:200]!r}.")
    )
