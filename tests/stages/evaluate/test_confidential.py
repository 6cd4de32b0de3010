import json
import re
import zipfile
from pathlib import Path

import pytest

from hrbench.errors import WITHHELD
from hrbench.results.problems import cell_checksums, read_problems_table
from tests.chat_server import MODES, ChatServer, fault, says
from tests.currency.quiz import RESULTS
from tests.engines.hosted.test_set_up import store_as_version_0_2
from tests.in_process import run_stages


@pytest.mark.parametrize(("confidential", "extracted"), [(False, ["7", "42"]), (True, ["7", ""])])
def test_of_a_confidential_dataset_only_an_answer_of_one_character_is_kept(project, confidential, extracted):
    path = project.folder / "sums.csv"
    path.write_text("problem,answer\nSmall?,7\nLarge?,42\n")
    project.manifest("dataset", "sums", domain="math", path=path, confidential=confidential)
    with ChatServer(lambda body: says("\\boxed{7}" if "Small" in str(body) else "\\boxed{42}")) as server:
        project.manifest("model", "mine", hosted=server.hosted(), modes=MODES)
        project.study(["no_think"], model="mine", datasets=["sums"])
        rows, _ = run_stages()
    assert [row["extracted"] for row in sorted(rows, key=lambda row: row["problem_id"])] == extracted


QUESTION = "is metal number"


def quoting(status, code=None):
    """Errors for the problems 3, 4 and 5, which is more than a run may lose."""

    def script(body):
        if not re.search(r"number [345]\?", text := body["messages"][-1]["content"]):
            return says('{"correct": false} A', "So." if body["enable_thinking"] else None)
        return fault(status, {"error": {"code": code, "message": f"No: “so” {text} " * 30}})

    return script


def told(quiz, folder):
    """All that was printed, and all that may be passed on."""
    texts = {"run": quiz.said}
    texts["markdown"] = quiz.hrbench("verify", f"--results={folder}", "--markdown", status=1)
    quiz.hrbench("pack", folder, "--output=results.zip")
    with zipfile.ZipFile("results.zip") as pack:
        texts |= {f"pack/{name}": pack.read(name).decode(errors="replace") for name in pack.namelist()}
    for pattern in ("*.*", "logs/**/*.log", "work/**/receipt.json"):
        texts |= {str(path): path.read_text() for path in folder.glob(pattern)}
    return [name for name, text in texts.items() if QUESTION in text]


@pytest.mark.parametrize("asker", ["pupil", "judge"])
@pytest.mark.parametrize(("status", "code"), [(400, "content_filter"), (400, None), (403, None), (503, None)])
def test_a_hosts_error_that_quotes_a_confidential_question_is_withheld(quiz, project, asker, status, code):
    quiz.dataset(confidential=True)
    project.manifest("model", "judge", hosted=quiz.server.hosted(model="judge", attempts=1), modes=MODES)
    quiz.study(["no_think"], judge={"model": "judge", "datasets": ["quiz"]})
    script = quoting(status, code)
    quiz.server.script = lambda body: (
        says("A") if body["model"] == "scripted" and asker == "judge" else script(body)
    )
    quiz.run("--verbose", status=1)
    assert f"answered {status}: ({WITHHELD})" in quiz.said
    assert ("Check hosted.url" in quiz.said) == (status == 403)
    assert told(quiz, RESULTS) == []


def test_the_error_for_an_open_dataset_is_kept(quiz):
    quiz.server.script = quoting(400, "content_filter")
    quiz.run(status=1)
    assert {"run", "markdown", str(RESULTS / "report.html")} <= set(told(quiz, RESULTS))


def test_a_halt_carries_no_confidential_question_to_another_datasets_runs(quiz):
    Path("open.csv").write_text("problem,answer\nSmall?,7\n")
    quiz.project.manifest("dataset", "sums", domain="math", path="../../open.csv")
    quiz.project.manifest("model", "pupil", hosted=quiz.server.hosted(concurrency=1), modes=MODES)
    quiz.dataset(confidential=True)
    quiz.study(["no_think"], datasets=["quiz", "sums"])
    quiz.server.script = quoting(403)
    quiz.run(status=1)
    assert [WITHHELD in run["failure"] for run in quiz.read("study.json")["runs"]] == [True, True]
    assert told(quiz, RESULTS) == []


@pytest.mark.parametrize("error", ["RunError", "ValueError"])
def test_what_a_users_strategy_raises_is_withheld(quiz, project, error):
    Path("picky.py").write_text(
        "from hrbench.api import RunError\n\nasync def solve(question, model):\n"
        f"    raise {error}('cannot read ' + question.text)\n"
    )
    project.manifest("method", "picky", family="baseline", strategy="../../picky.py:solve")
    quiz.dataset(confidential=True)
    quiz.study(["picky"], reference=None)
    quiz.run("--verbose", status=1)
    assert f"raised {error}: ({WITHHELD}) (at picky.py:4)" in quiz.said
    quiz.study(["picky"])
    assert told(quiz, RESULTS) == []


def test_a_refusal_that_0_2_stored_is_withheld(quiz, monkeypatch):
    quiz.dataset(confidential=True)
    store_as_version_0_2(quiz, monkeypatch, f"answered 400: Which {QUESTION} 3?")
    assert quiz.run(status=1) == []
    assert told(quiz, RESULTS) == []


@pytest.mark.parametrize("version", ["0.2", "0.3"])
def test_a_settled_folder_tells_no_question(quiz, version):
    quiz.dataset(confidential=version == "0.3")
    quiz.reference("", {"method": "full_think", "metric": "accuracy", "above": "no_think"})
    quiz.server.script = quoting(400, "content_filter")
    quiz.said = quiz.hrbench("settle", "--study=mine", "--claim=T0", "--budget=3x", status=1)
    [folder] = [path.parent for path in Path("results").rglob("stopping.json")]
    if version == "0.3":
        assert told(quiz, folder) == []
        return
    fields = json.loads((folder / "study.json").read_text())
    fields["datasets"]["quiz"]["confidential"] = True
    # Version 0.2 kept the rule only in the side file, and out of the checksums.
    del fields["stopping"]
    fields |= {"format": 1, "checksums": cell_checksums(read_problems_table(folder / "problems.csv"))}
    (folder / "study.json").write_text(json.dumps(fields))
    assert [name for name in told(quiz, folder) if name.startswith(("pack", "markdown"))] == []
