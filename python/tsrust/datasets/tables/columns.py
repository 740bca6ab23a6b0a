"""The ids, labels and measurements in a table's columns."""

import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from tsrust._native import data
from tsrust._runtime.types import Floats, Indices, Labels
from tsrust.datasets.tables.sources import Source

PLAIN_NUMBER = "[-+\u2212]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)? *"
# A cell that is at least meant as a number: "12", "-.5", "12 kg", "(3)".
_NUMBER_LIKE = r"\W*\d"
# Dates and times of day, which start like numbers too.
_DATE_LIKE = r"\s*\d+([-/:]\d+|\.\d+\.\d{4})"


@dataclass
class Columns:
    """Reads columns of `source`. `decimal_comma` is None until the mark is known."""

    source: Source
    decimal_comma: bool | None

    def cases(self, id: Hashable) -> tuple[Indices, Labels]:
        """Return each row's case, and the sorted ids."""
        name = self.source.find(id)
        codes, ids = self._factorize(name)
        if (codes < 0).any():
            raise self.source.error(int(codes.argmin()), name, "the id is missing")
        ranked = pd.Series(ids)
        if not types.is_numeric_dtype(ranked) and not types.is_datetime64_any_dtype(ranked):
            ranked = ranked.map(str)
        order = ranked.argsort(kind="stable").to_numpy()
        if types.is_string_dtype(ranked):
            numbers = pd.to_numeric(ranked.iloc[order], errors="coerce")
            order = order if numbers.hasnans else order[numbers.argsort(kind="stable").to_numpy()]
        return np.argsort(order)[codes], ids[order]

    def labels(self, label: Hashable, cases: Indices, ids: Labels) -> Labels:
        """Return the one label that each case has."""
        name = self.source.find(label)
        codes, labels = self._factorize(name)
        rows = np.flatnonzero(codes >= 0)
        chosen = np.full(len(ids), -1)
        np.maximum.at(chosen, cases, codes)
        if (differs := codes[rows] != chosen[cases[rows]]).any():
            row = rows[differs.argmax()]
            one, other = labels[[codes[row], chosen[cases[row]]]].tolist()
            fault = f"id {shown(ids, cases[row])} has conflicting labels, {one!r} and {other!r}"
            raise self.source.error(row, name, fault)
        if (chosen < 0).any():
            row = int(np.argmax(cases == chosen.argmin()))
            raise self.source.error(row, name, f"id {shown(ids, cases[row])} has no label")
        return labels.take(chosen)

    def channel_names(self, channels: Any, taken: list[Hashable]) -> list[Any]:
        """Return the columns that `channels` names, or those not `taken` that hold numbers."""
        frame, find = self.source.frame, self.source.find
        if channels is None:
            used = [find(name) for name in taken if name is not None]
            others = [find(name) for name in frame.columns if name not in used]
            names = [name for name in others if _holds_measurements(name, frame[name])]
        else:
            is_one = isinstance(channels, str) or not isinstance(channels, Iterable)
            names = [find(name) for name in ([channels] if is_one else channels)]
        if not names:
            raise ValueError(
                f"In {self.source.name}, no column of numbers is left to be a channel; the columns "
                f"are {list(frame.columns)}."
            )
        return names

    def settle_decimal(self, names: list[Any]) -> None:
        """Find the decimal mark from these columns: one's "0,5" settles another's "1,234"."""
        if self.decimal_comma is not None:
            return
        columns = [self.source.frame[self.source.find(name)] for name in names if name is not None]
        texts = [as_text(column) for column in columns if column.dtype.kind in "OU"]
        cells = [cell for text in texts for cell in text[text.str.fullmatch(PLAIN_NUMBER)].tolist()]
        self.decimal_comma = data.has_decimal_comma(cells, self.source.separator == ";")

    def numbers(self, name: Hashable) -> Floats:
        """Return a column as floats, with NaN for missing values."""
        column = self.source.frame[name]
        if is_numeric(column):
            values: Floats = column.to_numpy(np.float64, na_value=np.nan)
            if (infinite := np.isinf(values)).any():
                raise self.source.error(int(infinite.argmax()), name, "the value is infinite")
            return values
        texts = as_text(column)
        if _is_boolean(texts):
            texts = texts.str.strip().str.lower().replace({"true": "1", "false": "0"})
        cells = texts.tolist()
        try:
            return data.read_numbers(cells, self.decimal_comma, self.source.separator == ";")
        except ValueError as error:
            fault, row = error.args if len(error.args) == 2 else (str(error), 0)
            raise self.source.error(row, name, fault) from None

    def _factorize(self, name: Hashable) -> tuple[Indices, Labels]:
        """Return each row's position among the distinct values, or -1 if it has none."""
        codes, distinct = pd.factorize(self.source.frame[name])
        if self.source.separator is None:
            return codes, np.asarray(distinct)
        # In a file, spaces around a cell and the way that an accent is stored cannot be seen.
        spellings = np.array([text.strip() for text in distinct], dtype=object)
        keys = [unicodedata.normalize("NFC", text) or None for text in spellings]
        merged, _ = pd.factorize(np.array(keys, dtype=object))
        kept, first = np.unique(merged, return_index=True)
        return np.append(merged, -1)[codes], spellings[first[kept >= 0]].astype(str)


def by_case(cases: Indices) -> Indices:
    """Return the order that groups the rows by case, and otherwise leaves them as they are."""
    # NumPy sorts narrow integers by radix.
    return np.argsort(cases.astype(np.min_scalar_type(cases.max())), kind="stable")


def shown(ids: Labels, case: int) -> str:
    """Return an id as messages give it."""
    return repr(str(ids[case])) if isinstance(ids[case], str) else str(ids[case])


def is_numeric(column: pd.Series) -> bool:
    """Tell whether pandas holds the column as real numbers."""
    return bool(types.is_numeric_dtype(column) and not types.is_complex_dtype(column))


def as_text(column: pd.Series) -> pd.Series:
    """Return the cells as strings, with missing ones empty."""
    return column.astype("string").fillna("")


def _holds_measurements(name: Hashable, column: pd.Series) -> bool:
    """Tell whether there is any number, so that a bad cell is reported and not passed over."""
    # This is what pandas calls the row numbers of a file that it wrote and read again.
    if str(name).startswith("Unnamed: ") or column.dtype.kind in "mM":
        return False
    if is_numeric(column):
        return bool(column.notna().any())
    cells = as_text(column)
    is_number = cells.str.match(_NUMBER_LIKE) & ~cells.str.match(_DATE_LIKE)
    return bool(is_number.any()) or _is_boolean(cells)


def _is_boolean(cells: pd.Series) -> bool:
    """Tell whether text is what pandas reads as true and false, if the column has no gaps."""
    words = {cell.strip().lower() for cell in cells.unique()} - {""}
    return bool(words) and words <= {"true", "false"}
