"""A pack is written whole, checked, and read as its folder is."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import hrbench
from hrbench.results.stopping import Look, Stopping
from tests.chat_server import fault
from tests.currency.quiz import STRATEGY, number_of, pupil, verdicts
from tests.released.fixture import FOLDER
from tests.results import authored
from tests.results.editing import edit_description, edit_row, everything, members, rezip
from tests.verify.made_up import stop

LOGS = Path(__file__).parents[1] / "results/importers/logs"


def printed(reader, *words, status=0):
    reader.hrbench(*words, "--json", status=status)
    # The command that reruns a number names the study's file, and a pack has only the end of that path.
    return json.loads(reader.out, object_hook=lambda fields: fields | {"command": None})


def test_every_reader_gets_from_a_pack_what_it_gets_from_the_folder(reader):
    reader.hrbench("pack", "theirs", "--output=results.zip")
    assert {"report.html", "runs.csv", "reference/numbers.csv", "tables/few.tex"} <= members().keys()
    for words in (["verify", "--results"], ["show"], ["compare"]):
        assert printed(reader, *words, "results.zip") == printed(reader, *words, "theirs")
    both = printed(reader, "compare", "theirs", "results.zip")
    assert (both["settings"], [row["accuracy_gap"] for row in both["comparisons"]]) == ([], [0] * 4)
    results = hrbench.load("results.zip")
    assert results.runs.equals(hrbench.load("theirs").runs)
    assert results.verify(regrade=True, quiet=True)["regrade"]["graded"] == 60


def test_the_same_results_give_the_same_bytes_wherever_they_lie(reader, author):
    for path in Path("theirs").rglob("*"):
        os.utime(path, (10**9, 10**9))
    reader.hrbench("pack", "theirs", "--output=one.zip")
    reader.project.hrbench("pack", author / "results/mine", "--output=other.zip", env={"PYTHONHASHSEED": "7"})
    assert Path("one.zip").read_bytes() == Path("other.zip").read_bytes()


def test_results_that_change_while_they_are_packed_give_no_pack(reader, monkeypatch):
    def publish(*_):
        edit_description(lambda fields: fields.update(about="Newer."))
        return {}

    monkeypatch.setattr("hrbench.pack.contents.used_code", publish)
    assert "Pack it again" in reader.hrbench("pack", "theirs", status=2) and not Path("results.zip").exists()


def test_sigterm_leaves_no_draft_of_a_pack(reader, monkeypatch):
    (temporary := Path("temporary")).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary.resolve()))

    def terminate(*_):
        assert list(temporary.iterdir()) and callable(signal.getsignal(signal.SIGTERM))
        signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr("hrbench.results.pack_file.file_digest", terminate)
    with pytest.raises(SystemExit, match="143"):
        reader.hrbench("pack", "theirs")
    assert not [*temporary.iterdir(), *Path().glob("*.zip")]


def test_an_edited_folder_is_packed_as_it_is_with_a_warning(quiz, caplog):
    quiz.run()
    quiz.hrbench("pack", "results/mine")
    assert "edited" not in caplog.text
    edit_row("1", folder="results/mine", correct=True)
    Path("results/mine/runs.csv").write_text("better")
    quiz.hrbench("pack", "results/mine")
    assert "packed as they are: the rows of pupil no_think quiz in problems.csv, runs.csv." in caplog.text
    assert members()["problems.csv"] == Path("results/mine/problems.csv").read_bytes()
    assert verdicts(quiz.verify("--results=results.zip", status=3)) == ["reproduced", "missing"]
    assert "if these results are yours, run the workflow" in quiz.out


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("transcripts/quiz/pupil@no_think@0.jsonl", ["reproduced", "missing"]),
        ("report.html", ["missing", "missing"]),
    ],
)
def test_a_file_that_changed_after_packing_is_named_and_no_verdict_rests_on_it(reader, name, expected):
    reader.hrbench("pack", "theirs")
    rezip(members() | {name: members()[name].replace(b"quiz", b"quip")})
    document = reader.verify("--results=results.zip", status=3)
    assert verdicts(document) == expected
    assert f"These fail their checksums: {name}." in " ".join(document["warnings"])


def test_an_edit_that_grading_again_cannot_see_is_still_told_there(reader):
    reader.hrbench("pack", "theirs")
    name = "transcripts/quiz/pupil@full_think@0.jsonl"
    rezip(members() | {name: members()[name].replace(b"Iron", b"Gold")})
    regrading = reader.verify("--results=results.zip", "--regrade", status=3)["regrade"]
    assert regrading["disagreements"] == [] and "checked: pupil full_think quiz." in str(regrading["notes"])


def test_replies_are_read_and_checked_only_when_they_are_asked_for(reader, caplog):
    reader.hrbench("pack", "theirs")
    name, files = "transcripts/quiz/pupil@full_think@0.jsonl", members()
    # As version 0.2 wrote it, with nothing by which the zip file's index shows an edit.
    contents = json.dumps(json.loads(files["pack.json"]) | {"crc32": {}})
    rezip(files | {name: files[name].replace(b"Iron", b"Gold"), "pack.json": contents})
    shutil.unpack_archive("results.zip", "unzipped")
    for pack in ("results.zip", "unzipped"):
        caplog.clear()
        assert verdicts(reader.verify(f"--results={pack}")) == ["reproduced"] * 2
        reader.hrbench("show", pack, "--methods=no_think")
        assert "fails its checksum" not in caplog.text
        reader.hrbench("show", pack, "--methods=full_think")
        assert f"{name} was changed after it was packed" in caplog.text
        document = reader.verify(f"--results={pack}", "--regrade", status=3)
        assert verdicts(document) == ["missing", "reproduced"] and name in document["warnings"][0]


def test_a_pack_is_read_without_a_copy_on_disk(reader, monkeypatch):
    reader.hrbench("pack", "theirs")
    (temporary := Path("temporary")).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temporary.resolve()))
    results = hrbench.load("results.zip")
    assert len(results.show(quiet=True)["answers"]) == 64 and not list(temporary.iterdir())


def link(name):
    member = zipfile.ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"../out.txt": "x"}, "leaves its folder"),
        ({"tables/../../out.txt": "x"}, "leaves its folder"),
        ({"/out.txt": "x"}, "leaves its folder"),
        ({link("runs.csv"): "problems.csv"}, "is a link"),
        ({"transcripts/quiz/problems.jsonl.zst": "x"}, "hides its size"),
        ({"zeros": bytes(2**21)}, "2,097,179 bytes once unpacked, and the limit is 1,048,576"),
        ({"pack.json": '{"format": 2}'}, "Upgrade hrbench"),
        ({"pack.json": "[]"}, "damaged"),
        ({}, "results.zip: holds no results"),
    ],
)
def test_a_pack_that_is_unsafe_or_unreadable_is_refused(reader, monkeypatch, files, said):
    monkeypatch.setattr("hrbench.base.limits.ANY_GROWTH_BYTES", 2**20)
    rezip({"pack.json": '{"format": 1, "sha256": {}}'} | files)
    status = 2 if files else 3
    assert said in reader.hrbench("verify", "--results=results.zip", status=status)


def test_bad_arguments_and_a_broken_download_are_named(reader):
    assert "ends in .zip" in reader.hrbench("pack", "theirs", "--output=results.tar", status=2)
    assert "not a folder" in reader.hrbench("pack", "absent", status=2)
    assert "holds no results" in reader.hrbench("pack", "theirs/tables", status=3)
    reader.hrbench("pack", "theirs")
    Path("results.zip").write_bytes(Path("results.zip").read_bytes()[:5000])
    assert "results.zip: damaged" in reader.hrbench("show", "results.zip", status=2)


@pytest.mark.parametrize("fields", [{"reference": "paper"}, {"study": "paper", "reference": "renamed"}])
def test_a_packs_own_numbers_do_not_pass_for_the_papers(reader, fields):
    edit_description(lambda described: described.update(fields))
    reader.hrbench("pack", "theirs")
    document = reader.verify("--results=results.zip", status=3)
    assert "reproduced" not in verdicts(document)
    assert "The results are held to the built-in reference paper." in document["warnings"][0]


def test_strategies_are_there_to_read_and_reviewing_imports_neither_them_nor_torch(reader):
    (source,) = Path("theirs/strategies").glob("doubting.*.py")
    assert source.read_text() == authored.STRATEGY
    source.write_text(f"raise SystemExit('imported')\n{authored.STRATEGY}")
    script = """
