"""`hrbench claims` and `hrbench settle` on a user's own study, whose results are known beforehand."""

import itertools
import json
import random
import shlex
import signal
from pathlib import Path

import pytest

from hrbench.results.locks import take_lock
from tests.chat_server import MODES, fault, says
from tests.currency.quiz import number_of, pupil
from tests.report.test_real_runs import commands_of

FOLDER = Path("results/mine/claim-T0.settled")
BETTER = {"method": "full_think", "metric": "accuracy", "above": "no_think"}
WORSE = {"method": "full_think", "metric": "accuracy", "below": "no_think"}
ON_THE_LINE = BETTER | {"margin": 50}
PASS_A_PROBLEM = 25


def with_claims(quiz, *claims, count=20, numbers=""):
    quiz.write(count).reference(numbers, *claims)
    return quiz


def settle(quiz, *words, claim="T0", status=0):
    quiz.said = quiz.hrbench("settle", "--study=mine", f"--claim={claim}", "--json", *words, status=status)
    return json.loads(quiz.out)["claims"][0]


def menu(quiz, *words):
    quiz.hrbench("claims", "--study=mine", "--json", *words)
    return {each["id"]: each for each in json.loads(quiz.out)["claims"]}


def test_a_wide_gap_is_settled_early_and_nothing_is_paid_for_twice(quiz, caplog):
    with_claims(quiz, BETTER, count=500)
    found, bodies = settle(quiz), quiz.server.bodies
    assert (found["verdict"], found["scope"], found["stages"]) == ("holds", "benchmark", 1)
    assert found["pass_tokens"] == 500 * PASS_A_PROBLEM
    assert found["generated_tokens"] == found["tokens"] == len(bodies) / 2 * PASS_A_PROBLEM
    assert found["tokens"] <= 0.3 * found["pass_tokens"]
    assert "Look 1, after 500 tokens (20 of quiz): holds" in caplog.text

    paid = len(bodies)
    assert settle(quiz) == found | {"generated_tokens": 0}
    assert len(bodies) == paid
    assert menu(quiz)["T0"]["tokens"] == found["pass_tokens"] - found["tokens"]
    assert len(quiz.run()) == 1000 - paid


def test_verify_holds_a_settled_folder_to_its_last_look(quiz):
    with_claims(quiz, WORSE, count=200, numbers="pupil,no_think,quiz,accuracy,50\n")
    look = settle(quiz, status=1)["looks"][-1]
    assert look["verdict"] == "contradicted"
    for words in (["--results", FOLDER], ["--study=mine", "--claim=T0"]):
        document = quiz.verify(*words, status=1)
        assert (document["scope"], document["level"], document["numbers"]) == ("benchmark", look["level"], [])
        assert document["claims"][0]["comparisons"] == look["comparisons"]
    assert look["level"] < 0.02
    assert json.loads((FOLDER / "verdicts.json").read_text())["claims"][0]["verdict"] == "contradicted"


def test_repeats_that_say_the_same_again_are_not_paid_for_and_decide_nothing(quiz):
    # 50 points against a margin of 45 would hold at once if equal repeats meant that there is no noise.
    with_claims(quiz, BETTER | {"margin": 45})
    found = settle(quiz, "--budget=20x")
    assert (found["verdict"], found["tokens"]) == ("inconclusive", 2 * 20 * PASS_A_PROBLEM)
    assert "the same replies" in found["ended"]
    assert settle(quiz, "--budget=20x", "--strict", status=1)["verdict"] == "inconclusive"


