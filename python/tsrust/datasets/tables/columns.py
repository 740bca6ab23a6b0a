"""The columns of one file or frame, and of several of them end to end."""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tsrust._native import data
from tsrust._runtime.types import Floats, Indices, Labels
from tsrust._series.collection import offsets_of

NUMBER = re.compile("[-+\u2212]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
# A cell that is at least meant as a number, such as "12 kg", "(3)" or "1,234.5", but not a date.
_MEANT_AS_NUMBER = re.compile(r"(?!\d+\.\d+\.\d\d(\d\d)?$)\W*\d[\d.,\s]*([eE][-+]?\d+)?\D{0,8}")
_TRUTHS = {"true": 1.0, "false": 0.0, "": np.nan}
_CELLS_TO_JUDGE = 200


def loosely(name: Hashable) -> str:
    """Return what is left of a column's name without letter case and invisible differences."""
    return unicodedata.normalize("NFC", str(name)).strip().casefold()


def joined(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Concatenate, without copying a lone array."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


@dataclass
class Table:
    """One file or frame. A frame has no `separator`, and its `lines` count rows from 0."""

    name: str
    names: list[Hashable]
    columns: list[Any]
    lines: NDArray[Any]
    decimal_comma: bool | None
    separator: int = 0

    def position(self, wanted: Hashable) -> int:
        """Find a column by its name, in any letter case, or else by its position."""
        found = [at for at, name in enumerate(self.names) if name == wanted]
        found = found or [
            at for at, one in enumerate(self.names) if loosely(one) == loosely(wanted)
        ]
        if not found and isinstance(wanted, int) and -len(self.names) <= wanted < len(self.names):
            return wanted % len(self.names)
        if len(found) != 1:
            count = "more than one column" if found else "no column"
            raise ValueError(
                f"In {self.name}, there is {count} {wanted!r}; there are {self.names}."
            )
        return found[0]

    def __getitem__(self, name: Hashable) -> Any:
        return self.columns[self.position(name)]

    def error(self, row: int, name: Hashable, fault: str) -> ValueError:
        """Return the error for one cell."""
        place = f"{'line' if self.separator else 'row'} {self.lines[row]}"
        column = self.names[self.position(name)]
        return ValueError(f"In {self.name}, {place}, column {column!r}: {fault}.")

    def kind_of(self, name: Hashable) -> str:
        """Return NumPy's letter for the type of a column, which is "O" for text."""
        return "O" if self.separator else str(self[name].dtype.kind)

    def text(self, name: Hashable, n_rows: int | None = None) -> data.TextColumn:
        """Return a column as text. Of a frame's, only `n_rows` filled cells may be enough."""
        column = self[name]
        if isinstance(column, data.TextColumn):
            return column
        column = column if n_rows is None else column.dropna().iloc[:n_rows]
        return data.TextColumn(column.astype("string").fillna("").tolist())

    def first_cells(self, name: Hashable) -> list[str]:
        """Return enough filled cells to judge a column by."""
        return self.text(name, _CELLS_TO_JUDGE).first_filled(_CELLS_TO_JUDGE)

    def holds_numbers(self, name: Hashable) -> bool:
        """Tell whether there is any number, so that a bad cell is reported and not passed over."""
        if (kind := self.kind_of(name)) in "biufmM":
            return kind in "biuf" and bool(self[name].notna().any())
        cells = self.first_cells(name)
        if any(map(_MEANT_AS_NUMBER.fullmatch, cells)) or _are_truths(cells):
            return True
        # A sensor that starts late may have written "NaN" until then.
        try:
            return not np.isnan(self.numbers(name)).all()
        except ValueError:
            return False

    def settle_decimal(self, names: list[Hashable]) -> None:
        """Find the decimal mark from these columns: one's "0,5" settles another's "1,234"."""
        if self.decimal_comma is None:
            texts = [
                self.text(name)
                for name in names
                if self.kind_of(name) == "O" and any(map(NUMBER.fullmatch, self.first_cells(name)))
            ]
            self.decimal_comma = data.TextColumn.has_decimal_comma(texts, self.separator)

    def numbers(self, name: Hashable, out: Floats | None = None) -> Floats:
        """Return a column as floats, with NaN for missing values."""
        out = np.empty(len(self.lines)) if out is None else out
        if self.kind_of(name) in "biuf":
            out[:] = self[name].to_numpy(np.float64, na_value=np.nan)
            if (infinite := np.isinf(out)).any():
                raise self.error(int(infinite.argmax()), name, "the value is infinite")
            return out
        text = self.text(name)
        try:
            text.numbers(self.decimal_comma, self.separator, out)
        except ValueError as error:
            codes = np.empty(len(out), np.intp)
            if _are_truths(text.first_filled(1)) and _are_truths(words := text.words(codes)):
                return np.array([_TRUTHS[word.lower()] for word in words]).take(codes, out=out)
            fault, row = error.args
            hint = "; if the column is no measurement, pass channels" * fault.endswith("a number")
            raise self.error(row, name, fault + hint) from None
        return out

    def words(self, name: Hashable) -> tuple[Indices, Labels]:
        """Return each row's position among the distinct values, or -1 if it has none, and those."""
        if self.separator:
            codes = np.empty(len(self.lines), np.intp)
            return codes, np.array(self[name].words(codes), dtype=str)
        codes, distinct = pd.factorize(self[name])
        return codes, np.asarray(distinct)


def _are_truths(cells: list[str]) -> bool:
    return bool(cells) and all(cell.lower() in _TRUTHS for cell in cells)


class Tables:
    """Files or frames with the same columns, whose rows are counted through."""

    def __init__(self, parts: list[Table], ids: list[Any]) -> None:
        self.parts, self.ids = parts, np.array(ids)
        self.offsets = offsets_of([len(part.lines) for part in parts])

    def locate(self, row: int) -> tuple[Table, int]:
        """Return the part that has a row, and the row's position there."""
        part = int(np.searchsorted(self.offsets, row, side="right")) - 1
        return self.parts[part], int(row - self.offsets[part])

    def error(self, row: int, name: Hashable, fault: str) -> ValueError:
        """Return the error for one cell."""
        part, row = self.locate(row)
        return part.error(row, name, fault)

    def cell(self, row: int, name: Hashable) -> str:
        """Return a cell as it is written."""
        part, row = self.locate(row)
        return str(part[name].cell(row) if part.separator else part[name].iloc[row])

    def words(self, name: Hashable) -> tuple[Indices, Labels]:
        """Do what `Table.words` does. Blank text is no value."""
        codes, words = zip(*(part.words(name) for part in self.parts), strict=True)
        spellings = joined([one for one in words if len(one)] or words[:1])
        keys = spellings
        if spellings.dtype.kind in "OU":
            # The way that an accent is stored cannot be seen.
            keys = np.fromiter(map(_text_key, spellings.tolist()), object, len(spellings))
        merged, _ = pd.factorize(keys)
        kept, first = np.unique(merged, return_index=True)
        maps = np.split(merged, np.cumsum([len(one) for one in words[:-1]], dtype=np.intp))
        return joined(list(map(_recoded, codes, maps, strict=True))), spellings[first[kept >= 0]]

    def groups(self, names: list[Hashable], what: str) -> tuple[Indices, Labels]:
        """Return each row's group, and the sorted keys. With no names, each part is a group."""
        if not names:
            return np.repeat(np.arange(len(self.parts)), np.diff(self.offsets)), self.ids
        groups = np.empty(0, np.intp)
        columns: list[Labels] = []
        for name in names:
            codes, words = self.words(name)
            if codes.min() < 0:
                raise self.error(int(codes.argmin()), name, f"the {what} is missing")
            order = _sorting(words)
            codes, words = _recoded(codes, np.argsort(order)), words[order]
            if columns:
                codes, pairs = pd.factorize(groups * len(words) + codes, sort=True)
                columns = [column[pairs // len(words)] for column in columns]
                words = words[pairs % len(words)]
            groups, columns = codes, [*columns, words]
        if len(columns) == 1:
            return groups, columns[0]
        return groups, np.fromiter(
            zip(*(pd.Index(one).tolist() for one in columns), strict=True), object
        )


def _recoded(codes: Indices, new_codes: Indices) -> Indices:
    is_same = np.array_equal(new_codes, np.arange(len(new_codes)))
    return codes if is_same else np.append(new_codes, -1)[codes]


def _text_key(value: Any) -> Any:
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value) if value.strip() else None
    return value


def _sorting(ids: Labels) -> Indices:
    """Return the order of ids: by value if they are numbers, part by part if they are compound."""
    if ids.dtype.kind in "biufmM" or len(ids) == 1:
        return np.argsort(ids)
    parts = [
        re.split(r"(?<=\d)[-_/](?=\d)", one) if isinstance(one, str) else one
        for one in ids.tolist()
    ]
    columns = zip_longest(*(one if isinstance(one, list | tuple) else [one] for one in parts))
    keys = [np.array([str(one) for one in ids], dtype=str)]
    for column in reversed(list(columns)):
        texts = pd.Series([str(part) for part in column])
        numbers = pd.to_numeric(texts, errors="coerce")
        keys.append(texts.to_numpy(str) if numbers.hasnans else numbers.to_numpy())
    return np.lexsort(keys)