import sys
from hrbench.cli.main import main
main(["pack", "theirs", "--output=p.zip"])
for words in ("verify --regrade --results=p.zip", "show p.zip", "compare p.zip"):
    assert main(words.split()) == 0
assert not {"torch", "transformers"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.DEVNULL)
    assert members("p.zip")[f"strategies/{source.name}"].decode() == authored.STRATEGY


def test_a_sweep_of_ones_own_function_with_a_failed_problem(quiz):
    refusal = fault(400, {"error": {"code": "content_filter", "message": "See /home/alice/policy.txt"}})
    quiz.server.script = lambda body: refusal if number_of(body) == 7 else pupil(body)
    Path("own.py").write_text(STRATEGY.replace("model):", "model, *, k=0):"))
    methods = f"--methods=no_think,{Path('own.py').resolve()}:solve[k=1|2]"
    quiz.hrbench("run", "--study=scratch", "--models=pupil", "--datasets=quiz", methods)
    (table,) = Path("results").rglob("problems.csv")
    quiz.hrbench("pack", table.parent)
    assert str(Path.cwd()) not in everything() and "alice" not in everything()
    assert members()["failures.csv"].count(b",7,") == 3
    regrading = quiz.verify("--results=results.zip", "--regrade")["regrade"]
    assert (regrading["graded"], regrading["disagreements"], regrading["unchecked"]) == (57, [], [])
    assert len(printed(quiz, "show", "results.zip", "--methods=solve[k=2]")["answers"]) == 19
    rows = printed(quiz, "compare", "results.zip", "--baseline=no_think")["comparisons"]
    assert [row["method"] for row in rows] == ["solve[k=1]", "solve[k=2]"]