def test_a_stop_with_budget_left_names_the_dataset_that_has_no_more_to_say(quiz):
    with_claims(quiz, BETTER | {"margin": 55, "dataset": ["few", "quiz"]}, count=200)
    rows = Path("quiz.csv").read_text().splitlines()
    Path("few.csv").write_text("\n".join([rows[0], *rows[1:15], *rows[15:27:2]]))
    layout = {"columns": {"id": "id", "options": ["a", "b"]}, "options": {"order": "given"}}
    quiz.project.manifest("dataset", "few", domain="choice", path="../../few.csv", **layout)
    quiz.study(datasets=["few", "quiz"])
    found = settle(quiz, "--budget=1x")
    assert (found["verdict"], found["tokens"] < found["pass_tokens"] / 2) == ("inconclusive", True)
    assert "nearly all repeats of few gave the same replies" in found["ended"]


def test_repeats_settle_these_very_problems_and_not_problems_like_them(quiz):
    lengths = random.Random(0)
    quiz.server.script = lambda body: says(
        f"The answer is {'BA'[number_of(body) % 2 and not body.get('enable_thinking')]}.",
        "Iron is a metal." if body.get("enable_thinking") else None,
        tokens=lengths.randrange(5, 90),
    )
    with_claims(quiz, BETTER | {"margin": 38})
    found = settle(quiz, "--budget=6x")
    assert found["verdict"] == "holds"
    assert found["looks"][-1]["draws"]["quiz"][1] > 1
    assert quiz.verify("--study=mine", "--claim=T0")["level"] == found["looks"][-1]["level"]
    assert settle(quiz, "--budget=2x", "--scope=population")["verdict"] == "inconclusive"


def test_a_budget_in_tokens_is_kept_and_a_second_budget_is_owned_up_to(quiz):
    with_claims(quiz, ON_THE_LINE, count=200)
    found = settle(quiz, "--budget=1k")
    assert (found["verdict"], found["ended"]) == ("inconclusive", "It stopped at its budget.")
    assert 900 <= found["tokens"] <= 1000
    said = quiz.hrbench("settle", "--study=mine", "--claim=T0", "--budget=0.25x")
    assert "also tried with 1K" in said
    assert "at most 10%" in said
    assert said.count("A whole pass costs about 5,000") == 1


def test_a_change_of_scope_keeps_the_budgets_that_were_tried(quiz):
    with_claims(quiz, ON_THE_LINE, count=200)
    settle(quiz, "--budget=600")
    assert settle(quiz, "--budget=600", "--scope=population")["earlier_budgets"] == ["600"]
    said = quiz.hrbench("settle", "--study=mine", "--claim=T0", "--budget=700")
    assert "also tried with 600 and 600 (about problems like these)" in said
    assert "at most 15%" in said


@pytest.mark.parametrize(("refusals", "verdict", "status"), [(3, "holds", 0), (11, "missing", 1)])
def test_a_settling_may_lose_as_many_problems_as_a_whole_run(quiz, refusals, verdict, status):
    with_claims(quiz, BETTER, count=500)
    refused = set()

    def filtered(body):
        if body.get("enable_thinking") and (len(refused) < refusals or number_of(body) in refused):
            refused.add(number_of(body))
            return fault(400, {"error": {"code": "content_filter", "message": "Not this one."}})
        return pupil(body)

    quiz.server.script = filtered
    assert settle(quiz, status=status)["verdict"] == verdict


def test_a_method_that_is_another_under_a_new_name_differs_from_it_by_nothing(quiz):
    with_claims(quiz, {"method": "twin", "metric": "accuracy", "at_least": "no_think"})
    quiz.project.manifest("method", "twin", extends="no_think")
    quiz.study(["no_think", "twin"])
    assert settle(quiz)["verdict"] == "holds"


def test_a_killed_settling_ends_as_an_unbroken_one_does(quiz):
    with_claims(quiz, BETTER | {"margin": 30}, count=200)
    whole = settle(quiz, "--output=unbroken")
    paid, calls = len(quiz.server.bodies), itertools.count()
    assert whole["stages"] > 1

    def fatal(body):
        if next(calls) == paid - 5:
            process.kill()
        return pupil(body)

    quiz.server.script = fatal
    process = quiz.project.start("settle", "--study=mine", "--claim=T0")
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    assert quiz.verify("--results", FOLDER)["claims"][0]["verdict"] == "inconclusive"
    resumed = settle(quiz)
    assert resumed["looks"] == whole["looks"]
    assert resumed["generated_tokens"] < whole["generated_tokens"] / 2


