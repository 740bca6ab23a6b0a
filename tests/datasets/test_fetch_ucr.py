"""Every request goes to a server that the test starts on the loopback address."""

import io
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from zipfile import ZipFile

import pytest

from tsrust.datasets import fetch_ucr

pytest.importorskip("pooch")


def archive(test_row="3,4:b"):
    content = io.BytesIO()
    with ZipFile(content, "w") as members:
        members.writestr("Toy_TRAIN.ts", "@classLabel true a b\n@data\n1,2:a\n")
        members.writestr("Toy_TEST.ts", f"@classLabel true a b\n@data\n{test_row}\n")
    return content.getvalue()


@pytest.fixture
def site(monkeypatch, tmp_path):
    """A server that gives out its `replies` in turn, and a `fetch` that is pointed at it."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, n_missing = server.replies.pop(0)
            server.paths.append(self.path)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body) + n_missing))
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.paths = [], []
        url = f"http://127.0.0.1:{server.server_port}/sets"
        server.fetch = partial(fetch_ucr, cache=tmp_path, base_url=url)
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_set_is_downloaded_once(site):
    site.replies.append((200, archive(), 0))
    for _ in range(2):
        parts = [part.tolist() for part in site.fetch("Toy")]
        assert parts == [[[[1, 2]]], ["a"], [[[3, 4]]], ["b"]]
    assert site.paths == ["/sets/Toy.zip"]


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        ((200, b"<html>Not found</html>", 0), ValueError, "not a zip archive .* Check the name"),
        ((200, archive()[:100], 0), ValueError, "not a zip archive"),
        ((200, archive("3,x:b"), 0), ValueError, "Toy_TEST.ts of .*, line 3"),
        ((200, archive()[:100], 50), OSError, "IncompleteRead"),
        ((404, b"", 0), OSError, "404"),
    ],
    ids=["page", "short zip", "bad file", "cut off", "not found"],
)
def test_a_failed_download_leaves_nothing_behind(site, tmp_path, reply, error, message):
    site.replies += [reply, (200, archive(), 0)]
    with pytest.raises(error, match=message):
        site.fetch("Toy")
    assert not list(tmp_path.iterdir())
    assert site.fetch("Toy").y_test.tolist() == ["b"]


def test_a_damaged_cache_entry_is_named(site, tmp_path):
    (tmp_path / "Toy.zip").write_bytes(b"damaged")
    with pytest.raises(ValueError, match=r"Toy\.zip is not a zip .* Delete it"):
        site.fetch("Toy")


@pytest.mark.parametrize("name", ["", "../Toy", "Toy?x", None])
def test_a_name_cannot_be_a_path(site, name):
    with pytest.raises(ValueError, match="name must be"):
        site.fetch(name)
    assert not site.paths
