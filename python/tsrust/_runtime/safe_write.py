"""Writing a file so that a failure leaves the old one whole."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[BinaryIO]:
    """Open a new file beside `path`, and put it in the place of `path` once it is complete."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: there is no folder {target.parent}.")
    old = _replaceable(path) if os.path.exists(path) else None
    draft = target.with_name(f".tsrust-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if old:
                shutil.copystat(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        if old is None or _take_owner(draft, old):
            draft.replace(target)
        else:
            # Only writing into the old file keeps an owner whom we cannot give files to.
            shutil.copyfile(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def _replaceable(path: str | PathLike[str]) -> os.stat_result:
    status = os.stat(path)
    if stat.S_ISDIR(status.st_mode):
        raise IsADirectoryError(f"Cannot write {path}: it is a folder.")
    if not stat.S_ISREG(status.st_mode):
        raise OSError(f"Cannot write {path}: it is a pipe or a device, not a regular file.")
    # A rename needs no permission on the file itself, and root has them all.
    if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(f"Cannot write {path}: it is read-only.")
    return status


def _take_owner(draft: Path, old: os.stat_result) -> bool:
    new = draft.stat()
    try:
        if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
            shutil.chown(draft, old.st_uid, old.st_gid)
    except OSError:
        return False
    return True
