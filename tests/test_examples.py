"""The manual's worked examples, as a reader would run them."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

from hrbench import load
from hrbench.cli.main import main
from tests.results.editing import members

ROOT = Path(__file__).resolve().parents[1]
PACK = ROOT / "examples" / "smollm3-aime2025.zip"


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.S | re.M)


def test_the_script_writes_sweeps_reads_and_compares_a_method_in_under_forty_lines(project):
    script = ROOT / "examples" / "develop_a_method.py"
    assert len(script.read_text().splitlines()) < 40
    printed = subprocess.run([sys.executable, script], stdout=subprocess.PIPE, text=True, check=True).stdout
    assert printed.count(": wrong\nQuestion:") == 1 and "each method against routing" in printed
    (folder,) = Path("results/scratch").glob("*/runs.csv")
    runs = load(folder.parent).runs.dropna(subset="confidence").sort_values("confidence")
    assert runs["confidence"].tolist() == [0.2, 0.5, 0.9]
    assert runs["tokens"].is_monotonic_increasing and runs["accuracy"].iloc[0] < runs["accuracy"].iloc[-1]


def test_the_switches_cost_and_graded_text_are_tried_with_no_new_request(project, monkeypatch):
    (project.folder / "examples").symlink_to(ROOT / "examples")
    first, cost, enter, compare = map(shlex.split, blocks("departures.md", "sh")[0].splitlines())
    switched = [cost, [*cost[:-1], "graded_text"]]

    def stored():
        return {path: path.stat().st_size for path in Path("results/store/generations").rglob("*.zst")}

    assert main(first[1:]) == 0
    before = stored()
    assert [main(words[1:]) for words in switched] == [0, 0]
    assert before and stored() == before
    monkeypatch.chdir(enter[1])
    assert main(compare[1:]) == 0
    released, counted = (load(folder) for folder in compare[2:])
    gaps = released.compare(counted, quiet=True)["comparisons"]
    assert [each["method"] for each in gaps if each["token_ratio"] != 1] == ["routing"]
    assert {each["accuracy_gap"] for each in gaps} == {0}


def test_the_developers_page_prints_what_it_shows(project, capsys, caplog, monkeypatch):
    page = (ROOT / "docs" / "developing.md").read_text(encoding="utf-8")
    page, _ = page.split("## 7. Move to a real model")
    _install, *steps = re.findall(r"^```(\w+)\n(.*?)^```", page, re.S | re.M)
    printed, shown = "", 0
    for language, block in steps:
        if block.startswith("hrbench "):
            assert main(shlex.split(block)[1:]) == 0
            # Under pytest, what a command logs does not reach stderr.
            printed = " ".join(" ".join([*capsys.readouterr(), *caplog.messages]).split())
            caplog.clear()
        elif language == "sh":
            subprocess.run(block, shell=True, check=True)
        elif language == "text":
            shown += 1
            for part in (line for line in block.splitlines() if line.strip() != "…"):
                assert " ".join(part.split()) in printed
        else:
            Path(block.splitlines()[0].removeprefix("# ")).write_text(block)
    assert shown == 6
    assert "unsure[confidence=0.2]" in Path("results/my-study/report.html").read_text()
    monkeypatch.syspath_prepend("my-work")
    exec(blocks("developing.md", "python")[-1], {})
    assert "think_if_unsure[confidence=0.2]" in capsys.readouterr().out


def test_the_page_on_choosing_gets_the_recommendations_that_it_shows(project, capsys):
    (command,) = (block for block in blocks("choosing.md", "sh") if "--models miniature" in block)
    (sentence,) = blocks("choosing.md", "text")
    assert main(shlex.split(command)[1:]) == 0
    assert " ".join(sentence.split()) in " ".join(capsys.readouterr().out.split())
    assert main(["compare", "--within=5"]) == 0
    assert "use speculative_trigger," in capsys.readouterr().out


def test_the_readmes_command_grades_the_real_replies_again_and_gives_its_verdict(capsys, monkeypatch):
    (command,) = (block for block in blocks("../README.md", "sh") if PACK.name in block)
    monkeypatch.chdir(ROOT)
    assert main([*shlex.split(command)[1:], "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    (number,) = document["numbers"]
    assert (number["published"], round(number["observed"], 1), number["verdict"]) == (9.3, 9.2, "reproduced")
    assert (document["regrade"]["graded"], document["regrade"]["disagreements"]) == (120, [])
    assert not any("differs from the built-in" in warning for warning in document["warnings"])


def test_the_real_pack_is_small_and_has_the_answers_but_not_the_problems():
    assert PACK.stat().st_size < 1_000_000
    problems = list(map(json.loads, members(PACK)["transcripts/aime2025/problems.jsonl"].splitlines()))
    assert [(problem["text"], problem["gold"].isdigit()) for problem in problems] == [("", True)] * 30
    rows = load(PACK).problems
    assert rows.groupby("repeat")["correct"].sum().tolist() == [1, 4, 3, 3]
    assert rows["cut_off"].sum() == 2
