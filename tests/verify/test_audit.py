import shutil

from hrbench.cli.main import main
from hrbench.resources import REFERENCE_RESULTS
from tests.verify.made_up import hrbench_json


def findings(capsys, status, *words):
    document = hrbench_json(capsys, "audit", *words)[1]
    return {each["subject"]: each for each in document["findings"] if each["status"] == status}


def edited(tmp_path, old, new):
    folder = shutil.copytree(REFERENCE_RESULTS / "paper", tmp_path / "paper")
    (folder / "numbers.csv").write_text((folder / "numbers.csv").read_text().replace(old, new))
    return folder


def test_the_one_conflict_in_the_papers_numbers_is_the_saving_of_pt_dpo(capsys):
    assert list(findings(capsys, "conflict")) == ["token reduction (Qwen3.5-9B, PT-DPO, average)"]


def test_the_prompting_family_does_not_all_beat_full_think(capsys):
    found = findings(capsys, "contradicted")
    assert list(found) == ["C03", "C25"]
    for finding in found.values():
        assert "Chain-of-Draft 34.0 against Full-Think 40.9" in finding["evidence"][0]
        assert "RASC" in finding["evidence"][1]


def test_the_code_accuracies_are_impossible_out_of_50_and_100(capsys):
    found = findings(capsys, "conflict", "--size", "livecode=50", "--size", "Codeforces=100").values()
    assert {each["message"][:4] for each in found if each["check"] == "whole_problems"} == {
        "34.7",
        "32.2",
        "29.5",
    }


def test_small_claimed_gaps_are_unresolvable_and_large_ones_are_not(capsys):
    found = findings(capsys, "unresolvable")
    assert {"C10", "C18", "C22"} <= set(found)
    assert "C01" not in found


def test_findings_follow_the_table(capsys, tmp_path):
    assert findings(capsys, "conflict", "--reference", edited(tmp_path / "a", ",21.2,", ",40.0,")) == {}
    assert "C01" in findings(
        capsys, "contradicted", "--reference", edited(tmp_path / "b", ",47.6,", ",37.6,")
    )
    found = findings(capsys, "conflict", "--reference", edited(tmp_path / "c", "5.5k", "5.9k"))
    assert "token reduction (Qwen3.5-9B, No-Think, average)" in found


def test_an_added_row_is_checked_against_its_average(capsys, tmp_path):
    (added := tmp_path / "row.csv").write_text(
        "Model,Method,MATH500,AIME,GPQA,LCB,CF\nQwen3.5-9B,NT,80.0,50.0,50.0,34.7,29.5\n"
    )
    found = findings(capsys, "conflict", "--reference", "paper", "--reference", added)
    assert "mean of its datasets is 48.8" in found["accuracy (Qwen3.5-9B, No-Think, average)"]["message"]


def test_findings_fail_the_command_only_when_strict(capsys):
    assert (main(["audit"]), main(["audit", "--strict"])) == (0, 1)
    assert "PT-DPO" in capsys.readouterr().out
