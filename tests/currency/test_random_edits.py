"""After any edits, with a run between them, the tables and verdicts are those of a cold run."""

import json
import os
import random
import shutil
from collections import Counter

import pytest

from tests.chat_server import ChatServer, says
from tests.currency.quiz import RESULTS, STRATEGY, Quiz, edit_unseen
from tests.project import Project


def whimsical(body):
    """Any change of the request changes its seed, and with that the reply."""
    reasoning = "Hm." if body["enable_thinking"] else None
    return says(f"The answer is {'AB'[body['seed'] % 2]}.", reasoning, tokens=1 + body["seed"] % 50)


def toggle(path, one, other):
    edit_unseen(path, *((one, other) if one in path.read_text() else (other, one)))


def prompt(project, dice):
    toggle(project.folder / "manifests/prompts/plain.yaml", "Solve", "Crack")


def sampling(project, dice):
    toggle(project.folder / "manifests/studies/mine.yaml", '"max_tokens": 100', '"max_tokens": 200')


def gold(project, dice):
    number = dice.randrange(10)
    toggle(project.folder / "quiz.csv", f" {number}?,neon,iron,B", f" {number}?,neon,iron,A")


def reference(project, dice):
    toggle(project.folder / "expected/numbers.csv", "accuracy,100", "accuracy,2.0")


def strategy(project, dice):
    toggle(project.folder / "helper.py", "sample=0", "sample=1")


def move(project, dice):
    project.folder = project.folder.rename(project.folder.with_name(f"{project.folder.name}m"))


def truncation(project, dice):
    """Of any file but the generations, which could only be paid for again."""
    files = [*(project.folder / RESULTS).rglob("*"), *project.folder.glob("results/store/ledger/*/*")]
    # Names hold digests of the server's port, which differs each time.
    path = dice.choice(sorted(filter(os.path.isfile, files), key=lambda path: (path.name, len(path.parts))))
    os.truncate(path, dice.randrange(path.stat().st_size + 1) // 2)


EDITS = [prompt, sampling, gold, reference, strategy, move, truncation]


def outcome(project):
    process = project.start("run", "--study=mine")
    log = process.communicate()[1]
    assert process.returncode in (0, 1) and "Traceback" not in log, log
    names = ("problems.csv", "runs.csv", "failures.csv", "verdicts.json", "tables/results.csv")
    return process.returncode, [(project.folder / RESULTS / name).read_text() for name in names]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_random_edits_end_in_the_results_of_a_cold_run_and_no_request_is_sent_twice(tmp_path, seed):
    dice, project = random.Random(seed), Project(tmp_path / "warm")
    project.folder.mkdir()
    with ChatServer(whimsical) as server:
        Quiz(project, server).write(10).study(["full_think", "no_think", "own"])
        project.manifest("prompt", "plain", user="Solve {{ problem }}")
        project.manifest("method", "own", family="baseline", strategy="../../own.py:solve")
        (project.folder / "helper.py").write_text("OPTIONS = dict(sample=0)\n")
        own = STRATEGY.replace("Mode.NO_THINK", "Mode.NO_THINK, **OPTIONS")
        (project.folder / "own.py").write_text(f"from helper import OPTIONS\n{own}")
        first = warm = outcome(project)
        # Each kind once, and some again, which undoes them.
        for edit in dice.sample(edits := EDITS + dice.choices(EDITS, k=3), len(edits)):
            edit(project, dice)
            warm = outcome(project)
        sent = Counter(json.dumps(body, sort_keys=True) for body in server.bodies)
        cold = Project(
            shutil.copytree(
                project.folder, tmp_path / "cold", ignore=shutil.ignore_patterns("results", "__pycache__")
            )
        )
        assert warm == outcome(cold) != first
    assert set(sent.values()) == {1}
