import json

import numpy as np
import pytest

from hrbench import load
from hrbench.cli.main import main
from hrbench.errors import InputError

HEAD = "model,method,dataset,accuracy,tokens"
NUMBERS = "model,method,dataset,metric,value\nqwen3.5-9b,full_think,math500,accuracy,80.0\n"
TOKENS = "qwen3.5-9b,full_think,math500,tokens,8.0k\n"


@pytest.fixture
def verify(tmp_path, capsys):
    def verify(results, reference=None, *flags):
        (tmp_path / "mine.csv").write_text(results)
        if reference:
            (tmp_path / "theirs.csv").write_text(reference)
            flags = (*flags, "--reference", str(tmp_path / "theirs.csv"))
        status = main(["verify", "--results", str(tmp_path / "mine.csv"), "--json", *flags])
        out, err = capsys.readouterr()
        return status, json.loads(out) if out else err

    return verify


def verdicts(document, kind="numbers"):
    return [each["verdict"] for each in document[kind]]


@pytest.mark.parametrize(
    "table",
    [
        f"{HEAD}\nQwen3.5-9B,Full-Think,MATH-500,81.0,8.2k\n",
        "Model,Method,MATH500 Acc,MATH500 Tok\nQwen3.5-9B,FT,81.0 ± 1.1,8200\n",
        NUMBERS.replace("80.0", "81.0") + TOKENS.replace("8.0k", "8.2k"),
        "model,method,dataset,repeat,problems,accuracy,tokens,cut_off,tokens_solve,failed\n"
        "qwen3.5-9b,full_think,math500,0,500,80.0,8100.5,0.2,8100.5,0\n"
        "qwen3.5-9b,full_think,math500,1,500,82.0,8299.5,0.4,8299.5,0\n"
        "qwen3.5-9b,no_think,math500,0,500,0.4,10.0,0.0,10.0,0\n",
    ],
)
def test_each_form_of_summary_is_read_alike_by_the_shell_and_python(verify, tmp_path, table):
    status, document = verify(table, NUMBERS + TOKENS)
    assert (status, verdicts(document)) == (0, ["reproduced", "reproduced"])
    assert [each["observed"] for each in document["numbers"]] == [81, 8200]
    results = load(tmp_path / "mine.csv")
    assert results.verify(reference=tmp_path / "theirs.csv", quiet=True) == document
    assert results.runs["accuracy"][0] == 81


@pytest.mark.parametrize(("right", "verdict"), [(385, "inconclusive"), (350, "differs")])
def test_an_accuracy_has_the_noise_of_one_run_with_its_rows(verify, right, verdict):
    rows = "".join(f"qwen3.5-9b,full_think,math500,{id},{id < right},100\n" for id in range(500))
    [whole] = verify(f"model,method,dataset,problem_id,correct,tokens\n{rows}", NUMBERS)[1]["numbers"]
    [summed] = verify(f"{HEAD}\nqwen3.5-9b,full_think,math500,{right / 5},100\n", NUMBERS)[1]["numbers"]
    assert summed["verdict"] == whole["verdict"] == verdict
    assert summed["noise"] == pytest.approx(whole["noise"])


def test_tokens_can_differ_only_with_their_cap(verify):
    row = "qwen3.5-9b,full_think,math500,80.0,16000"
    tokens = verify(f"{HEAD}\n{row}\n", NUMBERS + TOKENS)[1]["numbers"][1]
    assert (tokens["verdict"], tokens["noise"]) == ("inconclusive", None)
    assert "max_tokens" in tokens["reason"]
    tokens = verify(f"{HEAD},max_tokens\n{row},32000\n", NUMBERS + TOKENS)[1]["numbers"][1]
    assert tokens["verdict"] == "differs"
    # At worst half of the answers are empty and half at the cap, in both runs.
    assert tokens["noise"] == pytest.approx(1.96 * 16000 * np.sqrt(2 / 500), rel=0.01)


def test_a_part_or_an_unknown_size_decides_less(verify):
    [part] = verify(f"{HEAD},problems\nqwen3.5-9b,full_think,math500,80.0,,100\n", NUMBERS)[1]["numbers"]
    assert (part["verdict"], part["partial"]) == ("inconclusive", True)
    quiz = NUMBERS.replace("math500", "quiz")
    [unknown] = verify(f"{HEAD}\nqwen3.5-9b,full_think,quiz,20.0,\n", quiz)[1]["numbers"]
    assert unknown["verdict"] == "inconclusive"
    assert "`problems`" in unknown["reason"]
    assert verify(f"{HEAD},problems\nqwen3.5-9b,full_think,quiz,20.0,,50\n", quiz)[0] == 1


