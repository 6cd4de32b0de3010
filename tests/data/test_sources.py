"""The download libraries, against a server on loopback."""

import hashlib
import json
import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from hrbench.data.loading import load_problems
from hrbench.errors import InputError

ROWS = b'{"problem": "q", "answer": "7"}\n'
COMMIT = "a" * 40

# huggingface_hub reads its address when it is imported, so it gets a process of its own.
FROM_HUB = """
from hrbench.data.sources import dataset_files
from hrbench.data.spec import DatasetSpec, Hub
from hrbench.errors import InputError
for name in ("open", "gated", "absent"):
    spec = DatasetSpec("d", "d", "math", hub=Hub(f"us/{name}", "test.jsonl"))
    try:
        print(dataset_files(spec)[0].read_bytes())
    except InputError as error:
        print(repr(str(error)))
"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        self.server.paths.append(self.path)
        status, headers, body = 200, {"X-Repo-Commit": COMMIT, "ETag": '"1"'}, ROWS
        if "absent" in self.path:
            status, headers, body = 404, {"X-Error-Code": "RepoNotFound"}, b""
        elif "/tree/" in self.path:
            files = [
                {"type": "file", "path": p, "size": len(ROWS), "oid": "1"} for p in ("test.jsonl", "big")
            ]
            body = json.dumps(files).encode()
        elif self.path.startswith("/api/"):
            body = json.dumps({"id": "us/open", "sha": COMMIT}).encode()
        elif "gated" in self.path:
            status, headers, body = 401, {"X-Error-Code": "GatedRepo"}, b""
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        return body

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


def test_a_failed_download_says_how_to_use_a_local_copy(spec, server):
    with pytest.raises(InputError, match=r"(?s)404.*set `path`"):
        load_problems(spec(download={"url": f"{server.url}/absent.jsonl"}))


def test_the_hub_gives_only_the_named_file_and_a_gated_one_says_how_to_get_access(server, tmp_path):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING"))
    }
    environment |= {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"}
    printed = subprocess.check_output([sys.executable, "-c", FROM_HUB], env=environment, text=True)
    content, gated, absent = printed.splitlines()
    assert content == repr(ROWS)
    assert not any(path.endswith("/big") for path in server.paths)
    assert "Accept its terms at https://huggingface.co/datasets/us/gated" in gated
    assert "cannot fetch us/absent" in absent
    assert "set `path`" in absent
