"""Every request goes to a server that the test starts on the loopback address."""

import io
import json
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

from tsrust.datasets import _archive, fetch_ucr

pytest.importorskip("pooch")


TRAIN = "@classLabel true a b\n@data\n1,2:a\n"
TEST = TRAIN.replace("1,2:a", "3,4:b")
SEARCH = "/api/communities/tsml/records?q=Toy&size=25"


def archive(test_row="3,4:b"):
    content = io.BytesIO()
    with ZipFile(content, "w") as members:
        members.writestr("Toy_TRAIN.ts", TRAIN)
        members.writestr("Toy_TEST.ts", TEST.replace("3,4:b", test_row))
    return content.getvalue()


@pytest.fixture
def site(monkeypatch, tmp_path):
    """A server that gives out its `replies` in turn, and that stands for every host."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, headers = server.replies.pop(0)
            server.paths.append(self.path)
            self.send_response(status)
            for header in ({"Content-Length": len(body)} | headers).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.paths, server.pauses = [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(_archive, "_SITE", f"{server.url}/default")
        monkeypatch.setattr(_archive, "_ZENODO", server.url)
        monkeypatch.setattr(_archive, "time", SimpleNamespace(sleep=server.pauses.append))
        server.fetch = partial(fetch_ucr, cache=tmp_path, base_url=f"{server.url}/sets")
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_set_is_downloaded_once(site):
    site.replies.append((200, archive(), {}))
    for _ in range(2):
        parts = [part.tolist() for part in site.fetch("Toy")]
        assert parts == [[[[1, 2]]], ["a"], [[[3, 4]]], ["b"]]
    assert site.paths == ["/sets/Toy.zip"]


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        ((200, b"<html>Not found</html>", {}), ValueError, "not a zip archive .* Check the name"),
        ((200, archive()[:100], {}), ValueError, "not a zip archive"),
        ((200, archive("3,x:b"), {}), ValueError, "Toy_TEST.ts of .*, line 3"),
        ((429, b"", {"Retry-After": 3600}), OSError, "429"),
        ((404, b"", {}), OSError, "404"),
    ],
    ids=["page", "short zip", "bad file", "come back in an hour", "not found"],
)
def test_a_failed_download_leaves_nothing_behind(site, tmp_path, reply, error, message):
    site.replies += [reply, (200, archive(), {})]
    with pytest.raises(error, match=message):
        site.fetch("Toy")
    assert not list(tmp_path.iterdir())
    assert site.fetch("Toy").y_test.tolist() == ["b"]


def test_what_is_transient_is_tried_again(site):
    site.replies += [
        (503, b"", {"Retry-After": "soon"}),
        (429, b"", {"Retry-After": 7}),
        (200, archive()[:100], {"Content-Length": 150}),
        (200, archive(), {}),
    ]
    assert site.fetch("Toy").y_test.tolist() == ["b"]
    assert site.pauses == [0.5, 7, 2]


def records(site, *file_lists):
    hits = [
        {"files": [{"key": name, "links": {"self": f"{site.url}/{name}"}} for name in names]}
        for names in file_lists
    ]
    return 200, json.dumps({"hits": {"hits": hits}}).encode(), {}


@pytest.mark.parametrize(
    "files",
    [{"Toy.zip": archive()}, {"Toy_TRAIN.ts": TRAIN.encode(), "Toy_TEST.ts": TEST.encode()}],
    ids=["zip", "loose"],
)
def test_zenodo_stands_in_when_the_site_is_down(site, tmp_path, files):
    site.replies += [(503, b"", {})] * 5 + [records(site, ["Toy2.zip"], ["Toy.png", *files])]
    site.replies += [(200, content, {}) for content in files.values()]
    for _ in range(2):
        assert site.fetch("Toy", base_url=None).X_test.tolist() == [[[3, 4]]]
    assert site.paths == ["/default/Toy.zip"] * 5 + [SEARCH, *(f"/{name}" for name in files)]
    assert [path.name for path in tmp_path.iterdir()] == ["Toy.zip"]


def test_the_error_tells_what_each_host_said(site):
    page = (200, b"<html>", {})
    site.replies += [page, records(site, ["Toy2.zip"]), page]
    with pytest.raises(ValueError, match=r"not a zip archive .*\n.* has no record"):
        site.fetch("Toy", base_url=None)
    with pytest.raises(OSError, match="did not answer with a list of records"):
        site.fetch("Toy", base_url=None, zenodo_url=site.url)
    assert site.paths == ["/default/Toy.zip", SEARCH, SEARCH]


def test_a_damaged_cache_entry_is_named(site, tmp_path):
    (tmp_path / "Toy.zip").write_bytes(b"damaged")
    with pytest.raises(ValueError, match=r"Toy\.zip is not a zip .* Delete it"):
        site.fetch("Toy")


@pytest.mark.parametrize("name", ["", "../Toy", "Toy?x", None])
def test_a_name_cannot_be_a_path(site, name):
    with pytest.raises(ValueError, match="name must be"):
        site.fetch(name)
    assert not site.paths
