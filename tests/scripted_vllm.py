"""A `vllm` command that serves the scripted completions, for tests of the servers that jobs start."""

import argparse
import json
import os
import shlex
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.completions_server import CompletionsServer, seeded_reply


@dataclass
class ScriptedVllm:
    """Its servers answer until the folder holds `allowed` requests, and then wait for more to be allowed."""

    folder: Path

    @classmethod
    def put_on_path(cls, folder, monkeypatch):
        folder.mkdir()
        program = shlex.join([sys.executable, "-m", __name__, str(folder)])
        root = shlex.quote(str(Path(__file__).parents[1]))
        (folder / "vllm").write_text(f'#!/bin/sh\ncd {root} && exec {program} "$@"\n')
        (folder / "vllm").chmod(0o755)
        for name in ("pids", "seeds", "starts"):
            (folder / name).touch()
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        (vllm := cls(folder)).allow()
        return vllm

    def allow(self, requests=sys.maxsize):
        (self.folder / "allowing").write_text(str(requests))
        (self.folder / "allowing").replace(self.folder / "allowed")

    def fail(self, starts, log):
        """So many first starts print that log and exit."""
        (self.folder / "failing").write_text(str(starts))
        (self.folder / "log").write_text(log)

    @property
    def starts(self):
        """The arguments and the environment of each."""
        return [json.loads(line) for line in (self.folder / "starts").read_text().splitlines()]

    @property
    def seeds(self):
        """Of every request so far, answered or not."""
        return self._numbers("seeds")

    @property
    def pids(self):
        return self._numbers("pids")

    def running(self):
        servers = [process for process in psutil.process_iter(["status"]) if process.pid in self.pids]
        return [server for server in servers if server.info["status"] != psutil.STATUS_ZOMBIE]

    def serve(self, port, name):
        def script(prompt, body):
            place = self._note("seeds", body["seed"])
            while place > self._numbers("allowed")[0]:
                time.sleep(0.05)
            return seeded_reply(prompt, body)

        environment = {name: os.environ.get(name) for name in ("PATH", "VLLM_USE_FLASHINFER_SAMPLER")}
        with (self.folder / "starts").open("a") as file:
            print(json.dumps({"arguments": sys.argv[2:], "environment": environment}), file=file)
        if (self.folder / "failing").exists() and len(self.starts) <= self._numbers("failing")[0]:
            sys.exit((self.folder / "log").read_text())
        self._note("pids", os.getpid())
        CompletionsServer(script, name, port).serve_forever()

    def _note(self, name, number):
        """Gives its place in the file, counted from 1."""
        with (self.folder / name).open("ab", buffering=0) as file:
            length = file.write(b"%12d\n" % number)
            return file.tell() // length

    def _numbers(self, name):
        return [int(line) for line in (self.folder / name).read_text().split()]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--port", type=int)
    parser.add_argument("--served-model-name")
    arguments, _ = parser.parse_known_args()
    ScriptedVllm(arguments.folder).serve(arguments.port, arguments.served_model_name)
