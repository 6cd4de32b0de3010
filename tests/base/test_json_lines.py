"""The one reader of JSON Lines, which datasets, other tools' logs and transcripts share."""

import pytest
import zstandard

from hrbench.base.json_lines import json_lines
from hrbench.errors import InputError

BOM = "\ufeff"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_keep_their_numbers_whatever_ends_them(tmp_path, end):
    (path := tmp_path / "a.jsonl").write_bytes(end.join([f"{BOM}1", " ", f'{BOM}"a\u2028b"']).encode())
    assert list(json_lines(path, "")) == [(f"{path}: line 1", 1), (f"{path}: line 3", "a\u2028b")]


def test_a_compressed_file_is_read_across_its_frames(tmp_path):
    (path := tmp_path / "a.jsonl.zst").write_bytes(zstandard.compress(b"1\n2") + zstandard.compress(b"3\n"))
    assert [value for _, value in json_lines(path, "")] == [1, 23]


@pytest.mark.parametrize(
    ("line", "cause"),
    [(b'{"secret": ', "not valid JSON at character 11"), ('"secret é'.encode()[:-1], "not UTF-8 text")],
)
def test_only_a_last_line_may_be_cut_short_and_only_where_that_is_reported(tmp_path, line, cause):
    (path := tmp_path / "a.jsonl").write_bytes(b"1\n" + line)
    faults = []
    assert [value for _, value in json_lines(path, "", faults=faults)] == [1]
    assert faults == ["a.jsonl ends in the middle of a line"]
    with pytest.raises(InputError, match=f"line 2: {cause}") as refusal:
        list(json_lines(path, ""))
    assert "secret" not in str(refusal.value)
    path.write_bytes(b"1\n" + line + b"\n3\n")
    with pytest.raises(InputError, match=f"line 2: {cause}"):
        list(json_lines(path, "", faults=[]))
