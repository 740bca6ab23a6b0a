"""Files with one series on each line."""

import os
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote, unquote, unquote_to_bytes

import numpy as np
from numpy.typing import ArrayLike

from tsrust._native import data, runtime
from tsrust._runtime.parameters import check_bool, check_int
from tsrust._runtime.safe_write import replacing
from tsrust._runtime.types import CollectionLike, Floats, Labels
from tsrust._series.arrays import unmasked
from tsrust._series.collection import Collection
from tsrust._series.input import as_collection

# The format has only plain words for labels. For any others, `write_ts` says in a first-line
# comment how they are written, and these functions read them back.
_LABEL_NOTE = re.compile(rb"(?:\xef\xbb\xbf)?# tsrust labels: ([a-z -]*[a-z])")
_LABEL_READERS: dict[str, Callable[[str], Any]] = {
    "integers": int,
    "booleans": {"False": False, "True": True}.__getitem__,
    "percent-encoded text": lambda word: unquote(word.removesuffix("%"), errors="surrogatepass"),
    "percent-encoded bytes": lambda word: unquote_to_bytes(word.removesuffix("%")),
}


def read_series(
    path: str | os.PathLike[str],
    *,
    label: str | int | None = "auto",
    decimal: Literal[".", ","] | None = None,
    header: bool | None = None,
) -> tuple[Floats | list[Floats], Labels | None]:
    """Read a file that has one series on each line.

    The format is told from the content: ``.ts``, plain or relational ARFF, or rows of values and
    a label, separated by tabs (the UCR archive's ``.tsv``), semicolons, commas, bars or spaces.
    For a table with one row for each time point, use `from_table` or `read_logs`.

    Parameters
    ----------
    path : str or path-like
        The file, in UTF-8.
    label : str, int or None, default="auto"
        The name or position of the column with the labels, or None if there is none. By default it
        is the column called ``label``, ``class`` or ``target``; else the first, if it holds words
        or whole numbers that can be classes; else the last. In ARFF it is the last nominal
        attribute, or a numeric one that is not numbered like the rest (``att1``, ``att2``,
        ``price``). A first column of row numbers or ids is neither label nor value. Under a header
        such as ``t1,t2,t3``, the values are the numbered columns, in the order of their numbers.
    decimal : {".", ","}, optional
        The decimal mark of delimited text. It is needed only if every number looks like ``1,234``.
    header : bool, optional
        Whether delimited text has a row of column names. It is needed only if they are numbers.

    Returns
    -------
    X : ndarray of shape (n_cases, n_channels, n_timepoints), or list of 2-D ndarrays
        A list if the lengths differ. Missing values are NaN, and so are the steps that ``.ts``
        timestamps skip. If ARFF or delimited text lacks values only at the ends of its series,
        they are padding, and are dropped. ARFF's instance weights are left out.
    y : ndarray of shape (n_cases,) or None
        Labels as strings, spelled as in the file; floats for regression; None if there are none.
        Where only some classes of an ARFF file are ``?``, those are None.

    Raises
    ------
    ValueError
        If the file is damaged or ambiguous. The message gives the file and the line.

    Examples
    --------
    >>> from tsrust.datasets import read_series
    >>> with open("moves.csv", "w") as file:
    ...     print("Up,1,2,4", file=file)
    ...     print("007,3,1,NaN", file=file)
    >>> X, y = read_series("moves.csv")
    >>> X
    [array([[1., 2., 4.]]), array([[3., 1.]])]
    >>> y.tolist()
    ['Up', '007']
    """
    decimal_comma = is_decimal_comma(decimal)
    header = None if header is None else check_bool("header", header)
    if not (label is None or isinstance(label, str)):
        label = check_int("label", label, -(2**31), 2**31)
    with open(os.fspath(path), "rb") as file:
        runtime.ensure_fits(os.fstat(file.fileno()).st_size, f"the text of {path}")
        return parse_series(file.read(), str(path), label, decimal_comma, header)


def parse_series(
    content: bytes,
    source: str,
    label: str | int | None = "auto",
    decimal_comma: bool | None = None,
    header: bool | None = None,
) -> tuple[Floats | list[Floats], Labels | None]:
    """Do the work of `read_series`. `source` names the file in messages."""
    try:
        parts, targets = data.read(content, label, decimal_comma, header)
        if isinstance(targets, tuple):
            names, codes = targets
            y: Labels | None = _read_labels(names, content)[codes]
        else:
            y = targets
    except ValueError as error:
        raise type(error)(f"In {source}, {error}.") from None
    return Collection(*parts, layout="3d").unpack(), y


def is_decimal_comma(decimal: object) -> bool | None:
    """Check the `decimal` parameter, and return it as the binding takes it."""
    if decimal is not None and not (isinstance(decimal, str) and decimal in (".", ",")):
        raise ValueError(f'decimal must be ".", "," or None, not {decimal!r}.')
    return None if decimal is None else decimal == ","


