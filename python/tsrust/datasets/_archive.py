"""Downloads from the UCR and UEA archives."""

import json
import math
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tsrust._native import runtime
from tsrust._runtime.extras import needs_extra
from tsrust._runtime.memory import TooLargeError
from tsrust._runtime.types import Floats, Labels
from tsrust.datasets._files import parse_series

_SITE = "https://timeseriesclassification.com/aeon-toolkit"
_ZENODO = "https://zenodo.org"
_CHECK_THE_NAME = "Check the name and its capitals."
# The seconds between tries, and the most that a server may ask for.
_PAUSES, _LONGEST_PAUSE = (0.5, 1.0, 2.0, 4.0), 60
_BUSY = {408, 429, 500, 502, 503, 504}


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
    base_url: str | None = None,
    zenodo_url: str | None = None,
) -> Split:
    """Download a set of the UCR or UEA archive, or read it from the cache.

    It asks timeseriesclassification.com, and then the ``tsml`` community on zenodo.org. A host that
    is busy or breaks off is tried five times, with pauses of up to a minute if it asks for them. A
    download enters the cache only once it has been read without fault. This needs pooch, the
    ``download`` extra.

    Parameters
    ----------
    name : str
        The set, spelled as the archive does: ``"GunPoint"``.
    cache : str or path-like, optional
        The folder for downloads. By default it is ``tsrust`` in the user's cache folder.
    base_url : str, optional
        A mirror of the site, which has ``NAME.zip`` with ``NAME_TRAIN.ts`` and ``NAME_TEST.ts``.
    zenodo_url : str, optional
        The address of Zenodo. If either address is given, no host that was left out is asked.

    Returns
    -------
    X_train, y_train, X_test, y_test
        As `read_series` gives them, in a named tuple.

    Raises
    ------
    ValueError
        If each host sends something other than the set, as they do for an unknown name.
    OSError
        If no download succeeds, and a host was out of reach or answered with an error such as 404.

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

    path = Path(pooch.os_cache("tsrust") if cache is None else cache).expanduser() / f"{name}.zip"
    if path.exists():
        return _read_zip(path, name, str(path), "Delete it to download it again.")
    if base_url is None and zenodo_url is None:
        base_url, zenodo_url = _SITE, _ZENODO
    path.parent.mkdir(parents=True, exist_ok=True)
    failures: list[Exception] = []
    for host, download in [(base_url, _from_site), (zenodo_url, _from_zenodo)]:
        if host is None:
            continue
        with TemporaryDirectory(dir=path.parent) as folder:
            try:
                source = download(host.rstrip("/"), name, draft := Path(folder, path.name))
                # The site answers an unknown name with an ordinary page.
                split = _read_zip(draft, name, source, _CHECK_THE_NAME)
            except TooLargeError:
                raise
            except (OSError, ValueError) as error:
                failures.append(error)
            else:
                draft.replace(path)
                return split
    kind = OSError if any(isinstance(error, OSError) for error in failures) else ValueError
    raise kind("\n".join([f"{name} could not be downloaded.", *map(str, failures)])) from failures[
        0
    ]


def _from_site(host: str, name: str, path: Path) -> str:
    """Download the set's zip to `path`, and return where it came from."""
    _download(url := f"{host}/{name}.zip", path)
    return url


def _from_zenodo(host: str, name: str, path: Path) -> str:
    """Do what `_from_site` does. A record has the zip, or loose files, which are then zipped."""
    from zipfile import ZipFile

    _download(url := f"{host}/api/communities/tsml/records?q={name}&size=25", path)
    try:
        records = [
            {file["key"]: file["links"]["self"] for file in record.get("files", [])}
            for record in json.loads(path.read_bytes())["hits"]["hits"]
        ]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise OSError(f"{url} did not answer with a list of records ({error!r}).") from None
    for links in records:
        if all(member in links for member in _members(name)):
            with ZipFile(path, "w") as archive:
                for member in _members(name):
                    _download(links[member], path.with_name(member))
                    archive.write(path.with_name(member), member)
            return host
        if path.name in links:
            _download(links[path.name], path)
            return host
    raise ValueError(f"{host} has no record with the files of {name}. {_CHECK_THE_NAME}")


def _download(url: str, path: Path) -> None:
    """Try again after a broken connection or a busy server, waiting as long as that asks."""
    import pooch
    import requests
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    passing = requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError
    for pause in (*_PAUSES, math.inf):
        try:
            pooch.HTTPDownloader(timeout=30)(url, str(path), None)
            return
        except (requests.HTTPError, *passing) as error:
            if (reply := error.response) is not None:
                reply.close()
                with suppress(InvalidHeader):
                    pause = max(
                        pause, Retry().parse_retry_after(reply.headers.get("Retry-After", "0"))
                    )
            if pause > _LONGEST_PAUSE or (reply is not None and reply.status_code not in _BUSY):
                raise
        time.sleep(pause)


def _members(name: str) -> list[str]:
    return [f"{name}_TRAIN.ts", f"{name}_TEST.ts"]


def _read_zip(path: Path, name: str, source: str, remedy: str) -> Split:
    from zipfile import ZipFile

    members = _members(name)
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
