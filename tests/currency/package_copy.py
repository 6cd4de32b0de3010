"""A copy of hrbench whose code a test may edit, and several commands of it in one new process."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from hrbench.base.paths import PACKAGE, ROOT

NEVER_THINKING = "\ndef first_object(text):\n    return {'mode': '2'}\n"
"""At the end of `strategies/json_replies.py`, it makes Routing choose not to think."""
COMMANDS = """
import contextlib, io, json, sys
from hrbench.cli.main import main
found = []
for words in json.loads(sys.argv[1]):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        found.append([main(words), out.getvalue()])
print(json.dumps(found))
"""


@dataclass
class PackageCopy:
    folder: Path

    def __post_init__(self):
        shutil.copytree(PACKAGE, self.folder / "hrbench")
        for name in ("manifests", "reference_results"):
            (self.folder / name).symlink_to(ROOT / name)

    def toggle(self, name, ending):
        """Adds this to the end of a file, or takes it away again."""
        text = (path := self.folder / "hrbench" / name).read_text()
        path.write_text(text.removesuffix(ending) if text.endswith(ending) else text + ending)

    def python(self, script, *arguments, cwd="."):
        env = os.environ | {"PYTHONPATH": str(self.folder)}
        command = [sys.executable, "-P", "-c", script, *arguments]
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
        return done.stdout

    def hrbench(self, *commands, cwd="."):
        """The exit status and the output of each."""
        return json.loads(self.python(COMMANDS, json.dumps([each.split() for each in commands]), cwd=cwd))


def unusable(output):
    """The methods whose runs are there, and that the JSON of `verify` gives no verdict on."""
    return {run["method"] for run in json.loads(output)["unusable_runs"] if run["kind"] != "absent"}