def test_an_edited_claim_is_settled_anew(quiz):
    with_claims(quiz, BETTER, count=200)
    assert settle(quiz)["verdict"] == "holds"
    quiz.reference("", WORSE)
    found = settle(quiz, status=1)
    assert (found["verdict"], found["generated_tokens"]) == ("contradicted", 0)


def test_a_failed_run_gives_no_verdict_and_is_tried_again(quiz):
    with_claims(quiz, BETTER, count=200)
    quiz.server.script = lambda body: (
        fault(500, {"error": "broken"}) if body["enable_thinking"] else pupil(body)
    )
    found = settle(quiz, status=1)
    assert (found["verdict"], found["tokens"], found["pass_tokens"]) == ("missing", 20 * 5, None)
    assert "pupil full_think quiz failed" in quiz.said
    assert "A whole pass" not in quiz.hrbench("settle", "--study=mine", "--claim=T0", status=1)
    quiz.server.script = pupil
    assert settle(quiz)["verdict"] == "holds"


def test_other_problems_than_the_references_are_not_paid_for(quiz):
    with_claims(quiz, BETTER, count=200)
    Path("expected/datasets.csv").write_text("dataset,problems\nquiz,500\n")
    found = settle(quiz)
    assert (found["verdict"], len(quiz.server.bodies)) == ("inconclusive", 40)
    assert "Run the reference's own datasets" in found["reason"]


def test_a_users_own_folder_of_claims_takes_the_place_of_the_studys(quiz):
    with_claims(quiz, BETTER, count=200)
    Path("expected").rename("my claims")
    quiz.study(reference=None)
    assert "Give --reference" in quiz.hrbench("claims", "--study=mine", status=2)
    assert settle(quiz, "--reference=my claims")["verdict"] == "holds"
    (folder,) = Path("results/mine").glob("*.settled")
    (printed,) = (each for each in commands_of(folder) if each.startswith("hrbench settle"))
    quiz.hrbench(*shlex.split(printed)[1:])
    assert list(Path("results/mine").glob("*.settled")) == [folder]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name the claim"),
        (["--claim=T9"], "has no 'T9'. Choices: T0, T1, T2"),
        (["--claim=T0,T1"], "T1 is undecidable, so no results can settle it. Nobody knows."),
        (["--claim=T2"], "such as pupil routing quiz"),
        (["--claim=T0", "--trials=5"], "are for a replay"),
        (["--claim=T0", "--reference=quiz.csv"], "not a folder that holds a claims.yaml"),
        *((["--claim=T0", f"--budget={text}"], "as in 3x") for text in ("3", "0x", "-1x", "nanx", "1e9x")),
    ],
)
def test_what_cannot_be_settled_is_refused_before_anything_is_paid(quiz, words, message):
    with_claims(quiz, BETTER, {"undecidable": "Nobody knows."}, BETTER | {"method": "routing"})
    assert message in quiz.hrbench("settle", "--study=mine", *words, status=2)
    assert quiz.server.bodies == []
    assert not Path("results").exists()


def test_two_settlings_do_not_share_a_folder(quiz):
    with_claims(quiz, BETTER)
    with take_lock(FOLDER, "settle.lock"):
        assert "another workflow" in quiz.hrbench("settle", "--study=mine", "--claim=T0", status=2)
    assert not (FOLDER / "stopping.json").exists()


