"""huggingface_hub's real client, against a hub on loopback."""

import json
import os
import re
import socket
import subprocess
import sys

import pytest

from tests.loopback import LoopbackHandler, LoopbackServer

ROWS = '{"problem": "q", "answer": "7"}\n'
LATEST = "a" * 40
QWEN = "c202236235762e1c871ad0ccb60c8ee5ba337b9a"
FAULTS = {
    "gated": (401, "GatedRepo", "Accept its terms at https://huggingface.co/datasets/us/gated"),
    "absent": (404, "RepoNotFound", "no such repository, or it is private. Check `hub.repo`"),
    "moved": (404, "RevisionNotFound", "no revision main. Set `hub.revision`"),
    "spent": (402, "", "allowance for downloads is spent"),
    "narrow": (403, "", "Give the token the right"),
    "busy": (429, "", "limits the rate"),
    "down": (503, "", "fault of its own (503)"),
}

# The library reads its address when it is imported, so it gets a process of its own, in which no retry waits.
CLIENT = """
import sys, time
from pathlib import Path
from hrbench.data.hub import cached, fetch
from hrbench.data.sources import dataset_files
from hrbench.data.spec import DatasetSpec, Hub
from hrbench.errors import InputError
from hrbench.models.files import small_files
from hrbench.models.spec import ModelSpec
from hrbench.store.root import Store

time.sleep = lambda seconds: None

def dataset(repo, revision=None):
    return dataset_files(DatasetSpec("d", "d", "math", hub=Hub(repo, "test.jsonl", revision)))[0]

def model(repo, store, revision=None):
    return small_files(ModelSpec("m", "m", {}, {}, hub=repo, revision=revision), Store(Path(store))).name

for expression in sys.argv[1:]:
    try:
        print(eval(expression))
    except InputError as error:
        print(error)
"""


class Hub(LoopbackHandler):
    def do_GET(self):
        self.server.bodies.append(self.path)
        commit = next(iter(re.findall(r"\b[0-9a-f]{40}\b", self.path)), LATEST)
        if fault := next((fault for name, fault in FAULTS.items() if f"us/{name}" in self.path), None):
            self.send(fault[0], "", [("X-Error-Code", fault[1])])
        elif "/tree/" in self.path:
            names = ("test.jsonl", "config.json", "big")
            self.send(
                200, json.dumps([{"type": "file", "path": p, "size": len(ROWS), "oid": "1"} for p in names])
            )
        elif self.path.startswith("/api/"):
            self.send(200, json.dumps({"id": "us/open", "sha": commit}))
        else:
            torn = "us/torn" in self.path and self.command == "GET"
            self.send(
                200, ROWS[: -1 if torn else None], [("X-Repo-Commit", commit), ("ETag", '"1"')], dropped=torn
            )

    do_HEAD = do_GET


@pytest.fixture
def hub():
    with LoopbackServer(Hub, None) as server:
        yield server


@pytest.fixture
def ask(hub, project):
    def ask(*expressions, **settings):
        own = re.compile(r"HF_|HUGGING|.*_proxy$", re.I)
        environment = {name: value for name, value in os.environ.items() if not own.match(name)}
        environment |= {"HF_ENDPOINT": hub.url.removesuffix("/v1"), "HF_HOME": "cache", "DO_NOT_TRACK": "1"}
        command = [sys.executable, "-c", CLIENT, *expressions]
        return subprocess.check_output(command, env=environment | settings, text=True).splitlines()

    return ask


def test_only_the_named_file_is_fetched(ask, hub):
    assert ask("dataset('us/open').read_text()")[0] == ROWS.strip()
    assert not any(path.endswith("/big") for path in hub.bodies)


def test_a_download_that_lacks_one_of_its_files_is_not_cached(ask):
    whole = "cached('model', 'us/open', None, ['*.json*']) is not None"
    fetches = (f"fetch('model', 'm', 'us/open', None, ['{name}'])" for name in ("config.json", "test.jsonl"))
    assert ask(*(each for fetch in fetches for each in (fetch, whole)))[1::2] == ["False", "True"]


def test_each_refusal_has_its_own_message(ask):
    *messages, torn = ask(*(f"dataset('us/{name}')" for name in (*FAULTS, "torn")))
    for message, (*_, expected) in zip(messages, FAULTS.values(), strict=True):
        assert expected in message
        assert re.search(r"--set overrides\.datasets\.\S+\.path=PATH", message)
    assert "The download broke off" in torn


def test_without_a_hub_the_message_gives_the_command_that_fetches_the_pinned_commit(ask):
    command = f"hf download Qwen/Qwen3.5-9B --repo-type model --revision {QWEN}"
    (offline,) = ask("model('Qwen/Qwen3.5-9B', 'store')", HF_HUB_OFFLINE="1")
    assert "HF_HUB_OFFLINE is set" in offline
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        (unreached,) = ask("model('Qwen/Qwen3.5-9B', 'store')", HF_ENDPOINT=address)
    assert "cannot be reached" in unreached
    assert command in offline
    assert command in unreached


def test_a_proxy_that_refuses_is_named(ask, hub):
    """The scripted hub is the proxy too, and knows no CONNECT."""
    address = hub.url.removesuffix("/v1")
    (message,) = ask("dataset('us/open')", HF_ENDPOINT=address.replace("http", "https"), HTTPS_PROXY=address)
    assert "The proxy failed" in message


def test_a_pin_holds_unless_the_manifest_or_the_store_has_another_commit(ask, project):
    resolved = project.folder / "old" / "revisions" / "Qwen--Qwen3.5-9B@main.json"
    resolved.parent.mkdir(parents=True)
    resolved.write_text(json.dumps({"commit": "b" * 40}))
    assert ask(
        "model('Qwen/Qwen3.5-9B', 'new')",
        "model('Qwen/Qwen3.5-9B', 'old')",
        "model('Qwen/Qwen3.5-9B', 'other', 'main')",
        "model('us/open', 'new')",
        "dataset('math-ai/aime25').parent.name",
        "dataset('math-ai/aime25', 'main').parent.name",
    ) == [QWEN, "b" * 40, LATEST, LATEST, "563bb8404243c5f09de6ec262f2db674fe5bce9b", LATEST]
