"""What a pack leaves out: paths, keys, links, confidential text and, if asked, the questions."""

import json
import shutil
from pathlib import Path

import pytest

import hrbench
from hrbench.pack.privacy import Scrubber
from tests.chat_server import MODES, fault, says
from tests.currency.quiz import STRATEGY, number_of, verdicts
from tests.results import authored
from tests.results.authored import SECRET
from tests.results.editing import edit_description, edit_row, everything, members


def test_a_pack_has_no_path_key_or_confidential_text(reader, author, monkeypatch, caplog):
    monkeypatch.setenv("VENDOR_API_KEY", key := "correct-horse-battery")
    edit_description(
        lambda fields: fields["overrides"].append("datasets.quiz.path=/home/alice/my data/q.csv")
    )
    (source,) = Path("theirs/strategies").glob("doubting.*.py")
    source.write_text(authored.STRATEGY.replace('"sure"', f'("{key}", "/home/alice/q.csv")'))
    edit_row("1", dataset="secret", extracted=SECRET, remark=SECRET)
    assert str(author) in Path("theirs/study.json").read_text()
    reader.hrbench("pack", "theirs")
    assert [text for text in (key, "alice", str(Path.cwd()), SECRET, "cobalt") if text in everything()] == []
    assert "Which is metal number 3?" in everything() and "secret is confidential" in caplog.text
    assert SECRET not in reader.hrbench("show", "results.zip", "--confidential")
    assert verdicts(reader.verify("--results=results.zip")) == ["reproduced"] * 2


@pytest.mark.parametrize("before", ["hf/", "node:", "sqlite:///", "|", "{", "\\n", "-I", "file://"])
def test_a_path_is_cut_whatever_it_follows(before):
    text = Scrubber(Path()).text(f"{before}/home/alice/q.csv")
    assert "alice" not in text and text.endswith("q.csv")


@pytest.mark.parametrize(
    "text", ["https://host.org/a/b", "http://host:80/home/a/b", "org/home/a/b", "/no_think", "(a)/b/c"]
)
def test_what_only_looks_like_a_path_stays(text):
    assert Scrubber(Path()).text(text) == text


def test_a_scripts_other_statements_reach_neither_the_folder_nor_the_pack(quiz):
    script = f'import os\nos.environ["X_CREDENTIAL"] = "open sesame"\n{STRATEGY}'
    Path("own.py").write_text(script + "def reward(outcome):\n    return 'open sesame'\n")
    quiz.hrbench("run", "--study=scratch", "--models=pupil", "--datasets=quiz", "--methods=own.py:solve")
    (source,) = Path("results").rglob("own.*.py")
    assert source.read_text() == STRATEGY
    # As version 0.2 wrote it.
    source.write_text(script)
    assert f"strategies/{source.name}" in quiz.hrbench("pack", source.parents[1])
    assert members()[f"strategies/{source.name}"].decode() == STRATEGY and "sesame" not in everything()


@pytest.mark.parametrize(
    "pattern",
    [
        "failures.csv",
        "verdicts.md",
        "reference",
        "reference/*.csv",
        "tables",
        "tables/few.tex",
        "strategies/*",
        "transcripts",
        "transcripts/quiz",
        "transcripts/quiz/pupil*",
    ],
)
def test_no_link_is_followed(reader, pattern):
    link = min(Path("theirs").glob(pattern))
    link.symlink_to(link.rename("private").resolve())
    assert f"{link}: is a link to" in reader.hrbench("pack", "theirs", status=2)
    assert not Path("results.zip").exists()


def test_links_to_the_folder_and_to_what_is_not_packed_do_no_harm(reader):
    Path("private").write_text("My own notes")
    Path("theirs/tables/notes.txt").symlink_to(Path("private").resolve())
    Path("latest").symlink_to("theirs")
    reader.hrbench("pack", "latest")
    assert "My own notes" not in everything()


def test_a_pack_without_questions_is_graded_again_with_and_without_the_dataset(reader, author):
    assert "metal number" in Path("theirs/report.html").read_text()
    reader.hrbench("pack", "theirs", "--without-questions")
    assert "metal number" not in everything() and "The answer is B" in everything()
    for has_copy in (False, True):
        regrading = reader.verify("--results=results.zip", "--regrade")["regrade"]
        assert (regrading["graded"], regrading["disagreements"]) == (60, [])
        assert ("the question that was asked" in str(regrading["unchecked"])) == has_copy
        shutil.copytree(author / "manifests/datasets", "manifests/datasets", dirs_exist_ok=True)
        shutil.copy(author / "quiz.csv", ".")