def test_the_menu_prices_from_the_cap_the_reference_and_the_store(quiz):
    cheap = {"method": "no_think", "metric": "accuracy", "above": 10}
    with_claims(quiz, BETTER, cheap, BETTER | {"method": "routing"}, numbers="pupil,no_think,quiz,tokens,7\n")
    quiz.project.manifest("model", "pupil", hosted=quiz.server.hosted(key="PUPIL_KEY"), modes=MODES)
    found = menu(quiz)
    assert [(id, each["tokens"]) for id, each in found.items()] == [("T1", 140), ("T0", 2140), ("T2", None)]
    assert found["T0"]["basis"] == ["every reply at its cap", "the reference's token counts"]
    assert [found["T0"][name] for name in ("runs", "published", "chance", "gpu_hours")] == [2, None, None, 0]
    assert "Needs PUPIL_KEY" in quiz.hrbench("claims", "--study=mine")
    with_claims(quiz, BETTER).run("--limit=5")
    assert menu(quiz)["T0"]["tokens"] == 15 * PASS_A_PROBLEM


@pytest.mark.parametrize("speed", ["fast", "0", "nan"])
def test_a_speed_is_a_number_above_zero(quiz, capsys, speed):
    with pytest.raises(SystemExit):
        quiz.hrbench("claims", f"--speed={speed}")
    assert "is not a number of tokens a second" in capsys.readouterr().err


def test_the_papers_menu(quiz):
    quiz.hrbench("claims", "--json", "--speed=1000")
    found = {each["id"]: each for each in json.loads(quiz.out)["claims"]}
    prices = [each["tokens"] for each in found.values()]
    assert len(found) == 36
    assert prices == sorted(prices)
    # Full-Think's average, and Prompt-Tuning's but for its own count on MATH-500.
    tokens = 1261 * 16_400 + 761 * 12_400 + 500 * 6_500
    assert found["C01"]["pass_tokens"] == pytest.approx(tokens, rel=0.01)
    # Full-Think has two more repeats to calibrate the noise, and a third on AIME.
    tokens += (2 * 1261 + 30) * 16_400
    assert found["C01"]["tokens"] == pytest.approx(tokens, rel=0.01)
    assert found["C01"]["gpu_hours"] == pytest.approx(tokens / 3.6e6, rel=0.01)
    assert [found[id]["published"] for id in ("C01", "C18", "C25")] == [
        "supported",
        "unresolvable",
        "contradicted",
    ]
    assert found["C18"]["chance"] < 0.1 < 0.5 < found["C01"]["chance"]
    assert (found["C01"]["trainings"], found["C03"]["trainings"]) == (0, 3)


def test_greedy_repeats_get_a_warning_before_they_are_paid_for(quiz):
    runs = {"all": {"models": ["pupil"], "methods": ["no_think"], "repeats": [0, 1]}}
    quiz.study(runs=runs, sampling={"temperature": 0, "max_tokens": 100})
    for command in ("plan", "doctor"):
        assert "1 of the runs left is a repeat at temperature 0" in quiz.hrbench(command, "--study=mine")
    quiz.study(runs=runs, sampling={"temperature": 0.6, "max_tokens": 100})
    assert "temperature 0" not in quiz.hrbench("plan", "--study=mine")


def test_the_repeats_of_a_method_with_its_own_temperature_are_not_called_greedy(quiz):
    runs = {"all": {"models": ["pupil"], "methods": ["majority_vote"], "repeats": 2}}
    quiz.study(runs=runs, sampling={"temperature": 0, "max_tokens": 100})
    quiz.reference("pupil,majority_vote,quiz,accuracy,50\n")
    for command in ("plan", "run", "verify"):
        assert "temperature 0" not in quiz.hrbench(command, "--study=mine")


@pytest.mark.slow
def test_the_miniature_models_training_free_claims_are_settled(project):
    done = project.hrbench("settle", "--study=laptop", "--claim=L01,L02,L03,L04,L05", "--json")
    found = json.loads(done.stdout)["claims"]
    assert [each["verdict"] for each in found] == ["holds"] * 5
    assert found[0]["tokens"] < found[0]["pass_tokens"] / 2
