import json

import numpy as np
import pandas as pd
import pytest

from hrbench.claims.quantities import Quantity
from hrbench.results.opening import open_results
from hrbench.verify.verification import verify
from tests.chat_server import ChatServer
from tests.currency.quiz import Quiz, pupil
from tests.review.editing import edit_description, edit_row
from tests.verify.made_up import hrbench_json, results_folder, run


def fixed(method, grades, tokens=100, **columns):
    table = run(method, 0, problems=len(grades), **columns)
    return table.assign(correct=[grade == "1" for grade in grades], tokens=tokens)


@pytest.fixture
def compared(tmp_path, capsys):
    def compare(*sets, words=(), **fields):
        folders = []
        for place, runs in enumerate(sets):
            (root := tmp_path / str(place)).mkdir()
            folders.append(results_folder(root, runs, **fields))
        status, document = hrbench_json(capsys, "compare", *folders, *words)
        assert status == 0
        return document

    return compare


def test_each_method_is_paired_with_full_think_by_problem(reader):
    reader.hrbench("compare", "theirs", "--json")
    document = json.loads(reader.out)
    direct, doubting = sorted(document["comparisons"], key=lambda row: row["tokens"])
    figures = ("accuracy_gap", "token_ratio", "won", "lost")
    assert [direct[name] for name in figures] == pytest.approx([-45, 5 / 24, 0, 9])
    assert [doubting[name] for name in figures] == pytest.approx([0, 19 / 24, 0, 0])
    assert document["oracles"] == [
        {"model": "pupil", "dataset": "quiz", "think_share": 45, "accuracy": 95, "tokens": 11.75}
    ]
    # Its decisions have names of its own, so the share comes from the modes of its calls.
    coin = doubting["coin"]
    assert [coin[name] for name in ("think_share", "accuracy", "tokens")] == pytest.approx([50, 72.5, 14.5])
    assert (direct["coin"], document["settings"]) == (None, [])
    assert "no such run or none of its problems: pupil no_think secret" in document["warnings"][0]
    text = reader.hrbench("compare", "theirs")
    assert "no_think quiz 20 50.0 -45.0" in text
    assert "the coin of doubting 50% 72.5 14.5 +22.5" in text


def test_the_interval_is_that_of_verify_on_each_dataset_and_on_their_average(compared, tmp_path):
    runs = [
        run(method, accuracy, dataset=dataset, problems=size, repeat=repeat)
        for method, accuracy in (("full_think", 70), ("routing", 64))
        for dataset, size in (("d", 200), ("e", 30))
        for repeat in (0, 1)
    ]
    document = compared(runs)
    bootstrap = verify(open_results(tmp_path / "0/results")).bootstrap
    rows = document["comparisons"] + document["averages"]
    assert [row["dataset"] for row in rows] == ["d", "e", "average"]
    for row in rows:
        expected = bootstrap.interval(Quantity("m", "routing", row["dataset"], "accuracy_gain"))
        assert (row["low"], row["high"]) == pytest.approx(expected)


def test_a_router_that_guesses_is_no_better_than_its_coin(compared):
    think, direct = (
        run("full_think", 90, 1000, decision="think"),
        run("no_think", 40, 100, decision="no_think"),
    )
    guess = np.random.default_rng(0).random(400) < 0.6
    router = think.where(pd.Series(guess), direct, axis="index").assign(method="routing")
    document = compared([think, direct, router])
    coins = {row["method"]: row["coin"] for row in document["comparisons"]}
    assert coins["routing"]["accuracy"] == pytest.approx(40 + 50 * guess.mean())
    assert coins["routing"]["low"] < 0 < coins["routing"]["high"]


def test_a_coin_is_beaten_by_a_router_that_thinks_where_it_must(compared):
    think, direct = (
        run("full_think", 90, 1000, decision="think"),
        run("no_think", 40, 100, decision="no_think"),
    )
    knows = direct.where(direct["correct"], think, axis="index").assign(method="routing")
    (row,) = compared([think, direct, knows], words=["--methods=routing"])["comparisons"]
    assert (row["coin"]["think_share"], row["coin"]["accuracy_gap"]) == pytest.approx((60, 20))
    assert row["coin"]["low"] > 15


def test_repeats_give_pass_at_k_and_too_few_problems_no_interval(compared):
    own = [fixed("mine[k=1,b=2]", grades, repeat=n) for n, grades in enumerate(["110", "100", "100", "110"])]
    words = ["--baseline=no_think", "--methods=mine[k=1,b=2]"]
    (row,) = compared([fixed("no_think", "010"), *own], words=words)["comparisons"]
    assert row["pass_at_k"] == pytest.approx({"1": 50, "2": 100 * 11 / 18, "3": 200 / 3, "4": 200 / 3})
    assert (row["won"], row["lost"], row["low"], row["baseline_pass_at_k"]) == (1, 1, None, {})