def test_a_file_of_questions_leaves_no_statement_and_no_false_edit_in_a_pack_without_them(quiz):
    def host(body):
        if number_of(body) == 7:
            return fault(400, {"error": {"code": "content_filter", "message": "哪个zorble"}})
        return says("Iron is the ore" if number_of(body) == 3 else "The answer is iron.")

    quiz.server.script = host
    (path := Path("alice data/ores.csv")).parent.mkdir()
    rows = [f"Which zorble is the ore number {n}?,iron,Which zorble {n}?,哪个zorble" for n in range(20)]
    path.write_text("\n".join(["question,answer,short,chinese", *rows]))
    folder = hrbench.run("scratch", models="pupil", methods="no_think", datasets=[path]).folder
    quiz.hrbench("pack", folder, "--without-questions")
    assert "zorble" not in everything() and "alice" not in everything() and "ores.csv" in everything()
    regrading = quiz.verify("--results=results.zip", "--regrade")["regrade"]
    assert regrading["disagreements"] == []
    assert [each["rows"] for each in regrading["unchecked"] if "which part" in each["reason"]] == [1]


@pytest.mark.parametrize("errata", [[], ["--set=overrides.datasets.aime2025.errata=[{old: zorble, new: x}]"]])
def test_a_pack_without_questions_differs_from_a_built_in_dataset_only_where_its_study_did(quiz, errata):
    rows = [{"id": n, "problem": f"Which zorble is the ore number {n}?", "answer": 7} for n in range(30)]
    Path("aime.jsonl").write_text("\n".join(map(json.dumps, rows)))
    selection = [
        "--study=scratch",
        "--models=pupil",
        "--methods=no_think",
        "--datasets=aime2025",
        "--limit=2",
    ]
    quiz.hrbench("run", *selection, "--set=overrides.datasets.aime2025.path=aime.jsonl", *errata)
    quiz.hrbench("pack", "--without-questions")
    said = quiz.hrbench("verify", "--results=results.zip", "--regrade")
    assert ("differs from the built-in one of that name, in: errata" in said) == bool(errata)
    shown = quiz.hrbench("show", "results.zip")
    assert "The question was left out." in shown and "Prompt" not in shown


def test_a_pack_names_no_server_of_its_author_and_still_fits_its_study(quiz):
    hosted = quiz.server.hosted(attempts=1) | {"stored_as": "pupil@http://gpu7.lab.example:8000/v1"}
    quiz.project.manifest("model", "pupil", hosted=hosted, modes=MODES)
    quiz.run()
    selectors = {"models": ["http://gpu7.lab.example:8000/v1[key=K]", "alice/checkpoint"]}
    grader = ["overrides.datasets.quiz.parameters.secret=hunter2hunter2"]
    edit_description(lambda fields: fields.update(selectors=selectors, overrides=grader), "results/mine")
    with Path("results/mine/failures.csv").open("a") as file:
        file.write(
            "pupil,no_think,quiz,0,99,pupil at http://node12/v1 and at https://api.openai.com/v1,False\n"
        )
    assert "gpu7" in Path("results/mine/report.html").read_text()
    quiz.hrbench("pack", "results/mine")
    assert [
        text for text in ("gpu7", "lab.example", "node12", "alice", "hunter") if text in everything()
    ] == []
    assert "api.openai.com" in everything() and "pupil@http://removed:8000/v1" in everything()
    assert verdicts(quiz.verify("--study=mine", "--results=results.zip")) == ["reproduced"] * 2


def test_files_that_the_report_did_not_write_stay_out(reader):
    for name in ("tables/earlier.zip", "figures/notes.txt", "figures/old/plot.svg"):
        Path("theirs", name).parent.mkdir(exist_ok=True)
        Path("theirs", name).write_text("My own notes")
    reader.hrbench("pack", "theirs")
    assert "My own notes" not in everything()


@pytest.mark.parametrize("column", ["problem_id", "decision"])
def test_a_name_that_may_be_confidential_text_is_refused(reader, column):
    edit_row("1", dataset="secret", **{column: f"{SECRET} number 1?"})
    assert f"{column}: it may quote a confidential dataset" in reader.hrbench("pack", "theirs", status=2)
    assert not Path("results.zip").exists()


def test_a_table_from_elsewhere_loses_the_text_of_a_dataset_that_we_know_to_be_confidential(reader):
    Path("plain").mkdir()
    rows = f"model,method,dataset,problem_id,correct,tokens,reply\nm,x,GPQA,1,1,5,{SECRET}\nm,x,d,1,1,5,Open"
    Path("plain/problems.csv").write_text(rows)
    reader.hrbench("pack", "plain")
    assert SECRET not in everything() and "Open" in everything()
