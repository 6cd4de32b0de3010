import io
import json
import shutil
from contextlib import redirect_stdout
from functools import cache

import pytest

from hrbench.base.paths import REFERENCE_RESULTS
from hrbench.cli.main import main
from hrbench.reference.table import read_numbers
from hrbench.results.names import Names


@cache
def audit(*words):
    with redirect_stdout(io.StringIO()) as output:
        assert main(["audit", *map(str, words), "--json"]) == 0
    return json.loads(output.getvalue())


def findings(status, *words):
    return {each["subject"]: each for each in audit(*words)["findings"] if each["status"] == status}


def edited(tmp_path, old, new):
    folder = shutil.copytree(REFERENCE_RESULTS / "paper", tmp_path / "paper")
    (folder / "numbers.csv").write_text((folder / "numbers.csv").read_text().replace(old, new))
    return folder


def test_the_one_conflict_in_the_papers_numbers_is_the_saving_of_pt_dpo():
    assert list(findings("conflict")) == ["token reduction (Qwen3.5-9B, PT-DPO, average)"]


def test_the_prompting_family_does_not_all_beat_full_think():
    found = findings("contradicted")
    assert list(found) == ["C03", "C25"]
    for finding in found.values():
        assert "Chain-of-Draft 34.0 against Full-Think 40.9" in finding["evidence"][0]
        assert "RASC" in finding["evidence"][1]


def test_the_code_accuracies_are_impossible_out_of_50_and_100():
    found = findings("conflict", "--size", "livecode=50", "--size", "Codeforces=100").values()
    assert {each["message"][:4] for each in found if each["check"] == "whole_problems"} == {
        "34.7",
        "32.2",
        "29.5",
    }


def test_small_claimed_gaps_are_unresolvable_and_large_ones_are_not():
    found = findings("unresolvable")
    assert {"C10", "C18", "C22"} <= set(found)
    assert "C01" not in found


def test_findings_follow_the_table(tmp_path):
    assert findings("conflict", "--reference", edited(tmp_path / "a", ",21.2,", ",40.0,")) == {}
    assert "C01" in findings("contradicted", "--reference", edited(tmp_path / "b", ",47.6,", ",37.6,"))
    found = findings("conflict", "--reference", edited(tmp_path / "c", "5.5k", "5.9k"))
    assert "token reduction (Qwen3.5-9B, No-Think, average)" in found


def test_an_added_row_is_checked_against_its_average(tmp_path):
    (added := tmp_path / "row.csv").write_text(
        "Model,Method,MATH500,AIME,GPQA,LCB,CF\nQwen3.5-9B,NT,80.0,50.0,50.0,34.7,29.5\n"
    )
    found = findings("conflict", "--reference", "paper", "--reference", added)
    assert "mean of its datasets is 48.8" in found["accuracy (Qwen3.5-9B, No-Think, average)"]["message"]


def test_one_claim_is_audited_by_itself(capsys):
    document = audit("--claim", "C01,C05")
    assert [(each["subject"], each["status"]) for each in document["findings"]] == [("C01", "supported")]
    assert document["claims_left_open"] == ["C05"]
    assert main(["audit", "--claim", "c1"]) == 2
    assert "Did you mean 'C" in capsys.readouterr().err


def test_findings_fail_the_command_when_strict(capsys):
    assert main(["audit", "--strict"]) == 1
    assert "1 conflict, 2 contradicted" in capsys.readouterr().out


def printed(capsys, *words, status=0):
    assert main(["audit", *map(str, words)]) == status
    return capsys.readouterr().out


def table(tmp_path, text):
    (path := tmp_path / "mine.csv").write_text(text)
    return path


def test_a_claims_sheet_has_its_sources_departures_and_price(capsys):
    first, second = printed(capsys, "--claim", "C01,C21", "--markdown").split("## Claim ")[1:]
    assert "more accurate than Full-Think and uses fewer tokens. (§5.1)" in first
    assert "single second-hand source for 3 of its 4 numbers: 3 from digest B." in first
    assert "| accuracy (Qwen3.5-9B, Full-Think, average) | 40.9 | §5.1, Table 3; digest B;" in first
    assert "digest B: A model-written digest" in first
    # 1,261 problems at about 16.4k and 12.4k tokens, but Prompt-Tuning's 500 of MATH500 at 6.5k.
    # That is 33.3M, and Full-Think's 2,552 answers that calibrate the noise add 41.8M, as in `plan`.
    assert "One pass is 10 runs. Tokens left to pay, with repeats: 75.1M." in first
    assert "Six AIME problems are damaged" in first
    assert "released code cannot give the published results" in second
    assert "released code cannot give the published results" not in first
    assert "Which speculative variant it is measured against is not stated." in second
    assert "It needs 3 trainings" in second


def test_a_claim_shows_the_conflict_in_its_own_numbers(capsys):
    assert "token reduction (Qwen3.5-9B, PT-DPO" in printed(
        capsys, "--claim", "C19", "--strict", "--markdown", status=1
    )


@pytest.mark.parametrize(("other", "shown"), [("48.8", "47.6 to 48.8"), ("47.7", "47.6 to 47.8")])
def test_two_sources_that_disagree_are_not_averaged(tmp_path, other, shown):
    added = table(tmp_path, f"Model,Method,Acc\nQwen3.5-9B,PT-TF,{other}\n")
    document = audit("--reference", "paper", "--reference", added, "--claim", "C01")
    *conflicts, claim = document["findings"]
    assert "accuracy (Qwen3.5-9B, Prompt-Tuning, average)" in [each["subject"] for each in conflicts]
    assert f"Prompt-Tuning {shown} against" in claim["evidence"][0]
    assert {"47.6", other} <= {each["printed"] for each in document["claims"][0]["numbers"]}