def test_two_results_pair_on_their_shared_problems_and_unknown_tokens_give_no_ratio(compared):
    first = [fixed("full_think", "1100" * 5), fixed("routing", "1" * 20)]
    document = compared(first, [fixed("full_think", "1011" * 3, np.nan)])
    (row,) = document["comparisons"]
    assert [row[name] for name in ("problems", "accuracy_gap", "won", "lost")] == [
        12,
        pytest.approx(25),
        6,
        3,
    ]
    assert (row["token_ratio"], row["baseline_tokens"]) == (None, 100)
    assert "both sides: m full_think d" in document["warnings"][0]
    assert "Only in the first results: m routing d" in document["warnings"][1]


def test_a_model_with_efforts_is_held_against_its_highest(compared):
    (row,) = compared([run("reasoning_high", 80), run("reasoning_low", 60)])["comparisons"]
    assert (row["baseline"], row["accuracy_gap"]) == ("reasoning_high", pytest.approx(-20))


def test_without_the_baseline_it_says_how_to_name_another(reader):
    said = reader.hrbench("compare", "theirs", "--datasets=secret", status=3)
    assert "--baseline. Choices: doubting, full_think, no_think" in said
    assert "Did you mean 'no_think'" in reader.hrbench("compare", "theirs", "--baseline=no_thinx", status=2)


def test_a_switch_shows_as_its_setting_the_numbers_that_change_and_the_claims_that_flip(project, capsys):
    with ChatServer(pupil) as server:
        quiz = Quiz(project, server, capsys).write()
        quiz.study(switches={"free": {"uncharged": ["solve"]}})
        claim = {"method": "no_think", "dataset": "quiz", "metric": "tokens", "above": 2}
        quiz.reference("pupil,no_think,quiz,tokens,5\npupil,no_think,quiz,accuracy,50\n", claim)
        quiz.run()
        quiz.run("--switch=free", status=1)
    folders = ["results/mine", "results/mine/switch-free"]
    quiz.hrbench("compare", *folders, "--json")
    document = json.loads(quiz.out)
    assert document["settings"] == [{"field": "uncharged", "first": [], "second": ["solve"]}]
    assert [(each["metric"], each["change"]) for each in document["numbers"]] == [
        ("tokens", -5),
        ("accuracy", 0),
    ]
    assert document["claims"] == [
        {"id": "T0", "statement": "So.", "first": "holds", "second": "contradicted"}
    ]
    text = quiz.hrbench("compare", *folders)
    assert text.startswith("Settings that differ")
    assert "numbers that change: 1 of 2 compared" in text and "So. holds contradicted" in text
    same = quiz.hrbench("compare", folders[0], folders[0])
    assert same.startswith("No setting differs") and "No reference number changes, of 2 compared." in same


def test_a_prompting_method_has_a_coin_only_if_it_switches(reader):
    edit_description(lambda fields: fields["methods"]["doubting"].update(family="prompting"))
    assert "the coin of doubting 50%" in reader.hrbench("compare", "theirs")
    assert "the coin of" not in reader.hrbench("compare", "theirs", "--problems=1,3")


def test_a_number_that_one_side_lacks_is_listed(reader, author):
    edit_row("1", correct=True)
    assert "50 50.0 n/a n/a reproduced to missing" in reader.hrbench(
        "compare", author / "results/mine", "theirs"
    )


def test_each_note_is_given_once_and_only_of_a_compared_run(reader):
    def flag(fields):
        for each in fields["runs"]:
            each["notes"] = ["No judge.", *["No entropy."] * (each["method"] == "doubting")]
            each["flag"] = " ".join(each["notes"])

    edit_description(flag)
    text = reader.hrbench("compare", "theirs", "theirs")
    assert [text.count(each) for each in ("No judge.", "No entropy.", "No setting differs")] == [1, 1, 1]
    assert "No entropy." not in reader.hrbench("compare", "theirs", "--methods=no_think")


def test_the_oracle_has_all_the_problems_although_a_method_has_few(compared):
    runs = [fixed("few", "11"), fixed("full_think", "1110"), fixed("no_think", "1000")]
    (oracle,) = compared(runs)["oracles"]
    assert (oracle["think_share"], oracle["accuracy"]) == (50, 75)


def test_two_results_with_nothing_in_common_say_what_each_has(reader):
    table = reader.project.folder / "table.csv"
    table.write_text("model,method,dataset,problem_id,correct,tokens\nother,x,quiz,1,0,\n")
    said = reader.hrbench("compare", "theirs", table, "--baseline=no_think", status=3)
    assert (
        "pupil no_think quiz and 1 more. The second have other x quiz." in said and "--baseline" not in said
    )


def test_a_table_that_is_too_wide_is_split_and_no_word_is(reader, monkeypatch):
    monkeypatch.setattr("hrbench.text.terminal.LOG_WIDTH", 60)
    text = reader.hrbench("compare", "theirs", "--datasets=quiz")
    assert max(map(len, reader.out.splitlines())) <= 60
    assert text.count("Method Dataset") > 1 and "Accuracy" in text and "Token ratio" in text
    assert text.count("the coin of doubting") > 1


def test_the_interval_of_a_gap_ends_at_a_hundred_points(compared):
    [row] = compared([fixed("full_think", "1" * 10), fixed("no_think", "1" + "0" * 9)])["comparisons"]
    assert (row["accuracy_gap"], row["low"]) == pytest.approx((-90, -100))
