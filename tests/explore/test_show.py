import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import hrbench
from hrbench.explore.show import show
from hrbench.results.opening import open_results
from tests.released.fixture import FOLDER
from tests.results.authored import SECRET
from tests.results.editing import edit_row

ODD = set(map(str, range(1, 20, 2)))


def shown(reader, *words, results="theirs"):
    reader.hrbench("show", results, *words, "--json")
    return json.loads(reader.out)["answers"]


def test_an_answer_has_its_question_gold_calls_decision_and_reason(reader):
    (answer,) = shown(reader, "--methods=doubting", "--problems=3")
    assert "Which is metal number 3?" in answer["question"]
    facts = ("model", "dataset", "repeat", "gold", "correct", "decision", "reason", "tokens")
    assert [answer[name] for name in facts] == ["pupil", "quiz", 0, "B", True, "doubted", "correct", 25]
    assert [[call[name] for name in ("purpose", "mode", "text", "tokens")] for call in answer["calls"]] == [
        ["draft", "no_think", "The answer is A.", 5],
        ["solve", "think", "The answer is B.", 20],
    ]
    assert all(answer["question"] in call["prompt"] for call in answer["calls"])
    text = reader.hrbench("show", "theirs", "--methods=doubting", "--problems=3")
    assert "problem 3: right Question: | Which is metal number 3?" in text
    assert (
        "Call 2: solve · think · 20 tokens It has the prompt of call 1. Reasoning: | Iron is a metal." in text
    )
    assert "Decision: doubted · Tokens: 25 · Grader: correct" in text


@pytest.mark.parametrize(
    ("words", "methods", "problems"),
    [
        ("--wrong --methods=No-Think --datasets=quiz", {"no_think"}, ODD),
        ("--cut-off", {"full_think", "doubting"}, {"19"}),
        ("--decision=doubted", {"doubting"}, ODD),
        ("--decision=sure,doubted --wrong", {"doubting"}, {"19"}),
        ("--table=few --problems=2,4 --problems=6", {"doubting"}, {"2", "4", "6"}),
        ("--claim=T0 --problems=2", {"full_think", "no_think"}, {"2"}),
        ("--decision=escalated", set(), set()),
    ],
)
def test_filters(reader, words, methods, problems):
    found = [(each["method"], each["problem_id"]) for each in shown(reader, *words.split())]
    assert sorted(found) == sorted((method, id) for method in methods for id in problems)


def test_a_limit_takes_the_problems_that_a_run_would(reader):
    first = [row["problem_id"] for row in reader.project.table("theirs/problems.csv")[:3]]
    assert [each["problem_id"] for each in shown(reader, "--limit=3", "--methods=full_think")] == first


def test_a_problem_that_failed_in_every_run_counts_towards_a_limit(reader):
    results = open_results(Path("theirs"))
    rows, runs = results.problems, results.description.runs
    failed, *others = rows["problem_id"][:3]
    description = replace(results.description, runs=[replace(run, failed_problems=(failed,)) for run in runs])
    results = replace(results, problems=rows[rows["problem_id"] != failed], description=description)
    assert [each.problem_id for each in show(results, limit=3, methods="full_think")] == others


@pytest.mark.parametrize(
    ("word", "said"),
    [
        ("--methods=doubtin", "Did you mean 'doubting'?"),
        ("--problems=77", "no problem '77'"),
        ("--limit=0", "above 0"),
        ("--table=many", "Choices: few"),
    ],
)
def test_a_selector_that_names_nothing_is_an_error_before_any_output(reader, word, said):
    assert said in reader.hrbench("show", "theirs", word, "--json", status=2)
    assert reader.out == ""


def test_confidential_text_needs_the_flag(reader):
    for form in ([], ["--json"]):
        assert SECRET not in reader.hrbench("show", "theirs", *form)
        assert SECRET in reader.hrbench("show", "theirs", "--confidential", *form)
    (answer,) = shown(reader, "--datasets=secret", "--problems=1")
    assert (answer["gold"], answer["extracted"], answer["calls"][0]["tokens"]) == (None, None, 7)


def test_a_models_control_sequence_does_not_reach_the_terminal(reader):
    assert "Iron \ufffd[2J is" in reader.hrbench("show", "theirs", "--cut-off")


def test_python_also_warns_of_an_edit(reader, caplog):
    edit_row("1", correct=True)
    hrbench.load("theirs").show(limit=1, quiet=True)
    assert "edited or damaged" in caplog.text


def test_a_table_without_transcripts_or_tokens_shows_its_rows(reader):
    table = reader.project.folder / "table.csv"
    table.write_text("model,method,dataset,problem_id,correct,tokens\nm,x,d,1,0,\nm,x,d,2,1,\n")
    (answer,) = shown(reader, "--wrong", results=table)
    assert (answer["problem_id"], answer["tokens"], answer["question"], answer["calls"]) == (
        "1",
        None,
        None,
        [],
    )
    assert "do not have its text" in reader.hrbench("show", table)


def test_a_folder_of_the_release_shows_its_graded_replies(reader):
    shutil.copytree(FOLDER / "results/served/limit-2", "old")
    text = reader.hrbench("show", "old", "--models=hosted", "--methods=no_think", "--datasets=quiz")
    assert (
        text.count("Graded reply: | \\boxed{3} Its calls were not recorded") == text.count("Question:") == 2
    )
