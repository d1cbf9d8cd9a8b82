"""Downloads, against a server on loopback."""

import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from publishers import write_dsa

from domgen.data.catalogue import DATASETS, Download, load_dataset
from domgen.data.dataset import DomgenError
from domgen.data.download import download, list_datasets


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        status, length, content = self.server.replies[self.path]
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.replies = [], {}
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
    assert [path.name for path in (tmp_path / "dsa").iterdir()] == ["a.csv"]
    server.publish(files)
    assert (download("dsa", tmp_path) / "b.csv").read_bytes() == b"second"
    assert server.requests == ["/a.csv", "/b.csv", "/b.csv"]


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
