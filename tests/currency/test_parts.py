"""A part is never the whole, and a results folder stands alone."""

import json
import shutil
from pathlib import Path

import pytest

from hrbench.base.paths import REFERENCE_RESULTS
from hrbench.results.references import OWN_COPY
from tests.completions_server import CompletionsServer
from tests.currency.quiz import RESULTS, verdicts

BETTER = {"method": "full_think", "metric": "accuracy", "above": "no_think"}


def outcome(document):
    return [(each["verdict"], each["partial"]) for each in document["numbers"]]


@pytest.mark.parametrize("counted", [True, False])
def test_a_table_with_a_part_of_a_dataset_of_undeclared_size_is_partial(quiz, project, counted):
    quiz.write(500).study(["full_think"])
    if not counted:
        project.manifest("dataset", "quiz", domain="choice", hub={"repo": "some/quiz", "files": "quiz.csv"})
    for count in (20, 500):
        rows = [f"pupil,full_think,quiz,{n},true,20" for n in range(count)]
        Path("theirs.csv").write_text("\n".join(["model,method,dataset,problem_id,correct,tokens", *rows]))
        whole = counted and count == 500
        document = quiz.verify("--study=mine", "--results=theirs.csv")
        assert outcome(document) == [("reproduced", False) if whole else ("inconclusive", True)]
        assert any("size of quiz is not known" in line for line in document["warnings"]) != counted


def test_a_study_that_keeps_a_part_of_the_references_problems_is_partial(quiz):
    quiz.write(40).run()
    Path("expected/numbers.csv").unlink()
    quiz.hrbench("record", "--study=mine")
    # No-Think is right on all of these, which is far from its 50% and yet no evidence against it.
    quiz.dataset(where={"id": list(range(0, 40, 2))})
    assert quiz.run() == []
    document = quiz.verify()
    assert outcome(document) == [("inconclusive", True)] * 4
    assert document["numbers"][0]["notes"][0] == "The study has 20 problems of quiz, and the reference 40."


def test_a_claim_is_not_decided_on_a_part_that_was_not_chosen_at_random(quiz):
    """No-Think is right on all of these, and on half of the reference's."""
    quiz.write(100).dataset(where={"id": list(range(0, 80, 2))})
    quiz.reference(
        "", *({"method": "no_think", "metric": "accuracy", side: 60} for side in ("below", "above"))
    )
    Path("expected/datasets.csv").write_text("dataset,problems\nquiz,100\n")
    quiz.run()
    assert verdicts(quiz.verify(), "claims") == ["inconclusive"] * 2


@pytest.mark.parametrize(
    ("theirs", "ours"), [("quiz exam", "quiz"), ("quiz exam", "quiz other"), ("quiz", "quiz other")]
)
def test_an_average_over_other_datasets_than_the_references_is_partial(quiz, theirs, ours):
    quiz.dataset("other")
    quiz.study(datasets=ours.split())
    quiz.reference("pupil,full_think,average,accuracy,100\n")
    Path("expected/datasets.csv").write_text(
        "dataset,problems\n" + "".join(f"{id},20\n" for id in theirs.split())
    )
    quiz.run()
    assert outcome(quiz.verify()) == [("inconclusive", True)]


def test_a_claim_that_a_selector_drops_is_named_with_what_it_lacks(quiz):
    quiz.dataset("exam")
    quiz.study(datasets=["quiz", "exam"])
    quiz.reference("", BETTER, BETTER | {"dataset": "quiz"})
    quiz.run("--datasets=quiz")
    assert "Not selected: T0, for lack of the dataset exam." in quiz.said
    document = quiz.verify("--study=mine", "--datasets=quiz")
    lacks = [{"model": "pupil", "method": method, "dataset": "exam"} for method in ("full_think", "no_think")]
    assert (verdicts(document, "claims"), document["not_selected"]) == (
        ["holds"],
        [{"id": "T0", "lacks": lacks}],
    )


def sent_away(quiz, folder, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(elsewhere := tmp_path_factory.mktemp("elsewhere"))
    shutil.copytree(quiz.project.folder / folder, elsewhere / "theirs")
    shutil.rmtree(quiz.project.folder)


def test_a_folder_is_verified_by_itself_and_says_how_it_was_made(quiz, tmp_path_factory, monkeypatch):
    quiz.reference("pupil,no_think,quiz,accuracy,50\n", BETTER)
    quiz.run()
    sent_away(quiz, RESULTS, tmp_path_factory, monkeypatch)
    document = quiz.verify("--results=theirs")
    assert (verdicts(document), verdicts(document, "claims"), document["warnings"]) == (
        ["reproduced"],
        ["holds"],
        [OWN_COPY],
    )
    text = Path("theirs/study.json").read_text()
    assert str(quiz.project.folder) not in text
    settings = json.loads(text)["settings"]
    assert settings["methods"]["pupil"]["no_think"]["sampling"]["max_tokens"] == 100
    assert settings["methods"]["pupil"]["no_think"]["parameters"]["mode"]["name"] == "no_think"
    assert settings["models"]["pupil"]["modes"]["think"] == {"enable_thinking": True}
    assert settings["models"]["pupil"]["prompts"]["plain"]["user"].startswith("{{ problem }}")
    assert settings["datasets"]["quiz"]["grading"]["text"] == "answer"


def test_the_readers_reference_and_datasets_come_before_the_folders(
    quiz, project, tmp_path_factory, monkeypatch
):
    quiz.dataset("mini_hard")
    own = shutil.copytree(REFERENCE_RESULTS / "laptop", Path("own/laptop"))
    (own / "numbers.csv").write_text(
        "model,method,dataset,metric,value\nminiature,no_think,mini_hard,tokens,7\n"
    )
    with CompletionsServer() as server:
        project.study(
            ["no_think"], datasets=["mini_hard"], engine={"url": server.url}, reference="../../own/laptop"
        )
        quiz.run()
    assert [each["published"] for each in quiz.read("verdicts.json")["numbers"]] == [7]
    # On its author's machine the folder that the study names is there, and is no built-in one.
    assert [each["published"] for each in quiz.verify(f"--results={RESULTS}")["numbers"]] == [7]
    sent_away(quiz, RESULTS, tmp_path_factory, monkeypatch)
    said = quiz.hrbench("verify", "--results=theirs")
    assert said.startswith(
        "The results folder's copy of its reference differs from the built-in reference laptop, in numbers"
    )
    assert (
        "mini_hard differs from the built-in one of that name, in: domain, columns, files, size (20" in said
    )
    assert [each["metric"] for each in quiz.verify("--results=theirs")["numbers"]] == ["accuracy", "tokens"]


def test_a_folder_of_the_release_opens_where_its_reference_is_gone(quiz):
    quiz.run()
    fields = quiz.read("study.json") | {"reference": str(Path("gone").resolve())}
    del fields["settings"], fields["checksums"]
    (RESULTS / "study.json").write_text(json.dumps(fields))
    shutil.rmtree(RESULTS / "reference")
    assert "Name it with --reference" in quiz.hrbench("verify", f"--results={RESULTS}", status=3)
    assert verdicts(quiz.verify(f"--results={RESULTS}", "--reference=expected")) == ["reproduced"] * 2
    assert "is stale, after a change of the version" in quiz.hrbench("verify", "--study=mine", status=3)
