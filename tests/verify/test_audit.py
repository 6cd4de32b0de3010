import io
import json
import shutil
from contextlib import redirect_stdout
from functools import cache

from hrbench.base.paths import REFERENCE_RESULTS
from hrbench.cli.main import main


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
