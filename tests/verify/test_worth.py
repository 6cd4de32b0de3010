"""What the verdicts say of their own worth: what could have gone unseen, and what nothing checks."""

import re
from dataclasses import replace

import pytest

from hrbench.cli.main import main
from tests.chat_server import ChatServer
from tests.currency.quiz import Quiz, pupil
from tests.verify.made_up import describe, run

BETTER = {"method": "routing", "metric": "accuracy", "above": "no_think"}


def test_a_lucky_match_on_thirty_problems_says_how_little_it_rules_out(verify, tmp_path, capsys):
    """Two runs at 50% on 30 problems differ by up to 1.96 √(2 * 0.25 / 30), or 25.3 points."""
    runs = [run("full_think", 50, problems=30), run("full_think", 50, dataset="e", problems=500)]
    document = verify(runs, "m,full_think,d,accuracy,51.0\nm,full_think,e,accuracy,50.0\n")[1]
    few, many = document["numbers"]
    assert few["verdict"] == "reproduced" and few["unseen"] == pytest.approx(1 + few["noise"])
    assert (few["unseen"], many["unseen"]) == pytest.approx((26.3, 6.2), rel=0.05)
    size = f"{few['unseen']:.1f} points"
    assert document["summary"].endswith(f"A difference of up to {size} could have gone unseen.")
    for flags in ([], ["--markdown"]):
        main(["verify", "--results", str(tmp_path / "results"), *flags])
        shown = capsys.readouterr().out
        assert document["summary"] in " ".join(shown.split())
        assert any(size in line and "reproduced" in line for line in shown.splitlines())


def test_the_summary_has_each_unit_and_leaves_out_a_number_that_differs(verify):
    runs = [run("full_think", 80), run("no_think", 20), run("full_think", 100, dataset="e", problems=1)]
    numbers = "m,full_think,d,accuracy,80.0\nm,full_think,d,tokens,1000\nm,no_think,d,accuracy,70.0\n"
    document = verify(runs, numbers + "m,full_think,e,accuracy,100.0\n")[1]
    accuracy, tokens, differing, lone = (each["unseen"] for each in document["numbers"])
    assert (differing, lone) == (None, None)
    assert document["summary"].endswith(
        f"of up to {accuracy:.1f} points or {tokens:.1f} tokens could have gone unseen. "
        "In 1 number, a difference of any size could have gone unseen."
    )


def test_inside_a_published_range_only_what_passes_its_ends_could_go_unseen(verify):
    (number,) = verify([run("full_think", 50)], "m,full_think,d,accuracy,20 to 52\n")[1]["numbers"]
    assert number["unseen"] == pytest.approx(number["noise"] - 2)


def test_coverage_counts_the_runs_that_no_verdict_rests_on(verify, tmp_path, capsys):
    runs = [run(method, 50) for method in ("full_think", "no_think", "routing", "prompt_tuning")]
    runs += [run("full_think", 50, repeat=1), run("s1", 50).assign(tokens=float("nan"))]
    document = verify(runs, "m,full_think,d,accuracy,50\nm,s1,d,tokens,9\n", [BETTER])[1]
    assert (document["coverage"]["unchecked"], document["coverage"]["runs"]) == (2, 5)
    main(["verify", "--results", str(tmp_path / "results")])
    assert "nothing checks 2 of 5 runs" in capsys.readouterr().out


def test_a_problem_that_fails_in_every_repeat_is_one_problem(verify, tmp_path, capsys):
    planned = [run("full_think", 50, problems=100, repeat=repeat) for repeat in range(3)]
    failing = tuple(replace(each, failed_problems=("p0", "p1")) for each in describe(planned).runs)
    runs, reference = [each.iloc[2:] for each in planned], "m,full_think,d,accuracy,50.0\n"
    (number,) = verify(runs, reference, planned=planned, changes={"runs": failing})[1]["numbers"]
    assert (number["failed_problems"], number["failed_answers"]) == (2, 6)
    # It has 48 right answers and 2 failures in 100, so it could be 2 points too low.
    assert number["unseen"] == pytest.approx(2 + number["noise"])
    main(["verify", "--results", str(tmp_path / "results")])
    assert "6 answers to 2 problems failed, with no score" in capsys.readouterr().out


@pytest.mark.parametrize("temperature", [0, 0.7])
def test_repeats_are_advised_only_of_runs_that_sample(project, capsys, temperature):
    with ChatServer(pupil) as server:
        quiz = Quiz(project, server, capsys).write()
        quiz.study(sampling={"temperature": temperature, "max_tokens": 100})
        claim = {"method": "full_think", "metric": "accuracy", "above": "no_think", "margin": 35}
        quiz.reference("pupil,no_think,quiz,accuracy,60\n", claim)
        quiz.run()
    documents = quiz.verify(), quiz.verify("--study=mine", "--scope=benchmark")
    for each in (row for document in documents for row in (*document["numbers"], *document["claims"])):
        assert bool(re.search(r"\d more repeat", each["reason"])) == (temperature > 0)
        assert ("Greedy" in each["reason"]) == (temperature == 0)
    report = (project.folder / "results/mine/report.html").read_text()
    assert f'data-name="Unseen">{documents[0]["numbers"][0]["unseen"]:.1f} points<' in report
    assert documents[0]["summary"] in re.sub("<[^>]+>", "", report)


def test_thirty_right_answers_do_not_rule_out_a_true_accuracy_of_ninety(verify):
    numbers = "model,method,dataset,metric,value,repeats\nm,full_think,d,accuracy,100.0,64\n"
    [number] = verify([run("full_think", 100, problems=30)], numbers)[1]["numbers"]
    assert (number["verdict"], number["unseen"]) == ("reproduced", pytest.approx(11.35, abs=0.01))
