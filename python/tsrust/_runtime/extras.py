"""Importing the libraries that only some features need."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into a message that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {error.name}, from tsrust's {extra} extra: pip install {error.name}",
            name=error.name,
        ) from error