@pytest.mark.parametrize(
    ("row", "wrong"),
    [
        ("80.0,36.7,50.0,55.6", []),
        ("80.0,35.0,50.0,55.0", ["AIME 2025"]),
        ("80.1,36.7,50.0,55.6", ["MATH500"]),
        ("80.0,36.7,50.0,58.0", ["average"]),
    ],
)
def test_a_lone_table_is_held_to_known_sizes_and_its_own_average(tmp_path, capsys, row, wrong):
    path = table(tmp_path, f"Model,Method,MATH500,AIME 2025,GPQA,Avg\nQwen3.5-9B,NT,{row}\n")
    found = json.loads(printed(capsys, "--reference", path, "--strict", "--json", status=len(wrong)))
    assert [each["subject"] for each in found["findings"]] == [
        f"accuracy (Qwen3.5-9B, No-Think, {dataset})" for dataset in wrong
    ]
    assert found["skipped"] == []


def test_a_makers_mean_of_unstated_repeats_need_be_no_whole_number_of_problems(capsys):
    text = printed(capsys, "--reference", "cards", "--markdown")
    assert "no whole number of 30 problems" not in text and "no whole number of 198 problems" not in text
    assert "mean of an unstated number of runs" in text


def test_a_check_that_is_skipped_is_named(tmp_path, capsys):
    path = table(tmp_path, "Model,Method,AIME 2025,quiz,GPQA,Avg,Red\nm,NT,35.0 ± 2.4,35.0,-,35.0,20.0\n")
    text = printed(capsys, "--reference", path, "--strict", "--markdown")
    assert "mean of an unstated number of runs. Skipped: accuracy (m, No-Think, AIME 2025)" in text
    assert "(give --size quiz=N). Skipped: accuracy (m, No-Think, quiz)" in text
    assert "are not given. Skipped: token reduction (m, No-Think, average)" in text
    text = printed(capsys, "--reference", path, "--strict", "--markdown", "--size", "quiz=30", status=1)
    assert "35.0 is no whole number of 30 problems" in text


def test_an_average_without_its_datasets_is_named_as_skipped(tmp_path):
    path = table(tmp_path, "Model,Method,AIME 2025,Avg\nm,NT,36.7,60.0\n")
    document = audit("--reference", path)
    assert document["findings"] == []
    assert [each["subjects"] for each in document["skipped"]] == [["accuracy (m, No-Think, average)"]]


@pytest.mark.parametrize("rule", ["|:-:|:-|-:|-|", "| :--: | -- | --- | :---: |"])
@pytest.mark.parametrize(
    "after",
    [
        " ± 1.2",
        "+/-1.2",
        " (+10.0)",
        " (\u22122.5%)",
        " (↑10)",
        " ↓3.1",
        " (1.2)",
        " [58.1, 62.0]",
        "±1 (+2)†",
    ],
)
def test_a_markdown_table_with_spreads_and_changes_is_read(tmp_path, rule, after):
    head = "| **Model** | Method | MATH500 | GPQA |"
    path = table(tmp_path, f"{head}\n{rule}\n| m | NT | **60.0**{after} | 12.4k{after} |\n")
    numbers = read_numbers(path, Names())
    assert [(each.quantity.metric, each.value.low, each.value.high) for each in numbers] == [
        ("accuracy", 60, 60),
        ("tokens", 12400, 12400),
    ]


@pytest.mark.parametrize("cell", ["60.0 (12.4k)", "60.0 ±", "± 1.2", "60.0 (best)"])
def test_a_cell_with_more_than_a_spread_or_a_change_is_refused(tmp_path, capsys, cell):
    assert main(["audit", "--reference", str(table(tmp_path, f"Model,Method,Acc\nm,NT,{cell}\n"))]) == 2
    assert f"line 2: acc: '{cell}' is not valid" in capsys.readouterr().err


def test_results_given_twice_are_refused(capsys):
    assert main(["verify", "--results", "a.csv", "--results", "b.csv"]) == 2
    assert "--results: is given more than once" in capsys.readouterr().err


def test_a_number_about_another_release_is_not_held_to_our_size():
    document = audit("--reference", "smollm3")
    assert "livecode" not in document["sizes"]
    assert document["warnings"] == []


@pytest.mark.parametrize(("value", "conflicts"), [("35.0", 0), ("35.0 ± 2.4", 0), ("35.5 ± 2.4", 1)])
def test_a_mean_of_repeats_is_a_whole_number_of_their_answers(tmp_path, value, conflicts):
    document = audit("--reference", table(tmp_path, f"Model,Method,AIME,repeats\nm,NT,{value},2\n"))
    assert (len(document["findings"]), document["skipped"]) == (conflicts, [])


def test_a_claim_whose_sources_disagree_has_no_chance(tmp_path, capsys):
    folder = shutil.copytree(REFERENCE_RESULTS / "paper", tmp_path / "paper")
    table(folder, "Model,Method,Acc\nQwen3.5-9B,PT-TF,52.0\n")
    assert main(["claims", "--reference", str(folder), "--claim", "C01", "--json"]) == 0
    [claim] = json.loads(capsys.readouterr().out)["claims"]
    assert (claim["published"], claim["chance"]) == ("supported", None)
