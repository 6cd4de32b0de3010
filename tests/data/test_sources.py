"""Downloads from a web address, against a server on loopback."""

import hashlib
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from hrbench.data.loading import load_problems
from hrbench.errors import InputError
from hrbench.study.selection import Selection
from hrbench.study.study import Study

ROWS = b'{"problem": "q", "answer": "7"}\n'


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self.send_response(404 if "absent" in self.path else 200)
        self.end_headers()
        self.wfile.write(ROWS)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / name)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.url = [], f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_file_is_downloaded_once(spec, server):
    dataset = spec(download={"url": f"{server.url}/rows.jsonl", "sha256": hashlib.sha256(ROWS).hexdigest()})
    assert [load_problems(dataset)[0].gold for _ in range(2)] == ["7", "7"]
    assert server.paths == ["/rows.jsonl"]


def test_a_download_with_another_digest_is_refused(spec, server):
    with pytest.raises(InputError, match=r"download\.sha256"):
        load_problems(spec(download={"url": f"{server.url}/rows.jsonl", "sha256": "0" * 64}))


def test_a_failed_download_names_a_way_to_a_local_copy_that_works_in_a_built_in_study(project, server):
    def math500(*settings):
        gone = f"overrides.datasets.math500={{download: {{url: '{server.url}/absent.jsonl'}}}}"
        settings = ("overrides.datasets.math500.hub=null", gone, *settings)
        return Study(Selection("cards", set=settings)).datasets["math500"]

    copy = project.folder / "copy.jsonl"
    copy.write_text('{"unique_id": "1", "problem": "q", "answer": "7"}\n')
    project.manifest("dataset", "math500", extends="math500", path=copy)
    with pytest.raises(InputError, match="404") as refusal:
        load_problems(math500())
    advised = re.search(r"--set (\S+=)PATH", str(refusal.value))[1] + copy.name
    assert math500(advised).path == math500("folders=[manifests]").path == copy
