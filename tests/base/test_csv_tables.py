import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hrbench.base.csv_tables import read_sheet, write_sheet
from hrbench.errors import InputError

CLEAN = [{"problem_id": "007", "gold": "NA"}, {"problem_id": "8", "gold": "a, b"}]


def read(tmp_path, text):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode())
    return read_sheet(path, ["problem_id", "gold"])


@pytest.mark.parametrize(
    "text",
    [
        'problem_id,gold\n007,NA\n8,"a, b"',
        '\ufeffproblem_id,gold\r\n007,NA\r\n8,"a, b"\r\n',
        "sep=;\nproblem_id;gold\n007;NA\n8;a, b\n",
        "problem_id\tgold\n007\tNA\n8\ta, b\n",
        ' Problem ID , GOLD \n 007 , NA \n8, "a, b" \n',
        'My 5" table, v2\n\nproblem_id,gold,,\n007,NA,,\n,,,\n\n8,"a, b",,\n',
        'problem_id,gold\n007,NA\nproblem_id,gold\n8,"a, b"\n',
        '\ufeffproblem_id,gold\n007,NA\n\ufeffproblem_id,gold\n8,"a, b"\n',
        '"Problem\r\nID","Gold\r\n"\r\n007,NA\r\n8,"a, b"\r\n',
        'problem_id,gold\r007,NA,\r8,"a, b"\r',
        "```\n| Problem ID | Gold |\n|:---|---:|\n| 007 | NA |\n| 8 | a, b |\n```\n",
    ],
)
def test_ordinary_ways_of_saving_a_table_read_alike(tmp_path, text):
    assert read(tmp_path, text).to_dict("records") == CLEAN


def test_rows_are_named_by_the_line_that_they_start_on(tmp_path):
    assert list(read(tmp_path, 'title\nproblem_id,gold\n\n1,"a\nb"\n2,c\n').index) == [4, 6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("problem_id,gold\n1,2\0\n", "line 2: holds a NUL"),
        ("problem_id,answer\n1,2\n", "no column 'gold' among problem_id, answer"),
        ("problem_id,gold,Gold\n", "two columns are named 'gold'"),
        ("problem_id,gold,note\n1,5,\n2,1,234,\n", "line 3: has more cells"),
        ("problem_id,gold\n1,2\ngold,problem_id\n3,4\n", "line 3: a second header has another order"),
        ("problem_id,gold\n1,1,234\n", "line 2: has more cells"),
        ('problem_id,gold\n1,2\n3,"4\n5,6\n', "line 3: a quote is opened"),
    ],
)
def test_a_broken_table_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_text_is_never_written_as_a_formula_and_numbers_stay_numbers(tmp_path):
    write_sheet(pd.DataFrame({"a": ["=1+1", "@x", "-x", "-29.6"]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == ["a", "'=1+1", "'@x", "'-x", "-29.6"]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text("'=+-@\",;\t\n 1k.é").map(str.strip), min_size=1, max_size=5))
def test_written_text_reads_back_as_it_was(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "round-trip.csv"
    write_sheet(pd.DataFrame({"id": range(len(texts)), "text": texts}), path)
    assert list(read_sheet(path, ["id", "text"])["text"]) == texts