def test_a_settled_claim_is_judged_at_the_level_of_its_look(reader):
    stop(
        Path("theirs"), Stopping("T0", "benchmark", "3x", [Look({"quiz": (20, 1), "secret": (4, 1)}, 0.004)])
    )
    reader.hrbench("pack", "theirs")
    document = reader.verify("--results=results.zip")
    assert (document["scope"], document["level"], document["numbers"]) == ("benchmark", 0.004, [])


def test_a_folder_of_the_release_is_packed_with_its_replies(reader):
    shutil.copytree(FOLDER / "results/served/limit-2", "old")
    reader.hrbench("pack", "old")
    assert printed(reader, "show", "results.zip") == printed(reader, "show", "old")
    regrading = reader.verify("--results=results.zip", "--regrade", "--reference=laptop")["regrade"]
    assert regrading["graded"] >= 22 and (regrading["recounted"], regrading["disagreements"]) == (0, [])
    assert "version and settings were not recorded" in regrading["notes"][0]


def test_imported_logs_are_packed_unless_their_model_is_a_path(reader):
    log = LOGS / "inspect/epochs.eval"
    # The second is how Inspect names a local model.
    for folder, model in (("path", "/home/alice/checkpoint"), ("provider", "vllm//home/alice/checkpoint")):
        reader.hrbench("import", log, f"--output={folder}", f"--model={model}", status=1)
        assert "hrbench import --model NAME" in reader.hrbench("pack", folder, status=2)
    reader.hrbench("import", log, "--output=out", status=1)
    reader.hrbench("pack", "out")
    answers = printed(reader, "show", "results.zip")["answers"]
    assert len(answers) == 10 and all(answer["reply"] and answer["gold"] for answer in answers)


def test_a_folder_without_its_description_cannot_be_checked_against_a_study(quiz):
    quiz.run()
    shutil.copytree("results/mine", "theirs")
    assert quiz.verify("--study=mine", "--results=theirs")["warnings"] == []
    Path("theirs/study.json").unlink()
    assert "whether they are stale" in quiz.verify("--study=mine", "--results=theirs")["warnings"][0]


def test_a_pack_that_was_unzipped_is_still_a_pack(reader, author):
    shutil.copytree(author / "manifests/datasets", "manifests/datasets")
    shutil.copy(author / "secret.csv", ".")
    reader.hrbench("pack", "theirs")
    shutil.unpack_archive("results.zip", "unzipped")
    Path("unzipped/.DS_Store").write_text("A file manager left this.")
    words = ["verify", "--regrade", "--results"]
    assert printed(reader, *words, "unzipped") == printed(reader, *words, "results.zip")
    assert "is a pack" in reader.hrbench("import", LOGS / "lm_eval", "--output=unzipped", status=2)
    Path("unzipped/report.html").write_text("Anonymous")
    assert "fail their checksums: report.html" in reader.hrbench(*words, "unzipped", status=3)
    reader.hrbench("pack", "unzipped", "--output=again.zip")
    assert printed(reader, *words, "again.zip") == printed(reader, *words, "results.zip")
