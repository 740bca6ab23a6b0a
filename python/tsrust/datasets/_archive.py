"""Downloads from the UCR and UEA archives."""

import os
import re
from typing import Any, NamedTuple

from tsrust._native import runtime
from tsrust._runtime.extras import needs_extra
from tsrust._runtime.memory import TooLargeError
from tsrust._runtime.types import Floats, Labels
from tsrust.datasets._files import parse_series


class Split(NamedTuple):
    """An archive set in its published split."""

    X_train: Floats | list[Floats]
    y_train: Labels | None
    X_test: Floats | list[Floats]
    y_test: Labels | None


def fetch_ucr(
    name: str,
    *,
    cache: str | os.PathLike[str] | None = None,
    base_url: str = "https://timeseriesclassification.com/aeon-toolkit",
) -> Split:
    """Download a set of the UCR or UEA archive, or read it from the cache.

    A download enters the cache only once it has been read without fault. This needs pooch, the
    ``download`` extra.

    Parameters
    ----------
    name : str
        The set, spelled as the archive does: ``"GunPoint"``.
    cache : str or path-like, optional
        The folder for downloads. By default it is ``tsrust`` in the user's cache folder.
    base_url : str, default="https://timeseriesclassification.com/aeon-toolkit"
        The site or mirror, which has ``NAME.zip`` with ``NAME_TRAIN.ts`` and ``NAME_TEST.ts``.

    Returns
    -------
    X_train, y_train, X_test, y_test
        As `read_series` gives them, in a named tuple.

    Raises
    ------
    ValueError
        If the site sends something other than the set, as it does for an unknown name.
    OSError
        If the download fails, or the site answers with an error such as 404.

    References
    ----------
    H. A. Dau et al., "The UCR time series archive", IEEE/CAA Journal of Automatica Sinica 6(6),
    2019. A. Bagnall et al., "The UEA multivariate time series classification archive, 2018",
    arXiv:1811.00075.

    Examples
    --------
    >>> from tsrust.datasets import fetch_ucr
    >>> X_train, y_train, X_test, y_test = fetch_ucr("GunPoint")  # doctest: +SKIP
    """
    if not (isinstance(name, str) and re.fullmatch(r"[\w-]+", name, re.ASCII)):
        raise ValueError(f"name must be the name of a set, such as 'GunPoint', not {name!r}.")
    with needs_extra("download"):
        import pooch

    downloaded: list[Split] = []

    def download(url: str, temporary_file: str, store: Any) -> None:
        pooch.HTTPDownloader(timeout=30)(url, temporary_file, store)
        # The site answers an unknown name with an ordinary page. On an error pooch keeps nothing.
        downloaded.append(_read_zip(temporary_file, name, url, "Check the name and its capitals."))

    folder = pooch.os_cache("tsrust") if cache is None else cache
    store = pooch.create(folder, f"{base_url.rstrip('/')}/", registry={f"{name}.zip": None})
    path = store.fetch(f"{name}.zip", downloader=download)
    if downloaded:
        return downloaded[0]
    return _read_zip(path, name, path, "Delete it to download it again.")


def _read_zip(path: str, name: str, source: str, remedy: str) -> Split:
    from zipfile import ZipFile

    members = [f"{name}_TRAIN.ts", f"{name}_TEST.ts"]
    try:
        with ZipFile(path) as archive:
            runtime.ensure_fits(sum(archive.getinfo(one).file_size for one in members), source)
            contents = [archive.read(member) for member in members]
    except TooLargeError:
        raise
    # zipfile and each of its decompressors have their own ways to fail.
    except Exception as error:
        raise ValueError(
            f"{source} is not a zip archive with {' and '.join(members)} ({error}). {remedy}"
        ) from error
    train, test = map(
        parse_series, contents, [f"{member} of {source}" for member in members], strict=True
    )
    return Split(*train, *test)
