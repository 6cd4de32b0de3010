"""A user's small study of a hosted model, whose results are known beforehand, and commands run on it."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from hrbench.cli.main import main
from tests.chat_server import MODES, ChatServer, says
from tests.project import Project

RESULTS = Path("results/mine")
HEADER = "model,method,dataset,metric,value\n"
STRATEGY = """\
from hrbench.api import Answer, Mode

async def solve(question, model):
    return Answer(await model.generate(question, Mode.NO_THINK), "no_think")
"""


def number_of(body):
    return int(re.search(r"number (\d+)", body["messages"][-1]["content"])[1])


def pupil(body):
    """Thinking, it is always right, in 20 tokens. Otherwise it takes 5, and misses every other problem."""
    if body.get("enable_thinking"):
        return says("The answer is B.", "Iron is a metal.", tokens=20)
    return says(f"The answer is {'BA'[number_of(body) % 2]}.")


def edit_unseen(path, old, new):
    """An edit that leaves the file's size and date as they were."""
    status, text = path.stat(), path.read_text()
    assert old in text and len(old) == len(new)
    path.write_text(text.replace(old, new, 1))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@dataclass
class Quiz:
    project: Project
    server: ChatServer
    capsys: object = None

    def write(self, count=20):
        rows = [f"{n},Which is metal number {n}?,neon,iron,B" for n in range(count)]
        (self.project.folder / "quiz.csv").write_text("\n".join(["id,problem,a,b,answer", *rows]))
        self.dataset()
        self.project.manifest("model", "pupil", hosted=self.server.hosted(attempts=1), modes=MODES)
        self.reference("pupil,full_think,quiz,accuracy,100\npupil,no_think,quiz,accuracy,50\n")
        self.study()
        return self

    def dataset(self, id="quiz", **fields):
        layout = {"columns": {"id": "id", "options": ["a", "b"]}, "options": {"order": "given"}}
        self.project.manifest("dataset", id, domain="choice", path="../../quiz.csv", **layout, **fields)

    def study(self, methods=("full_think", "no_think"), **fields):
        defaults = {"model": "pupil", "datasets": ["quiz"], "reference": "../../expected"}
        self.project.study(methods, **defaults | {"sampling": {"max_tokens": 100}} | fields)

    def reference(self, numbers, *claims):
        folder = self.project.folder / "expected"
        folder.mkdir(exist_ok=True)
        (folder / "numbers.csv").write_text(HEADER + numbers)
        if claims:
            entries = [{"id": f"T{n}", "statement": "So."} | claim for n, claim in enumerate(claims)]
            (folder / "claims.yaml").write_text(json.dumps({"model": "pupil", "claims": entries}))

    def hrbench(self, *words, status=0):
        """All that the command printed, on one line. A `status` of None allows any."""
        self.capsys.readouterr()
        found = main(list(map(str, words)))
        printed = self.capsys.readouterr()
        assert status in (found, None), printed.out + printed.err
        self.out = printed.out
        return " ".join((printed.out + printed.err).split())

    def run(self, *words, status=0):
        """The requests that it sent."""
        before = len(self.server.bodies)
        self.said = self.hrbench("run", "--study=mine", *words, status=status)
        return self.server.bodies[before:]

    def verify(self, *words, status=0):
        self.hrbench("verify", *(words or ["--study=mine"]), "--json", status=status)
        return json.loads(self.out)

    def accuracies(self):
        return {row["method"]: float(row["accuracy"]) for row in self.project.table(RESULTS / "runs.csv")}

    def read(self, name):
        return json.loads((self.project.folder / RESULTS / name).read_text())


def verdicts(document, kind="numbers"):
    return [each["verdict"] for each in document[kind]]
