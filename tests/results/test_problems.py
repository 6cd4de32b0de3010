import pandas as pd
import pytest

from hrbench.base.csv_tables import write_sheet
from hrbench.errors import InputError
from hrbench.results.problems import check_problems, read_problems_table, write_problems_table
from hrbench.results.runs import summarise

HEADER = "model,method,dataset,problem_id,correct,tokens\n"


def read(tmp_path, text):
    path = tmp_path / "problems.csv"
    path.write_text(text)
    return read_problems_table(path)


def test_flags_and_counts_are_read_as_people_write_them(tmp_path):
    table = read(tmp_path, HEADER + 'm,a,d,007,TRUE,"1,234"\nm,a,d,7,0,12.0\nm,a,d,NA,yes,1 000\n')
    assert list(table["problem_id"]) == ["007", "7", "NA"]
    assert list(table["correct"]) == [True, False, True]
    assert list(table["tokens"]) == [1234, 12, 1000]
    assert list(table["repeat"]) == [0, 0, 0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("m,a,d,2,maybe,5", "line 3: correct: 'maybe' is not valid"),
        ("m,a,d,2,0.5,5", "line 3: correct: '0.5' is not valid"),
        ("m,a,d,2,,5", "line 3: correct: is empty"),
        ("m,a,d,2,1,-5", "line 3: tokens: '-5' is not valid"),
        ("m,a,d,2,1,inf", "line 3: tokens: 'inf' is not valid"),
        ("m,a,d,2,1,many", "line 3: tokens: 'many' is not valid"),
        ("m,a,d,2,1,1.234", "line 3: tokens: '1.234' is not valid. .* Write 1234 or 1.2340"),
        ('m,a,d,2,1,"1,23"', "line 3: tokens: '1,23' is not valid"),
        ("m,a,d,2,1,1,234", "line 3: has more cells"),
        (",a,d,2,1,5", "line 3: model: is empty"),
        ("m,a,d,1,1,5", "line 3: problem_id: '1' is a duplicate of line 2"),
    ],
)
def test_a_bad_cell_is_named_by_line_and_column(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, f"{HEADER}m,a,d,1,1,5\n{row}\n")


@pytest.mark.parametrize("repeat", [0.5, 10**20])
def test_a_repeat_is_a_whole_number_that_fits_a_column(tmp_path, repeat):
    with pytest.raises(InputError, match=r"line 2: repeat: .* is not valid\. Number the repeats"):
        read(tmp_path, f"{HEADER.strip()},repeat\nm,a,d,1,1,5,{repeat}\n")


def test_a_comma_between_semicolons_marks_thousands_unless_the_column_has_decimal_commas(tmp_path):
    header = HEADER.replace(",", ";")
    assert list(read(tmp_path, header + "m;a;d;1;1;1,234\nm;a;d;2;1;80\n")["tokens"]) == [1234, 80]
    assert list(read(tmp_path, header + "m;a;d;1;1;1.234,0\nm;a;d;2;1;80,0\n")["tokens"]) == [1234, 80]
    with pytest.raises(InputError, match="line 2: tokens: '934,000' is not valid"):
        read(tmp_path, header + "m;a;d;1;1;934,000\nm;a;d;2;1;1234,000\n")


def test_a_written_table_reads_back_and_summarises(tmp_path):
    table = pd.DataFrame(
        {"model": "m", "method": "a", "dataset": "d", "repeat": 0, "problem_id": ["1", "2"]}
        | {"correct": [True, False], "tokens": [10, 30], "reason": ["correct", "cut off"]}
        | {"extracted": ["=x", None], "decision": ["no_think", "escalated"], "cut_off": [False, True]}
        | {"tokens_draft": [None, 8]}
    )
    write_problems_table(table, tmp_path / "problems.csv")
    again = read_problems_table(tmp_path / "problems.csv")
    pd.testing.assert_frame_equal(again.reset_index(drop=True), check_problems(table))
    (run,) = summarise(again).to_dict("records")
    assert (run["problems"], run["accuracy"], run["tokens"], run["tokens_draft"]) == (2, 50, 20, 4)
    assert (run["cut_off"], run["unanswered"], run["escalated"]) == (50, 50, 50)


def test_a_share_that_the_table_does_not_give_is_unknown_and_not_zero(tmp_path):
    runs = summarise(read(tmp_path, HEADER + "m,a,d,1,1,5\n"))
    assert runs[["cut_off", "unanswered", "escalated"]].isna().all(axis=None)


def test_the_shares_of_the_modes_are_known_only_where_every_decision_names_a_mode(tmp_path):
    decisions = {
        "router": ["think", "budget", "no_think", "no_think"],
        "drafter": ["escalated", "no_think", "no_think", "no_think"],
        "prober": ["think", "early_exit", "early_exit", "think"],
    }
    rows = [f"m,{id},d,{n},1,5,{each}" for id, own in decisions.items() for n, each in enumerate(own)]
    runs = summarise(read(tmp_path, "\n".join([f"{HEADER.strip()},decision", *rows])))
    found = runs[["routed_to_think", "routed_to_no_think"]].fillna(-1).to_numpy().tolist()
    assert found == [[25, 50], [25, 75], [-1, -1]]


def test_a_study_in_which_every_run_failed_still_has_its_tables(tmp_path):
    write_problems_table(pd.DataFrame(), tmp_path / "problems.csv")
    write_sheet(summarise(read_problems_table(tmp_path / "problems.csv")), tmp_path / "runs.csv")
    assert (tmp_path / "runs.csv").read_text().startswith("model,method,dataset,repeat,problems,accuracy,")


def test_a_mean_over_partly_unknown_tokens_is_unknown(tmp_path):
    table = read(tmp_path, HEADER + "m,a,d,1,1,10\nm,a,d,2,0,\nm,b,d,1,1,10\nm,b,d,2,1,30\nm,c,d,1,1,\n")
    write_problems_table(table, tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text().splitlines()[1:3] == ["m,a,d,0,1,True,10", "m,a,d,0,2,False,"]
    write_sheet(summarise(table), tmp_path / "runs.csv")
    runs = [line.split(",")[5:7] for line in (tmp_path / "runs.csv").read_text().splitlines()[1:]]
    assert runs == [["50.0", ""], ["100.0", "20.0"], ["100.0", ""]]
