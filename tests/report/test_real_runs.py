"""What the page says of runs that were really made, and the commands that it prints for them."""

import html
import json
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest

import hrbench
from hrbench.api import Answer, Mode
from hrbench.cli.main import main
from hrbench.report.provenance import provenance_of
from tests.report.test_report import words

NUMBERS = "pupil,full_think,quiz,accuracy,100\n"
CLAIM = {"method": "full_think", "metric": "accuracy", "above": "no_think"}


async def warm(question, llm, k: int = 10):
    return Answer(await llm.generate(question, Mode.NO_THINK, temperature=k / 10), "no_think")


def commands_of(folder):
    found = re.findall('<code class="command">(.*?)</code>', (folder / "report.html").read_text())
    return list(dict.fromkeys(map(html.unescape, found)))


@pytest.mark.parametrize(
    "selection",
    [
        {"study": "mine"},
        {"study": "mine", "methods": ["full_think", "no_think", warm], "sweep": {"k": [3, 7]}, "limit": 12},
        {
            "study": "scratch",
            "models": "pupil",
            "datasets": "quiz",
            "methods": ["full_think", "own.py:warm[k=2]"],
        },
    ],
    ids=["study", "notebook", "file"],
)
def test_every_command_on_the_page_runs_as_printed_and_asks_the_model_nothing(quiz, capsys, selection):
    Path("own.py").write_text(
        "from hrbench.api import Answer, Mode\n"
        "async def warm(question, llm, k=1): return Answer(await llm.generate(question, Mode.NO_THINK), 'a')"
    )
    quiz.reference(NUMBERS, CLAIM)
    results = hrbench.run(**selection)
    asked, (whole, *others) = len(quiz.server.bodies), commands_of(results.folder)
    assert any(each.startswith("hrbench show results/") for each in others)
    for command in [*others, whole]:
        capsys.readouterr()
        if command.startswith("hrbench.run("):
            assert eval(command, {"hrbench": hrbench, "warm": warm}).folder == results.folder
        elif ids := re.search("show .*--problems=(.*)", command):
            assert main([*shlex.split(command)[1:], "--json"]) == 0
            shown = {each["problem_id"] for each in json.loads(capsys.readouterr().out)["answers"]}
            assert shown == set(ids[1].split(","))
        else:
            assert main(shlex.split(command)[1:]) == 0, command
    assert whole.startswith("hrbench.run(") or str(results.folder) in capsys.readouterr().out
    assert len(quiz.server.bodies) == asked


def test_commands_run_with_an_absolute_output_and_name_no_home(quiz, tmp_path_factory, monkeypatch):
    quiz.reference(NUMBERS, CLAIM)
    home = tmp_path_factory.mktemp("ann")
    folder, asked = hrbench.run("mine", output=home / "out").folder, len(quiz.server.bodies)
    commands = [shlex.split(each)[1:] for each in commands_of(folder)]
    assert commands[0] == ["run", "--study=mine", f"--output=../{home.name}/out"]
    monkeypatch.setenv("HOME", str(home))
    assert main(["report", str(folder)]) == 0
    assert home.name not in (folder / "report.html").read_text()
    show = next(words for words in commands if words[0] == "show")
    assert (main(commands[0]), main(show), len(quiz.server.bodies)) == (0, 0, asked)


def test_the_commands_of_a_settled_claim_run_too(quiz):
    quiz.reference(NUMBERS, CLAIM)
    assert main(["settle", "--study=mine", "--claim=T0", "--budget=1x"]) == 0
    (folder,), asked = Path("results/mine").glob("*.settled"), len(quiz.server.bodies)
    commands = [shlex.split(each)[1:] for each in commands_of(folder)]
    assert {words[0] for words in commands} == {"settle", "show"}
    assert {main(words) for words in commands} == {0} and len(quiz.server.bodies) == asked


def test_the_page_has_the_temperatures_and_the_prompts_that_were_sent_and_no_others(quiz):
    def made(*methods):
        page = (
            hrbench.run("scratch", models="pupil", datasets="quiz", methods=methods, limit=2).folder
            / "report.html"
        )
        return words(page.read_text().partition('id="provenance"')[2])

    routed, plain = made("routing"), made("no_think", warm)
    assert "You sort problems by their difficulty." in routed and "Plain:" not in routed
    assert "Plain:" in plain and "You sort problems" not in plain
    assert "If the question has options" in plain and "Reply with one Python program" not in plain
    assert re.search(r"temperature = 1, [^()]*\(1 run of warm\)", plain)
    assert "threshold" not in plain and len(re.findall(r"\b[0-9a-f]{64}\b|digest \w{12}", plain)) == 1


def test_a_scorers_coefficients_stay_one_value():
    run = SimpleNamespace(basis=None, provenance={"weights": {"model": {"coefficients": [0.0, 1.5, 0.0]}}})
    assert list(provenance_of(run)) == [("coefficients", "0.0, 1.5, 0.0")]


def test_a_local_copy_of_a_dataset_is_not_said_to_come_from_its_hub(quiz):
    quiz.dataset(hub={"repo": "school/quiz", "files": "quiz.csv", "revision": "0" * 40})
    quiz.run()
    page = words(Path("results/mine/report.html").read_text())
    assert "Source local files" in page and "school/quiz" not in page