@pytest.mark.parametrize(
    ("tuned", "verdict"),
    [
        ("55.0,8.0k,32768", "holds"),
        ("43.0,8.0k,32768", "inconclusive"),
        ("55.0,8.0k,", "inconclusive"),
        ("25.0,8.0k,", "contradicted"),
    ],
)
def test_typed_averages_decide_a_claim_and_no_number_of_one_dataset(verify, tuned, verdict):
    table = f"Model,Method,Acc,Tok,max_tokens\nQwen3.5-9B,Full-Think,40.9,16.4k,32768\n,PT-TF,{tuned}\n"
    _, document = verify(table, None, "--claim", "C01")
    assert verdicts(document, "claims") == [verdict]
    assert "repeats" not in (document["claims"][0]["reason"] or "")
    numbers = {(each["method"], each["dataset"], each["metric"]): each for each in document["numbers"]}
    assert numbers["full_think", "average", "accuracy"]["verdict"] == "reproduced"
    # Two runs at 50% on datasets of 500, 30, 198, 167 and 366 problems.
    assert numbers["full_think", "average", "accuracy"]["noise"] == pytest.approx(6.14, abs=0.05)
    assert numbers["prompt_tuning", "math500", "tokens"]["verdict"] == "missing"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (f"{HEAD}\nm,a,math500,0.8,10\n", "line 2: accuracy: '0.8' is not valid. It looks like a fraction"),
        (
            f"{HEAD}\nm,a,math500,80,10\nm,a,math500,70,10\n",
            "line 3: gives the accuracy of m a math500 again",
        ),
        (f"{HEAD}\nm,a,math500,70 to 80,10\n", "line 2: a result is one value"),
        (f"{HEAD}\nm,a,math500,,10\n", "line 2: gives the tokens of m a math500, but no accuracy"),
        (f"{HEAD},failed\nm,a,math500,80,10,3\n", "line 2: failed:"),
        (f"{HEAD},problems\nm,a,math500,80,10,many\n", "line 2: problems: 'many' is not valid"),
        ("model,method,MATH500,GPQA,Avg\nm,a,80.0,50.0,70.0\n", "is not the plain mean of math500, gpqa"),
        (
            "model,method,dataset,id,right,tokens\nm,a,math500,1,true,10\n",
            "no column 'problem_id', 'correct'",
        ),
    ],
)
def test_a_faulty_summary_is_refused(verify, table, message):
    status, error = verify(table, NUMBERS)
    assert status == 2
    assert message in error


def test_what_needs_rows_refuses_a_summary(verify, tmp_path):
    status, error = verify(f"{HEAD}\nm,full_think,math500,80,10\n", NUMBERS, "--regrade")
    assert (status, "is a summary table" in error) == (2, True)
    assert main(["compare", str(tmp_path / "mine.csv")]) == 2
    results = load(tmp_path / "mine.csv")
    for use in (results.compare, results.show, lambda: results.problems):
        with pytest.raises(InputError, match="is a summary table"):
            use()


def test_a_share_that_needs_rows_is_missing(verify):
    rows = "".join(f"qwen3.5-9b,{method},math500,50,10\n" for method in ("full_think", "no_think", "routing"))
    share = NUMBERS.replace("full_think,math500,accuracy", "routing,math500,solved_beyond_modes")
    assert verdicts(verify(f"{HEAD}\n{rows}", share)[1]) == ["missing"]


def test_a_limit_says_how_many_problems_the_table_is_about(verify):
    flags = "--models=qwen3.5-9b", "--methods=full_think", "--datasets=math500", "--limit=50"
    [number] = verify(f"{HEAD}\nqwen3.5-9b,full_think,math500,80.0,\n", NUMBERS, *flags)[1]["numbers"]
    assert (number["verdict"], number["partial"]) == ("inconclusive", True)
    assert "other 450 problems" in number["reason"]


def test_the_means_of_settled_results_are_not_taken_for_a_fixed_sample(verify, tmp_path):
    (tmp_path / "stopping.json").write_text("{}")
    (tmp_path / "runs.csv").write_text(table := f"{HEAD}\nqwen3.5-9b,full_think,math500,80.0,100\n")
    with pytest.raises(InputError, match="was settled"):
        load(tmp_path / "runs.csv")
    assert verify(table, NUMBERS)[0] == 0