def write_ts(path: str | os.PathLike[str], X: CollectionLike, y: ArrayLike | None = None) -> None:
    """Write series to a ``.ts`` file, from which `read_series` gets the same values and labels.

    Parameters
    ----------
    path : str or path-like
        The file to write. An existing file is replaced only once the new one is complete.
    X : collection of series
        Any number of channels and any lengths. NaN is written as missing.
    y : array-like of shape (n_cases,), optional
        Strings, integers or booleans are class labels, and floats are regression targets. Labels
        that the format cannot hold, such as those with spaces or colons, are percent-encoded.

    Examples
    --------
    >>> from tsrust.datasets import read_series, write_ts
    >>> write_ts("moves.ts", [[0.1, 0.2], [0.3]], ["stairs: up", "Up"])
    >>> X, y = read_series("moves.ts")
    >>> X, y.tolist()
    ([array([[0.1, 0.2]]), array([[0.3]])], ['stairs: up', 'Up'])
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"The path comes first, as in write_ts(path, X, y), not a {type(path)}.")
    series = as_collection(X, allow_nan=True)
    kind, words = ("none", []) if y is None else _write_labels(y, len(series))
    length = series.common_length()
    lines = [
        f"# tsrust labels: {kind}" if kind in _LABEL_READERS else "",
        f"@problemName {_percent_encode(Path(path).stem)}",
        "@timeStamps false",
        f"@missing {str(np.isnan(series.values).any()).lower()}",
        f"@univariate {str(series.n_channels == 1).lower()}",
        f"@dimensions {series.n_channels}" if series.n_channels > 1 else "",
        f"@equalLength true\n@seriesLength {length}" if length else "@equalLength false",
        {"none": "@classLabel false", "targets": "@targetLabel true"}.get(kind)
        or f"@classLabel true {' '.join(sorted(set(words)))}",
        "@data\n",
    ]
    rows = data.write_ts_rows(series, words)
    with replacing(path) as file:
        file.writelines(["\n".join(filter(None, lines)).encode(), rows.data])


def _write_labels(y: ArrayLike, n_cases: int) -> tuple[str, list[str]]:
    """Return the kind of `y`, and a word for each case."""
    given = np.asarray(unmasked(y, "y"), dtype=object)
    if given.shape != (n_cases,):
        raise ValueError(f"y has shape {given.shape}, but X has {n_cases} cases.")
    labels = given.tolist()
    types = set(map(type, labels))

    def all_are(*kinds: type) -> bool:
        return all(issubclass(one, kinds) for one in types)

    if all_are(str) and all(map(_is_plain_word, set(labels))):
        return "words", labels
    if all_are(str) or all_are(bytes):
        words = {label: _percent_encode(label) for label in set(labels)}
        kind = "percent-encoded text" if all_are(str) else "percent-encoded bytes"
        return kind, [words[label] for label in labels]
    if all_are(int, np.integer, np.bool_):
        if all_are(bool, np.bool_):
            return "booleans", [str(label) for label in labels]
        return "integers", [str(int(label)) for label in labels]
    if all_are(int, float, np.integer, np.floating):
        targets = given.astype(np.float64)
        if np.isinf(targets).any():
            raise ValueError(f"y has infinity in case {np.argmax(np.isinf(targets))}.")
        return "targets", [repr(target) for target in targets.tolist()]
    found = " and ".join(sorted(one.__name__ for one in types))
    raise ValueError(f"y must hold only strings or only numbers, but it has {found}.")


def _is_plain_word(label: str) -> bool:
    is_word = label.isprintable() and label != "" and " " not in label and ":" not in label
    return is_word and unicodedata.is_normalized("NFC", label)


def _percent_encode(label: str | bytes) -> str:
    """Return an ASCII word. A bare "%", which nothing else gives, stands for the empty label."""
    encoded = label.encode(errors="surrogatepass") if isinstance(label, str) else label
    return quote(encoded) or "%"


def _read_labels(names: list[str], content: bytes) -> Labels:
    """Return the distinct labels of a file as they were before `write_ts`, if it wrote them."""
    # The way that an accent is stored cannot be seen, so it does not make another class.
    first: dict[str, str] = {}
    labels: list[Any] = [
        first.setdefault(unicodedata.normalize("NFC", x), x) or None for x in names
    ]
    if note := _LABEL_NOTE.match(content):
        kind = note[1].decode("ascii")
        try:
            labels = [_LABEL_READERS[kind](name) for name in names]
        except KeyError, ValueError:
            raise ValueError(f"line 1: the labels are not {kind}; delete this line") from None
    # NumPy's own types would drop a final NUL, and round a mix of huge and negative integers.
    array = np.array(labels)
    return (
        array if array.dtype.kind != "f" and array.tolist() == labels else np.array(labels, object)
    )
