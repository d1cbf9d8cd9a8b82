"""Downloads, against a server on loopback."""

import hashlib
import random
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from publishers import write_dsa

from domgen.data.datasets.catalogue import DATASETS, Download
from domgen.data.datasets.download import download, list_datasets
from domgen.data.datasets.loading import load_dataset
from domgen.data.errors import DomgenError
from domgen.data.sources import files_below


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        status, length, content = server.replies[self.path]
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.takes_ranges else 0
        server.starts.append(start)
        self.send_response(server.errors.pop(0) if server.errors else 206 if start else status)
        if server.gives_length:
            self.send_header("Content-Length", str(length - start))
        self.end_headers()
        self.wfile.write(content[start:][: server.cuts.pop(0) if server.cuts else None])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(sys.modules[download.__module__], "RETRY_WAITS", (0, 0))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.starts, server.replies = [], [], {}
        server.takes_ranges = server.gives_length = True
        server.errors, server.cuts = [], []  # the next replies' statuses, and where they break off
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()

        def publish(files):
            """Makes `files` the whole of the set dsa."""
            host, downloads = f"http://127.0.0.1:{server.server_port}", []
            for path, content in files.items():
                server.replies[path] = (200, len(content), content)
                digest = hashlib.sha256(content).hexdigest()
                downloads.append(Download(host + path, len(content), digest))
            monkeypatch.setitem(DATASETS, "dsa", replace(DATASETS["dsa"], downloads=downloads))

        server.publish = publish
        yield server
        server.shutdown()


def status(data_dir):
    return list_datasets(data_dir).set_index("name").loc["dsa", "status"]


def test_a_download_can_be_loaded_and_is_not_fetched_twice(server, tmp_path, capsys):
    write_dsa(tmp_path, subjects=[2], segments=1)
    server.publish({"/the%20set.zip": next(tmp_path.glob("*.zip")).read_bytes()})
    assert status(tmp_path).startswith("missing: download")
    assert download("dsa", tmp_path) == download("dsa", tmp_path) == tmp_path / "dsa"
    assert len(server.requests) == 1 and status(tmp_path).startswith("present: 1 file,")
    assert load_dataset("dsa", tmp_path).files[0].name == "the set.zip"
    printed = capsys.readouterr()
    assert "100%" in printed.err and not printed.out


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, 6, b"sec"), "Could not download"),
        ((200, 3, b"sec"), "it has 3 bytes, not 6"),
        ((200, 6, b"SECOND"), "its SHA-256 is not"),
        ((404, 0, b""), "404"),
    ],
)
def test_a_failure_leaves_no_half_file_and_resumes(server, tmp_path, reply, message):
    files = {"/a.csv": b"first", "/b.csv": b"second"}
    server.publish(files)
    server.replies["/b.csv"] = reply
    with pytest.raises(DomgenError, match=message):
        download("dsa", tmp_path)
    assert [path.name for path in files_below(tmp_path)] == ["a.csv"]
    server.publish(files)
    assert (download("dsa", tmp_path) / "b.csv").read_bytes() == b"second"
    assert server.requests.count("/a.csv") == 1


PIECE = 2**17
LARGE = random.Random(0).randbytes(6 * PIECE)


@pytest.mark.parametrize("gives_length", [True, False])
@pytest.mark.parametrize("takes_ranges", [True, False])
def test_a_broken_connection_is_resumed(server, tmp_path, capsys, gives_length, takes_ranges):
    server.publish({"/a.csv": LARGE})
    server.gives_length, server.takes_ranges = gives_length, takes_ranges
    server.cuts = [PIECE] * (5 if takes_ranges else 2)
    assert [path.read_bytes() for path in download("dsa", tmp_path).iterdir()] == [LARGE]
    assert server.starts == ([*range(0, len(LARGE), PIECE)] if takes_ranges else [0, 0, 0])
    assert "100%" in capsys.readouterr().err


def test_a_second_run_resumes_where_the_first_gave_up(server, tmp_path):
    server.publish({"/a.csv": LARGE})
    server.cuts = [PIECE, 0, 0]
    with pytest.raises(DomgenError, match="again to resume"):
        download("dsa", tmp_path)
    assert status(tmp_path).startswith("missing")
    assert (download("dsa", tmp_path) / "a.csv").read_bytes() == LARGE
    assert server.starts == [0, PIECE, PIECE, PIECE]


def test_a_busy_server_is_asked_again_but_a_missing_file_is_not(server, tmp_path):
    server.publish({"/a.csv": b"first"})
    server.errors = [503, 429, 404]
    with pytest.raises(DomgenError, match="404"):
        download("dsa", tmp_path)
    server.errors = [404]
    with pytest.raises(DomgenError, match="404"):
        download("dsa", tmp_path)
    assert len(server.requests) == 4


def test_a_users_own_file_is_not_replaced(server, tmp_path):
    server.publish({"/a.csv": b"first"})
    (download("dsa", tmp_path) / "a.csv").write_text("my own edit")
    with pytest.raises(DomgenError, match="not the published file"):
        download("dsa", tmp_path)
    assert (tmp_path / "dsa/a.csv").read_text() == "my own edit"


def test_a_set_too_large_for_the_disk_is_refused_first(server, tmp_path, monkeypatch):
    server.publish({"/a.csv": b"first"})
    huge = [replace(file, size=10**18) for file in DATASETS["dsa"].downloads]
    monkeypatch.setitem(DATASETS, "dsa", replace(DATASETS["dsa"], downloads=huge))
    with pytest.raises(DomgenError, match="MB free"):
        download("dsa", tmp_path)
    assert not server.requests
