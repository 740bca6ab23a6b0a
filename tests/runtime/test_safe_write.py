import os
import stat

import pytest

from tsrust._runtime.safe_write import replacing

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs owners and pipes")


def write(path):
    with replacing(path) as file:
        file.write(b"new")


@pytest.fixture
def old(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    return tmp_path / "file"


def test_a_read_only_file_is_left_alone(old):
    old.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        write(old)
    assert (old.read_bytes(), os.listdir(old.parent)) == (b"old", ["file"])


@posix_only
def test_a_pipe_stays_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        write(tmp_path / "pipe")
    assert (tmp_path / "pipe").is_fifo()


@posix_only
@pytest.mark.parametrize("may_give_files_away", [True, False])
def test_the_owner_and_mode_are_kept(old, may_give_files_away, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    owner = os.getuid() or 4321
    os.chown(old, owner, -1)
    old.chmod(0o640)
    if not may_give_files_away:
        monkeypatch.setattr(os, "chown", refuse)
    write(old)
    assert (old.stat().st_uid, stat.S_IMODE(old.stat().st_mode)) == (owner, 0o640)
    assert (old.read_bytes(), os.listdir(old.parent)) == (b"new", ["file"])
